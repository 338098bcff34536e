//! Comments, reviews and inline comments, and whose words count.

use serde::{Deserialize, Serialize};

use crate::base::digest::digest;
use crate::base::text::Text;
use crate::base::time::Timestamp;
use crate::reference::PrRef;
use crate::settings::Settings;

const MAX_BODY_CHARS: usize = 8000;

/// Where on a PR something was written.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// The conversation tab.
    #[default]
    Conversation,
    /// A review's own text.
    ReviewSummary,
    /// A thread on the diff.
    InlineReview,
}

/// Whether a remark still stands.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lifecycle {
    /// It does.
    #[default]
    Active,
    /// Its thread was resolved.
    Resolved,
    /// The line it is about has changed. That answers nothing.
    Outdated,
    /// It was minimised.
    Hidden,
    /// The review was dismissed.
    Dismissed,
}

impl Lifecycle {
    /// Whether nobody has resolved, hidden or dismissed it.
    pub fn stands(self) -> bool {
        matches!(self, Self::Active | Self::Outdated)
    }

    /// The name used in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Resolved => "resolved",
            Self::Outdated => "outdated",
            Self::Hidden => "hidden",
            Self::Dismissed => "dismissed",
        }
    }
}

/// A review's verdict.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReviewState {
    /// Approved.
    Approved,
    /// Changes requested.
    ChangesRequested,
}

/// What an author is to us.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AuthorTrust {
    /// The login whose token we use.
    #[serde(rename = "user")]
    Viewer,
    /// A person with a standing in the repository or on this PR.
    #[serde(rename = "colleague")]
    Collaborator,
    /// A bot in `notify.trusted`.
    TrustedBot,
    /// Any other bot.
    Bot,
    /// Anyone else. Their text is never kept.
    #[default]
    #[serde(rename = "stranger")]
    Outsider,
}

/// Who wrote something, as GitHub describes them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Author {
    /// The login, without `[bot]`; `ghost` for a deleted account.
    pub login: Text,
    /// It is an app.
    pub is_bot: bool,
    /// It is the login whose token we use.
    pub is_viewer: bool,
    /// It is an owner, member or collaborator, or can push.
    pub is_insider: bool,
}

impl Author {
    /// Whether this login is in a list from the settings.
    pub fn is_in(&self, logins: &[String]) -> bool {
        logins.iter().any(|login| login.eq_ignore_ascii_case(&self.login))
    }

    /// What this author is to us, on a PR whose review was ever requested of `requested`.
    pub fn trust(&self, private: bool, requested: &[String], settings: &Settings) -> AuthorTrust {
        let listed = self.is_in(&settings.notify.trusted);
        match self {
            Self { is_viewer: true, .. } => AuthorTrust::Viewer,
            Self { is_bot: true, .. } if listed => AuthorTrust::TrustedBot,
            Self { is_bot: true, .. } => AuthorTrust::Bot,
            _ if self.is_insider || private || listed || self.is_in(requested) => AuthorTrust::Collaborator,
            _ => AuthorTrust::Outsider,
        }
    }
}

/// The inline thread that a comment is in.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Thread {
    /// The thread's node id.
    pub id: String,
    /// The file.
    pub path: Text,
    /// The line, if it is about one.
    pub line: Option<u64>,
    /// The id of the comment that opened it, which is the one that GitHub takes replies to.
    pub opener: u64,
}

/// A comment, review or inline comment. Unsent drafts never become one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Comment {
    /// The node id.
    pub id: String,
    /// The id in links and in the REST API.
    pub number: u64,
    /// Where it was written.
    pub source: Source,
    /// Who wrote it.
    pub author: Author,
    /// What they are to us.
    #[serde(rename = "voice")]
    pub trust: AuthorTrust,
    /// The text; `None` for a stranger's.
    pub body: Option<Text>,
    /// Stands for the text as it was posted; empty if there is none.
    pub body_digest: String,
    /// The text carries an agent's signature.
    pub signed: bool,
    /// When others could first see it.
    pub published_at: Timestamp,
    /// When it was last edited.
    pub edited_at: Option<Timestamp>,
    /// Whether it still stands.
    pub lifecycle: Lifecycle,
    /// A review's verdict.
    #[serde(rename = "verdict")]
    pub review_state: Option<ReviewState>,
    /// The node id of the review that an inline comment is part of.
    pub review: Option<String>,
    /// An inline comment's thread.
    pub thread: Option<Thread>,
    /// The session that a hook saw post it.
    pub posted_by: Option<String>,
}

/// Stands for a body in a way that survives what GitHub does to white space. Empty for an empty body.
pub fn body_digest(raw: &str) -> String {
    let words = raw.split_whitespace().collect::<Vec<_>>().join(" ");
    if words.is_empty() { words } else { digest(&words) }
}

/// Whether `raw` carries one of the signatures. A quoted one is someone answering the agent, and does not count.
pub fn is_signed(raw: &str, signatures: &[String]) -> bool {
    let mut own_lines = raw.lines().filter(|line| !line.trim_start().starts_with('>'));
    own_lines.any(|line| signatures.iter().any(|signature| line.contains(signature.as_str())))
}

/// A body as a reader of the page sees it, cleaned and bounded.
pub fn visible_body(raw: &str) -> Text {
    visible_up_to(raw, MAX_BODY_CHARS)
}

/// As [`visible_body`], with another bound.
pub fn visible_up_to(raw: &str, max_chars: usize) -> Text {
    let mut pieces = raw.split("<!--");
    let mut shown = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once("-->") {
            Some((_, after)) => shown.push_str(after),
            None => shown.extend(["<!--", piece]),
        }
    }
    Text::block(shown.trim(), max_chars)
}

/// What a remark is to one session.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Relevance {
    /// Something to act on.
    Feedback,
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
    /// Fills in everything that comes from the text as it was posted.
    pub fn with_body(self, raw: &str, settings: &Settings) -> Self {
        let signed = is_signed(raw, &settings.notify.signatures);
        Self { body: Some(visible_body(raw)), body_digest: body_digest(raw), signed, ..self }
    }

    /// Its link, built from ids so that nothing GitHub sent can bend it.
    pub fn url(&self, pr: &PrRef) -> String {
        let anchor = match self.source {
            Source::Conversation => "issuecomment-",
            Source::ReviewSummary => "pullrequestreview-",
            Source::InlineReview => "discussion_r",
        };
        format!("{}#{anchor}{}", pr.url(), self.number)
    }

    /// The id that a reply goes to.
    pub fn reply_id(&self) -> u64 {
        self.thread.as_ref().map_or(self.number, |thread| thread.opener)
    }

    /// When it was last written to.
    pub fn changed_at(&self) -> Timestamp {
        self.edited_at.map_or(self.published_at, |edited| edited.max(self.published_at))
    }

    /// Applies the table of whose words count. The first row that fits decides.
    pub fn relevance(&self, recipient: &Recipient<'_>) -> Relevance {
        let is_bot_finding = self.review_state == Some(ReviewState::ChangesRequested)
            || self.thread.as_ref().is_some_and(|t| t.opener == self.number);
        let is_bare_review = self.review_state.is_some()
            && (matches!(self.trust, AuthorTrust::Bot | AuthorTrust::Outsider) || self.author.is_bot && is_bot_finding);
        if !self.lifecycle.stands() || self.body_digest.is_empty() && !is_bare_review {
            return Relevance::Nothing;
        }
        if self.author.is_in(&recipient.settings.notify.muted) {
            return Relevance::Suppressed("its author is in notify.muted");
        }
        match (&self.posted_by, self.trust) {
            (Some(poster), _) if recipient.session == Some(poster) => Relevance::Suppressed("this session posted it"),
            (Some(poster), _) if recipient.followers.contains(poster) => Relevance::Note,
            (_, AuthorTrust::Outsider) => Relevance::Note,
            (Some(_), _) => Relevance::Feedback,
            (None, AuthorTrust::Viewer) if self.signed => Relevance::Suppressed("it carries an agent's signature"),
            (None, AuthorTrust::TrustedBot) => Relevance::Feedback,
            (None, AuthorTrust::Bot) if is_bot_finding => Relevance::Feedback,
            (None, AuthorTrust::Bot) => Relevance::Note,
            _ if self.body.as_deref().is_some_and(is_acknowledgement) || self.is_answered(recipient) => Relevance::Note,
            _ => Relevance::Feedback,
        }
    }

    /// In a thread any later word from the session answers it. Elsewhere the reply must name or quote it,
    /// since an agent's progress report says nothing about a comment that it has not seen.
    fn is_answered(&self, recipient: &Recipient<'_>) -> bool {
        let is_ours = |reply: &&Comment| match &reply.posted_by {
            Some(poster) => recipient.session == Some(poster),
            None => reply.trust == AuthorTrust::Viewer && reply.signed,
        };
        let is_later = |reply: &&Comment| (reply.published_at, reply.number) > (self.changed_at(), self.number);
        recipient.comments.iter().filter(is_ours).filter(is_later).any(|reply| match (&self.thread, &reply.thread) {
            (Some(ours), Some(theirs)) => ours.id == theirs.id,
            (None, None) => reply.body.as_deref().is_some_and(|body| self.is_addressed_in(body)),
            _ => false,
        })
    }

    fn is_addressed_in(&self, reply: &str) -> bool {
        let mention = format!("@{}", self.author.login);
        let mut words = reply.split(|c: char| !(c.is_alphanumeric() || "@-_".contains(c)));
        let mut quoted = reply.lines().filter_map(|line| line.strip_prefix('>')).map(str::trim);
        words.any(|word| word.eq_ignore_ascii_case(&mention))
            || quoted.any(|line| line.len() >= 8 && self.body.as_ref().is_some_and(|body| body.contains(line)))
    }
}

/// Whether a body says nothing but thanks or assent.
fn is_acknowledgement(body: &str) -> bool {
    const PHRASES: &[&str] = &[
        "looks good to me",
        "looks good",
        "looks great",
        "sounds good",
        "makes sense",
        "thank you",
        "thanks a lot",
        "many thanks",
        "good job",
        "great job",
        "good work",
        "great work",
        "nice work",
        "nice one",
        "well done",
        "ship it",
        "got it",
        "thanks",
        "thx",
        "ty",
        "lgtm",
        "sgtm",
        "approved",
        "nice",
        "great",
        "perfect",
        "awesome",
        "cool",
        "okay",
        "ok",
        "ack",
        "cheers",
        "+1",
    ];
    if body.contains('?') {
        return false;
    }
    let body = body.to_lowercase();
    let is_decoration =
        |word: &str| word.starts_with('@') || word.len() > 2 && word.starts_with(':') && word.ends_with(':');
    let words = body
        .split_whitespace()
        .filter(|word| !is_decoration(word))
        .flat_map(|word| word.split(|c: char| !c.is_alphanumeric() && c != '+'))
        .filter(|word| !word.is_empty());
    let spaced: String = words.flat_map(|word| [word, " "]).collect();
    let mut rest = spaced.as_str();
    while let Some(after) = PHRASES.iter().find_map(|phrase| rest.strip_prefix(phrase)?.strip_prefix(' ')) {
        rest = after;
    }
    rest.is_empty()
}
