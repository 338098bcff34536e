//! `pr-tracker pause` and `unpause`.

use std::process::ExitCode;
use std::time::Duration;

use pr_tracker_sdk::internal::{brief_span, parse_span};
use pr_tracker_sdk::{PauseOptions, PrRef, UnpauseOptions};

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
    /// A URL, [OWNER/]REPO#7, a number or a branch [default: all pull requests]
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
    /// A URL, [OWNER/]REPO#7, a number or a branch [default: all pull requests]
    #[arg(value_name = "REF")]
    reference: Option<String>,
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let mut options = PauseOptions::default();
    (options.reference, options.duration) = (args.reference, args.span);
    let pr = tracker()?.pause(&options)?;
    let until = args.span.map_or("until `pr-tracker unpause`".to_owned(), |span| format!("for {}", brief_span(span)));
    say(format_args!("paused {} {until}", name(pr)))?;
    Ok(ExitCode::SUCCESS)
}

pub(crate) fn unpause(args: UnpauseArgs) -> Result<ExitCode, Failure> {
    let mut options = UnpauseOptions::default();
    options.reference = args.reference;
    say(format_args!("unpaused {}", name(tracker()?.unpause(&options)?)))?;
    Ok(ExitCode::SUCCESS)
}

fn name(pr: Option<PrRef>) -> String {
    pr.map_or("all pull requests".to_owned(), |pr| pr.to_string())
}
