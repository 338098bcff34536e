//! `pr-tracker drain`.

use std::process::ExitCode;

use super::{Session, tracker};
use crate::failure::Failure;
use crate::output::say;

/// Print a session's pending events, and mark them delivered
#[derive(clap::Args)]
#[command(after_help = "\
Events that do not fit one message stay queued for the next call.

Examples:
  pr-tracker drain
  pr-tracker drain --peek --session abc123")]
pub(crate) struct Args {
    #[command(flatten)]
    session: Session,
    /// Leave them queued
    #[arg(long)]
    peek: bool,
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let (tracker, session) = (tracker()?, args.session.id.as_deref());
    if args.peek {
        tracker.peek(session)?.map(say).transpose()?;
    } else if let Some(claim) = tracker.claim(session)? {
        if let Err(error) = say(claim.text()) {
            tracker.release(&claim)?;
            return Err(error.into());
        }
        tracker.acknowledge(&claim)?;
    }
    Ok(ExitCode::SUCCESS)
}
