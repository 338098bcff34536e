//! `pr-tracker adopt`.

use std::path::PathBuf;
use std::process::ExitCode;

use pr_tracker_sdk::{AdoptOptions, Tracker};

use super::{Session, leave_to_hook, show, tracker};
use crate::failure::Failure;
use crate::output::{count, say, warn};

/// Attach a pull request to a session, or with --mine watch all of yours
#[derive(clap::Args)]
#[command(after_help = "\
What is already on the pull request is shown now, and is not queued as news.

Examples:
  pr-tracker adopt
  pr-tracker adopt --mine
  pr-tracker adopt 42 --wake-on-green
  pr-tracker adopt https://github.com/acme/web/pull/42 --session abc123")]
pub(crate) struct Args {
    /// A URL, [OWNER/]REPO#7, a number or a branch [default: the current branch's pull request]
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
    /// Only watch it, until an agent starts on its branch
    #[arg(long, conflicts_with_all = ["id", "wake_on_green"])]
    no_session: bool,
    /// Do that for all your open pull requests
    #[arg(long, conflicts_with_all = ["reference", "id", "cwd", "wake_on_green"])]
    mine: bool,
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let tracker = tracker()?;
    if args.mine {
        return mine(&tracker).map(|()| ExitCode::SUCCESS);
    }
    let mut options = AdoptOptions::default();
    (options.session, options.cwd, options.wake_on_green) = (args.session.id, args.cwd, args.wake_on_green);
    options.no_session = args.no_session;
    let adopted = match tracker.adopt(args.reference.as_deref().unwrap_or_default(), &options) {
        Ok(adopted) => adopted,
        Err(error) if args.no_session => return Err(error.into()),
        Err(error) => return leave_to_hook(&tracker, error),
    };
    say(format_args!("tracking {}", adopted.pr))?;
    if let Some(baseline) = &adopted.baseline {
        say(show::render(baseline))?;
    }
    adopted.warning.into_iter().for_each(warn);
    Ok(ExitCode::SUCCESS)
}

pub(super) fn mine(tracker: &Tracker) -> Result<(), Failure> {
    let adopted = tracker.adopt_mine()?;
    adopted.prs.iter().try_for_each(|pr| say(format_args!("tracking {pr}")))?;
    say(match adopted.prs.len() {
        0 => "You have no open pull requests.".to_owned(),
        found => format!("Watching {}; `pr-tracker` shows whose move each is.", count(found, "pull request")),
    })?;
    adopted.warnings.into_iter().for_each(warn);
    Ok(())
}
