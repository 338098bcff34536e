//! When `pr-tracker wait` ends.

use serde::{Deserialize, Serialize};

use crate::diff::data;
use crate::event::data::CheckData;
use crate::moves::{Reason, Situation};
use crate::pr::checks::{Check, Outcome};
use crate::pr::snapshot::{Snapshot, State};
use crate::reference::PrRef;

/// What to wait for. A merge satisfies all three.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Until {
    /// Every check of the head has passed, or the PR has no CI.
    #[default]
    Green,
    /// Its next move is `ready`, or it is in the merge queue.
    Ready,
    /// It has merged.
    Merged,
}

/// Why a wait for a PR ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WaitUntilOutcome {
    /// What was waited for holds.
    Reached,
    /// A check failed, or the merge queue dropped the PR.
    Failed,
    /// The PR conflicts with its base.
    Conflict,
    /// The PR was closed without merging.
    Closed,
    /// The time is up.
    TimedOut,
    /// The caller said to stop.
    Cancelled,
}

/// How a wait for a PR ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Waited {
    /// The PR.
    #[serde(rename = "url")]
    pub pr: PrRef,
    /// Why it ended.
    pub outcome: WaitUntilOutcome,
    /// How the PR stands, as one line for a person.
    pub detail: String,
    /// The head that was judged, unless the PR could not be read.
    pub commit: Option<String>,
    /// The checks that failed.
    pub checks: Vec<CheckData>,
}

/// How a PR stands for someone who waits.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Standing {
    /// Why the wait is over, if it is.
    pub outcome: Option<WaitUntilOutcome>,
    /// One line for a person.
    pub detail: String,
    commit: Option<String>,
    checks: Vec<CheckData>,
}

impl Standing {
    /// A PR that has not been read since the wait began.
    pub fn unread() -> Self {
        Self { outcome: None, detail: "it has not been read yet".to_owned(), commit: None, checks: Vec::new() }
    }

    /// Judges a read. `is_outdated` says that there was a push or a re-run, and GitHub does not show that.
    pub fn of(until: Until, snapshot: &Snapshot, situation: &Situation, is_outdated: bool) -> Self {
        use WaitUntilOutcome::{Closed, Conflict, Failed, Reached};
        let (pull, checks) = (&snapshot.pull, &snapshot.checks);
        let says = |outcome, detail: &str| Self {
            outcome,
            detail: detail.to_owned(),
            commit: Some(pull.head_sha.clone()),
            checks: Vec::new(),
        };
        let failed: Vec<&Check> = checks.runs.iter().filter(|run| snapshot.has_fresh_checks() && is_red(run)).collect();
        let removal = snapshot.standing_removal().filter(|removal| !removal.is_by_hand() && until != Until::Green);
        let next = situation.work.first().unwrap_or(&situation.otherwise);
        match (pull.state, removal) {
            (State::Merged, _) => says(Some(Reached), "merged"),
            (State::Closed, _) => says(Some(Closed), "closed without merging"),
            _ if is_outdated => says(None, "GitHub does not show the push or re-run yet"),
            _ if !failed.is_empty() => Self {
                checks: data::checks(&pull.head_sha, &failed, checks).checks,
                ..says(Some(Failed), &format!("{} failing", Check::list(failed.iter().map(|run| &run.name))))
            },
            _ if snapshot.conflicts == Some(true) => says(Some(Conflict), &format!("conflicts with {}", pull.base_ref)),
            (_, Some(removal)) => {
                let failed: Vec<&Check> = removal.checks.runs.iter().filter(|run| is_red(run)).collect();
                let checks = data::checks(&pull.head_sha, &failed, &removal.checks).checks;
                Self { checks, ..says(Some(Failed), "the merge queue dropped it") }
            }
            _ if until == Until::Green && snapshot.is_passing() => {
                says(Some(Reached), if snapshot.has_no_ci { "it has no checks" } else { "all checks passing" })
            }
            _ if until == Until::Ready && (situation.is_ready() || next.reason == Reason::Queued) => {
                says(Some(Reached), &next.detail)
            }
            _ => {
                let tally = checks.tally();
                let (ended, detail) = (tally.pass + tally.skip + tally.fail, &situation.otherwise.detail);
                match tally.pending {
                    0 => says(None, if until == Until::Green { detail } else { &next.detail }),
                    pending => says(None, &format!("{ended} of {} checks done; {detail}", ended + pending)),
                }
            }
        }
    }

    /// The result of a wait that ends here.
    pub fn into_result(self, pr: PrRef, outcome: WaitUntilOutcome) -> Waited {
        Waited { pr, outcome, detail: self.detail, commit: self.commit, checks: self.checks }
    }
}

/// Whether a check has failed for good. One that waits for a person can still pass on this commit.
fn is_red(run: &Check) -> bool {
    let has_failed = run.counts_as() == Outcome::Failed || run.counts_as() == Outcome::Cancelled && run.abandoned;
    has_failed && !run.needs_person()
}
