//! What the hook does when a session or a turn begins or ends.

use std::path::Path;
use std::time::Duration;

use pr_tracker_core::agent::hook::{Payload, Prompt};
use pr_tracker_core::polling::branch_lookup::{Lookup, Purpose};
use pr_tracker_core::pr::snapshot::State;

use super::pane::mark_session_seen;
use super::record::record_task;
use crate::Tracker;
use crate::agent::caller::caller_of;
use crate::error::Result;
use crate::ledger::{Caller, Ledger, SessionRow};
use crate::os::git::Checkout;
use crate::polling::watcher::ensure_watcher;
use crate::store::{create_ledger, open_ledger};

/// Where the agent's process is unknown, a `/clear` is only matched to a session that ended this recently.
const CLEAR_GAP: Duration = Duration::from_secs(30);

/// Handles SessionStart: takes over a cleared session's PRs, and starts discovery. The hook and the waiter both call
/// this, in either order.
pub(crate) fn start_session(tracker: &Tracker, payload: &Payload<'_>, agent: &str) -> Result<()> {
    let (settings, caller) = (tracker.settings(), caller_of(tracker, payload, agent));
    let discovers = settings.sessions.discover && !payload.is_compaction();
    let checkout = caller.cwd.as_deref().filter(|_| discovers).and_then(|cwd| Checkout::around(Path::new(cwd)));
    let purpose = if payload.is_clear() { Purpose::Handover } else { Purpose::Discovery };
    let lookup = checkout.filter(|_| settings.refresh.enabled).and_then(|checkout| {
        Some(Lookup::new(purpose, checkout.root.to_string_lossy().into_owned(), Some(checkout.branch()?)))
    });
    let Some(ledger) = (if lookup.is_some() { Some(create_ledger(tracker)?) } else { open_ledger(tracker)? }) else {
        return Ok(());
    };
    ledger.write(|| {
        let cleared = if payload.is_clear() { cleared_session(tracker, &ledger, &caller)? } else { None };
        // The agent keeps its MCP server through `/clear` and `/resume`, and does not tell it the new id.
        let agent_process = caller.agent_process.as_ref().filter(|_| !payload.is_startup());
        let servers = ledger.servers_of(cleared.as_ref().map(|row| row.id.as_str()), agent_process)?;
        let served = servers.first().filter(|_| payload.is_clear()).map(|&server| ledger.served_by(server));
        let served = served.transpose()?.unwrap_or_default().into_iter().find(|id| *id != caller.id);
        let previous = cleared.map(|row| row.id).or(served).filter(|_| discovers);
        if lookup.is_none() && previous.is_none() && servers.is_empty() && ledger.session(&caller.id)?.is_none() {
            return Ok(());
        }
        // A resumed session runs in a new process, even if the hook cannot see which.
        ledger.forget_agent_process(&caller.id)?;
        mark_session_seen(tracker, &ledger, &caller)?;
        servers.iter().try_for_each(|&server| ledger.move_server(server, &caller.id))?;
        if let Some(previous) = previous {
            ledger.hand_over_all(&previous, &caller.id)?;
            ledger.end_session(&previous, false, tracker.now())?;
        }
        let followed = ledger.followed_prs(&caller.id)?;
        let is_known =
            |lookup: &&Lookup| followed.iter().any(|row| row.state == State::Open && row.head_ref == lookup.branch);
        lookup
            .as_ref()
            .filter(|lookup| !is_known(lookup))
            .map_or(Ok(()), |lookup| ledger.add_lookup(&caller.id, lookup, tracker.now()))
    })?;
    ensure_watcher(tracker, &ledger, &settings);
    Ok(())
}

/// The session that `/clear` has just replaced with this one.
fn cleared_session(tracker: &Tracker, ledger: &Ledger, caller: &Caller) -> Result<Option<SessionRow>> {
    let is_previous = |row: &SessionRow| match (&caller.agent_process, &row.agent_process) {
        // The cleared session's SessionEnd may not have run yet, or may not be wired.
        (Some(ours), Some(theirs)) => ours == theirs && (row.cleared || row.ended_at.is_none()),
        _ => {
            row.cleared
                && row.agent == caller.agent
                // An MCP server only guesses its session's folder.
                && (row.cwd == caller.cwd || row.hookless)
                && row.ended_at.is_some_and(|at| tracker.now().since(at) < CLEAR_GAP)
        }
    };
    let mut candidates = Vec::new();
    for row in ledger.sessions()?.into_iter().filter(|row| row.id != caller.id && is_previous(row)) {
        // Prefer a session that still follows PRs: a late SessionEnd may mark as cleared one that has already handed
        // over.
        candidates.push((!ledger.followed_prs(&row.id)?.is_empty(), row));
    }
    let latest =
        candidates.into_iter().max_by_key(|(follows, row)| (*follows, row.cleared, row.ended_at, row.active_at));
    Ok(latest.map(|(_, row)| row))
}

pub(super) fn start_turn(tracker: &Tracker, payload: &Payload<'_>, agent: &str, prompt: &Prompt) -> Result<()> {
    let Some(ledger) = ledger_knowing(tracker, payload)? else { return Ok(()) };
    let caller = caller_of(tracker, payload, agent);
    ledger.write(|| {
        mark_session_seen(tracker, &ledger, &caller)?;
        ledger.begin_turn(&caller.id, *prompt == Prompt::Typed)
    })?;
    tracker.state().note_call(&caller.id, tracker.now());
    match prompt {
        Prompt::TaskEnded(output_path) => record_task(tracker, &ledger, &caller, output_path),
        _ => Ok(()),
    }
}

/// Returns the ledger, if it knows the session.
pub(super) fn end_turn(tracker: &Tracker, payload: &Payload<'_>, agent: &str) -> Result<Option<Ledger>> {
    let Some(ledger) = ledger_knowing(tracker, payload)? else { return Ok(None) };
    ledger.write(|| {
        mark_session_seen(tracker, &ledger, &caller_of(tracker, payload, agent))?;
        ledger.set_last_message(&payload.session_id, payload.last_message().as_deref())?;
        ledger.end_turn(&payload.session_id, tracker.now())
    })?;
    Ok(Some(ledger))
}

pub(super) fn end_session(tracker: &Tracker, payload: &Payload<'_>) -> Result<()> {
    let Some(ledger) = ledger_knowing(tracker, payload)? else { return Ok(()) };
    ledger.write(|| ledger.end_session(&payload.session_id, payload.is_clear(), tracker.now()))
}

/// The ledger, if it knows the payload's session. A session that never had a PR gets no row.
pub(crate) fn ledger_knowing(tracker: &Tracker, payload: &Payload<'_>) -> Result<Option<Ledger>> {
    let Some(ledger) = open_ledger(tracker)? else { return Ok(None) };
    Ok(ledger.session(&payload.session_id)?.map(|_| ledger))
}
