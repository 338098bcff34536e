//! Where a PR's feedback stands: what is unanswered, and who is being waited for.

mod identity;
mod kind;

use std::time::Duration;

pub use self::identity::{Identity, Origin};
pub use self::kind::FeedbackKind;
use crate::base::time::Timestamp;
use crate::pr::comment::{AuthorTrust, Comment, Recipient, Relevance, ReviewState, Says, SessionAnswer, Source};
use crate::pr::snapshot::Snapshot;
use crate::settings::Settings;

/// A bot that crashes leaves its placeholder behind.
const LONGEST_REVIEW: Duration = Duration::from_mins(20);

/// What answered a piece of feedback.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    /// It was resolved, hidden or dismissed.
    Resolve,
    /// Its author approved in a later review.
    Approval,
    /// A reply from a session or the user, or a bot's word that its finding is addressed.
    Reply,
    /// A push from a session that had heard it.
    Push,
    /// `feedback ack`.
    Ack,
}

/// What a comment asks for, and whether it has had it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Standing {
    /// What its text asks for. An answer does not change it.
    pub kind: FeedbackKind,
    /// What answered it, if it is feedback.
    pub answer: Option<Answer>,
}

impl Standing {
    /// Where `comment` stands for `recipient`.
    pub fn of(comment: &Comment, recipient: &Recipient<'_>) -> Self {
        let as_written = comment.relevance_as_written(recipient);
        let counts = matches!(as_written, Relevance::Feedback | Relevance::Replied) || is_lone_veto(comment, recipient);
        let answer = match comment.answer {
            _ if !counts => None,
            _ if !comment.lifecycle.stands() => Some(Answer::Resolve),
            _ if is_approved_since(comment, recipient.comments) => Some(Answer::Approval),
            _ if as_written == Relevance::Replied || comment.has_reply(recipient) => Some(Answer::Reply),
            Some(SessionAnswer::Reply) => Some(Answer::Reply),
            Some(SessionAnswer::Push) => Some(Answer::Push),
            Some(SessionAnswer::Ack) => Some(Answer::Ack),
            Some(SessionAnswer::Pushing { .. }) | None => None,
        };
        Self { kind: FeedbackKind::of(comment, counts), answer }
    }

    /// Whether it asks for something and has had no answer.
    fn is_unanswered(self) -> bool {
        self.kind.is_queued() && self.answer.is_none()
    }
}

/// The feedback on a PR that is still unanswered, whether or not it woke anyone. `followers` are its sessions.
pub fn unanswered<'a>(snapshot: &'a Snapshot, followers: &[String], settings: &Settings) -> Vec<&'a Comment> {
    let recipient = Recipient { session: None, followers, comments: &snapshot.comments, settings };
    let open = snapshot.comments.iter().filter(|comment| Standing::of(comment, &recipient).is_unanswered());
    // The user's answer to a reviewer wakes, in case it is meant for the agent, but needs no answer of its own.
    open.filter(|comment| !comment.is_plain_reply(&snapshot.comments)).collect()
}

/// Whether another person's request was answered, and they have neither resolved it nor approved.
pub fn awaits_reviewer(snapshot: &Snapshot, followers: &[String], settings: &Settings) -> bool {
    let recipient = Recipient { session: None, followers, comments: &snapshot.comments, settings };
    snapshot.comments.iter().filter(|comment| comment.trust == AuthorTrust::Collaborator).any(|comment| {
        let Standing { kind, answer } = Standing::of(comment, &recipient);
        // Nothing resolves a comment outside a thread, and a question or a nit there holds nobody to an approval.
        let is_request = if comment.thread.is_some() { kind.is_queued() } else { kind <= FeedbackKind::Request };
        is_request
            && matches!(answer, Some(Answer::Reply | Answer::Push | Answer::Ack))
            && !came_with_approval(comment, &snapshot.comments)
    })
}

/// Whether a bot has said in the 20 minutes before `now` that it is reviewing, and has not posted that review.
pub fn is_bot_reviewing(comments: &[Comment], settings: &Settings, now: Timestamp) -> bool {
    let of_bots =
        || comments.iter().filter(|comment| matches!(comment.trust, AuthorTrust::Bot | AuthorTrust::TrustedBot));
    of_bots().filter(|comment| comment.says() == Says::Reviewing).any(|placeholder| {
        let is_its_result = |other: &Comment| {
            other.author.login == placeholder.author.login
                && other.published_at >= placeholder.changed_at()
                && (other.says() == Says::Request
                    || other.source == Source::ReviewSummary && other.says() == Says::Report)
        };
        placeholder.lifecycle.stands()
            && now.since(placeholder.changed_at()) < LONGEST_REVIEW
            && !placeholder.author.is_in(&settings.notify.muted)
            && !of_bots().any(is_its_result)
    })
}

/// Marks the feedback that a session has `heard` as answered. Returns whether there was any.
pub fn answer(comments: &mut [Comment], answer: &SessionAnswer, heard: impl Fn(&Comment) -> bool) -> bool {
    let is_open = |comment: &Comment| match comment.answer {
        None | Some(SessionAnswer::Pushing { .. }) => true,
        // The feedback queue goes by its own memory of an ack, so a push or reply says more.
        Some(SessionAnswer::Ack) => matches!(answer, SessionAnswer::Push | SessionAnswer::Reply),
        Some(_) => false,
    };
    let asks = |comment: &Comment| comment.lifecycle.stands() && comment.says() == Says::Request;
    let answered = comments.iter_mut().filter(|comment| asks(comment) && is_open(comment) && heard(comment));
    answered.map(|comment| comment.answer = Some(answer.clone())).count() > 0
}

/// Whether its author approved in a later review than the one that it is part of.
pub(crate) fn is_approved_since(comment: &Comment, comments: &[Comment]) -> bool {
    approvals_by_author(comment, comments).any(|approval| {
        approval.id != comment.id
            && Some(&approval.id) != comment.review.as_ref()
            && approval.published_at >= comment.changed_at()
    })
}

fn came_with_approval(comment: &Comment, comments: &[Comment]) -> bool {
    approvals_by_author(comment, comments)
        .any(|approval| approval.id == comment.id || Some(&approval.id) == comment.review.as_ref())
}

fn approvals_by_author<'a>(comment: &'a Comment, comments: &'a [Comment]) -> impl Iterator<Item = &'a Comment> {
    comments
        .iter()
        .filter(|other| other.review_state == Some(ReviewState::Approved) && other.author.login == comment.author.login)
}

/// A colleague's change request with no text and no inline comment: nothing else would stand for it.
fn is_lone_veto(review: &Comment, recipient: &Recipient<'_>) -> bool {
    review.review_state == Some(ReviewState::ChangesRequested)
        && review.body_digest.is_empty()
        && review.trust == AuthorTrust::Collaborator
        && !review.author.is_in(&recipient.settings.notify.muted)
        && !recipient.comments.iter().any(|other| other.review.as_ref() == Some(&review.id))
}
