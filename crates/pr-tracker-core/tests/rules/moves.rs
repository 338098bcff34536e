//! The next move: each row of the table, and each deadline.

use pr_tracker_core::diff::Push;
use pr_tracker_core::event::EventKind::{self, ChecksPassed, MergeState};
use pr_tracker_core::event::{Closing, Urgency};
use pr_tracker_core::moves::{Deferral, Dismissal, Inputs, Owner, Queued, Reason, Session, next_move};
use pr_tracker_core::pr::checks::Outcome::{Failed, Passed, Pending};
use pr_tracker_core::pr::checks::{BlockedBy, Check, Checks};
use pr_tracker_core::pr::comment::{Author, Comment};
use pr_tracker_core::pr::merge::{Merge, Removal};
use pr_tracker_core::pr::snapshot::{Part, State};
use pr_tracker_core::pr::stack::ParentEvent;

use crate::world::{START, World, failing, logged, run, text};

type Change = fn(&mut World);

/// Green, and GitHub would let it merge. Nothing has been read in that state.
pub(crate) fn ready() -> World {
    let mut world = World::new(pr_tracker_core::diff::Start::Recorded);
    world.github.pull.updated_at = START;
    world.read();
    (world.runs, world.github.merge_state) = (vec![run("test", 1, Passed)], Some("CLEAN".into()));
    world
}

/// Its failure has been delivered, and its agent is at work.
pub(crate) fn fixing() -> World {
    let mut world = ready();
    world.runs = vec![failing("test", 1, &["a"])];
    world.deliver();
    let now = world.now;
    (session(&mut world).began_turn, session(&mut world).called_at) = (true, now);
    world
}

fn session(world: &mut World) -> &mut Session {
    world.session.as_mut().unwrap()
}

pub(crate) fn end_turn(world: &mut World) {
    let now = world.now;
    (session(world).began_turn, session(world).turn_ended_at) = (false, now);
}

fn say(world: &mut World, author: Author, body: &str) {
    let comment = Comment { id: "c".into(), author, published_at: world.now, ..Comment::default() };
    world.github.comments.push(comment.with_body(body, &[], &world.settings));
}

fn ask(world: &mut World) {
    say(world, Author { login: text("ann"), is_insider: true, ..Author::default() }, "Please add a test.");
}

fn merge(world: &mut World, runs: Vec<Check>) {
    (world.github.pull.state, world.base) = (State::Merged, Some(vec![run("smoke", 90, Passed)]));
    let checks = Checks::latest_runs(runs, &[], &[]);
    world.github.merge = Some(Merge { commit: "e".repeat(40), at: world.now, checks, ..Merge::default() });
}

fn waiting(name: &str) -> Check {
    Check { blocked_by: Some(BlockedBy::Approval), ..run(name, 2, Pending) }
}

#[test]
fn each_state_of_a_pr_has_its_move_and_only_one_is_ready() {
    let rows: [(&str, Change); 32] = [
        ("you ready", |_| {}),
        ("nobody done", |world| world.github.pull.state = State::Closed),
        ("nobody done", |world| merge(world, vec![])),
        ("ci running", |world| merge(world, vec![run("smoke", 9, Pending)])),
        ("agent broke_base", |world| merge(world, vec![failing("smoke", 9, &["a"])])),
        ("agent stranded", |world| {
            merge(world, vec![]);
            world.github.merge.as_mut().unwrap().stranded = Some("b".repeat(40));
        }),
        ("agent failing", |world| world.runs[0].outcome = Failed),
        ("agent conflict", |world| world.github.conflicts = Some(true)),
        ("agent feedback", ask),
        ("agent restack", |world| {
            let merge = ParentEvent { id: "6".into(), head_sha: "a".repeat(40), ..ParentEvent::default() };
            world.known.as_mut().unwrap().parent_merged = Some(merge);
        }),
        ("agent dequeued", |world| {
            world.github.dequeued = Some(Removal { id: "1".into(), head_sha: "a".repeat(40), ..Removal::default() });
        }),
        ("you blocked", |world| world.runs.push(waiting("deploy"))),
        ("you draft", |world| {
            (world.github.pull.draft, world.runs) = (true, vec![waiting("deploy"), run("test", 1, Passed)])
        }),
        ("ci running", |world| {
            (world.required, world.runs) = (vec![text("test")], vec![waiting("preview"), run("test", 1, Pending)])
        }),
        ("other_pr base", |world| {
            (world.runs, world.base) = (vec![failing("test", 1, &["a"])], Some(vec![failing("test", 9, &["a"])]))
        }),
        ("ci running", |world| world.runs[0].outcome = Pending),
        ("ci running", |world| world.runs.clear()),
        ("ci running", |world| world.required.push(text("e2e"))),
        ("ci running", |world| world.push('b')),
        ("ci running", |world| world.github.merge_state = None),
        ("ci running", |world| {
            world.runs =
                vec![logged("e2e", 1, "##[error]The runner has received a shutdown signal."), run("unit", 2, Pending)];
        }),
        ("ci reviewing", |world| {
            say(world, Author { login: text("claude"), is_bot: true, ..Author::default() }, "Claude Code is working…")
        }),
        ("other_pr parent", |world| world.github.parent = Some(6)),
        ("you draft", |world| world.github.pull.draft = true),
        ("reviewer review", |world| world.github.decision = Some("REVIEW_REQUIRED".into())),
        ("merge queued", |world| world.github.in_queue = true),
        ("merge auto_merge", |world| world.github.auto_merge.is_on = true),
        ("you behind", |world| world.github.merge_state = Some("BEHIND".into())),
        ("you blocked", |world| world.github.merge_state = Some("BLOCKED".into())),
        ("you blocked", |world| world.github.unavailable = [Part::Threads].into()),
        ("you failing", |world| (world.is_guest, world.runs) = (true, vec![failing("test", 1, &["a"])])),
        ("you ready", |world| {
            (world.settings, world.github.merge_state) =
                (crate::world::settings("checks.ignore = ['x']"), Some("UNSTABLE".into()));
            world.runs.push(run("x", 2, Failed));
        }),
    ];
    for (row, (expected, change)) in rows.into_iter().enumerate() {
        let mut world = ready();
        change(&mut world);
        world.read();
        assert_eq!(world.next_move(), expected, "row {row}");
        let was_told = world.queue.iter().any(|event| event.detail.contains("ready to merge"));
        assert_eq!(was_told, expected == "you ready", "row {row}");
    }
}

#[test]
fn a_pr_that_went_green_before_its_first_read_is_never_blocked() {
    for minutes in [1, 179, 180, 10_000] {
        let mut world = World::new(pr_tracker_core::diff::Start::Recorded);
        world.github.pull.updated_at = START;
        (world.runs, world.github.merge_state) = (vec![run("test", 1, Passed)], Some("CLEAN".into()));
        world.now = START + std::time::Duration::from_mins(minutes);
        for expected in ["ci running", "you ready"] {
            world.read();
            assert_eq!(world.next_move(), expected, "after {minutes} minutes");
        }
    }
}

#[test]
fn each_wait_ends_at_its_deadline() {
    let rows: [(u64, &str, &str, Change); 6] = [
        (5, "ci running", "you ready", |world| world.runs.clear()),
        (15, "ci running", "you blocked", |world| world.required.push(text("e2e"))),
        (180, "ci running", "you blocked", |world| world.runs[0].outcome = Pending),
        (180, "merge queued", "you blocked", |world| world.github.in_queue = true),
        (20, "ci reviewing", "you ready", |world| {
            say(world, Author { login: text("claude"), is_bot: true, ..Author::default() }, "Claude Code is working…");
        }),
        (120, "ci running", "nobody done", |world| merge(world, vec![run("smoke", 9, Pending)])),
    ];
    for (minutes, before, after, change) in rows {
        let mut world = ready();
        change(&mut world);
        world.read();
        let (snapshot, now) = (world.known.as_ref().unwrap(), world.now);
        let deadline =
            snapshot.next_deadline(now).into_iter().chain(world.situation.next_deadline(snapshot, now)).min();
        assert!(deadline.is_some_and(|at| at.since(now).as_secs() <= minutes * 60), "{before} is looked at in time");
        for (wait, expected) in [(minutes - 1, before), (1, after)] {
            world.wait(wait);
            world.read();
            assert_eq!(world.next_move(), expected, "after {minutes} minutes");
        }
    }
}

#[test]
fn no_ci_satisfies_a_wish_for_green_but_a_conflict_is_not_that() {
    for (conflicts, heard) in [(None, true), (Some(true), false)] {
        let mut world = ready();
        (world.runs, world.follower.wake_on_green, world.github.conflicts) = (vec![], true, conflicts);
        world.wait(5);
        assert_eq!(
            world.deliver().iter().any(|event| (event.kind, event.urgency) == (ChecksPassed, Urgency::Requested)),
            heard
        );
    }
}

#[test]
fn what_the_move_does_not_mention_is_listed_beside_it() {
    let besides = |world: &World| world.situation.besides(&world.decided().next_move);
    let mut world = ready();
    world.github.merge_state = Some("BEHIND".into());
    world.read();
    world.read();
    assert_eq!((world.next_move().as_str(), besides(&world)), ("you behind", vec![]));

    let mut world = fixing();
    (world.github.merge_state, world.github.in_queue, world.required) =
        (Some("BEHIND".into()), true, vec![text("e2e")]);
    world.read();
    let behind = format!("behind {}", world.github.pull.base_ref);
    assert_eq!(besides(&world), ["e2e is required and has not started", &behind, "it is in the merge queue"]);
}

#[test]
fn work_that_was_heard_stalls_when_the_turn_ends_or_falls_silent() {
    let stops: [Change; 3] = [end_turn, |world| world.wait(30), |world| session(world).is_live = false];
    for stop in stops {
        let mut world = fixing();
        assert_eq!(world.next_move(), "agent failing");
        stop(&mut world);
        assert_eq!(world.next_move(), "you stalled");
    }
    let mut world = fixing();
    world.wait(29);
    session(&mut world).called_at = world.now;
    world.wait(29);
    assert_eq!(world.next_move(), "agent failing");
}

#[test]
fn a_session_that_is_about_to_be_woken_has_not_stalled() {
    let mut world = fixing();
    end_turn(&mut world);
    world.wait(5);
    ask(&mut world);
    world.read();
    assert_eq!(world.next_move(), "agent failing");
    world.wait(1);
    assert_eq!(world.next_move(), "you stalled", "the wake never came");
}

#[test]
fn a_block_that_may_have_lifted_is_not_yours_while_github_works_out_the_merge() {
    let rows: [(&str, Change); 3] = [
        ("ci running", |world| world.github.decision = Some("REVIEW_REQUIRED".into())),
        ("ci running", |world| world.runs[0].outcome = Pending),
        ("you blocked", |_| {}),
    ];
    for (expected, before) in rows {
        let mut world = ready();
        before(&mut world);
        world.github.merge_state = Some("BLOCKED".into());
        world.read();
        (world.github.merge_state, world.github.decision, world.runs[0].outcome) = (None, None, Passed);
        world.read();
        assert_eq!(world.next_move(), expected);
    }
}

#[test]
fn a_push_or_rerun_that_awaits_its_result_is_no_stall() {
    let efforts: [Change; 3] = [
        |world| world.follower.pushed(Push::all_in("aaaaaaa..bbbbbbb  topic -> topic").pop(), world.now),
        |world| world.follower.pushed(None, world.now),
        |world| world.follower.reran(&world.runs, None, world.now),
    ];
    for effort in efforts {
        let mut world = fixing();
        effort(&mut world);
        end_turn(&mut world);
        world.read();
        assert_ne!(world.decided().next_move.owner, Owner::You);
        world.wait(3);
        world.deliver();
        assert_eq!(world.next_move(), "you stalled", "it never showed");
    }
}

#[test]
fn work_that_nobody_will_hear_is_yours() {
    let rows: [(&str, Change); 7] = [
        ("agent failing", |_| {}),
        ("you unattended", |world| world.session = None),
        ("you unattended", |world| session(world).is_live = false),
        ("you unattended", |world| session(world).is_listening = false),
        ("you unattended", |world| world.wait(15)),
        ("agent failing", |world| {
            *session(world) = Session { is_live: true, called_at: world.now, ..Session::default() }
        }),
        ("you capped", |world| {
            let queued = Queued { kind: EventKind::ChecksFailed, at: world.now, wakes: false, is_capped: true };
            (session(world).queued, world.queue) = (vec![queued], Vec::new());
        }),
    ];
    for (row, (expected, change)) in rows.into_iter().enumerate() {
        let mut world = ready();
        world.runs[0].outcome = Failed;
        world.read();
        change(&mut world);
        assert_eq!(world.next_move(), expected, "row {row}");
    }
}

#[test]
fn paused_comes_before_unreadable_and_that_before_deferred() {
    let mut world = fixing();
    end_turn(&mut world);
    let deferral = Deferral { session: "s1".into(), text: "I need your decision".into(), at: world.now };
    let decide = |is_paused, unreadable, until| {
        let decided = world.decided_with(|inputs| {
            next_move(&Inputs { is_paused, unreadable, deferral: Some((&deferral, until)), ..inputs }, world.now)
        });
        (decided.next_move.owner, decided.next_move.reason, decided.needs_you())
    };
    assert_eq!(decide(true, Some(("502", START)), None), (Owner::You, Reason::Paused, false));
    assert_eq!(decide(false, Some(("502", START)), None), (Owner::You, Reason::Unreadable, true));
    assert_eq!(decide(false, None, None), (Owner::You, Reason::Deferred, true));
    assert_eq!(decide(false, None, Some("acme/web#8")), (Owner::OtherPr, Reason::Deferred, false));
}

#[test]
fn a_deferral_and_a_dismissal_last_until_new_work_comes() {
    let mut world = fixing();
    end_turn(&mut world);
    let deferral = Deferral { session: "s1".into(), text: "Fixed in #8".into(), at: world.now };
    let dismissal = Dismissal { key: world.decided().key, at: world.now };
    let changes: [(bool, Change); 4] = [
        (true, |world| world.runs.push(failing("shard", 2, &["a"]))),
        (true, |world| world.runs = vec![run("test", 3, Pending)]),
        (true, |world| world.runs = vec![failing("test", 3, &["a"])]),
        (false, ask),
    ];
    for (lasts, change) in changes {
        change(&mut world);
        world.deliver();
        end_turn(&mut world);
        let deferred =
            world.decided_with(|inputs| next_move(&Inputs { deferral: Some((&deferral, None)), ..inputs }, world.now));
        let dismissed =
            world.decided_with(|inputs| next_move(&Inputs { dismissal: Some(&dismissal), ..inputs }, world.now));
        assert_eq!((deferred.next_move.reason == Reason::Deferred, !dismissed.needs_you()), (lasts, lasts));
    }
}

#[test]
fn work_after_a_merge_ends_with_the_next_pr_a_green_base_or_a_day() {
    let ends: [Change; 3] = [
        |world| session(world).opened_pr_at = Some(world.now + std::time::Duration::from_secs(1)),
        |world| world.github.merge.as_mut().unwrap().is_base_green = true,
        |world| world.wait(24 * 60),
    ];
    for end in ends {
        let mut world = ready();
        merge(&mut world, vec![failing("smoke", 9, &["a"])]);
        world.deliver();
        assert_eq!(world.next_move(), "you stalled");
        end(&mut world);
        world.read();
        assert_eq!(world.next_move(), "nobody done");
    }
}

#[test]
fn feedback_that_was_heard_before_the_merge_is_no_work_after_it() {
    for (is_heard_before, expected) in [(true, "nobody done"), (false, "you stalled")] {
        let mut world = ready();
        ask(&mut world);
        if is_heard_before {
            world.deliver();
        }
        merge(&mut world, vec![]);
        world.deliver();
        world.read();
        assert_eq!(world.next_move(), expected);
    }
}

#[test]
fn an_optional_check_that_waits_for_a_person_does_not_keep_a_pr_from_being_ready() {
    for (merge_state, expected) in [("UNSTABLE", "you ready"), ("BLOCKED", "you blocked")] {
        let mut world = ready();
        world.runs = vec![waiting("preview"), Check { required: true, ..run("test", 1, Passed) }];
        world.github.merge_state = Some(merge_state.into());
        assert_eq!((world.hear().contains(&MergeState), world.next_move()), (expected == "you ready", expected.into()));
    }
}

#[test]
fn auto_merge_that_the_rules_hold_up_for_three_hours_is_yours() {
    let mut world = ready();
    (world.github.auto_merge.is_on, world.github.merge_state) = (true, Some("BLOCKED".into()));
    for (minutes, expected) in [(170, "merge auto_merge"), (200, "you blocked")] {
        world.wait(minutes);
        world.read();
        assert_eq!(world.next_move(), expected);
    }
}

#[test]
fn on_another_authors_pr_only_a_failure_of_the_sessions_commit_is_work() {
    let mut world = ready();
    world.is_guest = true;
    ask(&mut world);
    assert_eq!(world.wakes(), [""; 0]);
    world.follower.pushed(Push::all_in("aaaaaaa..bbbbbbb  topic -> topic").pop(), world.now);
    for (digit, is_work) in [('b', true), ('c', false)] {
        world.push(digit);
        world.runs = vec![run("test", digit as u64, Failed)];
        assert_eq!((world.wakes().len(), world.situation.work.len()), (is_work.into(), is_work.into()));
    }
}

#[test]
fn a_failure_on_someone_elses_commit_says_to_pull_first() {
    let mut world = ready();
    world.push('b');
    world.runs = vec![run("test", 2, Failed)];
    assert_eq!(world.deliver()[1].closing(), Closing::PullAndFix);
}
