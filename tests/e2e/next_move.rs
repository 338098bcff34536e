//! The board, `why`, `defer`, `dismiss`, and PRs that are watched with no session.

use insta::assert_snapshot;
use unicode_width::UnicodeWidthStr;

use crate::support::*;

const LAST_MESSAGE: &str = "I need the staging password to go on.";

/// Its agent was told of a failure, and gave up.
fn stalled() -> Rig {
    let rig = rig();
    rig.agent().within("/work/billing").watch(1, json!({"title": "Round the total"}));
    rig.change(1, checks([red("test")]));
    rig.woken().has("checks failing");
    stop(&rig, &[], json!({"stop_hook_active": true, "last_assistant_message": LAST_MESSAGE}));
    rig
}

fn needs(rig: &Rig) -> usize {
    rig.call(&["status", "--json"]).output().json()["attention"].as_array().unwrap().len()
}

#[test]
fn an_empty_board_names_the_next_step_and_stores_nothing() {
    let rig = rig();
    rig.cli(&[]).has("pr-tracker setup").has("pr-tracker adopt --mine");
    assert!(!rig.state().exists());
}

#[test]
fn the_board_and_why() {
    let (rig, api) = (stalled(), "acme/api");
    let other = rig.session("s2").within("/work/api");
    other.watch((api, 2), json!({"title": "Add a limit", "head": "limit", "checks": [green("test")]}));
    other.watch((api, 3), json!({"title": "Document the limit", "base": "limit", "checks": [green("test")]}));
    other.watch((api, 4), json!({"title": "Retry the uploads that fail while the network is changing"}));
    other.watch((api, 5), json!({"title": "Drop the old client"}));
    rig.change((api, 5), json!({"state": "closed"}));
    // A slow machine may take more than a minute.
    let ageless = |text: String| text.replace("  1m", " <1m").replace(", 1m)", ", <1m)");
    assert_snapshot!("board", ageless(rig.cli(&[])));
    rig.cli(&["why", "web#1"]).has("yours (stalled").has(LAST_MESSAGE).has("billing (claude s1)").has("woke its agent");
    rig.cli(&["statusline"]).has("you: web#1 stalled").has("(billing) · 2 need you · 4 PRs");
    assert_eq!(needs(&rig), 2);
}

#[test]
fn the_board_fits_its_width_and_drives_no_terminal() {
    let rig = stalled();
    rig.change(1, json!({"title": "修正🎉 \u{1b}]0;owned\u{7}\u{1b}[2J\u{202e}cafe\u{301}\n".repeat(9)}));
    let repo = "acme/a-repository-whose-name-goes-on-and-on";
    rig.session("s2").within("/work/名前の長いフォルダー\u{1b}[2J").watch((repo, 12345), json!({}));
    for width in [40, 60, 80, 200] {
        let board = rig.call(&[]).env("COLUMNS", width.to_string()).ok();
        assert!(board.lines().all(|line| line.width() <= width), "{board}");
        board.has("修正").has("#12345").lacks("\u{1b}").lacks("\u{202e}");
    }
    rig.call(&[]).env("COLUMNS", "1").ok();
    rig.call(&[]).env("CLICOLOR_FORCE", "1").ok().has("\u{1b}[31mstalled").lacks("\u{1b}[2J");
}

#[test]
fn a_dismissed_move_stays_on_the_board_and_returns_with_new_work() {
    let rig = stalled();
    rig.cli(&["dismiss", "web#1"]).has("dismissed");
    rig.cli(&[]).has("Nothing needs you").has("Round the total").has("dismissed");
    assert_eq!(needs(&rig), 0);
    rig.agent().end();
    rig.change(1, checks([red("test"), red("lint")]));
    rig.cli(&[]).has("Needs you (1)");
}

#[test]
fn defer_takes_the_branchs_pr_and_needs_a_reason() {
    let rig = rig();
    rig.watch(1, json!({"head": "fix", "checks": [red("test")]}));
    let checkout = rig.checkout("web", "acme/web", "fix");
    for words in [&["defer"][..], &["defer", "acme/web#1"], &["defer", "1", " "]] {
        rig.call(words).cwd(&checkout).output().exits(1).stderr.has("give the reason");
    }
    rig.call(&["defer", "I need your decision"]).cwd(&checkout).ok().has("yours (deferred");
    rig.cli(&[]).has("I need your decision");
}

#[test]
fn mcp_has_the_move_and_defer_but_never_the_last_message() {
    let rig = stalled();
    let mut mcp = rig.mcp();
    for (tool, arguments) in
        [("subscriptions", json!({})), ("show", json!({"pr": url(1)})), ("who", json!({"query": "1"}))]
    {
        mcp.call(tool, arguments).to_string().has("next_move").lacks("staging");
    }
    assert_eq!(mcp.call("defer", json!({"pr": url(1), "text": "Your call"}))["reason"], "deferred");
    rig.cli(&[]).has("Your call");
}

#[test]
fn a_pr_with_no_session_outlives_retention_and_those_who_worked_on_it() {
    let rig = rig();
    rig.github(1, checks([red("test")]));
    rig.github(2, json!({"author": "ann"}));
    rig.cli(&["adopt", "--mine"]).has("acme/web#1").lacks("#2");
    rig.cli(&["adopt", "--no-session", &url(2)]);
    rig.cli(&[]).has("no session follows it");
    rig.session("visitor").shell(&format!("gh pr checkout {}", url(1)), "");
    rig.session("visitor").end();
    assert_eq!(rig.tracked(), [url(1), url(2)]);
    Clock::new(&rig).skip(400 * DAY).tick();
    assert_eq!(rig.tracked(), [url(1), url(2)]);
    rig.cli(&["untrack", &url(1), "--all-sessions"]);
    assert_eq!(rig.tracked(), [url(2)]);
}

#[test]
fn an_agent_that_runs_adopt_mine_takes_no_pr() {
    let rig = rig();
    rig.github(1, json!({"head": "fix"}));
    rig.agent().within(rig.checkout("web", "acme/web", "fix")).shell("pr-tracker adopt --mine >/dev/null", "");
    rig.refresh();
    assert_eq!(rig.tracked(), [""; 0]);
}

#[test]
fn a_session_is_named_by_its_tmux_window_once_that_has_a_name() {
    let rig = rig();
    let tmux = rig.tmux();
    let create = rig.agent().within("/work/web").shell_payload("gh pr create", &url(1));
    rig.write("payload", create.to_string());
    rig.write("host", format!("'{}' hook <payload; echo recorded; cat", rig.executable().display()));
    let pane = tmux.open((80, 24), &["sh", "host"]);
    pane.sees("recorded");
    let name = || rig.call(&["status", "--json"]).output().json()["sessions"][0]["name"].clone();
    assert_eq!(name(), "web");
    tmux.run(&["rename-window", "-t", &pane.id, "billing"]);
    assert_eq!(name(), "billing");
}

#[test]
fn log_keeps_to_a_span_and_gives_each_verdict() {
    let rig = stalled();
    rig.cli(&["log", "--since", "1h"]).has("verdict: own");
    rig.cli(&["show", &url(1)]).has("verdict: own");
    let mut options = pr_tracker_sdk::LogOptions::default();
    options.since = Some(std::time::Duration::from_secs(HOUR));
    assert_eq!(Clock::new(&rig).skip(2 * HOUR).tracker().log(&options).unwrap().events, []);
}

#[test]
fn a_rerun_takes_a_deferred_move_back() {
    let rig = failing();
    rig.told().has(FAILING);
    rig.cli(&["defer", &url(1), "--session", SESSION, "I need your decision"]);
    rig.agent().shell("gh run rerun 5 --failed", "");
    assert_eq!(rig.rows()[0]["next_move"]["reason"], "running");
}
