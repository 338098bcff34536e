//! `pr-tracker untrack`.

use std::process::ExitCode;

use pr_tracker_sdk::internal::printable;
use pr_tracker_sdk::{Tracker, UntrackOptions};

use super::{Session, leave_to_hook, tracker};
use crate::failure::Failure;
use crate::output::say;

/// Detach a pull request from a session
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pr-tracker untrack acme/web#7
  pr-tracker untrack https://github.com/acme/web/pull/7 --all-sessions
  pr-tracker untrack --all --session abc123")]
pub(crate) struct Args {
    /// A URL, [OWNER/]REPO#7, a number or a branch [default: the current branch's pull request]
    #[arg(value_name = "REF")]
    reference: Option<String>,
    #[command(flatten)]
    session: Session,
    /// Forget the pull request altogether
    #[arg(long)]
    all_sessions: bool,
    /// End all of the session's watches
    #[arg(long, conflicts_with_all = ["reference", "all_sessions"])]
    all: bool,
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let tracker = tracker()?;
    match untrack(&tracker, args) {
        Ok(line) => say(line)?,
        Err(error) => return leave_to_hook(&tracker, error),
    }
    Ok(ExitCode::SUCCESS)
}

fn untrack(tracker: &Tracker, args: Args) -> pr_tracker_sdk::Result<String> {
    if args.all {
        let prs = tracker.untrack_all(args.session.id.as_deref())?;
        let lines = prs.iter().map(|pr| format!("untracked {pr}\n"));
        return Ok(format!("{}untracked {} pull request(s)", lines.collect::<String>(), prs.len()));
    }
    let mut options = UntrackOptions::default();
    (options.session, options.all_sessions) = (args.session.id, args.all_sessions);
    let result = tracker.untrack(args.reference.as_deref().unwrap_or_default(), &options)?;
    let typed = || printable(args.reference.as_deref().unwrap_or("this branch's pull request"));
    let name = result.pr.map_or_else(typed, |pr| pr.to_string());
    Ok(if result.was_tracked { format!("untracked {name}") } else { format!("{name} was not tracked") })
}
