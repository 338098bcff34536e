//! What an MCP server does between calls: discovery, fallback polling, and notifying its client of events.

use std::collections::BTreeSet;
use std::thread;
use std::time::Duration;

use pr_tracker_core::agent::mcp::{PushCounts, pointer_due, pointer_text};
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::event::EventKind;
use pr_tracker_core::reference::PrRef;

use super::McpClient;
use crate::delivery::claim::deliverable;
use crate::error::Result;
use crate::ledger::{Ledger, Queued};
use crate::os::poll::FilePoller;
use crate::polling::watcher::fallback::{poll_as_fallback, wants_fallback_polling};
use crate::store::{create_ledger, open_ledger};

/// How often the ledger file is looked at. This is one `stat`.
const POLL: Duration = Duration::from_millis(250);
/// How often the ledger is read while events are queued, since a lease or a pause can run out.
const QUEUED_LOOK: Duration = Duration::from_secs(5);
const IDLE_LOOK: Duration = Duration::from_mins(1);
/// How long discovery leaves the SessionStart hook to name the session's folder, which may be a worktree.
const HOOK_HEAD_START: Duration = Duration::from_millis(1500);
const HEARTBEAT: Duration = Duration::from_hours(1);

/// A notice that events are waiting. It holds none of them, and leaves them queued.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Notification {
    /// What to tell the agent.
    pub text: String,
    /// The PRs.
    pub prs: Vec<PrRef>,
}

/// Which events the client has been notified of.
#[derive(Default)]
struct Notifier {
    told: BTreeSet<i64>,
    told_at: Timestamp,
    /// When an event that is not in `told` was first seen.
    seen_at: Option<Timestamp>,
    /// The notifications sent to sessions without hooks. Those to other sessions count as wakes in the ledger.
    counts: PushCounts,
}

impl McpClient {
    /// Refreshes while the client's sessions have open PRs and no watcher runs, until `cancelled` says so.
    pub fn keep_fresh(&self, cancelled: &dyn Fn() -> bool) {
        let has_work = |ledger: &Ledger| {
            for session in ledger.served_by(self.server.token)? {
                if wants_fallback_polling(&self.tracker, ledger, &session)? {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        poll_as_fallback(&self.tracker, &has_work, cancelled);
    }

    /// Joins the session and discovers its PR. Then, until `cancelled` says so, calls `push` for events that are worth
    /// a wake and that no waiter is there to bring.
    pub fn listen(&self, push: &dyn Fn(Notification), cancelled: &dyn Fn() -> bool) {
        let tracker = &self.tracker;
        if let Err(error) = self.join() {
            tracker.write_log(&format!("MCP server could not join its session: {error}"));
        }
        let (mut notifier, mut beat_at) = (Notifier::default(), self.began_at);
        let mut poller = FilePoller::new([tracker.ledger_path()], POLL);
        while let Some(poll) = poller.next(|| tracker.now(), cancelled) {
            if poll.has_changed || poll.is_due {
                let now = poll.now;
                let look = |ledger: Ledger| {
                    if now.since(beat_at) >= HEARTBEAT {
                        ledger.write(|| ledger.keep_served_sessions(self.server.token, now))?;
                        beat_at = now;
                    }
                    self.look(&ledger, &mut notifier, push)
                };
                // A failing ledger is reported by the next tool call, so this only tries again.
                let wait = open_ledger(tracker).and_then(|ledger| ledger.map_or(Ok(IDLE_LOOK), look));
                poller.handled(poll, now + wait.unwrap_or(QUEUED_LOOK));
            }
        }
    }

    /// Registers this server for its session. A client that names none joins its anonymous session if that exists, and
    /// its discovery waits for the first call.
    fn join(&self) -> Result<()> {
        if self.first_session.is_none() {
            let Some(ledger) = open_ledger(&self.tracker)? else { return Ok(()) };
            return ledger.write(|| {
                if ledger.session(&self.anonymous_session)?.is_some() && ledger.served_by(self.server.token)?.is_empty()
                {
                    self.attach(&ledger, &self.anonymous_session, false)?;
                }
                Ok(())
            });
        }
        let ledger = create_ledger(&self.tracker)?;
        let attach = || ledger.write(|| self.attach(&ledger, &self.own_session(&ledger)?, false));
        let mut caller = attach()?;
        if ledger.session(&caller.id)?.is_some_and(|row| row.hookless) {
            thread::sleep(HOOK_HEAD_START);
            caller = attach()?;
        }
        self.discover(&ledger, &caller, None)
    }

    /// Notifies the client of new events. Returns when to look again if the ledger does not change.
    fn look(&self, ledger: &Ledger, notifier: &mut Notifier, push: &dyn Fn(Notification)) -> Result<Duration> {
        let (settings, now) = (self.tracker.settings(), self.tracker.now());
        let (mut news, mut hookless, mut has_queue) = (Vec::<Queued>::new(), BTreeSet::new(), false);
        ledger.read(|| {
            for session in ledger.served_by(self.server.token)? {
                if !ledger.has_queue(&session)? {
                    continue;
                }
                has_queue = true;
                // In the middle of a turn the hooks deliver, so a notification would find the queue empty.
                let idle = ledger.session(&session)?.filter(|row| row.hookless || !row.mid_turn);
                hookless.extend(idle.as_ref().filter(|row| row.hookless).map(|row| row.id.clone()));
                if idle.map(|row| row.liveness()).is_some_and(|s| s.is_live(now) && !s.has_waiter) {
                    let ready = deliverable(&self.tracker, ledger, &settings, &session)?;
                    news.extend(
                        ready.into_iter().filter(|event| event.no_wake_reason.is_none()).map(|event| event.queued),
                    );
                }
            }
            Ok(())
        })?;
        news.retain(|event| notifier.counts.allows(&event.session, &event.pr, event.event.kind, &settings, now));
        notifier.told.retain(|id| news.iter().any(|event| event.id == *id));
        if news.len() == notifier.told.len() {
            notifier.seen_at = None;
            return Ok(if has_queue { QUEUED_LOOK } else { IDLE_LOOK });
        }
        let unanswered_since = (!notifier.told.is_empty()).then_some(notifier.told_at.min(now));
        let due = pointer_due((*notifier.seen_at.get_or_insert(now)).min(now), unanswered_since, &settings);
        if now < due {
            return Ok(due.since(now));
        }
        // Count a wake only for events that no earlier notification covered.
        let mut fresh: Vec<&Queued> = news.iter().filter(|event| !notifier.told.contains(&event.id)).collect();
        let key = |queued: &&Queued| (queued.session.clone(), queued.pr_id, queued.event.kind == EventKind::Feedback);
        fresh.sort_by_key(key);
        fresh.dedup_by_key(|queued| key(queued));
        let (counted_here, in_ledger): (Vec<_>, Vec<_>) =
            fresh.into_iter().partition(|queued| hookless.contains(&queued.session));
        if !in_ledger.is_empty() {
            ledger.write(|| {
                in_ledger
                    .iter()
                    .map(key)
                    .try_for_each(|(session, pr, is_feedback)| ledger.count_wake(pr, &session, is_feedback))
            })?;
        }
        counted_here.iter().for_each(|queued| notifier.counts.add(&queued.session, &queued.pr, queued.event.kind, now));
        (notifier.told, notifier.told_at, notifier.seen_at) = (news.iter().map(|event| event.id).collect(), now, None);
        news.sort_by_key(|event| event.pr_id);
        news.dedup_by_key(|event| event.pr_id);
        let prs: Vec<PrRef> = news.into_iter().map(|event| event.pr).collect();
        push(Notification { text: pointer_text(&prs), prs });
        Ok(QUEUED_LOOK)
    }
}
