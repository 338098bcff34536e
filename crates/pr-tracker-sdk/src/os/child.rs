//! Running child processes: to their end within a time limit, or detached.

use std::io::{self, Read, Write};
use std::os::fd::BorrowedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

const EXIT_POLL: Duration = Duration::from_millis(5);
/// How long a child's pipes may stay open after it has ended. A grandchild can hold them for good.
const PIPE_GRACE: Duration = Duration::from_secs(1);

/// How to run a child process to its end.
pub struct Runner<'a> {
    /// The child is killed after this long, and the error is `TimedOut`.
    pub time_limit: Duration,
    /// What the child reads on stdin.
    pub input: &'a str,
    /// How much of stdout, and of stderr, is read before the pipe is closed.
    pub max_output_bytes: u64,
    /// Collect stderr. Otherwise it is discarded.
    pub keeps_stderr: bool,
    /// Give the child a process group of its own, and kill all of it at the end. Ctrl-C then does not reach the child.
    pub kills_group: bool,
    /// The child is killed once this returns true, and the error is `Interrupted`.
    pub cancelled: &'a dyn Fn() -> bool,
}

/// How a child process ended, and what it printed.
pub struct Finished {
    /// Its exit status.
    pub status: ExitStatus,
    /// Its stdout, with invalid UTF-8 replaced.
    pub stdout: String,
    /// Its stderr, if the runner keeps that.
    pub stderr: String,
}

impl Finished {
    /// The exit status and the first line of stderr, on one line.
    pub fn summary(&self) -> String {
        match self.stderr.lines().find(|line| !line.trim().is_empty()) {
            Some(line) => format!("{}: {}", self.status, line.trim()),
            None => self.status.to_string(),
        }
    }
}

impl Runner<'_> {
    /// A runner that gives no input, discards stderr and is never cancelled.
    pub fn within(time_limit: Duration) -> Self {
        let cancelled = &|| false;
        Self { time_limit, input: "", max_output_bytes: 4 << 20, keeps_stderr: false, kills_group: false, cancelled }
    }

    /// Starts `command` and waits for it. An exit status other than 0 is not an error.
    pub fn run(&self, command: &mut Command) -> io::Result<Finished> {
        let pipe_if = |is_used| if is_used { Stdio::piped() } else { Stdio::null() };
        command.stdin(pipe_if(!self.input.is_empty())).stdout(Stdio::piped()).stderr(pipe_if(self.keeps_stderr));
        if self.kills_group {
            command.process_group(0);
        }
        let mut child = command.spawn()?;
        if let Some(mut stdin) = child.stdin.take() {
            let input = self.input.to_owned();
            thread::spawn(move || stdin.write_all(input.as_bytes()));
        }
        let (stdout, stderr) =
            (self.read_in_background(child.stdout.take()), self.read_in_background(child.stderr.take()));
        let status = self.wait(&mut child)?;
        let deadline = Instant::now() + PIPE_GRACE;
        Ok(Finished { status, stdout: collect(&stdout, deadline), stderr: collect(&stderr, deadline) })
    }

    /// Waits for a child that is already running. Whatever the result, the child has ended and been reaped.
    pub fn wait(&self, child: &mut Child) -> io::Result<ExitStatus> {
        let began = Instant::now();
        let ended = loop {
            match child.try_wait() {
                Ok(Some(status)) => break Ok(status),
                Ok(None) if (self.cancelled)() => {
                    break Err(io::Error::new(io::ErrorKind::Interrupted, "it was interrupted"));
                }
                Ok(None) if began.elapsed() < self.time_limit => thread::sleep(EXIT_POLL),
                Ok(None) => {
                    let message = format!("no answer within {} s", self.time_limit.as_secs_f64());
                    break Err(io::Error::new(io::ErrorKind::TimedOut, message));
                }
                Err(error) => break Err(error),
            }
        };
        if self.kills_group {
            let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
        }
        if ended.is_err() && child.kill().is_ok() {
            let _ = child.wait();
        }
        ended
    }

    /// Sends output in chunks, so that what was printed is kept even if the pipe never closes.
    fn read_in_background(&self, pipe: Option<impl Read + Send + 'static>) -> Receiver<Vec<u8>> {
        let (sender, chunks) = mpsc::channel();
        if let Some(mut pipe) = pipe.map(|pipe| pipe.take(self.max_output_bytes)) {
            thread::spawn(move || {
                let mut buffer = [0; 8192];
                loop {
                    match pipe.read(&mut buffer) {
                        Ok(length @ 1..) => _ = sender.send(buffer[..length].to_vec()),
                        Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                        Ok(_) | Err(_) => break,
                    }
                }
            });
        }
        chunks
    }
}

fn collect(chunks: &Receiver<Vec<u8>>, deadline: Instant) -> String {
    let mut bytes = Vec::new();
    while let Ok(chunk) = chunks.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
        bytes.extend(chunk);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Runs a program with no input, and returns its stdout. Failing or outlasting `time_limit` is an error.
pub(crate) fn stdout_of(command: &mut Command, time_limit: Duration) -> io::Result<String> {
    let Finished { status, stdout, .. } = Runner::within(time_limit).run(command)?;
    if status.success() { Ok(stdout) } else { Err(io::Error::other(format!("it ended with {status}"))) }
}

/// Starts a program that outlives this process, and holds none of its pipes.
pub(crate) fn spawn_detached(command: &mut Command) -> io::Result<()> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    if command.get_current_dir().is_none() {
        command.current_dir("/");
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str) -> Command {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", script]);
        command
    }

    fn runner() -> Runner<'static> {
        Runner { keeps_stderr: true, ..Runner::within(Duration::from_mins(1)) }
    }

    #[test]
    fn input_and_output_larger_than_a_pipe_do_not_block() {
        let input = &"x".repeat(1 << 20);
        let finished = Runner { input, ..runner() }.run(&mut shell("cat; echo oops >&2; exit 3")).unwrap();
        assert_eq!((finished.status.code(), finished.stderr.as_str()), (Some(3), "oops\n"));
        assert!(finished.stdout == *input);
    }

    #[test]
    fn output_is_kept_when_a_grandchild_holds_the_pipe() {
        let finished = runner().run(&mut shell("sleep 30 & echo $!")).unwrap();
        let grandchild = Pid::from_raw(finished.stdout.trim().parse().unwrap()).unwrap();
        rustix::process::kill_process(grandchild, Signal::KILL).unwrap();
    }

    #[test]
    fn a_child_is_stopped_when_cancelled_or_out_of_time() {
        let failure = |runner: Runner<'_>| runner.run(&mut shell("exec sleep 600")).err().map(|error| error.kind());
        assert_eq!(failure(Runner { cancelled: &|| true, ..runner() }), Some(io::ErrorKind::Interrupted));
        assert_eq!(failure(Runner::within(Duration::ZERO)), Some(io::ErrorKind::TimedOut));
    }
}
