//! Running the user's classifier.

use std::io::ErrorKind;
use std::path::{Path, PathBuf, absolute};
use std::process::Command;

use pr_tracker_core::agent::table::session_variables;
use pr_tracker_core::base::limits;
use pr_tracker_core::base::text::{Text, printable};
use pr_tracker_core::base::time::seconds;
use pr_tracker_core::settings::Panes;

use crate::os::child::{Finished, Runner};

/// Runs the classifier in `folder` with `prompt` on stdin, and returns its stdout or what went wrong.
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
    let runner = Runner {
        time_limit: seconds(settings.timeout_seconds),
        input: &prompt,
        max_output_bytes: limits::ANSWER.bytes_to_read(),
        keeps_stderr: true,
        // The classifier may be a script, whose children would otherwise run on.
        kills_group: true,
        cancelled,
    };
    let Finished { status, stdout, stderr } = runner.run(&mut command).map_err(|error| match error.kind() {
        ErrorKind::TimedOut => format!("{error} (panes.timeout_seconds)"),
        ErrorKind::Interrupted => error.to_string(),
        _ => format!("cannot run {}: {error}", printable(program)),
    })?;
    limits::ANSWER.check(stdout.len()).map_err(|too_large| too_large.to_string())?;
    if status.success() {
        return Ok(stdout);
    }
    let stderr = Text::block(&stderr, usize::MAX);
    let last_line = stderr.lines().rfind(|line| !line.trim().is_empty());
    let cause = last_line.map(|line| format!(": {}", Text::line(line, 200))).unwrap_or_default();
    Err(format!("it ended with {status}{cause}"))
}
