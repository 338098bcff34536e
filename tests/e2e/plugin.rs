//! The plugin's files, run as a host would run them.

use std::fs;
use std::path::{Path, PathBuf};

use pr_tracker_rig::{Call, Mcp, Rig, Value, json, red, url};

use crate::setup::{CLAUDE, CODEX, installed, installed_path, parsed, setup};

const LAUNCHER: &str = r#""${CLAUDE_PLUGIN_ROOT}/scripts/pr-tracker""#;
const HOOKS: [(&str, &str, &str); 3] = [
    ("claude", "hooks/hooks.json", CLAUDE),
    ("codex", "hooks/codex.json", CODEX),
    ("copilot", "hooks/copilot.json", ".copilot/hooks/pr-tracker.json"),
];

pub(crate) fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../plugin")
}

pub(crate) fn manifest(path: &str) -> Value {
    serde_json::from_str(&fs::read_to_string(folder().join(path)).unwrap()).unwrap()
}

/// The `index`th hook of an event.
fn hook(rig: &Rig, file: &str, event: &str, index: usize, more: Value) -> Call {
    let command = manifest(file)["hooks"][event][0]["hooks"][index]["command"].clone();
    let call = Call::new(rig.command("sh", &["-c", command.as_str().unwrap()]));
    call.env("CLAUDE_PLUGIN_ROOT", folder()).stdin(rig.agent().payload(event, more).to_string())
}

fn opens(number: u32) -> Value {
    json!({"tool_name": "Bash", "tool_input": {"command": "gh pr create"}, "tool_response": url(number)})
}

fn server(rig: &Rig, file: &str) -> Call {
    let entry = &manifest(file)["mcpServers"]["pr-tracker"];
    let command = entry["command"].as_str().unwrap().replace("${CLAUDE_PLUGIN_ROOT}", folder().to_str().unwrap());
    let arguments: Vec<_> = entry["args"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
    Call::new(rig.command(command, &arguments))
}

fn tool_count(call: Call) -> usize {
    Mcp::connect(call, "test").ask("tools/list", json!({}))["result"]["tools"].as_array().unwrap().len()
}

#[test]
fn it_has_the_hooks_that_setup_wires_and_the_executables_version() {
    let rig = installed();
    for (agent, file, wired) in HOOKS {
        setup(&rig, &["--agent", agent]);
        let quoted = json!(LAUNCHER).to_string();
        let ours = manifest(file)["hooks"]
            .to_string()
            .replace(&quoted[1..quoted.len() - 1], installed_path(&rig).to_str().unwrap());
        assert_eq!(ours, parsed(&rig, wired)["hooks"].to_string());
    }
    for folder in [".claude-plugin", ".codex-plugin", ".plugin"] {
        assert_eq!(manifest(&format!("{folder}/plugin.json"))["version"], env!("CARGO_PKG_VERSION"));
    }
}

#[test]
fn its_hooks_record_and_wake_with_an_executable_that_is_not_on_the_path() {
    let rig = installed();
    fs::create_dir_all(rig.home().join(".cargo/bin")).unwrap();
    fs::rename(installed_path(&rig), rig.home().join(".cargo/bin/pr-tracker")).unwrap();
    rig.github(1, json!({"checks": [red("test")]}));
    hook(&rig, "hooks/hooks.json", "PostToolUse", 0, opens(1)).ok();
    rig.refresh();
    let wake =
        hook(&rig, "hooks/hooks.json", "Stop", 1, json!({})).env("CLAUDE_CODE_SESSION_ID", "s1").output().exits(2);
    assert!(wake.stderr.contains("checks failing on #1"), "{wake}");
    assert!(tool_count(server(&rig, ".mcp.json")) > 0 && tool_count(server(&rig, "codex-mcp.json")) > 0);
}

#[test]
fn without_the_executable_it_says_how_to_get_one_once_and_breaks_nothing() {
    let rig = Rig::new(env!("CARGO_BIN_EXE_pr-tracker"));
    // The launcher would find one that this machine has for everybody.
    if ["/usr/local/bin", "/opt/homebrew/bin"].iter().any(|dir| Path::new(dir).join("pr-tracker").exists()) {
        return;
    }
    for (_, file, _) in HOOKS {
        for (event, groups) in manifest(file)["hooks"].as_object().unwrap() {
            for index in 0..groups[0]["hooks"].as_array().unwrap().len() {
                let output = hook(&rig, file, event, index, json!({})).output().exits(0);
                if (event.as_str(), index) == ("SessionStart", 0) {
                    assert!(output.json()["systemMessage"].as_str().unwrap().contains("cargo install"));
                } else {
                    assert_eq!(output.to_string(), "");
                }
            }
        }
    }
    assert!(server(&rig, ".mcp.json").output().exits(1).stderr.contains("cargo install"));
}

#[test]
fn an_executable_that_fails_blocks_no_prompt() {
    let rig = Rig::new(env!("CARGO_BIN_EXE_pr-tracker"));
    rig.program("pr-tracker", "exit 2");
    hook(&rig, "hooks/hooks.json", "UserPromptSubmit", 0, json!({})).output().exits(0);
}

#[test]
fn it_stands_down_where_setup_has_wired_the_same() {
    for (number, (agent, file, _)) in (1..).zip(HOOKS) {
        let rig = installed();
        setup(&rig, &["--agent", agent]);
        rig.settings("refresh.enabled = false\n");
        assert_eq!(hook(&rig, file, "PostToolUse", 0, opens(number)).ok(), "");
        assert!(rig.tracked().is_empty());
        assert_eq!(tool_count(server(&rig, ".mcp.json")) == 0, agent == "claude");

        setup(&rig, &["--remove"]);
        hook(&rig, file, "PostToolUse", 0, opens(number)).ok();
        assert_eq!(rig.tracked(), [url(number)]);
    }
}
