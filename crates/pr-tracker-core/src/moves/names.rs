//! The owners of a move, and the reasons for one.

use serde::{Deserialize, Serialize};

use crate::event::EventKind;

/// Who must make a PR's next move, in the order that the board shows them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Owner {
    /// The person who runs the agents.
    You,
    /// The PR's session.
    Agent,
    /// Another PR, or the base.
    OtherPr,
    /// The checks, or a review bot.
    Ci,
    /// A reviewer.
    Reviewer,
    /// The merge queue, or auto-merge.
    Merge,
    /// Nobody: it is over.
    Nobody,
}

impl Owner {
    /// The name used in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::You => "you",
            Self::Agent => "agent",
            Self::OtherPr => "other_pr",
            Self::Ci => "ci",
            Self::Reviewer => "reviewer",
            Self::Merge => "merge",
            Self::Nobody => "nobody",
        }
    }

    /// A word or two for a narrow column.
    #[doc(hidden)]
    pub fn label(self) -> &'static str {
        match self {
            Self::OtherPr => "other PR",
            Self::Ci => "CI",
            _ => self.name(),
        }
    }
}

/// Why a PR's next move is its owner's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// It has merged or closed.
    Done,
    /// Its news is held back.
    Paused,
    /// GitHub cannot be asked about it.
    Unreadable,
    /// Its agent handed the move back.
    Deferred,
    /// Its agent heard of work, and stopped with that work standing.
    Stalled,
    /// It has work that no agent will hear of.
    Unattended,
    /// It has work, and has used up its wakes.
    Capped,
    /// A check fails.
    Failing,
    /// It conflicts with its base.
    Conflict,
    /// Feedback is unanswered.
    Feedback,
    /// Its parent has merged or changed.
    Restack,
    /// It must be brought up to date with its base.
    Behind,
    /// The merge queue dropped it.
    Dequeued,
    /// Its merge broke the base.
    BrokeBase,
    /// A commit came too late for its merge.
    Stranded,
    /// Something that only a person can clear stands in its way.
    Blocked,
    /// Its failure is the base's.
    Base,
    /// Another PR's session is fixing its failure.
    Shared,
    /// Checks run, or may yet start.
    Running,
    /// A bot is reviewing it.
    Reviewing,
    /// Its base is another open PR.
    Parent,
    /// It is a draft.
    Draft,
    /// It needs a review.
    Review,
    /// It is in the merge queue.
    Queued,
    /// Auto-merge is on.
    AutoMerge,
    /// It can be merged.
    Ready,
}

impl Reason {
    /// The name used in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Paused => "paused",
            Self::Unreadable => "unreadable",
            Self::Deferred => "deferred",
            Self::Stalled => "stalled",
            Self::Unattended => "unattended",
            Self::Capped => "capped",
            Self::Failing => "failing",
            Self::Conflict => "conflict",
            Self::Feedback => "feedback",
            Self::Restack => "restack",
            Self::Behind => "behind",
            Self::Dequeued => "dequeued",
            Self::BrokeBase => "broke_base",
            Self::Stranded => "stranded",
            Self::Blocked => "blocked",
            Self::Base => "base",
            Self::Shared => "shared",
            Self::Running => "running",
            Self::Reviewing => "reviewing",
            Self::Parent => "parent",
            Self::Draft => "draft",
            Self::Review => "review",
            Self::Queued => "queued",
            Self::AutoMerge => "auto_merge",
            Self::Ready => "ready",
        }
    }

    /// A word or two for a narrow column.
    #[doc(hidden)]
    pub fn label(self) -> &'static str {
        match self {
            Self::BrokeBase => "broke base",
            Self::Base => "base red",
            Self::Parent => "stacked",
            Self::AutoMerge => "auto-merge",
            _ => self.name(),
        }
    }

    /// The kinds of event that tell a session of this work.
    pub(super) fn told_by(self) -> &'static [EventKind] {
        match self {
            Self::Failing => {
                &[EventKind::ChecksFailed, EventKind::BaseRecovered, EventKind::RerunReady, EventKind::DeferralEnded]
            }
            Self::Conflict => &[EventKind::Conflict],
            Self::Feedback => &[EventKind::Feedback],
            Self::Restack => &[EventKind::ParentMerged, EventKind::ParentChanged],
            Self::Behind => &[EventKind::MergeState],
            Self::Dequeued => &[EventKind::Dequeued],
            Self::BrokeBase => &[EventKind::BrokeBase],
            Self::Stranded => &[EventKind::PushStranded],
            _ => &[],
        }
    }
}
