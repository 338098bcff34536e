//! Processes, from `sysinfo`. On macOS it calls `proc_pidinfo` and `sysctl`, and starts no program.

use pr_tracker_core::agent::process::{ProcessTable, Seen, start_as_ps_gives_it};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::{MAX_WORDS, unread};

pub(super) struct Processes;

impl ProcessTable for Processes {
    fn look_up(&self, pid: u32) -> Seen {
        let seen = ask(pid, ProcessRefreshKind::nothing(), |process| match (process.status(), process.start_time()) {
            (ProcessStatus::Zombie, _) => Some(Seen::Absent),
            // The system gave its name, and refused the rest.
            (_, 0) => None,
            (_, seconds) => start_as_ps_gives_it(seconds).map(Seen::Started),
        });
        seen.unwrap_or_else(|| unread(pid))
    }
}

pub(crate) fn parent_and_command(pid: u32) -> Option<(u32, Vec<String>)> {
    ask(pid, ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always), |process| {
        let words = process.cmd().iter().take(MAX_WORDS).map(|word| word.to_string_lossy().into_owned());
        Some((process.parent()?.as_u32(), words.collect()))
    })
}

fn ask<T>(pid: u32, details: ProcessRefreshKind, read: impl FnOnce(&Process) -> Option<T>) -> Option<T> {
    let (mut system, pid) = (System::new().ok()?, Pid::from_u32(pid));
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, details);
    read(system.process(pid)?)
}
