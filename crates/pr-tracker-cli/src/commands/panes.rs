//! `pr-tracker panes`.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::Ordering;

use pr_tracker_sdk::internal::printable;
use pr_tracker_sdk::{PaneInfo, PaneScan, ScanPanesOptions};

use super::tracker;
use crate::failure::Failure;
use crate::os::signals;
use crate::output::{BOLD, DIM, paint, say, say_json, warn};

/// Ask a model which pull requests each tmux pane is working on, for agents without hooks
#[derive(clap::Args)]
#[command(after_help = "\
It is off until panes.classifier is set. It exits 0 when the classifier fails, and says why.

Examples:
  pr-tracker panes
  pr-tracker panes --watch
  pr-tracker panes --force --json")]
pub(crate) struct Args {
    /// Keep scanning, and print the panes again when their pull requests change
    #[arg(long)]
    watch: bool,
    /// Ask about each changed screen now, whatever the limits
    #[arg(long, conflicts_with = "watch")]
    force: bool,
    /// The tmux server's socket [default: the one that tmux finds]
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let (tracker, mut options) = (tracker()?, ScanPanesOptions::default());
    (options.socket, options.force) = (args.socket, args.force);
    // The classifier has a process group of its own, which a signal to ours would leave running.
    let stop = signals::stop_flag().map_err(|error| Failure::Message(format!("cannot handle signals: {error}")))?;
    let cancelled = || stop.load(Ordering::Relaxed);
    if !args.watch {
        print(&tracker.scan_panes(&options, &cancelled)?, args.json)?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut printed = Ok(());
    tracker.watch_panes(&options, &cancelled, &mut |scan| {
        printed = print(scan, args.json).and_then(|()| if args.json { Ok(()) } else { say("") });
        stop.fetch_or(printed.is_err(), Ordering::Relaxed);
    })?;
    Ok(printed.map(|()| ExitCode::SUCCESS)?)
}

fn print(scan: &PaneScan, json: bool) -> io::Result<()> {
    scan.problems.iter().for_each(warn);
    if json {
        return say_json(scan);
    } else if scan.panes.is_empty() {
        return say("No tmux panes. For a server on another socket, pass --socket PATH.");
    }
    let cells = |pane: &PaneInfo| [&pane.id, &pane.cwd, &pane.title].map(|cell| printable(cell));
    let width = |column: usize| scan.panes.iter().map(|pane| cells(pane)[column].chars().count()).max().unwrap_or(0);
    let [id_width, cwd_width, title_width] = [0, 1, 2].map(|column| width(column).min(48));
    scan.panes.iter().try_for_each(|pane| {
        let [id, cwd, title] = cells(pane);
        let mut found: Vec<String> = pane.prs.iter().map(|found| paint(BOLD, &found.pr)).collect();
        if scan.waiting.contains(&pane.id) {
            found.push(paint(DIM, "(its new screen has not been read yet)"));
        } else if found.is_empty() {
            found.push(paint(DIM, if pane.session_id.is_some() { "(has hooks)" } else { "-" }));
        }
        say(format_args!("{id:id_width$}  {cwd:cwd_width$}  {title:title_width$}  {}", found.join(" ")))
    })
}
