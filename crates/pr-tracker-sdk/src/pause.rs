//! Holding news back while a person works on a PR.

use std::path::Path;
use std::time::Duration;

use pr_tracker_core::reference::PrRef;
use pr_tracker_core::time::Timestamp;

use crate::Tracker;
use crate::error::{Error, ErrorKind, Result};
use crate::ledger::PAUSED_UNTIL;

impl Tracker {
    /// Holds a PR's news back from every agent, or with no reference all PRs', for `span` or until [`Tracker::unpause`].
    /// Returns the PR.
    pub fn pause(&self, reference: Option<&str>, span: Option<Duration>) -> Result<Option<PrRef>> {
        let ledger = self.create_ledger()?;
        let row = reference.map(|typed| self.require_tracked(Some(&ledger), typed, Path::new("."))).transpose()?;
        let until = self.now() + span.unwrap_or(Duration::MAX);
        ledger.write(|| match &row {
            Some(row) => ledger.set_paused(Some(row.id), Some(until)),
            None => ledger.set_time(PAUSED_UNTIL, until),
        })?;
        Ok(row.map(|row| row.pr))
    }

    /// Lets a PR's news through again, or with no reference ends every pause. Returns the PR.
    pub fn unpause(&self, reference: Option<&str>) -> Result<Option<PrRef>> {
        let ledger = self.open_ledger()?;
        let row = reference.map(|typed| self.require_tracked(ledger.as_ref(), typed, Path::new("."))).transpose()?;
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
            ledger.queue_lengths()?.iter().for_each(|(session, _)| self.state().ring(session));
            ledger.set_paused(row.as_ref().map(|row| row.id), None)
        })?;
        Ok(row.map(|row| row.pr))
    }
}
