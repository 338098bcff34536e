//! The feedback queue: everything written on a PR as records, and which of them a session has yet to judge.

mod annotation;
mod kind;
mod outcome;
mod queue;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use self::annotation::{Annotation, Level, annotation_records};
pub use self::kind::FeedbackKind;
pub use self::outcome::Outcome;
pub use self::queue::{Change, Entry, Inventory, Mode, Pace, Queued, Seen, Streak, Tick, TickState, Transition, tick};
use crate::base::text::Text;
use crate::base::time::Timestamp;
use crate::pr::comment::{AuthorTrust, Comment, Lifecycle, Recipient, Relevance, ReviewState, Source, body_digest};
use crate::pr::snapshot::Snapshot;
use crate::reference::{PrRef, Repo};

/// How much of a body a list or a tick gives. Twenty of them must fit in one tool result.
pub const EXCERPT_CHARS: usize = 1000;
/// More than GitHub takes in a comment.
pub const WHOLE_CHARS: usize = 262_144;

/// Where on a PR something was written. Each can fail to be read by itself.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema), schemars(rename = "FeedbackSource"))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Origin {
    /// A thread on the diff.
    InlineReview,
    /// A review's own text.
    ReviewSummary,
    /// The conversation tab.
    #[default]
    Conversation,
    /// A check's note on a line. Only the feedback queue has these.
    CheckAnnotation,
}

#[doc(hidden)]
impl Origin {
    /// All four.
    pub const ALL: [Self; 4] = [Self::InlineReview, Self::ReviewSummary, Self::Conversation, Self::CheckAnnotation];

    /// The name used in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::InlineReview => "inline_review",
            Self::ReviewSummary => "review_summary",
            Self::Conversation => "conversation",
            Self::CheckAnnotation => "check_annotation",
        }
    }

    /// The source of its remarks; annotations have none.
    pub fn source(self) -> Option<Source> {
        [Source::InlineReview, Source::ReviewSummary, Source::Conversation].into_iter().find(|&s| Self::from(s) == self)
    }

    fn tag(self) -> &'static str {
        match self {
            Self::InlineReview => "inline",
            Self::ReviewSummary => "review",
            Self::Conversation => "comment",
            Self::CheckAnnotation => "check",
        }
    }
}

#[doc(hidden)]
impl From<Source> for Origin {
    fn from(source: Source) -> Self {
        match source {
            Source::InlineReview => Self::InlineReview,
            Source::ReviewSummary => Self::ReviewSummary,
            Source::Conversation => Self::Conversation,
        }
    }
}

/// Names one record, as `acme/web/7/inline/123`. It holds its PR, so that it can be looked up with no state,
/// and nothing that a shell would expand.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    /// The PR.
    pub pr: PrRef,
    /// The source.
    pub origin: Origin,
    id: String,
}

impl Identity {
    /// Reads what `to_string` wrote.
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.trim().rsplitn(4, '/');
        let (id, tag, number, repo) = (parts.next()?, parts.next()?, parts.next()?, parts.next()?);
        let origin = Origin::ALL.into_iter().find(|origin| origin.tag() == tag)?;
        let pr = Repo::parse(repo)?.pull(number.parse().ok()?)?;
        let is_id = (1..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
        is_id.then(|| Self { pr, origin, id: id.to_owned() })
    }

    /// The part that tells it from the PR's other records, which a rename leaves alone.
    pub fn within_pr(&self) -> String {
        format!("{}/{}", self.origin.tag(), self.id)
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}", self.pr.repo(), self.pr.number(), self.within_pr())
    }
}

/// One comment, review, inline comment or annotation, as one session sees it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// Which record it is.
    pub identity: Identity,
    /// Changes when what it says does.
    pub update_key: String,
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
    // A kind describes the text, so it is the same once the thread is resolved or answered.
    let as_written = Comment { lifecycle: Lifecycle::Active, ..comment.clone() };
    let counts = as_written.relevance(&Recipient { comments: &[], ..*recipient }) == Relevance::Feedback
        || is_lone_veto(comment, recipient);
    let kind = FeedbackKind::of(comment, counts);
    let is_open = comment.relevance(recipient) == Relevance::Feedback || comment.body_digest.is_empty();
    let state_key = match comment.lifecycle {
        lifecycle if lifecycle.stands() && !kind.is_queued() => "noted",
        lifecycle if lifecycle.stands() && !is_open => "answered",
        lifecycle => lifecycle.name(),
    };
    // Bots rewrite markers that nobody sees, and that is no edit. A cut body can only go by the whole.
    let visible = comment.body.as_ref().filter(|body| !body.is_cut());
    let update_key = visible.map_or_else(|| comment.body_digest.clone(), |body| body_digest(body));
    Record {
        identity: Identity { pr: pr.clone(), origin: comment.source.into(), id: comment.number.to_string() },
        update_key: update_key.get(..KEY_CHARS).unwrap_or("empty").to_owned(),
        state_key: state_key.to_owned(),
        author: comment.author.login.clone(),
        lifecycle: comment.lifecycle,
        kind,
        actionable: comment.lifecycle.stands() && kind.is_queued() && is_open,
        path: comment.thread.as_ref().map(|thread| thread.path.clone()),
        line: comment.thread.as_ref().and_then(|thread| thread.line),
        url: comment.url(pr),
        reply_to: Some(comment.reply_id()),
        body: comment.body.clone(),
        written_at: comment.published_at,
    }
}

const KEY_CHARS: usize = 16;

/// A colleague's change request with no text and no inline comment: nothing else in the queue would show it.
fn is_lone_veto(review: &Comment, recipient: &Recipient<'_>) -> bool {
    review.review_state == Some(ReviewState::ChangesRequested)
        && review.body_digest.is_empty()
        && review.trust == AuthorTrust::Collaborator
        && !recipient.comments.iter().any(|other| other.review.as_ref() == Some(&review.id))
}
