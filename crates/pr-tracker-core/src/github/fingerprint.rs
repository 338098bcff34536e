//! A PR's fingerprint: the few cheap fields that show which part of it has changed.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::parse::conflicts;
use super::watched::Watched;
use crate::base::digest::digest;
use crate::pr::checks::Outcome;
use crate::pr::snapshot::allows_merge;

/// What the cheap fields said of one PR. The ledger stores it, as part of a baseline.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fingerprint {
    /// A digest of its name, state, commits and base branch. If these change, anything may have.
    pub head: String,
    /// A digest of whether it is a draft, approved, queued or set to merge itself.
    pub standing: String,
    /// A digest of what a comment, a review or an edit moves.
    pub comments: String,
    /// Whether it conflicts; `None` while GitHub works that out.
    pub conflicts: Option<bool>,
    /// GitHub has yet to work out whether it conflicts, and was asked.
    pub is_computing: bool,
    /// `mergeStateStatus`, if it was asked for and is known.
    pub merge_state: Option<String>,
    /// Its head's checks; `None` if the server lacks the counts, or the token may not read them.
    pub runs: Option<RunCounts>,
    /// A digest of its base's commit and results, if they were asked for.
    pub base: Option<String>,
    /// Those of its watched threads and reviews that were asked for and given.
    #[serde(skip)]
    pub watched: Watched,
}

/// A commit's check runs and statuses, counted by result. Superseded runs are counted too.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunCounts {
    /// Passed.
    pub passed: u32,
    /// Skipped or neutral.
    pub skipped: u32,
    /// Queued or running.
    pub pending: u32,
    /// Waiting for an approval, or given up as stale.
    pub waiting: u32,
    /// Cancelled.
    pub cancelled: u32,
    /// Failed.
    pub failed: u32,
    /// The id of the last run listed, which shows a re-run that began and ended between two reads.
    pub last_run: u64,
    /// A digest of which of the listed runs failed, or 0 for none. One failure can take another's place in the counts.
    pub failures: u64,
}

/// `StatusCheckRollupContextConnection`, less its runs.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Contexts {
    check_run_counts_by_state: Vec<StateCount>,
    status_context_counts_by_state: Vec<StateCount>,
}

#[derive(Deserialize)]
struct StateCount {
    state: String,
    count: u32,
}

impl Fingerprint {
    /// Reads a `PullRequest`. `has_checks` is false if an error touched `headCommit`, so that a null there proves nothing.
    pub fn of(pull: &Value, has_checks: bool) -> Self {
        let digest_of =
            |values: &[&Value]| digest(&values.iter().map(|value| format!("{value}\n")).collect::<String>());
        let keys = |keys: &[&str]| digest_of(&keys.iter().map(|&key| &pull[key]).collect::<Vec<_>>());
        let commit = &pull["headCommit"]["nodes"][0]["commit"];
        let rollup = &commit["statusCheckRollup"];
        let head = keys(&["id", "url", "state", "headRefOid", "baseRefName", "mergeRollup", "branchTip"]);
        Self {
            head: digest_of(&[&head.into(), &commit["oid"]]),
            standing: keys(&["isDraft", "decision", "queue", "autoMerge"]),
            comments: keys(&["updatedAt", "commentCount", "lastComment", "lastReview"]),
            conflicts: conflicts(pull),
            is_computing: pull["state"] == "OPEN" && pull["mergeable"] == "UNKNOWN",
            merge_state: pull["mergeState"].as_str().filter(|&state| state != "UNKNOWN").map(str::to_owned),
            runs: match rollup.is_null() {
                true => (has_checks && commit.is_object()).then(RunCounts::default),
                false => RunCounts::of(&rollup["contexts"]),
            },
            base: None,
            watched: Watched::new(),
        }
    }

    /// Whether GitHub would let it merge.
    pub fn can_merge(&self) -> bool {
        allows_merge(self.merge_state.as_deref())
    }
}

impl RunCounts {
    fn of(connection: &Value) -> Option<Self> {
        let contexts = Contexts::deserialize(connection).ok()?;
        let runs = connection["nodes"].as_array().map_or(&[][..], Vec::as_slice);
        let last_run = runs.last().and_then(|run| run["databaseId"].as_u64()).unwrap_or(0);
        let mut counts = Self { last_run, failures: digest_of_failures(runs), ..Self::default() };
        for StateCount { state, count } in
            contexts.check_run_counts_by_state.iter().chain(&contexts.status_context_counts_by_state)
        {
            let sum = match Outcome::from_github(state) {
                Outcome::Passed => &mut counts.passed,
                Outcome::Skipped => &mut counts.skipped,
                Outcome::Cancelled => &mut counts.cancelled,
                Outcome::Failed => &mut counts.failed,
                Outcome::Pending if ["WAITING", "STALE", "COMPLETED"].contains(&state.as_str()) => &mut counts.waiting,
                Outcome::Pending => &mut counts.pending,
            };
            *sum = sum.saturating_add(*count);
        }
        Some(counts)
    }

    /// The runs that have neither passed nor are on their way: waiting, cancelled and failed.
    pub fn troubled(self) -> [u32; 3] {
        [self.waiting, self.cancelled, self.failed]
    }

    /// How many runs there are.
    pub fn total(self) -> u64 {
        [self.passed, self.skipped, self.pending].into_iter().chain(self.troubled()).map(u64::from).sum()
    }
}

/// The same for any order of `runs`.
fn digest_of_failures(runs: &[Value]) -> u64 {
    let has_failed = |run: &&Value| {
        let result = run["conclusion"].as_str().or(run["state"].as_str());
        result.is_some_and(|result| Outcome::from_github(result) == Outcome::Failed)
    };
    let number = |run: &Value| u64::from_str_radix(&digest(&run.to_string())[..8], 16).unwrap_or(0);
    runs.iter().filter(has_failed).map(number).sum()
}
