//! The one table that guesses what a remark asks for. It orders the queue, and judges nothing.

use serde::{Deserialize, Serialize};

use crate::pr::comment::{Comment, ReviewState};

/// What a record asks for, in queue order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FeedbackKind {
    /// A change request, or a claim about security or a blocker.
    Blocking,
    /// A person wants something done.
    Request,
    /// A person wants an answer.
    Question,
    /// Take it or leave it.
    Suggestion,
    /// Something that a bot or a check found.
    Finding,
    /// An approval that asks for nothing.
    Approval,
    /// Nothing to do.
    Info,
}

const WAIVERS: &str = "non blocking|nonblocking|not blocking|not a blocker|no blocker|no blockers|nothing blocking|\
    not a security|no security|nit|nits|nitpick|optional";
const ALARMS: &str = "blocking|blocker|blockers|do not merge|don't merge|must fix|must be fixed|security|vulnerable|\
    vulnerability|vulnerabilities|sql injection|command injection|shell injection|xss|csrf|ssrf|cve|data loss";
const INQUIRIES: &str = "you explain|please explain|you clarify|please clarify";
const DEMANDS: &str = "please|pls|could you|can you|would you|must";
const OFFERS: &str = "consider|suggest|suggestion|maybe|perhaps|could|might|how about|what about|minor";
const NEEDS: &str = "should|need|needs|but|fix|before merging|before you merge";
const ASIDES: &str =
    "fyi|for your information|for the record|for reference|heads up|no action needed|no action required";

impl FeedbackKind {
    /// The name used in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Blocking => "blocking",
            Self::Request => "request",
            Self::Question => "question",
            Self::Suggestion => "suggestion",
            Self::Finding => "finding",
            Self::Approval => "approval",
            Self::Info => "info",
        }
    }

    /// Whether records of this kind go in the queue.
    pub fn is_queued(self) -> bool {
        self < Self::Approval
    }

    /// The first row that fits decides. `counts` is whether the author's words are feedback at all.
    pub(super) fn of(comment: &Comment, counts: bool) -> Self {
        let body = comment.body.as_deref().unwrap_or_default();
        let prose = Prose::new(body);
        let (approves, is_bot) = (comment.review_state == Some(ReviewState::Approved), comment.author.is_bot);
        let (has_patch, is_waived) = (body.contains("```suggestion"), prose.has(WAIVERS));
        let rows = [
            (!counts && approves, Self::Approval),
            (!counts, Self::Info),
            (comment.review_state == Some(ReviewState::ChangesRequested), Self::Blocking),
            (!approves && !is_waived && prose.has(ALARMS), Self::Blocking),
            (is_bot && has_patch, Self::Suggestion),
            (is_bot, Self::Finding),
            (is_waived && !approves, Self::Suggestion),
            (prose.has(INQUIRIES), Self::Question),
            (prose.has(DEMANDS), Self::Request),
            (prose.asks, Self::Question),
            (has_patch || prose.has(OFFERS) || prose.has("nit|nits|nitpick"), Self::Suggestion),
            (prose.has(NEEDS), Self::Request),
            (approves, Self::Approval),
            (prose.opens_with(ASIDES), Self::Info),
        ];
        // What a person took the trouble to write is better read than dropped.
        rows.into_iter().find_map(|(fits, kind)| fits.then_some(kind)).unwrap_or(Self::Request)
    }
}

/// The author's own words, without quotes, code and links.
struct Prose {
    /// In lower case, with one space before and after each.
    words: String,
    asks: bool,
}

impl Prose {
    fn new(body: &str) -> Self {
        let outside_blocks: Vec<&str> = body.split("```").step_by(2).collect();
        let lines = outside_blocks.iter().flat_map(|part| part.lines()).filter(|l| !l.trim_start().starts_with('>'));
        let tokens = lines.flat_map(|line| line.split('`').step_by(2)).flat_map(str::split_whitespace);
        let text = tokens.filter(|token| !token.contains("://")).collect::<Vec<_>>().join(" ");
        let text = text.to_lowercase().replace('’', "'");
        let words = text.split(|c: char| !c.is_alphanumeric() && !"'_".contains(c)).filter(|word| !word.is_empty());
        Self { words: format!(" {} ", words.collect::<Vec<_>>().join(" ")), asks: text.contains(['?', '？']) }
    }

    fn has(&self, phrases: &str) -> bool {
        phrases.split('|').any(|phrase| self.words.contains(&format!(" {phrase} ")))
    }

    fn opens_with(&self, phrases: &str) -> bool {
        let words = self.words.strip_prefix(" just").unwrap_or(&self.words);
        phrases.split('|').any(|phrase| words.starts_with(&format!(" {phrase} ")))
    }
}
