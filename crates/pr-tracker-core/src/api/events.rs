//! Event diffing, between two readings of a PR.

use serde::{Deserialize, Serialize};

use super::details::{CheckDetail, FeedbackItem, name};
use crate::base::time::Timestamp;
use crate::delivery::message::evidence_lines;
use crate::diff::{Context, Follower, Start, diff};
use crate::event::EventKind;
use crate::pr::merge::Removal;
use crate::pr::snapshot::{Part, Pull, Snapshot, State};
use crate::reference::PrRef;
use crate::settings::Settings;

/// One reading of a PR. It deserialises from what `pr-tracker show --json` prints, and only `url` is required.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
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
/// Green is news only if both readings have the same head, since a new commit's checks can still be arriving.
/// Comments are compared only if both readings have them. Both must be of the same PR.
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
    let settings = Settings::default();
    let has_comments = before.feedback.is_some() && after.feedback.is_some();
    let (earlier, mut later) = (before.snapshot(has_comments), after.snapshot(has_comments));
    later.head_confirmed = before.head_sha == after.head_sha;
    if before.in_merge_queue && !after.in_merge_queue && later.knows(Part::Queue) {
        later.dequeued = Some(Removal { head_sha: later.pull.head_sha.clone(), ..Removal::default() });
    }

    let context = Context::new("", &[], &settings);
    // Later than any comment, so that a part which `before` could not read is a baseline.
    let mut follower = Follower::new(Start::Baseline, Timestamp::from_seconds(1));
    diff(&earlier, &mut follower, &[], &context);
    let events = diff(&later, &mut follower, &[], &context).raised.into_iter().map(|event| Event {
        kind: event.kind,
        evidence: event.evidence.iter().flat_map(evidence_lines).map(str::to_owned).collect(),
        detail: event.detail,
        wakes: event.kind.wakes_by_default() && event.quiet.is_none(),
    });
    events.collect()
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

    fn snapshot(&self, with_comments: bool) -> Snapshot {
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
        snapshot.checks.awaits_suite = self.checks_rollup.as_deref() == Some("PENDING");
        snapshot.decision = self.review_state.as_deref().map(str::to_ascii_uppercase);
        snapshot.conflicts = Some(self.mergeable.as_deref() == Some("CONFLICTING"));
        snapshot.merge_state.clone_from(&self.merge_state);
        snapshot.in_queue = self.in_merge_queue;
        let comments = self.feedback.iter().flatten().filter(|_| with_comments);
        snapshot.comments = comments.map(FeedbackItem::comment).collect();
        snapshot
    }
}
