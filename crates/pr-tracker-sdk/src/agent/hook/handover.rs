//! Finding the session that `/clear` or a fork replaces. Call these under the write lock.

use pr_tracker_core::agent::session::{Candidate, HANDOVER_GAP, Origin, may_await_predecessor, predecessor};

use crate::Tracker;
use crate::error::Result;
use crate::ledger::{Caller, Ledger};

pub(super) enum Predecessor {
    Found(String),
    /// The caller is a fork, and the session that it replaces may be one whose SessionEnd has not run yet.
    MayYetEnd,
    None,
}

pub(super) fn find_predecessor(
    tracker: &Tracker,
    ledger: &Ledger,
    caller: &Caller,
    origin: Origin,
) -> Result<Predecessor> {
    if matches!(origin, Origin::Startup | Origin::Resume | Origin::Compaction) {
        return Ok(Predecessor::None);
    }
    let mut rows = ledger.sessions()?;
    rows.retain(|row| row.id != caller.id);
    let mut others = Vec::new();
    for row in &rows {
        others.push(Candidate {
            agent: &row.agent,
            process: row.agent_process.as_ref(),
            folders: [row.cwd.as_deref(), row.last_folder.as_deref()],
            is_hookless: row.hookless,
            is_cleared: row.cleared,
            follows: (row.cleared || row.ended_at.is_none()) && !ledger.followed_prs(&row.id)?.is_empty(),
            ended_at: row.ended_at,
            active_at: row.active_at,
        });
    }
    let (process, folders) = (caller.agent_process.as_ref(), [caller.cwd.as_deref(), None]);
    let new = Candidate { agent: &caller.agent, process, folders, ..Candidate::default() };
    Ok(match predecessor(origin, &new, &others, tracker.now()) {
        Some(at) => Predecessor::Found(rows[at].id.clone()),
        None if origin == Origin::Fork && may_await_predecessor(&new, &others) => Predecessor::MayYetEnd,
        None => Predecessor::None,
    })
}

/// Gives the PRs of a session that has just ended to its fork, if that started first.
pub(super) fn hand_over_to_fork(tracker: &Tracker, ledger: &Ledger, ended: &str) -> Result<()> {
    let now = tracker.now();
    let mut forks = ledger.forks_since(now - HANDOVER_GAP)?;
    // Another session in the folder, which had no PR to pass on, must not use up the fork's wait.
    if forks.is_empty() || ledger.followed_prs(ended)?.is_empty() {
        return Ok(());
    }
    forks.retain(|row| row.liveness().is_live(now));
    for row in forks {
        let fork = Caller { id: row.id, agent: row.agent, cwd: row.cwd, agent_process: row.agent_process };
        if matches!(find_predecessor(tracker, ledger, &fork, Origin::Fork)?, Predecessor::Found(id) if id == ended) {
            ledger.hand_over_all(ended, &fork.id)?;
            ledger.set_forked(&fork.id, None)?;
            return ledger.announce_briefing(&fork.id, &tracker.settings());
        }
    }
    Ok(())
}
