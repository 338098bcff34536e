//! `pr-tracker tell`.

use std::process::ExitCode;

use pr_tracker_sdk::TellOptions;

use super::tracker;
use crate::failure::Failure;
use crate::input::text_or_stdin;
use crate::output::{say, say_json};

/// Pass a request to the agent that follows a pull request, and wake it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pr-tracker tell web#7 'Rebase on main, then mark it ready'
  pr-tracker tell example-app PR 4955 'A review landed; please address it'")]
pub(crate) struct Args {
    /// The pull request, in any form that `who` takes
    #[arg(required = true)]
    query: Vec<String>,
    /// The request, as one argument; `-` reads it from stdin
    text: String,
    /// This session, by its id or the start of it, even if it only worked on the pull request
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let text = text_or_stdin(args.text)?;
    let mut options = TellOptions::default();
    options.session = args.session;
    let told = tracker()?.tell(&args.query.join(" "), &text, &options);
    let told = told.map_err(|error| match args.query.len() {
        2.. if error.kind() == pr_tracker_sdk::ErrorKind::NotFound => {
            Failure::Message(format!("{error}; if some of those words belong to the request, put it in quotes"))
        }
        _ => error.into(),
    })?;
    let (pr, name) = (&told.recipient.pr, told.recipient.holder.session.full_name());
    match &told.held_because {
        _ if args.json => say_json(&told)?,
        Some(why) => say(format_args!("queued for {name} about {pr}; it will not be woken, because {why}"))?,
        None => say(format_args!("told {name} about {pr}"))?,
    }
    Ok(ExitCode::SUCCESS)
}
