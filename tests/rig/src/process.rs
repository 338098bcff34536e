//! Child processes that cannot hang a test or outlive it.

use std::fmt;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

/// How long anything may take. It is there to end a hang, and says nothing about speed.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Polls until the condition holds, and panics after [`PATIENCE`].
#[track_caller]
pub fn eventually(what: &str, condition: impl FnMut() -> bool) {
    assert!(poll(Duration::from_millis(50), condition), "not within {PATIENCE:?}: {what}");
}

pub(crate) fn poll(longest_pause: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !condition() {
        if started.elapsed() > PATIENCE {
            return false;
        }
        thread::sleep((started.elapsed() / 4).clamp(Duration::from_micros(200), longest_pause));
    }
    true
}

/// A command that has not started yet.
#[must_use]
pub struct Call {
    command: Command,
    stdin: Option<Vec<u8>>,
    dies_once_it_prints: bool,
}

impl Call {
    pub fn new(command: Command) -> Self {
        Self { command, stdin: Some(Vec::new()), dies_once_it_prints: false }
    }

    pub fn stdin(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.stdin = Some(bytes.into());
        self
    }

    /// Leaves stdin open for [`Process::send_line`].
    pub fn interactive(mut self) -> Self {
        self.stdin = None;
        self
    }

    /// Sends SIGKILL as soon as there is something on stdout.
    pub fn killed_once_it_prints(mut self) -> Self {
        self.dies_once_it_prints = true;
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<std::ffi::OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn cwd(mut self, folder: impl AsRef<Path>) -> Self {
        self.command.current_dir(folder);
        self
    }

    #[track_caller]
    pub fn spawn(mut self) -> Process {
        let words = std::iter::once(self.command.get_program()).chain(self.command.get_args());
        let name = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
        let mut child = match self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn() {
            Ok(child) => child,
            Err(error) => panic!("cannot start {name}: {error}"),
        };
        let mut stdin = child.stdin.take();
        if let Some(bytes) = self.stdin {
            let mut pipe = stdin.take().expect("stdin is piped");
            // The child need not read it all, or at once.
            thread::spawn(move || pipe.write_all(&bytes));
        }
        let (stdout, stderr) = child.stdout.take().zip(child.stderr.take()).expect("both are piped");
        let child = Arc::new(Mutex::new(child));
        let victim = self.dies_once_it_prints.then(|| Arc::clone(&child));
        let stdout = Capture::start(stdout, move || drop(victim.as_deref().map(|child| lock(child).kill())));
        let stderr = Capture::start(stderr, || ());
        Process { name, child, stdin, stdout, stderr }
    }

    /// Runs it to its end, whatever the exit status.
    #[track_caller]
    pub fn output(self) -> Output {
        self.spawn().wait()
    }

    /// Runs it to its end, insists on success, and returns stdout.
    #[track_caller]
    pub fn ok(self) -> String {
        self.output().exits(0).stdout
    }
}

/// A running command. Dropping it kills it.
pub struct Process {
    name: String,
    child: Arc<Mutex<Child>>,
    stdin: Option<ChildStdin>,
    stdout: Capture,
    stderr: Capture,
}

impl Process {
    pub fn id(&self) -> u32 {
        lock(&self.child).id()
    }

    pub fn is_running(&mut self) -> bool {
        lock(&self.child).try_wait().expect("the child can be waited for").is_none()
    }

    /// What it has printed so far.
    pub fn stdout(&self) -> String {
        self.stdout.text()
    }

    pub fn stderr(&self) -> String {
        self.stderr.text()
    }

    pub fn send_line(&mut self, line: &str) {
        writeln!(self.stdin.as_mut().expect("the call is interactive"), "{line}").expect("the child reads stdin");
    }

    /// Sends SIGTERM.
    pub fn terminate(&mut self) {
        if self.is_running() {
            let _ = kill_process(Pid::from_child(&lock(&self.child)), Signal::TERM);
        }
    }

    /// Sends SIGKILL, and returns once it is gone.
    pub fn kill(&mut self) {
        let mut child = lock(&self.child);
        let _ = child.kill();
        let _ = child.wait();
    }

    /// Waits as an agent host does: for the exit, and for both pipes to close.
    #[track_caller]
    pub fn await_output(&mut self) {
        let pause = Duration::from_millis(10);
        assert!(poll(pause, || !self.is_running()), "{} did not end; stderr: {}", self.name, self.stderr());
        let closed = poll(pause, || self.stdout.reader.is_finished() && self.stderr.reader.is_finished());
        assert!(closed, "{} left a process behind that holds its pipes", self.name);
    }

    /// Closes stdin, then [waits](Self::await_output).
    #[track_caller]
    pub fn wait(mut self) -> Output {
        self.stdin = None;
        self.await_output();
        let code = lock(&self.child).wait().expect("the child has ended").code();
        Output { code, stdout: self.stdout(), stderr: self.stderr(), name: self.name.clone() }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// What a finished command left. Its `Display` form is meant for snapshots.
#[derive(Debug)]
pub struct Output {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    name: String,
}

impl Output {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{self}", self.name);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("{} did not print JSON ({error})\n{self}", self.name),
        }
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.stdout)?;
        if !self.stderr.is_empty() {
            write!(f, "[stderr]\n{}", self.stderr)?;
        }
        match self.code {
            Some(0) => Ok(()),
            Some(code) => writeln!(f, "[exit {code}]"),
            None => writeln!(f, "[killed]"),
        }
    }
}

struct Capture {
    bytes: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
}

impl Capture {
    fn start(mut pipe: impl Read + Send + 'static, on_output: impl Fn() + Send + 'static) -> Self {
        let bytes = Arc::new(Mutex::new(Vec::new()));
        let sink = Arc::clone(&bytes);
        let reader = thread::spawn(move || {
            let mut chunk = [0; 8192];
            while let Ok(length @ 1..) = pipe.read(&mut chunk) {
                on_output();
                lock(&sink).extend_from_slice(&chunk[..length]);
            }
        });
        Self { bytes, reader }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&lock(&self.bytes)).into_owned()
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
