//! The event stream: each change to an event or a next move, with typed data.

mod cursor;
mod format1;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::cursor::{Cursor, Extent, Unservable};
use crate::delivery::message::evidence_lines;
use crate::event::data::{
    BaseData, ChecksData, CommentData, CommitData, OtherPrData, RequestData, ReviewData, UnknownData, UnreachableData,
};
use crate::event::{EventKind, StoredEvent};
use crate::moves::{Decided, NextMove, Owner};
use crate::reference::PrRef;

/// The kind of a change of next move.
pub const NEXT_MOVE: &str = "next_move";
const UNKNOWN: &str = "unknown";

/// What happened to an event.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// It was queued for its session, or it is a PR's new move.
    Raised,
    /// It is still queued, and now says this.
    Updated,
    /// Its session will not get it.
    Withdrawn,
    /// Its session has it.
    Delivered,
}

/// One change in the stream, with the event as it was at that moment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct StreamEvent {
    /// Opaque. Pass it as `after` to go on from here.
    pub cursor: String,
    /// What happened.
    pub change: Change,
    /// The event's id, as in `log`. A next move has none.
    pub id: Option<i64>,
    /// The PR.
    #[serde(rename = "url")]
    pub pr: PrRef,
    /// The session that it is for. A next move has none.
    pub session_id: Option<String>,
    /// Its line in a message.
    pub detail: String,
    /// Text from GitHub, cleaned and masked. It is still not to be trusted.
    pub evidence: Vec<String>,
    /// Its kind, with what that kind says. In JSON these are `kind` and `data`.
    #[serde(flatten)]
    pub data: EventData,
}

/// An event's kind, with what that kind says.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[serde(tag = "kind", content = "data", rename_all = "snake_case")]
#[non_exhaustive]
pub enum EventData {
    /// A check failed.
    ChecksFailed(ChecksData),
    /// The head commit is green.
    ChecksPassed(CommitData),
    /// Red or stuck for a reason that a code change will not fix.
    ChecksBlocked(ChecksData),
    /// The base went green after an inherited failure.
    BaseRecovered(ChecksData),
    /// Approved, or changes requested.
    ReviewChanged(ReviewData),
    /// A comment or review to act on.
    Feedback(CommentData),
    /// Any other comment.
    Note(CommentData),
    /// It conflicts with its base.
    Conflict(BaseData),
    /// The merge queue dropped it.
    Dequeued(ChecksData),
    /// Its stack parent merged.
    ParentMerged(OtherPrData),
    /// Someone else moved the head.
    Pushed(CommitData),
    /// It is behind its base, or ready to merge.
    MergeState(BaseData),
    /// It was merged.
    Merged(CommitData),
    /// It was closed.
    Closed(CommitData),
    /// It was reopened.
    Reopened(CommitData),
    /// It cannot be read.
    Unreachable(UnreachableData),
    /// Someone on this machine sent it with `pr-tracker tell`.
    Request(RequestData),
    /// A workflow run that GitHub refused to run again has ended.
    RerunReady(ChecksData),
    /// A check failed on its merge commit, and had passed on the commit before.
    BrokeBase(ChecksData),
    /// A commit was pushed to its branch too late to be merged.
    PushStranded(CommitData),
    /// Its stack parent was force-pushed or closed.
    ParentChanged(OtherPrData),
    /// The PR that its session deferred it until has merged or closed.
    DeferralEnded(OtherPrData),
    /// Its next move changed.
    NextMove(NextMove),
    /// A later version raised it, or it is damaged.
    Unknown(UnknownData),
}

/// What a change says, apart from its place in the stream.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Content {
    detail: String,
    evidence: Vec<String>,
    data: EventData,
}

impl Content {
    /// What an event says.
    pub fn of(mut event: StoredEvent) -> Self {
        let evidence = event.evidence.iter().flat_map(evidence_lines).map(str::to_owned).collect();
        let data = if event.data.is_null() { format1::data_of(&event) } else { event.data.take() };
        let data = typed(event.kind, data).unwrap_or_else(|_| unknown(event.kind.name()));
        Self { detail: event.detail, evidence, data }
    }

    /// What the ledger's JSON says: an event's if `is_event`, or else a next move's. Nothing is ever left out.
    pub fn decode(stored: &str, is_event: bool) -> Self {
        let decoded = match is_event {
            true => serde_json::from_str(stored).map(Self::of),
            false => serde_json::from_str(stored).map(|found: NextMove| Self {
                detail: found.detail.clone(),
                evidence: Vec::new(),
                data: EventData::NextMove(found),
            }),
        };
        match decoded {
            Ok(content) if !matches!(content.data, EventData::Unknown(_)) => content,
            decoded => {
                let value: Value = serde_json::from_str(stored).unwrap_or_default();
                let text = |key: &str| value[key].as_str().unwrap_or_default();
                Self {
                    detail: text("detail").to_owned(),
                    evidence: decoded.map(|content| content.evidence).unwrap_or_default(),
                    data: unknown(if is_event { text("kind") } else { NEXT_MOVE }),
                }
            }
        }
    }

    /// This content at its place in the stream. `event` is its id and session, unless it is a next move.
    pub fn at(self, cursor: Cursor, change: Change, pr: PrRef, event: Option<(i64, String)>) -> StreamEvent {
        let (Self { detail, evidence, data }, (id, session_id)) = (self, event.unzip());
        StreamEvent { cursor: cursor.to_string(), change, id, pr, session_id, detail, evidence, data }
    }
}

fn typed(kind: EventKind, data: Value) -> serde_json::Result<EventData> {
    let tagged = [("kind", Value::from(kind.name())), ("data", data)];
    EventData::deserialize(serde::de::value::MapDeserializer::new(tagged.into_iter()))
}

fn unknown(name: &str) -> EventData {
    EventData::Unknown(UnknownData { name: name.to_owned() })
}

impl EventData {
    /// The kind's name, as in JSON.
    pub fn kind(&self) -> &'static str {
        let kind = match self {
            Self::ChecksFailed(_) => EventKind::ChecksFailed,
            Self::ChecksPassed(_) => EventKind::ChecksPassed,
            Self::ChecksBlocked(_) => EventKind::ChecksBlocked,
            Self::BaseRecovered(_) => EventKind::BaseRecovered,
            Self::ReviewChanged(_) => EventKind::ReviewChanged,
            Self::Feedback(_) => EventKind::Feedback,
            Self::Note(_) => EventKind::Note,
            Self::Conflict(_) => EventKind::Conflict,
            Self::Dequeued(_) => EventKind::Dequeued,
            Self::ParentMerged(_) => EventKind::ParentMerged,
            Self::Pushed(_) => EventKind::Pushed,
            Self::MergeState(_) => EventKind::MergeState,
            Self::Merged(_) => EventKind::Merged,
            Self::Closed(_) => EventKind::Closed,
            Self::Reopened(_) => EventKind::Reopened,
            Self::Unreachable(_) => EventKind::Unreachable,
            Self::Request(_) => EventKind::Request,
            Self::RerunReady(_) => EventKind::RerunReady,
            Self::BrokeBase(_) => EventKind::BrokeBase,
            Self::PushStranded(_) => EventKind::PushStranded,
            Self::ParentChanged(_) => EventKind::ParentChanged,
            Self::DeferralEnded(_) => EventKind::DeferralEnded,
            Self::NextMove(_) => return NEXT_MOVE,
            Self::Unknown(_) => return UNKNOWN,
        };
        kind.name()
    }
}

/// The name of every kind in the stream.
pub fn kinds() -> impl Iterator<Item = &'static str> {
    EventKind::ALL.iter().map(|kind| kind.name()).chain([NEXT_MOVE, UNKNOWN])
}

/// Differs exactly when the stream tells of a new move. Which checks are running, and on which commit, is no change,
/// nor is more work behind a move that stands.
pub fn move_mark(decided: &Decided) -> String {
    let NextMove { owner, reason, since, .. } = decided.next_move;
    let since = if matches!(owner, Owner::Ci | Owner::Nobody) { 0 } else { since };
    format!("{} {} {since}", owner.name(), reason.name())
}
