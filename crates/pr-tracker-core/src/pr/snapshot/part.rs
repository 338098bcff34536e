//! The parts of a PR that are read, and can fail to be, on their own.

use serde::{Deserialize, Serialize};

use crate::pr::comment::Source;

/// A part of a PR that can fail to be read while the rest is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// The head commit's checks.
    Checks,
    /// Some of them, while the rest could be read. A failure counts, and green cannot be told.
    SomeChecks,
    /// Which checks the base branch requires.
    Rules,
    /// The conversation.
    Comments,
    /// The reviews.
    Reviews,
    /// GitHub's own review decision.
    Decision,
    /// The inline threads.
    Threads,
    /// Whether it conflicts, is behind or is ready.
    Mergeability,
    /// The merge queue.
    Queue,
    /// Something that no rule depends on.
    Other,
}

impl Part {
    /// The part that remarks from `source` are in.
    pub fn of(source: Source) -> Self {
        match source {
            Source::Conversation => Self::Comments,
            Source::ReviewSummary => Self::Reviews,
            Source::InlineReview => Self::Threads,
        }
    }

    /// What people call it.
    pub fn label(self) -> &'static str {
        match self {
            Self::Checks => "checks",
            Self::SomeChecks => "some checks",
            Self::Rules => "required checks",
            Self::Comments => "comments",
            Self::Reviews => "reviews",
            Self::Decision => "review decision",
            Self::Threads => "review threads",
            Self::Mergeability => "mergeability",
            Self::Queue => "merge queue",
            Self::Other => "some details",
        }
    }
}
