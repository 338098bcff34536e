//! Finding the pane that a hook's host runs in.

use pr_tracker_core::agent::location::{Ancestor, Pane, enclosing_pane};

use crate::Tracker;
use crate::error::Result;
use crate::ledger::{Caller, Ledger};
use crate::os::process;

const MAX_ANCESTORS: usize = 32;

/// Notes that a hook's session is live, and where. Call this under the write lock.
pub(super) fn mark_session_seen(tracker: &Tracker, ledger: &Ledger, caller: &Caller) -> Result<()> {
    ledger.touch_session(caller, tracker.now())?;
    ledger.set_session_pane(&caller.id, pane_of(tracker, caller).as_ref())
}

fn pane_of(tracker: &Tracker, caller: &Caller) -> Option<Pane> {
    let named = Some(&tracker.env().panes).filter(|named| !named.is_empty())?;
    let (mut pid, mut lineage) =
        (caller.agent_process.as_ref().map_or(std::process::id(), |agent_process| agent_process.pid), Vec::new());
    while let Some((parent, command)) = parent_and_command(pid).filter(|_| lineage.len() < MAX_ANCESTORS) {
        lineage.push(Ancestor { pid, command });
        pid = parent;
    }
    let (name, root) = enclosing_pane(named, &lineage)?;
    Some(Pane { name: name.clone(), root: process::identify(root)? })
}

#[cfg(target_os = "linux")]
fn parent_and_command(pid: u32) -> Option<(u32, Vec<String>)> {
    let read = |file| Some(String::from_utf8_lossy(&std::fs::read(format!("/proc/{pid}/{file}")).ok()?).into_owned());
    let parent = read("stat")?.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()?;
    Some((parent, read("cmdline")?.split('\0').take(8).map(str::to_owned).collect()))
}

#[cfg(not(target_os = "linux"))]
fn parent_and_command(pid: u32) -> Option<(u32, Vec<String>)> {
    let mut ps = std::process::Command::new("/bin/ps");
    ps.args(["-o", "ppid=,args=", "-p", &pid.to_string()]);
    let row = (pid > 1).then(|| process::run(&mut ps, std::time::Duration::from_secs(1)).ok())??;
    let mut words = row.split_whitespace();
    Some((words.next()?.parse().ok()?, words.take(8).map(str::to_owned).collect()))
}
