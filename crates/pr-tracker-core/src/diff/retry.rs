//! Which failure answers a session's re-run. The hook fires when the call ends, which may be long after the re-run did.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::time::Timestamp;
use crate::pr::checks::{Check, Checks, Outcome};

/// How long GitHub may go on listing the run that was replaced.
const RERUN_LAG: Duration = Duration::from_secs(30);

/// A check that a session ran again. This is the form that the ledger stores.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Retry {
    seen_at: Timestamp,
    /// The run that had already been read as ended.
    ended_run: Option<u64>,
}

impl Retry {
    pub(super) fn new(known: &[&Check], now: Timestamp) -> Self {
        let ended = known.iter().filter(|run| run.outcome != Outcome::Pending);
        Self { seen_at: now, ended_run: ended.map(|run| run.run).max() }
    }

    /// A failure that was read before the hook fired is the re-run's own only if no other run comes.
    pub(super) fn is_answered_by(&self, failure: &Check, checks: &Checks) -> bool {
        self.ended_run != Some(failure.run) || !self.awaits_another_run(checks)
    }

    pub(super) fn awaits_another_run(&self, checks: &Checks) -> bool {
        self.ended_run.is_some() && checks.read_at < self.seen_at + RERUN_LAG
    }

    /// Whether the re-run's result could be still to come after `run`.
    pub(super) fn may_replace(&self, run: &Check) -> bool {
        run.changed_at.is_some_and(|ended| ended.seconds() < self.seen_at.seconds())
    }
}
