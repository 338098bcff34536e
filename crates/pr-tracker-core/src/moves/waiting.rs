//! The rows of the table for a PR that has no work: whom it waits for.

use std::time::Duration;

use super::situation::ended_at;
use super::work::{awaits_rerun, few};
use super::{Efforts, Owner, Reason, Step};
use crate::base::time::Timestamp;
use crate::pr::checks::{Check, Outcome};
use crate::pr::feedback::{awaits_reviewer, is_bot_reviewing};
use crate::pr::snapshot::{Part, Snapshot, State};
use crate::settings::Settings;

/// How long after the other checks ended a required one may still start.
const START_WAIT: Duration = Duration::from_mins(15);
/// How long CI or the merge queue may stand still.
const STUCK_AFTER: Duration = Duration::from_hours(3);
/// How often a bot's review is looked at, to see whether its time is up.
const REVIEW_PERIOD: Duration = Duration::from_mins(1);

const QUEUED: &str = "it is in the merge queue";

type Row = (Owner, Reason, String);

pub(super) fn otherwise(
    snapshot: &Snapshot,
    followers: &[String],
    efforts: &Efforts,
    settings: &Settings,
    now: Timestamp,
) -> Step {
    if snapshot.pull.state != State::Open {
        return ended(snapshot, efforts, now);
    }
    let pushed = || (Owner::Ci, Reason::Running, "GitHub does not show the push yet".to_owned());
    let reviewing = || (Owner::Ci, Reason::Reviewing, "a bot is reviewing it".to_owned());
    let (owner, reason, detail) = (efforts.awaits_push.then(pushed))
        .or_else(|| blocked(snapshot, now))
        .or_else(|| other_pr(snapshot))
        .or_else(|| running(snapshot, efforts, now))
        .or_else(|| is_bot_reviewing(&snapshot.comments, settings, now).then(reviewing))
        .or_else(|| {
            snapshot.parent.map(|parent| (Owner::OtherPr, Reason::Parent, format!("it is stacked on #{parent}")))
        })
        .or_else(|| snapshot.pull.draft.then(|| (Owner::You, Reason::Draft, "it is a draft".to_owned())))
        .or_else(|| review(snapshot, followers, settings))
        .or_else(|| merging(snapshot, now))
        .unwrap_or_else(|| yours(snapshot));
    Step { owner, reason, since: now, detail }
}

/// What is so of an open PR whichever row decides its move.
pub(super) fn notes(snapshot: &Snapshot) -> Vec<String> {
    let notes = [
        missing_at(snapshot).map(|_| not_started(snapshot)),
        snapshot.is_behind().then(|| behind(snapshot)),
        snapshot.in_queue.then(|| QUEUED.to_owned()),
    ];
    notes.into_iter().flatten().collect()
}

fn not_started(snapshot: &Snapshot) -> String {
    format!("{} is required and has not started", few(&snapshot.checks.missing))
}

fn behind(snapshot: &Snapshot) -> String {
    format!("behind {}", snapshot.pull.base_ref)
}

/// When CI will have stood still for too long.
pub(super) fn stuck_at(snapshot: &Snapshot) -> Timestamp {
    last_result_at(snapshot) + STUCK_AFTER
}

pub(super) fn deadlines(snapshot: &Snapshot, reason: Reason, now: Timestamp) -> impl Iterator<Item = Timestamp> {
    let is_open = snapshot.pull.state == State::Open;
    let deadlines = [
        missing_at(snapshot).filter(|_| is_open),
        (is_open && is_unfinished(snapshot)).then(|| stuck_at(snapshot)),
        snapshot.queued_at.map(|at| at + STUCK_AFTER),
        auto_merge_stuck_at(snapshot).filter(|_| reason == Reason::AutoMerge),
        (reason == Reason::Reviewing).then(|| now + REVIEW_PERIOD),
        snapshot.merge.as_ref().filter(|_| reason == Reason::Running).map(|merge| merge.watch_ends_at()),
    ];
    deadlines.into_iter().flatten()
}

fn last_result_at(snapshot: &Snapshot) -> Timestamp {
    let results = snapshot.checks.runs.iter().filter_map(|run| run.changed_at);
    results.chain(snapshot.pushed_at).max().unwrap_or(snapshot.pull.updated_at)
}

fn is_unfinished(snapshot: &Snapshot) -> bool {
    snapshot.checks.is_running() || snapshot.checks.awaits_suite || snapshot.head_lags
}

/// When a required check that has not started will count as one that never does.
fn missing_at(snapshot: &Snapshot) -> Option<Timestamp> {
    (!snapshot.checks.missing.is_empty() && !snapshot.checks.is_running())
        .then(|| last_result_at(snapshot) + START_WAIT)
}

fn ended(snapshot: &Snapshot, efforts: &Efforts, now: Timestamp) -> Step {
    let merge = snapshot.merge.as_ref().filter(|_| !efforts.is_guest);
    match (merge.and_then(|merge| merge.first_doubt()), merge) {
        (Some(what), _) => Step::new(Owner::You, Reason::Blocked, &format!("{what} failed after the merge"), now),
        (_, Some(merge)) if merge.is_running(now) => {
            Step::new(Owner::Ci, Reason::Running, "its merge commit's checks are running", now)
        }
        _ => Step::new(Owner::Nobody, Reason::Done, snapshot.pull.state.name(), ended_at(snapshot)),
    }
}

fn blocked(snapshot: &Snapshot, now: Timestamp) -> Option<Row> {
    let checks = &snapshot.checks;
    let waits = |run: &&Check| run.is_blocked() && run.needs_person() && !checks.is_optional(run);
    let detail = if let Some(run) = checks.runs.iter().find(waits) {
        run.why_blocked()?
    } else if missing_at(snapshot).is_some_and(|at| at <= now) {
        not_started(snapshot)
    } else if is_unfinished(snapshot) && stuck_at(snapshot) <= now {
        "its checks have not moved in three hours".to_owned()
    } else {
        snapshot.queued_at.filter(|&at| at + STUCK_AFTER <= now)?;
        "it has been in the merge queue for three hours".to_owned()
    };
    (!snapshot.pull.draft).then_some((Owner::You, Reason::Blocked, detail))
}

fn other_pr(snapshot: &Snapshot) -> Option<Row> {
    let in_queue = || snapshot.standing_removal().into_iter().flat_map(|removal| &removal.checks.runs);
    let runs = || snapshot.checks.runs.iter().chain(in_queue()).filter(|run| run.gate_of.is_empty());
    let inherited = few(runs().filter(|run| run.is_inherited()).map(|run| &run.name));
    if !inherited.is_empty() {
        return Some((Owner::OtherPr, Reason::Base, format!("{inherited} failing on {} too", snapshot.pull.base_ref)));
    }
    let (run, hold) =
        runs().find_map(|run| Some((run, run.sharing.as_ref().filter(|sharing| sharing.is_held())?.hold()?)))?;
    Some((Owner::OtherPr, Reason::Shared, format!("the session of #{} is fixing {}", hold.fixer, run.name)))
}

fn running(snapshot: &Snapshot, efforts: &Efforts, now: Timestamp) -> Option<Row> {
    let checks = &snapshot.checks;
    let pending = few(checks.runs.iter().filter(|run| run.is_running()).map(|run| &run.name));
    let may_start = checks.runs.iter().all(|run| run.counts_as() == Outcome::Skipped) && !snapshot.has_no_ci;
    // Only a draft, or a PR whose checks cannot be read, gets this far with its time up.
    let is_overdue = stuck_at(snapshot) <= now || missing_at(snapshot).is_some_and(|at| at <= now);
    let rows = [
        (
            checks.own_failures().any(|run| awaits_rerun(run, snapshot, efforts)),
            "a re-run awaits its run's end".to_owned(),
        ),
        (!pending.is_empty(), format!("{pending} running")),
        (!checks.missing.is_empty(), format!("{} yet", not_started(snapshot))),
        (is_unfinished(snapshot) || checks.awaits_successor(), "more checks may start".to_owned()),
        (may_start && snapshot.knows(Part::Checks) && snapshot.knows(Part::Rules), "checks may yet start".to_owned()),
    ];
    let detail = rows.into_iter().find_map(|(fits, detail)| fits.then_some(detail)).filter(|_| !is_overdue);
    let may_be_done = snapshot.all_passing() || checks.optional_wait().is_some();
    // A second read settles this, however old the results are.
    let unconfirmed = || (may_be_done && !snapshot.head_confirmed).then(|| "more checks may start".to_owned());
    Some((Owner::Ci, Reason::Running, detail.or_else(unconfirmed)?))
}

fn review(snapshot: &Snapshot, followers: &[String], settings: &Settings) -> Option<Row> {
    let detail = match snapshot.review_state() {
        "changes_requested" => "changes were requested, and await another look",
        _ if awaits_reviewer(snapshot, followers, settings) => "a request was answered, and awaits another look",
        "review_required" => "a review is required",
        _ => return None,
    };
    Some((Owner::Reviewer, Reason::Review, detail.to_owned()))
}

/// When the base's rules will have held auto-merge up for too long, as an unresolved thread can for ever.
fn auto_merge_stuck_at(snapshot: &Snapshot) -> Option<Timestamp> {
    let is_held = snapshot.auto_merge.is_on && snapshot.merge_state.as_deref() == Some("BLOCKED");
    is_held.then(|| stuck_at(snapshot).max(snapshot.pull.updated_at + STUCK_AFTER))
}

fn merging(snapshot: &Snapshot, now: Timestamp) -> Option<Row> {
    // Auto-merge waits for ever on a PR that is behind with no turn to come, or that a required check fails.
    let is_stuck = snapshot.is_behind() && !snapshot.has_merge_queue && !snapshot.awaits_turn()
        || auto_merge_stuck_at(snapshot).is_some_and(|at| at <= now)
        || snapshot.checks.runs.iter().any(|run| run.required && !run.outcome.is_ok());
    let (reason, detail) = match snapshot.auto_merge.is_on && !is_stuck {
        _ if snapshot.in_queue => (Reason::Queued, QUEUED),
        true if snapshot.awaits_turn() => (Reason::AutoMerge, "it is behind, and an older PR is being updated first"),
        true => (Reason::AutoMerge, "auto-merge is on"),
        false => return None,
    };
    Some((Owner::Merge, reason, detail.to_owned()))
}

fn yours(snapshot: &Snapshot) -> Row {
    let checks = &snapshot.checks;
    let unread: Vec<&str> =
        snapshot.unavailable.iter().filter(|part| **part != Part::Other).map(|part| part.label()).collect();
    let has_failed = |run: &&Check| run.counts_as().ended_badly() && !run.is_blocked();
    let failed = few(checks.runs.iter().filter(has_failed).map(|run| &run.name));
    let waiting = checks.runs.iter().find(|run| run.is_blocked()).and_then(Check::why_blocked);
    let is_clear = snapshot.has_fresh_checks() && checks.optional_wait().is_some();
    let (reason, detail) = match (snapshot.merge_state.as_deref(), waiting) {
        _ if snapshot.is_passing() && snapshot.is_mergeable_now() && unread.is_empty() => (
            Reason::Ready,
            if snapshot.has_no_ci { "ready to merge, with no checks" } else { "green and ready to merge" }.to_owned(),
        ),
        (_, Some(waiting)) if is_clear && snapshot.is_mergeable_now() && unread.is_empty() => {
            (Reason::Ready, format!("ready to merge, though the optional {waiting}"))
        }
        _ if snapshot.is_behind() => (Reason::Behind, behind(snapshot)),
        _ if !failed.is_empty() => (Reason::Failing, format!("{failed} failing")),
        (_, Some(waiting)) => (Reason::Blocked, waiting),
        _ if !unread.is_empty() => (Reason::Blocked, format!("its {} cannot be read", unread.join(", "))),
        (None, _) => return (Owner::Ci, Reason::Running, "GitHub is working out whether it can merge".to_owned()),
        _ if snapshot.conflicts == Some(true) => {
            (Reason::Blocked, format!("conflicts with {}", snapshot.pull.base_ref))
        }
        _ => (Reason::Blocked, format!("the rules of {} do not let it merge", snapshot.pull.base_ref)),
    };
    (Owner::You, reason, detail)
}
