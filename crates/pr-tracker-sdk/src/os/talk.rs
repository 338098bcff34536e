//! Talking to a running agent: through its socket, or through a program's standard streams.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use pr_tracker_core::agent::waking::Exchange;

use super::child::Runner;

const SOCKET_LIMIT: Duration = Duration::from_secs(2);
const MAX_ANSWER_BYTES: u64 = 1 << 20;

/// Writes `text`, and gives the other side a moment to read it and hang up.
pub(crate) fn write_to_socket(path: &Path, text: &str) -> io::Result<()> {
    let mut socket = UnixStream::connect(path)?;
    socket.set_write_timeout(Some(SOCKET_LIMIT))?;
    socket.set_read_timeout(Some(SOCKET_LIMIT))?;
    socket.write_all(text.as_bytes())?;
    let _ = socket.shutdown(Shutdown::Write).and_then(|()| socket.read(&mut [0]));
    Ok(())
}

/// Starts a program, sends each message once it has answered the one before, and ends it.
pub(crate) fn converse(command: &mut Command, exchanges: &[Exchange], time_limit: Duration) -> io::Result<()> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
    let (exchanges, (sender, outcome)) = (exchanges.to_vec(), mpsc::channel());
    thread::spawn(move || {
        let mut answers = io::BufReader::new(stdout.take(MAX_ANSWER_BYTES)).bytes();
        let talked = exchanges.iter().try_for_each(|(message, end)| {
            stdin.write_all(message)?;
            let mut answer = Vec::new();
            while !answer.ends_with(end.as_bytes()) {
                answer.push(answers.next().ok_or(io::ErrorKind::UnexpectedEof)??);
            }
            Ok(())
        });
        let _ = sender.send(talked);
    });
    let talked = outcome.recv_timeout(time_limit).unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into()));
    // The program has a second to exit now that its input is closed.
    let _ = Runner::within(Duration::from_secs(1)).wait(&mut child);
    talked
}
