//! How a command fails.

use std::io::{self, Write};
use std::process::ExitCode;

/// Why a command stopped.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Tracker(#[from] pr_tracker_sdk::Error),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
    /// The cause, and what to do next.
    #[error("{0}")]
    Message(String),
}

impl Failure {
    pub(crate) fn report(self) -> ExitCode {
        if matches!(&self, Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        let _ = writeln!(anstream::stderr(), "pr-tracker: {self}");
        ExitCode::FAILURE
    }
}
