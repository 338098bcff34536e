//! Measures the dashboard with a large ledger, and `panes` with many idle panes.

use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use pr_tracker_rig::{Rig, eventually, json};

use super::measure::{median, milliseconds, peak_megabytes_so_far, time};
use super::report::{Report, Unit};
use super::scene::Scenes;
use crate::programs;

const PRS: u32 = 1000;
const REQUESTS: usize = 41;
const CHANGES: usize = 6;
const PANES: usize = 50;
const IDLE_WINDOW: Duration = Duration::from_secs(10);

pub(super) fn measure(scenes: &Scenes, report: &mut Report) -> Result<()> {
    programs::prepare_terminal_and_browser()?;
    serve(&scenes.crowds()?[0].rig, report)?;
    idle_panes(&scenes.rig(), report)
}

fn serve(rig: &Rig, report: &mut Report) -> Result<()> {
    let server = rig.serve(&[]);
    ensure!(server.get("/api/state")["prs"].as_array().map(Vec::len) == Some(PRS as usize), "PRs are missing");
    let state =
        median((0..REQUESTS).map(|_| time(|| assert_eq!(server.ask("GET /api/state", &[]).status, 200))).collect());
    report.figure("`/api/state` with 1,000 PRs", milliseconds(state), Unit::Milliseconds).bar(50.0);

    let mut browser = rig.browser();
    browser.open(&server.link);
    browser.expect("document.querySelectorAll('.card').length", json!(PRS));
    // Pausing all news changes every card at once, which is the most that the page can have to draw.
    let changes = [("pause", PRS), ("unpause", 0)].into_iter().cycle().take(CHANGES).map(|(command, paused)| {
        rig.cli(&[command]);
        let moves = "[...document.querySelectorAll('.move b')].filter((each) => each.textContent === 'paused').length";
        time(|| browser.expect(moves, json!(paused)))
    });
    let slowest = changes.max().unwrap_or_default();
    let memory = peak_megabytes_so_far(server.process.id())?;
    report.figure("A change to 1,000 PRs, ledger to page", slowest.as_secs_f64(), Unit::Seconds).bar(2.0);
    report.figure("`serve` with 1,000 PRs, peak memory", memory, Unit::Megabytes).bar(50.0);
    Ok(())
}

/// Measures idle panes with every rate limit off, so that only an unchanged screen keeps the classifier from running.
fn idle_panes(rig: &Rig, report: &mut Report) -> Result<()> {
    rig.classifier(r#"echo '{"working_prs": []}'"#, None);
    let tmux = rig.screens();
    for pane in 0..PANES {
        tmux.pane(rig.home(), &format!("pane {pane}"));
    }
    let mut watch = rig.call(&["panes", "--watch"]).spawn();
    eventually("each pane has been read once", || rig.prompts().len() >= PANES);
    thread::sleep(IDLE_WINDOW);
    rig.cli(&["panes"]);
    ensure!(watch.is_running(), "the watch ended early: {}", watch.stderr());
    let calls = rig.prompts().len() - PANES;
    report.figure(format!("{PANES} unchanged panes, classifier calls"), calls as f64, Unit::Count).bar(0.0);
    Ok(())
}
