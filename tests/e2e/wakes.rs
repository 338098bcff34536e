//! How often a session is woken, and how much one message holds.

use crate::support::*;

fn remarks(count: usize, padding: usize) -> Value {
    let remark =
        |index| json!({"author": "ann", "body": format!("Please fix <{index}> {}", "and this ".repeat(padding))});
    json!({"comments": (0..count).map(remark).collect::<Vec<_>>()})
}

/// Every message until the queue is empty.
fn messages(rig: &Rig) -> Vec<String> {
    let all: Vec<_> = std::iter::repeat_with(|| rig.told()).take_while(|news| !news.is_empty()).take(500).collect();
    assert!(all.iter().all(|news| news.chars().count() < 9000));
    all
}

#[test]
fn wakes_are_capped_until_the_user_speaks() {
    let rig = watching();
    let wake_prompt = captured("claude-code/user-prompt-submit-wake", json!({"session_id": SESSION}));
    for index in 1..=10 {
        rig.change(1, comment("ann", &format!("Change {index} please")));
        assert_eq!(rig.woken().has("feedback on #1").contains("last wake"), index == 10, "wake {index}");
        rig.hook(&[], &wake_prompt);
    }
    rig.change(1, comment("ann", "One too many"));
    assert_eq!(rig.woken(), "");
    rig.agent().prompt("carry on").has("One too many");
    rig.change(1, comment("ann", "And another"));
    rig.woken().has("And another");
}

#[test]
fn each_pr_has_one_cap_for_feedback_and_one_for_the_rest() {
    let rig = watching();
    rig.watch(2, json!({}));
    rig.settings("[notify]\nmax_wakes = 1\n");
    for (round, wakes) in [("first", true), ("second", false)] {
        let ask = comment("ann", &format!("Please fix the {round} thing"));
        for (pr, change) in [(1, ask.clone()), (1, commit(round, [red("test")])), (2, ask)] {
            rig.change(pr, change);
            assert_eq!(!rig.woken().is_empty(), wakes, "{round} round, #{pr}");
            assert_eq!(rig.told().is_empty(), wakes);
        }
    }
    rig.cli(&["log", &url(1)]).has("max_wakes");
}

#[test]
fn a_finished_background_task_is_not_the_user() {
    let rig = failing();
    rig.settings("[notify]\nmax_wakes = 1\n");
    rig.woken().has(FAILING);
    rig.hook(&[], &captured("claude-code/user-prompt-submit-background-done", json!({"session_id": SESSION})));
    rig.change(1, commit("b", [red("test")]));
    told_quietly(&rig, FAILING);
}

#[test]
fn wake_on_chooses_the_kinds() {
    let rig = watching();
    rig.settings("[notify]\nwake_on = ['merged', 'checks_passed']\n");
    rig.change(1, checks([red("test")]));
    told_quietly(&rig, FAILING);
    rig.change(1, checks([green("test")]));
    rig.woken().has(PASSING);
    rig.change(1, json!({"state": "merged"}));
    rig.woken().has("was merged");
}

#[test]
fn a_flood_arrives_whole_over_several_messages() {
    let rig = watching();
    rig.change(1, remarks(150, 40));
    let messages = messages(&rig);
    assert!(messages.len() > 1);
    assert_eq!(messages.concat().matches("- feedback on #1").count(), 150);
}

#[test]
fn a_message_holds_whole_failures_and_the_rest_follow() {
    let rig = rig();
    let log: String =
        (0..40).map(|index| format!("error[E{index:04}]: mismatched types in a long expression\n")).collect();
    for number in 1..=12 {
        rig.create(number, checks([merge(red("test"), json!({"log": log}))]));
    }
    rig.refresh();
    let messages = messages(&rig);
    messages[0].has("more event(s) are still queued");
    assert_eq!(["- checks failing", "error[E0000]"].map(|part| messages.concat().matches(part).count()), [12, 12]);
}

#[test]
fn a_full_queue_drops_the_oldest_and_says_how_many() {
    let rig = watching();
    rig.watch(2, json!({}));
    rig.change(2, json!({"state": "closed"}));
    rig.change(1, remarks(1016, 0));
    let messages = messages(&rig);
    messages[0].has("17 ");
    assert_eq!(messages.concat().lacks("was closed").matches("- feedback on #1").count(), 1000);
}

#[test]
fn pause_holds_one_prs_news_from_every_agent() {
    let rig = watching();
    rig.watch(2, json!({}));
    rig.cli(&["record", "--url", &url(1), "--session", "s2"]);
    rig.cli(&["pause", &url(1)]);
    rig.github(1, checks([red("test")]));
    rig.change(2, checks([red("test")]));
    rig.woken().has("checks failing on #2").lacks(FAILING);
    assert_eq!([rig.told(), rig.queued(), rig.session("s2").woken()], ["", "", ""]);
    status(&rig).to_lowercase().has("paused");

    rig.cli(&["unpause", &url(1)]);
    rig.session("s2").woken().has(FAILING);
    rig.told().has(FAILING);
}

#[test]
fn pause_without_a_reference_holds_everything_until_unpause_wakes_the_waiter() {
    let rig = watching();
    let mut waiter = waiter(&rig);
    rig.cli(&["pause"]);
    rig.watch(2, checks([red("test")]));
    linger();
    assert!(waiter.is_running());
    assert_eq!(rig.told(), "");
    rig.cli(&["unpause"]);
    waiter.wait().exits(2).stdout.has("checks failing on #2");
}

#[test]
fn a_timed_pause_ends_by_itself() {
    let rig = failing();
    rig.cli(&["pause", &url(1), "--for", "2h"]);
    let tool_call = rig.agent().payload("PostToolUse", json!({"tool_name": "Read"}));
    let clock = Clock::new(&rig);
    assert_eq!(clock.skip(HOUR).hook(&tool_call), "");
    clock.skip(HOUR + MINUTE).hook(&tool_call).has(FAILING);
    rig.call(&["pause", "--for", "soon"]).output().exits(1).stderr.has("soon");
}

#[test]
fn what_a_person_fixes_during_a_pause_is_never_told() {
    let rig = failing();
    rig.cli(&["pause"]);
    rig.change(1, commit("by hand", [running("test")]));
    rig.cli(&["unpause"]);
    told_quietly(&rig, "").lacks(FAILING);
}
