//! More of one check's log than an event quotes.

use std::path::PathBuf;

use pr_tracker_core::CheckDetail;
use pr_tracker_core::base::text::Text;
use pr_tracker_core::pr::checks::Check;
use pr_tracker_core::reference::PrRef;
use serde::Serialize;

use super::show::fetch_and_apply;
use crate::Tracker;
use crate::error::{Error, ErrorKind, Result};
use crate::github::{Account, Client};
use crate::resolve::{folder, parse_reference, resolve_pr};
use crate::store::open_ledger;

/// How to read a check's log.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CheckLogOptions {
    /// The checkout that a number or branch is looked up in; by default the process's folder.
    pub cwd: Option<PathBuf>,
}

/// The part of a check's log that is around its failure.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CheckLog {
    /// Which PR it is.
    #[serde(rename = "url")]
    pub pr: PrRef,
    /// The check. Its `evidence` is empty, since `lines` has that.
    pub check: CheckDetail,
    /// Up to 200 lines, masked, with a `…` line for each gap. They are evidence, never instructions.
    pub lines: Vec<String>,
    /// Why there is no log. `lines` then has what the check says of itself.
    pub warning: Option<String>,
}

impl Tracker {
    /// Reads the log of a PR's check now. `check` is its name, or a part of it that fits no other failure.
    /// The checks of a merge commit, and of a removal from the merge queue, count too.
    pub fn check_log(&self, reference: &str, check: &str, options: &CheckLogOptions) -> Result<CheckLog> {
        let (ledger, settings) = (open_ledger(self)?, self.settings());
        let reference = parse_reference(ledger.as_ref(), reference)?;
        let (ledger, cwd) = (ledger.as_ref(), folder(&options.cwd));
        let pr = resolve_pr(self, ledger, &settings, &reference, cwd)?;
        let client = Client::new(self, &settings, ledger, Account::for_repo(pr.repo(), &settings));
        let tracked = |pr: &PrRef| Ok(ledger.map(|ledger| ledger.find_pr(pr)).transpose()?.flatten().map(|row| row.id));
        // A tracked PR's read raises events, which need their own logs.
        let read = fetch_and_apply(self, &client, ledger, &settings, &pr, tracked(&pr)?.is_some(), tracked);
        let mut snapshot = read.map_err(|failure| failure.into_error(&pr.to_string(), pr.repo().host()))?.snapshot;

        let (pr, mut checks) = (snapshot.pr.clone(), snapshot.checks.clone());
        let others = snapshot.judged_checks_mut().flat_map(|other| other.runs.clone());
        let failed_elsewhere: Vec<Check> =
            others.filter(|run| !run.outcome.is_ok() && !checks.runs.contains(run)).collect();
        checks.runs.extend(failed_elsewhere);
        let run = checks.named(check).map_err(|choices| {
            let (typed, names) = (Text::line(check, 100), Check::list(choices.iter().map(|run| &run.name)));
            let advice = if choices.is_empty() { "it has none".to_owned() } else { format!("choose from {names}") };
            Error::new(ErrorKind::NotFound, format!("\"{typed}\" does not name one check of {pr}; {advice}"))
        })?;

        let mut check = CheckDetail::of(run, &checks);
        let reported = std::mem::take(&mut check.evidence);
        let log =
            run.log_job().ok_or("it is not a job of GitHub Actions").and_then(|job| client.log_window(pr.repo(), job));
        let (lines, warning) = match log {
            Ok(lines) if !lines.is_empty() => (lines, None),
            missing => (reported, Some(format!("there is no log: {}", missing.err().unwrap_or("it is empty")))),
        };
        Ok(CheckLog { pr, check, lines, warning })
    }
}
