//! The table of verdicts, row by row.

use pr_tracker_core::delivery::message::evidence_lines;
use pr_tracker_core::event::EventKind::{ChecksPassed, RerunReady};
use pr_tracker_core::event::{Closing, StoredEvent};
use pr_tracker_core::github::parse;
use pr_tracker_core::pr::checks::Outcome::{Cancelled, Failed, Passed, Pending};
use pr_tracker_core::pr::checks::{Check, Diagnosis, Flake, PastPass, Suite};
use serde_json::json;

use crate::world::{NOTHING, World, failing, logged, run, settings, text};

const NONE: [&str; 0] = [];
const LOST_RUNNER: &str = "##[error]The runner has received a shutdown signal.";

fn quoted(events: &[StoredEvent]) -> String {
    events.iter().flat_map(|event| &event.evidence).flat_map(evidence_lines).collect::<Vec<_>>().join("\n")
}

fn without_log(name: &str, id: u64) -> Check {
    Check { log: None, ..failing(name, id, &[]) }
}

#[test]
fn an_ignored_failure_is_nothing_and_bars_green_only_if_required() {
    for (required, heard) in [(vec![], vec![ChecksPassed]), (vec![text("codecov/patch")], vec![])] {
        let mut world = World::watching();
        (world.settings, world.required) = (settings("repos.'acme/web'.checks.ignore = ['codecov/*']"), required);
        assert_eq!(world.hear_of(&[("test", 1, Passed), ("codecov/patch", 2, Failed)]), heard);
    }
}

#[test]
fn a_check_that_waits_for_a_person_does_not_wake() {
    let mut world = World::watching();
    let diagnosis = Some(Diagnosis { waits_for_person: true, ..Diagnosis::default() });
    world.runs = vec![Check { diagnosis, ..run("preview", 1, Failed) }];
    assert_eq!(world.verdicts(), ["preview person"]);
}

#[test]
fn a_gate_is_what_its_jobs_are_and_makes_them_required() {
    let gate = || logged("all", 9, "test: failure");
    let mut world = World::watching();
    world.required = vec![text("all")];
    world.runs = vec![failing("test", 1, &["a"]), gate()];
    let events = world.deliver();
    assert_eq!(events.len(), 1);
    assert!(quoted(&events).starts_with("test (required) failed"), "{events:?}");

    let mut world = World::watching();
    world.runs = vec![failing("test", 1, &["a"])];
    assert_eq!(world.verdicts(), ["test own!"]);
    world.runs.push(gate());
    assert_eq!(world.verdicts(), ["all gate"]);

    let mut world = World::watching();
    (world.base, world.runs) = (Some(vec![failing("test", 90, &["a"])]), vec![failing("test", 1, &["a"]), gate()]);
    assert_eq!(world.verdicts(), ["all gate", "test base"]);
}

#[test]
fn a_later_job_with_an_error_of_its_own_is_no_gate() {
    let mut world = World::watching();
    world.runs = vec![failing("test", 1, &["a"])];
    world.deliver();
    world.runs.push(logged("report", 9, "error: coverage.xml is not valid XML"));
    assert_eq!(world.verdicts(), ["report own!"]);
}

#[test]
fn a_gate_does_not_hide_that_its_job_was_cancelled() {
    let mut world = World::watching();
    world.runs = vec![run("test", 1, Cancelled), logged("all", 9, "test: cancelled")];
    assert_eq!(world.wakes(), NONE);
    world.wait(2);
    assert_eq!(world.wakes().len(), 1);
}

#[test]
fn only_the_same_causes_are_the_bases() {
    for (own, verdict) in [(&["a"][..], "test base"), (&["a", "c"], "test own!"), (&["c"], "test own!")] {
        let mut world = World::watching();
        (world.base, world.runs) = (Some(vec![failing("test", 90, &["a", "b"])]), vec![failing("test", 1, own)]);
        assert_eq!(world.verdicts(), [verdict]);
    }
}

#[test]
fn a_new_cause_beside_the_bases_is_pointed_out() {
    let mut world = World::watching();
    (world.base, world.runs) = (Some(vec![failing("test", 90, &["old"])]), vec![failing("test", 1, &["old", "new"])]);
    assert!(quoted(&world.deliver()).contains("New:\nFAILED tests/shop.py::new"));
}

#[test]
fn the_bases_causes_count_under_another_name_and_while_it_runs_again() {
    let mut world = World::watching();
    (world.base, world.runs) = (Some(vec![failing("shard 2", 90, &["a"])]), vec![failing("shard 5", 1, &["a"])]);
    assert_eq!(world.verdicts(), ["shard 5 base"]);
    world.base = Some(vec![run("shard 2", 91, Pending), run("shard 2", 80, Passed)]);
    assert_eq!(world.verdicts(), NONE, "an older commit's pass is not the newest result");
    world.base = Some(vec![run("shard 2", 91, Passed)]);
    assert_eq!(world.verdicts(), ["shard 5 base_recovered!"]);
}

#[test]
fn a_base_that_now_fails_otherwise_no_longer_excuses() {
    let mut world = World::watching();
    (world.base, world.runs) = (Some(vec![failing("test", 90, &["a"])]), vec![failing("test", 1, &["a"])]);
    world.deliver();
    world.base = Some(vec![failing("test", 91, &["b"])]);
    assert!(world.wakes()[0].contains("no longer does"));
}

#[test]
fn without_causes_it_is_probably_the_bases_for_thirty_minutes() {
    let mut world = World::watching();
    (world.base, world.runs) = (Some(vec![run("test", 90, Failed)]), vec![failing("test", 1, &["a"])]);
    assert!(world.deliver()[0].detail.contains("probably the base's"));
    let deadline = world.known.as_ref().unwrap().next_deadline(world.now).unwrap();
    assert_eq!(deadline.since(world.now).as_secs(), 30 * 60);
    world.wait(29);
    assert_eq!(world.wakes(), NONE);
    world.wait(1);
    assert!(world.wakes()[0].contains("this is a guess"));
    world.base = Some(vec![run("test", 91, Passed)]);
    assert_eq!(world.verdicts(), ["test base_recovered!"]);
}

#[test]
fn a_failure_at_another_step_is_not_the_bases() {
    let at = |step, id| Check {
        diagnosis: Some(Diagnosis { step: Some(text(step)), ..Diagnosis::default() }),
        ..run("test", id, Failed)
    };
    for (step, verdict) in [("install", "test probably_base"), ("pytest", "test own!")] {
        let mut world = World::watching();
        (world.base, world.runs) = (Some(vec![at("install", 90)]), vec![at(step, 1)]);
        assert_eq!(world.verdicts(), [verdict]);
    }
}

#[test]
fn a_cause_wakes_once_for_a_commit() {
    let mut world = World::watching();
    world.runs = vec![failing("s1", 1, &["a"])];
    assert_eq!(world.verdicts(), ["s1 own!"]);
    world.runs.push(failing("s2", 2, &["a"]));
    assert_eq!(world.verdicts(), ["s2 repeat"]);
    world.runs.push(failing("s3", 3, &["a", "b"]));
    assert_eq!(world.verdicts(), ["s3 own!"]);
    world.runs[0] = failing("s1", 4, &["c"]);
    assert_eq!(world.verdicts(), ["s1 own!"], "someone else's re-run shows a new cause");
}

#[test]
fn shards_join_an_unheard_event_and_their_cause_is_quoted_once() {
    let mut world = World::watching();
    world.runs.clear();
    for id in 1..=50 {
        world.runs.push(failing(&format!("shard {id}"), id, &[if id == 50 { "odd" } else { "same" }]));
        world.read();
    }
    let events = world.deliver();
    assert_eq!((events.len(), events[0].verdicts.len()), (1, 50));
    assert_eq!(["::same", "::odd"].map(|test| quoted(&events).matches(test).count()), [1, 1]);
}

#[test]
fn many_causes_are_split_over_events_of_one_round_and_none_is_lost() {
    let mut world = World::watching();
    let name = |id: u64| format!("{}{}", "long_".repeat(40), char::from(b'a' + id as u8));
    world.runs = (0..26).map(|id| failing(&format!("job {id}"), id + 1, &[&name(id)])).collect();
    let events = world.deliver();
    assert!(events.len() > 1 && events.iter().all(|event| event.round == events[0].round));
    assert!((0..26).all(|id| quoted(&events).contains(&name(id))));
}

#[test]
fn a_matrix_that_the_session_ran_again_wakes_once_more() {
    let mut world = World::watching();
    world.runs = vec![failing("s1", 1, &["a"]), failing("s2", 2, &["a"])];
    let first = world.deliver()[0].round.clone();
    world.follower.reran(&world.runs, None, world.now);
    world.runs = vec![failing("s1", 3, &["a"]), run("s2", 4, Pending)];
    world.read();
    let again = world.deliver();
    assert!(again[0].quiet.is_none() && again[0].round != first);
    world.runs[1] = failing("s2", 4, &["a"]);
    assert_eq!(world.verdicts(), ["s2 repeat"]);
}

#[test]
fn a_late_log_is_news_only_if_it_shows_a_new_cause() {
    for (test, verdict) in [("a", "s2 repeat"), ("b", "s2 own!")] {
        let mut world = World::watching();
        world.runs = vec![failing("s1", 1, &["a"])];
        world.deliver();
        world.runs.push(without_log("s2", 2));
        assert_eq!(world.verdicts(), NONE);
        world.runs[1] = failing("s2", 2, &[test]);
        assert_eq!(world.verdicts(), [verdict]);
    }

    let mut world = World::watching();
    world.runs = vec![without_log("test", 1)];
    assert_eq!(world.verdicts(), ["test own!"]);
    world.runs[0] = failing("test", 1, &["a"]);
    assert_eq!([world.verdicts(), world.verdicts()].concat(), ["test own!"]);
}

#[test]
fn a_log_that_never_comes_hides_a_failure_for_half_a_minute_at_most() {
    let mut world = World::watching();
    world.runs = vec![failing("s1", 1, &["a"])];
    world.deliver();
    world.runs.push(without_log("s2", 2));
    assert_eq!([(); 4].map(|()| world.wakes().len()), [0, 0, 0, 1]);
}

#[test]
fn an_optional_check_stops_waking_on_its_third_commit() {
    for (required, last) in [(vec![text("test")], "audit advisory"), (vec![], "audit own!")] {
        let mut world = World::watching();
        world.required = required;
        for (digit, verdict) in [('b', "audit own!"), ('c', "audit own!"), ('d', last), ('e', last)] {
            world.push(digit);
            world.runs = vec![run("test", 1, Passed), failing("audit", digit as u64, &["a"])];
            assert_eq!(world.verdicts(), [verdict]);
        }
        world.push('f');
        world.runs = vec![run("test", 1, Passed), failing("audit", 200, &["b"])];
        assert_eq!(world.verdicts(), ["audit own!"]);
    }
}

#[test]
fn a_ci_fault_wakes_when_its_run_ends_and_is_ordinary_if_it_fails_alike_again() {
    let mut world = World::watching();
    world.runs = vec![logged("e2e", 1, LOST_RUNNER), run("unit", 2, Pending)];
    assert_eq!(world.verdicts(), ["e2e ci_fault"]);
    world.runs[1].outcome = Passed;
    let event = world.deliver().remove(0);
    assert!(event.detail.ends_with("`gh run rerun 70 --failed -R acme/web`") && event.quiet.is_none());
    assert_eq!(event.closing(), Closing::EndTurn);
    world.runs[0] = logged("e2e", 3, LOST_RUNNER);
    assert_eq!(world.verdicts(), ["e2e own!"]);
}

#[test]
fn a_run_that_never_ends_holds_a_wake_for_three_hours() {
    let mut world = World::watching();
    world.runs = vec![logged("e2e", 1, LOST_RUNNER), run("unit", 2, Pending)];
    world.deliver();
    world.wait(180);
    assert!(world.wakes()[0].contains("cancel it"));
}

#[test]
fn a_flake_needs_every_cause_another_branch_and_a_recent_pass() {
    for (tests, branch, days, verdict) in [
        (&["a"][..], "other", 13, "test flaky!"),
        (&["a", "b"], "other", 13, "test own!"),
        (&["a"], "topic", 13, "test own!"),
        (&["a"], "other", 15, "test own!"),
    ] {
        let mut world = World::watching();
        let flake = Flake { number: 3, commit: "c".repeat(40), passed_at: world.now };
        let cause = failing("", 0, &["a"]).causes()[0].id.clone();
        world.passes = vec![PastPass { cause, branch: branch.into(), flake }];
        world.wait(days * 24 * 60);
        world.runs = vec![failing("test", 1, tests)];
        assert_eq!(world.verdicts(), [verdict]);
    }
}

#[test]
fn a_refused_rerun_is_offered_once_when_its_run_ends() {
    let mut world = World::watching();
    world.runs = vec![failing("e2e", 1, &["a"]), run("unit", 2, Pending)];
    world.deliver();
    world.follower.was_refused(70, world.now);
    assert_eq!(world.hear(), NOTHING);
    world.runs[1].outcome = Passed;
    assert_eq!([world.hear(), world.hear()].concat(), [RerunReady]);
}

#[test]
fn a_suite_that_stays_queued_with_no_jobs_stops_holding_back_green() {
    let mut world = World::watching();
    world.suites = vec![Suite { id: 2, origin: "other".into(), queued_at: Some(world.now), ..Suite::default() }];
    world.wait(179);
    assert_eq!(world.hear_of(&[("test", 1, Passed)]), NOTHING);
    world.wait(1);
    assert_eq!(world.hear(), [ChecksPassed]);
}

#[test]
fn an_advisory_failure_wakes_once_its_causes_stop_the_merge() {
    for (required, verdicts) in [
        (logged("all", 900, "audit: failure"), &["all gate!", "audit own!"][..]),
        (failing("all", 900, &["a"]), &["all own!"]),
    ] {
        let mut world = World::watching();
        world.required = vec![text("all")];
        for (digit, verdict) in [('b', "audit own!"), ('c', "audit own!"), ('d', "audit advisory")] {
            world.push(digit);
            world.runs = vec![failing("audit", digit as u64, &["a"])];
            assert_eq!([world.verdicts(), world.verdicts()].concat(), [verdict]);
        }
        world.runs.push(required);
        assert_eq!([world.verdicts(), world.verdicts()].concat(), verdicts);
    }
}

#[test]
fn a_runner_lost_on_the_base_does_not_make_its_failure_the_prs() {
    let mut world = World::watching();
    (world.base, world.runs) = (Some(vec![failing("test", 90, &["a"])]), vec![failing("test", 1, &["a"])]);
    world.deliver();
    world.base = Some(vec![logged("test", 91, LOST_RUNNER)]);
    assert_eq!([world.wakes(), world.wakes()].concat(), NONE);
    world.wait(30);
    assert!(world.wakes()[0].contains("this is a guess"));
}

#[test]
fn a_description_a_title_or_a_count_is_no_cause() {
    let status =
        json!({"__typename": "StatusContext", "state": "FAILURE", "description": "Build failed for project shop"});
    assert_eq!(parse::runs(&json!({"nodes": [status]}), "")[0].causes(), []);
    for (report, count) in [
        (json!({"title": "Build failed for project shop"}), 0),
        (json!({"summary": "3 tests failed"}), 0),
        (json!({"summary": "error: cannot find module left-pad"}), 1),
    ] {
        assert_eq!(parse::diagnosis(&report).unwrap().output.causes.len(), count, "{report}");
    }
}

#[test]
fn a_lost_runner_is_run_again_whatever_the_base_shows() {
    for on_base in [logged("e2e", 90, LOST_RUNNER), run("e2e", 90, Failed)] {
        let mut world = World::watching();
        (world.base, world.runs) = (Some(vec![on_base]), vec![without_log("e2e", 1)]);
        world.deliver();
        world.runs = vec![logged("e2e", 1, LOST_RUNNER)];
        assert!(world.wakes()[0].contains("gh run rerun 70"));
        world.follower.reran(&world.runs, None, world.now);
        world.runs = vec![logged("e2e", 2, LOST_RUNNER)];
        assert_eq!((world.wakes(), world.next_move()), (vec![], "other_pr base".to_owned()));
    }
}

#[test]
fn a_runner_lost_on_the_base_excuses_no_new_failure() {
    let mut world = World::watching();
    (world.base, world.runs) = (Some(vec![logged("test", 90, LOST_RUNNER)]), vec![without_log("test", 1)]);
    assert_eq!(world.verdicts(), ["test own!"]);
}

#[test]
fn a_failure_watches_the_base_until_the_run_that_was_under_way_there_ends() {
    let watches = |world: &World| world.known.as_ref().unwrap().waits_on_base();
    for (result, is_inherited) in [(failing("test", 91, &["a"]), true), (run("test", 91, Passed), false)] {
        let mut world = World::watching();
        world.base = Some(vec![run("test", 91, Pending), run("test", 90, Passed)]);
        world.runs = vec![failing("test", 1, &["a"])];
        assert_eq!([world.verdicts(), world.verdicts()].concat(), ["test own!"]);
        assert!(watches(&world));
        for base in [result, run("test", 92, Pending)] {
            world.base = Some(vec![base]);
            assert_eq!((world.wakes(), watches(&world)), (vec![], is_inherited));
        }
        world.base = Some(vec![run("test", 92, Passed)]);
        assert_eq!(world.verdicts() == ["test base_recovered!"], is_inherited);
    }
}

#[test]
fn a_job_that_a_gate_may_yet_require_is_advisory_only_if_the_gate_has_passed_without_it() {
    for (gate, third) in [
        (None, "lint own!"),
        (Some(logged("all", 900, "lint: failure")), "lint own!"),
        (Some(run("all", 900, Passed)), "lint advisory"),
    ] {
        let mut world = World::watching();
        world.required = vec![text("all")];
        for (digit, verdict) in [('b', "lint own!"), ('c', "lint own!"), ('d', third)] {
            world.push(digit);
            world.runs = vec![failing("lint", digit as u64, &["a"]), run("unit", 1, Pending)];
            assert_eq!(world.verdicts(), [verdict]);
            assert_eq!(world.situation.work.is_empty(), verdict == "lint advisory");
            if let Some(gate) = &gate {
                world.runs[1].outcome = Passed;
                world.runs.push(gate.clone());
                assert_eq!(world.wakes(), NONE);
            }
        }
    }
}

#[test]
fn a_failure_is_called_optional_only_beside_required_checks() {
    for (required, heading) in
        [(None, "lint failed"), (Some("unit"), "lint (optional) failed"), (Some("gate"), "lint failed")]
    {
        let mut world = World::watching();
        world.required = Vec::from_iter(required.map(text));
        world.runs = vec![failing("lint", 1, &["a"]), run("unit", 2, Pending)];
        assert!(quoted(&world.deliver()).starts_with(heading), "{required:?}");
    }
}
