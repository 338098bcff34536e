//! What earlier runs say about a failure: whether it has failed alike on this commit, and whether it is flaky.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Checks, Outcome};
use crate::base::time::{Timestamp, days};

/// How long the ledger keeps a repository's causes.
pub const HISTORY: Duration = days(30);
/// How long a cause that passed on a re-run counts as flaky.
pub const FLAKE_WINDOW: Duration = days(14);

/// A check's last failure on a commit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct FailedRun {
    run: u64,
    earlier_failures: u32,
    causes: Vec<String>,
    /// The causes of the failure before this one.
    earlier_causes: Vec<String>,
}

/// The evidence that a failure is flaky.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flake {
    /// The PR on which it failed and then passed.
    pub number: u32,
    /// The commit on which it did.
    pub commit: String,
    /// When it passed.
    pub passed_at: Timestamp,
}

/// A cause that failed and then passed on one commit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PastPass {
    /// The cause's id.
    pub cause: String,
    /// The commit's branch.
    pub branch: String,
    /// Where and when.
    pub flake: Flake,
}

impl Checks {
    /// Counts the failures on this commit of each check with that `outcome`, and notes those that fail as they did before.
    pub(super) fn count_failures(&mut self, outcome: Outcome) {
        for run in self.runs.iter_mut().filter(|run| run.outcome == outcome && run.has_failed()) {
            let first = || FailedRun { run: run.run, earlier_failures: 0, causes: vec![], earlier_causes: vec![] };
            let last = self.failed_runs.entry(run.identity()).or_insert_with(first);
            if last.run != run.run {
                (last.run, last.earlier_causes) = (run.run, std::mem::take(&mut last.causes));
                last.earlier_failures += 1;
            }
            last.causes = run.causes().iter().map(|cause| cause.id.clone()).collect();
            run.earlier_failures = last.earlier_failures;
            run.failed_alike_before = run.has_only_causes(|id| last.earlier_causes.iter().any(|cause| cause == id));
        }
    }

    /// Marks as flaky each failure whose causes have all passed on a re-run, lately and on another branch than `branch`.
    pub fn find_flakes(&mut self, passes: &[PastPass], branch: &str, now: Timestamp) {
        let counts = |pass: &&PastPass| pass.branch != branch && now.since(pass.flake.passed_at) <= FLAKE_WINDOW;
        for run in &mut self.runs {
            let of = |id: &str| {
                passes.iter().filter(counts).filter(|pass| pass.cause == id).max_by_key(|pass| pass.flake.passed_at)
            };
            let latest = run.causes().first().and_then(|cause| of(&cause.id));
            run.flake = latest.filter(|_| run.has_only_causes(|id| of(id).is_some())).map(|pass| pass.flake.clone());
        }
    }

    /// The identities of the checks that failed on this commit and now pass.
    pub fn passed_on_rerun(&self) -> impl Iterator<Item = String> {
        let passed = self.runs.iter().filter(|run| run.outcome == Outcome::Passed).map(super::Check::identity);
        passed.filter(|identity| self.failed_runs.contains_key(identity))
    }
}
