//! What a hook knows about an MCP call and the server could not: which session made it, and whether a subagent did.

use pr_tracker_core::agent::hook::Payload;
use pr_tracker_core::agent::mcp::{SeenCall, is_anonymous};
use pr_tracker_core::agent::table::has_subagents;

use crate::Tracker;
use crate::agent::caller::caller_of;
use crate::error::Result;
use crate::ledger::{Ledger, Undo};
use crate::store::open_ledger;
use crate::tracking::untrack_row;

/// Undoes a subagent's call, and moves a server that had the wrong session to the right one.
pub(crate) fn attribute_served_call(
    tracker: &Tracker,
    seen: &SeenCall,
    payload: &Payload<'_>,
    agent: &str,
) -> Result<()> {
    let is_subagent = payload.is_subagent() && has_subagents(agent);
    if !seen.is_named_ours && !is_subagent {
        return Ok(());
    }
    let Some(ledger) = open_ledger(tracker)? else { return Ok(()) };
    let now = tracker.now();
    ledger.write(|| {
        let calls = ledger.calls(seen.tool)?;
        let alike = calls.iter().filter_map(|row| Some((seen.likeness(&row.call, now)?, row)));
        let Some((_, row)) = alike.max_by_key(|(likeness, _)| *likeness) else { return Ok(()) };
        ledger.delete_call(row.id)?;
        let served = row.call.session.as_str();
        if is_subagent {
            return ledger.undo_call(served, &row.undo, now);
        } else if served == seen.session {
            return Ok(());
        }
        ledger.touch_session(&caller_of(tracker, payload, agent), now)?;
        ledger.move_server(row.server, &seen.session)?;
        redo_call(tracker, &ledger, &row.undo, served, &seen.session)
    })
}

/// Makes a call that was served for one session count for another.
fn redo_call(tracker: &Tracker, ledger: &Ledger, undo: &Undo, served: &str, session: &str) -> Result<()> {
    let now = tracker.now();
    let asked_for = match undo {
        Undo::Subscribed { pr, .. } => ledger.follower(*pr, served)?.map(|follower| (*pr, follower)),
        _ => None,
    };
    for row in if is_anonymous(served) { ledger.followed_prs(served)? } else { Vec::new() } {
        if ledger.follower(row.id, session)?.is_some() {
            ledger.unfollow(row.id, served, now)?;
        } else {
            ledger.hand_over(row.id, served, session)?;
        }
    }
    if let Some((pr, asked)) = asked_for {
        ledger.follow(pr, session, "subscribe", &asked, now)?;
        ledger.update_follower(pr, session, |follower| follower.wake_on_green |= asked.wake_on_green)?;
    }
    if let Undo::Unsubscribed { pr, .. } = undo
        && let Some(row) = ledger.pr(*pr)?
    {
        untrack_row(tracker, ledger, &row, Some(session))?;
    }
    if let Undo::FeedbackReset { .. } = undo {
        ledger.reset_feedback(session)?;
    }
    // Undo the call for the session that was served, which may be live: one opencode runs several through one server.
    if is_anonymous(served) { Ok(()) } else { ledger.undo_call(served, undo, now) }
}
