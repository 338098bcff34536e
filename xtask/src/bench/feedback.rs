//! What a tick of the feedback queue costs at GitHub, as the simulator counts it.

use anyhow::{Result, ensure};
use pr_tracker_rig::{Rig, Value, green, json, red};

use super::measure::{Cost, timed};
use super::report::{Report, Unit};
use super::scene::Scenes;

const PRS: u32 = 20;

pub(super) fn measure(scenes: &Scenes, report: &mut Report) -> Result<()> {
    for (colour, check) in [("green", green("test")), ("red", red("test"))] {
        let cost = first_tick(&scenes.rig(), &check)?;
        let name = format!("Feedback tick on {PRS} {colour} PRs of 100 threads, requests");
        report.figure(name, cost.requests as f64, Unit::Count).bar(25.0).detail(format!("{} points", cost.points));
    }
    Ok(())
}

/// The cost of the first tick. Each PR is in a repository of its own, so that they share as few requests as possible.
fn first_tick(rig: &Rig, check: &Value) -> Result<Cost> {
    let thread = |line| json!({"path": "a.rs", "line": line, "comments": [{"author": "ann", "body": "Please fix"}]});
    let threads: Value = (1..=100).map(thread).collect();
    for repo in 0..PRS {
        rig.github((format!("acme/service-{repo}").as_str(), 1), json!({"threads": threads, "checks": [check]}));
    }
    let tick = rig.command(rig.executable(), &["feedback", "tick", "--mine", "--session", "bench"]);
    let cost = Cost::of(rig, || timed(tick, "").map(drop))?;
    let status = rig.call(&["feedback", "status", "--json", "--session", "bench"]).output().exits(0).json();
    ensure!(status["identities"] == 20 && status["failures"] == json!([]), "the tick did not read it all: {status}");
    Ok(cost)
}
