//! What is read, given what a fingerprint shows.

use std::time::Duration;

use pr_tracker_core::github::fingerprint::{Fingerprint, RunCounts};
use pr_tracker_core::github::watched::{MAX_WATCHED, NodeState};
use pr_tracker_core::polling::plan::{Baseline, Known, Parts, Urgency};
use pr_tracker_core::polling::schedule::PollRate;
use pr_tracker_core::pr::checks::Outcome::{self, Failed, Passed, Pending};
use pr_tracker_core::pr::comment::{Comment, Lifecycle, Source, Thread};
use pr_tracker_core::pr::snapshot::{Fetched, Part, Pull, Snapshot, State};

use crate::world::{START, pr, run, settings};

const MINUTE: Duration = Duration::from_mins(1);
const PULL: Parts = Parts { pull: true, checks: false, comments: false, base: false };
const CHECKS: Parts = Parts { comments: false, ..Parts::ALL };
const COMMENTS: Parts = Parts { comments: true, ..PULL };
const HOT: Known = Known {
    state: State::Open,
    poll_rate: PollRate::Hot,
    changes_unseen: false,
    awaits_a_pass: false,
    unchanged_for: MINUTE,
    since_read: MINUTE,
    is_forced: false,
};

fn snapshot(outcomes: &[Outcome]) -> Snapshot {
    let mut snapshot = Snapshot::new(pr(7), Pull::default());
    snapshot.checks.runs = (1..).zip(outcomes).map(|(id, &outcome)| run(&format!("job {id}"), id, outcome)).collect();
    snapshot
}

fn fingerprint(outcomes: &[Outcome]) -> Fingerprint {
    let count = |wanted| outcomes.iter().filter(|&&outcome| outcome == wanted).count() as u32;
    let runs =
        RunCounts { passed: count(Passed), pending: count(Pending), failed: count(Failed), ..Default::default() };
    Fingerprint { runs: Some(runs), conflicts: Some(false), merge_state: Some("BLOCKED".into()), ..Default::default() }
}

fn baseline(snapshot: &Snapshot, outcomes: &[Outcome]) -> Baseline {
    let mut baseline = Baseline::default();
    baseline.update(Parts::ALL, &fingerprint(outcomes), snapshot, START);
    Baseline::decode(&baseline.encode()).unwrap()
}

fn wanted(before: &[Outcome], fresh: &Fingerprint, known: Known) -> Option<(Parts, Urgency)> {
    baseline(&snapshot(before), before).wanted(fresh, &known).map(|wanted| (wanted.parts, wanted.urgency))
}

#[test]
fn only_a_pass_beside_running_jobs_goes_unread() {
    let after = |outcomes: &[Outcome], known| wanted(&[Pending; 2], &fingerprint(outcomes), known);
    assert_eq!(after(&[Passed, Pending], HOT), None);
    assert_eq!(after(&[Failed, Pending], HOT), Some((CHECKS, Urgency::Failure)));
    assert_eq!(after(&[Passed, Passed], HOT), Some((Parts::ALL, Urgency::Change)));
    assert_eq!(after(&[Pending; 3], HOT), Some((CHECKS, Urgency::Change)));
    for known in [Known { awaits_a_pass: true, ..HOT }, Known { is_forced: true, ..HOT }] {
        assert_eq!(after(&[Passed, Pending], known), Some((CHECKS, Urgency::Change)));
    }
}

#[test]
fn an_ignored_job_that_goes_on_does_not_hide_the_last_pass() {
    let mut known = snapshot(&[Pending; 2]);
    known.checks.runs[0].is_ignored = true;
    assert!(baseline(&known, &[Pending; 2]).wanted(&fingerprint(&[Pending, Passed]), &HOT).is_some());
}

#[test]
fn a_rerun_that_fails_again_between_two_reads_is_a_failure() {
    let mut fresh = fingerprint(&[Failed, Pending]);
    fresh.runs.as_mut().unwrap().last_run = 9;
    assert_eq!(wanted(&[Failed, Pending], &fresh, HOT), Some((CHECKS, Urgency::Failure)));
}

#[test]
fn each_change_asks_for_its_own_part() {
    type Change = fn(&mut Fingerprint);
    let base = Parts { pull: false, base: true, ..PULL };
    let cases: [(Change, _); _] = [
        (|fresh| fresh.comments.push('x'), Some((COMMENTS, Urgency::Change))),
        (|fresh| fresh.head.push('x'), Some((Parts::ALL, Urgency::Change))),
        (|fresh| fresh.standing.push('x'), Some((PULL, Urgency::Change))),
        (|fresh| fresh.conflicts = Some(true), Some((PULL, Urgency::Failure))),
        (|fresh| (fresh.conflicts, fresh.merge_state) = (None, None), None),
        (|fresh| fresh.merge_state = Some("BEHIND".into()), Some((PULL, Urgency::Change))),
        (|fresh| fresh.merge_state = Some("CLEAN".into()), Some((Parts::ALL, Urgency::Change))),
        (|fresh| fresh.base = Some("x".into()), Some((base, Urgency::Change))),
        (|fresh| fresh.runs = None, Some((CHECKS, Urgency::Change))),
    ];
    for (index, (change, expected)) in cases.into_iter().enumerate() {
        let mut fresh = fingerprint(&[Passed]);
        change(&mut fresh);
        assert_eq!(wanted(&[Passed], &fresh, HOT), expected, "case {index}");
    }
}

#[test]
fn timed_reads_thin_out_and_leave_a_hot_pr_alone() {
    let timed = |poll_rate, changes_unseen, unchanged: u32, since: u32| {
        let known =
            Known { poll_rate, changes_unseen, unchanged_for: MINUTE * unchanged, since_read: MINUTE * since, ..HOT };
        wanted(&[Pending], &fingerprint(&[Pending]), known).map(|(_, urgency)| urgency)
    };
    assert_eq!(timed(PollRate::Warm, true, 1, 0), Some(Urgency::Change));
    assert_eq!(
        [4, 5, 15].map(|since| timed(PollRate::Warm, true, 60, since)),
        [None, Some(Urgency::Spare), Some(Urgency::Change)]
    );
    assert_eq!([9, 10].map(|since| timed(PollRate::Warm, false, 1, since)), [None, Some(Urgency::Spare)]);
    assert_eq!(timed(PollRate::Hot, false, 50, 50), None);
}

#[test]
fn a_part_that_stays_refused_is_asked_for_at_once_and_then_seldom() {
    let mut known = snapshot(&[Pending]);
    known.unavailable.insert(Part::Threads);
    let (mut baseline, fresh) = (baseline(&known, &[Pending]), fingerprint(&[Pending]));
    let soon = Known { since_read: MINUTE / 6, ..HOT };
    assert!(baseline.wanted(&fresh, &soon).is_some());
    baseline.update(Parts::ALL, &fresh, &known, START);
    assert_eq!((baseline.wanted(&fresh, &soon), baseline.wanted(&fresh, &HOT).is_some()), (None, true));
}

#[test]
fn a_read_of_the_comments_neither_loses_checks_nor_confirms_green() {
    let (earlier, fresh) = (snapshot(&[Passed]), snapshot(&[]));
    let next = COMMENTS.update(Some(&earlier), Fetched { fresh, base_runs: None }, &settings(""), START);
    assert_eq!((&next.checks, next.is_green()), (&earlier.checks, false));

    let mut baseline = baseline(&earlier, &[Passed]);
    baseline.update(COMMENTS, &fingerprint(&[Failed]), &next, START);
    assert!(baseline.wanted(&fingerprint(&[Failed]), &HOT).is_some(), "what it left out is still a change");

    let mut pushed = snapshot(&[]);
    pushed.pull.head_sha.push('b');
    assert!(!COMMENTS.fit(&pushed, Some(&earlier)) && Parts::ALL.fit(&pushed, None));
}

#[test]
fn unread_passes_are_counted_but_never_the_last() {
    let known = snapshot(&[Pending; 3]);
    let pending = |outcomes: &[Outcome]| baseline(&known, &[Pending; 3]).tally(&known, &fingerprint(outcomes)).pending;
    assert_eq!([pending(&[Passed, Pending, Pending]), pending(&[Passed; 3])], [2, 1]);
}

fn with_threads(outcome: Outcome, lifecycles: &[Lifecycle]) -> Snapshot {
    let thread = |(index, &lifecycle)| Comment {
        source: Source::InlineReview,
        thread: Some(Thread { id: format!("t{index}"), ..Thread::default() }),
        lifecycle,
        ..Comment::default()
    };
    let mut snapshot = snapshot(&[outcome]);
    snapshot.comments = lifecycles.iter().enumerate().map(thread).collect();
    snapshot
}

#[test]
fn a_watched_thread_that_moves_asks_for_the_comments() {
    let baseline = baseline(&with_threads(Passed, &[Lifecycle::Resolved]), &[Passed]);
    let after = |state: Option<NodeState>| {
        let watched = state.map(|state| ("t0".to_owned(), state)).into_iter().collect();
        baseline.wanted(&Fingerprint { watched, ..fingerprint(&[Passed]) }, &HOT).map(|wanted| wanted.parts)
    };
    assert_eq!([None, Some(NodeState::Resolved), Some(NodeState::Open)].map(after), [None, None, Some(COMMENTS)]);
}

#[test]
fn few_threads_are_watched_while_checks_run_and_none_that_cannot_be_read() {
    let count = |snapshot: &Snapshot| baseline(snapshot, &[]).watched.len();
    let both = [Lifecycle::Resolved, Lifecycle::Outdated];
    assert_eq!([Passed, Pending].map(|outcome| count(&with_threads(outcome, &both))), [2, 1]);
    let mut many = with_threads(Passed, &[Lifecycle::Active; 500]);
    assert_eq!(count(&many), MAX_WATCHED);
    many.unavailable.insert(Part::Threads);
    assert_eq!(count(&many), 0);
}
