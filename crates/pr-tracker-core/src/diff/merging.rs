//! News about a PR's way to its base: pushes, conflicts, the merge queue and its end.

use std::time::Duration;

use super::facts::{Facts, fact};
use super::{Follower, RuleInput, Start};
use crate::event::{EventKind, Quote, StoredEvent};
use crate::pr::snapshot::{Snapshot, State, TimelineEvent};

pub(super) const HEAD: &str = "head";
const STATE: &str = "state";

/// How long GitHub may take to show a push.
const PUSH_LAG: Duration = Duration::from_mins(2);

pub(super) fn lifecycle(input: &RuleInput<'_>, facts: &mut Facts) {
    let state = input.snapshot.pull.state;
    let (kind, verb) = match state {
        State::Merged => (EventKind::Merged, "merged"),
        State::Closed => (EventKind::Closed, "closed"),
        State::Open => (EventKind::Reopened, "reopened"),
    };
    let should_raise = state != State::Open || facts.reported(STATE).is_some();
    facts.tell(
        fact(STATE, state.name()),
        StoredEvent::new(kind, format!("PR #{} was {verb}", input.number())),
        should_raise,
    );
}

pub(super) fn pushed(input: &RuleInput<'_>, facts: &mut Facts) {
    let snapshot = input.snapshot;
    let detail =
        format!("#{} has a new head, {}, that this session did not push", input.number(), snapshot.short_sha());
    let (branch, head) = (&snapshot.pull.head_ref, &snapshot.pull.head_sha);
    let has_moved = !input.follower.is_new() && facts.reported(HEAD).is_some();
    let should_raise = match &input.follower.push {
        Some(push) if push.made(branch, head) || awaits_push(snapshot, input.follower) => {
            facts.state(None, &fact(HEAD, head));
            return;
        }
        Some(_) => true,
        None => !has_just_pushed(input),
    };
    facts.tell(fact(HEAD, head), StoredEvent::new(EventKind::Pushed, detail), should_raise && has_moved);
}

/// Whether GitHub still shows a head that the session has pushed over. Nothing about that commit is news to it.
pub(super) fn awaits_push(snapshot: &Snapshot, follower: &Follower) -> bool {
    follower.push.as_ref().is_some_and(|push| push.replaced(&snapshot.pull.head_ref, &snapshot.pull.head_sha))
        && follower.pushed_at.is_some_and(|at| snapshot.checks.judged_at < at + PUSH_LAG)
}

/// Whether the head is the one that the session pushed. It may have been read before the hook fired.
pub(super) fn shows_push(snapshot: &Snapshot, follower: &Follower) -> bool {
    let pull = &snapshot.pull;
    pull.state == State::Open && follower.push.as_ref().is_some_and(|push| push.made(&pull.head_ref, &pull.head_sha))
}

fn has_just_pushed(input: &RuleInput<'_>) -> bool {
    let last_read_at = input.context.last_read_at.unwrap_or_default();
    input.follower.pushed_at.is_some_and(|pushed_at| pushed_at + PUSH_LAG >= last_read_at)
}

pub(super) fn conflict(input: &RuleInput<'_>, facts: &mut Facts) {
    let RuleInput { snapshot, follower, .. } = input;
    if snapshot.conflicts == Some(true) {
        let detail = format!("#{} conflicts with {}", input.number(), snapshot.pull.base_ref);
        let should_raise = !(follower.is_new() && follower.start == Start::Upgraded);
        facts.tell(
            fact("conflict", &snapshot.pull.base_ref),
            StoredEvent::new(EventKind::Conflict, detail),
            should_raise,
        );
    }
}

pub(super) fn dequeued(input: &RuleInput<'_>, facts: &mut Facts) {
    let snapshot = input.snapshot;
    facts.remember_prefix("dequeued");
    // The entry goes a moment before the PR shows as merged.
    let was_dropped = |removal: &&TimelineEvent| !snapshot.in_queue && !removal.about.eq_ignore_ascii_case("merged");
    if let Some(removal) = current(input, &snapshot.dequeued).filter(was_dropped) {
        let mut event =
            StoredEvent::new(EventKind::Dequeued, format!("#{} left the merge queue without merging", input.number()));
        if !removal.about.is_empty() {
            event.evidence.push(Quote { lines: vec![removal.about.clone()], ..Quote::default() });
        }
        let should_raise = !input.follower.is_new() && !has_just_pushed(input);
        facts.tell(fact("dequeued", &removal.id), event, should_raise);
    }
}

pub(super) fn parent_merged(input: &RuleInput<'_>, facts: &mut Facts) {
    if let Some(merge) = current(input, &input.snapshot.parent_merged) {
        let detail = format!("parent of #{} was merged: #{}; it may need a restack", input.number(), merge.id);
        facts.tell(fact("parent", &merge.id), StoredEvent::new(EventKind::ParentMerged, detail), true);
    }
}

pub(super) fn merge_state(input: &RuleInput<'_>, facts: &mut Facts) {
    let RuleInput { snapshot, follower, .. } = input;
    let (number, ready) = (input.number(), input.key("ready", ""));
    if snapshot.merge_state.as_deref() == Some("BEHIND") {
        let detail = format!("#{number} is behind {}", snapshot.pull.base_ref);
        facts.tell(fact("behind", ""), StoredEvent::new(EventKind::MergeState, detail), !follower.is_new());
    }
    let is_passing =
        snapshot.is_green() || snapshot.all_passing() && (follower.is_new() || facts.reported(&ready).is_some());
    if awaits_push(snapshot, follower) {
        facts.remember_prefix(ready);
    } else if is_passing && snapshot.is_mergeable_now() {
        let detail = format!("#{number} is ready to merge; this is not an instruction to merge");
        facts.tell(fact(ready, ""), StoredEvent::new(EventKind::MergeState, detail), !follower.is_new());
    } else if (snapshot.head_lags || !snapshot.unavailable.is_empty())
        && snapshot.checks.all_passing()
        && snapshot.is_mergeable_now()
    {
        facts.mark_unknown(ready);
    } else {
        facts.remember_prefix(ready);
    }
}

fn current<'a>(input: &RuleInput<'_>, timeline_event: &'a Option<TimelineEvent>) -> Option<&'a TimelineEvent> {
    timeline_event.as_ref().filter(|timeline_event| timeline_event.head_sha == input.snapshot.pull.head_sha)
}
