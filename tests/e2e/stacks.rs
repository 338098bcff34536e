//! Pull requests that build on each other.

use crate::support::*;

/// Each row's number, depth and whether it is an orphan.
fn shape(rig: &Rig) -> Value {
    rig.agent().rows().iter().map(|row| json!([row["number"], row["depth"], row["orphan"]])).collect()
}

fn open(rig: &Rig, prs: &[(u32, &str, &str)]) {
    for &(number, head, base) in prs {
        rig.create(number, json!({"head": head, "base": base}));
    }
    rig.refresh();
}

#[test]
fn a_stack_is_listed_from_its_base_up() {
    let rig = rig();
    open(&rig, &[(3, "c", "b"), (9, "a", "main"), (5, "b", "a"), (20, "x", "gone")]);
    assert_eq!(shape(&rig), json!([[9, 0, false], [5, 1, false], [3, 2, false], [20, 0, true]]));
}

#[test]
fn siblings_go_by_number() {
    let rig = rig();
    open(&rig, &[(1, "a", "main"), (8, "c", "a"), (4, "b", "a")]);
    assert_eq!(shape(&rig), json!([[1, 0, false], [4, 1, false], [8, 1, false]]));
    assert_eq!((&rig.rows()[1]["is_last"], &rig.rows()[2]["is_last"]), (&json!(false), &json!(true)));
}

#[test]
fn bases_that_form_a_cycle_lose_no_pr() {
    let rig = rig();
    open(&rig, &[(1, "a", "b"), (2, "b", "a"), (3, "c", "c")]);
    assert_eq!(rig.tracked(), [url(1), url(2), url(3)]);
}

#[test]
fn the_default_branch_need_not_be_main() {
    let rig = rig();
    rig.sim.post("repos", json!({"repo": REPO, "defaultBranch": "trunk"}));
    open(&rig, &[(1, "a", "trunk"), (2, "b", "main")]);
    assert_eq!(shape(&rig), json!([[1, 0, false], [2, 0, true]]));
}

#[test]
fn a_branch_of_the_same_name_in_another_repository_is_no_parent() {
    let rig = rig();
    rig.create(("acme/api", 1), json!({"head": "a"}));
    open(&rig, &[(2, "b", "a")]);
    rig.change(("acme/api", 1), json!({"state": "merged"}));
    assert!(shape(&rig).as_array().unwrap().contains(&json!([2, 0, true])));
    rig.told().lacks("parent of");
}

#[test]
fn a_merged_parent_wakes_its_child_once() {
    let rig = rig();
    open(&rig, &[(1, "a", "main"), (2, "b", "a"), (3, "c", "b")]);
    rig.change(1, json!({"state": "merged"}));
    rig.woken().has_once("parent of #2 was merged").lacks("parent of #3");
    rig.change(2, json!({"base": "main"}));
    assert_eq!(rig.woken(), "");
}

#[test]
fn the_child_hears_even_when_github_has_already_moved_it() {
    for (parent, child) in [(1, 2), (2, 1)] {
        let rig = rig();
        open(&rig, &[(parent, "a", "main"), (child, "b", "a")]);
        rig.github(parent, json!({"state": "merged"}));
        rig.change(child, json!({"base": "main"}));
        rig.woken().has_once(&format!("parent of #{child} was merged"));
    }
}

#[test]
fn a_closed_parent_is_not_a_merged_one() {
    let rig = rig();
    open(&rig, &[(1, "a", "main"), (2, "b", "a")]);
    rig.change(1, json!({"state": "closed"}));
    rig.woken().has("parent of #2 was closed without merging: #1").lacks("was merged");
}
