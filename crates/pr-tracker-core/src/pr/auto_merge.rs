//! Which PR to bring up to date, when being behind is all that stops auto-merge.
//!
//! Each merge puts the others behind again, so they take turns rather than all update at once.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::time::Timestamp;
use crate::pr::snapshot::{Snapshot, State};

/// On a base that moves faster than CI, updating again would never end.
const MAX_TURNS: u32 = 3;
/// How long the others wait for a PR to be updated, and then for it to merge.
const UPDATE_WAIT: Duration = Duration::from_mins(15);
const MERGE_WAIT: Duration = Duration::from_hours(1);

/// A PR's auto-merge.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct AutoMerge {
    /// It is switched on.
    pub is_on: bool,
    /// The last time that the PR was to be updated.
    pub(super) turn: Option<Turn>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Turn {
    head: String,
    at: Timestamp,
    count: u32,
}

/// Of one base's PRs, gives the turn to the oldest that needs it, unless one is being updated. Returns its position.
pub fn give_turn(prs: &mut [Snapshot], now: Timestamp) -> Option<usize> {
    if prs.iter().any(|pr| pr.holds_up_others(now)) {
        return None;
    }
    let waiting = prs.iter_mut().enumerate().filter(|(_, pr)| pr.awaits_turn());
    let (position, pr) = waiting.min_by_key(|(_, pr)| (pr.pull.opened_at, pr.pr.number()))?;
    let count = pr.auto_merge.turn.as_ref().map_or(1, |turn| turn.count + 1);
    pr.auto_merge.turn = Some(Turn { head: pr.pull.head_sha.clone(), at: now, count });
    Some(position)
}

impl Snapshot {
    /// Whether its base has moved on, and the base's rules want it up to date.
    pub fn is_behind(&self) -> bool {
        self.merge_state.as_deref() == Some("BEHIND")
    }

    /// Whether being behind is all that stops auto-merge. A merge queue updates a PR itself.
    fn is_only_behind(&self) -> bool {
        self.pull.state == State::Open
            && self.auto_merge.is_on
            && self.is_behind()
            && !self.has_merge_queue
            && (self.is_passing() || self.checks.required_pass() && self.has_fresh_checks())
            && !matches!(self.review_state(), "changes_requested" | "review_required")
    }

    /// Whether it is this PR's turn to be updated.
    pub fn has_turn(&self) -> bool {
        self.is_only_behind() && self.auto_merge.turn.as_ref().is_some_and(|turn| turn.head == self.pull.head_sha)
    }

    /// Whether it will get a turn to be updated.
    pub fn awaits_turn(&self) -> bool {
        self.is_only_behind()
            && !self.has_turn()
            && self.auto_merge.turn.as_ref().is_none_or(|turn| turn.count < MAX_TURNS)
    }

    fn holds_up_others(&self, now: Timestamp) -> bool {
        let Some(turn) = self.auto_merge.turn.as_ref().filter(|_| self.auto_merge.is_on) else { return false };
        let is_on_its_way = !self.is_behind() && self.conflicts != Some(true) && self.checks.tally().fail == 0;
        self.has_turn() && now.since(turn.at) < UPDATE_WAIT || is_on_its_way && now.since(turn.at) < MERGE_WAIT
    }
}
