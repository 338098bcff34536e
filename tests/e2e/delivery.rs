//! The hook contract: what each host gets, and that it gets it once.

use std::process::Stdio;

use crate::support::*;

#[test]
fn the_reply_names_the_event_that_it_answers() {
    let rig = watching();
    for event in ["PostToolUse", "PostToolUseFailure", "UserPromptSubmit", "AfterTool", "BeforeAgent"] {
        rig.change(1, comment("ann", &format!("Please look at {event}")));
        let reply = rig.agent().event(event, json!({"tool_name": "Read", "prompt": "go on"}));
        assert_eq!(keys(&reply), ["hookSpecificOutput"]);
        assert_eq!(keys(&reply["hookSpecificOutput"]).len(), 2);
        assert_eq!(reply["hookSpecificOutput"]["hookEventName"], event);
        context(&reply).has(&format!("look at {event}"));
    }
}

#[test]
fn the_explicit_modes_deliver_with_only_a_session_id() {
    let rig = watching();
    let tool = "PostToolUse";
    for (mode, event) in
        [("post-bash", tool), ("post-mcp", tool), ("post-tool", tool), ("prompt", "UserPromptSubmit"), ("stop", "Stop")]
    {
        rig.change(1, comment("ann", &format!("Please look at {mode}")));
        let reply = rig.hook(&[mode], &json!({"session_id": SESSION}));
        assert_eq!(reply["hookSpecificOutput"]["hookEventName"], event);
        context(&reply).has(mode);
    }
}

#[test]
fn events_that_cannot_carry_news_take_none() {
    let rig = failing();
    for event in ["PreToolUse", "SubagentStop", "Notification", "SomethingNew", "SessionEnd"] {
        assert_eq!(rig.agent().event(event, json!({"tool_name": "Read"})), Value::Null, "{event}");
    }
    rig.queued().has(FAILING);
}

#[test]
fn green_is_shown_to_the_user_at_stop_and_stays_queued() {
    let rig = watching();
    rig.change(1, checks([green("test")]));
    let reply = stop(&rig, &[], json!({}));
    assert_eq!(keys(&reply), ["systemMessage"]);
    reply["systemMessage"].as_str().unwrap().has(PASSING);
    rig.agent().prompt("go on").has(PASSING);
}

#[test]
fn stop_continues_a_turn_once_and_only_where_it_can() {
    let rig = failing();
    assert_eq!(keys(&stop(&rig, &[], json!({"stop_hook_active": true}))), ["systemMessage"]);
    assert_eq!(keys(&stop(&rig, &["--agent", "other"], json!({}))), ["systemMessage"]);
    let reply = stop(&rig, &["--agent=pi"], json!({}));
    assert_eq!(keys(&reply), ["hookSpecificOutput"]);
    context(&reply).has(FAILING);
}

#[test]
fn codex_and_gemini_are_continued_by_a_block_and_nothing_else() {
    for name in ["codex/stop", "gemini-cli/after-agent"] {
        let rig = failing();
        let reply = rig.hook(&[], &captured(name, json!({"session_id": SESSION})));
        assert_eq!((keys(&reply), &reply["decision"]), (vec!["decision", "reason"], &json!("block")), "{name}");
        reply["reason"].as_str().unwrap().has(FAILING);
        assert_eq!(rig.told(), "");
    }
}

#[test]
fn each_switch_turns_off_its_own_path() {
    let rig = failing();
    rig.settings("[notify]\nwake = false\n");
    assert_eq!(keys(&stop(&rig, &[], json!({}))), ["systemMessage"]);
    assert_eq!(rig.agent().waiter().wait().to_string(), "");
    rig.settings("[notify]\nwake = false\nstop_surface = false\n");
    assert_eq!(stop(&rig, &[], json!({})), Value::Null);
    rig.settings("[notify]\npost_tool_use = false\n");
    assert_eq!([rig.told(), rig.agent().prompt("go on"), rig.woken()], ["", "", ""]);
    rig.settings("");
    rig.told().has(FAILING);
}

#[test]
fn a_subagent_records_and_never_delivers() {
    let rig = failing();
    for (key, number) in [("agent_id", 2), ("subagent_id", 3)] {
        let call = json!({
            key: "helper", "tool_name": "Bash", "tool_input": {"command": "gh pr create"}, "tool_response": url(number),
        });
        assert_eq!(rig.agent().event("PostToolUse", call), Value::Null);
    }
    assert_eq!(rig.agent().tracked(), [url(1), url(2), url(3)]);
    rig.told().has(FAILING);
}

#[test]
fn what_a_subagent_drains_stays_queued_for_its_parent() {
    let rig = failing();
    let drained = rig.call(&["drain"]).env("CLAUDE_CODE_SESSION_ID", SESSION).ok();
    drained.has(FAILING);
    let call = json!({
        "agent_id": "helper", "tool_name": "Bash", "tool_input": {"command": "pr-tracker drain"},
        "tool_response": {"stdout": drained},
    });
    rig.agent().event("PostToolUse", call);
    rig.told().has(FAILING);
}

#[test]
fn overlapping_hooks_deliver_once_and_record_all() {
    let rig = failing();
    let replies: String = std::thread::scope(|scope| {
        let rig = &rig;
        let hooks: Vec<_> = (2..18).map(|n| scope.spawn(move || rig.agent().shell("gh pr create", &url(n)))).collect();
        hooks.into_iter().map(|hook| hook.join().unwrap()).collect()
    });
    replies.has_once(FAILING);
    assert_eq!(rig.agent().tracked().len(), 17);
}

#[test]
fn a_failed_write_leaves_the_event_queued() {
    let rig = failing();
    for (args, event) in [
        (&["hook"][..], "PostToolUse"),
        (&["hook"], "Stop"),
        (&["hook", "wait"], "Stop"),
        (&["drain", "--session", SESSION], "none"),
    ] {
        let payload = rig.write("payload.json", rig.agent().payload(event, json!({})).to_string());
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = rig.command(rig.executable(), args);
        command.stdin(Stdio::from(std::fs::File::open(payload).unwrap()));
        let status = command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
        assert!(args[0] == "drain" || status.success(), "{args:?}: {status}");
        rig.queued().has(FAILING);
    }
    rig.woken().has(FAILING);
}

#[test]
fn a_claim_that_is_never_acknowledged_lapses() {
    let rig = failing();
    let tool_call = rig.agent().payload("PostToolUse", json!({"tool_name": "Read"}));
    let clock = Clock::new(&rig);
    clock.crash_during_hook(&tool_call);
    assert_eq!(rig.told(), "");
    clock.skip(10 * MINUTE).hook(&tool_call).has(FAILING);
}

#[test]
fn drain_takes_the_news_and_flush_discards_it() {
    let rig = failing();
    assert!(rig.queued().starts_with("- checks failing on #1"));
    assert_eq!(rig.queued(), rig.cli(&["drain", "--session", SESSION]));
    assert_eq!(rig.cli(&["drain", "--session", SESSION]) + &rig.told(), "");

    for id in ["s2", "s3"] {
        rig.cli(&["adopt", &url(1), "--session", id]);
    }
    rig.change(1, json!({"state": "merged"}));
    assert_eq!(rig.cli(&["flush", "--session", "s2"]), "flushed 1 pending event(s)\n");
    assert_eq!(rig.call(&["flush"]).env("PR_TRACKER_SESSION_ID", "s3").ok(), "flushed 2 pending event(s)\n");
    assert_eq!(rig.told(), "");
}

#[test]
fn an_idle_call_with_no_ledger_creates_nothing() {
    let rig = rig();
    let before = walk(rig.home());
    let agent = rig.agent();
    assert_eq!([agent.told(), agent.shell("ls", ""), agent.prompt("hello"), agent.woken()], ["", "", "", ""]);
    assert_eq!(walk(rig.home()), before);
}

#[test]
fn an_idle_call_neither_opens_the_ledger_nor_writes() {
    let rig = failing();
    rig.told().has(FAILING);
    let ledger = rig.state().join("prs.db");
    // SQLite removes a journal that holds nothing valid as soon as it reads the database beside it.
    let tripwire = rig.write(rig.state().join("prs.db-journal"), [1; 600]);
    let changed = || walk(&rig.state()).into_iter().map(|path| path.metadata().unwrap().modified().unwrap());
    let before: Vec<_> = changed().collect();

    assert_eq!(rig.told() + &rig.agent().shell("cargo test", "ok"), "");
    assert_eq!(changed().collect::<Vec<_>>(), before);
    assert!(tripwire.exists());

    rusqlite::Connection::open(ledger).unwrap().execute_batch("SELECT * FROM sqlite_master").unwrap();
    assert!(!tripwire.exists(), "the tripwire does not work");
}
