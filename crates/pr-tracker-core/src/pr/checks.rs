//! A commit's checks, and when it is green.

mod base;
mod gate;
mod history;
mod judge;
mod named;
mod person;
mod runs;
mod verdict;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use self::base::newest_finished;
use self::history::FailedRun;
pub use self::history::{FLAKE_WINDOW, Flake, HISTORY, PastPass};
pub use self::person::waits_for_person;
use self::runs::OpenSuite;
pub use self::runs::Suite;
pub use self::verdict::{Heard, Verdict, verdict};
use crate::base::text::Text;
use crate::base::time::Timestamp;
use crate::pr::cause::Cause;
use crate::pr::log_excerpt::Output;
use crate::pr::sharing::Sharing;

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

    /// Whether it is no bar to green.
    pub fn is_ok(self) -> bool {
        matches!(self, Self::Passed | Self::Skipped)
    }

    /// Whether it failed or was cancelled.
    pub fn ended_badly(self) -> bool {
        matches!(self, Self::Failed | Self::Cancelled)
    }
}

/// Why a check is not the PR's own failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BlockedBy {
    /// The base has the same failure.
    Base,
    /// It was red on the base, which is green again.
    #[serde(rename = "base_mended")]
    BaseRecovered,
    /// It never started, for want of payment.
    Billing,
    /// Its workflow waits for someone's approval.
    Approval,
    /// It says that it waits for a person: an authorisation, a hold or a payment.
    Person,
}

impl BlockedBy {
    /// The reason, as a phrase.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Base => "also failing on the base branch",
            Self::BaseRecovered => "inherited from the base branch, which is green again",
            Self::Billing => "never started because of billing or a spending limit",
            Self::Approval => "awaiting approval to run",
            Self::Person => "waiting for a person",
        }
    }

    /// Whether only a person can clear it.
    pub fn needs_person(self) -> bool {
        matches!(self, Self::Billing | Self::Approval | Self::Person)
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
    /// The causes in its annotations and its report, and an excerpt of a report too long for `summary`.
    pub output: Output,
    /// Its title, or a report of one line, says that it waits for a person.
    pub waits_for_person: bool,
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
    /// It failed while the base passed it, so a later failure of the base excuses it only by having the same causes.
    pub base_passed: bool,
    /// The base was running this check when it failed, and still is, so the failure may yet prove to be the base's.
    #[serde(skip_serializing_if = "is_default")]
    pub awaits_base: bool,
    /// Since when it has been taken for the base's without causes to compare.
    pub presumed_at: Option<Timestamp>,
    /// The base's checks that have, or had, this failure.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub base_checks: Vec<Text>,
    /// What its log says, once that has been fetched. An expired log says nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<Output>,
    /// It has only just failed, and its log is expected.
    #[serde(skip_serializing_if = "is_default")]
    pub awaits_log: bool,
    /// When a read first showed it to have failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seen_at: Option<Timestamp>,
    /// It matches `checks.ignore`.
    #[serde(skip_serializing_if = "is_default")]
    pub is_ignored: bool,
    /// Whether the workflow run that it failed in has ended.
    #[serde(skip_serializing_if = "is_default")]
    pub progress: Progress,
    /// If it is a gate, the jobs whose results it reports.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gate_of: Vec<Text>,
    /// How often this check had failed on this commit before this run.
    #[serde(skip_serializing_if = "is_default")]
    pub earlier_failures: u32,
    /// Its previous run on this commit failed with the same causes.
    #[serde(skip_serializing_if = "is_default")]
    pub failed_alike_before: bool,
    /// Where its causes were seen to pass on a re-run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flake: Option<Flake>,
    /// The other PRs that have its causes, and who fixes them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sharing: Option<Sharing>,
}

/// How far a workflow run has got. GitHub refuses a re-run until it has ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    /// Every job has ended.
    #[default]
    Ended,
    /// Other jobs are running or queued.
    Running,
    /// They have been for so long that nobody should wait for them.
    Overdue,
}

impl Check {
    /// Whether it failed, or was cancelled with nothing in its place.
    pub fn has_failed(&self) -> bool {
        self.outcome == Outcome::Failed || self.abandoned
    }

    /// Whether this is a failure that is neither ignored nor blocked.
    pub fn is_own_failure(&self) -> bool {
        self.blocked_by.is_none() && !self.is_ignored && self.has_failed()
    }

    /// Why it failed: by its log, or else by its annotations and its report.
    pub fn causes(&self) -> &[Cause] {
        let reported = self.diagnosis.as_ref().map_or(&[][..], |diagnosis| &diagnosis.output.causes);
        match self.log.as_ref().map(|log| log.causes.as_slice()) {
            // A lost runner's log stops in the middle of a step, and only an annotation says why.
            Some(logged @ [_, ..]) if !are_ci_faults(reported) => logged,
            _ => reported,
        }
    }

    /// Whether it has causes, and all are CI's own fault.
    pub fn is_ci_fault(&self) -> bool {
        are_ci_faults(self.causes())
    }

    /// Whether it is CI's own fault, and no re-run has failed alike.
    fn is_first_ci_fault(&self) -> bool {
        self.is_ci_fault() && !self.failed_alike_before
    }

    /// Whether it has causes, and `has` holds for the id of every one.
    pub fn has_only_causes(&self, has: impl Fn(&str) -> bool) -> bool {
        !self.causes().is_empty() && self.causes().iter().all(|cause| has(&cause.id))
    }

    /// Whether it has causes, and `other` has every one.
    pub fn has_only_causes_of(&self, other: &Self) -> bool {
        self.has_only_causes(|id| other.causes().iter().any(|cause| cause.id == id))
    }

    /// Whether it is an Actions job that failed and whose log has not been fetched.
    pub fn lacks_log(&self) -> bool {
        self.log.is_none() && self.log_job().is_some() && self.has_failed()
    }

    /// Whether it passed, failed or was skipped.
    pub fn has_result(&self) -> bool {
        self.outcome.is_ok() || self.outcome == Outcome::Failed
    }

    /// Its result as it bears on green. An ignored check that is not required counts as skipped.
    pub fn counts_as(&self) -> Outcome {
        if self.is_ignored && !self.required && !self.outcome.is_ok() { Outcome::Skipped } else { self.outcome }
    }

    /// Whether it is red for a reason that a code change will not fix, and still is.
    pub fn is_blocked(&self) -> bool {
        self.blocked_by.is_some_and(|blocked_by| blocked_by != BlockedBy::BaseRecovered) && !self.is_ignored
    }

    /// Whether it is blocked by a failure that the base still has.
    pub(crate) fn is_inherited(&self) -> bool {
        self.blocked_by == Some(BlockedBy::Base) && !self.is_ignored
    }

    /// Whether only a person can clear it.
    pub(crate) fn needs_person(&self) -> bool {
        self.blocked_by.is_some_and(BlockedBy::needs_person)
    }

    /// Whether it has no result yet, and waits for nobody.
    pub(crate) fn is_running(&self) -> bool {
        self.counts_as() == Outcome::Pending && self.blocked_by.is_none()
    }

    /// Its name and why it is blocked, as a clause.
    pub(crate) fn why_blocked(&self) -> Option<String> {
        Some(format!("{} is {}", self.name, self.blocked_by?.reason()))
    }

    /// The Actions job whose log can be downloaded.
    pub fn log_job(&self) -> Option<u64> {
        (self.workflow_run.is_some() && self.node_id.is_some()).then_some(self.run)
    }

    /// Whether both are the same run with the same result.
    pub fn is_same_run(&self, other: &Self) -> bool {
        (self.run, &self.name, &self.origin, self.outcome) == (other.run, &other.name, &other.origin, other.outcome)
    }

    /// Tells this check from the same job under another trigger.
    pub fn identity(&self) -> String {
        format!("{} {}", self.origin, self.name)
    }

    /// Takes over what was learnt about the same run at an earlier read.
    fn inherit(&mut self, known: &Self) {
        let fresh = std::mem::replace(self, known.clone());
        (self.required, self.url, self.progress) = (fresh.required, fresh.url, fresh.progress);
        self.diagnosis = fresh.diagnosis.or(self.diagnosis.take());
        self.log = fresh.log.or(self.log.take());
        self.blocked_by = fresh.blocked_by.or(known.blocked_by.filter(|_| known.outcome == Outcome::Failed));
        self.changed_at = fresh.changed_at.or(known.changed_at);
    }
}

fn are_ci_faults(causes: &[Cause]) -> bool {
    !causes.is_empty() && causes.iter().all(|cause| cause.is_ci_fault)
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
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
    /// The names that the base branch's rules require.
    pub required: Vec<Text>,
    /// When they were last read.
    #[serde(rename = "judged_at")]
    pub read_at: Timestamp,
    /// The unfinished Actions suites.
    open_suites: Vec<OpenSuite>,
    /// Each check's last failure on this commit, by [`Check::identity`].
    failed_runs: BTreeMap<String, FailedRun>,
}

impl Checks {
    /// Takes over what an earlier read learnt about the same commit.
    pub fn inherit(&mut self, earlier: &Self) {
        self.failed_runs.clone_from(&earlier.failed_runs);
        for run in &mut self.runs {
            if let Some(known) = earlier.runs.iter().find(|known| known.is_same_run(run)) {
                run.inherit(known);
            }
        }
    }

    /// Whether `run` is not required, while other checks are.
    pub fn is_optional(&self, run: &Check) -> bool {
        !run.required && (!self.missing.is_empty() || self.runs.iter().any(|other| other.required))
    }

    /// The failures that are neither ignored nor blocked.
    pub fn own_failures(&self) -> impl Iterator<Item = &Check> {
        self.runs.iter().filter(|run| run.is_own_failure())
    }

    /// Whether everything that should report has, and has passed. Skips alone are not a pass.
    pub fn all_passing(&self) -> bool {
        self.runs.iter().all(|run| run.counts_as().is_ok())
            && self.runs.iter().any(|run| run.outcome == Outcome::Passed)
            && !self.awaits_suite
            && self.missing.is_empty()
    }

    /// The first optional check that waits for a person, if nothing else keeps the checks from passing.
    pub(crate) fn optional_wait(&self) -> Option<&Check> {
        let is_one = |run: &Check| run.needs_person() && self.is_optional(run);
        let mut rest = self.runs.iter().filter(|run| !run.counts_as().is_ok());
        let first = rest.next().filter(|run| is_one(run))?;
        (rest.all(is_one) && self.missing.is_empty()).then_some(first)
    }

    /// Whether any check is still running.
    pub fn is_running(&self) -> bool {
        self.runs.iter().any(Check::is_running)
    }

    /// How many checks have each result. A cancelled check is counted with the failures.
    pub fn tally(&self) -> Tally {
        let count = |outcomes: &[Outcome]| self.runs.iter().filter(|run| outcomes.contains(&run.counts_as())).count();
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
