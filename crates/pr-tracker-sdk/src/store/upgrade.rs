//! Replacing the processes of the earlier version, once this process has upgraded the ledger's format.

use std::time::Duration;

use crate::Tracker;
use crate::ledger::{Ledger, Upgrade};
use crate::os::files::retry_for;
use crate::os::process;
use crate::tracker::background::{WATCH, start_in_background};

/// How long the earlier version's processes get to exit. A hook may be waiting on this.
const EXIT_WAIT: Duration = Duration::from_secs(1);

/// Ends the earlier version's watcher, which would hold its locks for ten minutes and poll nothing. Then, unless this
/// process is about to watch, starts one that tells the person of the sessions that were cut off.
pub(super) fn replace_earlier_version(tracker: &Tracker, ledger: &Ledger, upgrade: &Upgrade, will_watch: bool) {
    tracker.write_log(&format!("upgraded the ledger from format {}", upgrade.from));
    // A watcher inside another program is left to give up by itself, since a signal would end that whole program.
    let watcher = upgrade.watcher.as_ref().filter(|watcher| process::has_arguments(watcher.pid, WATCH));
    watcher.inspect(|watcher| process::terminate(watcher));
    let cut_off = ledger.cut_off().unwrap_or_default();
    // A new waiter would create the signal file again, perhaps before the earlier one has seen that it was gone.
    let exiting =
        || cut_off.iter().filter(|listener| listener.is_hook).map(|listener| &listener.process).chain(watcher);
    let _ = retry_for(EXIT_WAIT, || if exiting().any(process::is_running) { Err(()) } else { Ok(()) });

    if will_watch {
        return;
    }
    if watcher.is_some() {
        start_in_background(tracker, &WATCH);
    } else if !cut_off.is_empty() {
        // Without autostart no watcher is wanted, and a single refresh sends the alerts.
        let refresh = tracker.settings().refresh;
        start_in_background(tracker, if refresh.autostart && refresh.enabled { &WATCH } else { &["refresh"] });
    }
}
