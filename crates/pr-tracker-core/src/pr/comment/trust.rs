//! Whose text is kept.

use std::time::Duration;

use super::{Author, AuthorTrust, Comment, Says, Source};
use crate::pr::bots;
use crate::settings::Settings;

/// A slash command names no bot, so only what soon follows it is taken for its answer.
const COMMAND_ANSWER_TIME: Duration = Duration::from_mins(10);

/// The login that every workflow writes under.
const WORKFLOWS: &str = "github-actions";

impl Author {
    /// What this author is to us, on a PR whose review was ever requested of `requested`.
    pub fn trust(&self, private: bool, requested: &[String], settings: &Settings) -> AuthorTrust {
        let listed = self.is_in(&settings.notify.trusted);
        let has_standing = self.is_insider || private || listed || self.is_in(requested);
        // An app was installed by someone with a standing. A plain account need not have been invited at all.
        let is_plain_reporter = !self.is_in(&settings.notify.bots)
            && bots::known(&self.login).is_some_and(|bot| bot.has_plain_account(&self.login) && !bot.is_reviewer());
        match self {
            Self { is_viewer: true, .. } => AuthorTrust::Viewer,
            Self { is_bot: true, .. } if listed => AuthorTrust::TrustedBot,
            Self { is_bot: true, .. } if has_standing || !is_plain_reporter => AuthorTrust::Bot,
            _ if has_standing => AuthorTrust::Collaborator,
            _ => AuthorTrust::Outsider,
        }
    }
}

/// Gives each comment its trust, and drops strangers' text. A bot's answer to a stranger is a stranger's text.
/// `opener` opened the PR.
pub(crate) fn weigh(comments: &mut [Comment], opener: &Author, trust_of: impl Fn(&Author) -> AuthorTrust) {
    for comment in comments.iter_mut() {
        comment.trust = trust_of(&comment.author);
        comment.prompted_by.take_if(|asker| trust_of(asker) != AuthorTrust::Outsider);
    }
    let is_stranger = |comment: &&Comment| comment.trust == AuthorTrust::Outsider && !comment.author.is_bot;
    let strangers: Vec<&Comment> = comments.iter().filter(is_stranger).collect();
    let opener = Some(opener).filter(|opener| trust_of(opener) == AuthorTrust::Outsider);
    let asker = |comment: &Comment| {
        let may_answer = comment.author.is_bot && comment.prompted_by.is_none();
        let answered = (may_answer && !strangers.is_empty()).then(|| stranger_behind(comment, &strangers, comments));
        answered.flatten().or_else(|| stranger_echoed(comment, &strangers, opener)).cloned()
    };
    let askers: Vec<Option<Author>> = comments.iter().map(asker).collect();
    for (comment, asker) in comments.iter_mut().zip(askers) {
        comment.prompted_by = comment.prompted_by.take().or(asker);
        if comment.prompted_by.is_some() {
            comment.trust = AuthorTrust::Outsider;
        }
        comment.body.take_if(|_| comment.trust == AuthorTrust::Outsider);
        comment.reading.iter_mut().for_each(|reading| (reading.mentions, reading.is_command) = Default::default());
    }
}

/// A stranger who wrote on the PR, or opened it, before a workflow wrote outside the threads. Any workflow may repeat
/// their text with no sign of it, so it is heard only if the user trusts it.
fn stranger_echoed<'a>(echo: &Comment, strangers: &[&'a Comment], opener: Option<&'a Author>) -> Option<&'a Author> {
    let is_workflow = echo.trust == AuthorTrust::Bot && *echo.author.login == *WORKFLOWS && echo.thread.is_none();
    let earlier = strangers.iter().filter(|stranger| stranger.published_at <= echo.changed_at());
    earlier.map(|stranger| &stranger.author).chain(opener).next().filter(|_| is_workflow)
}

/// The stranger whom a bot mentions, who wrote before it in its thread, or whose call it is the first to follow.
fn stranger_behind<'a>(answer: &Comment, strangers: &[&'a Comment], all: &'a [Comment]) -> Option<&'a Author> {
    let addressed = strangers.iter().copied().find(|stranger| {
        stranger.author.is_in(mentions(answer)) || stranger.shares_thread_with(answer) && stranger.precedes(answer)
    });
    let bot = &answer.author.login;
    let is_its_name = |name: &String| {
        name.eq_ignore_ascii_case(bot)
            || bots::called(name).zip(bots::known(bot)).is_some_and(|(a, b)| a.logins().eq(b.logins()))
    };
    let caller = || {
        // A call in a review's body is answered in the conversation.
        let is_beside = |other: &&Comment| {
            other.source == answer.source || answer.source == Source::Conversation && other.thread.is_none()
        };
        let is_command = |other: &Comment| {
            other.reading.as_ref().is_some_and(|reading| reading.is_command)
                && other.trust == AuthorTrust::Outsider
                && answer.published_at.since(other.published_at) <= COMMAND_ANSWER_TIME
        };
        let exchange = all.iter().filter(is_beside).filter(|other| other.precedes(answer)).filter(|other| {
            // A placeholder is not yet the answer.
            other.author.login == *bot && other.source == answer.source && other.says() != Says::Reviewing
                || other.author.login != *bot && (mentions(other).iter().any(is_its_name) || is_command(other))
        });
        let last = exchange.max_by_key(|other| (other.published_at, other.number));
        last.filter(|call| call.trust == AuthorTrust::Outsider && !call.author.is_bot)
    };
    addressed.or_else(|| answer.thread.is_none().then(caller).flatten()).map(|comment| &comment.author)
}

fn mentions(comment: &Comment) -> &[String] {
    comment.reading.as_ref().map_or(&[], |reading| &reading.mentions)
}
