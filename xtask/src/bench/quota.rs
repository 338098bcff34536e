//! What a refresh that finds nothing new costs at GitHub, as the simulator counts it.

use std::path::Path;

use anyhow::{Result, ensure};
use pr_tracker_rig::{Rig, Value, json, running, url};

use super::measure::wall_time;
use super::report::{Figure, Unit};

const PRS_PER_REPO: u32 = 10;

pub(super) fn measure(executable: &Path) -> Result<Vec<Figure>> {
    let mut figures = Vec::new();
    for (prs, most_requests, most_points) in [(50, 2.0, 4.0), (1000, 20.0, 40.0)] {
        let rig = Rig::new(executable);
        track(&rig, prs)?;
        rig.sim.reset_stats();
        rig.refresh();
        for (counter, bar) in [("requests", most_requests), ("points", most_points)] {
            let name = format!("Quiet refresh of {prs} PRs, {counter}");
            figures.push(Figure::new(name, rig.sim.count(counter) as f64, bar, Unit::Count));
        }
    }
    Ok(figures)
}

/// Leaves `count` PRs in the ledger, each read in detail.
pub(super) fn track(rig: &Rig, count: u32) -> Result<()> {
    // The first reads are not the subject, and must not run into the simulator's limit.
    rig.sim.post("config", json!({"rateLimit": 1_000_000}));
    let places = (0..count).map(|index| (format!("acme/service-{}", index / PRS_PER_REPO), index % PRS_PER_REPO + 1));
    let (prs, urls): (Vec<Value>, String) = places
        .map(|(repo, number)| {
            let checks = [running("lint"), running("test")];
            let pr = json!({"repo": repo, "number": number, "title": "Fix", "checks": checks});
            (pr, url((repo.as_str(), number)) + "\n")
        })
        .unzip();
    rig.sim.post("prs", prs.into());
    rig.call(&["record", "--session", "bench", "--text", "-"]).stdin(urls).ok();
    // A commit is settled once a second refresh has seen it. These can outlast the patience of the rig's runner.
    for _ in 0..2 {
        wall_time(rig.command(rig.executable(), &["refresh", "--force"]), "")?;
    }
    let read = rig.rows().iter().filter(|row| row["title"] == "Fix").count();
    ensure!(read == count as usize, "only {read} of {count} PRs were read");
    Ok(())
}
