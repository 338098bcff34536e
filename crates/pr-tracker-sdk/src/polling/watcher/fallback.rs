//! Refreshing in a process that is not the watcher, while there is none.

use std::thread;
use std::time::Duration;

use pr_tracker_core::base::time::Timestamp;

use super::running_watcher;
use super::{ALERT_PERIOD, POLL, Watcher};
use crate::Tracker;
use crate::error::Result;
use crate::ledger::Ledger;
use crate::os::files::stamp;
use crate::os::process;
use crate::polling::refresh::try_refresh_lock;
use crate::store::open_ledger;

/// How often to see whether a watcher that has the work is still there.
const WATCHER_CHECK: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_secs(10);

/// Whether a session's MCP server has anything to refresh. A closed PR is still read for a day, in case it is reopened.
pub(crate) fn wants_fallback_polling(tracker: &Tracker, ledger: &Ledger, session: &str) -> Result<bool> {
    Ok(ledger.has_work(session, tracker.now())? || ledger.followed_prs(session)?.iter().any(|row| row.due_at.is_some()))
}

/// The process id of an MCP server that refreshes when no watcher does.
pub(crate) fn polling_server(tracker: &Tracker, ledger: &Ledger) -> Result<Option<u32>> {
    for session in ledger.sessions()? {
        if let Some(server) = session.servers.iter().find(|server| process::is_running(server))
            && wants_fallback_polling(tracker, ledger, &session.id)?
        {
            return Ok(Some(server.pid));
        }
    }
    Ok(None)
}

/// Does the watcher's rounds while `is_wanted` and none runs. It holds the refresh lock for one round at a time,
/// and never the watcher's own, so a watcher can always start and take the work over.
pub(crate) fn poll_as_fallback(
    tracker: &Tracker,
    is_wanted: &dyn Fn(&Ledger) -> Result<bool>,
    cancelled: &dyn Fn() -> bool,
) {
    let never = Timestamp::default();
    let mut watcher = Watcher::new(tracker);
    let stamps = || (stamp(&tracker.ledger_path()), tracker.settings_path().and_then(|path| stamp(&path)));
    let (mut seen, mut next_round, mut last_round, mut is_failing) = ((None, None), never, never, false);
    while !cancelled() {
        let (now, files) = (tracker.now(), stamps());
        if files != seen && !is_failing || now >= next_round || now < last_round {
            (seen, last_round) = (files, now);
            let result = watcher.cover(is_wanted);
            if let (Err(error), false) = (&result, is_failing) {
                tracker.write_log(&format!("refreshing started failing: {error}"));
            }
            is_failing = result.is_err();
            next_round = result.unwrap_or(now + RETRY);
        }
        thread::sleep(POLL);
    }
}

impl Watcher<'_> {
    /// Returns when to come back.
    fn cover(&mut self, is_wanted: &dyn Fn(&Ledger) -> Result<bool>) -> Result<Timestamp> {
        let (tracker, now) = (self.tracker, self.tracker.now());
        if running_watcher(tracker).is_some() {
            return Ok(now + WATCHER_CHECK);
        }
        let Some(ledger) = open_ledger(tracker)? else { return Ok(now + ALERT_PERIOD) };
        if !is_wanted(&ledger)? {
            return Ok(now + ALERT_PERIOD);
        }
        let Some(_lock) = try_refresh_lock(tracker)? else { return Ok(now + POLL) };
        Ok(self.round()?.unwrap_or(now + ALERT_PERIOD))
    }
}
