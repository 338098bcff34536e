//! The threads and reviews that a fingerprint asks for by node id.
//!
//! Resolving a thread, reopening one, or editing an inline comment or an older review is not known to move any field
//! of the PR itself. A node that is asked for by id costs no points, where a list of threads would.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::time::Timestamp;
use crate::pr::comment::{Comment, Lifecycle, Source};
use crate::pr::snapshot::{Part, Snapshot, State};

/// The most nodes that are watched on one PR, which is as many as GitHub takes in one list of ids.
pub const MAX_WATCHED: usize = 100;

/// How a thread, a review or an inline comment stands. The ledger stores it, as part of a baseline.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NodeState {
    /// A thread that is open.
    Open,
    /// A thread that is resolved.
    Resolved,
    /// A text, and when it was last edited.
    Text(Option<Timestamp>),
    /// An inline comment that is hidden.
    Hidden,
}

/// States by node id.
pub type Watched = BTreeMap<String, NodeState>;

impl NodeState {
    /// `None` if GitHub did not give the node. That is no change: a deletion shows in the PR's counts.
    pub fn of(node: &Value) -> Option<Self> {
        Some(match node["isResolved"].as_bool() {
            Some(true) => Self::Resolved,
            Some(false) => Self::Open,
            None if node["isMinimized"] == true => Self::Hidden,
            None => Self::Text(node.get("lastEditedAt")?.as_str().and_then(Timestamp::parse)),
        })
    }
}

/// The nodes of a PR whose change could change its next move.
///
/// While checks run, only open threads are watched. Ticks are frequent then, and a full read comes before `ready`.
pub fn watched(snapshot: &Snapshot) -> Watched {
    let is_settled = snapshot.pull.state == State::Open && !snapshot.checks.is_running();
    // A read would not bring a refused part up to date, so its change would be found again at every tick.
    let newest_first = || snapshot.comments.iter().rev().filter(|comment| snapshot.knows(Part::of(comment.source)));
    let threads = newest_first().filter_map(|comment| match comment.lifecycle {
        Lifecycle::Resolved if !is_settled => None,
        Lifecycle::Resolved => Some((comment.thread_id()?, NodeState::Resolved)),
        _ => Some((comment.thread_id()?, NodeState::Open)),
    });
    let is_watched_text = |comment: &&Comment| {
        let has_text = comment.body.is_some() && !comment.body_digest.is_empty();
        let is_in_place =
            comment.source == Source::InlineReview || comment.source == Source::ReviewSummary && is_settled;
        has_text && is_in_place && comment.lifecycle.stands()
    };
    let texts = newest_first().filter(is_watched_text).map(|text| (text.id.as_str(), NodeState::Text(text.edited_at)));
    let mut watched = Watched::new();
    for (id, state) in threads.chain(texts).filter(|(id, _)| !id.is_empty()) {
        if watched.len() < MAX_WATCHED {
            watched.insert(id.to_owned(), state);
        }
    }
    watched
}
