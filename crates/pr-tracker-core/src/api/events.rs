//! Event diffing, between two readings of a PR.

use serde::{Deserialize, Serialize};

use super::details::{CheckDetail, FeedbackItem, name};
use super::differ::Memory;
use crate::event::EventKind;
use crate::pr::snapshot::{Part, Pull, Snapshot, State};
use crate::reference::PrRef;

/// One reading of a PR. It deserialises from what `pr-tracker show --json` prints, and only `url` is required.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PrReading {
    /// Which PR it is.
    #[serde(rename = "url")]
    pub pr: PrRef,
    /// Open, merged or closed.
    #[serde(default)]
    pub state: State,
    /// It is a draft.
    #[serde(default)]
    pub draft: bool,
    /// Its head commit.
    #[serde(default)]
    pub head_sha: String,
    /// The branch that it would merge into.
    #[serde(default)]
    pub base_ref: String,
    /// The newest run of each check.
    #[serde(default)]
    pub checks: Vec<CheckDetail>,
    /// `PENDING` keeps it from being green, even if every check so far has passed.
    pub checks_rollup: Option<String>,
    /// `approved`, `changes_requested`, `review_required` or `none`.
    pub review_state: Option<String>,
    /// `MERGEABLE`, `CONFLICTING` or `UNKNOWN`.
    pub mergeable: Option<String>,
    /// GitHub's `mergeStateStatus`.
    pub merge_state: Option<String>,
    /// It is in the merge queue.
    #[serde(default)]
    pub in_merge_queue: bool,
    /// The comments and reviews that stand, if they were read.
    pub feedback: Option<Vec<FeedbackItem>>,
    /// The parts that could not be read, as `show` names them.
    #[serde(default)]
    pub unavailable: Vec<String>,
}

/// One piece of news.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Event {
    /// Its kind.
    pub kind: EventKind,
    /// Its line in a message.
    pub detail: String,
    /// Text from GitHub, cleaned and masked. It is still not to be trusted.
    pub evidence: Vec<String>,
    /// Its kind wakes a session under the default settings.
    pub wakes: bool,
}

/// What a session that knew `before` would be told on reading `after`, by the tracker's own rules.
///
/// Comments are compared only if both readings have them. Readings of two different PRs give nothing.
///
/// Two readings cannot show whether a conflict that follows `UNKNOWN` was told before, so it is told. Nor can they show
/// that a new commit's checks have all arrived. For a series of readings, use [`diff_next`](crate::diff_next).
///
/// ```
/// use pr_tracker_core::{EventKind, PrReading, diff_events};
/// use serde_json::json;
///
/// let reading = |state| {
///     let checks = json!([{"name": "test", "state": state}]);
///     serde_json::from_value::<PrReading>(json!({"url": "github.com/acme/web/pull/7", "checks": checks}))
/// };
/// let news = diff_events(&reading("pending")?, &reading("failed")?);
/// assert_eq!(news[0].kind, EventKind::ChecksFailed);
/// assert_eq!(diff_events(&reading("failed")?, &reading("failed")?), []);
/// # Ok::<(), serde_json::Error>(())
/// ```
pub fn diff_events(before: &PrReading, after: &PrReading) -> Vec<Event> {
    if !before.is_same_pr(after) {
        return Vec::new();
    }
    // No third reading will confirm a new head, so its green is told now or never.
    Memory::new(before).advance(after, true)
}

impl PrReading {
    /// An open PR of which nothing else is known.
    pub fn new(pr: PrRef) -> Self {
        Self {
            pr,
            state: State::Open,
            draft: false,
            head_sha: String::new(),
            base_ref: String::new(),
            checks: Vec::new(),
            checks_rollup: None,
            review_state: None,
            mergeable: None,
            merge_state: None,
            in_merge_queue: false,
            feedback: None,
            unavailable: Vec::new(),
        }
    }

    /// Whether both are of one PR. A repository that was renamed is known by the commit.
    #[doc(hidden)]
    pub fn is_same_pr(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.pr, &other.pr);
        let is_renamed = (ours.repo().host(), ours.number()) == (theirs.repo().host(), theirs.number())
            && !self.head_sha.is_empty()
            && self.head_sha == other.head_sha;
        ours == theirs || is_renamed
    }

    pub(super) fn conflicts(&self) -> Option<bool> {
        match self.mergeable.as_deref()?.to_ascii_uppercase().as_str() {
            "CONFLICTING" => Some(true),
            "MERGEABLE" => Some(false),
            _ => None,
        }
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        use Part::{Checks, Comments, Decision, Mergeability, Queue, Reviews, Rules, Threads};
        let pull = Pull {
            state: self.state,
            draft: self.draft,
            head_sha: name(&self.head_sha).to_string(),
            base_ref: name(&self.base_ref),
            ..Pull::default()
        };
        let mut snapshot = Snapshot::new(self.pr.clone(), pull);
        let parts = [Checks, Rules, Comments, Reviews, Decision, Threads, Mergeability, Queue].into_iter();
        snapshot.unavailable =
            parts.filter(|part| self.unavailable.iter().any(|label| label == part.label())).collect();
        snapshot.checks.runs = self.checks.iter().map(CheckDetail::run).collect();
        snapshot.checks.awaits_suite =
            self.checks_rollup.as_ref().is_some_and(|state| state.eq_ignore_ascii_case("pending"));
        snapshot.decision = self.review_state.as_deref().map(str::to_ascii_uppercase);
        snapshot.conflicts = Some(self.conflicts() == Some(true));
        snapshot.merge_state.clone_from(&self.merge_state);
        snapshot.in_queue = self.in_merge_queue;
        snapshot.comments = self.feedback.iter().flatten().map(FeedbackItem::comment).collect();
        snapshot
    }
}
