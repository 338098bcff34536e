//! What a session is told about its own PRs, and where their work is done.

use crate::support::*;

const INTRODUCTION: &str = "--wake-on-green";

fn briefed() -> Rig {
    let rig = rig();
    rig.settings("notify.briefing = true\n");
    rig
}

#[test]
fn the_first_pr_alone_is_introduced_and_a_compaction_lists_all() {
    let rig = briefed();
    rig.github(1, json!({"head": "fix/rounding", "checks": [red("test")]}));
    rig.github(2, checks([running("test")]));
    rig.agent().shell("gh pr create", &url(1)).has(&url(1)).has(INTRODUCTION);
    assert_eq!(rig.agent().shell("gh pr create", &url(2)), "");
    rig.refresh();
    let list = context(&rig.agent().event("SessionStart", json!({"source": "compact"})));
    list.has("`fix/rounding`. The next move is yours").has(&url(2)).has(FAILING).lacks(INTRODUCTION);
    assert_eq!(rig.agent().prompt("carry on"), "");
}

#[test]
fn a_session_that_takes_a_pr_over_is_told_with_its_next_call() {
    let rig = briefed();
    rig.watch(1, json!({"head": "topic"}));
    rig.agent().end();
    let next = rig.session("s2").within(rig.checkout("web", REPO, "topic"));
    assert_eq!(next.start(), "");
    rig.refresh();
    next.told().has("`topic`").has(INTRODUCTION);
    assert_eq!(next.told(), "");
}

#[test]
fn a_wake_names_the_branch_and_a_folder_that_is_not_the_sessions() {
    let rig = rig();
    let (own, other) = (rig.checkout("web", REPO, "a"), rig.checkout("other", REPO, "b"));
    rig.agent().within(&own).watch(1, json!({"head": "a"}));
    rig.agent().within(&other).watch(2, json!({"head": "b"}));
    (1..=2).for_each(|number| _ = rig.change(number, checks([red(&format!("test {number}"))])));
    rig.woken().has("#1 is on the branch `a`.").has(&format!("#2 is on the branch `b`, in {}.", other.display()));
}

#[test]
fn a_wake_names_the_folder_that_the_creating_command_moved_to() {
    let rig = rig();
    let (own, other) = (rig.checkout("web", REPO, "a"), rig.checkout("other", REPO, "b"));
    rig.github(1, json!({"head": "b", "checks": [running("test")]}));
    rig.agent().within(&own).shell("(cd ../other && gh pr create --fill)", &url(1));
    rig.change(1, checks([red("test")]));
    rig.woken().has(&format!("#1 is on the branch `b`, in {}.", other.canonicalize().unwrap().display()));
}
