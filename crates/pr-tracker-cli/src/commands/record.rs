//! `pr-tracker record`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::ArgGroup;
use pr_tracker_sdk::RecordOptions;

use super::{Session, tracker};
use crate::failure::Failure;
use crate::input::text_or_stdin;
use crate::output::{say, warn};

/// Attach pull requests to a session as if it had opened them, offline
#[derive(clap::Args)]
#[command(group = ArgGroup::new("prs").args(["url", "text"]).required(true).multiple(true))]
#[command(after_help = "\
Examples:
  pr-tracker record --url https://github.com/acme/web/pull/7 --session abc123
  ./open-prs.sh | pr-tracker record --text -")]
pub(crate) struct Args {
    /// A pull request's URL; may be repeated
    #[arg(long, value_name = "URL", num_args = 1..)]
    url: Vec<String>,
    /// Text to take every pull request URL from; - reads stdin
    #[arg(long, allow_hyphen_values = true)]
    text: Option<String>,
    #[command(flatten)]
    session: Session,
    /// The folder to store with them
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// How they came to the session [default: record]
    #[arg(long, value_name = "NAME")]
    source: Option<String>,
    /// The label for a new session
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Wake the session when all checks pass, too
    #[arg(long)]
    wake_on_green: bool,
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let mut options = RecordOptions::default();
    (options.urls, options.session, options.cwd) = (args.url, args.session.id, args.cwd);
    (options.source, options.agent, options.text) = (args.source, args.agent, args.text);
    options.wake_on_green = args.wake_on_green;
    options.text = options.text.map(text_or_stdin).transpose()?;
    let prs = tracker()?.record(&options)?;
    if prs.is_empty() {
        warn("the text has no URL of a pull request on a host that is set up");
    }
    prs.iter().try_for_each(|pr| say(format_args!("tracking {pr}")))?;
    Ok(ExitCode::SUCCESS)
}
