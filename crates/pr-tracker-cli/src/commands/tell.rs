//! `pr-tracker tell`.

use std::process::ExitCode;

use pr_tracker_sdk::TellOptions;

use super::tracker;
use crate::failure::Failure;
use crate::input::text_or_stdin;
use crate::output::{say, say_json};

/// Pass a request to the agent that follows a pull request, and wake it
#[derive(clap::Args)]
#[command(
    override_usage = "pr-tracker tell [OPTIONS] <QUERY>... <TEXT>",
    after_help = "\
Examples:
  pr-tracker tell web#7 'Rebase on main, then mark it ready'
  pr-tracker tell example-app PR 4955 'A review landed; please address it'"
)]
pub(crate) struct Args {
    /// The pull request, in any form that `who` takes; then the request, as one argument, or `-` for stdin
    // One list, since clap takes no option between a list and a last argument.
    #[arg(required = true, value_name = "QUERY")]
    query: Vec<String>,
    /// This session, by its id or the start of it, even if it only worked on the pull request
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(mut args: Args) -> Result<ExitCode, Failure> {
    let Some(text) = args.query.pop().filter(|_| !args.query.is_empty()) else {
        let missing = "give the pull request and then the request: pr-tracker tell <QUERY>... <TEXT>\n";
        clap::Error::raw(clap::error::ErrorKind::MissingRequiredArgument, missing).exit()
    };
    let text = text_or_stdin(text)?;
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
