//! Running the user's classifier.

use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf, absolute};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use pr_tracker_core::agent::table::session_variables;
use pr_tracker_core::base::limits;
use pr_tracker_core::base::text::{Text, printable};
use pr_tracker_core::base::time::seconds;
use pr_tracker_core::settings::Panes;
use rustix::process::{Pid, Signal, kill_process_group};

const POLL: Duration = Duration::from_millis(10);
/// How long its output may take to end after it has.
const PIPE_GRACE: Duration = Duration::from_secs(2);

/// Runs it in `folder` with `prompt` on stdin, and returns its stdout or what went wrong.
pub(super) fn run(
    settings: &Panes,
    folder: &Path,
    prompt: String,
    cancelled: &dyn Fn() -> bool,
) -> Result<String, String> {
    let (program, arguments) = settings.classifier.split_first().ok_or("it is not set")?;
    let path = absolute(program).ok().filter(|_| program.contains('/')).unwrap_or_else(|| PathBuf::from(program));
    let mut command = Command::new(path);
    // An agent used as the classifier must not pass for a session, or for this pane's.
    command.args(arguments).current_dir(folder).env("PR_TRACKER_DISABLE", "1").env_remove("TMUX_PANE");
    for (name, _) in session_variables() {
        command.env_remove(name);
    }
    command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(|error| format!("cannot run {}: {error}", printable(program)))?;
    if let Some(mut stdin) = child.stdin.take() {
        thread::spawn(move || stdin.write_all(prompt.as_bytes()));
    }
    let (stdout, stderr) = (child.stdout.take().map(collect), child.stderr.take().map(collect));

    let deadline = Instant::now() + seconds(settings.timeout_seconds);
    let ended = loop {
        match child.try_wait() {
            Ok(Some(status)) => break Ok(status),
            Ok(None) if cancelled() => break Err("it was interrupted".to_owned()),
            Ok(None) if Instant::now() < deadline => thread::sleep(POLL),
            Ok(None) => break Err(format!("no answer within {} s (panes.timeout_seconds)", settings.timeout_seconds)),
            Err(error) => break Err(error.to_string()),
        }
    };
    // The whole group, or a script's children would run on.
    let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
    let _ = child.wait();
    let text = |pipe: Option<Receiver<String>>| pipe.and_then(|pipe| pipe.recv_timeout(PIPE_GRACE).ok());
    let (status, printed) = (ended?, text(stdout).unwrap_or_default());
    limits::ANSWER.check(printed.len()).map_err(|too_large| too_large.to_string())?;
    match status {
        status if status.success() => Ok(printed),
        status => {
            let complaint = Text::block(&text(stderr).unwrap_or_default(), usize::MAX);
            let last_line = complaint.lines().rfind(|line| !line.trim().is_empty());
            let cause = last_line.map(|line| format!(": {}", Text::line(line, 200))).unwrap_or_default();
            Err(format!("it ended with {status}{cause}"))
        }
    }
}

fn collect(pipe: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, text) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        let _ = pipe.take(limits::ANSWER.bytes_to_read()).read_to_end(&mut bytes);
        sender.send(String::from_utf8_lossy(&bytes).into_owned())
    });
    text
}
