//! News about a PR's way to its base: pushes, conflicts, the merge queue and its end.

use std::collections::BTreeSet;
use std::time::Duration;

use super::checks::{check_verdict, names};
use super::facts::{FactStatus, Facts, fact};
use super::failures::{Stage, Told, quotes, within_one_message};
use super::{Context, Follower, RuleInput, Start, data};
use crate::event::{Closing, EventKind, Quiet, Quote, StoredEvent, Urgency};
use crate::moves::{Efforts, Situation};
use crate::pr::checks::{Check, Heard, Verdict, verdict};
use crate::pr::merge::Removal;
use crate::pr::snapshot::{Snapshot, State};

pub(super) const HEAD: &str = "head";
const STATE: &str = "state";
const CONFLICT: &str = "conflict";
const QUEUE_FAILURE: &str = "queue_failure:";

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

pub(super) fn dequeued(input: &RuleInput<'_>, facts: &mut Facts) {
    facts.remember_prefix("dequeued");
    let Some(removal) = input.snapshot.standing_removal() else { return };
    let should_raise = !input.follower.is_new() && !has_just_pushed(input.follower, input.context);
    let (removed, key) = (fact("dequeued", &removal.id), format!("{QUEUE_FAILURE}{}", removal.id));
    let is_new = facts.state(Some(EventKind::Dequeued), &removed) != FactStatus::Reported;
    let earlier = facts.reported(&key).map(Told::parse);
    if earlier.is_none() && !(is_new && should_raise) {
        return;
    }
    // A late log, or the base's recovery, is news about the same removal.
    let now = Told {
        stage: if removal.waits_on_base() { Stage::Held } else { Stage::Told },
        causes: removal.checks.own_failures().flat_map(|run| Told::of(run, Verdict::Own).causes).collect(),
    };
    let is_news = earlier.as_ref().is_none_or(|earlier| earlier.is_outdated_by(&now, false));
    let told = fact(key, earlier.filter(|_| !is_news).unwrap_or(now));
    facts.state(Some(EventKind::Dequeued), &told);
    if is_news {
        facts.raise(StoredEvent { facts: vec![removed, told], ..describe_removal(input, removal) });
    }
}

fn describe_removal(input: &RuleInput<'_>, removal: &Removal) -> StoredEvent {
    let checks = &removal.checks;
    let judged = checks.runs.iter().filter_map(|run| Some((run, verdict(run, checks, Heard::default())?)));
    let judged: Vec<(&Check, Verdict)> = judged.filter(|_| !removal.is_by_hand()).collect();
    let failed: Vec<&(&Check, Verdict)> = judged.iter().filter(|(_, verdict)| *verdict != Verdict::Ignored).collect();
    let runs: Vec<&Check> = failed.iter().map(|(run, _)| *run).collect();
    let excused = failed.iter().filter(|(_, verdict)| *verdict != Verdict::Gate);
    let needs_no_change = !failed.is_empty() && excused.clone().all(|(_, verdict)| *verdict != Verdict::Own);
    let unfinished: Vec<&Check> = checks.runs.iter().filter(|run| !run.counts_as().is_ok()).collect();
    let (note, closing) = match excused.clone().next() {
        _ if removal.is_by_hand() => ("; a person took it out".to_owned(), Some(Closing::Nothing)),
        Some((run, verdict)) if removal.waits_on_base() => {
            let note = format!(
                "; {} failed in the queue, but {}; you will be told when the base recovers",
                names(&runs),
                verdict.basis(run)
            );
            (note, Some(Closing::Nothing))
        }
        // It wakes even so, since nothing else will queue the PR again.
        Some((run, verdict)) if needs_no_change => {
            let note = format!(
                "; {} failed in the queue ({}), so it may only need to be queued again",
                names(&runs),
                verdict.basis(run)
            );
            (note, Some(Closing::EndTurn))
        }
        Some((run, _)) => {
            let doubt = run.doubt().map(|doubt| format!("; {doubt}")).unwrap_or_default();
            (format!("; {} failed in the queue, where a PR ahead of it may be at fault{doubt}", names(&runs)), None)
        }
        None if unfinished.is_empty() => (String::new(), None),
        None => (
            format!("; {} did not pass in the queue, where a PR ahead of it may be at fault", names(&unfinished)),
            None,
        ),
    };
    let base_causes: BTreeSet<&str> = input.snapshot.base.iter().flatten().flat_map(Check::base_causes).collect();
    let reason =
        (!removal.reason.is_empty()).then(|| Quote { lines: vec![removal.reason.clone()], ..Quote::default() });
    let quoted = within_one_message(quotes(&runs, checks, &base_causes, true)).into_iter().next();
    StoredEvent {
        evidence: reason.into_iter().chain(quoted.into_iter().flat_map(|(_, quotes)| quotes)).collect(),
        verdicts: judged.iter().map(|(run, verdict)| check_verdict(run, *verdict)).collect(),
        quiet: removal.is_by_hand().then_some(Quiet::ByHand).or(removal.waits_on_base().then_some(Quiet::AwaitsBase)),
        closing,
        ..StoredEvent::new(
            EventKind::Dequeued,
            format!("#{} left the merge queue without merging{note}", input.number()),
        )
        .with(data::checks(&removal.head_sha, &runs, checks))
    }
}

pub(super) fn parent_merged(input: &RuleInput<'_>, facts: &mut Facts) {
    let Some(merge) = input.snapshot.standing_parent_merge() else { return };
    let advice = match merge.commit.as_str() {
        _ if merge.is_native => {
            "GitHub rebases this stack itself, so run `gh stack sync` rather than restack".to_owned()
        }
        "" => "it may need a restack".to_owned(),
        commit => format!(
            "it may need a restack, with `git rebase --onto NEW_BASE {commit}`, which is the parent's last commit"
        ),
    };
    let detail = format!("parent of #{} was merged: #{}; {advice}", input.number(), merge.id);
    let event = StoredEvent::new(EventKind::ParentMerged, detail).with(data::parent(input.snapshot, merge, "merged"));
    facts.tell(fact("parent", &merge.id), event, true);
}

pub(super) fn parent_changed(input: &RuleInput<'_>, facts: &mut Facts) {
    let RuleInput { snapshot, follower, .. } = input;
    let Some(change) = snapshot.standing_parent_change().filter(|_| !awaits_push(snapshot, follower)) else { return };
    let (what, advice) = match change.commit.as_str() {
        commit if change.is_closed => {
            ("closed without merging", format!("this PR still has its commits, up to {commit}"))
        }
        _ if change.is_native => ("force-pushed", "run `gh stack sync`".to_owned()),
        "" => ("force-pushed", "restack on its new head".to_owned()),
        commit => ("force-pushed", format!("restack with `git rebase --onto NEW_PARENT_HEAD {commit}`")),
    };
    let detail = format!("parent of #{} was {what}: #{}; {advice}", input.number(), change.id);
    let version = format!("{} {} {}", change.id, change.is_closed, change.commit);
    let data = data::parent(snapshot, change, if change.is_closed { "closed" } else { "force_pushed" });
    facts.tell(fact("parent_changed", version), StoredEvent::new(EventKind::ParentChanged, detail).with(data), true);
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

/// Whether the next move is `ready`, or will be once a second read has confirmed a head that needs no telling.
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
