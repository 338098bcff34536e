//! Failures by their causes, where GitHub, the ledger and several PRs take part. The table itself is tested in the core.

use crate::support::*;

fn fails(name: &str, test: &str) -> Value {
    let log = format!("FAILED tests/shop.py::{test} - AssertionError\n##[error]Process completed with exit code 1.");
    merge(red(name), json!({"log": log}))
}

/// PRs #1 and up, each with the session `sN`, that all fail alike in one refresh.
fn sharing(count: u32) -> Rig {
    let rig = rig();
    (1..=count).for_each(|number| rig.session(&format!("s{number}")).watch(number, json!({})));
    (1..=count).for_each(|number| drop(rig.github(number, checks([fails("test", "total")]))));
    rig.refresh();
    rig
}

#[test]
fn a_shared_cause_wakes_one_session_and_the_others_when_it_stalls() {
    let rig = sharing(3);
    rig.woken().has("#2, #3, whose sessions wait");
    assert_eq!(rig.session("s2").woken(), "");
    rig.session("s3").told().has("the session of #1 is fixing").lacks("fix and push");
    assert_eq!(rig.woken(), "", "the fixer ends its turn");
    rig.refresh();
    for session in ["s2", "s3"] {
        rig.session(session).woken().has("#1, which has stopped");
    }
}

#[test]
fn a_deadline_passes_without_a_full_read() {
    let rig = rig();
    let silent = merge(red("test"), json!({"kind": "status"}));
    rig.watch(1, json!({"baseChecks": [silent]}));
    rig.change(1, checks([silent]));
    told_quietly(&rig, "probably the base's");
    let clock = Clock::new(&rig);
    clock.run(28 * MINUTE, 2 * MINUTE);
    assert_eq!(rig.queued(), "");
    clock.run(3 * MINUTE, MINUTE);
    rig.queued().has("this is a guess");
}

#[test]
fn the_bases_log_is_fetched_once_for_all_its_prs_and_from_its_newest_finished_run() {
    let rig = rig();
    let history = json!([{"sha": sha("red"), "checks": [fails("test", "old")]}, {"sha": sha("tip"), "checks": [running("test")]}]);
    rig.watch(1, json!({"baseHistory": history}));
    rig.watch(2, json!({}));
    (1..=2).for_each(|number| drop(rig.change(number, checks([fails("test", "old")]))));
    told_quietly(&rig, BLOCKED).has("checks blocked on #2").lacks("probably");
    assert_eq!(rig.sim.count("logDownloads"), 3);
}

#[test]
fn a_log_that_comes_late_is_fetched_though_the_pr_has_not_changed() {
    let rig = watching();
    rig.change(1, checks([merge(fails("test", "total"), json!({"logReady": false}))]));
    rig.woken().has(FAILING).lacks("::total");
    rig.change(1, checks([merge(fails("test", "total"), json!({"logReady": true}))]));
    rig.woken().has("::total");
}

#[test]
fn the_limit_on_wakes_counts_commits_and_not_jobs() {
    let rig = watching();
    rig.settings("notify.max_wakes = 1");
    rig.change(1, checks([fails("a", "one")]));
    rig.woken().has("::one");
    rig.change(1, checks([fails("a", "one"), fails("b", "two")]));
    rig.woken().has("::two");
    rig.change(1, commit("next", [fails("a", "three")]));
    told_quietly(&rig, "::three");
}

#[test]
fn a_flake_is_learnt_from_ones_own_prs_and_never_from_a_strangers() {
    for (author, is_flaky) in [(json!({}), true), (json!({"author": "mallory", "association": "NONE"}), false)] {
        let rig = rig();
        rig.sim.post("repos", json!({"repo": REPO, "private": false}));
        rig.session("other").watch(2, author);
        rig.change(2, checks([fails("test", "retry")]));
        rig.change(2, checks([merge(green("test"), json!({"attempt": 2}))]));
        rig.watch(1, json!({}));
        rig.change(1, checks([fails("test", "retry")]));
        assert_eq!(rig.woken().has(FAILING).contains("probably flaky"), is_flaky);
    }
}

#[test]
fn show_and_log_give_the_verdict_and_its_evidence() {
    let rig = rig();
    rig.watch(1, json!({"baseChecks": [fails("test", "old")]}));
    rig.change(1, checks([fails("test", "old")]));
    let shown = rig.call(&["show", &url(1), "--json"]).output().json();
    let logged = rig.call(&["log", "--json"]).output().json();
    for judged in [&shown["checks"][0], &logged["events"][0]["verdicts"][0]] {
        assert_eq!(judged["verdict"], "base");
        judged["basis"].as_str().unwrap().has("newest finished run of CI / test");
    }
}

#[test]
fn a_refusal_of_a_rerun_is_seen_in_each_form() {
    let refusals = [
        ("gh run rerun RUN --failed", "run RUN cannot be rerun; This workflow is already running"),
        ("gh run rerun --job 5", "job 5 cannot be rerun"),
        ("gh api -X POST repos/acme/web/actions/runs/RUN/rerun", "gh: This workflow is already running (HTTP 403)"),
    ];
    for (command, error) in refusals {
        let rig = watching();
        rig.change(1, checks([red("e2e"), running("unit")]));
        let told = rig.woken();
        let run = told.split("/runs/").nth(1).unwrap().split('/').next().unwrap();
        rig.agent().shell(&command.replace("RUN", run), &error.replace("RUN", run));
        rig.change(1, checks([red("e2e"), green("unit")]));
        rig.woken().has(&format!("`gh run rerun {run} --failed -R acme/web`"));
    }
}

#[test]
fn a_push_that_brings_a_merged_branch_back_is_told_once_with_its_commit() {
    let rig = rig();
    let checkout = rig.checkout("web", REPO, "topic");
    let agent = rig.agent().within(&checkout);
    agent.watch(1, json!({"head": "topic"}));
    rig.change(1, json!({"state": "merged", "headDeleted": true}));
    agent.told();
    rig.git(
        &checkout,
        &["-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "--allow-empty", "-m", "More"],
    );
    let tip = rig.git(&checkout, &["rev-parse", "HEAD"]);
    let report = "To github.com:acme/web.git\n * [new branch]      topic -> topic\n";
    agent.shell("git push", report).has(&tip[..7]).has("new one").lacks("fix and push");
    rig.change(1, json!({"sha": tip.trim()}));
    assert_eq!(agent.told(), "");
    rig.change(1, json!({"sha": sha("someone else's")}));
    agent.woken().has("push stranded");
}

#[test]
fn githubs_own_stack_has_its_bases_rules_and_is_synced() {
    let rig = rig();
    rig.session("lower").watch(1, json!({"head": "a", "stack": 1, "requiredChecks": ["e2e"]}));
    rig.watch(2, json!({"head": "b", "base": "a", "stack": 1}));
    rig.change(2, checks([green("test")]));
    rig.refresh();
    rig.told().lacks("all checks passing");
    rig.change(1, json!({"state": "merged"}));
    rig.woken().has("gh stack sync").lacks("rebase --onto");
}

#[test]
fn a_forced_push_to_a_parent_wakes_its_child_unless_that_moved_too() {
    for is_restacked in [false, true] {
        let rig = rig();
        rig.session("lower").watch(1, json!({"head": "a", "sha": sha("before")}));
        rig.watch(2, json!({"head": "b", "base": "a"}));
        rig.github(1, json!({"sha": sha("after"), "forcePush": true}));
        if is_restacked {
            rig.github(2, json!({"sha": sha("child"), "forcePush": true}));
        }
        rig.refresh();
        assert_eq!(rig.woken().contains(&sha("before")), !is_restacked);
    }
}

#[test]
fn a_child_hears_of_a_parent_that_nobody_tracks() {
    let rig = rig();
    rig.github(1, json!({"head": "a", "author": "ann", "sha": sha("last")}));
    rig.watch(2, json!({"head": "b", "base": "a"}));
    rig.change(2, checks([green("test")]));
    assert_eq!(rig.tracked(), [url(2)]);
    rig.github(1, json!({"state": "merged"}));
    rig.change(2, json!({"base": "main"}));
    rig.woken().has(&sha("last")).lacks("ready to merge");
}
