//! What is particular to Python or Node, and the examples in their pages. `tests/contract` has what they share.

mod examples;
mod programs;

use std::path::{Path, PathBuf};

use pr_tracker_rig::{Rig, SESSION, eventually, json, red, url};

fn rig() -> Rig {
    Rig::new(env!("CARGO_BIN_EXE_pr-tracker"))
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

#[test]
fn the_python_suite_passes() {
    let suite = in_repository("tests/bindings/python/test_package.py");
    rig().python(&["-X", "dev", "-W", "error", suite.to_str().unwrap()]).output().exits(0);
}

#[test]
fn the_node_suite_passes() {
    let suite = in_repository("tests/bindings/node/package.test.cjs");
    // With one thread in the pool, anything that held it would stop all file access.
    rig().node(&["--expose-gc", suite.to_str().unwrap()]).env("UV_THREADPOOL_SIZE", "1").output().exits(0);
}

#[test]
fn a_pr_recorded_in_python_and_refreshed_by_the_command_is_delivered_in_node() {
    let rig = rig();
    rig.github(1, json!({"checks": [red("test")]}));
    rig.python(&["-c", &record_in_python()]).ok();
    rig.refresh();

    let deliver =
        "new (require('pr-tracker').Tracker)().claimHook(process.argv[1]).then(JSON.stringify).then(console.log)";
    let claim = rig.node(&["--eval", deliver, &json!({"session_id": SESSION}).to_string()]).output().json();
    assert!(claim["text"].as_str().unwrap().contains("checks failing on #1"), "{claim}");

    let acknowledge = "import json, sys, pr_tracker; pr_tracker.Tracker().acknowledge(json.load(sys.stdin))";
    rig.python(&["-c", acknowledge]).stdin(claim.to_string()).ok();
    assert_eq!(rig.call(&["log", "--json"]).output().json()["events"][0]["status"], "delivered");
}

#[test]
fn each_package_starts_the_watcher_from_its_own_executable() {
    let in_node = format!("new (require('pr-tracker').Tracker)().record('{}', {{session: '{SESSION}'}})", url(1));
    for is_python in [true, false] {
        let rig = rig();
        rig.settings("refresh.autostart = true");
        rig.github(1, json!({"checks": [red("test")]}));
        if is_python { rig.python(&["-c", &record_in_python()]) } else { rig.node(&["--eval", &in_node]) }.ok();
        eventually("the watcher reads the PR", || rig.queued().contains("checks failing on #1"));
    }
}

#[test]
fn each_package_wakes_codex_through_its_queue_and_claims_nothing() {
    let stop = json!({"session_id": SESSION, "hook_event_name": "Stop"}).to_string();
    let in_python = "import sys, pr_tracker; print(pr_tracker.Tracker().wait(sys.argv[1], queue=True))";
    let in_node = "new (require('pr-tracker').Tracker)().wait(process.argv[1], {queue: true}).then(console.log)";
    for (is_python, nothing) in [(true, "None"), (false, "null")] {
        let rig = rig();
        rig.program("codex", r#"echo "$1 $2 $3" >> "$HOME/calls""#);
        rig.watch(1, json!({}));
        rig.change(1, json!({"checks": [red("test")]}));
        let wait =
            if is_python { rig.python(&["-c", in_python, &stop]) } else { rig.node(&["--eval", in_node, &stop]) };
        assert_eq!(wait.ok().trim_end(), nothing);
        assert_eq!(rig.read("calls"), format!("queue --thread {SESSION}\n"));
        assert!(rig.queued().contains("checks failing on #1"));
    }
}

/// A watcher would inherit the tokens and settings that the caller has turned down.
#[test]
fn without_the_environment_no_package_takes_its_session_or_starts_a_watcher() {
    let in_python = "
import sys, pr_tracker
tracker = pr_tracker.Tracker(environment=False, state_dir=sys.argv[1], settings={'refresh': {'autostart': True}})
tracker.record(sys.argv[2], session='given')
tracker.start_watcher()
try:
    tracker.peek()
except pr_tracker.PrTrackerError as error:
    print(error.code)";
    let in_node = "
        const [, stateDir, url] = process.argv, settings = {refresh: {autostart: true}};
        const tracker = new (require('pr-tracker').Tracker)({environment: false, stateDir, settings});
        tracker.record(url, {session: 'given'}).then(() => tracker.startWatcher()).then(() => tracker.peek())
            .catch((error) => console.log(error.code));";
    for is_python in [true, false] {
        let rig = rig();
        let (state, url) = (rig.state().display().to_string(), url(1));
        let call = match is_python {
            true => rig.python(&["-c", in_python, &state, &url]),
            false => rig.node(&["--eval", in_node, &state, &url]),
        };
        let packaged = rig.home().join(if is_python { "python/bin" } else { "node_modules/pr-tracker/dist" });
        let spy = rig.program("spy", &format!("echo started >> '{}/calls'", rig.home().display()));
        std::fs::rename(spy, packaged.join("pr-tracker")).unwrap();
        assert_eq!(call.env("PR_TRACKER_SESSION_ID", SESSION).ok().trim_end(), "no_session");
        assert_eq!(rig.session("given").tracked(), [url]);
        assert!(!rig.home().join("calls").exists());
    }
}

fn record_in_python() -> String {
    format!("import pr_tracker; pr_tracker.Tracker().record('{}', session='{SESSION}')", url(1))
}
