//! A PR's way into its base: its removal from the merge queue, and what follows its merge.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::text::{Text, short_commit};
use crate::base::time::Timestamp;
use crate::pr::checks::{BlockedBy, Check, Checks, Outcome};

/// How long a merged PR's comments and branch are still read.
pub const READ_AFTER_MERGE: Duration = Duration::from_hours(24);
/// How long the merge commit's checks and deployments are watched, at most.
const LONGEST_WATCH: Duration = Duration::from_hours(2);
/// How long after the merge, or the last result, more checks or deployments may still start.
const QUIET_PERIOD: Duration = Duration::from_mins(5);

/// A removal from the merge queue. A new head puts it in the past.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Removal {
    /// Tells it from another.
    pub id: String,
    /// GitHub's reason, such as `failed_checks`.
    #[serde(rename = "about")]
    pub reason: Text,
    /// The PR's head at the time.
    pub head_sha: String,
    /// The checks of the merge group's commit, which also holds the PRs ahead.
    pub checks: Checks,
}

impl Removal {
    /// Whether the PR left the queue by merging. The entry goes a moment before the PR shows as merged.
    pub fn is_merge(&self) -> bool {
        ["merged", "merge", "already_merged"].iter().any(|reason| self.reason.eq_ignore_ascii_case(reason))
    }

    /// Whether all that failed is the base's, so that queueing the PR again would fail until the base recovers.
    pub fn waits_on_base(&self) -> bool {
        self.checks.runs.iter().any(Check::is_inherited) && self.checks.own_failures().next().is_none()
    }

    /// Whether a person took the PR out, or cleared the queue.
    pub fn is_by_hand(&self) -> bool {
        ["manual", "queue_cleared"].iter().any(|reason| self.reason.eq_ignore_ascii_case(reason))
    }
}

/// A merge, and what has happened since.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Merge {
    /// The merge commit; empty if it could not be read.
    pub commit: String,
    /// When the PR merged.
    pub at: Timestamp,
    /// The merge commit's checks, as of the last read while they were watched.
    pub checks: Checks,
    /// The newest deployment of the merge commit to each environment.
    pub deployments: Vec<Deployment>,
    /// A later commit of the base is green.
    pub is_base_green: bool,
    /// The PR's branch is the default one or is protected, so it moves on without anything being lost.
    pub is_branch_long_lived: bool,
    /// The commit that the PR's branch has moved on to, if no open PR has it.
    pub stranded: Option<String>,
}

/// A deployment of a merge commit.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Deployment {
    /// Where it goes.
    pub environment: Text,
    /// How it ended.
    pub outcome: Outcome,
    /// What it says of itself.
    pub description: Option<Text>,
    /// Its log.
    pub url: Option<Text>,
}

impl Merge {
    /// The merge commit, by seven characters.
    pub fn short_commit(&self) -> &str {
        short_commit(&self.commit)
    }

    /// When the watch on the merge commit ends, whatever is still running.
    pub fn watch_ends_at(&self) -> Timestamp {
        self.at + LONGEST_WATCH
    }

    /// Whether a check or deployment of the merge commit is running, and still watched.
    pub fn is_running(&self, now: Timestamp) -> bool {
        let is_deploying = self.deployments.iter().any(|deployment| deployment.outcome == Outcome::Pending);
        now < self.watch_ends_at() && (self.checks.is_running() || self.checks.awaits_suite || is_deploying)
    }

    /// The checks that the merge broke, unless the base has recovered since.
    pub fn broken_checks(&self) -> impl Iterator<Item = &Check> {
        self.checks.runs.iter().filter(|run| self.broke(run) && !self.is_base_green)
    }

    /// The failed checks that are a person's to judge: deployments, and those that may not be the merge's fault.
    pub fn doubtful_checks(&self) -> impl Iterator<Item = &Check> {
        let has_failed = |run: &&Check| run.outcome == Outcome::Failed && run.gate_of.is_empty() && !run.is_ignored;
        let is_inherited = |run: &Check| run.blocked_by == Some(BlockedBy::Base) && run.presumed_at.is_none();
        self.checks.runs.iter().filter(has_failed).filter(move |run| !self.broke(run) && !is_inherited(run))
    }

    /// The first thing that failed after the merge and is a person's to judge.
    pub fn first_doubt(&self) -> Option<Text> {
        let deployment = self.deployments.iter().find(|deployment| deployment.outcome == Outcome::Failed);
        deployment.map(Deployment::name).or_else(|| Some(self.doubtful_checks().next()?.name.clone()))
    }

    /// Until when the merge commit may get another result, as far as can be told `now`.
    pub fn watched_until(&self, now: Timestamp) -> Timestamp {
        let last = self.checks.runs.iter().filter_map(|run| run.changed_at).fold(self.at, Timestamp::max);
        if self.is_running(now) { self.watch_ends_at() } else { (last + QUIET_PERIOD).min(self.watch_ends_at()) }
    }

    /// Whether `run` failed for a reason that the merge must have brought.
    fn broke(&self, run: &Check) -> bool {
        run.is_own_failure()
            && run.outcome == Outcome::Failed
            && run.base_passed
            && run.gate_of.is_empty()
            && !run.is_ci_fault()
            && run.flake.is_none()
            && !self.deploys(run)
    }

    /// Whether `run` is a deployment, which only a person should decide to try again.
    fn deploys(&self, run: &Check) -> bool {
        let name = run.job.to_lowercase();
        let name = name.split('(').next().unwrap_or_default().trim();
        // A release build, or a test of publishing, is an ordinary check.
        name.starts_with("deploy")
            || name.starts_with("publish")
            || name == "release"
            || run.url.is_some() && self.deployments.iter().any(|deployment| deployment.url == run.url)
    }
}

impl Deployment {
    /// What to call it beside checks.
    pub fn name(&self) -> Text {
        Text::line(&format!("deployment to {}", self.environment), 300)
    }
}
