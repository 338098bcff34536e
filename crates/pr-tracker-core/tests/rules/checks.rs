use std::time::Duration;

use pr_tracker_core::diff::{Push, Start};
use pr_tracker_core::event::EventKind::{
    BaseRecovered, ChecksBlocked, ChecksFailed, ChecksPassed, Closed, Pushed, Reopened,
};
use pr_tracker_core::event::Urgency;
use pr_tracker_core::pr::checks::Outcome::{Cancelled, Failed, Passed, Pending, Skipped};
use pr_tracker_core::pr::checks::{Check, Diagnosis, Outcome, Suite};
use pr_tracker_core::pr::snapshot::{Part, State};
use proptest::prelude::*;

use crate::world::{NOTHING, START, World, run, text};

fn suite(id: u64, conclusion: Option<&str>) -> Suite {
    Suite { id, name: text("CI"), origin: "ci".into(), conclusion: conclusion.map(str::to_owned), queued_at: None }
}

#[test]
fn githubs_words_are_sorted_and_an_unknown_one_is_no_pass() {
    for (words, outcome) in [
        ("SUCCESS", Passed),
        ("SKIPPED NEUTRAL", Skipped),
        ("FAILURE ERROR TIMED_OUT ACTION_REQUIRED STARTUP_FAILURE", Failed),
        ("CANCELLED", Cancelled),
        ("STALE PENDING EXPECTED SOMETHING_NEW", Pending),
    ] {
        words.split(' ').for_each(|word| assert_eq!(Outcome::from_github(word), outcome, "{word}"));
    }
}

#[test]
fn the_first_read_depends_on_how_the_session_came() {
    for (start, outcome, heard) in [
        (Start::Recorded, Passed, vec![]),
        (Start::Recorded, Failed, vec![ChecksFailed]),
        (Start::Baseline, Passed, vec![]),
        (Start::Baseline, Failed, vec![]),
    ] {
        let mut world = World::new(start);
        assert_eq!(world.hear_of(&[("test", 1, outcome)]), heard);
        assert_eq!(world.hear(), NOTHING);
    }
}

#[test]
fn a_failure_is_news_again_only_after_a_pass_a_push_or_an_own_rerun() {
    let mut world = World::watching();
    assert_eq!(world.hear_of(&[("test", 1, Failed)]), [ChecksFailed]);
    assert_eq!(world.hear_of(&[("test", 2, Pending)]), NOTHING);
    assert_eq!(world.hear_of(&[("test", 2, Failed)]), NOTHING);

    world.follower.reran(&world.runs, None, world.now);
    assert_eq!(world.hear(), NOTHING, "the old run is still listed");
    assert_eq!(world.hear_of(&[("test", 3, Failed)]), [ChecksFailed]);
    assert_eq!(world.hear_of(&[("test", 4, Failed)]), NOTHING);

    assert_eq!(world.hear_of(&[("test", 5, Passed)]), [ChecksPassed]);
    assert_eq!(world.hear_of(&[("test", 6, Failed)]), [ChecksFailed]);
    world.push('b');
    assert_eq!(world.hear_of(&[("test", 7, Failed)]), [Pushed, ChecksFailed]);
}

#[test]
fn green_after_an_own_rerun_is_awaited() {
    let mut world = World::watching();
    world.hear_of(&[("test", 1, Failed)]);
    world.follower.reran(&world.runs, None, world.now);
    world.runs = vec![run("test", 2, Passed)];
    assert_eq!(world.deliver()[0].urgency, Urgency::Awaited);
    world.hear_of(&[("test", 3, Pending)]);
    world.runs = vec![run("test", 3, Passed)];
    assert_eq!(world.deliver()[0].urgency, Urgency::Normal);
}

#[test]
fn a_queued_failure_loses_the_checks_that_have_since_passed() {
    let mut world = World::watching();
    world.runs = vec![run("lint", 1, Failed), run("test", 2, Failed)];
    world.read();
    world.runs[0] = run("lint", 3, Passed);
    let details: Vec<String> = world.deliver().into_iter().map(|event| event.detail).collect();
    assert_eq!(details, ["checks failing on #7: test at aaaaaaa"]);
}

#[test]
fn nothing_short_of_everything_is_green() {
    type Spoiler = fn(&mut World);
    let spoilers: [(&str, Spoiler); 8] = [
        ("no checks", |world| world.runs.clear()),
        ("skips alone", |world| world.runs[0].outcome = Skipped),
        ("a cancelled check", |world| world.runs.push(run("lint", 2, Cancelled))),
        ("an unfinished suite", |world| world.suites.push(suite(2, None))),
        ("a missing required check", |world| world.required.push(text("deploy"))),
        ("unread checks", |world| world.github.unavailable = [Part::Checks].into()),
        ("unread rules", |world| world.github.unavailable = [Part::Rules].into()),
        ("a live twin", |world| world.runs.push(run("test", 0, Pending))),
    ];
    for (name, spoil) in spoilers {
        let mut world = World::watching();
        world.runs = vec![run("test", 1, Passed)];
        spoil(&mut world);
        assert_eq!([world.hear(), world.hear()].concat(), NOTHING, "{name}");
    }
}

#[test]
fn a_new_commit_is_green_only_on_its_second_read() {
    let mut world = World::watching();
    world.push('b');
    assert_eq!(world.hear_of(&[("test", 2, Passed)]), [Pushed]);
    assert!(world.known.as_ref().unwrap().wants_refetch(START));
    assert_eq!(world.hear(), [ChecksPassed]);
    assert!(!world.known.unwrap().wants_refetch(START));
}

#[test]
fn a_cancelled_check_fails_after_two_minutes_alone() {
    for (beside, later) in [(Passed, vec![ChecksFailed]), (Failed, vec![])] {
        let mut world = World::watching();
        world.hear_of(&[("test", 1, Cancelled), ("lint", 2, beside)]);
        world.now = world.now + Duration::from_secs(100);
        assert_eq!(world.hear(), NOTHING);
        assert_eq!(world.hear(), later);
    }
}

#[test]
fn what_a_concurrency_group_leaves_behind_is_not_a_failure() {
    let mut world = World::watching();
    world.suites = vec![suite(1, Some("CANCELLED")), suite(2, None)];
    assert_eq!(world.hear_of(&[("test", 1, Cancelled), ("gate", 2, Failed)]), NOTHING);
}

#[test]
fn a_workflow_without_jobs_is_blocked_or_failed() {
    for (conclusion, kind) in [("ACTION_REQUIRED", ChecksBlocked), ("STARTUP_FAILURE", ChecksFailed)] {
        let mut world = World::watching();
        world.suites = vec![suite(2, Some(conclusion))];
        assert_eq!(world.hear_of(&[("test", 1, Passed)]), [kind]);
    }
}

#[test]
fn a_billing_stop_needs_both_signs() {
    let money = vec![text("The job was not started because your spending limit needs to be increased")];
    for (has_steps, annotations, kind) in
        [(false, money.clone(), ChecksBlocked), (true, money, ChecksFailed), (false, vec![], ChecksFailed)]
    {
        let mut world = World::watching();
        let diagnosis = Some(Diagnosis { has_steps, annotations, ..Diagnosis::default() });
        world.runs = vec![Check { diagnosis, ..run("test", 1, Failed) }];
        assert_eq!(world.hear(), [kind]);
    }
}

#[test]
fn an_inherited_failure_waits_for_the_base_and_hides_no_other() {
    let mut world = World::watching();
    world.base = Some(vec![run("audit", 90, Failed)]);
    assert_eq!(world.hear_of(&[("audit", 1, Failed), ("test", 2, Failed)]), [ChecksFailed, ChecksBlocked]);
    for undecided in [None, Some(vec![]), Some(vec![run("audit", 91, Pending)])] {
        world.base = undecided;
        assert_eq!(world.hear(), NOTHING);
    }
    world.base = Some(vec![run("audit", 91, Passed)]);
    assert_eq!([world.hear(), world.hear()].concat(), [BaseRecovered]);
    assert_eq!(world.hear_of(&[("audit", 3, Failed), ("test", 2, Failed)]), [ChecksFailed]);
}

#[test]
fn an_unread_part_neither_withdraws_nor_repeats() {
    let mut world = World::watching();
    world.runs = vec![run("test", 1, Failed)];
    world.read();
    let runs = std::mem::take(&mut world.runs);
    world.github.unavailable.insert(Part::Checks);
    assert_eq!(world.hear(), [ChecksFailed]);
    (world.runs, world.github.unavailable) = (runs, [].into());
    assert_eq!(world.hear(), NOTHING);
}

#[test]
fn a_workflow_that_fails_outside_its_jobs_is_a_failure() {
    let mut world = World::watching();
    world.suites = vec![suite(1, Some("FAILURE"))];
    assert_eq!(world.hear_of(&[("test", 1, Passed)]), [ChecksFailed]);
}

#[test]
fn a_cancelled_job_that_the_next_run_lacks_does_not_count() {
    let mut world = World::watching();
    world.suites = vec![suite(1, Some("CANCELLED")), suite(2, Some("SUCCESS"))];
    world.runs = vec![run("test (linux)", 1, Cancelled), Check { suite: 2, ..run("test", 2, Passed) }];
    assert_eq!(world.hear(), [ChecksPassed]);
}

#[test]
fn a_base_that_goes_red_later_excuses_nothing() {
    let mut world = World::watching();
    (world.runs, world.base) = (vec![run("test", 1, Failed)], Some(vec![run("test", 90, Passed)]));
    world.read();
    world.base = Some(vec![run("test", 91, Failed)]);
    assert_eq!(world.hear(), [ChecksFailed]);
}

#[test]
fn another_failure_does_not_use_up_a_rerun() {
    let mut world = World::watching();
    world.hear_of(&[("test", 1, Failed)]);
    world.follower.reran(&world.runs, None, world.now);
    assert_eq!(world.hear_of(&[("test", 1, Failed), ("lint", 2, Failed)]), [ChecksFailed]);
    assert_eq!(world.hear_of(&[("test", 3, Failed), ("lint", 2, Failed)]), [ChecksFailed]);
}

#[test]
fn a_baseline_that_was_never_shown_hides_no_later_failure() {
    for (failed_at, heard) in [(START - Duration::from_secs(5), 0), (START + Duration::from_secs(5), 1)] {
        let mut world = World::new(Start::Unseen);
        world.runs = vec![Check { changed_at: Some(failed_at), ..run("test", 1, Failed) }];
        assert_eq!(world.hear(), vec![ChecksFailed; heard]);
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn whatever_is_delivered_is_true_and_no_failure_goes_untold(
        steps in prop::collection::vec((0..7usize, 0..2usize, any::<bool>()), 1..30),
    ) {
        let mut world = World::watching();
        let mut told: Vec<String> = Vec::new();
        for (id, (change, which, delivers)) in (10..).zip(steps) {
            let name = ["lint", "test"][which];
            if let Some(&outcome) = [Passed, Passed, Failed, Failed, Pending].get(change) {
                world.runs.retain(|run| *run.name != *name);
                world.runs.push(run(name, id, outcome));
                told.retain(|other| outcome != Passed || other != name);
            } else if change == 5 {
                world.github.pull.head_sha = format!("{id:040}");
                (world.runs, told) = (Vec::new(), Vec::new());
            }
            world.read();
            let is_failing = |name: &str| world.runs.iter().any(|run| *run.name == *name && run.outcome == Failed);
            for event in if delivers { std::mem::take(&mut world.queue) } else { Vec::new() } {
                if event.kind == ChecksPassed {
                    prop_assert!(!world.runs.is_empty() && world.runs.iter().all(|run| run.outcome == Passed));
                }
                for name in ["lint", "test"].into_iter().filter(|name| event.detail.contains(name)) {
                    prop_assert!(is_failing(name) && !told.iter().any(|other| other == name), "{}", event.detail);
                    told.push(name.to_owned());
                }
            }
            prop_assert!(!delivers || !is_failing(name) || told.iter().any(|other| other == name));
        }
    }
}

#[test]
fn a_rerun_that_failed_before_its_hook_fired_is_told() {
    let mut world = World::watching();
    world.hear_of(&[("test", 1, Failed)]);
    assert_eq!(world.hear_of(&[("test", 2, Failed)]), NOTHING);
    world.follower.reran(&world.runs, None, world.now);
    for news in [&[][..], &[], &[ChecksFailed]] {
        assert!(world.follower.holds_events_back(world.known.as_ref().unwrap()), "it must be read again");
        assert_eq!(world.hear(), news);
    }
    assert!(!world.follower.holds_events_back(world.known.as_ref().unwrap()));
    assert_eq!(world.hear(), NOTHING);
}

#[test]
fn a_rerun_of_one_workflow_makes_no_news_of_another() {
    let mut world = World::watching();
    world.hear_of(&[("test", 1, Failed), ("lint", 2, Failed)]);
    world.hear_of(&[("test", 1, Failed), ("lint", 3, Failed)]);
    (world.runs[0].workflow_run, world.runs[1].workflow_run) = (Some(70), Some(71));
    world.follower.reran(&world.runs, Some(70), world.now);
    (0..6).for_each(|_| assert_eq!(world.hear_of(&[("test", 4, Pending), ("lint", 3, Failed)]), NOTHING));
    assert_eq!(world.hear_of(&[("test", 4, Failed), ("lint", 3, Failed)]), [ChecksFailed]);
}

#[test]
fn green_that_was_withdrawn_is_still_awaited() {
    let mut world = World::watching();
    world.hear_of(&[("test", 1, Failed)]);
    world.follower.reran(&world.runs, None, world.now);
    for (id, outcome) in [(2, Passed), (3, Pending), (3, Passed)] {
        world.runs = vec![run("test", id, outcome)];
        world.read();
    }
    assert_eq!(world.deliver()[0].urgency, Urgency::Awaited);
}

#[test]
fn green_on_a_new_head_is_not_the_reruns() {
    let mut world = World::watching();
    world.hear_of(&[("test", 1, Failed)]);
    world.follower.reran(&world.runs, None, world.now);
    world.push('b');
    world.hear_of(&[("test", 2, Passed)]);
    assert_eq!(world.deliver()[0].urgency, Urgency::Normal);
}

#[test]
fn an_inherited_failure_explains_a_cancelled_check_only_in_its_own_suite() {
    for (suites, news) in [((70, 71), &[ChecksFailed][..]), ((0, 0), &[ChecksFailed]), ((70, 70), &[])] {
        let mut world = World::watching();
        world.base = Some(vec![run("Test on Linux", 90, Failed)]);
        world.runs = vec![run("Test on Linux", 1, Failed), run("Test on macOS", 2, Cancelled)];
        (world.runs[0].suite, world.runs[1].suite) = suites;
        assert_eq!(world.hear(), [ChecksBlocked]);
        assert_eq!((0..20).flat_map(|_| world.hear()).collect::<Vec<_>>(), news);
    }
}

#[test]
fn what_git_fetched_is_no_push() {
    let fetched = "From github.com:acme/web\n   1111111..2222222  main -> origin/main\n";
    let pushed = "To github.com:acme/web.git\n   aaaaaaa..bbbbbbb  topic -> topic\n";
    let pushes = Push::all_in(&[fetched, pushed, fetched].concat());
    assert_eq!(pushes.iter().map(|push| push.branch.as_str()).collect::<Vec<_>>(), ["topic"]);
}

fn push_from_a_to_b(world: &mut World) {
    let pushes = Push::all_in("To github.com:acme/web.git\n + aaaaaaa...bbbbbbb topic -> topic (forced update)\n");
    world.follower.pushed(pushes.into_iter().next(), world.now);
}

#[test]
fn a_head_that_the_session_has_pushed_over_is_no_news() {
    let mut world = World::new(Start::Recorded);
    push_from_a_to_b(&mut world);
    assert_eq!(world.hear_of(&[("test", 1, Failed)]), NOTHING);
    world.push('b');
    assert_eq!(world.hear_of(&[("test", 2, Failed)]), [ChecksFailed]);
}

#[test]
fn a_push_that_never_shows_hides_nothing_for_long() {
    let mut world = World::watching();
    push_from_a_to_b(&mut world);
    world.runs = vec![run("test", 1, Failed)];
    assert_eq!((0..12).flat_map(|_| world.hear()).collect::<Vec<_>>(), [ChecksFailed]);
}

#[test]
fn another_push_just_after_the_sessions_is_told() {
    let mut world = World::watching();
    push_from_a_to_b(&mut world);
    world.push('c');
    assert_eq!(world.hear(), [Pushed]);
}

#[test]
fn a_push_is_told_though_the_one_before_it_never_was() {
    let mut world = World::watching();
    world.push('b');
    world.read();
    world.push('c');
    assert_eq!(world.hear(), [Pushed]);
}

#[test]
fn an_older_commits_checks_do_not_make_green_news_again() {
    let mut world = World::watching();
    assert_eq!(world.hear_of(&[("test", 1, Passed)]), [ChecksPassed]);
    world.github.head_lags = true;
    assert_eq!(world.hear_of(&[]), NOTHING);
    world.github.head_lags = false;
    assert_eq!(world.hear_of(&[("test", 1, Passed)]), NOTHING);
}

#[test]
fn a_reopening_is_no_push() {
    let mut world = World::new(Start::Recorded);
    world.github.pull.state = State::Closed;
    assert_eq!(world.hear(), [Closed]);
    world.github.pull.state = State::Open;
    assert_eq!(world.hear(), [Reopened]);
}
