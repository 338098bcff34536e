//! Holding news back while a person works on a PR.

use std::path::PathBuf;
use std::time::Duration;

use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::reference::PrRef;

use crate::Tracker;
use crate::error::{Error, ErrorKind, Result};
use crate::ledger::PAUSED_UNTIL;
use crate::resolve::{folder, require_tracked};
use crate::store::{create_ledger, open_ledger};

/// What to pause.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PauseOptions {
    /// A tracked PR; by default all.
    pub reference: Option<String>,
    /// For how long; by default until [`Tracker::unpause`].
    pub duration: Option<Duration>,
    /// The checkout that a number or branch is looked up in; by default the process's folder.
    pub cwd: Option<PathBuf>,
}

/// What to unpause.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnpauseOptions {
    /// A tracked PR; by default every pause ends.
    pub reference: Option<String>,
    /// The checkout that a number or branch is looked up in; by default the process's folder.
    pub cwd: Option<PathBuf>,
}

impl Tracker {
    /// Holds a PR's news back from every agent, or with no reference all PRs'. Returns the PR.
    pub fn pause(&self, options: &PauseOptions) -> Result<Option<PrRef>> {
        let (reference, cwd) = (options.reference.as_deref(), folder(&options.cwd));
        let ledger = create_ledger(self)?;
        let row = reference.map(|typed| require_tracked(self, Some(&ledger), typed, cwd)).transpose()?;
        let until = self.now() + options.duration.unwrap_or(Duration::MAX);
        ledger.write(|| match &row {
            Some(row) => ledger.set_paused(Some(row.id), Some(until)),
            None => ledger.set_time(PAUSED_UNTIL, until),
        })?;
        Ok(row.map(|row| row.pr))
    }

    /// Lets a PR's news through again, or with no reference ends every pause. Returns the PR.
    pub fn unpause(&self, options: &UnpauseOptions) -> Result<Option<PrRef>> {
        let (reference, cwd) = (options.reference.as_deref(), folder(&options.cwd));
        let ledger = open_ledger(self)?;
        let row = reference.map(|typed| require_tracked(self, ledger.as_ref(), typed, cwd)).transpose()?;
        let Some(ledger) = ledger else { return Ok(None) };
        ledger.write(|| {
            match (&row, ledger.time(PAUSED_UNTIL)?) {
                (Some(_), Some(until)) if until > self.now() => {
                    return Err(Error::new(
                        ErrorKind::InvalidInput,
                        "all news is paused; run `pr-tracker unpause` without a reference",
                    ));
                }
                (Some(_), _) => {}
                (None, _) => ledger.set_time(PAUSED_UNTIL, Timestamp::default())?,
            }
            ledger.queue_lengths()?.iter().for_each(|(session, _)| self.state().signal(session));
            ledger.set_paused(row.as_ref().map(|row| row.id), None)
        })?;
        Ok(row.map(|row| row.pr))
    }
}
