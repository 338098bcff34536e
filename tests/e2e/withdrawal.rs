//! Queued news that has become false is never delivered.

use crate::support::*;

#[track_caller]
fn assert_withdrawn(news: &str, raise: Value, falsify: Value) {
    let rig = watching();
    rig.change(1, raise);
    rig.queued().has(news);
    rig.change(1, falsify);
    told_quietly(&rig, "").lacks(news);
    rig.cli(&["log", &url(1)]).has("withdrawn");
}

#[test]
fn a_failure_by_a_new_commit() {
    assert_withdrawn(FAILING, checks([red("test")]), commit("fix", [running("test")]));
}

#[test]
fn a_failure_by_a_passing_rerun() {
    assert_withdrawn(FAILING, checks([red("test")]), checks([red("test"), green("test")]));
}

#[test]
fn a_failure_by_a_merge() {
    assert_withdrawn(FAILING, checks([red("test")]), json!({"state": "merged"}));
}

#[test]
fn green_by_a_new_commit() {
    assert_withdrawn(PASSING, checks([green("test")]), commit("more", [running("test")]));
}

#[test]
fn green_by_a_check_that_starts_late() {
    assert_withdrawn(PASSING, checks([green("test")]), checks([green("test"), running("e2e")]));
}

#[test]
fn a_conflict_by_its_resolution() {
    assert_withdrawn("conflicts with", json!({"mergeable": "conflicting"}), json!({"mergeable": "mergeable"}));
}

#[test]
fn feedback_by_resolving_its_thread() {
    let resolve = json!({"append": true, "threads": [{"id": "t1", "resolved": true}], "title": "Moved on"});
    assert_withdrawn("Handle the empty cart", inline("ann", "Handle the empty cart"), resolve);
}

#[test]
fn feedback_by_deleting_it() {
    assert_withdrawn("Wrong PR, please revert", comment("ann", "Wrong PR, please revert"), json!({"comments": []}));
}

#[test]
fn a_change_request_by_its_dismissal() {
    let verdict = |state| json!({"reviews": [{"id": "r1", "author": "ann", "state": state}]});
    assert_withdrawn("changes requested", verdict("changes_requested"), verdict("dismissed"));
}

#[test]
fn a_closing_by_a_reopening() {
    let rig = watching();
    rig.change(1, json!({"state": "closed"}));
    rig.github(1, json!({"state": "open"}));
    Clock::new(&rig).skip(6 * HOUR).tick();
    rig.told().lacks("was closed");
    assert_eq!(rig.rows()[0]["state"], "open");
}

#[test]
fn only_the_check_that_recovered_is_taken_back() {
    let rig = watching();
    rig.change(1, checks([red("test"), red("lint")]));
    rig.change(1, checks([red("test"), red("lint"), green("lint")]));
    rig.woken().has("CI / test").lacks("CI / lint");
}

#[test]
fn feedback_survives_a_new_commit() {
    let rig = watching();
    rig.change(1, comment("ann", "Please add a test"));
    rig.change(1, commit("b", [running("test")]));
    rig.woken().has("Please add a test");
}
