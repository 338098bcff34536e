//! `pr-tracker pick`, which `prs` runs.

use std::env;
use std::io::{self, IsTerminal};
use std::process::ExitCode;

use super::{Session, tracker};
use crate::failure::Failure;
use crate::output::say_json;
use crate::picker;

/// See which pull requests need you, and get to the agent that has one (also `prs`)
#[derive(clap::Args)]
#[command(
    version,
    display_name = "prs",
    after_help = "\
Press ? in the picker for its keys.

Examples:
  prs                      This session's pull requests, or every open one
  prs --session abc123
  prs --print"
)]
pub(crate) struct Args {
    #[command(flatten)]
    session: Session,
    /// Print the list once, as happens in a pipe
    #[arg(long)]
    print: bool,
    /// Print every pull request with its sessions and reasons for attention, as JSON
    #[arg(long, conflicts_with_all = ["print", "id"])]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let tracker = tracker()?;
    if args.json {
        say_json(&tracker.overview()?)?;
        return Ok(ExitCode::SUCCESS);
    }
    let session = args.session.id.as_deref().or(tracker.current_session()).filter(|id| !id.is_empty());
    let session = session.map(|named| pr_tracker_sdk::internal::session_named_by(named).to_owned());
    let can_draw = io::stdout().is_terminal() && env::var_os("TERM").is_none_or(|term| term != "dumb");
    if args.print || !can_draw { picker::print(&tracker, session) } else { picker::run(&tracker, session) }
}
