//! Other processes: whether one still runs, its parent and command line, and asking it to exit.

pub(crate) use std::os::unix::process::parent_id;

use pr_tracker_core::agent::session::Process;
use rustix::process::{Pid, Signal, kill_process};

pub(crate) use self::platform::parent_and_command;
use self::platform::start_time;

/// How many words of a command line are kept.
const MAX_WORDS: usize = 8;

/// The running process with that id. Its start time tells it from a later process that gets the same id.
pub(crate) fn identify(pid: u32) -> Option<Process> {
    Some(Process { pid, started: start_time(pid)? })
}

pub(crate) fn is_running(process: &Process) -> bool {
    identify(process.pid).as_ref() == Some(process)
}

/// Whether a process's command line has these two words in a row.
pub(crate) fn has_arguments(pid: u32, arguments: [&str; 2]) -> bool {
    parent_and_command(pid).is_some_and(|(_, words)| words.windows(2).any(|pair| pair == arguments))
}

/// Sends SIGTERM to a process, if it still runs.
pub(crate) fn terminate(process: &Process) {
    if let Some(pid) = process.pid.try_into().ok().and_then(Pid::from_raw).filter(|_| is_running(process)) {
        let _ = kill_process(pid, Signal::TERM);
    }
}

#[cfg(target_os = "linux")]
mod platform {
    use super::MAX_WORDS;

    pub(super) fn start_time(pid: u32) -> Option<String> {
        let stat = stat(pid)?;
        let mut fields = stat.split_whitespace();
        fields.next().filter(|state| !matches!(*state, "Z" | "X"))?;
        fields.nth(18).map(str::to_owned)
    }

    pub(crate) fn parent_and_command(pid: u32) -> Option<(u32, Vec<String>)> {
        let parent = stat(pid)?.split_whitespace().nth(1)?.parse().ok()?;
        Some((parent, read(pid, "cmdline")?.split('\0').take(MAX_WORDS).map(str::to_owned).collect()))
    }

    /// The fields of `/proc/PID/stat` after the program's name, which may itself hold spaces and brackets.
    fn stat(pid: u32) -> Option<String> {
        Some(read(pid, "stat")?.rsplit_once(')')?.1.to_owned())
    }

    fn read(pid: u32, file: &str) -> Option<String> {
        Some(String::from_utf8_lossy(&std::fs::read(format!("/proc/{pid}/{file}")).ok()?).into_owned())
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    use std::process::Command;
    use std::time::Duration;

    use super::MAX_WORDS;
    use crate::os::child::stdout_of;

    pub(super) fn start_time(pid: u32) -> Option<String> {
        let mut ps = Command::new("/bin/ps");
        ps.args(["-o", "stat=,lstart=", "-p", &pid.to_string()]).env("LC_ALL", "C").env("TZ", "UTC");
        let row = stdout_of(&mut ps, Duration::from_secs(2)).ok()?;
        let (state, started) = row.trim().split_once(' ')?;
        (!state.starts_with('Z')).then(|| started.trim().to_owned())
    }

    pub(crate) fn parent_and_command(pid: u32) -> Option<(u32, Vec<String>)> {
        let mut ps = Command::new("/bin/ps");
        ps.args(["-o", "ppid=,args=", "-p", &pid.to_string()]);
        let row = (pid > 1).then(|| stdout_of(&mut ps, Duration::from_secs(1)).ok())??;
        let mut words = row.split_whitespace();
        Some((words.next()?.parse().ok()?, words.take(MAX_WORDS).map(str::to_owned).collect()))
    }
}
