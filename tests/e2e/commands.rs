//! `show`, `log`, `status` and `statusline`.

use crate::support::*;

fn statusline(rig: &Rig, session: &str) -> String {
    let payload = captured("claude-code/status-line", json!({"session_id": session}));
    rig.call(&["statusline"]).stdin(payload.to_string()).ok()
}

#[test]
fn show_puts_failures_first_and_feedback_on_request() {
    let rig = rig();
    rig.github(1, json!({"checks": [green("aardvark"), running("badger"), red("zebra")], "mergeable": "conflicting"}));
    rig.github(1, review("ann", "changes_requested", "Please add a test"));
    rig.github(1, json!({"threads": [{"resolved": true, "comments": [{"body": "Please rename this"}]}]}));
    let shown = rig.cli(&["show", &url(1)]);
    shown.has("aardvark").has("zebra").has("changes requested").has("conflict").lacks("add a test").lacks("\x1b");
    assert!(shown.find("zebra") < shown.find("aardvark"), "{shown}");
    rig.cli(&["show", &url(1), "--comments"]).has("> Please add a test").lacks("rename this");
    assert_eq!(rig.call(&["show", &url(1), "--json"]).output().json()["url"], url(1));
}

#[test]
fn show_stores_nothing_about_an_untracked_pr() {
    let rig = watching();
    rig.github(2, json!({"title": "Only a glance"}));
    rig.cli(&["show", &url(2)]).has("Only a glance");
    assert_eq!((rig.tracked(), is_stored(&rig, "Only a glance")), (vec![url(1)], false));
}

#[test]
fn show_is_an_ordinary_refresh_of_a_tracked_pr() {
    let rig = watching();
    rig.github(1, checks([red("test")]));
    rig.cli(&["show", &url(1)]);
    rig.woken().has(FAILING);
    rig.refresh();
    assert_eq!(rig.told(), "");
}

#[test]
fn show_fails_with_the_cause_when_github_does() {
    let rig = watching();
    rig.call(&["show", &url(9)]).output().exits(1).stderr.has("acme/web#9");
    rig.sim.fault(json!({"kind": "http", "status": 503}));
    rig.call(&["show", &url(1)]).output().exits(1).stderr.has("503");
}

#[test]
fn log_tells_what_woke_and_why_the_rest_did_not() {
    let rig = rig();
    rig.settings("[notify]\nmuted = ['noisy']\n");
    rig.session("earlier").watch(1, json!({}));
    rig.watch(1, json!({}));
    rig.watch(2, json!({}));
    rig.github(1, comment("noisy", "Please do it my way"));
    rig.github(1, checks([red("test")]));
    rig.change(2, json!({"state": "merged"}));
    rig.woken();
    rig.session("earlier").told();

    rig.cli(&["log"]).has(FAILING).has("was merged");
    rig.cli(&["log", &url(1), "--session", SESSION]).has("woke").has("muted").lacks("was merged").lacks("my way");
    rig.cli(&["log", "--session", "earlier"]).has(FAILING).has("another session has taken").lacks("was merged");
    rig.cli(&["log", &url(2)]).has("wake_on");
    rig.call(&["log", "--json"]).output().json().to_string().has("checks_failed");
}

#[test]
fn status_shows_the_ledger_the_quota_and_who_listens() {
    let rig = watching();
    rig.session("s2").watch(2, json!({}));
    let _waiter = waiter(&rig);
    assert!(!is_listening(&rig, "s2"));
    rig.sim.reset_stats();
    status(&rig).has("prs.db").has("5000").has("listening");
    assert_eq!(rig.sim.count("requests"), 0);
}

#[test]
fn statusline_is_one_short_line_about_this_session_from_the_ledger() {
    let rig = failing();
    rig.sim.reset_stats();
    let line = statusline(&rig, SESSION);
    assert!(line.has("1 failing").lines().count() == 1 && line.chars().count() < 80, "{line}");
    assert_eq!((statusline(&rig, "bystander").trim(), rig.sim.count("requests")), ("", 0));
    rig.queued().has(FAILING);

    rig.change(1, checks([green("test")]));
    assert_ne!(statusline(&rig, SESSION), line);
}

#[test]
fn statusline_puts_no_error_in_the_status_bar() {
    let rig = rig();
    assert_eq!(rig.call(&["statusline"]).stdin("{").output().to_string().trim(), "");
    rig.write(rig.state().join("prs.db"), "not a database".repeat(500));
    assert_eq!(rig.call(&["statusline"]).stdin("{}").output().stdout, "");
}
