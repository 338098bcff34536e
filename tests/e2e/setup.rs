//! `setup`: what it wires, and the care that it takes of files that are not its own.

mod files;
mod leftovers;
mod service;
mod tools;

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use crate::support::{TextChecks, eventually};
use pr_tracker_rig::{Call, Rig, Value, json, url};
use rustix::pty::{self, OpenptFlags};

pub(crate) const CLAUDE: &str = ".claude/settings.json";
pub(crate) const CODEX: &str = ".codex/hooks.json";
pub(crate) const GEMINI: &str = ".gemini/settings.json";
const SETTINGS: &str = ".config/pr-tracker/settings.toml";

/// A machine with the executable installed as a link on PATH, and no agent.
pub(crate) fn installed() -> Rig {
    let rig = Rig::new(env!("CARGO_BIN_EXE_pr-tracker"));
    symlink(rig.executable(), installed_path(&rig)).unwrap();
    rig
}

pub(crate) fn installed_path(rig: &Rig) -> PathBuf {
    rig.home().join("bin/pr-tracker")
}

pub(crate) fn setup(rig: &Rig, args: &[&str]) -> String {
    rig.cli(&[&["setup", "--yes"], args].concat())
}

pub(crate) fn parsed(rig: &Rig, file: &str) -> Value {
    serde_json::from_str(&rig.read(file)).unwrap()
}

pub(crate) fn without_home(rig: &Rig, text: &str) -> String {
    text.replace(rig.home().to_str().unwrap(), "/home/me")
}

/// The commands at one event, in order.
fn commands(rig: &Rig, file: &str, event: &str) -> Vec<String> {
    let groups = parsed(rig, file)["hooks"][event].as_array().cloned().unwrap_or_default();
    let handlers = groups.iter().flat_map(|group| group["hooks"].as_array().unwrap());
    handlers.map(|handler| without_home(rig, handler["command"].as_str().unwrap())).collect()
}

/// Every file and folder at home with its content, but for the stand-ins and pr-tracker's own state.
fn tree(rig: &Rig) -> Vec<(PathBuf, Vec<u8>)> {
    fn walk(path: &Path, found: &mut Vec<(PathBuf, Vec<u8>)>) {
        if !path.ends_with("bin") && !path.ends_with(".local") {
            found.push((path.to_owned(), fs::read(path).unwrap_or_default()));
            fs::read_dir(path).into_iter().flatten().for_each(|entry| walk(&entry.unwrap().path(), found));
        }
    }
    let mut found = Vec::new();
    walk(rig.home(), &mut found);
    found.sort();
    found
}

#[test]
fn finds_hosts_by_program_or_folder_and_shows_the_change() {
    let rig = installed();
    rig.program("claude", "exit 1");
    rig.write(".codex/config.toml", "");
    insta::assert_snapshot!("first_run", without_home(&rig, &setup(&rig, &[])));
    assert!(!rig.home().join(".gemini").exists());
}

#[test]
fn claude_code_gets_a_waiter_wherever_a_turn_may_go_on_with_no_stop() {
    let rig = installed();
    setup(&rig, &["--agent", "claude"]);
    let exe = installed_path(&rig).display().to_string();
    let hook = json!({"type": "command", "command": format!("{exe} hook --agent claude"), "timeout": 10});
    let waiter = json!({
        "type": "command", "command": format!("{exe} hook wait --strict --agent claude --for 604500"), "timeout": 604800,
        "asyncRewake": true, "rewakeMessage": "News from pr-tracker:", "rewakeSummary": "Pull request update",
    });
    let (plain, waiting) = (json!([{"hooks": [hook]}]), json!([{"hooks": [hook, waiter]}]));
    let expected = json!({"hooks": {
        "SessionStart": waiting, "UserPromptSubmit": waiting, "PostToolUse": waiting, "PostToolUseFailure": waiting,
        "Stop": waiting, "StopFailure": plain, "SessionEnd": plain,
    }});
    assert_eq!(parsed(&rig, CLAUDE)["hooks"], expected["hooks"]);
    assert_eq!(rig.read(SETTINGS), "[refresh]\nautostart = true\n\n[notify]\nbriefing = true\n");
}

#[test]
fn codex_and_gemini_get_only_what_they_understand() {
    let rig = installed();
    setup(&rig, &["--agent", "codex", "--agent", "gemini"]);
    let codex = parsed(&rig, CODEX);
    assert_eq!(codex["hooks"]["Stop"][0]["hooks"][1]["async"], true);
    assert_eq!(codex["hooks"]["SessionEnd"][0]["hooks"][0]["timeout"], 3);
    assert!(!rig.read(CODEX).contains("asyncRewake") && !rig.read(CODEX).contains("PostToolUseFailure"));

    let hook = json!([{"hooks": [{
        "type": "command", "command": format!("{} hook --agent gemini", installed_path(&rig).display()), "timeout": 10000,
    }]}]);
    let expected =
        json!({"SessionStart": hook, "SessionEnd": hook, "BeforeAgent": hook, "AfterTool": hook, "AfterAgent": hook});
    assert_eq!(parsed(&rig, GEMINI)["hooks"], expected);
}

#[test]
fn the_guard_is_asked_for_once_and_stays() {
    let rig = installed();
    setup(&rig, &["--agent", "claude", "--agent", "codex", "--agent", "gemini", "--guard"]);
    assert!(setup(&rig, &[]).contains("Nothing to change"));
    for (agent, file, event, tool) in [
        ("claude", CLAUDE, "PreToolUse", "Bash"),
        ("codex", CODEX, "PreToolUse", "Bash"),
        ("gemini", GEMINI, "BeforeTool", "run_shell_command"),
    ] {
        assert_eq!(commands(&rig, file, event), [format!("/home/me/bin/pr-tracker hook guard --agent {agent}")]);
        assert_eq!(parsed(&rig, file)["hooks"][event][0]["matcher"], tool);
    }
}

#[test]
fn follows_each_hosts_variable_and_ignores_an_empty_one() {
    let mut rig = installed();
    rig.set_env("CLAUDE_CONFIG_DIR", rig.home().join("work/claude"));
    rig.set_env("GEMINI_CLI_HOME", rig.home().join("work"));
    rig.set_env("CODEX_HOME", "");
    setup(&rig, &["--agent", "claude", "--agent", "codex", "--agent", "gemini"]);
    rig.set_env("CODEX_HOME", rig.home().join("work/codex"));
    setup(&rig, &["--agent", "codex"]);
    for file in ["work/claude/settings.json", "work/.gemini/settings.json", CODEX, "work/codex/hooks.json"] {
        assert!(rig.read(file).contains("pr-tracker hook"), "{file}");
    }
    assert!(!rig.home().join(".claude").exists());
}

#[test]
fn the_wired_command_runs_from_an_awkward_folder() {
    let rig = Rig::new(env!("CARGO_BIN_EXE_pr-tracker"));
    rig.settings("refresh.enabled = false\n");
    let link = rig.write("it's $HOME; `x` \"ü\"/keep", "").with_file_name("pr-tracker");
    symlink(rig.executable(), &link).unwrap();
    let setup = || Call::new(rig.command(&link, &["setup", "--agent", "claude", "--yes"])).ok();
    setup();
    assert!(setup().contains("Nothing to change"));

    let command = parsed(&rig, CLAUDE)["hooks"]["PostToolUse"][0]["hooks"][0]["command"].as_str().unwrap().to_owned();
    assert!(command.contains("ü"), "{command}");
    let call = json!({"tool_name": "Bash", "tool_input": {"command": "gh pr create"}, "tool_response": url(1)});
    Call::new(rig.command("sh", &["-c", &command])).stdin(rig.agent().payload("PostToolUse", call).to_string()).ok();
    assert_eq!(rig.tracked(), [url(1)]);
}

#[test]
fn changes_nothing_in_a_dry_run_or_with_nobody_to_ask() {
    let rig = installed();
    rig.write(CLAUDE, "{}");
    let before = tree(&rig);
    assert!(setup(&rig, &["--dry-run"]).contains("+ PostToolUse"));
    let refused = rig.call(&["setup"]).stdin("y\n").output().exits(1);
    assert_eq!(refused.stderr, "pr-tracker: there is no terminal to ask on; pass --yes to make these changes\n");
    assert_eq!(tree(&rig), before);
    assert!(!rig.state().exists());
}

/// Runs `setup` on a terminal, and calls `meanwhile` while the question is open. Returns the exit code.
fn answer(rig: &Rig, reply: &str, meanwhile: impl FnOnce()) -> Option<i32> {
    let keyboard = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    pty::grantpt(&keyboard).unwrap();
    pty::unlockpt(&keyboard).unwrap();
    let flags = rustix::fs::OFlags::RDWR | rustix::fs::OFlags::NOCTTY;
    let terminal = rustix::fs::open(pty::ptsname(&keyboard, []).unwrap(), flags, rustix::fs::Mode::empty()).unwrap();
    let questions = File::create(rig.home().join("stderr")).unwrap();
    let mut command = rig.command(rig.executable(), &["setup"]);
    let mut child = command.stdin(terminal).stdout(Stdio::null()).stderr(questions).spawn().unwrap();
    pr_tracker_rig::eventually("the question", || rig.read("stderr").contains("[y/N]"));
    meanwhile();
    let mut keyboard = File::from(keyboard);
    keyboard.write_all(reply.as_bytes()).unwrap();
    child.wait().unwrap().code()
}

#[test]
fn asks_on_a_terminal() {
    let rig = installed();
    rig.write(CLAUDE, "{}");
    assert_eq!(answer(&rig, "\n", || ()), Some(0));
    assert_eq!(rig.read(CLAUDE), "{}");
    assert_eq!(answer(&rig, "y\n", || ()), Some(0));
    assert_eq!(commands(&rig, CLAUDE, "Stop").len(), 2);
}

#[test]
fn keeps_an_edit_made_while_it_was_asking() {
    let rig = installed();
    rig.write(CLAUDE, "{}");
    assert_eq!(answer(&rig, "y\n", || drop(rig.write(CLAUDE, r#"{"model": "opus"}"#))), Some(1));
    assert_eq!(rig.read(CLAUDE), r#"{"model": "opus"}"#);
    assert!(rig.read("stderr").contains("it changed while setup was waiting"));
}

#[test]
fn says_what_to_do_with_no_host_or_an_unknown_one() {
    let rig = installed();
    let none = rig.call(&["setup", "--yes"]).output().exits(1);
    assert!(none.stderr.contains("pr-tracker setup --agent claude"), "{none}");
    let unknown = rig.call(&["setup", "--yes", "--agent", "clod"]).output();
    assert!(unknown.code != Some(0) && unknown.stderr.contains("claude, codex, gemini"), "{unknown}");
    assert_eq!(setup(&rig, &["--remove"]), "Nothing to remove.\n");
    assert_eq!(tree(&rig).len(), 1);
}

#[test]
fn autostart_stays_until_the_last_host_is_removed() {
    let rig = installed();
    let settings = "# mine\n[refresh]\nautostart = false # for now\n";
    rig.settings(settings);
    setup(&rig, &["--agent", "claude", "--agent", "codex"]);
    setup(&rig, &["--remove", "--agent", "claude"]);
    assert_eq!(rig.read(SETTINGS), settings.replace("false", "true") + "\n[notify]\nbriefing = true\n");
    assert_eq!((rig.read(CLAUDE).as_str(), commands(&rig, CODEX, "Stop").len()), ("", 2));
    setup(&rig, &["--remove", "--agent", "codex"]);
    assert_eq!(rig.read(SETTINGS), settings);
}

#[test]
fn removal_ends_the_watcher() {
    let rig = installed();
    setup(&rig, &["--agent", "claude"]);
    rig.create(1, json!({}));
    eventually("the watcher has read the PR", || rig.rows().iter().all(|row| row["title"].is_string()));
    setup(&rig, &["--remove"]);
    eventually("the watcher ends", || rig.watcher().is_none());
    rig.read(rig.state().join("pr-tracker.log")).has("watcher exits: refresh.autostart was turned off");
}

#[test]
fn autostart_that_the_user_turned_on_is_theirs() {
    let rig = installed();
    rig.settings("refresh.autostart = true\n");
    setup(&rig, &["--agent", "claude"]);
    setup(&rig, &["--remove"]);
    assert_eq!(rig.read(SETTINGS), "refresh.autostart = true\n");
}
