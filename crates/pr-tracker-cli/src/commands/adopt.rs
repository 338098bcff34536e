//! `pr-tracker adopt`.

use std::path::PathBuf;
use std::process::ExitCode;

use pr_tracker_sdk::AdoptOptions;

use super::{Session, leave_to_hook, show, tracker};
use crate::failure::Failure;
use crate::output::{say, warn};

/// Attach a pull request to a session, and show how it stands
#[derive(clap::Args)]
#[command(after_help = "\
What is already on the pull request is shown now, and is not queued as news.

Examples:
  pr-tracker adopt
  pr-tracker adopt 42 --wake-on-green
  pr-tracker adopt https://github.com/acme/web/pull/42 --session abc123")]
pub(crate) struct Args {
    /// A URL, OWNER/REPO#7, a number or a branch [default: the current branch's pull request]
    #[arg(value_name = "REF")]
    reference: Option<String>,
    #[command(flatten)]
    session: Session,
    /// The checkout to look a number or branch up in
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Wake the session when the checks pass, too
    #[arg(long)]
    wake_on_green: bool,
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let tracker = tracker()?;
    let mut options = AdoptOptions::default();
    (options.session, options.cwd, options.wake_on_green) = (args.session.id, args.cwd, args.wake_on_green);
    let adopted = match tracker.adopt(args.reference.as_deref().unwrap_or_default(), &options) {
        Ok(adopted) => adopted,
        Err(error) => return leave_to_hook(&tracker, error),
    };
    say(format_args!("tracking {}", adopted.pr))?;
    if let Some(baseline) = &adopted.baseline {
        say(show::render(baseline))?;
    }
    adopted.warning.into_iter().for_each(warn);
    Ok(ExitCode::SUCCESS)
}
