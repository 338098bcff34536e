//! `pr-tracker defer`.

use std::process::ExitCode;

use pr_tracker_sdk::DeferOptions;

use super::{Session, leave_to_hook, tracker};
use crate::failure::Failure;
use crate::output::{say, say_json, sentence};

/// Hand a pull request's move to the person, or to another pull request
#[derive(clap::Args)]
#[command(
    override_usage = "pr-tracker defer [OPTIONS] [REF] <TEXT>",
    after_help = "\
An agent runs this when it cannot go on. It lasts until new work comes, or the session pushes.

Examples:
  pr-tracker defer 'I need your decision on the rounding'
  pr-tracker defer acme/web#7 --until acme/web#9 'The fixture is mended there'"
)]
pub(crate) struct Args {
    /// A URL, [OWNER/]REPO#7, a number or a branch [default: the current branch's pull request]
    #[arg(value_name = "REF")]
    reference: Option<String>,
    /// Why, as one argument; the board shows it
    text: Option<String>,
    /// Wait for this pull request, and wake the session when it merges or closes
    #[arg(long, value_name = "OTHER")]
    until: Option<String>,
    #[command(flatten)]
    session: Session,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let mut options = DeferOptions::default();
    (options.until, options.session) = (args.until, args.session.id);
    // clap cannot leave out the first of two arguments when a flag stands between them.
    let (reference, text) = match (args.reference.unwrap_or_default(), args.text) {
        (reference, Some(text)) => (reference, text),
        (text, None) => (String::new(), text),
    };
    let tracker = tracker()?;
    let next_move = match tracker.defer(&reference, &text, &options) {
        Err(error) if !args.json => return leave_to_hook(&tracker, error),
        deferred => deferred?,
    };
    if args.json {
        say_json(&next_move)
    } else {
        say(format_args!("deferred; the next move is {}", sentence(&next_move)))
    }?;
    Ok(ExitCode::SUCCESS)
}
