//! `pr-tracker dismiss`.

use std::process::ExitCode;

use pr_tracker_sdk::{DismissOptions, Owner, Reason};

use super::tracker;
use crate::failure::Failure;
use crate::output::{say, say_json, sentence};

/// Hide a pull request from what needs you, until its move changes or new work comes
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pr-tracker dismiss web#7")]
pub(crate) struct Args {
    /// A URL, [OWNER/]REPO#7, a number or a branch
    #[arg(value_name = "REF")]
    reference: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let next_move = tracker()?.dismiss(&args.reference, &DismissOptions::default())?;
    match next_move.owner {
        _ if args.json => say_json(&next_move),
        // A PR that is dismissed no longer counts towards its broken base.
        owner if owner == Owner::You || next_move.reason == Reason::Base => {
            say(format_args!("dismissed until it changes: {}", next_move.detail))
        }
        _ => say(format_args!("it does not need you; the next move is {}", sentence(&next_move))),
    }?;
    Ok(ExitCode::SUCCESS)
}
