//! Finding the pane that a hook's agent runs in.

use pr_tracker_core::agent::location::{Ancestor, Pane, enclosing_pane};

use crate::Tracker;
use crate::error::Result;
use crate::ledger::{Caller, Ledger};
use crate::os::process;

const MAX_ANCESTORS: usize = 32;

/// Notes that a hook's session is live, and which pane it is in. Call this under the write lock.
pub(super) fn mark_session_seen(tracker: &Tracker, ledger: &Ledger, caller: &Caller) -> Result<()> {
    ledger.touch_session(caller, tracker.now())?;
    ledger.set_session_pane(&caller.id, pane_of(tracker, caller).as_ref())
}

fn pane_of(tracker: &Tracker, caller: &Caller) -> Option<Pane> {
    let named = Some(&tracker.env().panes).filter(|named| !named.is_empty())?;
    let (mut pid, mut lineage) =
        (caller.agent_process.as_ref().map_or(std::process::id(), |agent_process| agent_process.pid), Vec::new());
    while let Some((parent, command)) = process::parent_and_command(pid).filter(|_| lineage.len() < MAX_ANCESTORS) {
        lineage.push(Ancestor { pid, command });
        pid = parent;
    }
    let (name, root) = enclosing_pane(named, &lineage)?;
    Some(Pane { name: name.clone(), root: process::identify(root)? })
}
