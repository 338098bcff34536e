//! `doctor` sees what keeps an agent from running hooks that are wired.

use pr_tracker_rig::{REPO, Rig, json};

use crate::setup::{GEMINI, installed, parsed, setup, without_home};

fn wired(agent: &str) -> Rig {
    let rig = installed();
    setup(&rig, &["--agent", agent]);
    rig.checkout("src/web", REPO, "topic");
    rig
}

/// The lines that are not `ok`, from `doctor` in a checkout.
fn complaints(rig: &Rig) -> String {
    let doctor = pr_tracker_rig::Call::new(rig.command("sh", &["-c", "cd ~/src/web && pr-tracker doctor"]));
    let report = without_home(rig, &doctor.output().stdout);
    report.lines().filter(|line| !line.starts_with("ok")).collect::<Vec<_>>().join("\n")
}

#[track_caller]
fn assert_complains(rig: &Rig, start: &str) {
    let complaints = complaints(rig);
    assert!(complaints.starts_with(start), "{complaints}");
}

#[test]
fn a_policy_that_allows_only_managed_hooks() {
    let rig = wired("claude");
    let folder =
        if cfg!(target_os = "macos") { "root/Library/Application Support/ClaudeCode" } else { "root/etc/claude-code" };
    rig.write(format!("{folder}/managed-settings.json"), r#"{"allowManagedHooksOnly": true}"#);
    assert_complains(&rig, "FAIL  Claude Code: only managed hooks run");
    let enabled = json!({"enabledPlugins": {"pr-tracker@pr-tracker": true}});
    rig.write(format!("{folder}/managed-settings.d/10-tools.json"), enabled.to_string());
    assert_eq!(complaints(&rig), "");

    let rig = wired("codex");
    rig.write("root/etc/codex/requirements.toml", "allow_managed_hooks_only = true\n");
    assert_complains(&rig, "FAIL  Codex: only managed hooks run");
}

#[test]
fn a_folder_that_claude_code_does_not_trust_or_that_turns_hooks_off() {
    let rig = wired("claude");
    let trust = |folder: &str| {
        let mut state = parsed(&rig, ".claude.json");
        state["projects"] = json!({rig.home().join(folder).to_str().unwrap(): {"hasTrustDialogAccepted": true}});
        rig.write(".claude.json", state.to_string());
    };
    trust("other");
    assert_complains(&rig, "warn  Claude Code: ~/src/web is not trusted yet");
    trust("src");
    assert_eq!(complaints(&rig), "");
    rig.write("src/web/.claude/settings.json", r#"{"disableAllHooks": true}"#);
    assert_complains(&rig, "warn  Claude Code: all hooks are turned off in this project");
    rig.write("src/web/.claude/settings.local.json", r#"{"disableAllHooks": false}"#);
    assert_eq!(complaints(&rig), "");
}

#[test]
fn a_folder_that_gemini_cli_does_not_trust_and_its_sandbox() {
    let mut rig = wired("gemini");
    assert_complains(&rig, "warn  Gemini CLI: ~/src/web is not trusted");
    let rules = json!({rig.home().join("src/api").to_str().unwrap(): "TRUST_PARENT"});
    rig.write(".gemini/trustedFolders.json", rules.to_string());
    assert_eq!(complaints(&rig), "");

    let mut settings = parsed(&rig, GEMINI);
    settings["tools"] = json!({"sandbox": "docker"});
    rig.write(GEMINI, settings.to_string());
    assert_complains(&rig, "warn  Gemini CLI: its sandbox holds the hooks too");
    rig.set_env("GEMINI_SANDBOX", "false");
    assert_eq!(complaints(&rig), "");
}
