//! `pr-tracker list`.

use std::process::ExitCode;

use pr_tracker_sdk::{ListOptions, Scope};

use super::{Session, tracker};
use crate::failure::Failure;
use crate::output::say_json;

/// Print tracked pull requests as JSON, each stack in order
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pr-tracker list --scope session
  pr-tracker list --scope all | jq -r '.prs[].url'")]
pub(crate) struct Args {
    /// Which pull requests; open and all are every session's [default: session with --session, else open]
    #[arg(long, value_enum)]
    scope: Option<Which>,
    #[command(flatten)]
    session: Session,
    /// Print JSON, as it does without this
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Which {
    Open,
    All,
    Session,
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let mut options = ListOptions::default();
    options.scope = args.scope.map(|which| match which {
        Which::Open => Scope::Open,
        Which::All => Scope::All,
        Which::Session => Scope::Session,
    });
    options.session = args.session.id;
    say_json(&tracker()?.list(&options)?)?;
    Ok(ExitCode::SUCCESS)
}
