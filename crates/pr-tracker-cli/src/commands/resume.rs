//! `pr-tracker resume`.

use std::process::ExitCode;

use pr_tracker_sdk::internal::{Route, choose_session};

use super::tracker;
use super::who::{self, Search};
use crate::failure::Failure;
use crate::route;

/// Go to the pane of the session that has a pull request, or resume that session in its folder
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pr-tracker resume 4955
  pr-tracker resume web#7 --session abc123")]
pub(crate) struct Args {
    #[command(flatten)]
    search: Search,
    /// Which of several: a session's id or its start, or a pane's id
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    session: Option<String>,
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let tracker = tracker()?;
    let all = args.search.run(&tracker)?.matches;
    if all.is_empty() {
        return Err(args.search.no_match(&tracker));
    }
    match choose_session(&all, args.session.as_deref()) {
        Ok(session) => route::follow(Route::to(session).map_err(Failure::Message)?),
        Err(problem) => Err(Failure::Message(format!("{problem}\n{}", who::render(&all)))),
    }
}
