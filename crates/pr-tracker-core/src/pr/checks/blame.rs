//! Whose fault a failure is, and when a cancelled check counts as one.

use std::time::Duration;

use super::{BlockedBy, Check, Checks, Diagnosis, Outcome, newest};
use crate::base::time::Timestamp;

/// How long a cancelled check may wait for a successor before it counts as failed.
const SUCCESSOR_WAIT: Duration = Duration::from_mins(2);
/// How long a failure that was the base's last time may wait for the base's own run.
const BASE_WAIT: Duration = Duration::from_mins(5);

impl Checks {
    /// Decides whose fault each failure is. `base` holds the base branch's runs, if they could be read.
    pub fn judge(&mut self, base: Option<&[Check]>, now: Timestamp) {
        let base: Option<Vec<Check>> = base.map(|runs| newest(runs).collect());
        for run in &mut self.runs {
            if run.outcome == Outcome::Failed {
                run.blame(base.as_deref(), self.red_on_base.contains(&run.name), now);
            }
            let is_decided =
                run.outcome.is_ok() || run.outcome == Outcome::Failed && run.blocked_by != Some(BlockedBy::Billing);
            if run.blocked_by == Some(BlockedBy::Base) {
                self.red_on_base.insert(run.name.clone());
            } else if is_decided {
                self.red_on_base.remove(&run.name);
            }
        }
        for index in 0..self.runs.len() {
            let is_unexplained = self.is_unexplained(&self.runs[index]);
            let run = &mut self.runs[index];
            if run.outcome == Outcome::Cancelled {
                run.abandoned = now.since(*run.changed_at.get_or_insert(now)) >= SUCCESSOR_WAIT && is_unexplained;
            }
        }
        self.judged_at = now;
    }

    /// Whether a cancelled check will count as failed if nothing happens.
    pub fn awaits_successor(&self) -> bool {
        self.runs.iter().any(|run| self.is_unexplained(run) && !run.abandoned)
    }

    fn is_unexplained(&self, run: &Check) -> bool {
        run.outcome == Outcome::Cancelled && !self.runs.iter().any(|other| other.explains(run))
    }

    /// Whether whose fault a failure is could change with the base's next result.
    pub fn awaits_base(&self) -> bool {
        self.runs.iter().any(|run| run.presumed_at.is_some())
    }
}

impl Check {
    fn blame(&mut self, base: Option<&[Check]>, was_red_on_base: bool, now: Timestamp) {
        if self.diagnosis.as_ref().is_some_and(Diagnosis::is_billing_stop) {
            (self.blocked_by, self.presumed_at) = (Some(BlockedBy::Billing), None);
            return;
        }
        if self.base_passed {
            return;
        }
        let base = base.unwrap_or_default();
        let twins: Vec<Outcome> = base.iter().filter(|twin| twin.name == self.name).map(|twin| twin.outcome).collect();
        let is_mended = match twins.as_slice() {
            [] => !base.is_empty() && base.iter().all(|other| other.outcome.is_ok()),
            twins => twins.iter().all(|twin| twin.is_ok()),
        };
        (self.blocked_by, self.presumed_at) = match (self.blocked_by, self.presumed_at) {
            _ if twins.contains(&Outcome::Failed) => (Some(BlockedBy::Base), None),
            // The base was never seen to fail beside this run.
            (_, Some(_)) if is_mended => (None, None),
            (Some(BlockedBy::Base), _) if is_mended => (Some(BlockedBy::BaseRecovered), None),
            (_, Some(since)) if now.since(since) >= BASE_WAIT => (None, None),
            (None, _) if was_red_on_base && !is_mended => (Some(BlockedBy::Base), Some(now)),
            unchanged => unchanged,
        };
        self.base_passed = self.blocked_by.is_none() && twins.contains(&Outcome::Passed);
    }

    /// Whether this failure accounts for a cancelled run. One that no change will fix does so only in its own suite,
    /// as when a matrix fails fast.
    fn explains(&self, cancelled: &Self) -> bool {
        let is_sibling = self.suite != 0 && self.suite == cancelled.suite;
        self.outcome == Outcome::Failed && (self.blocked_by.is_none() || self.presumed_at.is_some() || is_sibling)
    }
}
