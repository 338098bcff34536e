//! Whose words count, and which replies settle them.

use super::{AuthorTrust, Comment, ReviewState, Says};
use crate::pr::chatter::{may_ask, only_explains};
use crate::settings::Settings;

/// What a remark is to one session.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Relevance {
    /// Something to act on.
    Feedback,
    /// It was feedback, and has had a reply.
    Replied,
    /// Worth one line.
    Note,
    /// Never told, for this reason.
    Suppressed(&'static str),
    /// Not a remark that stands: resolved, hidden, or an empty wrapper.
    Nothing,
}

/// The session that reads a remark, and what else is on the PR.
#[derive(Debug, Clone, Copy)]
pub struct Recipient<'a> {
    /// The session, if there is one.
    pub session: Option<&'a str>,
    /// Every session that follows the PR.
    pub followers: &'a [String],
    /// Every remark on the PR, in GitHub's order within each source.
    pub comments: &'a [Comment],
    /// The settings.
    pub settings: &'a Settings,
}

impl Comment {
    /// What it is to `recipient` now.
    pub fn relevance(&self, recipient: &Recipient<'_>) -> Relevance {
        match self.relevance_as_written(recipient) {
            _ if !self.lifecycle.stands() => Relevance::Nothing,
            Relevance::Feedback if self.has_reply(recipient) => Relevance::Replied,
            relevance => relevance,
        }
    }

    /// Applies the table of whose words count. The first row that fits decides.
    pub(crate) fn relevance_as_written(&self, recipient: &Recipient<'_>) -> Relevance {
        // A stranger's or a bot's verdict may raise no `review_changed`, so it counts here even with no text.
        let is_bare_review = self.review_state.is_some()
            && (matches!(self.trust, AuthorTrust::Bot | AuthorTrust::Outsider)
                || self.author.is_bot && self.review_state == Some(ReviewState::ChangesRequested));
        if self.body_digest.is_empty() && !is_bare_review {
            return Relevance::Nothing;
        }
        if self.author.is_in(&recipient.settings.notify.muted) {
            return Relevance::Suppressed("its author is in notify.muted");
        }
        match (&self.posted_by, self.trust) {
            (Some(poster), _) if recipient.session == Some(poster) => Relevance::Suppressed("this session posted it"),
            (Some(poster), _) if recipient.followers.contains(poster) => Relevance::Note,
            (_, AuthorTrust::Outsider) => Relevance::Note,
            (None, AuthorTrust::Viewer) if self.signed => Relevance::Suppressed("it carries an agent's signature"),
            _ => match self.says() {
                Says::Request if self.explains_to_reviewer(recipient.comments) => Relevance::Note,
                Says::Request => Relevance::Feedback,
                // The bot has edited its finding to say so.
                Says::Addressed if self.opens_thread() => Relevance::Replied,
                // All of it is hidden, as a bot's marker is.
                _ if self.review_state.is_none() && self.body.as_deref() == Some("") => Relevance::Nothing,
                _ => Relevance::Note,
            },
        }
    }

    /// Whether an agent or the user has replied to it, or the bot that wrote it has since given way.
    pub(crate) fn has_reply(&self, recipient: &Recipient<'_>) -> bool {
        let is_later = |reply: &&Comment| (reply.published_at, reply.number) > (self.changed_at(), self.number);
        let is_beside = |reply: &&Comment| reply.thread_id() == self.thread_id();
        recipient.comments.iter().filter(is_later).filter(is_beside).any(|reply| {
            let is_agents = match &reply.posted_by {
                Some(poster) => recipient.session == Some(poster) || recipient.followers.contains(poster),
                None => reply.trust == AuthorTrust::Viewer && reply.signed,
            };
            let is_users = reply.trust == AuthorTrust::Viewer && self.trust != AuthorTrust::Viewer;
            let is_retraction = self.author.is_bot && reply.author.login == self.author.login && reply.body.is_some();
            match self.thread {
                Some(_) if is_agents => true,
                Some(_) if is_retraction => reply.says() == Says::Addressed,
                _ if !is_agents && !is_users => false,
                _ => match reply.says() {
                    // The user's "+1" seconds a request, and a command to a bot says nothing of its findings.
                    Says::Assent => is_agents && !self.author.is_bot && self.is_addressed_in(reply),
                    Says::Request if self.thread.is_some() => true,
                    _ if reply.explains_to_reviewer(recipient.comments)
                        && reply.follows(recipient.comments) == Some(self) =>
                    {
                        true
                    }
                    // A report of progress says nothing about a comment that it does not name or quote.
                    _ => self.is_addressed_in(reply),
                },
            }
        })
    }

    /// Whether it is the user's reply to a colleague in a thread, with no sign of a request for the agent.
    pub(crate) fn is_plain_reply(&self, comments: &[Self]) -> bool {
        self.trust == AuthorTrust::Viewer
            && self.thread.is_some()
            && self.body.as_deref().is_some_and(|body| !may_ask(body))
            && self.follows(comments).is_some_and(|asked| asked.trust == AuthorTrust::Collaborator)
    }

    fn explains_to_reviewer(&self, comments: &[Self]) -> bool {
        self.trust == AuthorTrust::Viewer
            && self.body.as_deref().is_some_and(only_explains)
            && self.follows(comments).is_some_and(|asked| asked.trust != AuthorTrust::Viewer)
    }

    /// The last request before it, in its thread or else outside the threads.
    fn follows<'a>(&self, comments: &'a [Self]) -> Option<&'a Self> {
        let before = comments.iter().filter(|other| other.thread_id() == self.thread_id() && other.precedes(self));
        let requests = before.filter(|other| other.says() == Says::Request);
        requests.max_by_key(|other| (other.published_at, other.number))
    }

    fn is_addressed_in(&self, reply: &Self) -> bool {
        let reply = reply.body.as_deref().unwrap_or_default();
        let mention = format!("@{}", self.author.login);
        let mut words = reply.split(|c: char| !(c.is_alphanumeric() || "@-_".contains(c)));
        let mut quoted = reply.lines().filter_map(|line| line.strip_prefix('>')).map(str::trim);
        words.any(|word| word.eq_ignore_ascii_case(&mention))
            || quoted.any(|line| line.len() >= 8 && self.body.as_ref().is_some_and(|body| body.contains(line)))
    }
}
