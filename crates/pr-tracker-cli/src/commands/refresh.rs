//! `pr-tracker refresh`.

use std::os::unix::process::CommandExt;
use std::process::{self, Command, ExitCode};
use std::{panic, thread};

use pr_tracker_sdk::{RefreshOptions, Tracker, WatchEnd};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::signal_name;

use super::{executable, tracker};
use crate::failure::Failure;
use crate::output::{say, warn};

/// Read the pull requests that are due from GitHub, and queue their news
#[derive(clap::Args)]
#[command(after_help = "\
It exits 0 when GitHub fails; `pr-tracker status` says why.

Examples:
  pr-tracker refresh            From cron, every minute
  pr-tracker refresh --force
  pr-tracker refresh --watch")]
pub(crate) struct Args {
    /// Read all open pull requests now
    #[arg(long)]
    force: bool,
    /// Keep refreshing until there has been no open pull request for ten minutes
    #[arg(long, conflicts_with = "force")]
    watch: bool,
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let tracker = tracker()?;
    if args.watch {
        return watch(&tracker);
    }
    let mut options = RefreshOptions::default();
    options.force = args.force;
    let done = tracker.refresh(&options)?;
    // Without --force this is cron's, and anything printed becomes mail.
    if args.force && !tracker.settings().refresh.enabled {
        warn("refresh.enabled is off, so GitHub was not asked");
    } else if args.force && done.failed > 0 {
        warn(format_args!("{} pull request(s) could not be read; `pr-tracker status` says why", done.failed));
    }
    Ok(ExitCode::SUCCESS)
}

fn watch(tracker: &Tracker) -> Result<ExitCode, Failure> {
    log_sudden_exits(tracker)?;
    match tracker.watch(&|| false)? {
        WatchEnd::AlreadyRunning => say(WatchEnd::AlreadyRunning.reason())?,
        WatchEnd::Upgraded => {
            if let Some(error) = executable().map(|path| Command::new(path).args(["refresh", "--watch"]).exec()) {
                tracker.write_log(&format!("could not start the new executable: {error}"));
            }
        }
        _ => {}
    }
    Ok(ExitCode::SUCCESS)
}

/// The ledger is safe whenever the process ends, so a signal need not wait for a request to finish.
fn log_sudden_exits(tracker: &Tracker) -> Result<(), Failure> {
    let signals = Signals::new([SIGTERM, SIGINT, SIGHUP]);
    let mut signals = signals.map_err(|error| Failure::Message(format!("cannot handle signals: {error}")))?;
    let (on_signal, on_panic) = (tracker.clone(), tracker.clone());
    thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            on_signal.write_log(&format!("watcher exits: it got the signal {}", signal_name(signal).unwrap_or("?")));
            process::exit(0);
        }
    });
    panic::set_hook(Box::new(move |panic| {
        on_panic.write_log(&format!("watcher exits: it {panic}"));
        process::exit(101);
    }));
    Ok(())
}
