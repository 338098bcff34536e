//! Which session, agent and process a hook payload comes from.

use pr_tracker_core::agent::hook::Payload;

use crate::Tracker;
use crate::ledger::Caller;
use crate::os::process;

pub(super) fn caller_of(tracker: &Tracker, payload: &Payload<'_>, agent: &str) -> Caller {
    let agent_process = agent_pid(tracker, payload, agent).and_then(process::identify);
    Caller { id: payload.session_id.clone(), agent: agent.to_owned(), cwd: payload.cwd(), agent_process }
}

pub(super) fn agent_pid(tracker: &Tracker, payload: &Payload<'_>, agent: &str) -> Option<u32> {
    payload.host_pid().or_else(|| tracker.env().agent_variables.process_of(agent, Some(&payload.session_id)))
}
