//! The server beside the hooks: finding their session, and yielding to it where that cannot be done.

use pr_tracker_rig::{Mcp, REPO, Value, eventually, json, url};

use super::{FAILING, fail, nameless, pr, rig, subscribe};
use crate::support::{is_listening, is_served};

fn session_of(mcp: &mut Mcp) -> Value {
    mcp.call("subscriptions", json!({}))["session_id"].clone()
}

#[test]
fn an_event_goes_once_to_whichever_comes_first() {
    let rig = rig();
    let mut mcp = rig.mcp();
    (1..=2).for_each(|number| rig.watch(number, json!({})));
    assert_eq!(mcp.subscriptions(), [url(1), url(2)]);
    fail(&rig, 1);
    assert!(rig.told().contains(FAILING));
    assert_eq!(mcp.pending(), "");
    fail(&rig, 2);
    assert!(mcp.pending().contains("checks failing on #2"));
    mcp.close();
    assert_eq!(rig.told(), "");
    assert_eq!(rig.cli(&["log", "--json"]).matches("drained\"").count(), 1);
}

#[test]
fn a_server_alone_does_not_make_a_session_listen() {
    let rig = rig();
    rig.watch(1, json!({}));
    let _mcp = rig.mcp();
    eventually("it joins", || is_served(&rig, "s1"));
    assert!(!is_listening(&rig, "s1"));
}

#[test]
fn a_session_without_hooks_ends_with_its_server() {
    let rig = rig();
    rig.github(1, json!({"head": "topic"}));
    let folder = rig.checkout("app", REPO, "topic");
    let connect = |session| Mcp::connect(rig.mcp_call(session).cwd(&folder), "test");
    let mut first = connect("s1");
    assert_eq!(first.subscriptions(), [url(1)]);
    assert!(connect("s2").subscriptions().is_empty());
    fail(&rig, 1);
    first.close();
    let mut next = connect("s3");
    assert_eq!(next.subscriptions(), [url(1)]);
    assert!(next.pending().contains(FAILING));
}

#[test]
fn the_folder_that_a_hook_gave_comes_first() {
    let rig = rig();
    let [main, worktree] = [1, 2].map(|number| {
        rig.github(number, json!({"head": format!("topic-{number}")}));
        rig.checkout(&format!("app-{number}"), REPO, &format!("topic-{number}"))
    });
    rig.agent().within(worktree).start();
    let mut mcp = Mcp::connect(rig.mcp_call("s1").env("CLAUDE_PROJECT_DIR", main), "test");
    assert_eq!(mcp.subscriptions(), [url(2)]);
    assert_eq!(mcp.call("show", json!({}))["url"], url(2));
}

#[test]
fn it_follows_the_session_through_clear() {
    for has_prs in [false, true] {
        let rig = rig();
        let mut mcp = rig.mcp();
        assert_eq!(session_of(&mut mcp), "s1");
        if has_prs {
            rig.watch(2, json!({}));
        }
        for (old, new) in [("s1", "s2"), ("s2", "s3")] {
            rig.session(old).event("SessionEnd", json!({"reason": "clear"}));
            rig.session(new).event("SessionStart", json!({"source": "clear"}));
        }
        subscribe(&rig, &mut mcp, 1);
        assert_eq!(mcp.subscriptions(), rig.session("s3").tracked());
        assert_eq!(mcp.subscriptions().len(), 1 + usize::from(has_prs));
        fail(&rig, 1);
        assert!(rig.session("s3").woken().contains(FAILING));
    }
}

#[test]
fn it_follows_its_own_host_to_a_resumed_session() {
    let rig = rig();
    // The test is the server's parent, and so its host.
    let mut mcp = Mcp::connect(rig.mcp_call("s1"), "claude-code");
    assert_eq!(session_of(&mut mcp), "s1");
    let resume = |session: &str, host: u32| {
        let payload = rig.session(session).payload("SessionStart", json!({"source": "resume"}));
        rig.call(&["hook"]).env("CLAUDE_PID", host.to_string()).stdin(payload.to_string()).ok();
    };
    resume("another", mcp.process.id());
    assert_eq!(session_of(&mut mcp), "s1");
    resume("s2", std::process::id());
    assert_eq!(session_of(&mut mcp), "s2");
}

#[test]
fn its_subscriptions_move_at_a_clear_that_no_session_end_announced() {
    let rig = rig();
    let mut mcp = Mcp::connect(rig.mcp_call("s1"), "claude-code");
    subscribe(&rig, &mut mcp, 1);
    let payload = rig.session("s2").payload("SessionStart", json!({"source": "clear"}));
    rig.call(&["hook"]).env("CLAUDE_PID", std::process::id().to_string()).stdin(payload.to_string()).ok();
    assert_eq!((session_of(&mut mcp), rig.session("s2").tracked()), (json!("s2"), vec![url(1)]));
}

#[test]
fn a_hook_that_sees_the_call_corrects_a_stale_id() {
    let rig = rig();
    rig.github(1, json!({}));
    let mut mcp = Mcp::connect(rig.mcp_call("stale"), "test");
    mcp.call_with("subscribe", pr(1), json!({"claudecode/toolUseId": "t1"}));
    rig.agent().event("PostToolUse", json!({"tool_name": "mcp__pr-tracker__subscribe", "tool_use_id": "t1"}));
    assert_eq!((session_of(&mut mcp), rig.agent().tracked()), (json!("s1"), vec![url(1)]));
    assert!(rig.session("stale").tracked().is_empty());
}

#[test]
fn codex_names_the_session_in_each_call() {
    let rig = rig();
    rig.github(1, json!({"head": "topic"}));
    rig.github(2, json!({}));
    let call = rig.mcp_call("the-claude-that-started-codex").cwd(rig.checkout("app", REPO, "topic"));
    let mut mcp = Mcp::connect(call, "codex-mcp-client");
    let meta = |session: &str| json!({"sessionId": session, "threadId": session});
    assert_eq!(mcp.call_with("subscriptions", json!({}), meta("c1"))["prs"][0]["url"], url(1));
    mcp.call_with("subscribe", pr(2), meta("c2"));
    assert_eq!(mcp.call_with("subscriptions", json!({}), meta("c2"))["prs"].as_array().unwrap().len(), 1);
    assert_eq!((rig.session("c1").tracked(), rig.session("c2").tracked()), (vec![url(1)], vec![url(2)]));
    assert!(is_served(&rig, "c1") && is_served(&rig, "c2"));
}

#[test]
fn a_stand_in_is_keyed_by_client_and_folder() {
    let rig = rig();
    subscribe(&rig, &mut nameless(&rig, rig.home()), 1);
    assert_eq!(nameless(&rig, rig.home()).subscriptions(), [url(1)]);
    assert!(nameless(&rig, &rig.home().join("bin")).subscriptions().is_empty());
    assert!(Mcp::connect(rig.call(&["mcp"]), "another").subscriptions().is_empty());
}

#[test]
fn a_stand_in_takes_neither_a_pr_nor_its_events_nor_a_wake() {
    let rig = rig();
    let folder = rig.checkout("app", REPO, "topic");
    rig.watch(1, json!({"head": "topic"}));
    let mut mcp = nameless(&rig, &folder);
    assert!(mcp.subscriptions().is_empty(), "a live session has it");
    mcp.call("subscribe", pr(1));
    fail(&rig, 1);
    assert!(mcp.pending().contains(FAILING));
    assert!(rig.woken().contains(FAILING), "though the stand-in followed it later");
    rig.cli(&["tell", "web#1", "Rebase it"]);
    assert!(rig.woken().contains("Rebase it"));
}

#[test]
fn a_stand_in_leaves_an_ended_sessions_events_for_the_next_real_one() {
    let rig = rig();
    let folder = rig.checkout("app", REPO, "topic");
    rig.watch(1, json!({"head": "topic"}));
    fail(&rig, 1);
    rig.agent().end();
    let mut mcp = nameless(&rig, &folder);
    assert_eq!((mcp.subscriptions(), mcp.pending()), (vec![url(1)], String::new()));

    let next = rig.session("s2").within(&folder);
    next.start();
    eventually("the next session takes over", || next.tracked() == [url(1)]);
    assert!(next.woken().contains(FAILING));
}

#[test]
fn a_session_takes_over_from_a_stand_in_which_keeps_only_what_it_asked_for() {
    for has_asked in [false, true] {
        let rig = rig();
        rig.github(1, json!({"head": "topic"}));
        let folder = rig.checkout("app", REPO, "topic");
        let mut mcp = nameless(&rig, &folder);
        assert_eq!(mcp.subscriptions(), [url(1)]);
        if has_asked {
            mcp.call("subscribe", pr(1));
        }
        fail(&rig, 1);
        rig.agent().within(&folder).start();
        eventually("the session takes over", || rig.agent().tracked() == [url(1)]);
        assert!(rig.woken().contains(FAILING));
        assert_eq!((mcp.subscriptions().len(), mcp.pending().contains(FAILING)), (usize::from(has_asked), has_asked));
    }
}

#[test]
fn a_stand_ins_unsubscribe_does_not_stop_a_sessions_discovery() {
    let rig = rig();
    rig.github(1, json!({"head": "topic"}));
    let folder = rig.checkout("app", REPO, "topic");
    assert_eq!(nameless(&rig, &folder).call("unsubscribe", pr(1))["was_tracked"], true);
    rig.agent().within(&folder).start();
    rig.refresh();
    assert_eq!(rig.agent().tracked(), [url(1)]);
}

#[test]
fn a_hook_ties_a_nameless_client_to_its_session() {
    let rig = rig();
    let mut mcp = Mcp::connect(rig.call(&["mcp"]), "gemini-cli-mcp-client");
    subscribe(&rig, &mut mcp, 1);
    rig.agent().event("AfterTool", json!({"tool_name": "mcp_pr-tracker_subscribe"}));
    assert_eq!((session_of(&mut mcp), rig.agent().tracked()), (json!("s1"), vec![url(1)]));
    fail(&rig, 1);
    assert!(rig.told().contains(FAILING));
    assert_eq!(mcp.pending(), "");
}

#[test]
fn sessions_that_share_a_nameless_server_keep_their_own_watches_and_events() {
    let rig = rig();
    let mut mcp = Mcp::connect(rig.call(&["mcp"]), "opencode");
    let seen = |session: &str, tool: &str| {
        let call = json!({"tool_name": format!("pr-tracker_{tool}")});
        rig.hook(&["--agent", "opencode"], &rig.session(session).payload("PostToolUse", call));
    };
    for (session, number) in [("s1", 1), ("s2", 2)] {
        subscribe(&rig, &mut mcp, number);
        seen(session, "subscribe");
    }
    fail(&rig, 2);
    mcp.pending();
    seen("s1", "pending_events");
    assert_eq!((rig.agent().tracked(), rig.session("s2").tracked()), (vec![url(1)], vec![url(2)]));
    assert!(rig.session("s2").told().contains("checks failing on #2"));
}
