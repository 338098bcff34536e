//! Reaching a session whatever its user does, and the agents whose hooks differ from Claude Code's.

use std::os::unix::net::UnixListener;

use crate::setup::{CLAUDE, installed, parsed, setup};
use crate::support::*;

fn wait_at(rig: &Rig, payload: &Value, args: &[&str]) -> Call {
    rig.call(&[&["hook", "wait", "--for", "600"], args].concat()).stdin(payload.to_string())
}

/// A process that stands for an agent's.
fn agent_process(rig: &Rig) -> Process {
    Call::new(rig.command("cat", &[])).interactive().spawn()
}

fn hook_in(rig: &Rig, process: &Process, session: &str, event: &str, more: Value) {
    let payload = rig.session(session).payload(event, more).to_string();
    rig.call(&["hook"]).env("CLAUDE_PID", process.id().to_string()).stdin(payload).ok();
}

#[test]
fn the_call_that_opens_a_pr_starts_a_waiter_and_later_calls_keep_it() {
    let rig = rig();
    let payload = rig.agent().shell_payload("gh pr create", &url(1));
    let waiter = wait_at(&rig, &payload, &[]).spawn();
    rig.watch(1, json!({}));
    eventually("it listens", || is_listening(&rig, SESSION));
    for session in [SESSION, "bystander"] {
        let read = rig.session(session).payload("PostToolUse", json!({"tool_name": "Read"}));
        assert_eq!(wait_at(&rig, &read, &[]).ok(), "");
    }
    rig.change(1, checks([red("test")]));
    waiter.wait().exits(2).stdout.has(FAILING);
}

#[test]
fn news_is_left_to_a_running_turn_until_its_transcript_shows_escape() {
    let rig = watching();
    let transcript = rig.write("transcript.jsonl", "");
    rig.agent().prompt("carry on");
    let payload = rig.agent().payload("UserPromptSubmit", json!({"transcript_path": transcript}));
    let mut waiter = armed(&rig, SESSION, wait_at(&rig, &payload, &[]));
    rig.change(1, checks([red("test")]));
    (0..4).for_each(|_| linger());
    assert!(waiter.is_running());
    let now = Call::new(rig.command("date", &["-u", "+%Y-%m-%dT%H:%M:%SZ"])).ok();
    let escape =
        json!({"type": "user", "timestamp": now.trim(), "message": {"content": "[Request interrupted by user]"}});
    rig.write("transcript.jsonl", escape.to_string());
    waiter.wait().exits(2).stdout.has(FAILING);
}

#[test]
fn an_api_error_ends_the_turn_and_continues_nothing() {
    let rig = failing();
    rig.agent().prompt("carry on");
    rig.change(1, commit("b", [red("lint")]));
    assert_eq!(rig.rows()[0]["next_move"]["owner"], "agent");
    assert_eq!(rig.agent().event("StopFailure", json!({})), Value::Null);
    assert_eq!(rig.rows()[0]["next_move"]["owner"], "you");
}

#[test]
fn a_fork_in_another_process_takes_over_whichever_hook_runs_first() {
    let rig = watching();
    let (old, new) = (agent_process(&rig), agent_process(&rig));
    hook_in(&rig, &old, SESSION, "Stop", json!({}));
    hook_in(&rig, &new, "s2", "SessionStart", json!({"source": "fork"}));
    assert!(rig.session("s2").tracked().is_empty());
    hook_in(&rig, &old, SESSION, "SessionEnd", json!({"reason": "prompt_input_exit"}));
    assert_eq!(rig.session("s2").tracked(), [url(1)]);

    // A fork takes over once, so another session that ends in its folder keeps its own PR.
    rig.session("s3").create(2, json!({}));
    rig.session("s3").end();
    assert_eq!(rig.session("s2").tracked(), [url(1)]);
}

#[test]
fn a_forks_waiter_outlasts_the_wait_for_the_old_sessions_end() {
    let rig = watching();
    let (old, new) = (agent_process(&rig), agent_process(&rig));
    hook_in(&rig, &old, SESSION, "Stop", json!({}));
    let start = rig.session("s2").payload("SessionStart", json!({"source": "fork"}));
    let _waiter = wait_at(&rig, &start, &[]).env("CLAUDE_PID", new.id().to_string()).spawn();
    linger();
    hook_in(&rig, &old, SESSION, "SessionEnd", json!({"reason": "prompt_input_exit"}));
    eventually("the fork listens", || is_listening(&rig, "s2"));
}

#[test]
fn a_session_that_is_open_twice_ends_with_its_last_copy() {
    let rig = watching();
    let copies = [agent_process(&rig), agent_process(&rig)];
    let is_live = || rig.call(&["who", "1", "--json"]).output().json()["matches"][0]["live"] == true;
    for [ends_first, ends_last] in [[0, 1], [1, 0]] {
        copies.iter().for_each(|copy| hook_in(&rig, copy, SESSION, "SessionStart", json!({"source": "resume"})));
        hook_in(&rig, &copies[ends_first], SESSION, "SessionEnd", json!({}));
        assert!(is_live());
        hook_in(&rig, &copies[ends_last], SESSION, "SessionEnd", json!({}));
        assert!(!is_live());
    }
}

#[test]
fn claude_codes_hooks_neither_block_nor_answer_another_agent() {
    let rig = failing();
    let stop = rig.agent().payload("Stop", json!({}));
    for args in [&["hook", "--agent", "claude"][..], &["hook", "wait"], &["hook", "wait", "--agent", "claude"]] {
        assert_eq!(rig.call(args).env("COPILOT_CLI", "1").stdin(stop.to_string()).ok(), "");
    }
    assert_eq!(wait_at(&rig, &stop, &["--strict", "--agent", "claude"]).ok(), "");
    rig.queued().has(FAILING);
}

#[test]
fn doctor_says_that_earlier_wiring_is_out_of_date_and_setup_mends_it() {
    let rig = installed();
    setup(&rig, &["--agent", "claude"]);
    let current = parsed(&rig, CLAUDE);
    let mut earlier: Value = serde_json::from_str(&rig.read(CLAUDE).replace(" --strict", "")).unwrap();
    earlier["hooks"].as_object_mut().unwrap().remove("StopFailure");
    for event in ["UserPromptSubmit", "PostToolUse", "PostToolUseFailure"] {
        earlier["hooks"][event][0]["hooks"].as_array_mut().unwrap().pop();
    }
    rig.write(CLAUDE, earlier.to_string());
    rig.call(&["doctor"]).output().exits(1).stdout.has("is out of date").has("pr-tracker setup --agent claude");
    setup(&rig, &["--agent", "claude"]);
    assert_eq!(parsed(&rig, CLAUDE), current);
}

#[test]
fn setup_doctor_and_removal_cover_the_other_dialects() {
    let cursors = "{\n  \"version\": 1,\n  \"hooks\": {\n    \"stop\": [{\"command\": \"say done\"}]\n  }\n}\n";
    for (agent, title) in [("copilot", "Copilot CLI"), ("qwen", "Qwen Code"), ("cursor", "Cursor")] {
        let rig = installed();
        rig.write(".qwen/settings.json", "// mine\n{}\n");
        rig.write(".cursor/hooks.json", cursors);
        rig.write(".copilot/settings.json", r#"{"experimental": true}"#);
        setup(&rig, &["--agent", agent, "--guard"]);
        let doctor = rig.call(&["doctor"]).output().stdout;
        let lines: Vec<_> = doctor.lines().filter(|line| line.contains(title)).collect();
        assert!(
            lines.iter().all(|line| line.starts_with("ok")) && doctor.contains("delivered by the hook"),
            "{doctor}"
        );
        if agent == "cursor" {
            let stop = &parsed(&rig, ".cursor/hooks.json")["hooks"]["stop"];
            stop[1]["command"].as_str().unwrap().has("hook --agent cursor");
        }
        setup(&rig, &["--agent", agent]).lacks("  + ");
        setup(&rig, &["--remove"]);
        assert_eq!(
            (rig.read(".qwen/settings.json"), rig.read(".cursor/hooks.json")),
            ("// mine\n{}\n".into(), cursors.into())
        );
        assert_eq!(walk(&rig.home().join(".copilot")).len(), 1);
    }
}

#[test]
fn cursor_records_and_is_continued_once() {
    let rig = rig();
    let hook = |event: &str, more: Value| {
        let common = json!({"conversation_id": SESSION, "hook_event_name": event, "workspace_roots": [rig.home()]});
        rig.hook(&["--agent", "cursor"], &merge(common, more))
    };
    let output = json!({"exitCode": 0, "stdout": url(1)}).to_string();
    hook(
        "postToolUse",
        json!({"tool_name": "Shell", "tool_input": {"command": "gh pr create"}, "tool_output": output}),
    );
    rig.change(1, checks([red("test")]));
    assert_eq!(hook("stop", json!({"status": "completed", "loop_count": 1})), Value::Null);
    hook("stop", json!({"status": "completed", "loop_count": 0}))["followup_message"].as_str().unwrap().has(FAILING);
}

#[test]
fn qwen_is_woken_through_its_inbox_and_loses_nothing_if_that_is_closed() {
    let rig = failing();
    let socket = rig.home().join("inbox");
    let waiter = || {
        let call = rig.agent().wait_call(&["--agent", "qwen", "--for", "600"]);
        call.env("QWEN_CODE_MESSAGING_SOCKET", &socket).env("QWEN_CODE_MESSAGING_TOKEN", "secret")
    };
    assert_eq!(waiter().ok(), "");
    rig.queued().has(FAILING);

    let inbox = UnixListener::bind(&socket).unwrap();
    let _waiter = waiter().spawn();
    let sent = std::io::read_to_string(inbox.accept().unwrap().0).unwrap();
    let lines: Vec<Value> = sent.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines[0]["token"] == "secret" && lines[1]["toSessionId"] == SESSION, "{sent}");
    lines[1]["message"]["content"].as_str().unwrap().has(FAILING);
    eventually("it is delivered", || rig.cli(&["log", "--json"]).contains("delivered"));
    assert!(is_listening(&rig, SESSION));
}
