//! What polling asks GitHub for, and how it gets by with a slow GitHub, a narrow token or a full disk.

use rusqlite::Connection;

use crate::support::*;

const FAST: &str = "[refresh]\nactive_seconds = 1\n";

/// The names of the GraphQL requests since the last call.
fn asked(rig: &Rig) -> Vec<String> {
    let stats = rig.sim.stats();
    rig.sim.reset_stats();
    let recent = stats["recent"].as_array().unwrap().iter();
    recent.filter_map(|request| Some(request["operation"].as_str()?.to_owned())).collect()
}

/// PRs 1 to `count` of one repository, read until nothing is new.
fn several(count: u32, fields: Value) -> Rig {
    let rig = rig();
    (1..=count).for_each(|number| rig.create(number, fields.clone()));
    (0..3).for_each(|_| rig.refresh());
    rig.sim.reset_stats();
    rig
}

fn change_all(rig: &Rig, count: u32, fields: Value) {
    let prs = (1..=count).map(|number| merge(json!({"repo": REPO, "number": number}), fields.clone()));
    rig.sim.post("prs", prs.collect());
}

fn failed_test(name: &str) -> Value {
    merge(red("test"), json!({"log": format!("FAILED tests/shop.py::{name} - AssertionError")}))
}

fn watcher(rig: &Rig) -> Process {
    let watcher = rig.call(&["refresh", "--watch"]).spawn();
    eventually("the watcher runs", || rig.watcher() == Some(watcher.id() as i32));
    watcher
}

#[test]
fn a_pass_beside_a_running_job_is_counted_without_a_read() {
    let rig = several(1, checks([running("lint"), running("test")]));
    let clock = Clock::new(&rig);
    rig.github(1, checks([green("lint"), running("test")]));
    clock.skip(11).tick();
    assert_eq!((asked(&rig), &rig.rows()[0]["checks_pass"]), (vec!["Fingerprint".to_owned()], &json!(1)));
    rig.github(1, checks([green("lint"), green("test")]));
    clock.skip(11).tick();
    rig.told().has(PASSING);
}

#[test]
fn a_pr_that_has_cooled_down_rides_along_with_a_hot_one() {
    let rig = several(2, json!({}));
    rig.change(1, checks([green("test")]));
    let clock = Clock::new(&rig);
    clock.run(3 * MINUTE, 30);
    rig.github(1, commit("next", [red("test")]));
    clock.skip(11).tick();
    rig.told().has(FAILING);
}

#[test]
fn failures_share_their_requests_and_their_base() {
    let rig = several(6, json!({}));
    change_all(&rig, 6, checks([red("test")]));
    rig.refresh();
    assert_eq!(rig.sim.stats()["apiVersions"], json!({"2022-11-28": 6}));
    assert_eq!(asked(&rig), ["Fingerprint", "Detail", "Diagnosis"]);
    assert!(rig.rows().iter().all(|row| row["checks_fail"] == 1));
}

#[test]
fn prs_that_wait_on_their_base_share_one_read_of_it() {
    let rig = several(4, merge(checks([failed_test("test_tax")]), json!({"baseChecks": [failed_test("test_tax")]})));
    assert_eq!(rig.woken(), "");
    rig.refresh();
    assert_eq!(asked(&rig), ["Fingerprint"]);
    rig.change(1, json!({"baseSha": sha("mended"), "baseChecks": [green("test")]}));
    assert_eq!(asked(&rig), ["Fingerprint", "Diagnosis"]);
    rig.woken().has("#1").has("#4");
}

#[test]
fn unknown_mergeability_is_no_change_and_is_asked_again_within_seconds() {
    let rig = several(3, checks([green("test")]));
    let clock = Clock::new(&rig);
    clock.skip(HOUR).tick();
    rig.sim.post("config", json!({"mergeableDelay": 0}));
    rig.github(1, json!({"baseSha": sha("moved"), "mergeable": "conflicting"}));
    rig.sim.reset_stats();
    clock.skip(6 * MINUTE).tick();
    assert_eq!(asked(&rig), ["Fingerprint"]);
    clock.skip(4).tick();
    rig.told().has_once("conflicts with");
}

#[test]
fn a_green_pr_that_falls_behind_is_noticed_at_the_next_tick() {
    let rig = several(1, checks([green("test")]));
    assert_eq!(rig.rows()[0]["next_move"]["reason"], "ready");
    rig.change(1, json!({"mergeStateStatus": "BEHIND"}));
    assert_eq!(rig.rows()[0]["next_move"]["reason"], "behind");
    assert_eq!(asked(&rig), ["Fingerprint", "Detail"]);
}

#[test]
fn a_batch_size_that_timed_out_is_remembered_by_the_next_process() {
    let rig = several(12, json!({}));
    rig.sim.fault(json!({"kind": "http", "status": 502, "overIds": 6}));
    (0..3).for_each(|_| rig.refresh());
    assert_eq!((rig.sim.count("faulted"), problems(&rig)), (1, String::new()));
}

#[test]
fn a_pr_whose_query_times_out_is_read_in_pieces_from_then_on() {
    let rig = several(1, json!({}));
    rig.sim.fault(json!({"kind": "http", "status": 502, "overNodes": 3000}));
    rig.change(1, merge(commit("next", [red("test")]), inline("ann", "Handle the empty cart")));
    rig.woken().has(FAILING).has("Handle the empty cart");
    rig.change(1, comment("ann", "Please add a test"));
    rig.told().has("Please add a test");
    assert_eq!(rig.sim.count("faulted"), 1);
}

#[test]
fn a_repository_that_hangs_delays_no_other() {
    let rig = watching();
    rig.watch(("corp/slow", 2), json!({}));
    rig.github(1, checks([red("test")]));
    rig.sim.fault(json!({"kind": "hang", "repo": "corp/slow"}));
    let refresh = rig.call(&["refresh", "--force"]).spawn();
    eventually("the other's failure", || rig.queued().contains(FAILING));
    refresh.wait().exits(0);
    problems(&rig).has("corp/slow").lacks(REPO);
    assert_eq!(rig.sim.count("faulted"), 2, "once with the other, and once alone");
}

#[test]
fn a_refused_field_does_not_end_batching() {
    for field in ["CheckSuite.workflowRun", "CheckRun", "mergeable", "PullRequest.reviewThreads"] {
        let rig = several(5, json!({}));
        rig.sim.fault(json!({"kind": "partial", "field": field}));
        let clock = Clock::new(&rig);
        clock.force();
        clock.run(2 * MINUTE, 11);
        rig.sim.reset_stats();
        clock.run(44, 11);
        assert!(asked(&rig).len() <= 10, "{field}");
        rig.github(3, checks([red("test")]));
        clock.skip(11).tick();
        rig.told().has("checks failing on #3: CI / test");
    }
}

#[test]
fn a_token_that_may_not_read_branch_protection_reads_the_rest() {
    let message = "The 'pattern' field requires one of the following scopes: ['public_repo']";
    let no_scope = json!({"errors": [{"type": "INSUFFICIENT_SCOPES", "message": message}]}).to_string();
    for fault in [
        json!({"kind": "partial", "field": "Ref.branchProtectionRule"}),
        json!({"kind": "http", "status": 200, "body": no_scope, "skip": 1, "count": 1}),
    ] {
        let rig = watching();
        rig.sim.fault(fault);
        rig.change(1, checks([red("test")]));
        assert_eq!(problems(&rig), "");
        rig.woken().has(FAILING);
    }
}

#[test]
fn a_fine_grained_token_hears_of_actions_over_rest() {
    let rig = rig();
    rig.sim.fault(json!({"kind": "partial", "field": "CheckRun"}));
    rig.watch(1, json!({}));
    rig.change(1, checks([failed_test("test_tax")]));
    rig.woken().has(FAILING).has("test_tax").has("Run test");
    rig.change(1, checks([green("test")]));
    rig.told().has(PASSING);
    assert_eq!(problems(&rig), "");
}

#[test]
fn another_apps_check_that_cannot_be_seen_is_never_taken_for_green() {
    let rig = watching();
    rig.sim.fault(json!({"kind": "partial", "field": "CheckRun"}));
    rig.change(1, checks([green("test"), merge(red("sonar"), json!({"workflow": null}))]));
    rig.refresh();
    rig.told().lacks(PASSING);
    problems(&rig).has("some checks unavailable");
}

#[test]
fn without_actions_read_one_workflows_pass_hides_no_others_failure() {
    let rig = rig();
    rig.sim.fault(json!({"kind": "no_actions"}));
    rig.watch(1, json!({}));
    let of = |workflow, check| merge(check, json!({"workflow": workflow}));
    rig.change(1, checks([of("Linux", red("build")), of("macOS", green("build"))]));
    rig.woken().has(FAILING).has("build");
}

#[test]
fn a_refusal_is_shown_in_githubs_words() {
    let rig = watching();
    let message = "the `acme` organization has an IP allow list enabled";
    rig.sim.fault(json!({"kind": "partial", "field": "Query.repository", "message": message}));
    rig.watch(2, json!({}));
    problems(&rig).has(message).lacks("gh auth login");
}

#[test]
fn a_rate_limit_is_a_failed_read_with_its_time_of_return() {
    let rig = watching();
    rig.sim.fault(json!({"kind": "rate_limit", "resetIn": 900, "count": 1}));
    rig.refresh();
    problems(&rig).has("rate limit is reached; reading resumes at 20");
    Clock::new(&rig).run(3 * MINUTE, 20);
    assert_eq!(rig.rows()[0]["next_move"]["reason"], "unreadable");
}

#[test]
fn a_watcher_whose_token_is_rotated_turns_to_ghs_login() {
    let rig = watching();
    rig.settings(FAST);
    let _watcher = watcher(&rig);
    rig.program("gh", r#"echo "${GH_TOKEN:-new-token}""#);
    rig.sim.post("config", json!({"tokens": ["new-token"]}));
    rig.github(1, checks([failed_test("test_tax")]));
    eventually("the failure", || rig.queued().contains("test_tax"));
    rig.call(&["doctor"]).output().stdout.has("refuses the token in GH_TOKEN");
}

#[test]
fn a_hook_with_another_token_replaces_a_watcher_whose_login_fails() {
    let mut rig = watching();
    rig.program("gh", "exit 1");
    rig.settings(format!("{FAST}autostart = true\n"));
    let mut old = watcher(&rig);
    rig.sim.post("config", json!({"tokens": ["new-token"]}));
    eventually("it says so", || status(&rig).contains("the watcher has no login"));
    rig.woken();
    linger();
    assert!(old.is_running(), "the same token is no better");

    rig.set_env("GH_TOKEN", "new-token");
    rig.call(&["doctor"]).output().exits(1).stdout.has("the watcher has no login");
    rig.github(1, checks([red("test")]));
    rig.agent().start();
    eventually("the failure", || rig.queued().contains(FAILING));
    assert!(!old.is_running() && !is_stored(&rig, "new-token"));
    status(&rig).lacks("no login");
}

#[test]
fn a_repository_that_only_another_projects_token_sees_is_never_taken_for_gone() {
    let mut rig = watching();
    rig.sim.post("repos", json!({"repo": "corp/secret", "private": true, "visibleTo": ["work-token"]}));
    rig.set_env("GH_TOKEN", "work-token");
    rig.session("s2").create(("corp/secret", 2), json!({}));
    Clock::new(&rig).run(20 * MINUTE, MINUTE);
    problems(&rig).has("more than one token").has("github.accounts").lacks("ended");
}

#[test]
fn gh_is_found_where_setup_found_it() {
    let mut rig = rig();
    rig.program("gh", "echo remembered-token");
    rig.write(".claude/settings.json", "{}");
    rig.cli(&["setup", "--yes", "--agent", "claude"]);
    rig.settings("");
    rig.unset_env("GH_TOKEN");
    rig.create(1, checks([red("test")]));
    rig.call(&["refresh", "--force"]).env("PATH", "/nowhere").ok();
    rig.woken().has(FAILING);
}

#[test]
fn a_watcher_that_cannot_write_says_so_and_downloads_a_log_once() {
    let rig = several(2, json!({}));
    let notify = rig.program("notify", r#"echo "$1" >> "$HOME/notified""#);
    rig.settings(format!("{FAST}[notify]\ncommand = [{notify:?}]\n"));
    let ledger = Connection::open(rig.state().join("prs.db")).unwrap();
    ledger.execute_batch("CREATE TRIGGER full BEFORE INSERT ON events BEGIN SELECT raise(ABORT, 'full'); END").unwrap();
    rig.github(1, checks([failed_test("test_tax")]));
    let _watcher = watcher(&rig);
    eventually("the notification", || rig.read("notified").contains("cannot write"));
    status(&rig).has("cannot write");
    rig.call(&["doctor"]).output().exits(1).stdout.has("cannot write");

    ledger.execute_batch("DROP TRIGGER full").unwrap();
    eventually("it catches up", || rig.queued().contains("test_tax") && !status(&rig).contains("cannot write"));
    rig.read("notified").has_once("cannot write");
    assert_eq!(rig.sim.count("logDownloads"), 1);
}

#[test]
fn a_waiter_brings_back_a_watcher_that_was_killed() {
    let rig = watching();
    rig.settings("[refresh]\nautostart = true\n");
    let _waiter = waiter(&rig);
    eventually("the first watcher", || rig.watcher().is_some());
    rig.kill_watcher();
    eventually("the second", || rig.watcher().is_some());
}

#[test]
fn ghs_default_repository_goes_before_the_other_remotes() {
    let rig = rig();
    let checkout = rig.checkout("web", REPO, "topic");
    rig.git(&checkout, &["remote", "add", "upstream", "https://github.com/corp/web.git"]);
    for (default, repo) in [("", "corp/web"), ("base", REPO), ("third/web", "third/web")] {
        if !default.is_empty() {
            rig.git(&checkout, &["config", "remote.origin.gh-resolved", default]);
        }
        rig.github((repo, 1), json!({}));
        rig.call(&["show", "1"]).cwd(&checkout).ok().has(&url((repo, 1)));
    }
}

#[test]
fn an_ssh_alias_may_have_an_underscore() {
    let rig = rig();
    rig.program("ssh", r#"[ "$3" = github_work ] && echo hostname github.com"#);
    let checkout = rig.checkout("web", REPO, "topic");
    rig.git(&checkout, &["remote", "set-url", "origin", "git@github_work:acme/web.git"]);
    rig.github(1, json!({"head": "topic"}));
    let report = "To github_work:acme/web.git\n   1111111..2222222  topic -> topic\n";
    rig.agent().within(checkout).shell("git push", report);
    rig.refresh();
    assert_eq!(rig.tracked(), [url(1)]);
}

#[test]
fn a_failure_that_takes_the_place_of_another_is_read() {
    for kind in ["check", "status"] {
        let of_kind = |runs: [Value; 3]| checks(runs.map(|run| merge(run, json!({"kind": kind}))));
        let rig = several(1, of_kind([red("lint"), running("unit"), running("slow")]));
        rig.woken().has("lint");
        let clock = Clock::new(&rig);
        asked(&rig);
        clock.skip(11).tick();
        assert_eq!(asked(&rig), ["Fingerprint"]);
        rig.github(1, of_kind([running("lint"), red("unit"), running("slow")]));
        clock.skip(11).tick();
        rig.queued().has("unit");
    }
}

#[test]
fn a_rerun_that_fails_otherwise_between_two_reads_is_read() {
    let rig = several(1, checks([failed_test("test_total"), green("lint")]));
    rig.woken().has("test_total");
    rig.change(1, checks([merge(failed_test("test_refund"), json!({"attempt": 2})), green("lint")]));
    rig.queued().has("test_refund");
}
