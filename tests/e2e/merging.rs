//! Reviews, conflicts, the merge queue, and the end of a pull request.

use crate::support::*;

#[test]
fn a_change_request_wakes_once() {
    let rig = watching();
    rig.change(1, merge(review("ann", "changes_requested", ""), json!({"reviewDecision": "changes_requested"})));
    rig.woken().has_once("#1 review: changes requested");
    rig.change(1, commit("b", [running("test")]));
    rig.told().lacks("review");
}

#[test]
fn an_approval_counts_where_none_is_required_and_is_no_order_to_merge() {
    let rig = watching();
    rig.change(1, review("ann", "approved", ""));
    rig.woken().has("#1 review: approved").has("not an instruction to merge");
    assert_eq!(rig.rows()[0]["review_state"], "approved");
}

#[test]
fn a_reviewer_can_change_their_mind() {
    let rig = watching();
    for (state, news) in [("changes_requested", "changes requested"), ("approved", "approved")].repeat(2) {
        rig.change(1, review("ann", state, ""));
        rig.woken().has_once("#1 review: ").has(news);
    }
}

#[test]
fn a_conflict_wakes_once_through_unknown() {
    let rig = watching();
    let becomes = |mergeable| rig.change(1, json!({"mergeable": mergeable}));
    becomes("unknown");
    assert_eq!(rig.told(), "");
    becomes("conflicting");
    becomes("unknown");
    rig.woken().has("#1 conflicts with main");
    becomes("conflicting");
    assert_eq!(rig.woken(), "");
    becomes("mergeable");
    becomes("conflicting");
    rig.woken().has("#1 conflicts with main");
}

#[test]
fn being_dropped_from_the_merge_queue_wakes() {
    let rig = watching();
    rig.change(1, json!({"mergeQueue": {"state": "awaiting_checks"}}));
    assert_eq!(rig.woken(), "");
    rig.change(1, json!({"mergeQueue": null, "dequeueReason": "failed_checks"}));
    rig.woken().has_once("#1 left the merge queue");
}

#[test]
fn merging_through_the_queue_is_not_being_dropped() {
    let rig = watching();
    rig.change(1, json!({"mergeQueue": {"state": "queued"}}));
    rig.change(1, json!({"state": "merged"}));
    told_quietly(&rig, "PR #1 was merged").lacks("left the merge queue");
}

#[test]
fn merged_and_closed_are_told_without_a_wake() {
    let rig = watching();
    rig.watch(2, json!({}));
    rig.github(1, json!({"state": "merged"}));
    rig.change(2, json!({"state": "closed"}));
    told_quietly(&rig, "PR #1 was merged").has("PR #2 was closed");
    assert_eq!(rig.call(&["list"]).output().json()["prs"], json!([]));
    assert_eq!(rig.tracked(), [url(1), url(2)]);
}

#[test]
fn a_closed_pr_is_read_rarely_and_a_reopening_resumes_the_watch() {
    let rig = watching();
    rig.change(1, json!({"state": "closed"}));
    rig.told().has("was closed");
    let clock = Clock::new(&rig);
    assert_eq!(clock.skip(6 * MINUTE).tick(), 0);
    rig.github(1, json!({"state": "open"}));
    clock.skip(6 * HOUR).tick();
    told_quietly(&rig, "reopened");
    rig.github(1, checks([red("test")]));
    clock.force();
    rig.woken().has(FAILING);
}

#[test]
fn a_merged_or_closed_pr_is_not_read_after_a_day() {
    for (state, after) in [("merged", 2 * DAY), ("closed", 2 * DAY)] {
        let rig = watching();
        rig.change(1, json!({"state": state}));
        let clock = Clock::new(&rig);
        clock.skip(after).tick();
        assert_eq!(clock.skip(after).force(), 0, "{state}");
    }
}

#[test]
fn a_finished_pr_leaves_the_ledger_after_the_retention() {
    let rig = watching();
    rig.change(1, json!({"state": "merged"}));
    let clock = Clock::new(&rig);
    clock.skip(29 * DAY).hook(&rig.agent().payload("UserPromptSubmit", json!({"prompt": "still here"})));
    clock.tick();
    assert_eq!(rig.tracked(), [url(1)]);
    clock.skip(2 * DAY).tick();
    assert_eq!(rig.tracked(), [""; 0]);
}

#[test]
fn someone_elses_push_is_told_and_the_sessions_own_is_not() {
    let rig = rig();
    let agent = rig.agent().within(rig.checkout("web", REPO, "topic"));
    agent.watch(1, json!({"head": "topic"}));
    agent.shell("git push", "");
    rig.change(1, commit("ours", [running("test")]));
    assert_eq!(rig.told(), "");

    rig.github(1, commit("theirs", [running("test")]));
    Clock::new(&rig).skip(HOUR).force();
    told_quietly(&rig, &sha("theirs")[..7]);
}

#[test]
fn falling_behind_is_seen_by_the_slow_sweep() {
    let rig = rig();
    rig.watch(1, checks([green("test")]));
    rig.refresh();
    rig.told();
    rig.github(1, json!({"mergeStateStatus": "behind"}));
    Clock::new(&rig).skip(HOUR).tick();
    told_quietly(&rig, "behind");
}

#[test]
fn becoming_ready_to_merge_is_told() {
    let rig = rig();
    rig.watch(1, json!({"checks": [green("test")], "reviewDecision": "review_required"}));
    rig.change(1, merge(review("ann", "approved", ""), json!({"reviewDecision": "approved"})));
    rig.told().has("ready to merge");
}
