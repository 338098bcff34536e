//! Finding the PRs of agents that have no hooks, by asking a model about their tmux panes.

mod classifier;
mod scanner;
mod tmux;

use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use pr_tracker_core::base::text::printable;
use pr_tracker_core::base::time::seconds;
use pr_tracker_core::settings::Settings;
use serde::Serialize;

use self::scanner::{Scanner, Step};
use crate::Tracker;
use crate::error::{Error, ErrorKind, Result};
use crate::report::PaneInfo;

/// The time between two looks at the panes.
const LOOK_PERIOD: Duration = Duration::from_secs(1);
const CANCEL_CHECKS_PER_LOOK: u32 = 10;
const EXAMPLE: &str = "claude -p --model haiku --tools '' --strict-mcp-config --no-session-persistence";

/// How to scan panes.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ScanPanesOptions {
    /// The tmux server's socket; by default the one that `tmux` finds by itself.
    pub socket: Option<PathBuf>,
    /// Ask about each changed screen now, whatever the limits. A watch ignores this.
    pub force: bool,
}

/// What a scan found. A failing classifier is no error: `problems` says why.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PaneScan {
    /// Every open pane.
    pub panes: Vec<PaneInfo>,
    /// The ids of the panes that the classifier was asked about.
    pub asked: Vec<String>,
    /// The ids of the panes whose screen is new, but is still changing or is held back by a limit.
    pub waiting: Vec<String>,
    /// One line for each thing that failed.
    pub problems: Vec<String>,
}

impl PaneScan {
    fn add(&mut self, step: Step) {
        self.waiting = [step.restless, step.held].concat();
        if let Some((pane, problem)) = step.asked {
            self.problems.extend(problem.map(|problem| format!("the classifier failed on pane {pane}: {problem}")));
            self.asked.push(pane);
        }
    }
}

impl Tracker {
    /// Asks `panes.classifier` about each pane whose screen has changed, within the limits in the settings.
    ///
    /// It waits for a screen that has only just changed to rest, but never for a limit to pass.
    ///
    /// # Errors
    ///
    /// If `panes.classifier` is not set, or tmux cannot be run.
    pub fn scan_panes(&self, options: &ScanPanesOptions, cancelled: &dyn Fn() -> bool) -> Result<PaneScan> {
        let settings = pane_settings(self)?;
        let (mut scanner, mut scan, mut patience_ends) = (Scanner::new(self, options), PaneScan::default(), None);
        while !cancelled() {
            let step = scanner.step(&settings, &scan.asked, cancelled)?;
            let (has_asked, is_restless) = (step.asked.is_some(), !step.restless.is_empty());
            let patience = seconds(settings.panes.rest_seconds) + LOOK_PERIOD * 3;
            let is_patient = Instant::now() < *patience_ends.get_or_insert_with(|| Instant::now() + patience);
            scan.add(step);
            match (has_asked, is_restless && is_patient) {
                (true, _) => {}
                (_, true) => pause(cancelled),
                _ => break,
            }
        }
        Ok(PaneScan { panes: scanner.own_panes()?, ..scan })
    }

    /// Keeps scanning until `cancelled` says so. `report` hears of the first look, each problem and each change of PRs.
    ///
    /// # Errors
    ///
    /// As [`Tracker::scan_panes`], at the first look. Later failures are reported as problems.
    pub fn watch_panes(
        &self,
        options: &ScanPanesOptions,
        cancelled: &dyn Fn() -> bool,
        report: &mut dyn FnMut(&PaneScan),
    ) -> Result<()> {
        let mut scanner = Scanner::new(self, &ScanPanesOptions { force: false, ..options.clone() });
        let (mut reported, mut failure) = (None::<Vec<PaneInfo>>, None);
        while !cancelled() {
            let mut scan = PaneScan::default();
            let outcome = pane_settings(self).and_then(|settings| {
                scan.add(scanner.step(&settings, &[], cancelled)?);
                scanner.own_panes()
            });
            match (outcome, &reported) {
                (Ok(panes), _) => (scan.panes, failure) = (panes, None),
                (Err(error), None) => return Err(error),
                (Err(error), Some(panes)) => {
                    let problem = Some(error.to_string());
                    scan.problems.extend(problem.clone().filter(|_| problem != failure));
                    (scan.panes, failure) = (panes.clone(), problem);
                }
            }
            let is_same = reported.as_ref().is_some_and(|panes| work(panes).eq(work(&scan.panes)));
            if (!is_same || !scan.problems.is_empty()) && !cancelled() {
                report(&scan);
            }
            if scan.asked.is_empty() {
                pause(cancelled);
            }
            reported = Some(scan.panes);
        }
        Ok(())
    }
}

fn pane_settings(tracker: &Tracker) -> Result<Settings> {
    let (settings, problems) = tracker.load_settings();
    if !settings.panes.classifier.is_empty() {
        return Ok(settings);
    }
    let file = tracker.settings_path().map_or("the settings".to_owned(), |path| printable(&path.to_string_lossy()));
    let mistakes: String =
        problems.iter().filter(|problem| problem.contains("panes")).map(|problem| format!("\n{problem}")).collect();
    Err(Error::new(
        ErrorKind::Disabled,
        format!(
            "reading panes is off until panes.classifier is set, because it sends your screens to a model.\n\
             Name a command that reads a prompt on stdin and prints the answer, in {file}:\n\n\
             [panes]\n\
             classifier = \"{EXAMPLE}\"\n\n\
             docs/guides/panes.md has commands for Codex and for a local model.{mistakes}"
        ),
    ))
}

/// The part of a listing that is worth reporting when it changes.
fn work(panes: &[PaneInfo]) -> impl Iterator<Item = impl PartialEq> {
    panes.iter().map(|pane| (&pane.id, &pane.prs))
}

fn pause(cancelled: &dyn Fn() -> bool) {
    for _ in (0..CANCEL_CHECKS_PER_LOOK).take_while(|_| !cancelled()) {
        thread::sleep(LOOK_PERIOD / CANCEL_CHECKS_PER_LOOK);
    }
}
