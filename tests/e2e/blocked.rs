//! Red that a code change will not fix.

use crate::support::*;

fn unpaid(name: &str) -> Value {
    let message = "The job was not started because recent account payments have failed or your spending limit \
        needs to be increased.";
    merge(red(name), json!({"steps": [], "annotations": [{"message": message}]}))
}

#[test]
fn an_inherited_failure_waits_for_the_base() {
    let rig = watching();
    rig.change(1, json!({"checks": [red("audit")], "baseChecks": [red("audit")]}));
    told_quietly(&rig, BLOCKED).has("audit").lacks(FAILING);
    rig.change(1, json!({"baseSha": sha("mended"), "baseChecks": [running("audit")]}));
    assert_eq!(rig.told(), "");
    rig.change(1, json!({"baseChecks": [green("audit")]}));
    rig.woken().has("base is green again for #1");
    rig.refresh();
    assert_eq!(rig.told(), "");
}

#[test]
fn a_base_that_is_red_elsewhere_excuses_nothing() {
    let rig = watching();
    rig.change(1, json!({"checks": [red("test")], "baseChecks": [green("test"), red("deploy")]}));
    rig.woken().has(FAILING).lacks(BLOCKED);
}

#[test]
fn the_prs_own_failure_beside_an_inherited_one_still_wakes() {
    let rig = watching();
    rig.change(1, json!({"checks": [red("audit"), red("test")], "baseChecks": [red("audit"), green("test")]}));
    let news = rig.woken();
    news.has(BLOCKED);
    news.lines().find(|line| line.contains(FAILING)).unwrap().has("CI / test").lacks("audit");
}

#[test]
fn a_job_that_billing_stopped_is_blocked() {
    let rig = watching();
    rig.change(1, checks([unpaid("test")]));
    told_quietly(&rig, BLOCKED).lacks(FAILING);
    rig.refresh();
    assert_eq!(rig.told(), "");
    rig.change(1, checks([unpaid("test"), red("lint")]));
    rig.woken().has("checks failing on #1: CI / lint");
}

#[test]
fn a_test_about_payments_that_ran_is_an_ordinary_failure() {
    let rig = watching();
    rig.change(1, checks([merge(unpaid("test"), json!({"steps": [{"name": "Test", "conclusion": "failure"}]}))]));
    rig.woken().has(FAILING);
}

#[test]
fn a_workflow_that_awaits_approval_is_blocked_until_it_runs() {
    let rig = watching();
    rig.change(1, checks([green("lint"), json!({"name": "Build", "kind": "suite", "conclusion": "action_required"})]));
    rig.refresh();
    told_quietly(&rig, BLOCKED).lacks(PASSING);
    rig.change(1, checks([green("lint"), merge(green("build"), json!({"workflow": "Build"}))]));
    rig.told().has(PASSING);
}
