//! The waiter, which wakes an idle session.

mod register;
mod send;
mod turn;

use std::ops::ControlFlow;
use std::time::Duration;

use pr_tracker_core::agent::hook::{Moment, Payload};
use pr_tracker_core::agent::session::Process;
use pr_tracker_core::agent::table::Waking;
use pr_tracker_core::agent::waking::WaiterWiring;
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::delivery::message::REARM_LINE;
use pr_tracker_core::delivery::wake;

use self::turn::TranscriptFile;
use super::caller::{agent_pid, caller_of};
use crate::Tracker;
use crate::delivery::claim::{Claim, deliverable};
use crate::error::Result;
use crate::os::poll::{FilePoller, Poll};
use crate::os::process;
use crate::polling::watcher::{ensure_watcher, is_watcher_missing};
use crate::store::hook_failures::noting_failures;
use crate::store::open_ledger;

/// How often the signal file is polled. This is one `stat`.
const POLL: Duration = Duration::from_millis(150);
/// How often the ledger is read while events are queued, since a lease, a pause or another session can run out.
const QUEUED_LOOK: Duration = Duration::from_secs(5);
/// How often the ledger is read with nothing queued.
const IDLE_LOOK: Duration = Duration::from_mins(1);
/// Polls between two checks that the agent is alive, and that its turn has not been cut short.
const AGENT_CHECK_POLLS: u64 = 10;
/// Polls between two checks that the watcher runs.
const WATCHER_CHECK_POLLS: u64 = 3 * AGENT_CHECK_POLLS;

/// How to wait.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct WaitOptions {
    /// For how long; by default nine minutes.
    pub timeout: Duration,
    /// The agent. By default the payload decides.
    pub agent: Option<String>,
    /// Wake Codex by running `codex queue`, and leave the events to its prompt hook.
    pub queue: bool,
    /// Wait even where Claude Code says that nobody attends the session.
    pub unattended: bool,
    /// The caller is inside the agent and waits in its background. Any `agent` that it names can be waited for, and
    /// when the time is up the agent is not woken to ask for a new waiter.
    pub embedded: bool,
    /// Wait only where the environment proves that `agent` itself started this process. Other agents load Claude
    /// Code's hooks, and would be blocked.
    #[doc(hidden)]
    pub strict: bool,
}

impl Default for WaitOptions {
    fn default() -> Self {
        let timeout = Duration::from_secs(540);
        Self { timeout, agent: None, queue: false, unattended: false, embedded: false, strict: false }
    }
}

enum Look {
    Wake(Claim),
    /// The waiter ends, for this reason.
    Done(&'static str),
    Again(Duration),
}

struct Waiter {
    tracker: Tracker,
    session: String,
    options: WaitOptions,
    agent: String,
    waking: Waking,
    /// The point in the session at which the waiter was started.
    moment: Moment,
    transcript: Option<TranscriptFile>,
    agent_process: Option<Process>,
    token: i64,
    began_at: Timestamp,
}

impl Tracker {
    /// Blocks until the payload's session has news worth waking for, and claims all that is queued.
    ///
    /// It returns `None` once there is nothing to wait for, the session or its agent has ended, a newer waiter has
    /// started, or `cancelled` says so. When its time is up it may return a line that asks for a new waiter.
    pub fn wait(&self, payload: &str, options: &WaitOptions, cancelled: &dyn Fn() -> bool) -> Result<Option<Claim>> {
        Ok(self.begin_wait(payload, options, cancelled)?.and_then(|waiting| waiting.finish(cancelled)))
    }

    /// The start of [`Tracker::wait`]: registers the waiter, unless there is nothing to wait for.
    #[doc(hidden)]
    pub fn begin_wait(
        &self,
        payload: &str,
        options: &WaitOptions,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Option<Waiting>> {
        noting_failures(self, payload, |payload| begin(self, payload, options, cancelled))
    }
}

fn begin(
    tracker: &Tracker,
    payload: &Payload<'_>,
    options: &WaitOptions,
    cancelled: &dyn Fn() -> bool,
) -> Result<Option<Waiting>> {
    if payload.is_subagent() {
        return Ok(None);
    }
    let wiring = WaiterWiring {
        named: options.agent.as_deref(),
        queues: options.queue,
        is_embedded: options.embedded,
        is_strict: options.strict,
        ignores_headless: options.unattended,
    };
    let plan = wiring.plan(payload, &tracker.env().agent_variables);
    let Some((agent, waking)) = plan.filter(|(agent, _)| !payload.is_empty_prompt(agent)) else { return Ok(None) };
    let caller = caller_of(tracker, payload, agent);
    // The agent has already exited.
    if agent_pid(tracker, payload, agent).is_some() && caller.agent_process.is_none() {
        return Ok(None);
    }
    let session = payload.session_id.as_str();
    let waiter = Waiter {
        tracker: tracker.clone(),
        session: session.to_owned(),
        options: options.clone(),
        agent: agent.to_owned(),
        waking,
        moment: payload.event_moment().unwrap_or(Moment::Stop),
        transcript: TranscriptFile::of(payload, agent),
        agent_process: caller.agent_process.clone(),
        token: fastrand::i64(..),
        began_at: tracker.now(),
    };
    if waiter.register(payload, &caller, cancelled)?.is_none() {
        log::debug!("waiter of {session} does not start: waking is off, or there is nothing to wait for");
        return Ok(None);
    }
    log::debug!("waiter of {session} starts, for {} s", options.timeout.as_secs());
    Ok(Some(Waiting { waiter, poller: FilePoller::new([tracker.state().signal_file(session)], POLL), poll: None }))
}

/// A wait that has begun. A caller with an event loop drives it, and so needs no thread for it.
#[must_use]
pub struct Waiting {
    waiter: Waiter,
    poller: FilePoller,
    /// The poll that [`Waiting::step`] is to deal with.
    poll: Option<Poll>,
}

impl Waiting {
    /// How often to call [`Waiting::is_due`].
    pub const PERIOD: Duration = POLL;

    /// Whether [`Waiting::step`] has anything to do. This is one `stat`, and never blocks.
    pub fn is_due(&mut self) -> bool {
        let poll = self.poller.poll(self.waiter.tracker.now());
        let has_news = poll.has_changed || poll.is_due || poll.is_missing();
        let is_due = has_news || poll.is_every(AGENT_CHECK_POLLS) || self.waiter.is_time_up(poll.now);
        self.poll = Some(poll);
        is_due
    }

    /// Deals with the last poll, which may block. Once it breaks, the wait has ended with that result.
    pub fn step(&mut self) -> ControlFlow<Option<Claim>> {
        let poll = self.poll.take().unwrap_or_else(|| self.poller.poll(self.waiter.tracker.now()));
        let Some(outcome) = self.handle(poll) else { return ControlFlow::Continue(()) };
        self.end(outcome.as_ref().err().unwrap_or(&"it wakes the agent"));
        ControlFlow::Break(outcome.ok())
    }

    /// Blocks until the wait ends.
    pub(super) fn finish(mut self, cancelled: &dyn Fn() -> bool) -> Option<Claim> {
        while let Some(poll) = self.poller.next(|| self.waiter.tracker.now(), cancelled) {
            self.poll = Some(poll);
            if let ControlFlow::Break(claim) = self.step() {
                return claim;
            }
        }
        self.cancel();
        None
    }

    /// Ends a wait that [`Waiting::step`] has not ended.
    pub fn cancel(self) {
        self.end("it was cancelled");
    }

    fn end(&self, why: &str) {
        let Waiter { tracker, session, token, .. } = &self.waiter;
        log::debug!("waiter of {session} ends: {why}");
        if let Ok(Some(ledger)) = open_ledger(tracker) {
            let _ = ledger.write(|| ledger.clear_waiter(session, *token, tracker.now()));
        }
    }

    /// If the wait is over, the claim to wake the agent with, or why there is none.
    fn handle(&mut self, poll: Poll) -> Option<Result<Claim, &'static str>> {
        let (waiter, now) = (&self.waiter, poll.now);
        if poll.is_missing() {
            return Some(Err("its signal file was removed"));
        } else if poll.is_every(AGENT_CHECK_POLLS) && !waiter.has_agent() {
            return Some(Err("the agent has exited"));
        }
        if poll.is_every(AGENT_CHECK_POLLS) {
            waiter.notice_end_of_turn();
        }
        let is_time_up = waiter.is_time_up(now);
        // A watcher that was killed is started again by the next look.
        let lacks_watcher = poll.is_every(WATCHER_CHECK_POLLS) && is_watcher_missing(&waiter.tracker);
        if poll.has_changed || poll.is_due || is_time_up || lacks_watcher {
            // Try again soon after an error, since the ledger may only be locked.
            let look = waiter.look(poll.has_changed, is_time_up).unwrap_or_else(|error| {
                log::debug!("waiter of {} will try again: {error}", waiter.session);
                Look::Again(Duration::from_secs(1))
            });
            match look {
                Look::Wake(claim) => return Some(Ok(claim)),
                Look::Again(after) if !is_time_up => self.poller.handled(poll, now + after),
                Look::Again(_) => return Some(Err("its time is up")),
                Look::Done(why) => return Some(Err(why)),
            }
        }
        None
    }
}

impl Waiter {
    fn is_time_up(&self, now: Timestamp) -> bool {
        now.since(self.began_at) >= self.options.timeout
    }

    fn has_agent(&self) -> bool {
        self.agent_process.as_ref().is_none_or(process::is_running)
    }

    fn look(&self, was_signalled: bool, is_time_up: bool) -> Result<Look> {
        let (tracker, session, now) = (&self.tracker, self.session.as_str(), self.tracker.now());
        let Some(ledger) = open_ledger(tracker)? else { return Ok(Look::Done("the ledger was removed")) };
        if was_signalled {
            // The writer signals before it commits. Taking the write lock waits for that commit.
            ledger.write(|| Ok(()))?;
        }
        let Some(row) = ledger.session(session)?.filter(|row| row.waiter_token == Some(self.token) && self.has_agent())
        else {
            return Ok(Look::Done("the session has ended, or no longer needs this waiter"));
        };
        let (turn, settings) = (self.turn(&row), tracker.settings());
        // The Stop hook has continued the turn since this waiter began, so that turn's hooks will deliver.
        if self.sends_line()
            && !turn.began_in_turn
            && !turn.is_watched
            && row.mid_turn
            && row.woke_at.is_some_and(|at| at >= self.began_at)
        {
            return Ok(Look::Done("the Stop hook has continued the turn"));
        }
        let ready = ledger.read(|| deliverable(tracker, &ledger, &settings, session))?;
        if let Some(first) = ready.iter().find(|event| event.no_wake_reason.is_none()) {
            let for_hooks = turn.hold(self.waking, first.queued.created_at, now);
            let hold = wake::hold(row.woke_at, &settings, now).max(for_hooks);
            if !hold.is_zero() && !is_time_up {
                return Ok(Look::Again(hold));
            } else if let Some(look) = self.wake(&ledger, &settings, &row)? {
                return Ok(look);
            }
        }
        let has_deferred = self.has_deferred_pr();
        if !has_deferred && !ledger.read(|| ledger.has_work(session, now))? {
            return Ok(Look::Done("there is nothing left to wait for"));
        }
        if is_time_up
            && self.waking == Waking::Exit
            && !self.options.embedded
            && !ledger.followed_open_prs(session)?.is_empty()
            && wake::should_rearm(self.options.timeout, row.rearmed, &settings)
        {
            ledger.write(|| ledger.set_rearmed(session))?;
            return Ok(Look::Wake(Claim::unleased(REARM_LINE.to_owned())));
        }
        if is_time_up && !self.options.timeout.is_zero() && tracker.state().running_watcher().is_none() {
            let rows = ledger.followed_open_prs(session)?;
            if !rows.is_empty() && rows.iter().all(|row| row.read_at.is_none_or(|at| at < self.began_at)) {
                tracker
                    .write_log("a wait timed out, and nothing refreshed meanwhile; run `pr-tracker refresh --watch`");
            }
        }
        ensure_watcher(tracker, &ledger, &settings);
        Ok(Look::Again(if has_deferred || tracker.state().is_marked(session) { QUEUED_LOOK } else { IDLE_LOOK }))
    }

    /// Whether the waiter sends a fixed line, and leaves the events to the prompt hook.
    fn sends_line(&self) -> bool {
        matches!(self.waking, Waking::Queue | Waking::Extension)
    }
}
