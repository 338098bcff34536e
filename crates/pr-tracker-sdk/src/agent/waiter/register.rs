//! Registering a process as its session's only waiter, and retrying while the ledger is locked or full.

use std::fs::{self, File};
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use pr_tracker_core::agent::hook::{Mode, Moment, Payload};
use pr_tracker_core::agent::session::{HANDOVER_GAP, Origin};
use pr_tracker_core::polling::schedule::WARM;

use super::{POLL, Waiter};
use crate::agent::hook::lifecycle::{end_turn, start_session};
use crate::error::Result;
use crate::ledger::{Caller, Ledger, SessionRow};
use crate::os::files::open_private;
use crate::os::process;
use crate::store::backlog::deferred_recordings;
use crate::store::open_ledger;

/// Polls between two tries at a ledger that is locked or full.
const RETRY_POLLS: u32 = 6;
/// How long the hook that records a PR may take. It starts beside the waiter.
const RECORDING_TIME: Duration = Duration::from_secs(5);
/// How long after an agent has switched sessions the old one's SessionEnd may run.
const SWITCH_TIME: Duration = Duration::from_secs(3);

/// A lock that lets only one waiter of a session keep retrying. Without it, each turn during a long outage would
/// leave one more process.
struct RetryLock {
    path: PathBuf,
    _lock: File,
}

impl Drop for RetryLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

impl Waiter {
    /// Returns the ledger, unless there is nothing to wait for or the session has its waiter.
    pub(super) fn register(
        &self,
        payload: &Payload<'_>,
        caller: &Caller,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Option<Ledger>> {
        let mut patience = Duration::ZERO;
        match self.moment {
            Moment::AfterTool if payload.tool_call(Mode::Auto).is_some() || payload.served_call().is_some() => {
                patience = RECORDING_TIME;
            }
            // Most calls are by a session that has never had a PR, and open no ledger.
            Moment::AfterTool if !self.tracker.state().signal_file(&self.session).exists() => return Ok(None),
            Moment::Start if payload.origin() == Origin::Fork => self.await_handover(payload, cancelled),
            Moment::Start if payload.origin() == Origin::Switch => self.retry_takeover(payload, cancelled),
            Moment::Halt => _ = end_turn(&self.tracker, payload, &self.agent),
            _ => {}
        }
        loop {
            if self.moment == Moment::AfterTool && self.has_other_waiter() {
                return Ok(None);
            }
            match self.keep_trying(payload, caller, cancelled)? {
                None if self.has_time(patience, cancelled) => thread::sleep(POLL * 2),
                outcome => return Ok(outcome),
            }
        }
    }

    fn has_time(&self, limit: Duration, cancelled: &dyn Fn() -> bool) -> bool {
        self.tracker.now().since(self.began_at) < limit.min(self.options.timeout) && !cancelled() && self.has_agent()
    }

    fn has_other_waiter(&self) -> bool {
        let row = || open_ledger(&self.tracker).ok()??.session(&self.session).ok()?;
        row().is_some_and(|row| row.liveness().has_waiter)
    }

    /// Waits while the session is a fork with no PR, to which a late SessionEnd may yet hand some.
    fn await_handover(&self, payload: &Payload<'_>, cancelled: &dyn Fn() -> bool) {
        let is_awaiting = || -> Result<bool> {
            let Some(ledger) = self.ledger_if_without_prs()? else { return Ok(false) };
            Ok(ledger.forks_since(self.tracker.now() - HANDOVER_GAP)?.iter().any(|fork| fork.id == self.session))
        };
        // A failure is met again, and retried, when the waiter registers.
        let _ = start_session(&self.tracker, payload, &self.agent, false);
        while is_awaiting().unwrap_or(false) && self.has_time(HANDOVER_GAP, cancelled) {
            thread::sleep(POLL * RETRY_POLLS);
        }
    }

    /// Tries to take over until the session has a PR, since the session that it replaces may not have ended yet.
    fn retry_takeover(&self, payload: &Payload<'_>, cancelled: &dyn Fn() -> bool) {
        let try_once =
            || start_session(&self.tracker, payload, &self.agent, false).and_then(|()| self.ledger_if_without_prs());
        while try_once().is_ok_and(|ledger| ledger.is_some()) && self.has_time(SWITCH_TIME, cancelled) {
            thread::sleep(POLL * RETRY_POLLS);
        }
    }

    fn ledger_if_without_prs(&self) -> Result<Option<Ledger>> {
        let Some(ledger) = open_ledger(&self.tracker)? else { return Ok(None) };
        Ok(ledger.followed_prs(&self.session)?.is_empty().then_some(ledger))
    }

    /// Nothing else would ever wake the session, so this outlasts a ledger that is locked or full.
    fn keep_trying(
        &self,
        payload: &Payload<'_>,
        caller: &Caller,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Option<Ledger>> {
        let tracker = &self.tracker;
        let (mut is_starting, mut retry_lock) = (self.moment == Moment::Start, None);
        loop {
            let started = if is_starting { start_session(tracker, payload, &caller.agent, false) } else { Ok(()) };
            is_starting = started.is_err();
            match started.and_then(|()| self.try_to_register(caller, cancelled)) {
                Err(error) if error.may_pass() => {}
                outcome => return outcome,
            }
            let path = tracker.state().signal_file(&self.session).with_extension("retry");
            // An agent that embeds its waiter cancels the previous one itself, so it needs no lock.
            if retry_lock.is_none()
                && !self.options.embedded
                && let Ok(lock) = open_private(&path)
            {
                if lock.try_lock().is_err() {
                    return Ok(None);
                }
                retry_lock = Some(RetryLock { path, _lock: lock });
            }
            for _ in 0..RETRY_POLLS {
                thread::sleep(POLL);
                if !self.has_time(self.options.timeout, cancelled) {
                    return Ok(None);
                }
            }
        }
    }

    fn try_to_register(&self, caller: &Caller, cancelled: &dyn Fn() -> bool) -> Result<Option<Ledger>> {
        let (tracker, session, notify) = (&self.tracker, self.session.as_str(), self.tracker.settings().notify);
        let Some(ledger) = open_ledger(tracker)?.filter(|_| notify.wake && notify.post_tool_use) else {
            return Ok(None);
        };
        let (has_deferred, now) = (self.has_deferred_pr(), tracker.now());
        // A waiter that was slow to start must not bring back a session that has ended since.
        let has_ended = ledger.session(session)?.is_some_and(|row| row.ended_at.is_some());
        if has_ended
            || !ledger.read(|| Ok(has_deferred || ledger.has_work(session, now)? || ledger.has_queue(session)?))?
        {
            return Ok(None);
        }
        open_private(&tracker.state().signal_file(session))?;
        ledger.write(|| {
            // A waiter that is already cancelled must not push out the one that replaces it.
            if cancelled() {
                return Ok(());
            }
            // Nor may one that started in a turn push out the waiter that the turn's Stop has started since.
            let is_late = |row: SessionRow| row.turn_ended_at > self.began_at && row.liveness().has_waiter;
            if self.began_in_turn() && ledger.session(session)?.is_some_and(is_late) {
                return Ok(());
            }
            ledger.touch_session(caller, now)?;
            for row in ledger.followed_open_prs(session)? {
                ledger.bring_forward(row.id, row.read_at.unwrap_or(now) + WARM)?;
            }
            let ends_at_prompt = self.sends_line() && !self.began_in_turn();
            ledger.set_waiter(session, process::identify(std::process::id()).as_ref(), self.token, ends_at_prompt)
        })?;
        Ok(Some(ledger))
    }

    /// Whether the backlog holds a PR of this session. Ask this before the ledger: a PR leaves the backlog only once it
    /// is in the ledger, so in that order it cannot be missed.
    pub(super) fn has_deferred_pr(&self) -> bool {
        deferred_recordings(&self.tracker).any(|recording| recording.session == self.session)
    }
}
