//! News about a PR's way to its base: pushes, conflicts, the merge queue and its end.

use std::time::Duration;

use super::facts::{Report, fact};
use super::{Follower, Situation, Start};
use crate::event::{Event, Kind, Quote};
use crate::pr::snapshot::{Incident, Snapshot, State};

pub(super) const HEAD: &str = "head";
const STATE: &str = "state";

/// How long GitHub may take to show a push.
const PUSH_LAG: Duration = Duration::from_mins(2);

pub(super) fn lifecycle(situation: &Situation<'_>, report: &mut Report) {
    let state = situation.snapshot.pull.state;
    let (kind, verb) = match state {
        State::Merged => (Kind::Merged, "merged"),
        State::Closed => (Kind::Closed, "closed"),
        State::Open => (Kind::Reopened, "reopened"),
    };
    let is_news = state != State::Open || report.told(STATE).is_some();
    report.tell(fact(STATE, state.name()), Event::new(kind, format!("PR #{} was {verb}", situation.number())), is_news);
}

pub(super) fn pushed(situation: &Situation<'_>, report: &mut Report) {
    let snapshot = situation.snapshot;
    let detail =
        format!("#{} has a new head, {}, that this session did not push", situation.number(), snapshot.short_sha());
    let (branch, head) = (&snapshot.pull.head_ref, &snapshot.pull.head_sha);
    let has_moved = !situation.follower.is_new() && report.told(HEAD).is_some();
    let is_news = match &situation.follower.push {
        Some(push) if push.made(branch, head) || awaits_push(snapshot, situation.follower) => {
            report.state(None, &fact(HEAD, head));
            return;
        }
        Some(_) => true,
        None => !has_just_pushed(situation),
    };
    report.tell(fact(HEAD, head), Event::new(Kind::Pushed, detail), is_news && has_moved);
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

fn has_just_pushed(situation: &Situation<'_>) -> bool {
    let last_read_at = situation.context.last_read_at.unwrap_or_default();
    situation.follower.pushed_at.is_some_and(|pushed_at| pushed_at + PUSH_LAG >= last_read_at)
}

pub(super) fn conflict(situation: &Situation<'_>, report: &mut Report) {
    let Situation { snapshot, follower, .. } = situation;
    if snapshot.conflicts == Some(true) {
        let detail = format!("#{} conflicts with {}", situation.number(), snapshot.pull.base_ref);
        let is_news = !(follower.is_new() && follower.start == Start::Upgraded);
        report.tell(fact("conflict", &snapshot.pull.base_ref), Event::new(Kind::Conflict, detail), is_news);
    }
}

pub(super) fn dequeued(situation: &Situation<'_>, report: &mut Report) {
    let snapshot = situation.snapshot;
    report.dormant_from("dequeued");
    // The entry goes a moment before the PR shows as merged.
    let was_dropped = |removal: &&Incident| !snapshot.in_queue && !removal.about.eq_ignore_ascii_case("merged");
    if let Some(removal) = current(situation, &snapshot.dequeued).filter(was_dropped) {
        let mut event =
            Event::new(Kind::Dequeued, format!("#{} left the merge queue without merging", situation.number()));
        if !removal.about.is_empty() {
            event.evidence.push(Quote { lines: vec![removal.about.clone()], ..Quote::default() });
        }
        let is_news = !situation.follower.is_new() && !has_just_pushed(situation);
        report.tell(fact("dequeued", &removal.id), event, is_news);
    }
}

pub(super) fn parent_merged(situation: &Situation<'_>, report: &mut Report) {
    if let Some(merge) = current(situation, &situation.snapshot.parent_merged) {
        let detail = format!("parent of #{} was merged: #{}; it may need a restack", situation.number(), merge.id);
        report.tell(fact("parent", &merge.id), Event::new(Kind::ParentMerged, detail), true);
    }
}

pub(super) fn merge_state(situation: &Situation<'_>, report: &mut Report) {
    let Situation { snapshot, follower, .. } = situation;
    let (number, ready) = (situation.number(), situation.key("ready", ""));
    if snapshot.merge_state.as_deref() == Some("BEHIND") {
        let detail = format!("#{number} is behind {}", snapshot.pull.base_ref);
        report.tell(fact("behind", ""), Event::new(Kind::MergeState, detail), !follower.is_new());
    }
    let is_passing =
        snapshot.is_green() || snapshot.all_passing() && (follower.is_new() || report.told(&ready).is_some());
    if awaits_push(snapshot, follower) {
        report.dormant_from(ready);
    } else if is_passing && snapshot.is_mergeable_now() {
        let detail = format!("#{number} is ready to merge; this is not an instruction to merge");
        report.tell(fact(ready, ""), Event::new(Kind::MergeState, detail), !follower.is_new());
    } else if (snapshot.head_lags || !snapshot.unread.is_empty())
        && snapshot.checks.all_passing()
        && snapshot.is_mergeable_now()
    {
        report.unknown_from(ready);
    } else {
        report.dormant_from(ready);
    }
}

fn current<'a>(situation: &Situation<'_>, incident: &'a Option<Incident>) -> Option<&'a Incident> {
    incident.as_ref().filter(|incident| incident.head_sha == situation.snapshot.pull.head_sha)
}
