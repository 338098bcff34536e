//! The kinds of news.

use serde::{Deserialize, Serialize};

macro_rules! kinds {
    ($($(#[$doc:meta])* $variant:ident = $name:literal;)*) => {
        /// A kind of news.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Kind {
            $($(#[$doc])* #[serde(rename = $name)] $variant,)*
        }

        impl Kind {
            /// Every kind.
            pub const ALL: &[Kind] = &[$(Kind::$variant),*];

            /// The name used in settings, the ledger and JSON.
            pub fn name(self) -> &'static str {
                match self { $(Kind::$variant => $name,)* }
            }
        }
    };
}

kinds! {
    /// A check failed.
    ChecksFailed = "checks_failed";
    /// The head commit is green.
    ChecksPassed = "checks_passed";
    /// Red or stuck for a reason that a code change will not fix.
    ChecksBlocked = "checks_blocked";
    /// The base went green after an inherited failure.
    BaseRecovered = "base_recovered";
    /// Approved, or changes requested.
    ReviewChanged = "review_changed";
    /// A comment or review to act on.
    Feedback = "feedback";
    /// Any other comment.
    Note = "note";
    /// It conflicts with its base.
    Conflict = "conflict";
    /// The merge queue dropped it.
    Dequeued = "dequeued";
    /// Its stack parent merged.
    ParentMerged = "parent_merged";
    /// Someone else moved the head.
    Pushed = "pushed";
    /// It is behind its base, or ready to merge.
    MergeState = "merge_state";
    /// It was merged.
    Merged = "merged";
    /// It was closed.
    Closed = "closed";
    /// It was reopened.
    Reopened = "reopened";
    /// It cannot be read.
    Unreachable = "unreachable";
}

impl Kind {
    /// The kind with that name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name)
    }
}
