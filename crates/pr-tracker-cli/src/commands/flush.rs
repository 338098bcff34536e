//! `pr-tracker flush`.

use std::process::ExitCode;

use pr_tracker_sdk::FlushOptions;

use super::tracker;
use crate::failure::Failure;
use crate::output::say;

/// Mark pending events delivered without printing them
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pr-tracker flush
  pr-tracker flush --session abc123")]
pub(crate) struct Args {
    /// Only this session's [default: every session's]
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    session: Option<String>,
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let mut options = FlushOptions::default();
    (options.all_sessions, options.session) = (args.session.is_none(), args.session);
    say(format_args!("flushed {} pending event(s)", tracker()?.flush(&options)?))?;
    Ok(ExitCode::SUCCESS)
}
