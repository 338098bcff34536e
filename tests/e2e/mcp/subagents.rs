//! A subagent's calls carry its parent's session, and must leave that as it was.

use pr_tracker_rig::{Mcp, Rig, Value, green, json, url};

use super::{FAILING, fail, pr, rig, subscribe};

/// A call as Claude Code makes it: the hook that follows is the first to show whose it was.
fn subagent_calls(rig: &Rig, mcp: &mut Mcp, tool: &str, arguments: Value, id: Option<&str>) {
    mcp.try_call(tool, arguments, id.map_or(json!({}), |id| json!({"claudecode/toolUseId": id})));
    let name = format!("mcp__plugin_pr-tracker_pr-tracker__{tool}");
    let reply = rig.agent().event("PostToolUse", json!({"tool_name": name, "tool_use_id": id, "agent_id": "a1"}));
    assert_eq!(reply, Value::Null);
}

#[test]
fn its_calls_are_undone_with_or_without_an_id() {
    for id in [Some("t1"), None] {
        let rig = rig();
        let mut mcp = rig.mcp();
        subscribe(&rig, &mut mcp, 1);
        fail(&rig, 1);
        rig.github(2, json!({}));
        subagent_calls(&rig, &mut mcp, "subscribe", pr(2), id);
        subagent_calls(&rig, &mut mcp, "subscribe", json!({"pr": "--web"}), id);
        subagent_calls(&rig, &mut mcp, "pending_events", json!({}), id);
        subagent_calls(&rig, &mut mcp, "unsubscribe", pr(1), id);
        assert_eq!((mcp.subscriptions(), rig.tracked()), (vec![url(1)], vec![url(1)]));
        assert_eq!(rig.woken().matches(FAILING).count(), 1);
    }
}

#[test]
fn subscribing_again_takes_no_wake_for_its_parent() {
    let rig = rig();
    let mut mcp = rig.mcp();
    subscribe(&rig, &mut mcp, 1);
    rig.cli(&["adopt", &url(1), "--session", "s2"]);
    subagent_calls(&rig, &mut mcp, "subscribe", json!({"pr": url(1), "wake_on_green": true}), Some("t1"));
    fail(&rig, 1);
    assert_eq!(rig.woken(), "");
    assert!(rig.session("s2").woken().contains(FAILING));

    rig.cli(&["untrack", &url(1), "--session", "s2"]);
    rig.change(1, json!({"checks": [green("test")]}));
    assert_eq!(rig.woken(), "");
}

#[test]
fn what_the_parent_read_is_not_queued_again() {
    let rig = rig();
    let mut mcp = rig.mcp();
    subscribe(&rig, &mut mcp, 1);
    fail(&rig, 1);
    assert!(mcp.pending().contains(FAILING));
    subagent_calls(&rig, &mut mcp, "pending_events", json!({}), None);
    rig.agent().event("PostToolUse", json!({"tool_name": "mcp__mail__subscribe", "agent_id": "a1"}));
    assert_eq!((rig.told(), mcp.subscriptions()), (String::new(), vec![url(1)]));
}

#[test]
fn codex_shows_it_in_the_call_so_nothing_needs_undoing() {
    let rig = rig();
    rig.watch(1, json!({}));
    fail(&rig, 1);
    let mut mcp = Mcp::connect(rig.call(&["mcp"]), "codex-mcp-client");
    let meta = json!({"sessionId": "s1", "threadId": "a1"});
    for tool in ["subscribe", "unsubscribe"] {
        let result = mcp.try_call(tool, pr(1), meta.clone());
        assert!(result["isError"] == true && result.to_string().contains("subagent"), "{result}");
    }
    assert_eq!(mcp.call_with("pending_events", json!({}), meta.clone())["events"], json!([]));
    assert_eq!(mcp.call_with("subscriptions", json!({}), meta)["prs"][0]["url"], url(1));
    assert!(rig.told().contains(FAILING));
}

#[test]
fn it_cannot_reset_or_use_up_its_parents_feedback_queue() {
    let rig = rig();
    rig.watch(1, json!({"reviews": [{"author": "ann", "state": "changes_requested", "body": "Add a test"}]}));
    let queue = || rig.call(&["feedback", "status", "--json", "--session", "s1"]).output().json();
    let mut codex = Mcp::connect(rig.call(&["mcp"]), "codex-mcp-client");
    let meta = json!({"sessionId": "s1", "threadId": "a1"});
    let identity = codex.call_with("feedback_tick", json!({}), meta.clone())["queue"][0]["identity"].take();
    let before = queue();
    assert_eq!(before["pending"], json!([identity]));

    let result = codex.try_call("feedback_reset", json!({}), meta);
    assert!(result["isError"] == true && result.to_string().contains("subagent"), "{result}");
    assert_eq!(queue(), before);

    let mut claude = rig.mcp();
    for id in [Some("t1"), None] {
        subagent_calls(&rig, &mut claude, "feedback_reset", json!({}), id);
        assert_eq!(queue(), before);
    }
    claude.call("feedback_reset", json!({}));
    rig.agent().event("PostToolUse", json!({"tool_name": "mcp__pr-tracker__feedback_reset"}));
    assert_eq!((&queue()["baseline"], &queue()["pending"]), (&json!(true), &json!([])));
}

#[test]
fn a_script_of_pis_is_no_subagent() {
    let rig = rig();
    subscribe(&rig, &mut Mcp::connect(rig.call(&["mcp"]), "pi"), 1);
    let call = json!({"tool_name": "mcp__pr_tracker__subscribe", "agent_id": "nested"});
    rig.hook(&["--agent", "pi"], &rig.agent().payload("PostToolUse", call));
    assert_eq!(rig.agent().tracked(), [url(1)]);
}
