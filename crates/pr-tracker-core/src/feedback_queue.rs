//! The feedback queue: everything written on a PR as records, and which of them a session has yet to judge.

mod annotation;
mod outcome;
mod queue;

use serde::{Deserialize, Serialize};

pub use self::annotation::{Annotation, Level, annotation_records};
pub use self::outcome::Outcome;
pub use self::queue::{
    Change, Entry, Inventory, Mode, Pace, Queued, Room, Seen, Streak, Tick, TickState, Transition, tick,
};
use crate::base::text::Text;
use crate::base::time::Timestamp;
use crate::pr::comment::{Comment, Lifecycle, Recipient};
use crate::pr::feedback::{Answer, Standing};
pub use crate::pr::feedback::{FeedbackKind, Identity, Origin};
use crate::pr::snapshot::Snapshot;
use crate::reference::PrRef;

/// How much of a body a list or a tick gives.
pub const EXCERPT_CHARS: usize = 1000;
/// More than GitHub takes in a comment.
pub const WHOLE_CHARS: usize = 262_144;

/// One comment, review, inline comment or annotation, as one session sees it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// Which record it is.
    pub identity: Identity,
    /// Changes when what it says does.
    pub update_key: String,
    /// The key that an earlier release gave this text, if that is another.
    #[serde(skip)]
    pub former_key: Option<String>,
    /// Changes when where it stands does.
    pub state_key: String,
    /// A login, or a check's name.
    pub author: Text,
    /// Whether it still stands.
    pub lifecycle: Lifecycle,
    /// A hint at what it asks for.
    pub kind: FeedbackKind,
    /// It belongs in the queue.
    pub actionable: bool,
    /// Only a push has answered it, and that push may have been for something else.
    #[serde(skip)]
    pub is_pushed_over: bool,
    /// The file that it is about.
    pub path: Option<Text>,
    /// The line that it is about.
    pub line: Option<u64>,
    /// Its link.
    pub url: String,
    /// The id that a reply goes to. An annotation takes none.
    pub reply_to: Option<u64>,
    /// Its text, unless a stranger wrote it.
    pub body: Option<Text>,
    /// When it was written.
    pub written_at: Timestamp,
}

impl Record {
    /// Whether whoever has read it at all has read this text. An annotation's changes leave no trace.
    pub fn has_had_one_text(&self, snapshot: &Snapshot) -> bool {
        snapshot.comments.iter().any(|comment| comment.edited_at.is_none() && comment.url(&snapshot.pr) == self.url)
    }
}

/// The records among a PR's remarks. Muted authors and empty review wrappers make none.
pub fn comment_records(pr: &PrRef, recipient: &Recipient<'_>) -> Vec<Record> {
    let says_something = |comment: &&Comment| {
        !comment.body_digest.is_empty() || comment.review_state.is_some() || comment.lifecycle == Lifecycle::Dismissed
    };
    let heard = recipient.comments.iter().filter(|comment| !comment.author.is_in(&recipient.settings.notify.muted));
    heard.filter(says_something).map(|comment| record(pr, comment, recipient)).collect()
}

fn record(pr: &PrRef, comment: &Comment, recipient: &Recipient<'_>) -> Record {
    let Standing { kind, answer } = Standing::of(comment, recipient);
    // Each session's queue remembers its own acks.
    let is_open = matches!(answer, None | Some(Answer::Ack));
    let state_key = match comment.lifecycle {
        lifecycle if lifecycle.stands() && !kind.is_queued() => "noted",
        lifecycle if lifecycle.stands() && !is_open => "answered",
        lifecycle => lifecycle.name(),
    };
    Record {
        identity: Identity::of(pr, comment),
        update_key: update_key(comment.text_key()),
        former_key: former_key(comment),
        state_key: state_key.to_owned(),
        author: comment.author.login.clone(),
        lifecycle: comment.lifecycle,
        kind,
        actionable: kind.is_queued() && is_open,
        is_pushed_over: kind.is_queued() && answer == Some(Answer::Push),
        path: comment.thread.as_ref().map(|thread| thread.path.clone()),
        line: comment.thread.as_ref().and_then(|thread| thread.line),
        url: comment.url(pr),
        reply_to: Some(comment.reply_id()),
        body: comment.body.clone(),
        written_at: comment.published_at,
    }
}

const KEY_CHARS: usize = 16;

fn update_key(digest: &str) -> String {
    digest.get(..KEY_CHARS).unwrap_or("empty").to_owned()
}

fn former_key(comment: &Comment) -> Option<String> {
    let of_bot = comment.reading.as_ref().filter(|reading| reading.finding_key.is_some());
    of_bot.map(|reading| update_key(&reading.visible_key))
}
