//! `pr-tracker refresh`.

use std::panic;
use std::process::{self, Command, ExitCode};

use pr_tracker_sdk::{RefreshOptions, Tracker, WatchEnd};

use super::{executable, tracker};
use crate::failure::Failure;
use crate::os::process::exec;
use crate::os::signals;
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
    // Without --force, cron may be the caller, and would mail anything printed.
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
            if let Some(error) = executable().map(|path| exec(Command::new(path).args(["refresh", "--watch"]))) {
                tracker.write_log(&format!("could not start the new executable: {error}"));
            }
        }
        _ => {}
    }
    Ok(ExitCode::SUCCESS)
}

/// Logs a signal or a panic, and exits at once. The ledger is safe whenever the process ends, so no request need
/// finish.
fn log_sudden_exits(tracker: &Tracker) -> Result<(), Failure> {
    let (on_signal, on_panic) = (tracker.clone(), tracker.clone());
    let handled = signals::on_stop(move |signal| {
        on_signal.write_log(&format!("watcher exits: it got the signal {signal}"));
        process::exit(0);
    });
    handled.map_err(|error| Failure::Message(format!("cannot handle signals: {error}")))?;
    panic::set_hook(Box::new(move |panic| {
        on_panic.write_log(&format!("watcher exits: it {panic}"));
        process::exit(101);
    }));
    Ok(())
}
