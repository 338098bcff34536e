//! `doctor`: each thing that can be wrong is found, with its fix.

use std::fs;

use pr_tracker_rig::{REPO, Rig, Value, eventually, json};

use crate::setup::{CLAUDE, CODEX, GEMINI, installed, installed_path, parsed, setup, without_home};

fn wired(agent: &str) -> Rig {
    let rig = installed();
    setup(&rig, &["--agent", agent]);
    rig
}

fn report(rig: &Rig, code: i32) -> String {
    without_home(rig, &rig.call(&["doctor"]).output().exits(code).stdout)
}

/// Insists on one failure, and returns it with its fix.
#[track_caller]
fn only_failure(rig: &Rig) -> String {
    let report = report(rig, 1);
    let lines: Vec<_> = report.lines().collect();
    let failures: Vec<_> = lines.windows(2).filter(|pair| pair[0].starts_with("FAIL")).collect();
    assert_eq!(failures.len(), 1, "{report}");
    assert!(failures[0][1].trim_start().starts_with("fix: "), "{report}");
    failures[0].join("\n")
}

#[track_caller]
fn assert_fails_with(rig: &Rig, parts: &[&str]) {
    let failure = only_failure(rig);
    assert!(parts.iter().all(|part| failure.contains(part)), "{failure}");
}

fn edit(rig: &Rig, file: &str, change: impl FnOnce(&mut Value)) {
    let mut settings = parsed(rig, file);
    change(&mut settings);
    rig.write(file, settings.to_string());
}

/// A `codex` whose app server lists one of our hooks in this state, and one of the user's that is not trusted.
fn codex_reporting(rig: &Rig, trust: &str, enabled: bool) {
    let ours = json!({"command": "/x/pr-tracker hook --agent codex", "enabled": enabled, "trustStatus": trust});
    let hooks = json!([ours, {"command": "say done", "enabled": true, "trustStatus": "untrusted"}]);
    let listing = json!({"id": 2, "result": {"data": [{"hooks": hooks, "warnings": []}]}});
    let script = format!(
        r#"echo "$@" >>~/codex-calls
        while read -r line; do
          case $line in *hooks/list*) echo '{listing}' ;; *clientInfo*) echo '{{"id":1,"result":{{}}}}' ;; esac
        done"#
    );
    rig.program("codex", &script);
}

#[test]
fn passes_after_setup_and_touches_nothing_real() {
    let rig = installed();
    codex_reporting(&rig, "trusted", true);
    setup(&rig, &["--agent", "claude", "--agent", "codex", "--agent", "gemini", "--guard"]);
    let temporary = rig.home().join("tmp");
    fs::create_dir(&temporary).unwrap();

    // As if an agent ran it in a headless session.
    let call = rig.call(&["doctor"]).env("CLAUDE_CODE_SESSION_ATTENDED", "0").env("TMPDIR", &temporary);
    insta::assert_snapshot!("healthy", without_home(&rig, &call.ok()));
    assert_eq!(rig.read("codex-calls"), "app-server\n");
    assert!(rig.rows().is_empty() && rig.watcher().is_none());
    assert_eq!(fs::read_dir(temporary).unwrap().count(), 0);
}

#[test]
fn no_wired_host_fails_but_one_left_out_only_warns() {
    let rig = installed();
    assert_fails_with(&rig, &["found none of Claude Code", "pr-tracker setup"]);
    rig.write(CLAUDE, "{}");
    assert_fails_with(&rig, &["Claude Code: not wired", "fix: pr-tracker setup --agent claude"]);
    setup(&rig, &["--agent", "gemini"]);
    assert!(report(&rig, 0).contains("warn  Claude Code: not wired"));
}

#[test]
fn finds_broken_wiring_and_setup_mends_it() {
    let rig = wired("claude");
    type Damage = fn(&mut Value);
    let cases: [(Damage, &str); 5] = [
        (|hooks| hooks["PostToolUse"] = json!([]), "lacks the current hooks at PostToolUse"),
        (|hooks| hooks["PostToolUse"][0]["matcher"] = json!("Edit"), "lacks the current hooks at PostToolUse"),
        (|hooks| hooks["Stop"][0]["hooks"][1]["asyncRewake"] = json!(false), "at Stop (waiter)"),
        (|hooks| hooks["SubagentStop"] = hooks["SessionEnd"].clone(), "a hook too many at SubagentStop"),
        (|hooks| hooks["Stop"][0]["hooks"][0]["command"] = json!("/gone/pr-tracker hook"), "not an executable"),
    ];
    for (damage, expected) in cases {
        edit(&rig, CLAUDE, |settings| damage(&mut settings["hooks"]));
        assert_fails_with(&rig, &[expected, "fix: pr-tracker setup --agent claude"]);
        setup(&rig, &["--agent", "claude"]);
    }
    edit(&rig, CLAUDE, |settings| settings["hooks"]["Stop"][0]["hooks"][0]["timeout"] = json!(30));
    report(&rig, 0);
}

#[test]
fn finds_a_host_that_runs_no_hooks() {
    let rig = wired("claude");
    edit(&rig, CLAUDE, |settings| settings["disableAllHooks"] = json!(true));
    assert_fails_with(&rig, &["all hooks are turned off", "disableAllHooks"]);
    rig.write(CLAUDE, "{");
    assert_fails_with(&rig, &["cannot read ~/.claude/settings.json", "not valid JSON"]);

    let rig = wired("gemini");
    edit(&rig, GEMINI, |settings| settings["hooksConfig"] = json!({"enabled": false}));
    assert_fails_with(&rig, &["all hooks are turned off", "hooksConfig.enabled"]);
}

#[test]
fn the_test_event_goes_through_the_wired_executable() {
    let rig = wired("claude");
    fs::remove_file(installed_path(&rig)).unwrap();
    rig.program("pr-tracker", "echo 'bad CPU type' >&2; exit 126");
    assert_fails_with(&rig, &["the hook did not deliver it", "bad CPU type"]);
    rig.program("pr-tracker", &format!(r#"[ "$2" = wait ] || exec '{}' "$@""#, rig.executable().display()));
    assert_fails_with(&rig, &["the waiter did not wake"]);
}

#[test]
fn asks_codex_whether_it_trusts_the_hooks() {
    let rig = wired("codex");
    assert!(
        rig.read(CODEX).contains("--queue") && report(&rig, 0).contains("warn  Codex trust: `codex` is not on PATH")
    );
    for state in ["untrusted", "modified"] {
        codex_reporting(&rig, state, true);
        assert_fails_with(&rig, &["1 of 1 hooks are not trusted", "start `codex`"]);
    }
    codex_reporting(&rig, "trusted", false);
    assert_fails_with(&rig, &["1 of 1 hooks are turned off"]);
    rig.program("codex", "exit 2");
    assert!(report(&rig, 0).contains("warn  Codex trust: `codex app-server` did not list its hooks"));
}

#[test]
fn finds_a_service_that_is_not_loaded() {
    let rig = installed();
    rig.program("systemctl", "exit 0");
    setup(&rig, &["--agent", "gemini", "--service"]);
    assert!(report(&rig, 0).contains("pr-tracker-watch.service is loaded"));
    rig.program("systemctl", "exit 1");
    assert_fails_with(&rig, &["is not loaded", "fix: pr-tracker setup --service"]);
}

#[test]
fn finds_what_is_left_of_the_python_tool() {
    let rig = wired("gemini");
    rig.write("Library/LaunchAgents/homebrew.mxcl.pr-tracker.plist", "<string>refresh</string>");
    assert_fails_with(&rig, &["Python tool", "fix: brew services stop pr-tracker"]);
}

#[test]
fn finds_a_login_that_is_missing_refused_or_narrow() {
    let mut rig = wired("gemini");
    rig.set_env("GH_TOKEN", "github_pat_dummy");
    let narrow = report(&rig, 0);
    assert!(narrow.contains("warn  Login: octocat on github.com has a fine-grained token"), "{narrow}");
    assert!(!narrow.contains("github_pat_dummy"));
    rig.sim.post("config", json!({"tokens": ["another"]}));
    assert_fails_with(&rig, &["FAIL  Login", "gh auth login"]);
    rig.unset_env("GH_TOKEN");
    assert_fails_with(&rig, &["no token for github.com", "gh auth login"]);
}

#[test]
fn finds_settings_that_stop_the_news() {
    let mut rig = wired("gemini");
    rig.settings("refresh.enabled = false\n");
    assert_fails_with(&rig, &["fix: set refresh.enabled = true in ~/.config/pr-tracker/settings.toml"]);
    assert_eq!(rig.sim.count("requests"), 0);
    rig.settings("notify.post_tool_use = false\n");
    assert_fails_with(&rig, &["fix: set notify.post_tool_use = true"]);
    rig.settings("refresh.interval_seconds = 'soon'\n");
    assert_fails_with(&rig, &["FAIL  Settings", "interval_seconds"]);
    rig.settings("");
    rig.set_env("PR_TRACKER_DISABLE", "1");
    assert!(report(&rig, 0).contains("fix: unset PR_TRACKER_DISABLE"));
}

#[test]
fn finds_a_ledger_that_cannot_be_used_and_leaves_it() {
    let mut rig = wired("gemini");
    let ledger = rig.write(rig.state().join("prs.db"), "not a database ".repeat(100));
    assert_fails_with(&rig, &["FAIL  Ledger", "damaged", "move it aside"]);
    assert_eq!(rig.read(&ledger), "not a database ".repeat(100));
    rig.set_env("PR_TRACKER_STATE_DIR", ledger.join("inside"));
    assert_fails_with(&rig, &["cannot write to ~/.local/state/pr-tracker/prs.db"]);
}

#[test]
fn finds_open_pull_requests_that_nothing_refreshes() {
    let rig = wired("gemini");
    rig.settings("");
    rig.create(1, json!({}));
    assert_fails_with(&rig, &["nothing refreshes them", "fix: pr-tracker setup"]);
    rig.refresh();
    assert!(report(&rig, 0).contains("ok    Watcher: not in use; something else refreshed"));

    let watcher = rig.call(&["refresh", "--watch"]).spawn();
    eventually("the watcher", || rig.watcher().is_some());
    assert!(report(&rig, 0).contains(&format!("ok    Watcher: running, pid {}", watcher.id())));
}

#[test]
fn finds_a_repository_that_the_login_cannot_read() {
    let rig = wired("gemini");
    rig.settings("");
    rig.watch(1, json!({}));
    rig.sim.fault(json!({"kind": "saml", "repo": REPO}));
    rig.refresh();
    assert_fails_with(&rig, &["FAIL  Refresh: acme/web", "gh auth refresh"]);
}

#[test]
fn a_test_notification_is_sent_only_when_asked_for() {
    let rig = wired("claude");
    let notified = |code| rig.call(&["doctor", "--notify"]).output().exits(code).stdout;
    assert!(notified(1).contains("FAIL  Notification: the desktop notification failed"));
    for notifier in ["notify-send", "osascript"] {
        rig.program(notifier, r#"echo "$@" >>~/notified"#);
    }
    report(&rig, 0);
    assert_eq!(rig.read("notified"), "");
    assert!(notified(0).contains("ok    Notification: sent one to the desktop; if you saw none"));
    assert!(rig.read("notified").contains("This is a test"));
}

#[test]
fn a_keychain_prompt_that_nobody_answers_is_not_a_missing_login() {
    let mut rig = wired("claude");
    rig.unset_env("GH_TOKEN");
    rig.program("gh", "exec sleep 60");
    let failure = only_failure(&rig);
    assert!(failure.contains("keychain") && !failure.contains("gh auth login"), "{failure}");
}
