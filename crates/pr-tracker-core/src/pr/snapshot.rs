//! What is known about one PR, and how a new read adds to it.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::text::Text;
use crate::base::time::Timestamp;
use crate::pr::checks::{Check, Checks, Outcome};
use crate::pr::comment::{Author, AuthorTrust, Comment, Lifecycle, ReviewState, Source};
use crate::reference::PrRef;
use crate::settings::Settings;

const WITHHELD_TITLE: &str = "(title withheld: its author is not a collaborator)";

/// Open, merged or closed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// Open, as a draft or not.
    #[default]
    Open,
    /// Merged.
    Merged,
    /// Closed without merging.
    Closed,
}

impl State {
    /// The name used in the ledger and JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Merged => "merged",
            Self::Closed => "closed",
        }
    }

    /// The state with that name, in any letter case.
    pub fn from_name(name: &str) -> Option<Self> {
        [Self::Open, Self::Merged, Self::Closed].into_iter().find(|state| state.name().eq_ignore_ascii_case(name))
    }
}

/// A part of a PR that can fail to be read while the rest is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// The head commit's checks.
    Checks,
    /// Which checks the base branch requires.
    Rules,
    /// The conversation.
    Comments,
    /// The reviews.
    Reviews,
    /// GitHub's own review decision.
    Decision,
    /// The inline threads.
    Threads,
    /// Whether it conflicts, is behind or is ready.
    Mergeability,
    /// The merge queue.
    Queue,
    /// Something that no rule depends on.
    Other,
}

impl Part {
    /// The part that remarks from `source` are in.
    pub fn of(source: Source) -> Self {
        match source {
            Source::Conversation => Self::Comments,
            Source::ReviewSummary => Self::Reviews,
            Source::InlineReview => Self::Threads,
        }
    }

    /// What people call it.
    pub fn label(self) -> &'static str {
        match self {
            Self::Checks => "checks",
            Self::Rules => "required checks",
            Self::Comments => "comments",
            Self::Reviews => "reviews",
            Self::Decision => "review decision",
            Self::Threads => "review threads",
            Self::Mergeability => "mergeability",
            Self::Queue => "merge queue",
            Self::Other => "some details",
        }
    }
}

/// The fields that every successful read has.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pull {
    /// The node id; empty until GitHub has been asked.
    pub node_id: String,
    /// Open, merged or closed.
    pub state: State,
    /// It is a draft.
    pub draft: bool,
    /// The title.
    pub title: Text,
    /// The description; `None` for a stranger's.
    pub body: Option<Text>,
    /// Who opened it.
    pub author: Author,
    /// When it was opened.
    pub opened_at: Timestamp,
    /// When GitHub last saw it change.
    pub updated_at: Timestamp,
    /// Its branch.
    pub head_ref: Text,
    /// Its head commit.
    pub head_sha: String,
    /// Its branch is in a fork.
    pub from_fork: bool,
    /// The branch that it would merge into.
    pub base_ref: Text,
    /// The repository's default branch.
    pub default_branch: Option<Text>,
    /// The repository is private.
    pub private: bool,
}

/// Something that happened while the PR had a certain head. A new head puts it in the past.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TimelineEvent {
    /// Tells it from another of its kind.
    pub id: String,
    /// What there is to say about it.
    pub about: Text,
    /// The head at the time.
    pub head_sha: String,
}

/// Everything known about a PR. This is the form that the ledger stores.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    /// Its identity, under the repository's current name.
    pub pr: PrRef,
    /// The fields that every read has.
    pub pull: Pull,
    /// The parts that the last read could not get. They hold what was known before.
    #[serde(default, rename = "unread")]
    pub unavailable: BTreeSet<Part>,
    /// The head commit's checks.
    #[serde(default)]
    pub checks: Checks,
    /// An earlier read saw this head too.
    #[serde(default)]
    pub head_confirmed: bool,
    /// GitHub still lists an older commit as the last one.
    #[serde(default)]
    pub head_lags: bool,
    /// Comments, reviews and inline comments.
    #[serde(default, rename = "remarks")]
    pub comments: Vec<Comment>,
    /// Everyone whose review was ever requested. GitHub forgets a request once it is answered.
    #[serde(default)]
    pub requested: Vec<String>,
    /// GitHub's `reviewDecision`.
    pub decision: Option<String>,
    /// Whether it conflicts, as last known.
    pub conflicts: Option<bool>,
    /// GitHub's `mergeStateStatus`, as last known for this head.
    pub merge_state: Option<String>,
    /// It is in the merge queue.
    #[serde(default)]
    pub in_queue: bool,
    /// Its last removal from the merge queue.
    pub dequeued: Option<TimelineEvent>,
    /// The merge of its stack parent.
    pub parent_merged: Option<TimelineEvent>,
    /// Its previous base, and when that changed. GitHub retargets a child as its parent merges.
    pub former_base: Option<(Text, Timestamp)>,
}

/// One read of a PR in full.
#[derive(Debug, Clone)]
pub struct Fetched {
    /// What the read showed, with nothing carried over.
    pub fresh: Snapshot,
    /// The base branch's runs, if there was a failure and they could be read.
    pub base_runs: Option<Vec<Check>>,
}

impl Fetched {
    /// The Actions jobs that are the PR's own failures, and so have a log worth fetching.
    pub fn failed_jobs(&self, earlier: Option<&Snapshot>, now: Timestamp) -> Vec<u64> {
        let fresh = &self.fresh;
        let is_bad = |run: &Check| matches!(run.outcome, Outcome::Failed | Outcome::Cancelled);
        if fresh.pull.state != State::Open || !fresh.knows(Part::Checks) || !fresh.checks.runs.iter().any(is_bad) {
            return Vec::new();
        }
        let mut checks = fresh.checks.clone();
        if let Some(earlier) = earlier {
            checks.inherit(&earlier.checks);
        }
        checks.judge(self.base_runs.as_deref(), now);
        checks.runs.iter().filter(|run| run.is_own_failure()).filter_map(Check::log_job).collect()
    }
}

impl Snapshot {
    /// A PR about which nothing else is known.
    pub fn new(pr: PrRef, pull: Pull) -> Self {
        Self {
            pr,
            pull,
            unavailable: BTreeSet::new(),
            checks: Checks::default(),
            head_confirmed: false,
            head_lags: false,
            comments: Vec::new(),
            requested: Vec::new(),
            decision: None,
            conflicts: None,
            merge_state: None,
            in_queue: false,
            dequeued: None,
            parent_merged: None,
            former_base: None,
        }
    }

    /// What is known after `fetched`. Unknown is never empty: a part that failed keeps what it had.
    pub fn advance(earlier: Option<&Self>, fetched: Fetched, settings: &Settings, now: Timestamp) -> Self {
        let mut next = fetched.fresh;
        if let Some(earlier) = earlier {
            next.carry_over(earlier, now);
        }
        // The base is not read for a closed PR.
        if next.has_fresh_checks() && next.pull.state == State::Open {
            next.checks.judge(fetched.base_runs.as_deref(), now);
        }
        for comment in &mut next.comments {
            comment.trust = comment.author.trust(next.pull.private, &next.requested, settings);
            comment.body.take_if(|_| comment.trust == AuthorTrust::Outsider);
        }
        if next.pull.author.trust(next.pull.private, &next.requested, settings) == AuthorTrust::Outsider {
            next.pull.body = None;
            next.pull.title = Text::line(WITHHELD_TITLE, WITHHELD_TITLE.len());
        }
        next
    }

    fn carry_over(&mut self, earlier: &Self, now: Timestamp) {
        let same_head = earlier.pull.head_sha == self.pull.head_sha;
        self.head_confirmed = same_head;
        if same_head && self.has_fresh_checks() {
            self.checks.inherit(&earlier.checks);
        } else if same_head {
            self.checks = earlier.checks.clone();
        }
        self.checks.red_on_base.clone_from(&earlier.checks.red_on_base);
        if same_head {
            self.merge_state = self.merge_state.take().or_else(|| earlier.merge_state.clone());
        }
        self.conflicts = self.conflicts.or(earlier.conflicts);
        if !self.knows(Part::Decision) {
            self.decision.clone_from(&earlier.decision);
        }

        let unavailable = &self.unavailable;
        self.comments.retain(|comment| !unavailable.contains(&Part::of(comment.source)));
        for known in earlier.comments.iter().filter(|known| known.posted_by.is_some()) {
            if let Some(comment) = self.comments.iter_mut().find(|comment| comment.id == known.id) {
                comment.posted_by.clone_from(&known.posted_by);
            }
        }
        self.comments
            .extend(earlier.comments.iter().filter(|known| unavailable.contains(&Part::of(known.source))).cloned());
        self.requested.extend(earlier.requested.iter().cloned());
        self.requested.sort();
        self.requested.dedup();

        self.carry_over_queue(earlier, now);
        self.parent_merged.clone_from(&earlier.parent_merged);
        self.former_base = match earlier.pull.base_ref == self.pull.base_ref {
            true => earlier.former_base.clone(),
            false => Some((earlier.pull.base_ref.clone(), now)),
        };
    }

    fn carry_over_queue(&mut self, earlier: &Self, now: Timestamp) {
        if !self.knows(Part::Queue) {
            self.in_queue = earlier.in_queue;
            self.dequeued = None;
        }
        let is_new = |removal: &TimelineEvent| earlier.dequeued.as_ref().is_none_or(|known| known.id != removal.id);
        if self.dequeued.as_ref().is_some_and(is_new) {
            return;
        }
        self.dequeued.clone_from(&earlier.dequeued);
        if earlier.in_queue && !self.in_queue && self.dequeued.is_none() {
            let head_sha = self.pull.head_sha.clone();
            self.dequeued = Some(TimelineEvent { id: now.millis().to_string(), about: Text::default(), head_sha });
        }
    }

    /// Whether the last read got this part.
    pub fn knows(&self, part: Part) -> bool {
        !self.unavailable.contains(&part)
    }

    /// Whether the last read got the checks, and they were the head's.
    pub fn has_fresh_checks(&self) -> bool {
        self.knows(Part::Checks) && !self.head_lags
    }

    /// The head commit, by seven characters.
    pub fn short_sha(&self) -> &str {
        self.pull.head_sha.get(..7).unwrap_or(&self.pull.head_sha)
    }

    /// Whether the last read found everything passing. It is not green until a second read has seen the commit.
    pub fn all_passing(&self) -> bool {
        self.has_fresh_checks() && self.knows(Part::Rules) && self.checks.all_passing()
    }

    /// Whether the head commit is green.
    pub fn is_green(&self) -> bool {
        self.all_passing() && self.head_confirmed
    }

    /// `SUCCESS`, `FAILURE` or `PENDING`; `None` where there are no checks to speak of.
    pub fn rollup(&self) -> Option<&'static str> {
        let tally = self.checks.tally();
        let expects_more = self.checks.awaits_suite || self.head_lags || !self.checks.missing.is_empty();
        if tally.fail > 0 {
            Some("FAILURE")
        } else if self.all_passing() {
            Some("SUCCESS")
        } else {
            (tally.pass + tally.pending > 0 || expects_more).then_some("PENDING")
        }
    }

    /// Each person's latest verdict that still stands. Bots that are not trusted and strangers have none.
    pub fn latest_reviews(&self) -> Vec<&Comment> {
        let mut latest: Vec<&Comment> = Vec::new();
        let reviews = self.comments.iter().filter(|comment| comment.source == Source::ReviewSummary);
        for review in reviews.filter(|review| review.review_state.is_some() || review.lifecycle == Lifecycle::Dismissed)
        {
            latest.retain(|other| other.author.login != review.author.login);
            latest.push(review);
        }
        latest.retain(|review| {
            review.review_state.is_some() && !matches!(review.trust, AuthorTrust::Bot | AuthorTrust::Outsider)
        });
        latest
    }

    /// `approved`, `changes_requested`, `review_required` or `none`.
    pub fn review_state(&self) -> &'static str {
        let has = |review_state| self.latest_reviews().iter().any(|review| review.review_state == Some(review_state));
        match self.decision.as_deref() {
            Some("CHANGES_REQUESTED") => "changes_requested",
            _ if has(ReviewState::ChangesRequested) => "changes_requested",
            Some("APPROVED") => "approved",
            Some("REVIEW_REQUIRED") => "review_required",
            _ if has(ReviewState::Approved) => "approved",
            _ => "none",
        }
    }

    /// `MERGEABLE`, `CONFLICTING` or `UNKNOWN`.
    pub fn mergeable(&self) -> &'static str {
        self.conflicts.map_or("UNKNOWN", |conflicts| if conflicts { "CONFLICTING" } else { "MERGEABLE" })
    }

    /// Whether nothing but its checks could stand between this PR and its base.
    pub fn is_mergeable_now(&self) -> bool {
        matches!(self.merge_state.as_deref(), Some("CLEAN" | "HAS_HOOKS"))
            && self.pull.state == State::Open
            && !self.pull.draft
            && !self.in_queue
            && self.conflicts != Some(true)
            && !matches!(self.review_state(), "changes_requested" | "review_required")
    }

    /// Whether this PR was stacked on `parent` when that merged.
    pub fn is_child_of(&self, parent: &Self, now: Timestamp) -> bool {
        const RETARGETING: Duration = Duration::from_hours(1);
        let branch = &parent.pull.head_ref;
        let was_based_on = |(base, until): &(Text, Timestamp)| base == branch && now.since(*until) < RETARGETING;
        !parent.pull.from_fork
            && self.pr.repo() == parent.pr.repo()
            && parent.pull.default_branch.as_ref() != Some(branch)
            && (self.pull.base_ref == *branch || self.former_base.as_ref().is_some_and(was_based_on))
    }

    /// Whether something that matters could change without the fingerprint showing it.
    pub fn wants_refetch(&self) -> bool {
        let checks = &self.checks;
        let unsettled = !checks.is_running() && (checks.awaits_suite || !self.head_confirmed);
        let blocked = checks.runs.iter().any(Check::is_blocked) || checks.awaits_base();
        self.pull.state == State::Open
            && (unsettled || blocked || self.head_lags || checks.awaits_successor() || !self.unavailable.is_empty())
    }
}
