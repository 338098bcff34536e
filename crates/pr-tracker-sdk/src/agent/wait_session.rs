//! Waiting for a session's news by its id, for a program that has no hook payload.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use pr_tracker_core::agent::table::DEFAULT;
use pr_tracker_core::base::time::Timestamp;
use serde::Serialize;
use serde_json::json;

use super::waiter::{WaitOptions, Waiting};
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
        let mut wait = self.begin_wait_session(session, options, cancelled)?;
        let finish = |waiting: Waiting| while_refreshing(self, &wait.session, || waiting.finish(cancelled));
        match wait.waiting.take().and_then(finish) {
            None if !wait.is_disabled && cancelled() => Ok(SessionWait::without_news(WaitSessionOutcome::Cancelled)),
            claim => wait.result(claim),
        }
    }

    /// The start of [`Tracker::wait_session`]. Refreshing is left to the caller.
    #[doc(hidden)]
    pub fn begin_wait_session(
        &self,
        session: Option<&str>,
        options: &WaitSessionOptions,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<SessionWaiting> {
        let (session, notify) = (self.session_or_current(session)?, self.settings().notify);
        let is_disabled = !notify.wake || !notify.post_tool_use || self.env().hooks_disabled;
        let (timeout, began_at) = (options.timeout.unwrap_or(Duration::MAX), self.now());
        let begin = || {
            let row = open_ledger(self)?.map(|ledger| ledger.session(&session)).transpose()?.flatten();
            let agent = Some(row.map_or_else(|| DEFAULT.to_owned(), |row| row.agent));
            let options = WaitOptions { timeout, agent, unattended: true, embedded: true, ..WaitOptions::default() };
            let payload = json!({"session_id": session, "hook_event_name": "Stop"}).to_string();
            self.begin_wait(&payload, &options, cancelled)
        };
        let waiting = if is_disabled { None } else { begin()? };
        Ok(SessionWaiting { tracker: self.clone(), session, timeout, began_at, is_disabled, waiting })
    }
}

impl SessionWait {
    fn without_news(outcome: WaitSessionOutcome) -> Self {
        Self { outcome, claim: None, warning: None }
    }
}

/// A wait for a session that has begun. A caller with an event loop drives it, as it does a [`Waiting`].
#[must_use]
pub struct SessionWaiting {
    tracker: Tracker,
    session: String,
    timeout: Duration,
    began_at: Timestamp,
    is_disabled: bool,
    /// `None` if there is nothing to wait for.
    waiting: Option<Waiting>,
}

impl SessionWaiting {
    /// Whether [`SessionWaiting::step`] has anything to do. It never blocks.
    pub fn is_due(&mut self) -> bool {
        self.waiting.as_mut().is_none_or(Waiting::is_due)
    }

    /// Looks for news, which may block, and gives the result once the wait has ended.
    pub fn step(&mut self) -> Result<Option<SessionWait>> {
        match self.waiting.as_mut().map_or(ControlFlow::Break(None), Waiting::step) {
            ControlFlow::Continue(()) => Ok(None),
            ControlFlow::Break(claim) => self.result(claim).map(Some),
        }
    }

    /// Ends a wait that [`SessionWaiting::step`] has not ended.
    pub fn cancel(self) {
        self.waiting.into_iter().for_each(Waiting::cancel);
    }

    fn result(&self, claim: Option<Claim>) -> Result<SessionWait> {
        use WaitSessionOutcome::{Disabled, News, NothingWatched, Replaced, SessionEnded, TimedOut};
        let (session, now, ended) = (&self.session, self.tracker.now(), SessionWait::without_news);
        if claim.is_some() {
            return Ok(SessionWait { outcome: News, claim, warning: None });
        } else if self.is_disabled {
            return Ok(ended(Disabled));
        }
        let Some(ledger) = open_ledger(&self.tracker)? else { return Ok(ended(NothingWatched)) };
        Ok(match ledger.session(session)? {
            Some(row) if row.ended_at.is_some() => ended(SessionEnded),
            _ if !ledger.has_work(session, now)? => ended(NothingWatched),
            Some(row) if row.waiter_token.is_some() => ended(Replaced),
            _ if now.since(self.began_at) >= self.timeout => {
                SessionWait { warning: self.why_unread(&ledger)?, ..ended(TimedOut) }
            }
            Some(row) if row.agent_process.as_ref().is_some_and(|agent| !process::is_running(agent)) => {
                ended(SessionEnded)
            }
            // The newer wait has ended too.
            _ => ended(Replaced),
        })
    }

    fn why_unread(&self, ledger: &Ledger) -> Result<Option<String>> {
        if !self.tracker.settings().refresh.enabled {
            return Ok(Some("refresh.enabled is off, so GitHub was not asked".to_owned()));
        }
        let failing = ledger.followed_open_prs(&self.session)?.into_iter().find(|row| row.read_failure.is_some());
        Ok(failing.map(|row| format!("{} cannot be read; `status` says why", row.pr)))
    }
}

fn while_refreshing<T>(tracker: &Tracker, session: &str, work: impl FnOnce() -> T) -> T {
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
            let is_wanted = |ledger: &Ledger| wants_fallback_polling(tracker, ledger, session);
            poll_as_fallback(tracker, &is_wanted, &|| is_over.load(Ordering::Relaxed));
        });
        let _stop = Stop(&is_over, polling.thread().clone());
        work()
    })
}
