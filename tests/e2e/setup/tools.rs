//! What setup adds besides hooks: the MCP server, approval for its tools, and the skills.

use std::fs;

use pr_tracker_rig::{Call, Mcp, Rig, Value, json};

use super::{CLAUDE, CODEX, GEMINI, installed, installed_path, parsed, setup, tree};
use crate::plugin::{folder, manifest};

const SERVERS: &str = ".claude.json";
const CONFIG: &str = ".codex/config.toml";
const POLICY: &str = ".gemini/policies/pr-tracker.toml";
const ALL: &[&str] = &["--agent", "claude", "--agent", "codex", "--agent", "gemini"];

fn config(rig: &Rig) -> toml_edit::DocumentMut {
    rig.read(CONFIG).parse().unwrap()
}

fn enable_plugin(rig: &Rig) {
    let mut settings = serde_json::from_str(&rig.read(CLAUDE)).unwrap_or(json!({}));
    settings["enabledPlugins"] = json!({"pr-tracker@pr-tracker": true});
    rig.write(CLAUDE, settings.to_string());
    rig.write(CONFIG, rig.read(CONFIG) + "\n[plugins.\"pr-tracker@pr-tracker\"]\nenabled = true\n");
}

#[test]
fn each_host_gets_the_server_and_every_tool_approved_but_subscribe() {
    let rig = installed();
    setup(&rig, ALL);
    let entry = &parsed(&rig, SERVERS)["mcpServers"]["pr-tracker"];
    assert_eq!(*entry, json!({"command": installed_path(&rig), "args": ["mcp"]}));
    assert_eq!(parsed(&rig, GEMINI)["mcpServers"]["pr-tracker"]["command"], entry["command"]);
    let codex = &config(&rig)["mcp_servers"]["pr-tracker"];
    assert_eq!(codex["command"].as_str(), entry["command"].as_str());
    let variables: Value = codex["env_vars"].as_array().unwrap().iter().map(|name| name.as_str()).collect();
    assert_eq!(variables, manifest("codex-mcp.json")["mcpServers"]["pr-tracker"]["env_vars"]);

    let mut mcp = Mcp::connect(Call::new(rig.command(entry["command"].as_str().unwrap(), &["mcp"])), "test");
    for tool in mcp.ask("tools/list", json!({}))["result"]["tools"].as_array().unwrap() {
        let name = tool["name"].as_str().unwrap();
        let approved = [
            rig.read(CLAUDE).contains(&format!("\"mcp__pr-tracker__{name}\"")),
            codex["tools"].get(name).is_some_and(|tool| tool["approval_mode"].as_str() == Some("approve")),
            rig.read(POLICY).contains(&format!("toolName = \"{name}\"")),
        ];
        assert_eq!(approved, [name != "subscribe"; 3], "{name}");
    }
    assert!(setup(&rig, ALL).contains("Nothing to change"));
}

#[test]
fn approval_can_be_declined_and_taken_back() {
    let rig = installed();
    let is_approved = || [CLAUDE, CONFIG, POLICY].map(|file| rig.read(file).contains("pending_events"));
    setup(&rig, &[ALL, &["--no-approve"]].concat());
    assert_eq!(is_approved(), [false; 3]);
    assert!(setup(&rig, ALL).contains("+ Run without asking"));
    assert_eq!(is_approved(), [true; 3]);
    setup(&rig, &[ALL, &["--no-approve"]].concat());
    assert_eq!(is_approved(), [false; 3]);
    assert!(rig.read(CONFIG).contains("[mcp_servers.pr-tracker]") && !rig.home().join(POLICY).exists());
}

#[test]
fn the_users_own_entries_and_later_edits_are_kept() {
    let rig = installed();
    rig.write(SERVERS, r#"{"mcpServers": {"mine": {"command": "x"}}}"#);
    rig.write(CLAUDE, r#"{"permissions": {"allow": ["Bash"]}}"#);
    let own = "# mine\nmodel = \"m\"\n\n[mcp_servers.mine]\ncommand = \"x\" # why\n";
    rig.write(CONFIG, own);
    let before = tree(&rig);
    setup(&rig, ALL);
    setup(&rig, &["--remove"]);
    assert_eq!(tree(&rig), before);

    setup(&rig, ALL);
    rig.write(SERVERS, rig.read(SERVERS).replace("\"args\"", "\"env\": {\"A\": \"1\"}, \"args\""));
    rig.write(CLAUDE, rig.read(CLAUDE).replace("\"Bash\"", "\"Read\""));
    rig.write(CONFIG, rig.read(CONFIG).replacen("\"approve\"", "\"prompt\"", 1));
    assert!(setup(&rig, ALL).contains("Nothing to change"));
    setup(&rig, &["--remove"]);
    assert_eq!(parsed(&rig, SERVERS), json!({"mcpServers": {"mine": {"command": "x"}}}));
    assert_eq!((parsed(&rig, CLAUDE), rig.read(CONFIG)), (json!({"permissions": {"allow": ["Read"]}}), own.to_owned()));
}

#[test]
fn a_file_of_the_wrong_shape_is_left_alone() {
    for (file, text) in [(SERVERS, r#"{"mcpServers": []}"#), (CONFIG, "mcp_servers = 1\n"), (CONFIG, "[oops")] {
        let rig = installed();
        rig.write(file, text);
        let refused = rig.call(&[&["setup", "--yes"], ALL].concat()).output().exits(1);
        assert!(refused.stderr.contains(file), "{refused}");
        assert_eq!(rig.read(file), text);
        assert!(rig.read(CODEX).contains("pr-tracker hook"));
    }
}

#[test]
fn every_file_of_the_plugins_skills_is_built_in_and_a_users_own_is_kept() {
    let rig = installed();
    rig.write(".codex/skills/prs/SKILL.md", "mine");
    setup(&rig, ALL);
    let skills = folder().join("skills");
    for skill in fs::read_dir(&skills).unwrap() {
        for file in fs::read_dir(skill.unwrap().path()).unwrap().map(|file| file.unwrap().path()) {
            for host in [".claude/skills", ".gemini/skills"] {
                let copy = rig.read(std::path::Path::new(host).join(file.strip_prefix(&skills).unwrap()));
                assert!(copy.starts_with(&fs::read_to_string(&file).unwrap()), "{host} lacks {}", file.display());
            }
        }
    }
    setup(&rig, &["--remove"]);
    assert_eq!(rig.read(".codex/skills/prs/SKILL.md"), "mine");
    assert!(!rig.home().join(".claude").exists());
}

#[test]
fn beside_the_plugin_it_adds_only_approval_and_takes_out_the_rest() {
    for was_set_up in [false, true] {
        let (rig, both) = (installed(), &ALL[..4]);
        if was_set_up {
            setup(&rig, both);
        }
        enable_plugin(&rig);
        assert_eq!(rig.call(&["doctor"]).output().stdout.contains("repeats what the plugin brings"), was_set_up);
        setup(&rig, both);
        for file in [CLAUDE, CODEX, SERVERS, CONFIG] {
            assert!(
                !rig.read(file).contains("bin/pr-tracker") && !rig.read(file).contains("mcp__pr-tracker"),
                "{file}"
            );
        }
        assert_eq!(rig.read(".claude/skills/prs/SKILL.md") + &rig.read(".codex/skills/prs/SKILL.md"), "");
        assert!(rig.read(CLAUDE).contains("mcp__plugin_pr-tracker_pr-tracker__pending_events"));
        assert!(config(&rig)["plugins"]["pr-tracker@pr-tracker"]["mcp_servers"]["pr-tracker"]["tools"].is_table());
        assert!(setup(&rig, both).contains("Nothing to change"));
        assert!(rig.call(&["doctor"]).output().stdout.contains("ok    Claude Code: the plugin"));

        setup(&rig, &[both, &["--guard"]].concat());
        assert_eq!(parsed(&rig, CLAUDE)["hooks"].as_object().unwrap().keys().collect::<Vec<_>>(), ["PreToolUse"]);
        setup(&rig, &["--remove"]);
        assert_eq!(parsed(&rig, CLAUDE), json!({"enabledPlugins": {"pr-tracker@pr-tracker": true}}));
        assert_eq!(rig.read(CONFIG).trim(), "[plugins.\"pr-tracker@pr-tracker\"]\nenabled = true");
    }
}

#[test]
fn doctor_sees_a_server_that_has_gone() {
    let rig = installed();
    setup(&rig, &["--agent", "claude"]);
    rig.write(SERVERS, "{}");
    assert!(rig.call(&["doctor"]).output().stdout.contains("~/.claude.json lacks the current MCP server"));
}
