//! What needs a person is told to them once.

use crate::support::*;

const RECORD: &str = r#"printf '%s|' "$@" | tr '\n' ' ' >> "$HOME/told"; echo >> "$HOME/told""#;

fn with_pager(more_settings: &str) -> Rig {
    let rig = rig();
    rig.program("page", RECORD);
    rig.settings(format!("[notify]\ncommand = ['page', '--quiet']\n{more_settings}"));
    rig.watch(1, json!({}));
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
fn a_blocked_check() {
    let rig = with_pager("");
    let _waiter = waiter(&rig);
    rig.change(1, json!({"checks": [red("audit")], "baseChecks": [red("audit")]}));
    assert!(told_once(&rig).has("blocked").starts_with("--quiet|"));
    status(&rig).has("blocked");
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
    let _second = waiter(&rig);
    rig.change(1, comment("ann", "Please fix that"));
    told_once(&rig).has("#1");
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
fn a_login_that_fails() {
    let rig = with_pager("");
    rig.sim.post("config", json!({"tokens": ["another"]}));
    told_once(&rig).has("gh auth login");
}

#[test]
fn the_text_is_data_and_never_a_command() {
    let rig = with_pager("");
    rig.agent().end();
    rig.change(1, checks([red(r#"'"; touch ran; $(touch ran) `touch ran`"#)]));
    assert_eq!(told_once(&rig).has("touch ran").matches('|').count(), 2);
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
