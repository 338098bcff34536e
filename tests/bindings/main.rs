//! What is particular to Python or Node, and the examples in their pages. `tests/contract` has what they share.

mod examples;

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

fn record_in_python() -> String {
    format!("import pr_tracker; pr_tracker.Tracker().record('{}', session='{SESSION}')", url(1))
}
