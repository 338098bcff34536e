//! The dashboard with a large ledger, and `panes` with many idle panes.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use pr_tracker_rig::{Rig, eventually, json};

use super::measure::{median, milliseconds, peak_megabytes_so_far};
use super::quota::track;
use super::report::{Figure, Unit};
use crate::programs;

const PRS: u32 = 1000;
const REQUESTS: usize = 41;
const CHANGES: usize = 6;
const PANES: usize = 50;
const IDLE_WINDOW: Duration = Duration::from_secs(10);

pub(super) fn measure(executable: &Path) -> Result<Vec<Figure>> {
    programs::prepare_terminal_and_browser()?;
    let mut figures = serve(&Rig::new(executable))?;
    figures.push(idle_panes(&Rig::new(executable))?);
    Ok(figures)
}

fn serve(rig: &Rig) -> Result<Vec<Figure>> {
    track(rig, PRS)?;
    let server = rig.serve(&[]);
    ensure!(server.get("/api/state")["prs"].as_array().map(Vec::len) == Some(PRS as usize), "PRs are missing");
    let state =
        median((0..REQUESTS).map(|_| time(|| assert_eq!(server.ask("GET /api/state", &[]).status, 200))).collect());

    let mut browser = rig.browser();
    browser.open(&server.link);
    browser.expect("document.querySelectorAll('.card').length", json!(PRS));
    // Pausing all news changes every card at once, which is the most that the page can have to draw.
    let changes = [("pause", PRS), ("unpause", 0)].into_iter().cycle().take(CHANGES).map(|(command, paused)| {
        rig.cli(&[command]);
        let badges =
            "[...document.querySelectorAll('.badges li')].filter((each) => each.textContent === 'paused').length";
        time(|| browser.expect(badges, json!(paused)))
    });
    let slowest = changes.max().unwrap_or_default();
    let memory = peak_megabytes_so_far(server.process.id())?;
    Ok(vec![
        Figure::new(format!("`/api/state` with {PRS} PRs"), milliseconds(state), 50.0, Unit::Milliseconds),
        Figure::new(format!("A change to {PRS} PRs, ledger to page"), slowest.as_secs_f64(), 2.0, Unit::Seconds),
        Figure::new(format!("`serve` with {PRS} PRs, peak memory"), memory, 50.0, Unit::Megabytes),
    ])
}

/// With every limit off, only a screen's being unchanged holds the classifier back.
fn idle_panes(rig: &Rig) -> Result<Figure> {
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
    Ok(Figure::new(format!("{PANES} unchanged panes, classifier calls"), calls as f64, 0.0, Unit::Count))
}

fn time(work: impl FnOnce()) -> Duration {
    let started = Instant::now();
    work();
    started.elapsed()
}
