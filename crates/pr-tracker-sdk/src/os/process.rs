//! Other processes: whether one still runs, its parent and command line, and asking it to exit.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod portable;

pub(crate) use std::os::unix::process::parent_id;

use pr_tracker_core::agent::process::{self, Fate, Seen};
use pr_tracker_core::agent::session::Process;
use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process, test_kill_process};

#[cfg(target_os = "linux")]
use self::linux as platform;
use self::platform::Processes;
pub(crate) use self::platform::parent_and_command;
#[cfg(not(target_os = "linux"))]
use self::portable as platform;

/// How many words of a command line are kept.
const MAX_WORDS: usize = 8;

/// The running process with that id. Its start time tells it from a later process that gets the same id.
pub(crate) fn identify(pid: u32) -> Option<Process> {
    process::identify(pid, &Processes)
}

/// False only for a process that is known to have ended.
pub(crate) fn is_running(process: &Process) -> bool {
    process::fate(process, &Processes) != Fate::Ended
}

/// Whether a process's command line has these two words in a row.
pub(crate) fn has_arguments(pid: u32, arguments: [&str; 2]) -> bool {
    parent_and_command(pid).is_some_and(|(_, words)| words.windows(2).any(|pair| pair == arguments))
}

/// Sends SIGTERM to a process, if its id is sure to be still its own.
pub(crate) fn terminate(process: &Process) {
    if let Some(pid) = raw(process.pid).filter(|_| process::fate(process, &Processes) == Fate::Running) {
        let _ = kill_process(pid, Signal::TERM);
    }
}

/// What can be said of a process whose details could not be read. Signal 0 only asks whether it exists.
fn unread(pid: u32) -> Seen {
    if raw(pid).is_none_or(|pid| test_kill_process(pid) == Err(Errno::SRCH)) { Seen::Absent } else { Seen::Hidden }
}

fn raw(pid: u32) -> Option<Pid> {
    Pid::from_raw(pid.try_into().ok()?)
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn a_child_runs_until_it_is_ended() {
        let mut child = Command::new("cat").args(["-u", "-"]).stdin(Stdio::piped()).spawn().unwrap();
        let process = identify(child.id()).unwrap();
        assert!(is_running(&process));
        assert_eq!(parent_and_command(child.id()).unwrap().0, std::process::id());
        terminate(&process);
        child.wait().unwrap();
        assert!(!is_running(&process));
        assert_eq!(identify(child.id()), None);
    }
}
