//! Measures the API cost of checking PRs, as the simulator counts it: with a refresh, and with `gh pr checks`.

use std::path::Path;
use std::thread;

use anyhow::{Context, Result, ensure};
use pr_tracker_rig::{Call, Rig};

use super::measure::Cost;
use super::report::{Comparison, Report, Unit, grouped};
use super::scene::{Scene, Scenes};
use crate::programs;

/// gh spends most of its time starting, so two run at once.
const GH_AT_ONCE: usize = 2;

pub(super) fn measure(scenes: &Scenes, report: &mut Report) -> Result<()> {
    let (fifty, [base, large]) = (Scene::new(scenes.rig(), 0, 10)?, scenes.sizes()?);
    let mut quiet = Vec::new();
    for (scene, bars) in [(&fifty, Some((2.0, 4.0))), (base, None), (large, Some((20.0, 40.0)))] {
        let cost = scene.refresh()?;
        if let Some((requests, points)) = bars {
            let name = |counter| format!("Quiet refresh of {} PRs, {counter}", grouped(scene.open.into()));
            report.figure(name("requests"), cost.requests as f64, Unit::Count).bar(requests);
            report.figure(name("points"), cost.points as f64, Unit::Count).bar(points);
        }
        quiet.push((scene, cost));
    }

    let program = programs::require("gh", "the GitHub CLI")?;
    let version = gh(&fifty.rig, &program, &["--version"]).ok();
    version.split(' ').nth(2).context("gh gave no version")?.clone_into(&mut report.gh_version);
    for (scene, quiet_refresh) in quiet {
        let gh = Cost::of(&scene.rig, || check_each(scene, &program))?;
        // gh exceeds the secondary limits here, which the rig would put down to the product.
        scene.rig.sim.reset_stats();
        report.comparisons.push(Comparison { prs: scene.open, first_read: scene.first_read, quiet_refresh, gh });
    }
    Ok(())
}

fn check_each(scene: &Scene, program: &Path) -> Result<()> {
    let check = |(repo, number): &(String, u32)| {
        // gh's exit status says whether the checks pass, so only its output shows that it fetched them.
        let output = gh(&scene.rig, program, &["pr", "checks", &number.to_string(), "--repo", repo]).output();
        ensure!(output.stdout.contains("build\tpass"), "gh did not list the checks of {repo}#{number}: {output}");
        Ok(())
    };
    let places = scene.places();
    thread::scope(|scope| {
        let shares = places.chunks(places.len().div_ceil(GH_AT_ONCE));
        let threads: Vec<_> = shares.map(|share| scope.spawn(|| share.iter().try_for_each(check))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("gh can be run"))
    })
}

/// gh speaks plain HTTP to `github.localhost`, so the simulator can be its proxy. Nothing is forwarded.
fn gh(rig: &Rig, program: &Path, args: &[&str]) -> Call {
    Call::new(rig.command(program, args))
        .env("GH_HOST", "github.localhost")
        .env("HTTP_PROXY", rig.sim.url())
        .env("HTTPS_PROXY", rig.sim.url())
        .env("GH_NO_UPDATE_NOTIFIER", "1")
        .env("GH_TELEMETRY", "false")
}
