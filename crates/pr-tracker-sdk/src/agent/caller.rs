//! Which session, agent and process a hook payload comes from.

use pr_tracker_core::agent::hook::Payload;

use crate::Tracker;
use crate::ledger::Caller;
use crate::os::process;

pub(super) fn caller_of(tracker: &Tracker, payload: &Payload<'_>, agent: &str) -> Caller {
    // `CLAUDE_PID` counts only for Claude Code, since any agent that it starts inherits the variable.
    let agent_process =
        payload.host_pid().or(tracker.env().claude_pid.filter(|_| agent == "claude")).and_then(process::identify);
    Caller { id: payload.session_id.clone(), agent: agent.to_owned(), cwd: payload.cwd(), agent_process }
}
