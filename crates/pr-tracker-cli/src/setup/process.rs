//! Running the programs that `setup` and `doctor` call, within a time limit, and quoting words for a shell.

use std::io;
use std::process::Command;
use std::time::Duration;

pub(crate) use pr_tracker_sdk::internal::Finished;
use pr_tracker_sdk::internal::Runner;

pub(crate) const TIME_LIMIT: Duration = Duration::from_secs(20);

/// Runs a command to its end with `input` on stdin.
pub(crate) fn run(command: &mut Command, input: &str) -> io::Result<Finished> {
    Runner { input, keeps_stderr: true, ..Runner::within(TIME_LIMIT) }.run(command)
}

/// One word for a POSIX shell.
pub(crate) fn quote(word: &str) -> String {
    shlex::try_quote(&word.replace('\0', "")).expect("only a NUL cannot be quoted").into_owned()
}
