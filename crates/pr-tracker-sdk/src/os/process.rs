//! Other processes: running one, and telling whether one still runs.

use std::io::{self, Read};
use std::os::fd::BorrowedFd;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use pr_tracker_core::agent::session::Process;

const MAX_OUTPUT_BYTES: u64 = 4 << 20;

/// Runs a program with no input, and returns what it printed. Failing or outlasting `limit` is an error.
pub(crate) fn run(command: &mut Command, limit: Duration) -> io::Result<String> {
    let deadline = Instant::now() + limit;
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let (sender, printed) = mpsc::channel();
    if let Some(stdout) = child.stdout.take() {
        thread::spawn(move || {
            let mut bytes = Vec::new();
            let _ = stdout.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes);
            sender.send(bytes)
        });
    }
    let status = loop {
        match child.try_wait()? {
            Some(status) => break status,
            None if Instant::now() < deadline => thread::sleep(Duration::from_millis(3)),
            None => {
                child.kill()?;
                child.wait()?;
                return Err(io::Error::new(io::ErrorKind::TimedOut, format!("no answer within {} s", limit.as_secs())));
            }
        }
    };
    if !status.success() {
        return Err(io::Error::other(format!("it ended with {status}")));
    }
    // A grandchild may keep the pipe open for good.
    let bytes = printed.recv_timeout(Duration::from_secs(1)).unwrap_or_default();
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Starts a program that outlives this process, and holds none of its pipes.
pub(crate) fn spawn_detached(command: &mut Command) -> io::Result<()> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).current_dir("/");
    // SAFETY: between fork and exec this only makes system calls, and one on a closed descriptor just fails.
    #[allow(unsafe_code)]
    unsafe {
        command.pre_exec(|| {
            for fd in 3..1024 {
                let _ = rustix::io::fcntl_setfd(BorrowedFd::borrow_raw(fd), rustix::io::FdFlags::CLOEXEC);
            }
            rustix::process::setsid().map(drop).map_err(io::Error::from)
        });
    }
    let mut child = command.spawn()?;
    // A waiter lives for days, and must not collect zombies.
    thread::spawn(move || child.wait());
    Ok(())
}

/// The running process with that id.
pub(crate) fn identify(pid: u32) -> Option<Process> {
    Some(Process { pid, started: start_time(pid)? })
}

pub(crate) fn is_running(process: &Process) -> bool {
    identify(process.pid).as_ref() == Some(process)
}

#[cfg(target_os = "linux")]
fn start_time(pid: u32) -> Option<String> {
    let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
    // The program's name comes first, and may hold anything.
    let stat = String::from_utf8_lossy(&stat);
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
    fields.next().filter(|state| !matches!(*state, "Z" | "X"))?;
    fields.nth(18).map(str::to_owned)
}

#[cfg(not(target_os = "linux"))]
fn start_time(pid: u32) -> Option<String> {
    let mut ps = Command::new("/bin/ps");
    ps.args(["-o", "stat=,lstart=", "-p", &pid.to_string()]).env("LC_ALL", "C").env("TZ", "UTC");
    let row = run(&mut ps, Duration::from_secs(2)).ok()?;
    let (state, started) = row.trim().split_once(' ')?;
    (!state.starts_with('Z')).then(|| started.trim().to_owned())
}
