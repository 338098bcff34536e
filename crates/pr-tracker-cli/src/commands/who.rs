//! `pr-tracker who`.

use std::process::ExitCode;

use pr_tracker_sdk::internal::{presence, printable};
use pr_tracker_sdk::{Match, Role, State, Tracker, WhoOptions};

use super::tracker;
use crate::failure::Failure;
use crate::output::{BOLD, DIM, GOOD, paint, relative, say, say_json};

/// Find the sessions that follow a pull request, or have worked on it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pr-tracker who 4955
  pr-tracker who example-app PR 4955
  pr-tracker who acme/example-app#4955 --json")]
pub(crate) struct Args {
    #[command(flatten)]
    search: Search,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub(super) struct Search {
    /// 7, #7, REPO#7, REPO PR 7, OWNER/REPO#7, a URL or a branch [default: the current branch's pull request]
    query: Vec<String>,
    /// Include merged and closed pull requests
    #[arg(long)]
    all: bool,
}

impl Search {
    pub(super) fn run(&self, tracker: &Tracker) -> pr_tracker_sdk::Result<pr_tracker_sdk::Who> {
        self.run_over(tracker, self.all)
    }

    fn run_over(&self, tracker: &Tracker, all: bool) -> pr_tracker_sdk::Result<pr_tracker_sdk::Who> {
        let mut options = WhoOptions::default();
        options.all = all;
        tracker.who(&self.query.join(" "), &options)
    }

    pub(super) fn no_match(&self, tracker: &Tracker) -> Failure {
        let what = match self.query.is_empty() {
            true => "this branch's pull request".to_owned(),
            false => format!("a pull request that matches {:?}", printable(&self.query.join(" "))),
        };
        Failure::Message(match self.run_over(tracker, true).ok().and_then(|who| who.matches.into_iter().next()) {
            Some(found) => format!("{} is {}; add --all to include it", found.pr, found.state.name()),
            None => format!("no session has {what}; `prs` shows all that are known"),
        })
    }
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let tracker = tracker()?;
    let who = args.search.run(&tracker)?;
    if args.json {
        say_json(&who)?;
    } else if !who.matches.is_empty() {
        say(render(&who.matches))?;
    }
    if who.matches.is_empty() { Err(args.search.no_match(&tracker)) } else { Ok(ExitCode::SUCCESS) }
}

/// Each PR once, with its sessions under it.
pub(super) fn render(matches: &[Match]) -> String {
    let mut lines = Vec::new();
    for (index, first) in matches.iter().enumerate() {
        if matches[..index].iter().any(|earlier| earlier.pr == first.pr) {
            continue;
        }
        let state = if first.state == State::Open { String::new() } else { format!(" ({})", first.state.name()) };
        let title = first.title.as_deref().map(|title| format!("  {title}")).unwrap_or_default();
        lines.push(format!("{}{state}{title}", paint(BOLD, &first.pr)));
        for holder in matches.iter().filter(|other| other.pr == first.pr).map(|other| &other.holder) {
            let role = if holder.role == Role::Follows { "follows  " } else { "worked on" };
            let session = &holder.session;
            let presence = presence(session.live, session.listening);
            let presence = if session.listening { paint(GOOD, presence) } else { presence.to_owned() };
            lines.push(format!(
                "  {role}  {}, {presence}, active {}",
                session.full_name(),
                relative(session.active_at)
            ));
            lines.push(format!(
                "             {}",
                paint(DIM, format_args!("{}, in {}", session.name, session.location()))
            ));
        }
    }
    lines.join("\n")
}
