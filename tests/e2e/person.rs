//! What needs a person is told to them once.

use crate::support::*;

const RECORD: &str = r#"printf '%s|' "$@" "$PR_TRACKER_REASON" "$PR_TRACKER_URL" "$PR_TRACKER_TITLE" | tr '\n' ' ' >> "$HOME/told"; echo >> "$HOME/told""#;

fn with_pager(more_settings: &str) -> Rig {
    let rig = rig();
    rig.program("page", RECORD);
    rig.settings(format!("[notify]\ncommand = ['page', '--quiet']\n{more_settings}"));
    rig.watch(1, json!({"head": "topic", "sha": sha("a")}));
    rig
}

/// The one notification, which further refreshes do not repeat.
#[track_caller]
fn told_once(rig: &Rig) -> String {
    rig.refresh();
    eventually("the person is told", || rig.read("told").ends_with('\n'));
    rig.refresh();
    rig.refresh();
    rig.read("told").has_once("\n").to_owned()
}

#[test]
fn a_broken_base() {
    let rig = with_pager("");
    let _waiter = waiter(&rig);
    rig.change(1, json!({"checks": [red("audit")], "baseChecks": [red("audit")]}));
    assert!(told_once(&rig).has("CI / audit").starts_with("--quiet|A base branch of acme/web is broken|"));
    status(&rig).has("main of acme/web is broken");
}

#[test]
fn a_failure_that_nobody_is_listening_for() {
    let rig = with_pager("");
    rig.agent().end();
    rig.change(1, checks([red("test")]));
    told_once(&rig).has("#1").has("failing");
}

#[test]
fn but_not_one_that_woke_an_agent() {
    let rig = with_pager("");
    let waiter = waiter(&rig);
    rig.change(1, checks([red("test")]));
    waiter.wait().exits(2);
    rig.refresh();
    assert_eq!(rig.read("told"), "");
}

#[test]
fn a_pr_that_has_used_up_its_wakes() {
    let rig = with_pager("max_wakes = 1\n");
    let first = waiter(&rig);
    rig.change(1, comment("ann", "Please fix this"));
    first.wait().exits(2);
    rig.agent().shell(
        "git push",
        &format!("To github.com:acme/web.git\n   {}..{}  topic -> topic\n", &sha("a")[..7], &sha("b")[..7]),
    );
    rig.change(1, commit("b", [running("test")]));
    rig.woken();
    let _second = waiter(&rig);
    rig.change(1, comment("ann", "Please fix that"));
    told_once(&rig).has("#1").has("capped");
}

#[test]
fn a_head_that_is_green_and_ready() {
    let rig = with_pager("");
    rig.change(1, checks([green("test")]));
    told_once(&rig).has("ready to merge");
    status(&rig).has("ready to merge");
    rig.change(1, commit("b", [running("test")]));
    status(&rig).lacks("ready to merge");
}

#[test]
fn a_login_that_fails_for_a_minute_however_many_prs_it_touches() {
    let rig = with_pager("");
    rig.watch(2, json!({}));
    rig.sim.post("config", json!({"tokens": ["another"]}));
    rig.refresh();
    assert_eq!(rig.read("told"), "");
    let db = rusqlite::Connection::open(rig.state().join("prs.db")).unwrap();
    db.execute("UPDATE prs SET trouble = json_set(trouble, '$.awake_seconds', 60)", []).unwrap();
    told_once(&rig).has("2 pull requests cannot be read").has("gh auth login");
}

#[test]
fn githubs_text_is_data_and_never_in_the_argument() {
    let rig = with_pager("");
    rig.agent().end();
    rig.change(1, merge(checks([red(r#"'"; touch ran; $(touch ran) `touch ran`"#)]), json!({"title": "#(touch ran)"})));
    let told = told_once(&rig);
    let [_, argument, reason, link, title, _] = told.split('|').collect::<Vec<_>>()[..] else { panic!("{told}") };
    argument.lacks("touch ran");
    reason.has("$(touch ran)");
    assert_eq!((link, title), (url(1).as_str(), "#(touch ran)"));
    assert!(!rig.home().join("ran").exists());
}

#[test]
fn the_desktop_is_the_default_and_can_be_turned_off() {
    let rig = watching();
    for program in ["notify-send", "osascript"] {
        rig.program(program, RECORD);
    }
    rig.change(1, checks([green("test")]));
    told_once(&rig).has("ready to merge");

    rig.settings("[notify]\ndesktop = false\n");
    rig.change(1, commit("b", [green("test")]));
    told_once(&rig);
    status(&rig).has("ready to merge");
}

#[test]
fn a_missing_or_failing_command_loses_no_news() {
    for command in ["no-such-program", "false"] {
        let rig = watching();
        rig.settings(format!("[notify]\ncommand = ['{command}']\n"));
        rig.change(1, checks([green("test")]));
        rig.told().has(PASSING);
    }
}

#[test]
fn unheard_news_that_format_1_notified_is_not_notified_again() {
    let rig = with_pager("");
    rig.agent().end();
    rig.change(1, checks([red("test")]));
    let ledger = rusqlite::Connection::open(rig.state().join("prs.db")).unwrap();
    told_once(&rig);
    ledger.execute_batch("UPDATE alerts SET key = 'Unheard:' || (SELECT min(id) FROM events)").unwrap();
    told_once(&rig).has("no agent will hear");
}
