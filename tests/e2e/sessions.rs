//! Who follows a pull request as sessions start, end and die.

use std::path::{Path, PathBuf};

use crate::support::*;

/// The user's #1 is open from the branch of the returned checkout.
fn checkout_with_a_pr(rig: &Rig) -> PathBuf {
    rig.github(1, json!({"head": "topic", "checks": [running("test")]}));
    rig.checkout("web", REPO, "topic")
}

/// Starts a session in a folder, and returns what it follows after a refresh.
fn discovered(rig: &Rig, id: &str, folder: &Path) -> Vec<String> {
    rig.session(id).within(folder).start();
    rig.refresh();
    rig.session(id).tracked()
}

/// Stands in for an agent host, for the sessions that start from here on.
fn host(rig: &mut Rig) -> Process {
    let host = Call::new(rig.command("cat", &[])).interactive().spawn();
    rig.set_env("CLAUDE_PID", host.id().to_string());
    host
}

#[test]
fn red_is_told_once_to_each_follower_and_to_nobody_else() {
    let rig = watching();
    rig.cli(&["record", "--url", &url(1), "--session", "s2"]);
    rig.change(1, checks([red("test"), green("lint")]));
    for id in [SESSION, "s2"] {
        let news = rig.session(id).told();
        assert!(news.starts_with("Tracked pull request updates:\n- checks failing on #1"), "{news}");
    }
    rig.refresh();
    assert_eq!([SESSION, "s2", "bystander"].map(|id| rig.session(id).told()), ["", "", ""]);
}

#[test]
fn only_the_latest_follower_is_woken() {
    let rig = watching();
    rig.cli(&["adopt", &url(1), "--session", "s2"]);
    rig.change(1, checks([red("test")]));
    told_quietly(&rig, FAILING);
    rig.session("s2").woken().has(FAILING);
}

#[test]
fn the_wake_falls_back_to_a_follower_that_is_live() {
    let rig = watching();
    rig.cli(&["adopt", &url(1), "--session", "s2"]);
    rig.session("s2").end();
    rig.change(1, checks([red("test")]));
    rig.woken().has(FAILING);
}

#[test]
fn a_resumed_session_is_live_again_and_hears_what_it_missed() {
    let rig = watching();
    rig.agent().end();
    rig.change(1, checks([red("test")]));
    let at_start = context(&rig.agent().event("SessionStart", json!({"source": "resume"})));
    (at_start + &rig.told()).has_once(FAILING);
    rig.change(1, comment("ann", "Please rename this"));
    rig.woken().has("Please rename this");
}

#[test]
fn working_on_a_pr_is_not_following_it() {
    let rig = watching();
    let visitor = rig.session("visitor");
    visitor.shell(&format!("gh pr checkout {}", url(1)), "Switched to branch 'topic'");
    visitor.shell("gh pr edit 1 -R acme/web --title New", &url(1));
    rig.change(1, checks([red("test")]));
    assert_eq!(visitor.told(), "");
    rig.woken().has(FAILING);
}

#[test]
fn discovery_takes_a_baseline() {
    let rig = rig();
    let checkout = checkout_with_a_pr(&rig);
    rig.github(1, merge(checks([red("test")]), comment("ann", "Old remark")));
    assert_eq!(discovered(&rig, SESSION, &checkout), [url(1)]);
    rig.refresh();
    assert_eq!(rig.told(), "");
    rig.change(1, comment("ann", "New remark"));
    rig.woken().has("New remark").lacks("Old remark");
}

#[test]
fn a_new_session_takes_over_from_an_ended_one_with_its_news() {
    let rig = rig();
    rig.watch(1, json!({"head": "topic"}));
    rig.agent().end();
    rig.change(1, checks([red("test")]));
    let heir = rig.session("s2").within(rig.checkout("web", REPO, "topic"));
    let at_start = heir.start();
    rig.refresh();
    (at_start + &heir.told()).has_once(FAILING);
}

#[test]
fn nothing_is_taken_from_a_live_session() {
    let rig = rig();
    rig.watch(1, json!({"head": "topic"}));
    assert_eq!(discovered(&rig, "s2", &rig.checkout("web", REPO, "topic")), [""; 0]);
    assert_eq!(rig.agent().tracked(), [url(1)]);
}

#[test]
fn a_session_dies_with_its_host() {
    let mut rig = rig();
    let checkout = rig.checkout("web", REPO, "topic");
    let mut first_host = host(&mut rig);
    rig.watch(1, json!({"head": "topic"}));
    let _second_host = host(&mut rig);
    assert_eq!(discovered(&rig, "s2", &checkout), [""; 0]);
    first_host.kill();
    assert_eq!(discovered(&rig, "s3", &checkout), [url(1)]);
}

#[test]
fn a_session_with_no_turn_for_a_day_is_dead() {
    let rig = rig();
    rig.watch(1, json!({"head": "topic"}));
    let heir = rig.session("s2").within(rig.checkout("web", REPO, "topic"));
    let clock = Clock::new(&rig);
    for (hours, expected) in [(23, vec![]), (2, vec![url(1)])] {
        clock.skip(hours * HOUR).hook(&heir.payload("SessionStart", json!({"source": "startup"})));
        clock.force();
        assert_eq!(heir.tracked(), expected);
    }
}

#[test]
fn discovery_looks_at_the_worktrees_own_branch() {
    let rig = rig();
    let checkout = checkout_with_a_pr(&rig);
    rig.github(2, json!({"head": "side"}));
    rig.git(&checkout, &["worktree", "add", "-q", "-b", "side", "../side"]);
    rig.write("side/src/lib.rs", "");
    assert_eq!(discovered(&rig, SESSION, &rig.home().join("side/src")), [url(2)]);
}

#[test]
fn discovery_looks_in_every_remote() {
    let rig = rig();
    rig.sim.post("repos", json!({"repo": "octocat/web"}));
    rig.github(1, json!({"head": "topic", "headOwner": VIEWER}));
    let checkout = rig.checkout("web", "octocat/web", "topic");
    rig.git(&checkout, &["remote", "add", "upstream", "https://github.com/acme/web.git"]);
    assert_eq!(discovered(&rig, SESSION, &checkout), [url(1)]);
}

#[test]
fn discovery_leaves_a_colleagues_pr_alone() {
    let rig = rig();
    let checkout = checkout_with_a_pr(&rig);
    rig.github(1, json!({"author": "ann"}));
    assert_eq!(discovered(&rig, SESSION, &checkout), [""; 0]);
}

#[test]
fn discovery_can_be_turned_off() {
    let mut rig = rig();
    let checkout = checkout_with_a_pr(&rig);
    rig.settings("[sessions]\ndiscover = false\n");
    assert_eq!(discovered(&rig, "by setting", &checkout), [""; 0]);
    rig.settings("");
    rig.set_env("PR_TRACKER_DISCOVER", "0");
    assert_eq!(discovered(&rig, "by variable", &checkout), [""; 0]);
    assert_eq!(rig.sim.count("requests"), 0);
}

#[test]
fn discovery_does_not_undo_untrack() {
    let rig = rig();
    let checkout = checkout_with_a_pr(&rig);
    assert_eq!(discovered(&rig, SESSION, &checkout), [url(1)]);
    rig.cli(&["untrack", &url(1), "--session", SESSION]);
    assert_eq!(discovered(&rig, SESSION, &checkout), [""; 0]);
    assert_eq!(discovered(&rig, "s2", &checkout), [""; 0]);
    rig.cli(&["adopt", &url(1), "--session", SESSION]);
    assert_eq!(rig.agent().tracked(), [url(1)]);
}

#[test]
fn clear_hands_over_all_that_this_hosts_session_followed() {
    let mut rig = rig();
    let _other_host = host(&mut rig);
    rig.session("elsewhere").watch(3, json!({}));
    rig.session("elsewhere").event("SessionEnd", json!({"reason": "clear"}));

    let _host = host(&mut rig);
    rig.watch(1, json!({"head": "a"}));
    rig.watch(2, json!({"head": "b", "base": "a"}));
    rig.change(1, checks([red("test")]));
    rig.hook(&[], &captured("claude-code/session-end-clear", json!({"session_id": SESSION})));
    let at_start = rig.hook(&[], &captured("claude-code/session-start-clear", json!({"session_id": "s2"})));
    rig.refresh();
    assert_eq!(rig.session("s2").tracked(), [url(1), url(2)]);
    (context(&at_start) + &rig.session("s2").told()).has_once(FAILING);
}

#[test]
fn a_long_dead_session_is_dropped_with_the_prs_nobody_else_follows() {
    let rig = watching();
    rig.watch(2, json!({}));
    rig.cli(&["adopt", &url(2), "--session", "s2"]);
    rig.agent().end();
    let clock = Clock::new(&rig);
    clock.skip(29 * DAY).hook(&rig.session("s2").payload("UserPromptSubmit", json!({"prompt": "still here"})));
    clock.force();
    assert_eq!(rig.tracked(), [url(1), url(2)]);
    clock.skip(2 * DAY).force();
    assert_eq!((rig.tracked(), rig.agent().tracked()), (vec![url(2)], vec![]));
}

#[test]
fn news_that_woke_one_session_wakes_no_other_once_that_ends() {
    let rig = watching();
    rig.cli(&["adopt", &url(1), "--session", "s2"]);
    rig.change(1, checks([red("test")]));
    rig.session("s2").woken().has(FAILING);
    rig.session("s2").end();
    assert_eq!(rig.woken(), "");
    rig.told().has(FAILING);
}

#[test]
fn a_late_waiter_does_not_bring_an_ended_session_back() {
    let rig = watching();
    rig.agent().end();
    rig.call(&["hook", "wait", "--for", "1"]).stdin(rig.agent().payload("Stop", json!({})).to_string()).ok();
    assert!(!rig.cli(&["status", "--json"]).contains("\"live\":true"));
}

#[test]
fn a_parent_that_merges_before_the_childs_first_read_is_told() {
    let rig = rig();
    rig.watch(1, json!({"head": "a"}));
    rig.create(2, json!({"head": "b", "base": "a"}));
    rig.github(1, json!({"state": "merged"}));
    rig.cli(&["show", &url(1)]);
    rig.refresh();
    rig.woken().has_once("parent of #2 was merged");
}
