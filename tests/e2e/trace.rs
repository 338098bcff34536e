//! `PR_TRACKER_TRACE`.

use crate::support::*;

const VARIABLE: &str = "PR_TRACKER_TRACE";

fn log(rig: &Rig) -> String {
    rig.read(rig.state().join("pr-tracker.log"))
}

#[test]
fn it_follows_an_event_from_the_request_to_the_wake() {
    let mut rig = watching();
    rig.set_env(VARIABLE, "1");
    let waiter = waiter(&rig);
    rig.change(1, checks([red("test")]));
    let woken = waiter.wait().exits(2);
    assert_eq!(woken.stderr, woken.stdout, "an agent reads stderr as the message");
    log(&rig)
        .has("trace: waiter of s1 starts")
        .has("to github.com")
        .has("HTTP 200")
        .has("acme/web#1 is ")
        .has("s1 claims event")
        .has("waiter of s1 ends: it wakes the agent");
}

#[test]
fn a_watcher_that_a_hook_starts_inherits_it() {
    let mut rig = rig();
    rig.settings("refresh.autostart = true");
    rig.set_env(VARIABLE, "1");
    rig.create(1, json!({}));
    eventually("the watcher traces", || log(&rig).contains("trace: watcher: the next round"));
}

#[test]
fn it_holds_no_secret_and_no_text_from_github() {
    let mut rig = watching();
    rig.set_env(VARIABLE, "1");
    rig.change(1, merge(checks([red("test")]), json!({"title": "a private title"})));
    rig.change(1, comment("ann", "A private question?"));
    rig.told().has("A private question?");
    rig.session(&secret()).waiter().wait();
    log(&rig).has("does not start").lacks(&secret()).lacks(TOKEN).lacks("private").lacks(rig.sim.url());
}

#[test]
fn it_is_off_unless_asked_for() {
    for value in ["", "0", "off"] {
        let mut rig = watching();
        rig.set_env(VARIABLE, value);
        rig.refresh();
        log(&rig).lacks("trace:");
    }
}

#[test]
fn the_idle_hook_writes_nothing() {
    let mut rig = rig();
    rig.set_env(VARIABLE, "1");
    assert_eq!(rig.told(), "");
    assert!(!rig.state().exists());
}
