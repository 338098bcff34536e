//! Comments, reviews and inline comments, and whose words count.

mod answer;
mod reading;
mod relevance;
mod trust;

use serde::{Deserialize, Serialize};

pub use self::answer::SessionAnswer;
pub(super) use self::answer::carry_over;
pub use self::reading::{Reading, Says};
pub use self::relevance::{Recipient, Relevance};
pub(super) use self::trust::weigh;
use crate::base::digest::digest;
use crate::base::text::Text;
use crate::base::time::Timestamp;
use crate::reference::PrRef;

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
    /// It is an app, or a plain account that we know or are told is a bot.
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
    /// The text as it is quoted; `None` for a stranger's.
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
    /// What its text amounts to; `None` if an earlier release stored it.
    pub reading: Option<Reading>,
    /// The stranger whom this bot answers. It is kept, since they could delete what they wrote.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompted_by: Option<Author>,
    /// What a session did once it had heard this text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<SessionAnswer>,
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

impl Comment {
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

    /// Whether it was published before `other`. GitHub's times have whole seconds, so ids break a tie.
    pub fn precedes(&self, other: &Self) -> bool {
        (self.published_at, self.number) < (other.published_at, other.number)
    }

    /// Whether it says something outside the threads, beyond thanks or a command to a bot.
    pub fn is_general_reply(&self) -> bool {
        self.thread.is_none() && self.says() != Says::Assent
    }

    pub(crate) fn thread_id(&self) -> Option<&str> {
        self.thread.as_ref().map(|thread| thread.id.as_str())
    }

    fn opens_thread(&self) -> bool {
        self.thread.as_ref().is_some_and(|thread| thread.opener == self.number)
    }

    fn shares_thread_with(&self, other: &Self) -> bool {
        self.thread.is_some() && self.thread_id() == other.thread_id()
    }
}
