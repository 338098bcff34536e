//! Fallback polling: the MCP server polls GitHub itself while no watcher runs.

use std::fs::File;
use std::time::Duration;

use pr_tracker_core::base::time::Timestamp;

use super::{ALERT_PERIOD, POLL, Watcher};
use crate::Tracker;
use crate::error::Result;
use crate::ledger::Ledger;
use crate::os::poll::FilePoller;
use crate::os::process;
use crate::polling::engine::Engine;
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

/// Does the watcher's rounds while `is_wanted` and no watcher runs. It holds the refresh lock only while requests are
/// on their way, and never the watcher's own, so a watcher can always start and take the work over.
pub(crate) fn poll_as_fallback(
    tracker: &Tracker,
    is_wanted: &dyn Fn(&Ledger) -> Result<bool>,
    cancelled: &dyn Fn() -> bool,
) {
    let (mut watcher, mut is_failing, mut lock) = (Watcher::new(tracker), false, None);
    let mut poller = FilePoller::new(tracker.settings_path().into_iter().chain([tracker.ledger_path()]), POLL);
    while let Some(poll) = poller.next(|| tracker.now(), cancelled) {
        if (watcher.engine.has_news() || poll.has_changed) && !is_failing || poll.is_due {
            let (now, result) = (poll.now, watcher.fallback_round(is_wanted, &mut lock));
            lock.take_if(|_| !watcher.engine.is_busy());
            if let (Err(error), false) = (&result, is_failing) {
                tracker.write_log(&format!("refreshing started failing: {error}"));
            }
            is_failing = result.is_err();
            poller.handled(poll, result.unwrap_or(now + RETRY));
        }
    }
}

impl Watcher<'_> {
    /// Does one round unless a watcher runs or there is no work, and returns when the next is due.
    fn fallback_round(
        &mut self,
        is_wanted: &dyn Fn(&Ledger) -> Result<bool>,
        lock: &mut Option<File>,
    ) -> Result<Timestamp> {
        let (tracker, now) = (self.tracker, self.tracker.now());
        if tracker.state().running_watcher().is_some() {
            self.engine = Engine::new(tracker, false);
            return Ok(now + WATCHER_CHECK);
        }
        let Some(ledger) = open_ledger(tracker)? else { return Ok(now + ALERT_PERIOD) };
        if !self.engine.is_busy() && !is_wanted(&ledger)? {
            return Ok(now + ALERT_PERIOD);
        }
        if lock.is_none() {
            *lock = try_refresh_lock(tracker)?;
        }
        if lock.is_none() {
            return Ok(now + POLL);
        }
        Ok(self.round()?.unwrap_or(now + ALERT_PERIOD))
    }
}
