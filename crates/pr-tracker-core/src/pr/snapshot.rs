//! What is known about one PR, and how a new read adds to it.

mod judge;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::base::text::Text;
use crate::base::time::Timestamp;
use crate::pr::auto_merge::AutoMerge;
use crate::pr::checks::{BlockedBy, Check, Checks};
use crate::pr::comment::{self, Author, AuthorTrust, Comment, Lifecycle, ReviewState, Source};
use crate::pr::merge::{Merge, Removal};
use crate::pr::stack::{ForcePush, ParentEvent, StackBase};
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
    /// Some of them, while the rest could be read. A failure counts, and green cannot be told.
    SomeChecks,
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
            Self::SomeChecks => "some checks",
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
    pub dequeued: Option<Removal>,
    /// The merge of its stack parent.
    pub parent_merged: Option<ParentEvent>,
    /// The last time that its stack parent was force-pushed or closed.
    pub parent_changed: Option<ParentEvent>,
    /// The last forced push to its branch.
    pub force_push: Option<ForcePush>,
    /// What the base of its stack requires, if its own base is another PR's branch.
    pub stack_base: Option<StackBase>,
    /// The base's newest finished runs that bear on its failures. After the merge, those of the merge commit's parent.
    pub base: Option<Vec<Check>>,
    /// Its merge, and what followed.
    pub merge: Option<Merge>,
    /// The open PR whose branch is its base.
    pub parent: Option<u32>,
    /// Its auto-merge.
    #[serde(default)]
    pub auto_merge: AutoMerge,
    /// Its base has a merge queue.
    #[serde(default)]
    pub has_merge_queue: bool,
    /// Since when it has been in the merge queue.
    pub queued_at: Option<Timestamp>,
    /// The last push, or other change that starts checks: leaving draft, reopening or a new base.
    pub pushed_at: Option<Timestamp>,
    /// No check is required, and none started in the minutes after `pushed_at`.
    #[serde(default)]
    pub has_no_ci: bool,
    /// When [`Snapshot::judge`] was last called.
    #[serde(default)]
    pub judged_at: Timestamp,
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
            parent_changed: None,
            force_push: None,
            stack_base: None,
            base: None,
            merge: None,
            parent: None,
            auto_merge: AutoMerge::default(),
            has_merge_queue: false,
            queued_at: None,
            pushed_at: None,
            has_no_ci: false,
            judged_at: Timestamp::default(),
            former_base: None,
        }
    }

    /// [`Snapshot::updated`], and then [`Snapshot::judge`].
    pub fn advance(earlier: Option<&Self>, fetched: Fetched, settings: &Settings, now: Timestamp) -> Self {
        let mut next = Self::updated(earlier, fetched, settings, now);
        next.judge(settings, now);
        next
    }

    /// What is known after `fetched`, not yet judged. Unknown is never empty: a part that failed keeps what it had.
    pub fn updated(earlier: Option<&Self>, fetched: Fetched, settings: &Settings, now: Timestamp) -> Self {
        let mut next = fetched.fresh;
        let settings = &settings.for_repo(next.pr.repo());
        if let Some(earlier) = earlier {
            next.carry_over(earlier, now);
        }
        if next.has_fresh_checks() && next.pull.state == State::Open {
            next.checks.read_at = now;
        }
        // A PR changes with each push, so at a first read that is the latest time at which one can have come.
        next.pushed_at.get_or_insert(if earlier.is_some() { now } else { next.pull.updated_at.min(now) });
        next.queued_at = next.in_queue.then(|| earlier.and_then(|earlier| earlier.queued_at).unwrap_or(now));
        next.update_base(earlier, fetched.base_runs.as_deref());
        comment::weigh(&mut next.comments, |author| author.trust(next.pull.private, &next.requested, settings));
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
        if same_head {
            // A check or a review that was awaited may be what blocked it, and may have come since.
            let still_holds = |state: &String| {
                state != "BLOCKED" || earlier.checks.all_passing() && earlier.decision == self.decision
            };
            self.merge_state = self.merge_state.take().or_else(|| earlier.merge_state.clone().filter(still_holds));
            self.conflicts = self.conflicts.or(earlier.conflicts);
        }
        if !self.knows(Part::Decision) {
            self.decision.clone_from(&earlier.decision);
        }

        let unavailable = &self.unavailable;
        self.comments.retain(|comment| !unavailable.contains(&Part::of(comment.source)));
        self.comments
            .extend(earlier.comments.iter().filter(|known| unavailable.contains(&Part::of(known.source))).cloned());
        comment::carry_over(&mut self.comments, &earlier.comments, &self.pull.head_sha, now);
        self.requested.extend(earlier.requested.iter().cloned());
        self.requested.sort();
        self.requested.dedup();

        self.carry_over_queue(earlier, now);
        self.carry_over_merge(earlier, now);
        self.auto_merge.turn.clone_from(&earlier.auto_merge.turn);
        let (pull, before) = (&self.pull, &earlier.pull);
        let starts_nothing = (pull.draft, pull.state, &pull.base_ref) == (before.draft, before.state, &before.base_ref);
        self.pushed_at = earlier.pushed_at.filter(|_| same_head && starts_nothing);
        self.parent_merged.clone_from(&earlier.parent_merged);
        self.parent_changed.clone_from(&earlier.parent_changed);
        self.force_push =
            self.force_push.take().into_iter().chain(earlier.force_push.clone()).max_by_key(|push| push.at);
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
        match (&mut self.dequeued, &earlier.dequeued) {
            (Some(removal), Some(known)) if removal.id == known.id => {
                removal.head_sha.clone_from(&known.head_sha);
                removal.checks.inherit(&known.checks);
            }
            (Some(_), _) => {}
            (None, None) if earlier.in_queue && !self.in_queue => {
                let head_sha = self.pull.head_sha.clone();
                self.dequeued = Some(Removal { id: now.millis().to_string(), head_sha, ..Removal::default() });
            }
            (None, known) => self.dequeued.clone_from(known),
        }
    }

    fn carry_over_merge(&mut self, earlier: &Self, now: Timestamp) {
        let Some((merge, known)) = self.merge.as_mut().zip(earlier.merge.as_ref()) else { return };
        if merge.commit.is_empty() || now >= known.watch_ends_at() {
            *merge = Merge { stranded: merge.stranded.take(), is_base_green: merge.is_base_green, ..known.clone() };
        } else {
            merge.checks.inherit(&known.checks);
        }
    }

    /// The removal from the merge queue that still stands: at this head, and with the PR not queued again.
    pub fn standing_removal(&self) -> Option<&Removal> {
        let stands = self.pull.state == State::Open && !self.in_queue;
        self.dequeued.as_ref().filter(|removal| stands && removal.head_sha == self.pull.head_sha && !removal.is_merge())
    }

    /// Whether its author is an outsider, whose text is withheld.
    pub fn is_from_outsider(&self) -> bool {
        *self.pull.title == *WITHHELD_TITLE
    }

    /// Whether the last read got this part.
    pub fn knows(&self, part: Part) -> bool {
        !self.unavailable.contains(&part)
    }

    /// Whether the last read got the checks, and they were the head's.
    pub fn has_fresh_checks(&self) -> bool {
        self.knows(Part::Checks) && !self.head_lags
    }

    /// Whether the last read got all the head's checks, and which are required.
    pub(crate) fn knows_every_check(&self) -> bool {
        self.has_fresh_checks() && self.knows(Part::SomeChecks) && self.knows(Part::Rules)
    }

    /// The head commit, by seven characters.
    pub fn short_sha(&self) -> &str {
        self.pull.head_sha.get(..7).unwrap_or(&self.pull.head_sha)
    }

    /// Whether the last read found everything passing. It is not green until a second read has seen the commit.
    pub fn all_passing(&self) -> bool {
        self.knows_every_check() && self.checks.all_passing()
    }

    /// Whether the head commit is green.
    pub fn is_green(&self) -> bool {
        self.all_passing() && self.head_confirmed
    }

    /// Whether it is green, or has no CI.
    pub fn is_passing(&self) -> bool {
        self.is_green() || self.has_no_ci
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
        matches!(self.merge_state.as_deref(), Some("CLEAN" | "HAS_HOOKS" | "UNSTABLE"))
            && self.pull.state == State::Open
            && !self.pull.draft
            && !self.in_queue
            && self.conflicts != Some(true)
            && !matches!(self.review_state(), "changes_requested" | "review_required")
    }

    /// Whether something that matters could change without the fingerprint showing it.
    pub fn wants_refetch(&self, now: Timestamp) -> bool {
        let checks = &self.checks;
        let unsettled = !checks.is_running() && (checks.awaits_suite || !self.head_confirmed);
        let blocked = checks.runs.iter().any(|run| run.is_blocked() && run.blocked_by != Some(BlockedBy::Base));
        match self.pull.state {
            State::Open if self.standing_removal().is_some_and(Removal::waits_on_base) => true,
            State::Open => unsettled || blocked || self.head_lags || checks.awaits_successor(),
            State::Merged => self
                .merge
                .as_ref()
                .is_some_and(|merge| now < merge.watched_until(now) || merge.broken_checks().next().is_some()),
            State::Closed => false,
        }
    }
}
