//! Checks and comments as `show` gives them, and as `diff_events` takes them back.

use serde::{Deserialize, Serialize};

use crate::base::text::Text;
use crate::feedback_queue::Origin;
use crate::pr::checks::{BlockedBy, Check, Checks, Diagnosis, Heard, Outcome, Verdict, verdict};
use crate::pr::comment::{Author, AuthorTrust, Comment, Reading, Recipient, Relevance, Says, Thread, body_digest};
use crate::pr::feedback::Standing;
use crate::pr::snapshot::Snapshot;
use crate::reference::PrRef;

const NAME_CHARS: usize = 300;
const LINE_CHARS: usize = 1000;
const BODY_CHARS: usize = 8000;
const CHECK_ORDER: [&str; 7] = ["failed", "blocked", "cancelled", "missing", "pending", "passed", "skipped"];

/// One check.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct CheckDetail {
    /// `WORKFLOW / JOB`, or the bare name outside Actions.
    pub name: String,
    /// `failed`, `blocked`, `cancelled`, `missing`, `pending`, `passed` or `skipped`.
    pub state: String,
    /// Merging needs it.
    pub required: bool,
    /// Its page.
    pub url: Option<String>,
    /// Why it is blocked.
    pub reason: Option<String>,
    /// The step that failed.
    pub step: Option<String>,
    /// Annotations, summary and log lines, all from GitHub.
    pub evidence: Vec<String>,
    /// The row of the table of verdicts that decided a failure, as in `CheckVerdict`.
    pub verdict: Option<String>,
    /// The evidence for that verdict, in a few words.
    pub basis: Option<String>,
}

/// A comment, review or inline comment.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct FeedbackItem {
    /// The id that a reply goes to.
    pub reply_to: u64,
    /// Where it was written.
    pub source: Origin,
    /// Who wrote it.
    pub author: String,
    /// It is something to act on, rather than a note.
    pub actionable: bool,
    /// The file that it is about.
    pub path: Option<String>,
    /// The line that it is about.
    pub line: Option<u64>,
    /// Its link.
    pub url: String,
    /// Its text, unless a stranger wrote it.
    pub body: Option<String>,
}

impl CheckDetail {
    /// Every check, failures first.
    #[doc(hidden)]
    pub fn all_of(snapshot: &Snapshot) -> Vec<Self> {
        let missing = snapshot.checks.missing.iter().map(|name| Self {
            name: name.to_string(),
            state: "missing".to_owned(),
            required: true,
            ..Self::default()
        });
        let mut checks: Vec<Self> =
            snapshot.checks.runs.iter().map(|run| Self::of(run, &snapshot.checks)).chain(missing).collect();
        checks.sort_by_key(|check| CHECK_ORDER.iter().position(|state| *state == check.state));
        checks
    }

    /// One of `checks`.
    #[doc(hidden)]
    pub fn of(run: &Check, checks: &Checks) -> Self {
        let state = match run.counts_as() {
            _ if run.blocked_by.is_some() && !run.is_ignored => "blocked",
            Outcome::Failed => "failed",
            Outcome::Cancelled => "cancelled",
            Outcome::Pending => "pending",
            Outcome::Passed => "passed",
            Outcome::Skipped => "skipped",
        };
        let diagnosis = run.diagnosis.clone().unwrap_or_default();
        let log = run.log.iter().flat_map(|log| &log.excerpt).chain(&diagnosis.output.excerpt);
        let verdict = verdict(run, checks, Heard::default());
        Self {
            name: run.name.to_string(),
            state: state.to_owned(),
            required: run.required,
            url: run.url.as_ref().map(Text::to_string),
            reason: run.blocked_by.map(|blocked_by| blocked_by.reason().to_owned()),
            step: diagnosis.step.as_ref().map(Text::to_string),
            evidence: diagnosis.annotations.iter().chain(&diagnosis.summary).chain(log).map(Text::to_string).collect(),
            verdict: verdict.map(|verdict| verdict.name().to_owned()),
            basis: verdict.map(|verdict| verdict.basis(run)),
        }
    }

    pub(super) fn run(&self) -> Check {
        // A reading may be made from GitHub's own words, or from the buckets of `gh pr checks`.
        let state = self.state.to_ascii_uppercase();
        let outcome = match state.as_str() {
            "FAILED" | "FAIL" | "BLOCKED" => Outcome::Failed,
            "CANCEL" => Outcome::Cancelled,
            "PASSED" | "PASS" => Outcome::Passed,
            "SKIPPING" => Outcome::Skipped,
            word => Outcome::from_github(word),
        };
        let mut blocks =
            [BlockedBy::BaseRecovered, BlockedBy::Billing, BlockedBy::Approval, BlockedBy::Person].into_iter();
        let blocked_by =
            blocks.find(|blocked_by| self.reason.as_deref() == Some(blocked_by.reason())).unwrap_or(BlockedBy::Base);
        let annotations = self.evidence.iter().map(|line| Text::line(line, LINE_CHARS)).collect();
        Check {
            name: name(&self.name),
            outcome,
            required: self.required,
            url: self.url.as_deref().map(name),
            diagnosis: Some(Diagnosis { step: self.step.as_deref().map(name), annotations, ..Diagnosis::default() }),
            is_ignored: self.verdict.as_deref() == Some(Verdict::Ignored.name()),
            blocked_by: match state.as_str() {
                "BLOCKED" => Some(blocked_by),
                "ACTION_REQUIRED" => Some(BlockedBy::Person),
                _ => None,
            },
            ..Check::default()
        }
    }
}

impl FeedbackItem {
    /// The remarks that the reader would be told of.
    #[doc(hidden)]
    pub fn all_for(pr: &PrRef, recipient: &Recipient<'_>) -> Vec<Self> {
        let item = |comment: &Comment| {
            let relevance = comment.relevance(recipient);
            matches!(relevance, Relevance::Feedback | Relevance::Replied | Relevance::Note).then(|| Self {
                reply_to: comment.reply_id(),
                source: comment.source.into(),
                author: comment.author.login.to_string(),
                actionable: relevance == Relevance::Feedback && Standing::of(comment, recipient).answer.is_none(),
                path: comment.thread.as_ref().map(|thread| thread.path.to_string()),
                line: comment.thread.as_ref().and_then(|thread| thread.line),
                url: comment.url(pr),
                body: comment.body.as_ref().map(Text::to_string),
            })
        };
        recipient.comments.iter().filter_map(item).collect()
    }

    pub(super) fn comment(&self) -> Comment {
        // It has been weighed already. These voices keep the weight that it was given.
        let trust = match (&self.body, self.actionable) {
            (None, _) => AuthorTrust::Outsider,
            (Some(_), true) => AuthorTrust::Collaborator,
            (Some(_), false) => AuthorTrust::Bot,
        };
        let thread = self.path.as_deref().filter(|_| self.actionable).map(|path| Thread {
            path: name(path),
            line: self.line,
            opener: self.reply_to,
            ..Thread::default()
        });
        let id_in_link = self.url.rsplit(|c: char| !c.is_ascii_digit()).next().and_then(|id| id.parse().ok());
        let comment = Comment {
            id: format!("{} {}", self.reply_to, self.url),
            number: id_in_link.unwrap_or(self.reply_to),
            source: self.source.source().unwrap_or_default(),
            author: Author { login: name(&self.author), ..Author::default() },
            trust,
            thread,
            ..Comment::default()
        };
        match &self.body {
            Some(body) => Comment {
                body: Some(Text::block(body, BODY_CHARS)),
                body_digest: body_digest(body),
                reading: Some(Reading {
                    says: if self.actionable { Says::Request } else { Says::Report },
                    ..Reading::default()
                }),
                ..comment
            },
            // A remark with no digest would pass for an empty one.
            None => Comment { body_digest: "withheld".to_owned(), ..comment },
        }
    }
}

pub(super) fn name(raw: &str) -> Text {
    Text::line(raw, NAME_CHARS)
}
