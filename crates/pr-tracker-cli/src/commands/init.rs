//! `pr-tracker init`.

use std::process::ExitCode;

use super::tracker;
use crate::failure::Failure;
use crate::output::say;

/// Create or upgrade the ledger, and print its path
#[derive(clap::Args)]
#[command(after_help = "\
Other commands do this when they need to.

Examples:
  pr-tracker init
  PR_TRACKER_STATE_DIR=./scratch pr-tracker init")]
pub(crate) struct Args {}

pub(crate) fn run(Args {}: Args) -> Result<ExitCode, Failure> {
    say(tracker()?.init()?.display())?;
    Ok(ExitCode::SUCCESS)
}
