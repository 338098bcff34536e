//! `pr-tracker pause` and `unpause`.

use std::process::ExitCode;
use std::time::Duration;

use pr_tracker_sdk::{PrRef, brief_span, parse_span};

use super::tracker;
use crate::failure::Failure;
use crate::output::say;

/// Hold news back from every agent while you work on a pull request yourself
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pr-tracker pause acme/web#7
  pr-tracker pause --for 2h")]
pub(crate) struct Args {
    /// A URL, OWNER/REPO#7, a number or a branch [default: all pull requests]
    #[arg(value_name = "REF")]
    reference: Option<String>,
    /// For how long, such as 30m, 2h or 1d [default: until unpause]
    #[arg(long = "for", value_name = "DURATION", value_parser = parse_span)]
    span: Option<Duration>,
}

/// Let held news through again
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pr-tracker unpause acme/web#7
  pr-tracker unpause")]
pub(crate) struct UnpauseArgs {
    /// A URL, OWNER/REPO#7, a number or a branch [default: all pull requests]
    #[arg(value_name = "REF")]
    reference: Option<String>,
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let pr = tracker()?.pause(args.reference.as_deref(), args.span)?;
    let until = args.span.map_or("until `pr-tracker unpause`".to_owned(), |span| format!("for {}", brief_span(span)));
    say(format_args!("paused {} {until}", name(pr)))?;
    Ok(ExitCode::SUCCESS)
}

pub(crate) fn unpause(args: UnpauseArgs) -> Result<ExitCode, Failure> {
    say(format_args!("unpaused {}", name(tracker()?.unpause(args.reference.as_deref())?)))?;
    Ok(ExitCode::SUCCESS)
}

fn name(pr: Option<PrRef>) -> String {
    pr.map_or("all pull requests".to_owned(), |pr| pr.to_string())
}
