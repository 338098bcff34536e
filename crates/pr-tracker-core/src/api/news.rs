//! Event diffing, between two readings of a PR.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::checks::{Block, Check, Diagnosis, Outcome};
use crate::diff::{Context, Follower, Start, diff};
use crate::event::Kind;
use crate::message::evidence_lines;
use crate::reference::PrRef;
use crate::remark::{Author, Remark, Source, Thread, Voice};
use crate::settings::Settings;
use crate::snapshot::{Incident, Part, Pull, Snapshot, State};
use crate::text::Text;
use crate::time::Timestamp;

const NAME_CHARS: usize = 300;
const LINE_CHARS: usize = 1000;

/// One reading of a PR. It deserialises from what `pr-tracker show --json` prints, and only `url` is required.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct PrState {
    /// Which PR it is.
    #[serde(rename = "url")]
    pub pr: PrRef,
    /// Open, merged or closed.
    #[serde(default)]
    pub state: State,
    /// It is a draft.
    #[serde(default)]
    pub draft: bool,
    /// Its head commit.
    #[serde(default)]
    pub head_sha: String,
    /// The branch that it would merge into.
    #[serde(default)]
    pub base_ref: String,
    /// The newest run of each check.
    #[serde(default)]
    pub checks: Vec<CheckState>,
    /// `PENDING` keeps it from being green, even if every check so far has passed.
    pub checks_rollup: Option<String>,
    /// `approved`, `changes_requested`, `review_required` or `none`.
    pub review_state: Option<String>,
    /// `MERGEABLE`, `CONFLICTING` or `UNKNOWN`.
    pub mergeable: Option<String>,
    /// GitHub's `mergeStateStatus`.
    pub merge_state: Option<String>,
    /// It is in the merge queue.
    #[serde(default)]
    pub in_merge_queue: bool,
    /// The comments and reviews that stand, if they were read.
    pub feedback: Option<Vec<CommentState>>,
    /// The parts that could not be read, as `show` names them.
    #[serde(default)]
    pub unavailable: Vec<String>,
}

/// One check in a [`PrState`].
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct CheckState {
    /// Its name.
    pub name: String,
    /// `failed`, `blocked`, `cancelled`, `passed` or `skipped`. Anything else is pending.
    pub state: String,
    /// Merging needs it.
    pub required: bool,
    /// Its page.
    pub url: Option<String>,
    /// Why it is blocked, as `show` words it.
    pub reason: Option<String>,
    /// The step that failed.
    pub step: Option<String>,
    /// Lines that show the cause.
    pub evidence: Vec<String>,
}

/// One comment or review in a [`PrState`].
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct CommentState {
    /// Its link, which tells it from the others.
    pub url: String,
    /// The id that a reply goes to.
    pub reply_to: u64,
    /// Where it was written.
    pub source: Source,
    /// Who wrote it.
    pub author: String,
    /// It is something to act on, rather than a note.
    pub actionable: bool,
    /// The file that it is about.
    pub path: Option<String>,
    /// The line that it is about.
    pub line: Option<u64>,
    /// Its text, unless a stranger wrote it.
    pub body: Option<String>,
}

/// One piece of news.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct News {
    /// Its kind.
    pub kind: Kind,
    /// Its line in a message.
    pub detail: String,
    /// Text from GitHub, cleaned and masked. It is still not to be trusted.
    pub evidence: Vec<String>,
    /// Its kind wakes a session under the default settings.
    pub wakes: bool,
}

/// What a session that knew `before` would be told on reading `after`, by the tracker's own rules.
///
/// Green is news only if both readings have the same head, since a new commit's checks can still be arriving.
/// Comments are compared only if both readings have them.
///
/// ```
/// use pr_tracker_core::{Kind, PrState, diff_events};
/// use serde_json::json;
///
/// let reading = |state| {
///     let checks = json!([{"name": "test", "state": state}]);
///     serde_json::from_value::<PrState>(json!({"url": "github.com/acme/web/pull/7", "checks": checks}))
/// };
/// let news = diff_events(&reading("pending")?, &reading("failed")?);
/// assert_eq!(news[0].kind, Kind::ChecksFailed);
/// assert_eq!(diff_events(&reading("failed")?, &reading("failed")?), []);
/// # Ok::<(), serde_json::Error>(())
/// ```
pub fn diff_events(before: &PrState, after: &PrState) -> Vec<News> {
    let settings = Settings::default();
    let has_comments = before.feedback.is_some() && after.feedback.is_some();
    let (earlier, mut later) = (before.snapshot(has_comments, &settings), after.snapshot(has_comments, &settings));
    later.head_confirmed = before.head_sha == after.head_sha;
    if before.in_merge_queue && !after.in_merge_queue && later.knows(Part::Queue) {
        later.dequeued = Some(Incident { head_sha: later.pull.head_sha.clone(), ..Incident::default() });
    }

    let context = Context { session: "", followers: &[], settings: &settings, last_read_at: None };
    // Later than any comment, so that a part which `before` could not read is a baseline.
    let mut follower = Follower::new(Start::Baseline, Timestamp::from_seconds(1));
    diff(&earlier, &mut follower, &[], &context);
    let news = diff(&later, &mut follower, &[], &context).raised.into_iter().map(|event| News {
        kind: event.kind,
        evidence: event.evidence.iter().flat_map(evidence_lines).map(str::to_owned).collect(),
        detail: event.detail,
        wakes: event.kind.wakes_by_default(),
    });
    news.collect()
}

impl PrState {
    fn snapshot(&self, with_comments: bool, settings: &Settings) -> Snapshot {
        use Part::{Checks, Comments, Decision, Mergeability, Queue, Reviews, Rules, Threads};
        let pull = Pull {
            state: self.state,
            draft: self.draft,
            head_sha: name(&self.head_sha).to_string(),
            base_ref: name(&self.base_ref),
            ..Pull::default()
        };
        let mut snapshot = Snapshot::new(self.pr.clone(), pull);
        let parts = [Checks, Rules, Comments, Reviews, Decision, Threads, Mergeability, Queue].into_iter();
        snapshot.unread = parts.filter(|part| self.unavailable.iter().any(|label| label == part.label())).collect();
        snapshot.checks.runs = self.checks.iter().map(CheckState::run).collect();
        snapshot.checks.awaits_suite = self.checks_rollup.as_deref() == Some("PENDING");
        snapshot.decision = self.review_state.as_deref().map(str::to_ascii_uppercase);
        snapshot.conflicts = Some(self.mergeable.as_deref() == Some("CONFLICTING"));
        snapshot.merge_state.clone_from(&self.merge_state);
        snapshot.in_queue = self.in_merge_queue;
        let comments = self.feedback.iter().flatten().filter(|_| with_comments);
        snapshot.remarks = comments.map(|comment| comment.remark(settings)).collect();
        snapshot
    }
}

impl CheckState {
    fn run(&self) -> Check {
        let outcome = match self.state.as_str() {
            "failed" | "blocked" => Outcome::Failed,
            "cancelled" => Outcome::Cancelled,
            "passed" => Outcome::Passed,
            "skipped" => Outcome::Skipped,
            _ => Outcome::Pending,
        };
        let mut blocks = [Block::BaseMended, Block::Billing, Block::Approval].into_iter();
        let block = blocks.find(|block| self.reason.as_deref() == Some(block.reason())).unwrap_or(Block::Base);
        let annotations = self.evidence.iter().map(|line| Text::line(line, LINE_CHARS)).collect();
        Check {
            name: name(&self.name),
            outcome,
            required: self.required,
            url: self.url.as_deref().map(name),
            diagnosis: Some(Diagnosis { step: self.step.as_deref().map(name), annotations, ..Diagnosis::default() }),
            block: (self.state == "blocked").then_some(block),
            ..Check::default()
        }
    }
}

impl CommentState {
    fn remark(&self, settings: &Settings) -> Remark {
        // It has been weighed already. These voices keep the weight that it was given.
        let voice = match (&self.body, self.actionable) {
            (None, _) => Voice::Stranger,
            (Some(_), true) => Voice::Colleague,
            (Some(_), false) => Voice::Bot,
        };
        let thread = self.path.as_deref().filter(|_| self.actionable).map(|path| Thread {
            path: name(path),
            line: self.line,
            opener: self.reply_to,
            ..Thread::default()
        });
        let id_in_link = self.url.rsplit(|c: char| !c.is_ascii_digit()).next().and_then(|id| id.parse().ok());
        let remark = Remark {
            id: format!("{} {}", self.reply_to, self.url),
            number: id_in_link.unwrap_or(self.reply_to),
            source: self.source,
            author: Author { login: name(&self.author), ..Author::default() },
            voice,
            thread,
            ..Remark::default()
        };
        match &self.body {
            Some(body) => remark.with_body(body, settings),
            // A remark with no digest would pass for an empty one.
            None => Remark { body_digest: "withheld".to_owned(), ..remark },
        }
    }
}

fn name(raw: &str) -> Text {
    Text::line(raw, NAME_CHARS)
}
