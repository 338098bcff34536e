//! What happens to a stack's parent that its child must act on.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::text::Text;
use crate::base::time::Timestamp;
use crate::pr::snapshot::{Snapshot, State};

/// A child that was force-pushed no longer than this before its parent was restacked with it.
const ONE_RESTACK: Duration = Duration::from_mins(1);

/// A merge, close or forced push of a PR's parent.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ParentEvent {
    /// The parent's number.
    pub id: String,
    /// The child's head at the time. A new head puts the event in the past.
    pub head_sha: String,
    /// The parent's branch.
    pub branch: Text,
    /// The parent's last commit before the event, on which the child stands.
    pub commit: String,
    /// The parent was closed without merging.
    pub is_closed: bool,
    /// Both are in one of GitHub's own stacks, which rebases the child when the parent merges.
    pub is_native: bool,
}

/// A push that replaced a branch's commits.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ForcePush {
    /// The commit that was replaced, in full or by its start; empty if GitHub no longer has it.
    pub from: String,
    /// The commit that took its place, likewise.
    pub to: String,
    /// When.
    pub at: Timestamp,
}

/// The branch at the bottom of a stack.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct StackBase {
    /// Its name.
    pub branch: Text,
    /// The checks that its rules require.
    pub required: Vec<Text>,
    /// The stack is one of GitHub's own, which judges every PR by these rules.
    pub is_native: bool,
}

impl Snapshot {
    /// Whether this PR was stacked on `parent` until lately, or still is.
    fn is_child_of(&self, parent: &Self, now: Timestamp) -> bool {
        const RETARGETING: Duration = Duration::from_hours(1);
        let branch = &parent.pull.head_ref;
        let was_based_on = |(base, until): &(Text, Timestamp)| base == branch && now.since(*until) < RETARGETING;
        !parent.pull.from_fork
            && self.pr.repo() == parent.pr.repo()
            && parent.pull.default_branch.as_ref() != Some(branch)
            && (self.pull.base_ref == *branch || self.former_base.as_ref().is_some_and(was_based_on))
    }

    /// Whether it is in one of GitHub's own stacks.
    pub fn is_in_native_stack(&self) -> bool {
        self.stack_base.as_ref().is_some_and(|base| base.is_native)
    }

    /// The stack's base, for a child of this PR.
    pub fn stack_base_for_child(&self) -> StackBase {
        let own = || StackBase {
            branch: self.pull.base_ref.clone(),
            required: self.checks.required.clone(),
            is_native: false,
        };
        self.stack_base.clone().map_or_else(own, |base| StackBase { is_native: false, ..base })
    }

    /// Whether it has merged, closed, reopened or been force-pushed since `earlier`, which its children should hear.
    pub fn concerns_children(&self, earlier: Option<&Self>) -> bool {
        earlier.map_or(State::Open, |earlier| earlier.pull.state) != self.pull.state
            || earlier.is_some_and(|earlier| self.force_push_since(earlier).is_some())
    }

    fn force_push_since(&self, earlier: &Self) -> Option<&ForcePush> {
        let is_known = |push: &ForcePush| {
            let is_same = |known: &ForcePush| known.to.starts_with(&push.to) || push.to.starts_with(&known.to);
            earlier.force_push.as_ref().is_some_and(is_same)
        };
        // A push from before the earlier read is no news, though a format 1 ledger did not record it.
        let is_recent = |push: &ForcePush| {
            earlier.pull.head_sha != self.pull.head_sha || push.at >= earlier.checks.read_at - ONE_RESTACK
        };
        self.force_push.as_ref().filter(|push| !is_known(push) && is_recent(push))
    }

    /// Notes what has just happened to `parent`, if this PR is its child. Returns whether anything changed.
    pub fn note_parent(&mut self, parent: &Self, now: Timestamp) -> bool {
        if !self.is_child_of(parent, now) {
            return false;
        }
        let event = ParentEvent {
            id: parent.pr.number().to_string(),
            head_sha: self.pull.head_sha.clone(),
            branch: parent.pull.head_ref.clone(),
            commit: parent.pull.head_sha.clone(),
            is_closed: parent.pull.state == State::Closed,
            is_native: self.is_in_native_stack() || parent.is_in_native_stack(),
        };
        let before = (self.parent, self.parent_merged.clone(), self.parent_changed.clone());
        if self.pull.base_ref == event.branch {
            self.parent = (parent.pull.state == State::Open).then(|| parent.pr.number());
        }
        let was_restacked =
            |push: &ForcePush| self.force_push.as_ref().is_some_and(|own| own.at + ONE_RESTACK >= push.at);
        match (parent.pull.state, &parent.force_push) {
            (State::Merged, _) if self.parent_merged.as_ref().is_some_and(|known| known.id == event.id) => {}
            (State::Merged, _) => (self.parent_merged, self.parent_changed) = (Some(event), None),
            (State::Closed, _) => self.parent_changed = Some(event),
            (State::Open, _) if self.parent_changed.as_ref().is_some_and(|known| known.is_closed) => {
                self.parent_changed = None
            }
            // After a second forced push, the child still stands on the commit from before the first.
            (State::Open, _) if self.standing_parent_change().is_some() => {}
            (State::Open, Some(push)) if !was_restacked(push) => {
                self.parent_changed = Some(ParentEvent { commit: push.from.clone(), ..event });
            }
            (State::Open, _) => {}
        }
        before != (self.parent, self.parent_merged.clone(), self.parent_changed.clone())
    }

    /// The parent's merge, if this PR has not moved since. GitHub moves the PRs of its own stacks itself.
    pub fn standing_parent_merge(&self) -> Option<&ParentEvent> {
        self.parent_merged.as_ref().filter(|merge| merge.is_native || merge.head_sha == self.pull.head_sha)
    }

    /// The parent's close or forced push, if this PR still stands on it.
    pub fn standing_parent_change(&self) -> Option<&ParentEvent> {
        let stands = |change: &&ParentEvent| {
            change.branch == self.pull.base_ref && (change.is_closed || change.head_sha == self.pull.head_sha)
        };
        self.parent_changed.as_ref().filter(stands)
    }
}
