//! The hook is never in the way, and other commands name the cause.

use crate::support::*;

#[test]
fn a_bad_payload_is_silent_in_every_mode() {
    let rig = failing();
    let deep = "[".repeat(100_000);
    let payloads: [&[u8]; 9] = [
        b"",
        b"{",
        b"null",
        b"[]",
        b"\xff\xfe\0",
        br#"{"session_id": 7}"#,
        br#"{"session_id": ""}"#,
        br#"{"session_id": "other", "tool_name": [], "tool_input": 3, "cwd": {}}"#,
        deep.as_bytes(),
    ];
    for mode in ["auto", "post-bash", "post-mcp", "prompt", "stop", "wait", "guard"] {
        for payload in payloads {
            assert_eq!(rig.call(&["hook", mode]).stdin(payload).output().to_string(), "", "{mode}");
        }
    }
    rig.told().has(FAILING);
}

#[test]
fn a_usage_error_in_the_hook_is_silent() {
    let rig = rig();
    for args in
        [&["no-such-mode"][..], &["--no-such-flag"], &["wait", "--for", "soon"], &["wait", "--for"], &["--agent"]]
    {
        assert_eq!(rig.hook(args, &rig.agent().payload("Stop", json!({}))), Value::Null, "{args:?}");
    }
}

#[test]
fn a_hook_with_no_environment_is_silent() {
    let rig = rig();
    let mut command = rig.command(rig.executable(), &["hook"]);
    command.env_clear();
    let payload = rig.agent().payload("PostToolUse", json!({"tool_name": "Read"}));
    assert_eq!(Call::new(command).stdin(payload.to_string()).output().to_string(), "");
}

#[test]
fn monstrous_commands_are_survived() {
    let rig = rig();
    for command in [
        format!("gh pr create {}", "$(".repeat(20_000)),
        format!("{}gh pr create{}", "$(".repeat(20_000), ")".repeat(20_000)),
        format!("{}gh pr create", "eval ".repeat(20_000)),
        "f() { f; f; gh pr create; }; f".to_owned(),
    ] {
        assert_eq!(rig.agent().shell(&command, ""), "");
    }
    rig.create(1, json!({}));
    assert_eq!(rig.tracked(), [url(1)]);
}

#[test]
fn a_pr_is_recorded_beside_broken_text() {
    let rig = rig();
    let huge = "x".repeat(5_000_000);
    for (number, noise) in (1..).zip([&br"\ud83d"[..], br"\udc00\u0000", b"\xff\xc3", huge.as_bytes()]) {
        let head = br#"{"session_id": "s1", "tool_name": "Bash", "tool_input": {"command": "gh pr create"}, "tool_response": ""#;
        let payload = [head, noise, format!(r#"\n{}"}}"#, url(number)).as_bytes()].concat();
        assert_eq!(rig.call(&["hook"]).stdin(payload).output().to_string(), "");
    }
    assert_eq!(rig.tracked(), [url(1), url(2), url(3), url(4)]);
}

#[test]
fn a_session_id_is_any_string_and_never_a_path() {
    let rig = rig();
    let outside = rig.home().join("escaped");
    let long = "é".repeat(3000);
    let ids = ["../../../../escaped", outside.to_str().unwrap(), ".", "a/b", "a_b", "A_B", "x'; --\n", &long];
    for id in ids {
        rig.session(id).create(1, json!({}));
    }
    let _waiter = armed(&rig, ids[0], rig.session(ids[0]).wait_call(&[]));
    rig.change(1, checks([red("test")]));
    for id in ids {
        rig.session(id).told().has_once(FAILING);
    }
    let strays = walk(rig.home()).into_iter().filter(|path| path.is_file() && !path.starts_with(rig.state()));
    assert_eq!(strays.count(), 0);
}

#[test]
fn a_usage_error_elsewhere_exits_1_and_says_what_is_wrong() {
    let rig = rig();
    for (args, cause) in [
        (&["frobnicate"][..], "frobnicate"),
        (&["list", "--scope", "everything"], "everything"),
        (&["refresh", "--fast"], "--fast"),
        (&["record", "--session", SESSION, "--url", "not a url"], "not a url"),
    ] {
        let output = rig.call(args).output().exits(1);
        assert!(output.stderr.has(cause).starts_with("pr-tracker: ") && output.stdout.is_empty(), "{output}");
    }
}

#[test]
fn a_closed_pipe_is_a_quiet_end() {
    let rig = failing();
    for args in [&["list"][..], &["status"], &["log"], &["--help"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = rig.command(rig.executable(), args).stdout(writer).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{args:?}");
    }
}

#[test]
fn the_hook_exits_0_in_silence_with_any_stream_closed() {
    let rig = rig();
    let payload = rig.agent().shell_payload("gh pr create --fill", &url(1)).to_string();
    for closed in ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"] {
        let script = format!(r#"exec "$0" hook {closed}"#);
        let shell = rig.command("/bin/sh", &["-c", &script, rig.executable().to_str().unwrap()]);
        assert_eq!(Call::new(shell).stdin(payload.as_str()).output().to_string(), "", "{closed}");
    }
    assert_eq!(rig.tracked(), [url(1)]);
}

#[test]
fn closed_streams_put_nothing_into_the_state_folder() {
    let rig = rig();
    rig.watch(1, json!({}));
    let script = r#"exec "$0" refresh --force <&- >&- 2>&-"#;
    Call::new(rig.command("/bin/sh", &["-c", script, rig.executable().to_str().unwrap()])).ok();
    assert_eq!(std::fs::read(rig.state().join("refresh.lock")).unwrap(), b"");
    assert_eq!(rig.rows().len(), 1);
}
