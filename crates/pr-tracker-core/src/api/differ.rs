//! Event diffing over a series of readings, with a memory of what has been told.

use serde::{Deserialize, Serialize};

use super::events::{Event, PrReading};
use crate::base::time::Timestamp;
use crate::delivery::message::evidence_lines;
use crate::diff::{Context, Follower, Start, diff};
use crate::event::{EventKind, StoredEvent};
use crate::pr::merge::Removal;
use crate::pr::snapshot::{Part, Snapshot};
use crate::reference::PrRef;
use crate::settings::Settings;

/// What [`diff_next`] has told of one PR. It serialises as an opaque string, which later releases can read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct DiffState(Box<Memory>);

/// The result of [`diff_next`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Diffed {
    /// The news.
    pub events: Vec<Event>,
    /// Opaque. Pass it with the next reading.
    #[cfg_attr(feature = "unstable-schemas", schemars(with = "String"))]
    pub state: DiffState,
}

/// A reading is of another PR than the one that it is compared with.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0} and {1} are not the same PR")]
pub struct DifferentPr(PrRef, PrRef);

/// The news in a PR's next reading, given the state that the last call returned. With no state it is the baseline.
///
/// Each fact is told once, even across a reading that lacks it. A new head is green once two readings have shown it,
/// since its checks can still be arriving.
///
/// ```
/// use pr_tracker_core::{DiffState, PrReading, diff_next};
///
/// let (mut stored, mut told) = ("null".to_owned(), 0);
/// for mergeable in ["MERGEABLE", "CONFLICTING", "UNKNOWN", "CONFLICTING"] {
///     let mut reading = PrReading::new("acme/web#7".parse()?);
///     reading.mergeable = Some(mergeable.to_owned());
///     let next = diff_next(serde_json::from_str::<Option<DiffState>>(&stored)?.as_ref(), &reading)?;
///     told += next.events.len();
///     stored = serde_json::to_string(&next.state)?;
/// }
/// assert_eq!(told, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn diff_next(state: Option<&DiffState>, reading: &PrReading) -> Result<Diffed, DifferentPr> {
    let Some(DiffState(mut memory)) = state.cloned() else {
        return Ok(Diffed { events: Vec::new(), state: DiffState(Box::new(Memory::new(reading))) });
    };
    if !memory.last.is_same_pr(reading) {
        return Err(DifferentPr(memory.last.pr, reading.pr.clone()));
    }
    let events = memory.advance(reading, memory.last.head_sha == reading.head_sha);
    Ok(Diffed { events, state: DiffState(memory) })
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Memory {
    /// The last reading, with what it lacked taken from those before.
    last: PrReading,
    follower: Follower,
    /// How often the PR has left the merge queue.
    removals: u64,
}

impl Memory {
    pub(super) fn new(baseline: &PrReading) -> Self {
        // Later than any comment, so that a part which could not be read yet is a baseline when it is.
        let follower = Follower::new(Start::Baseline, Timestamp::from_seconds(1));
        let mut memory = Self { last: baseline.clone(), follower, removals: 0 };
        memory.tell(&baseline.snapshot());
        memory
    }

    pub(super) fn advance(&mut self, reading: &PrReading, is_head_confirmed: bool) -> Vec<Event> {
        let (mut reading, had_comments) = (reading.clone(), self.last.feedback.is_some());
        if reading.conflicts().is_none()
            && (&reading.head_sha, &reading.base_ref) == (&self.last.head_sha, &self.last.base_ref)
        {
            reading.mergeable = self.last.mergeable.take();
        }
        reading.feedback = reading.feedback.or(self.last.feedback.take());
        reading.review_state = reading.review_state.or(self.last.review_state.take());

        let mut snapshot = reading.snapshot();
        snapshot.head_confirmed = is_head_confirmed;
        if !snapshot.knows(Part::Queue) {
            reading.in_merge_queue = self.last.in_merge_queue;
        } else if self.last.in_merge_queue && !reading.in_merge_queue {
            self.removals += 1;
            let (id, head_sha) = (self.removals.to_string(), snapshot.pull.head_sha.clone());
            snapshot.dequeued = Some(Removal { id, head_sha, ..Removal::default() });
        }
        self.last = reading;

        let is_news =
            |event: &StoredEvent| had_comments || !matches!(event.kind, EventKind::Feedback | EventKind::Note);
        let events = self.tell(&snapshot).into_iter().filter(is_news).map(|event| Event {
            kind: event.kind,
            evidence: event.evidence.iter().flat_map(evidence_lines).map(str::to_owned).collect(),
            detail: event.detail,
            wakes: event.kind.wakes_by_default() && event.quiet.is_none(),
        });
        events.collect()
    }

    fn tell(&mut self, snapshot: &Snapshot) -> Vec<StoredEvent> {
        diff(snapshot, &mut self.follower, &[], &Context::new("", &[], &Settings::default())).raised
    }
}

#[doc(hidden)]
impl From<DiffState> for String {
    fn from(state: DiffState) -> Self {
        serde_json::json!(state.0).to_string()
    }
}

#[doc(hidden)]
impl TryFrom<String> for DiffState {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        serde_json::from_str(&text).map(Self).map_err(|_| "not a state; pass it as it was given")
    }
}
