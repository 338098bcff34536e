//! Runs the programs in `examples/`.

#[path = "../../examples/poller.rs"]
#[expect(dead_code, reason = "its `main` never ends")]
mod poller;

use std::fs;

use pr_tracker_rig::{Call, Rig, SESSION, TOKEN, eventually, green, json, red, sha, url};
use pr_tracker_sdk::{EventsOptions, Tracker};

use crate::{in_repository, rig};

/// Inside the repository, `pr-tracker` would name the repository's own package, so the example is copied out.
fn copy(rig: &Rig, name: &str) -> String {
    rig.write(name, fs::read(in_repository("examples").join(name)).unwrap()).display().to_string()
}

#[test]
fn the_orchestrator_hands_an_unattended_pr_to_one_agent() {
    let rig = rig();
    rig.settings("notify.desktop = false");
    rig.watch(1, json!({}));
    rig.agent().end();
    rig.change(1, json!({"checks": [red("test")]}));
    let agent = rig.program("agent", r#"echo "$PR_TRACKER_SESSION_ID $1" >> "$HOME/prompts""#);
    let mut orchestrator = rig.python(&[&copy(&rig, "orchestrator.py"), agent.to_str().unwrap()]).spawn();
    eventually("an agent starts", || {
        assert!(orchestrator.is_running(), "{}", orchestrator.stderr());
        rig.home().join("prompts").exists() && rig.read("prompts").ends_with('\n')
    });
    rig.change(1, json!({"state": "closed"}));
    eventually("the PR is done", || orchestrator.stdout().contains("nobody done"));
    assert!(orchestrator.stdout().contains("failed CI / test"));
    let prompts = rig.read("prompts");
    assert_eq!((prompts.lines().count(), prompts.contains(&url(1))), (1, true));
}

#[test]
fn the_adapter_records_and_wakes() {
    let rig = rig();
    rig.github(1, json!({}));
    let mut adapter = rig.node(&[&copy(&rig, "adapter.mjs"), SESSION]).interactive().spawn();
    adapter.send_line(&json!({"command": "gh pr create --fill", "output": url(1)}).to_string());
    adapter.send_line("{}");
    eventually("the PR is recorded", || rig.tracked() == [url(1)]);
    rig.change(1, json!({"checks": [red("test")]}));
    eventually("the agent is woken", || adapter.stdout().contains(r#""kinds":["checks_failed"],"startTurn":true"#));
}

#[test]
fn the_poller_prints_a_failure_once() {
    let rig = rig();
    rig.create(1, json!({"checks": [{"name": "test", "conclusion": "failure", "log": "##[error]boom"}]}));
    let tracker = Tracker::builder().state_dir(rig.state()).token(TOKEN).api_url(rig.sim.url()).build().unwrap();
    let (mut options, mut out) = (EventsOptions::default(), Vec::new());
    (0..2).for_each(|_| poller::poll(&tracker, &mut options, &mut out).unwrap());
    let out = String::from_utf8(out).unwrap();
    assert!(out.starts_with("acme/web#1: CI / test failed: ") && out.lines().count() == 1, "{out}");
}

#[test]
fn the_script_merges_only_what_is_ready() {
    let rig = rig();
    rig.program("gh", r#"echo "$@""#);
    rig.program("jq", &format!(r#"PATH='{}' exec jq "$@""#, std::env::var("PATH").unwrap()));
    rig.program("pr-tracker", &format!(r#"exec '{}' "$@""#, rig.executable().display()));
    let script = || Call::new(rig.command("sh", &[&copy(&rig, "merge-when-ready.sh"), &url(1)])).output();
    rig.github(1, json!({"checks": [red("test")]}));
    assert!(script().exits(3).stderr.contains("CI / test failing"));
    rig.github(1, json!({"sha": sha("fix"), "checks": [green("test")]}));
    assert_eq!(script().exits(0).stdout, format!("pr merge {} --squash --match-head-commit {}\n", url(1), sha("fix")));
}
