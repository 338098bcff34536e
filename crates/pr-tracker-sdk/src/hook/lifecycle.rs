//! Sessions and turns, beginning and ending.

use std::path::Path;
use std::time::Duration;

use pr_tracker_core::agent::hook::{Payload, Prompt};
use pr_tracker_core::polling::branch_lookup::{Lookup, Purpose};
use pr_tracker_core::pr::snapshot::State;

use crate::Tracker;
use crate::error::Result;
use crate::git::Checkout;
use crate::ledger::{Ledger, SessionRow, Visitor};

/// Where the host's process is unknown, a `/clear` is only matched to a session that ended this recently.
const CLEAR_GAP: Duration = Duration::from_secs(30);

impl Tracker {
    /// The hook and the waiter both run at SessionStart, in either order, so each does all of this.
    pub(crate) fn start_session(&self, payload: &Payload<'_>, agent: &str) -> Result<()> {
        let (settings, visitor) = (self.settings(), self.visitor(payload, agent));
        let discovers = settings.sessions.discover && !payload.is_compaction();
        let checkout = visitor.cwd.as_deref().filter(|_| discovers).and_then(|cwd| Checkout::around(Path::new(cwd)));
        let purpose = if payload.is_clear() { Purpose::Handover } else { Purpose::Discovery };
        let lookup = checkout.filter(|_| settings.refresh.enabled).and_then(|checkout| {
            Some(Lookup::new(purpose, checkout.root.to_string_lossy().into_owned(), Some(checkout.branch()?)))
        });
        let Some(ledger) = (if lookup.is_some() { Some(self.create_ledger()?) } else { self.open_ledger()? }) else {
            return Ok(());
        };
        ledger.write(|| {
            let cleared = if payload.is_clear() { self.cleared_session(&ledger, &visitor)? } else { None };
            // The host keeps its MCP server through `/clear` and `/resume`, and does not tell it the new id.
            let host = visitor.host.as_ref().filter(|_| !payload.is_startup());
            let servers = ledger.servers_of(cleared.as_ref().map(|row| row.id.as_str()), host)?;
            let served = servers.first().filter(|_| payload.is_clear()).map(|&server| ledger.served_by(server));
            let served = served.transpose()?.unwrap_or_default().into_iter().find(|id| *id != visitor.id);
            let previous = cleared.map(|row| row.id).or(served).filter(|_| discovers);
            if lookup.is_none() && previous.is_none() && servers.is_empty() && ledger.session(&visitor.id)?.is_none() {
                return Ok(());
            }
            // A resumed session has a new host, even if we cannot see which.
            ledger.forget_host(&visitor.id)?;
            self.greet(&ledger, &visitor)?;
            servers.iter().try_for_each(|&server| ledger.move_server(server, &visitor.id))?;
            if let Some(previous) = previous {
                ledger.hand_over_all(&previous, &visitor.id)?;
                ledger.end_session(&previous, false, self.now())?;
            }
            let followed = ledger.followed_prs(&visitor.id)?;
            let is_known =
                |lookup: &&Lookup| followed.iter().any(|row| row.state == State::Open && row.head_ref == lookup.branch);
            lookup
                .as_ref()
                .filter(|lookup| !is_known(lookup))
                .map_or(Ok(()), |lookup| ledger.add_lookup(&visitor.id, lookup, self.now()))
        })?;
        self.ensure_watcher(&ledger, &settings);
        Ok(())
    }

    /// The session that `/clear` has just replaced with this one.
    fn cleared_session(&self, ledger: &Ledger, visitor: &Visitor) -> Result<Option<SessionRow>> {
        let is_previous = |row: &SessionRow| match (&visitor.host, &row.host) {
            // Its SessionEnd may not have run yet, or may not be wired.
            (Some(ours), Some(theirs)) => ours == theirs && (row.cleared || row.ended_at.is_none()),
            _ => {
                row.cleared
                    && row.agent == visitor.agent
                    // An MCP server only guesses its session's folder.
                    && (row.cwd == visitor.cwd || row.hookless)
                    && row.ended_at.is_some_and(|at| self.now().since(at) < CLEAR_GAP)
            }
        };
        let mut candidates = Vec::new();
        for row in ledger.sessions()?.into_iter().filter(|row| row.id != visitor.id && is_previous(row)) {
            // One that has handed over already may have been marked again by a late SessionEnd.
            candidates.push((!ledger.followed_prs(&row.id)?.is_empty(), row));
        }
        let latest =
            candidates.into_iter().max_by_key(|(follows, row)| (*follows, row.cleared, row.ended_at, row.active_at));
        Ok(latest.map(|(_, row)| row))
    }

    pub(super) fn start_turn(&self, payload: &Payload<'_>, agent: &str, prompt: &Prompt) -> Result<()> {
        let Some(ledger) = self.ledger_knowing(payload)? else { return Ok(()) };
        let visitor = self.visitor(payload, agent);
        ledger.write(|| {
            self.greet(&ledger, &visitor)?;
            ledger.begin_turn(&visitor.id, *prompt == Prompt::Typed)
        })?;
        match prompt {
            Prompt::TaskEnded(output_path) => self.record_task(&ledger, &visitor, output_path),
            _ => Ok(()),
        }
    }

    /// Returns the ledger, if it knows the session.
    pub(super) fn end_turn(&self, payload: &Payload<'_>, agent: &str) -> Result<Option<Ledger>> {
        let Some(ledger) = self.ledger_knowing(payload)? else { return Ok(None) };
        ledger.write(|| {
            self.greet(&ledger, &self.visitor(payload, agent))?;
            ledger.end_turn(&payload.session_id)
        })?;
        Ok(Some(ledger))
    }

    pub(super) fn end_session(&self, payload: &Payload<'_>) -> Result<()> {
        let Some(ledger) = self.ledger_knowing(payload)? else { return Ok(()) };
        ledger.write(|| ledger.end_session(&payload.session_id, payload.is_clear(), self.now()))
    }

    /// A session that has never had to do with a PR leaves no trace.
    pub(crate) fn ledger_knowing(&self, payload: &Payload<'_>) -> Result<Option<Ledger>> {
        let Some(ledger) = self.open_ledger()? else { return Ok(None) };
        Ok(ledger.session(&payload.session_id)?.map(|_| ledger))
    }
}
