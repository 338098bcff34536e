//! `pr-tracker resume`.

use std::process::ExitCode;

use super::tracker;
use super::who::{self, Search};
use crate::failure::Failure;
use crate::route::Route;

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
    let mut sessions: Vec<_> = all.iter().map(|found| &found.holder.session).collect();
    if let Some(wanted) = args.session.as_ref() {
        let is_exact = |id: &Option<String>| id.as_ref() == Some(wanted);
        if sessions.iter().any(|session| is_exact(&session.session_id) || is_exact(&session.pane)) {
            sessions.retain(|session| is_exact(&session.session_id) || is_exact(&session.pane));
        } else {
            sessions.retain(|session| session.session_id.as_ref().is_some_and(|id| id.starts_with(wanted)));
        }
    }
    let problem = match sessions.split_first() {
        Some((first, rest)) if rest.iter().all(|other| other == first) => return Route::to(first)?.follow(),
        Some(_) => "several sessions match; name the pull request in full, or choose one with --session ID",
        None => "none of the sessions that match has that id",
    };
    Err(Failure::Message(format!("{problem}\n{}", who::render(&all))))
}
