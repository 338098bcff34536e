//! Waiting for a session's news by its id, for a program that has no hook payload.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use pr_tracker_core::agent::table::DEFAULT;
use serde::Serialize;
use serde_json::json;

use super::waiter::WaitOptions;
use crate::Tracker;
use crate::delivery::claim::Claim;
use crate::error::Result;
use crate::ledger::Ledger;
use crate::os::process;
use crate::polling::watcher::fallback::{poll_as_fallback, wants_fallback_polling};
use crate::store::open_ledger;

/// How to wait for a session.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct WaitSessionOptions {
    /// For how long; by default without end.
    pub timeout: Option<Duration>,
}

/// Why a wait for a session ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WaitSessionOutcome {
    /// There is news, and it has been claimed.
    News,
    /// The time is up. Only after this and `news` is it worth waiting again at once.
    TimedOut,
    /// The caller said to stop.
    Cancelled,
    /// The session is unknown, or follows nothing that is still watched.
    NothingWatched,
    /// The session, or its agent, has ended.
    SessionEnded,
    /// A newer wait for the session has started.
    Replaced,
    /// A setting or a variable turns waking off.
    Disabled,
}

/// The result of [`Tracker::wait_session`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SessionWait {
    /// Why it ended.
    pub outcome: WaitSessionOutcome,
    /// The news, to acknowledge or release.
    pub claim: Option<Claim>,
    /// After a time-out, why news may have been missed.
    pub warning: Option<String>,
}

impl Tracker {
    /// Blocks until a session has news worth waking for, and claims all that is queued, or says why there is none.
    /// While no watcher runs, it refreshes by itself.
    pub fn wait_session(
        &self,
        session: Option<&str>,
        options: &WaitSessionOptions,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<SessionWait> {
        let session = self.session_or_current(session)?;
        let ended = |outcome| SessionWait { outcome, claim: None, warning: None };
        let notify = self.settings().notify;
        if !notify.wake || !notify.post_tool_use || self.env().hooks_disabled {
            return Ok(ended(WaitSessionOutcome::Disabled));
        }
        let row = open_ledger(self)?.map(|ledger| ledger.session(&session)).transpose()?.flatten();
        let agent = Some(row.map_or_else(|| DEFAULT.to_owned(), |row| row.agent));
        let (timeout, began_at) = (options.timeout.unwrap_or(Duration::MAX), self.now());
        let waiting = WaitOptions { timeout, agent, unattended: true, embedded: true, ..WaitOptions::default() };
        let payload = json!({"session_id": session, "hook_event_name": "Stop"}).to_string();
        if let Some(claim) = self.while_refreshing(&session, || self.wait(&payload, &waiting, cancelled))? {
            return Ok(SessionWait { claim: Some(claim), ..ended(WaitSessionOutcome::News) });
        } else if cancelled() {
            return Ok(ended(WaitSessionOutcome::Cancelled));
        }

        let Some(ledger) = open_ledger(self)? else { return Ok(ended(WaitSessionOutcome::NothingWatched)) };
        Ok(match ledger.session(&session)? {
            Some(row) if row.ended_at.is_some() => ended(WaitSessionOutcome::SessionEnded),
            _ if !ledger.has_work(&session, self.now())? => ended(WaitSessionOutcome::NothingWatched),
            Some(row) if row.waiter_token.is_some() => ended(WaitSessionOutcome::Replaced),
            _ if self.now().since(began_at) >= timeout => {
                SessionWait { warning: self.why_unread(&ledger, &session)?, ..ended(WaitSessionOutcome::TimedOut) }
            }
            Some(row) if row.agent_process.as_ref().is_some_and(|agent| !process::is_running(agent)) => {
                ended(WaitSessionOutcome::SessionEnded)
            }
            // The newer wait has ended too.
            _ => ended(WaitSessionOutcome::Replaced),
        })
    }

    fn while_refreshing<T>(&self, session: &str, work: impl FnOnce() -> T) -> T {
        /// Ends the polling even if `work` panics, or the scope would never be left.
        struct Stop<'a>(&'a AtomicBool, thread::Thread);
        impl Drop for Stop<'_> {
            fn drop(&mut self) {
                self.0.store(true, Ordering::Relaxed);
                self.1.unpark();
            }
        }
        let is_over = AtomicBool::new(false);
        thread::scope(|scope| {
            let polling = scope.spawn(|| {
                let is_wanted = |ledger: &Ledger| wants_fallback_polling(self, ledger, session);
                poll_as_fallback(self, &is_wanted, &|| is_over.load(Ordering::Relaxed));
            });
            let _stop = Stop(&is_over, polling.thread().clone());
            work()
        })
    }

    fn why_unread(&self, ledger: &Ledger, session: &str) -> Result<Option<String>> {
        if !self.settings().refresh.enabled {
            return Ok(Some("refresh.enabled is off, so GitHub was not asked".to_owned()));
        }
        let failing = ledger.followed_open_prs(session)?.into_iter().find(|row| row.read_failure.is_some());
        Ok(failing.map(|row| format!("{} cannot be read; `status` says why", row.pr)))
    }
}
