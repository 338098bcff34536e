//! Running other programs, never for longer than a limit.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::process::{Child, Command, ExitStatus};
use std::thread;
use std::time::{Duration, Instant};

pub(crate) const TIME_LIMIT: Duration = Duration::from_secs(20);

pub(crate) struct Finished {
    pub(crate) status: ExitStatus,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Finished {
    /// How it ended and the first thing that it complained of, on one line.
    pub(crate) fn summary(&self) -> String {
        match self.stderr.lines().find(|line| !line.trim().is_empty()) {
            Some(line) => format!("{}: {}", self.status, line.trim()),
            None => self.status.to_string(),
        }
    }
}

/// Runs a command to its end with `input` on stdin. Files stand in for pipes, which a full buffer or a lingering
/// grandchild would block.
pub(crate) fn run(command: &mut Command, input: &str) -> io::Result<Finished> {
    let (mut stdin, stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let mut child = command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    let status = wait_or_kill(&mut child, TIME_LIMIT)?;
    Ok(Finished { status, stdout: read_back(stdout)?, stderr: read_back(stderr)? })
}

pub(crate) fn wait_or_kill(child: &mut Child, limit: Duration) -> io::Result<ExitStatus> {
    let deadline = Instant::now() + limit;
    while Instant::now() < deadline {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        thread::sleep(Duration::from_millis(5));
    }
    child.kill()?;
    child.wait()?;
    Err(io::Error::new(io::ErrorKind::TimedOut, format!("no answer in {} seconds", limit.as_secs())))
}

/// One word for a POSIX shell.
pub(crate) fn quote(word: &str) -> String {
    shlex::try_quote(&word.replace('\0', "")).expect("only a NUL cannot be quoted").into_owned()
}

fn read_back(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
