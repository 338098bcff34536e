//! What is known about one PR.

mod judge;
mod part;
mod update;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub use self::part::Part;
use crate::base::text::{Text, short_commit};
use crate::base::time::Timestamp;
use crate::pr::auto_merge::AutoMerge;
use crate::pr::checks::{BlockedBy, Check, Checks};
use crate::pr::comment::{Author, AuthorTrust, Comment, Lifecycle, ReviewState, Source};
use crate::pr::merge::{Merge, Removal};
use crate::pr::stack::{ForcePush, ParentEvent, StackBase};
use crate::reference::PrRef;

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
    /// Its branch has rules that mark it as one that a team shares.
    pub is_head_protected: bool,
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
    /// Its author is an outsider, so its title and description are withheld, and no message names its branch.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_from_outsider: bool,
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

/// One read of a PR.
#[derive(Debug, Clone)]
pub struct Fetched {
    /// What the read showed, with nothing carried over.
    pub fresh: Snapshot,
    /// The base branch's runs, if there was a failure and they could be read.
    pub base_runs: Option<Vec<Check>>,
}

/// Whether a `mergeStateStatus` means that GitHub would let the PR merge.
pub(crate) fn allows_merge(merge_state: Option<&str>) -> bool {
    matches!(merge_state, Some("CLEAN" | "HAS_HOOKS" | "UNSTABLE"))
}

impl Snapshot {
    /// A PR about which nothing else is known.
    pub fn new(pr: PrRef, pull: Pull) -> Self {
        Self {
            pr,
            pull,
            is_from_outsider: false,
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

    /// The removal from the merge queue that still stands: at this head, and with the PR not queued again.
    pub fn standing_removal(&self) -> Option<&Removal> {
        let stands = self.pull.state == State::Open && !self.in_queue;
        self.dequeued.as_ref().filter(|removal| stands && removal.head_sha == self.pull.head_sha && !removal.is_merge())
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
        short_commit(&self.pull.head_sha)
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
        allows_merge(self.merge_state.as_deref())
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
