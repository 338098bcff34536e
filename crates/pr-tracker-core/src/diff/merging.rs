//! News about a PR's way to its base: pushes, conflicts, being behind or ready, and its end.

use super::facts::{Facts, fact};
use super::{Context, Follower, RuleInput, Start, data};
use crate::event::{Closing, EventKind, StoredEvent, Urgency};
use crate::moves::{Efforts, Situation};
use crate::pr::PUSH_LAG;
use crate::pr::snapshot::{Snapshot, State};

pub(super) const HEAD: &str = "head";
const STATE: &str = "state";
const CONFLICT: &str = "conflict";

pub(super) fn lifecycle(input: &RuleInput<'_>, facts: &mut Facts) {
    let state = input.snapshot.pull.state;
    let (kind, verb) = match state {
        State::Merged => (EventKind::Merged, "merged"),
        State::Closed => (EventKind::Closed, "closed"),
        State::Open => (EventKind::Reopened, "reopened"),
    };
    let should_raise = state != State::Open || facts.reported(STATE).is_some();
    let commit = input.snapshot.merge.as_ref().map_or(&input.snapshot.pull.head_sha, |merge| &merge.commit);
    facts.tell(
        fact(STATE, state.name()),
        StoredEvent::new(kind, format!("PR #{} was {verb}", input.number())).with(data::commit(commit)),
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
        None => !has_just_pushed(input.follower, input.context),
    };
    let event = StoredEvent::new(EventKind::Pushed, detail).with(data::commit(head));
    facts.tell(fact(HEAD, head), event, should_raise && has_moved);
}

/// Whether GitHub still shows a head that the session has pushed over. Nothing about that commit is news to it.
pub(super) fn awaits_push(snapshot: &Snapshot, follower: &Follower) -> bool {
    follower.push.as_ref().is_some_and(|push| push.replaced(&snapshot.pull.head_ref, &snapshot.pull.head_sha))
        && follower.pushed_at.is_some_and(|at| snapshot.checks.read_at < at + PUSH_LAG)
}

/// Whether the head is the one that the session pushed. It may have been read before the hook fired.
pub(super) fn shows_push(snapshot: &Snapshot, follower: &Follower) -> bool {
    let pull = &snapshot.pull;
    pull.state == State::Open && follower.push.as_ref().is_some_and(|push| push.made(&pull.head_ref, &pull.head_sha))
}

pub(super) fn has_just_pushed(follower: &Follower, context: &Context<'_>) -> bool {
    follower.pushed_at.is_some_and(|pushed_at| pushed_at + PUSH_LAG >= context.last_read_at.unwrap_or_default())
}

pub(super) fn conflict(input: &RuleInput<'_>, facts: &mut Facts) {
    let RuleInput { snapshot, follower, .. } = input;
    let base = &snapshot.pull.base_ref;
    if awaits_push(snapshot, follower) {
        facts.remember_prefix(CONFLICT);
    } else if snapshot.conflicts == Some(true) {
        let detail = format!("#{} conflicts with {base}", input.number());
        // A format 1 ledger has the base alone as the version.
        let was_told = facts.reported(CONFLICT) == Some(base) && facts.reported(HEAD) == Some(&snapshot.pull.head_sha);
        let should_raise = !(was_told || follower.is_new() && follower.start == Start::Upgraded);
        let version = format!("{base} {}", snapshot.pull.head_sha);
        let event = StoredEvent::new(EventKind::Conflict, detail).with(data::base(snapshot, "conflict"));
        facts.tell(fact(CONFLICT, version), event, should_raise);
    }
}

pub(super) fn merge_state(input: &RuleInput<'_>, facts: &mut Facts) {
    let RuleInput { snapshot, follower, .. } = input;
    let (number, ready) = (input.number(), input.key("ready", ""));
    let base = &snapshot.pull.base_ref;
    let event = |state, detail| StoredEvent::new(EventKind::MergeState, detail).with(data::base(snapshot, state));
    if snapshot.has_turn() && !awaits_push(snapshot, follower) {
        let detail =
            format!("#{number} is behind {base}, which is all that stops auto-merge: bring the branch up to date");
        let event = event("behind", detail);
        let event = StoredEvent { urgency: Urgency::Awaited, closing: Some(Closing::EndTurn), ..event };
        facts.tell(fact("behind", &snapshot.pull.head_sha), event, !input.context.is_guest);
    } else if snapshot.is_behind() {
        let (event, was_told) =
            (event("behind", format!("#{number} is behind {base}")), facts.reported("behind").is_some());
        facts.tell(fact("behind", ""), event, !follower.is_new() && !was_told);
    }

    if is_ready(input, facts.reported(&ready).is_some()) {
        let detail = format!("#{number} is ready to merge; this is not an instruction to merge");
        facts.tell(fact(ready, ""), event("ready", detail), !follower.is_new());
    } else {
        facts.remember_prefix(ready);
    }
}

/// Whether the next move is `ready`.
///
/// A new head normally takes a second read. A first read, which is silent, counts at once so that the second is silent too.
fn is_ready(input: &RuleInput<'_>, was_told: bool) -> bool {
    let RuleInput { snapshot, follower, context, .. } = input;
    let may_pass = snapshot.is_passing() || snapshot.all_passing() || snapshot.checks.optional_wait().is_some();
    if !snapshot.is_mergeable_now() || !may_pass {
        return false;
    }
    let mut efforts = Efforts::default();
    follower.add_efforts(snapshot, &mut efforts);
    let head_confirmed = snapshot.head_confirmed || follower.is_new() || was_told;
    let snapshot = Snapshot { head_confirmed, ..(*snapshot).clone() };
    Situation::of(&snapshot, (context.followers, &efforts), None, context.settings, snapshot.judged_at).is_ready()
}
