//! What a tick of the feedback queue costs at GitHub, as the simulator counts it.

use std::path::Path;

use anyhow::{Result, ensure};
use pr_tracker_rig::{Rig, Value, green, json};

use super::measure::wall_time;
use super::report::{Figure, Unit};

pub(super) fn measure(executable: &Path) -> Result<Vec<Figure>> {
    let rig = Rig::new(executable);
    let thread = |line| json!({"path": "a.rs", "line": line, "comments": [{"author": "ann", "body": "Please fix"}]});
    let threads: Value = (1..=100).map(thread).collect();
    for number in 1..=20 {
        rig.github(number, json!({"threads": threads, "checks": [green("test")]}));
    }
    wall_time(rig.command(rig.executable(), &["feedback", "tick", "--mine", "--session", "bench"]), "")?;
    let status = rig.call(&["feedback", "status", "--json", "--session", "bench"]).output().exits(0).json();
    ensure!(status["identities"] == 20 && status["failures"] == json!([]), "the tick did not read it all: {status}");
    let name = "Feedback tick on 20 PRs of 100 threads, requests";
    let figure = Figure::new(name, rig.sim.count("requests") as f64, 25.0, Unit::Count);
    Ok(vec![figure.detail(format!("{} points", rig.sim.count("points")))])
}
