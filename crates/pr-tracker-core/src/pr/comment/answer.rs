//! The answers that GitHub does not show: what a session did once it had heard a comment.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Comment;
use crate::base::time::Timestamp;
use crate::pr::PUSH_LAG;

/// How a session answered a comment. It holds for that text alone.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SessionAnswer {
    /// It ran a push that may have moved nothing. That is no answer until the head moves.
    Pushing {
        /// The head at the time.
        head: String,
        /// When.
        at: Timestamp,
    },
    /// It pushed.
    Push,
    /// It wrote in the conversation.
    Reply,
    /// It ran `feedback ack`.
    Ack,
}

/// Keeps what only this machine knows of each comment. `head` is the head as just read.
pub(crate) fn carry_over(comments: &mut [Comment], earlier: &[Comment], head: &str, now: Timestamp) {
    let earlier: BTreeMap<&str, &Comment> = earlier.iter().map(|known| (known.id.as_str(), known)).collect();
    for comment in comments {
        let Some(known) = earlier.get(comment.id.as_str()) else { continue };
        comment.posted_by.clone_from(&known.posted_by);
        comment.prompted_by.clone_from(&known.prompted_by);
        let has_same_text = known.body_digest == comment.body_digest || known.text_key() == comment.text_key();
        // Whoever reopens a resolved thread is not content with its answer.
        comment.answer = match known.answer.clone().filter(|_| has_same_text && comment.lifecycle.stands()) {
            Some(SessionAnswer::Pushing { head: before, .. }) if before != head => Some(SessionAnswer::Push),
            Some(SessionAnswer::Pushing { at, .. }) if now.since(at) > PUSH_LAG => None,
            answer => answer,
        };
    }
}
