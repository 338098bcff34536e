//! The wire: what the server says about itself, and what it does with bad input.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use pr_tracker_rig::{Mcp, Value, eventually, json};

use super::{FAILING, LOG, fail, rig, subscribe};

#[test]
fn it_introduces_itself_and_its_tools() {
    let rig = rig();
    let mut mcp = Mcp::start(rig.call(&["mcp"]));
    let hello = mcp.initialize("test");
    assert_eq!(hello["capabilities"], json!({"experimental": {"claude/channel": {}}, "tools": {}}));
    let instructions = hello["instructions"].as_str().unwrap();
    assert!(instructions.contains("call pending_events") && instructions.contains("Generated with [Claude Code]"));
    // Claude Code cuts them there.
    assert!(instructions.len() < 2048);

    let tools = mcp.ask("tools/list", json!({}))["result"]["tools"].as_array().unwrap().clone();
    let line = |tool: &Value| {
        let hints = ["readOnly", "destructive", "idempotent", "openWorld"];
        let hints: Vec<_> =
            hints.into_iter().filter(|hint| tool["annotations"][format!("{hint}Hint")] == true).collect();
        let names: Vec<_> = tool["inputSchema"]["properties"].as_object().unwrap().keys().cloned().collect();
        format!("{}({}) {}\n", tool["name"].as_str().unwrap(), names.join(", "), hints.join(" "))
    };
    insta::assert_snapshot!("tools", tools.iter().map(line).collect::<String>());
    assert!(tools[0]["description"].as_str().unwrap().contains("polls GitHub"));
    assert!(!rig.state().join("prs.db").exists(), "a client that only looks leaves no ledger");
}

#[test]
fn the_instructions_name_the_users_own_signature() {
    let rig = rig();
    rig.settings("notify.signatures = [\"-- our bot\"]\n");
    let hello = Mcp::start(rig.call(&["mcp"])).initialize("test");
    assert!(hello["instructions"].as_str().unwrap().contains("\"-- our bot\""));
}

#[test]
fn a_client_may_skip_initialize_under_the_newest_protocol() {
    let rig = rig();
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "modern", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let mut mcp = Mcp::start(rig.call(&["mcp"]));
    assert!(mcp.ask("server/discover", json!({"_meta": meta}))["result"]["instructions"].is_string());
    let session = mcp.call_with("subscriptions", json!({}), meta)["session_id"].clone();
    assert_eq!(session, format!("mcp:modern:{}", rig.home().display()));
}

#[test]
fn a_bad_argument_is_a_tool_error_that_says_what_to_do() {
    let rig = rig();
    rig.github(1, json!({}));
    let mut mcp = rig.mcp();
    for (arguments, expected) in [
        (json!({"pr": "--web"}), "--web"),
        (json!({"pr": "acme/web#99"}), "acme/web#99"),
        (json!({"pr": "https://elsewhere.invalid/a/b/pull/1"}), "github.hosts"),
        (json!({"pr": "7"}), "no GitHub remote"),
        (json!({}), "`pr` is missing"),
        (json!({"pr": ["acme/web#1"]}), "`pr` must be a string"),
        (json!({"pr": "acme/web#1", "wake_on_green": "yes"}), "must be true or false"),
        (json!({"url": "acme/web#1"}), "it takes pr, wake_on_green"),
    ] {
        let result = mcp.try_call("subscribe", arguments, json!({}));
        assert!(
            result["isError"] == true && result["content"][0]["text"].as_str().unwrap().contains(expected),
            "{result}"
        );
    }
    assert_eq!(mcp.ask("tools/call", json!({"name": "tell"}))["error"]["code"], -32602);
    assert!(rig.tracked().is_empty());
}

#[test]
fn no_message_ends_the_server_before_or_after_initialize() {
    let rig = rig();
    let mut mcp = Mcp::start(rig.mcp_call("s1"));
    let (deep, long) = ("[".repeat(10_000), "x".repeat(5 << 20));
    let lines = [
        ("not json", Some(-32700)),
        (deep.as_str(), Some(-32700)),
        (long.as_str(), Some(-32600)),
        ("[]", Some(-32600)),
        ("null", Some(-32600)),
        (r#"{"id": "a", "method": "ping"}"#, Some(-32600)),
        (r#"{"jsonrpc": "2.0", "id": {}, "method": "ping"}"#, Some(-32600)),
        (r#"{"jsonrpc": "2.0", "id": "b", "method": "tools/call", "params": {"name": 7}}"#, Some(-32602)),
        ("", None),
        (r#"{"jsonrpc": "2.0", "id": "c", "result": {}}"#, None),
        (r#"{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": 7}"#, None),
    ];
    for is_initialized in [false, true] {
        for (line, code) in lines {
            let before = mcp.received().len();
            mcp.process.send_line(line);
            assert_eq!(mcp.ask("ping", json!({}))["result"], json!({}));
            eventually("its answer", || mcp.received().len() >= before + 1 + usize::from(code.is_some()));
            let codes: Vec<_> =
                mcp.received()[before..].iter().filter_map(|reply| reply["error"]["code"].as_i64()).collect();
            assert_eq!(codes, Vec::from_iter(code), "{line:.80}");
        }
        if !is_initialized {
            mcp.initialize("test");
        }
    }
    assert_eq!(mcp.ask("no/such/method", json!({}))["error"]["code"], -32601);
    assert!(mcp.subscriptions().is_empty());
    assert_eq!(mcp.close().stderr, "");
}

#[test]
fn the_log_says_why_each_server_ended() {
    let rig = rig();
    rig.mcp().close();
    assert!(rig.read(LOG).contains("MCP server exits: the client closed the connection"));
    let mut mcp = rig.mcp();
    mcp.process.terminate();
    eventually("it ends", || !mcp.process.is_running());
    assert!(rig.read(LOG).contains("MCP server exits: it got the signal SIGTERM"));
}

#[test]
fn events_stay_queued_when_the_reply_cannot_be_written() {
    let rig = rig();
    subscribe(&rig, &mut rig.mcp(), 1);
    fail(&rig, 1);
    // With waking off there is no push, so the reply is the only thing to write.
    rig.settings("notify.wake = false\n");
    let mut command = rig.command(rig.executable(), &["mcp"]);
    command.env("CLAUDE_CODE_SESSION_ID", "s1").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = command.spawn().unwrap();
    let mut stdin = server.stdin.take().unwrap();
    let hello =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    writeln!(stdin, "{}", json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello})).unwrap();
    BufReader::new(server.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let call = json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "pending_events"}});
    writeln!(stdin, "{call}").unwrap();
    drop(stdin);
    assert!(server.wait().unwrap().success());
    assert!(rig.told().contains(FAILING));
}

#[test]
fn a_damaged_ledger_is_a_tool_error() {
    let rig = rig();
    rig.write(".local/state/pr-tracker/prs.db", "this is no database, though it is long enough to be taken for one");
    let result = rig.mcp().try_call("pending_events", json!({}), json!({}));
    assert!(result["isError"] == true && result.to_string().contains("is damaged"), "{result}");
}
