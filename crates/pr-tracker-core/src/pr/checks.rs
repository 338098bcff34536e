//! Check verdicts: which runs count, whose fault a failure is, and when a commit is green.

mod blame;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::base::text::Text;
use crate::base::time::Timestamp;

/// What GitHub says of a run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It succeeded.
    Passed,
    /// It was skipped or neutral.
    Skipped,
    /// It has no result yet.
    #[default]
    Pending,
    /// It was cancelled.
    Cancelled,
    /// It failed, timed out or could not start.
    Failed,
}

impl Outcome {
    /// Sorts a check run's conclusion or a commit status's state. A word that we do not know is never a pass.
    pub fn from_github(word: &str) -> Self {
        match word {
            "SUCCESS" => Self::Passed,
            "SKIPPED" | "NEUTRAL" => Self::Skipped,
            "CANCELLED" => Self::Cancelled,
            "FAILURE" | "ERROR" | "TIMED_OUT" | "ACTION_REQUIRED" | "STARTUP_FAILURE" => Self::Failed,
            _ => Self::Pending,
        }
    }

    /// Whether it stands in the way of green.
    pub fn is_ok(self) -> bool {
        matches!(self, Self::Passed | Self::Skipped)
    }
}

/// Why a check is not the PR's own failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BlockedBy {
    /// The same check is red on the base.
    Base,
    /// It was red on the base, which has since been mended.
    #[serde(rename = "base_mended")]
    BaseRecovered,
    /// It never started, for want of payment.
    Billing,
    /// Its workflow waits for someone's approval.
    Approval,
}

impl BlockedBy {
    /// The reason, as a phrase.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Base => "also failing on the base branch",
            Self::BaseRecovered => "inherited from the base branch, which is green again",
            Self::Billing => "never started because of billing or a spending limit",
            Self::Approval => "awaiting approval to run",
        }
    }
}

/// What GitHub knows about a failed run without its log.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Diagnosis {
    /// Whether any step ran.
    pub has_steps: bool,
    /// The first step that failed.
    pub step: Option<Text>,
    /// Annotations, each as `path:line: message`.
    pub annotations: Vec<Text>,
    /// What the check says of itself.
    pub summary: Option<Text>,
}

impl Diagnosis {
    fn is_billing_stop(&self) -> bool {
        let mentions_money = |text: &Text| {
            let text = text.to_lowercase();
            ["payments have failed", "account payment", "spending limit", "billing issue", "actions budget"]
                .iter()
                .any(|phrase| text.contains(phrase))
        };
        !self.has_steps && self.annotations.iter().any(mentions_money)
    }
}

/// A check run or commit status.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Check {
    /// `WORKFLOW / JOB`, or the bare name outside Actions.
    pub name: Text,
    /// The bare name, which is what branch rules require.
    pub job: Text,
    /// The app, workflow and trigger. Runs with the same origin and name supersede one another.
    pub origin: String,
    /// Rises with each run. For Actions it is the job's id.
    pub run: u64,
    /// The check suite's id, or zero.
    pub suite: u64,
    /// The workflow run's id, for Actions.
    pub workflow_run: Option<u64>,
    /// The node id of a check run.
    pub node_id: Option<String>,
    /// What GitHub says.
    pub outcome: Outcome,
    /// Whether merging needs it.
    pub required: bool,
    /// Its page.
    pub url: Option<Text>,
    /// When it started or, once it has, ended.
    pub changed_at: Option<Timestamp>,
    /// What is known about its failure.
    pub diagnosis: Option<Diagnosis>,
    /// Why it is not the PR's own failure.
    #[serde(rename = "block")]
    pub blocked_by: Option<BlockedBy>,
    /// It was cancelled, and nothing took its place.
    pub abandoned: bool,
    /// It failed while the base passed it, so nothing that the base does later excuses it.
    pub base_passed: bool,
    /// Since when it has been taken for the base's, which has no result yet. Nobody is told of it meanwhile.
    pub presumed_at: Option<Timestamp>,
}

impl Check {
    /// Whether this is a failure that a change to the PR could fix.
    pub fn is_own_failure(&self) -> bool {
        self.blocked_by.is_none() && (self.outcome == Outcome::Failed || self.abandoned)
    }

    /// Whether it is red for a reason that a code change will not fix, and still is.
    pub fn is_blocked(&self) -> bool {
        self.blocked_by.is_some_and(|blocked_by| blocked_by != BlockedBy::BaseRecovered) && self.presumed_at.is_none()
    }

    /// The Actions job whose log can be downloaded.
    pub fn log_job(&self) -> Option<u64> {
        (self.workflow_run.is_some() && self.node_id.is_some()).then_some(self.run)
    }

    fn is_same_run(&self, other: &Self) -> bool {
        (self.run, &self.name, &self.origin) == (other.run, &other.name, &other.origin)
    }
}

/// One run of an Actions workflow.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Suite {
    /// Its id, which rises with each run.
    pub id: u64,
    /// The workflow's name.
    pub name: Text,
    /// As in [`Check::origin`].
    pub origin: String,
    /// Its conclusion; `None` until it is completed.
    pub conclusion: Option<String>,
}

/// The checks of one commit.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Checks {
    /// The newest run of each check.
    pub runs: Vec<Check>,
    /// An Actions suite is unfinished, so more checks may come.
    pub awaits_suite: bool,
    /// Required checks that have not reported.
    pub missing: Vec<Text>,
    /// The checks whose last failure, on this commit or an earlier one, was the base's.
    pub red_on_base: BTreeSet<Text>,
    /// When they were last read.
    pub judged_at: Timestamp,
}

impl Checks {
    /// Keeps the runs that count, and adds a check for each workflow that ended badly without a job to show for it.
    pub fn latest_runs(all: Vec<Check>, suites: &[Suite], required: &[Text]) -> Self {
        let successors = |origin: &str, id: u64| {
            let origin = origin.to_owned();
            suites.iter().filter(move |suite| suite.origin == origin && suite.id > id)
        };
        let jobless = suites
            .iter()
            .filter(|suite| all.iter().all(|run| run.suite != suite.id || run.outcome.is_ok()))
            .filter(|suite| successors(&suite.origin, suite.id).next().is_none())
            .filter_map(check_for_jobless);
        let cancelled: Vec<u64> = all.iter().filter(|c| c.outcome == Outcome::Cancelled).map(|c| c.suite).collect();

        let mut runs: Vec<Check> = newest(&all).chain(jobless).collect();
        // A cancelled job may have a name that no later run has, as when its matrix had not expanded.
        runs.retain(|run| {
            run.outcome != Outcome::Cancelled
                || !successors(&run.origin, run.suite).any(|suite| suite.conclusion.is_some())
        });
        for run in &mut runs {
            // A concurrency group leaves cancelled and failed jobs behind, and their successors register late.
            let is_replaced = successors(&run.origin, run.suite).any(|suite| suite.conclusion.is_none());
            if !run.outcome.is_ok() && cancelled.contains(&run.suite) && is_replaced {
                run.outcome = Outcome::Pending;
            }
            run.required |= required.contains(&run.job);
        }
        runs.sort_by(|a, b| (!a.required, &a.name).cmp(&(!b.required, &b.name)));
        Self {
            missing: required.iter().filter(|name| !all.iter().any(|run| run.job == **name)).cloned().collect(),
            awaits_suite: suites.iter().any(|suite| suite.conclusion.is_none()),
            runs,
            ..Self::default()
        }
    }

    /// Takes over what an earlier read learnt about the same runs.
    pub fn inherit(&mut self, earlier: &Self) {
        self.red_on_base.clone_from(&earlier.red_on_base);
        for run in &mut self.runs {
            if let Some(known) =
                earlier.runs.iter().find(|known| known.is_same_run(run) && known.outcome == run.outcome)
            {
                run.diagnosis = run.diagnosis.take().or_else(|| known.diagnosis.clone());
                run.blocked_by = run.blocked_by.or(known.blocked_by.filter(|_| run.outcome == Outcome::Failed));
                (run.base_passed, run.presumed_at) = (known.base_passed, known.presumed_at);
                run.changed_at = run.changed_at.or(known.changed_at);
            }
        }
    }

    /// Whether everything that should report has, and has passed. Skips alone are not a pass.
    pub fn all_passing(&self) -> bool {
        self.runs.iter().all(|run| run.outcome.is_ok())
            && self.runs.iter().any(|run| run.outcome == Outcome::Passed)
            && !self.awaits_suite
            && self.missing.is_empty()
    }

    /// Whether any check is still running.
    pub fn is_running(&self) -> bool {
        self.runs.iter().any(|run| run.outcome == Outcome::Pending && run.blocked_by.is_none())
    }

    /// How many checks have each result. A cancelled check is counted with the failures.
    pub fn tally(&self) -> Tally {
        let count = |outcomes: &[Outcome]| self.runs.iter().filter(|run| outcomes.contains(&run.outcome)).count();
        Tally {
            pass: count(&[Outcome::Passed]),
            fail: count(&[Outcome::Failed, Outcome::Cancelled]),
            pending: count(&[Outcome::Pending]),
            skip: count(&[Outcome::Skipped]),
        }
    }
}

/// Counts of checks by result.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally {
    /// Passed.
    pub pass: usize,
    /// Failed or cancelled.
    pub fail: usize,
    /// No result yet.
    pub pending: usize,
    /// Skipped or neutral.
    pub skip: usize,
}

fn newest(all: &[Check]) -> impl Iterator<Item = Check> {
    let mut groups: BTreeMap<(&str, &str), Vec<&Check>> = BTreeMap::new();
    for run in all {
        groups.entry((&run.name, &run.origin)).or_default().push(run);
    }
    groups.into_values().filter_map(|group| {
        let latest = *group.iter().max_by_key(|run| run.run)?;
        // Code scanning runs two live jobs of one name in one suite: the first to pass is not the verdict.
        let live_twin = group.iter().find(|run| run.suite == latest.suite && run.outcome == Outcome::Pending);
        let counts = live_twin.filter(|_| latest.outcome.is_ok() && latest.node_id.is_some()).unwrap_or(&latest);
        Some((*counts).clone())
    })
}

fn check_for_jobless(suite: &Suite) -> Option<Check> {
    let (outcome, blocked_by) = match suite.conclusion.as_deref()? {
        "ACTION_REQUIRED" => (Outcome::Pending, Some(BlockedBy::Approval)),
        word => (Outcome::from_github(word), None),
    };
    let (name, origin) = (suite.name.clone(), suite.origin.clone());
    (!outcome.is_ok()).then(|| Check {
        job: name.clone(),
        name,
        origin,
        run: suite.id,
        suite: suite.id,
        outcome,
        blocked_by,
        ..Check::default()
    })
}
