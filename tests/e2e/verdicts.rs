//! When checks count as red, and when as green.

use crate::support::*;

/// However often it is read, #1 is not called green.
#[track_caller]
fn assert_not_green(rig: &Rig) {
    rig.refresh();
    rig.refresh();
    rig.told().lacks(PASSING);
}

fn cancelled(name: &str) -> Value {
    json!({"name": name, "conclusion": "cancelled"})
}

#[test]
fn the_first_read_is_silent_about_green_until_a_check_runs_again() {
    let rig = rig();
    rig.watch(1, checks([green("test")]));
    assert_not_green(&rig);
    assert_eq!(rig.rows()[0]["checks_pass"], 1);
    rig.change(1, checks([running("test")]));
    rig.change(1, checks([green("test")]));
    told_quietly(&rig, PASSING);
}

#[test]
fn the_first_read_reports_red_a_conflict_and_feedback() {
    let rig = rig();
    rig.create(1, json!({"checks": [red("test")], "mergeable": "conflicting"}));
    rig.change(1, comment("ann", "Please add a test"));
    rig.woken().has(FAILING).has("#1 conflicts with main").has("Please add a test");
}

#[test]
fn adopting_shows_a_baseline_and_queues_none_of_it() {
    let rig = rig();
    rig.github(1, json!({"checks": [red("audit")], "mergeable": "conflicting"}));
    rig.github(1, comment("ann", "Old remark"));
    rig.github(1, review("bob", "changes_requested", "Not yet"));
    rig.cli(&["adopt", &url(1), "--session", SESSION]).has("tracking acme/web#1").has("audit");
    rig.refresh();
    assert_eq!(rig.told(), "");
    rig.change(1, comment("ann", "New remark"));
    rig.woken().has("New remark").lacks("Old remark").lacks(FAILING);
}

#[test]
fn one_sessions_baseline_is_still_news_to_another() {
    let rig = watching();
    rig.github(1, checks([red("test")]));
    rig.cli(&["adopt", &url(1), "--session", "s2"]);
    rig.refresh();
    assert_eq!(rig.session("s2").told(), "");
    rig.told().has_once(FAILING);
}

#[test]
fn the_same_check_failing_on_a_new_commit_is_news() {
    let rig = watching();
    for label in ["b", "c"] {
        rig.change(1, commit(label, [red("test")]));
        rig.woken().has(FAILING).has(&sha(label)[..7]).lacks(&sha(label)[..8]);
    }
}

#[test]
fn a_second_check_failing_is_news_and_the_first_is_not_again() {
    let rig = failing();
    rig.woken().has("checks failing on #1: CI / test");
    rig.change(1, checks([red("test"), running("lint")]));
    assert_eq!(rig.told(), "");
    rig.change(1, checks([red("test"), red("lint")]));
    rig.woken().has(FAILING).has("CI / lint");
}

#[test]
fn every_kind_of_failure_counts() {
    let rig = watching();
    rig.change(
        1,
        checks([
            json!({"name": "slow", "conclusion": "timed_out"}),
            json!({"name": "broken", "conclusion": "startup_failure"}),
            json!({"name": "deploy/preview", "kind": "status", "conclusion": "error"}),
            json!({"name": "scan", "app": "scanner", "conclusion": "failure"}),
        ]),
    );
    rig.woken().has("CI / slow").has("CI / broken").has("deploy/preview").has("scan");
}

#[test]
fn skipped_and_neutral_checks_do_not_stand_in_the_way() {
    let rig = watching();
    let others = ["skipped", "neutral"].map(|name| json!({"name": name, "conclusion": name}));
    rig.change(1, checks(others.into_iter().chain([green("test")])));
    told_quietly(&rig, PASSING).has(&sha("acme/web#1")[..7]);
    assert_eq!((&rig.rows()[0]["checks_pass"], &rig.rows()[0]["checks_skip"]), (&json!(1), &json!(2)));
    assert_not_green(&rig);
}

#[test]
fn a_superseded_run_does_not_count() {
    let rig = watching();
    rig.change(1, checks([red("test"), cancelled("lint"), green("test"), green("lint")]));
    told_quietly(&rig, PASSING);
}

#[test]
fn jobs_of_one_name_in_two_workflows_both_count() {
    let rig = watching();
    rig.change(1, checks([merge(red("test"), json!({"workflow": "Nightly"})), green("test")]));
    rig.woken().has("Nightly / test");
}

#[test]
fn green_waits_for_queued_workflows() {
    let rig = watching();
    rig.change(1, checks([green("test"), json!({"name": "Build", "kind": "suite"})]));
    assert_not_green(&rig);
    rig.change(1, checks([green("test"), merge(green("build"), json!({"workflow": "Build"}))]));
    rig.told().has(PASSING);
}

#[test]
fn a_suite_that_ends_without_jobs_is_noticed() {
    let rig = watching();
    rig.change(1, checks([green("test"), json!({"name": "Build", "kind": "suite"})]));
    rig.change(1, checks([green("test"), json!({"name": "Build", "kind": "suite", "conclusion": "success"})]));
    rig.told().has(PASSING);
}

#[test]
fn another_apps_empty_suite_is_not_waited_for() {
    let rig = watching();
    rig.change(1, checks([green("test"), json!({"name": "idle", "kind": "suite", "app": "some-app"})]));
    rig.told().has(PASSING);
}

#[test]
fn green_waits_for_checks_that_protection_or_a_ruleset_requires() {
    for source in ["requiredChecks", "rulesetChecks"] {
        let rig = watching();
        rig.change(1, json!({source: ["test", "e2e"], "checks": [green("test")]}));
        assert_not_green(&rig);
        rig.change(1, checks([green("test"), green("e2e")]));
        rig.told().has(PASSING);
    }
}

#[test]
fn green_needs_a_commit_that_an_earlier_refresh_saw() {
    let rig = watching();
    rig.change(1, commit("b", [green("quick")]));
    rig.told().lacks(PASSING);
    rig.refresh();
    rig.told().has(PASSING).has(&sha("b")[..7]);
}

#[test]
fn no_checks_at_all_is_not_green() {
    let rig = watching();
    rig.change(1, commit("b", []));
    assert_not_green(&rig);
}

#[test]
fn a_green_commit_listed_behind_the_head_is_not_the_heads_result() {
    let rig = watching();
    rig.change(1, checks([green("test")]));
    rig.told().has(PASSING);
    rig.change(1, json!({"sha": sha("b"), "staleCommits": true}));
    assert_not_green(&rig);
    let row = &rig.rows()[0];
    assert_eq!((&row["head_sha"], &row["checks_pass"]), (&json!(sha("b")), &json!(0)));
    assert_ne!(row["checks_rollup"], "SUCCESS");

    // The counts are the old commit's over again, so only a snapshot that asked to be re-read sees this.
    rig.change(1, json!({"staleCommits": false, "checks": [green("test")]}));
    rig.refresh();
    rig.told().has(PASSING).has(&sha("b")[..7]);
}

#[test]
fn a_red_commit_listed_behind_the_head_is_not_either() {
    let rig = failing();
    rig.told().has(FAILING);
    rig.change(1, json!({"sha": sha("b"), "staleCommits": true}));
    rig.told().lacks(FAILING);
}

#[test]
fn every_page_of_checks_is_read() {
    let rig = watching();
    let with_last = |last| checks((0..230).map(|index| green(&format!("job {index}"))).chain([last]));
    rig.change(1, with_last(running("last")));
    assert_not_green(&rig);
    assert_eq!(rig.rows()[0]["checks_pass"], 230);
    rig.change(1, with_last(red("last")));
    rig.woken().has("checks failing on #1: CI / last");
}

#[test]
fn a_cancelled_check_fails_after_two_minutes_without_a_successor() {
    let rig = watching();
    rig.change(1, checks([cancelled("test"), green("lint")]));
    let clock = Clock::new(&rig);
    clock.skip(30).force();
    assert_eq!(rig.told(), "");
    clock.run(4 * MINUTE, MINUTE);
    rig.woken().has_once("checks failing on #1: CI / test");
}

#[test]
fn a_check_cancelled_beside_a_failure_is_not_a_second_failure() {
    let rig = watching();
    rig.change(1, checks([red("test"), cancelled("lint")]));
    rig.woken().has(FAILING).lacks("CI / lint");
    Clock::new(&rig).skip(5 * MINUTE).force();
    assert_eq!(rig.told(), "");
}

#[test]
fn a_check_that_fails_again_after_passing_is_news() {
    let rig = failing();
    rig.woken().has(FAILING);
    rig.change(1, checks([merge(green("test"), json!({"attempt": 2}))]));
    told_quietly(&rig, PASSING);
    rig.change(1, checks([merge(red("test"), json!({"attempt": 3}))]));
    rig.woken().has(FAILING);
}

fn rerun(rig: &Rig, attempt: u32, result: Value) {
    rig.change(1, checks([merge(running("test"), json!({"attempt": attempt}))]));
    rig.change(1, checks([merge(result, json!({"attempt": attempt}))]));
}

#[test]
fn a_rerun_that_fails_alike_is_news_only_to_whoever_asked() {
    let rig = rig();
    rig.session("s2").watch(1, json!({}));
    rig.watch(1, checks([red("test")]));
    rig.woken().has(FAILING);
    rig.session("s2").told().has(FAILING);
    rerun(&rig, 2, red("test"));
    assert_eq!(rig.told(), "");

    rig.agent().shell("gh run rerun --failed -R acme/web", "");
    rig.refresh();
    assert_eq!(rig.told(), "", "the old failure is not the re-run's");
    rerun(&rig, 3, red("test"));
    rig.woken().has(FAILING);
    assert_eq!(rig.session("s2").told(), "");
    rerun(&rig, 4, red("test"));
    assert_eq!(rig.told(), "");
}

#[test]
fn a_rerun_that_starts_and_fails_between_two_reads_is_seen() {
    let rig = failing();
    rig.woken().has(FAILING);
    rig.agent().shell("gh run rerun --failed -R acme/web", "");
    rig.change(1, checks([merge(red("test"), json!({"attempt": 2}))]));
    rig.woken().has(FAILING);
}

#[test]
fn green_wakes_after_this_sessions_rerun() {
    let rig = failing();
    rig.woken().has(FAILING);
    rig.agent().shell("gh run rerun --failed -R acme/web", "");
    rerun(&rig, 2, green("test"));
    rig.woken().has(PASSING);
}

#[test]
fn green_wakes_a_session_that_asked_for_it() {
    let rig = rig();
    rig.github(1, checks([running("test")]));
    rig.cli(&["adopt", &url(1), "--session", SESSION, "--wake-on-green"]);
    rig.change(1, checks([green("test")]));
    rig.woken().has(PASSING);
}
