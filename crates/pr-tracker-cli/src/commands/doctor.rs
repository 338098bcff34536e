//! `pr-tracker doctor`.

use std::process::ExitCode;

use super::tracker;
use crate::doctor::{examine, notification};
use crate::failure::Failure;
use crate::output::say;
use crate::setup::finding::Verdict;
use crate::setup::machine::Machine;

/// Check that news can get from GitHub to your agents, and say how to fix what is in the way
///
/// Checks the login, the settings, the ledger, the watcher and each agent's hooks, and sends a test event through
/// those hooks on a scratch ledger. Exits 1 if any check fails.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pr-tracker doctor
  pr-tracker doctor --notify
  pr-tracker doctor | grep -A1 FAIL")]
pub(crate) struct Args {
    /// Also send a test notification
    #[arg(long)]
    notify: bool,
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let (tracker, machine) = (tracker()?, Machine::from_env().map_err(Failure::Message)?);
    let mut failures = 0;
    let test = args.notify.then_some(&tracker).into_iter().map(notification::send_test);
    for finding in examine(&tracker, &machine).chain(test) {
        failures += usize::from(finding.verdict == Verdict::Failure);
        say(finding)?;
    }
    if failures > 0 {
        return Err(Failure::Message(format!("{failures} check(s) failed; each has its fix below it")));
    }
    Ok(ExitCode::SUCCESS)
}
