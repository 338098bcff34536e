//! What the hook does when a session or a turn begins or ends.

use std::path::Path;

use pr_tracker_core::agent::hook::{Payload, Prompt};
use pr_tracker_core::agent::session::Origin;
use pr_tracker_core::polling::branch_lookup::{Lookup, Purpose};
use pr_tracker_core::pr::snapshot::State;

use super::handover::{Predecessor, find_predecessor, hand_over_to_fork};
use super::pane::mark_session_seen;
use super::record::record_task;
use crate::Tracker;
use crate::agent::caller::caller_of;
use crate::error::Result;
use crate::ledger::Ledger;
use crate::os::git::Checkout;
use crate::polling::watcher::ensure_watcher;
use crate::store::{create_ledger, open_ledger};

/// Handles SessionStart: takes over the PRs of the session that it replaces, and starts discovery. The hook and the
/// waiter both call this, in either order. Only the hook `lists` the PRs, or the session would be told twice.
pub(crate) fn start_session(tracker: &Tracker, payload: &Payload<'_>, agent: &str, lists: bool) -> Result<()> {
    let (settings, caller) = (tracker.settings(), caller_of(tracker, payload, agent));
    let origin = payload.origin();
    let discovers = settings.sessions.discover && origin != Origin::Compaction;
    let checkout = caller.cwd.as_deref().filter(|_| discovers).and_then(|cwd| Checkout::around(Path::new(cwd)));
    let purpose = if origin == Origin::Clear { Purpose::Handover } else { Purpose::Discovery };
    let lookup = checkout.filter(|_| settings.refresh.enabled).and_then(|checkout| {
        Some(Lookup::new(purpose, checkout.root.to_string_lossy().into_owned(), Some(checkout.branch()?)))
    });
    // No closed session is resumed in the folder of a live one, so then even a session without a PR must be known.
    let needs_row = lookup.is_some() || settings.sessions.auto_resume;
    let Some(ledger) = (if needs_row { Some(create_ledger(tracker)?) } else { open_ledger(tracker)? }) else {
        return Ok(());
    };
    ledger.write(|| {
        let (replaced, awaits) = match find_predecessor(tracker, &ledger, &caller, origin)? {
            Predecessor::Found(id) => (Some(id), false),
            Predecessor::MayYetEnd => (None, discovers),
            Predecessor::None => (None, false),
        };
        // The agent keeps its MCP server through `/clear` and `/resume`, and does not tell it the new id.
        let agent_process = caller.agent_process.as_ref().filter(|_| origin != Origin::Startup);
        let servers = ledger.servers_of(replaced.as_deref(), agent_process)?;
        let served = servers.first().filter(|_| origin == Origin::Clear).map(|&server| ledger.served_by(server));
        let served = served.transpose()?.unwrap_or_default().into_iter().find(|id| *id != caller.id);
        let previous = replaced.or(served).filter(|_| discovers);
        if !needs_row && !awaits && previous.is_none() && servers.is_empty() && ledger.session(&caller.id)?.is_none() {
            return Ok(());
        }
        ledger.forget_dead_copies(&caller.id)?;
        mark_session_seen(tracker, &ledger, &caller)?;
        servers.iter().try_for_each(|&server| ledger.move_server(server, &caller.id))?;
        if origin == Origin::Fork {
            ledger.set_forked(&caller.id, awaits.then(|| tracker.now()))?;
        }
        if let Some(previous) = previous {
            ledger.hand_over_all(&previous, &caller.id)?;
            ledger.end_session(&previous, false, tracker.now())?;
        }
        let followed = ledger.followed_prs(&caller.id)?;
        if lists && !followed.is_empty() {
            ledger.set_needs_list(&caller.id)?;
        }
        ledger.announce_briefing(&caller.id, &settings)?;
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

pub(super) fn start_turn(tracker: &Tracker, payload: &Payload<'_>, agent: &str, prompt: &Prompt) -> Result<()> {
    let Some(ledger) = ledger_knowing(tracker, payload)? else { return Ok(()) };
    let (settings, caller) = (tracker.settings(), caller_of(tracker, payload, agent));
    ledger.write(|| {
        mark_session_seen(tracker, &ledger, &caller)?;
        ledger.announce_briefing(&caller.id, &settings)?;
        ledger.set_last_folder(&caller.id, caller.cwd.as_deref())?;
        ledger.begin_turn(&caller.id, *prompt == Prompt::Typed)
    })?;
    tracker.state().note_call(&caller.id, tracker.now());
    ensure_watcher(tracker, &ledger, &settings);
    match prompt {
        Prompt::TaskEnded(output_path) => record_task(tracker, &ledger, &caller, output_path),
        _ => Ok(()),
    }
}

/// Returns the ledger, if it knows the session.
pub(crate) fn end_turn(tracker: &Tracker, payload: &Payload<'_>, agent: &str) -> Result<Option<Ledger>> {
    let Some(ledger) = ledger_knowing(tracker, payload)? else { return Ok(None) };
    let caller = caller_of(tracker, payload, agent);
    ledger.write(|| {
        mark_session_seen(tracker, &ledger, &caller)?;
        ledger.set_last_folder(&caller.id, caller.cwd.as_deref())?;
        ledger.set_last_message(&payload.session_id, payload.last_message().as_deref())?;
        ledger.end_turn(&payload.session_id, tracker.now())
    })?;
    Ok(Some(ledger))
}

/// Ends the session, unless another process still has it open.
pub(super) fn end_session(tracker: &Tracker, payload: &Payload<'_>, agent: &str) -> Result<()> {
    let Some(ledger) = ledger_knowing(tracker, payload)? else { return Ok(()) };
    let caller = caller_of(tracker, payload, agent);
    ledger.write(|| {
        let copies = ledger.copies(&caller.id)?.without(caller.agent_process.as_ref());
        if !copies.0.is_empty() {
            return ledger.set_copies(&caller.id, &copies);
        }
        ledger.set_last_folder(&caller.id, caller.cwd.as_deref())?;
        ledger.end_session(&caller.id, payload.is_cleared(), tracker.now())?;
        hand_over_to_fork(tracker, &ledger, &caller.id)
    })
}

/// The ledger, if it knows the payload's session. A session that never had a PR gets no row.
pub(crate) fn ledger_knowing(tracker: &Tracker, payload: &Payload<'_>) -> Result<Option<Ledger>> {
    let Some(ledger) = open_ledger(tracker)? else { return Ok(None) };
    Ok(ledger.session(&payload.session_id)?.map(|_| ledger))
}
