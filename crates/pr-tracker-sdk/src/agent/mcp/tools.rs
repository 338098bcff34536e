//! The tools that act for a session. Each call is noted, so that a hook can undo a subagent's.

use std::thread;
use std::time::{Duration, Instant};

use pr_tracker_core::agent::mcp::{ServedCall, SessionTool};
use pr_tracker_core::event::EventKind;
use pr_tracker_core::moves::NextMove;
use pr_tracker_core::pr::snapshot::State;
use pr_tracker_core::reference::{PrRef, Reference};
use serde::Serialize;

use super::{McpCall, McpClient, folder_of};
use crate::Tracker;
use crate::delivery::claim::{Claim, DeliveryMode, claim_fitting, deliverable};
use crate::error::{Error, ErrorKind, Result};
use crate::feedback_queue::{FeedbackReset, FeedbackTick, FeedbackTickOptions};
use crate::handing::DeferOptions;
use crate::ledger::{Caller, Ledger, Queued, Undo};
use crate::report::{ListOptions, PullRequest};
use crate::resolve::{find_tracked, parse_reference, resolve_pr};
use crate::tracking::{Adopted, Untracked, adopt_resolved, untrack_row};

const DISCOVERY_WAIT: Duration = Duration::from_secs(30);
const DISCOVERY_POLL: Duration = Duration::from_millis(100);
/// What `pending_events` may take of a tool result, as JSON.
const PENDING_BYTES: usize = 14_500;
const OWN_WATCHES: &str = "a subagent cannot change its parent's watches; name the pull request in your report instead";
const OWN_MOVE: &str = "a subagent cannot hand back its parent's move; give the reason in your report instead";
const OWN_QUEUE: &str = "a subagent cannot reset its parent's feedback queue; tick with `recheck` to see it all again";

/// The result of [`McpClient::subscriptions`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Subscriptions {
    /// The session.
    pub session_id: String,
    /// The open PRs that it follows, each stack in order.
    pub prs: Vec<Subscription>,
    /// Why the list may lack a PR.
    pub warning: Option<String>,
}

/// The part of a [`PullRequest`] that is worth a model's reading.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Subscription {
    url: PrRef,
    repo: String,
    number: u32,
    title: Option<String>,
    state: State,
    head_ref: Option<String>,
    base_ref: Option<String>,
    checks_rollup: Option<String>,
    review_state: Option<String>,
    mergeable: Option<String>,
    last_refreshed_at: Option<i64>,
    next_move: NextMove,
}

impl Subscription {
    fn of(listed: PullRequest) -> Self {
        Self {
            url: listed.pr,
            repo: listed.repo,
            number: listed.number,
            title: listed.title,
            state: listed.state,
            head_ref: listed.head_ref,
            base_ref: listed.base_ref,
            checks_rollup: listed.checks_rollup,
            review_state: listed.review_state,
            mergeable: listed.mergeable,
            last_refreshed_at: listed.last_refreshed_at,
            next_move: listed.next_move,
        }
    }
}

/// The result of [`McpClient::pending_events`].
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PendingEvents {
    /// The events, oldest first.
    pub events: Vec<PendingEvent>,
    /// The events with their evidence, as `drain` prints them.
    pub message: String,
    /// How many events were lost at the queue's limit since the last report of that.
    pub dropped: u64,
    /// How many are left for the next call.
    pub remaining: usize,
    /// The claim to acknowledge once the client has the reply, or else to release.
    #[serde(skip)]
    pub claim: Option<Claim>,
}

/// One event.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PendingEvent {
    /// Its PR.
    #[serde(rename = "url")]
    pub pr: PrRef,
    /// Its kind.
    pub kind: EventKind,
    /// Its one line.
    pub detail: String,
}

impl PendingEvent {
    fn of(queued: &Queued) -> Self {
        Self { pr: queued.pr.clone(), kind: queued.event.kind, detail: queued.event.detail.to_string() }
    }
}

impl McpClient {
    /// As [`Tracker::adopt`], for the caller's session.
    pub fn subscribe(&self, call: &McpCall, reference: &str, wake_on_green: bool) -> Result<Adopted> {
        self.noted(call, SessionTool::Subscribe, |ledger, caller| {
            refuse_subagent(call, OWN_WATCHES)?;
            let (tracker, settings) = (self.tracker.with_session(&caller.id), self.tracker.settings());
            let pr = resolve_pr(
                &tracker,
                Some(ledger),
                &settings,
                &parse_reference(Some(ledger), reference)?,
                folder_of(caller),
            )?;
            let known = ledger.find_pr(&pr)?;
            let before = known.as_ref().map(|row| ledger.saved_link(row.id, &caller.id)).transpose()?.flatten();
            let adopted = adopt_resolved(&tracker, ledger, &settings, pr, caller, wake_on_green)?;
            let Some(row) = ledger.find_pr(&adopted.pr)? else { return Ok((adopted, Undo::Nothing)) };
            ledger.write(|| ledger.mark_subscribed(row.id, &caller.id))?;
            Ok((adopted, Undo::Subscribed { pr: row.id, before, added_pr: known.is_none() }))
        })
    }

    /// As [`Tracker::untrack`], for the caller's session.
    pub fn unsubscribe(&self, call: &McpCall, reference: &str) -> Result<Untracked> {
        self.noted(call, SessionTool::Unsubscribe, |ledger, caller| {
            refuse_subagent(call, OWN_WATCHES)?;
            let (reference, session) = (parse_reference(Some(ledger), reference)?, caller.id.as_str());
            // Wait for discovery, or it could attach the PR just after it was untracked.
            self.await_discovery(ledger, session)?;
            let Some(row) = find_tracked(&self.tracker, ledger, &reference, folder_of(caller), Some(session))? else {
                let pr = if let Reference::Exact(pr) = reference { Some(pr) } else { None };
                return Ok((Untracked { pr, was_tracked: false }, Undo::Nothing));
            };
            ledger.write(|| {
                let undo = Undo::Unsubscribed {
                    pr: row.id,
                    before: ledger.saved_link(row.id, session)?,
                    withdrawn: ledger.queued_about(row.id, session)?.iter().map(|queued| queued.id).collect(),
                    was_shunned: ledger.was_untracked(&row.pr, session, true)?,
                };
                let was_tracked = untrack_row(&self.tracker, ledger, &row, Some(session))?;
                Ok((Untracked { pr: Some(row.pr.clone()), was_tracked }, undo))
            })
        })
    }

    /// As [`Tracker::defer`], for the caller's session.
    pub fn defer(&self, call: &McpCall, reference: &str, text: &str, until: Option<String>) -> Result<NextMove> {
        refuse_subagent(call, OWN_MOVE)?;
        let (tracker, folder) = self.tracker_for(call);
        tracker.defer(reference, text, &DeferOptions { until, session: None, cwd: Some(folder) })
    }

    /// The session's open PRs, after up to thirty seconds' wait for discovery.
    pub fn subscriptions(&self, call: &McpCall) -> Result<Subscriptions> {
        self.noted(call, SessionTool::Subscriptions, |ledger, caller| {
            let warning = (!self.await_discovery(ledger, &caller.id)?).then(|| {
                "the pull request of this session's branch is still being looked for; `pr-tracker doctor` checks \
                 that GitHub can be read"
                    .to_owned()
            });
            let listed = self.tracker.list(&ListOptions { scope: None, session: Some(caller.id.clone()) })?.prs;
            let watched = listed.into_iter().filter(|pr| pr.state == State::Open && pr.watching);
            let prs = watched.map(Subscription::of).collect();
            Ok((Subscriptions { session_id: caller.id.clone(), prs, warning }, Undo::Nothing))
        })
    }

    /// Claims as many of the session's events as fit one message. A subagent is given none.
    pub fn pending_events(&self, call: &McpCall) -> Result<PendingEvents> {
        self.noted(call, SessionTool::PendingEvents, |ledger, caller| {
            let (settings, session) = (self.tracker.settings(), caller.id.as_str());
            let claim = if call.is_subagent {
                None
            } else {
                let fits = |events: &[&Queued], message: &str| {
                    let events: Vec<_> = events.iter().copied().map(PendingEvent::of).collect();
                    serde_json::json!((events, message)).to_string().len() <= PENDING_BYTES
                };
                claim_fitting(&self.tracker, ledger, &settings, session, DeliveryMode::Drain, &fits)?
            };
            let Some((lease, dropped)) = claim.as_ref().and_then(Claim::lease) else {
                let none =
                    if call.is_subagent { "Events are kept for the parent session." } else { "No pending events." };
                return Ok((PendingEvents { message: none.to_owned(), ..PendingEvents::default() }, Undo::Nothing));
            };
            let pending = PendingEvents {
                events: ledger.leased(session, lease)?.iter().map(PendingEvent::of).collect(),
                message: claim.as_ref().map(Claim::text).unwrap_or_default().to_owned(),
                dropped: dropped.unsigned_abs(),
                remaining: ledger.read(|| deliverable(&self.tracker, ledger, &settings, session))?.len(),
                claim,
            };
            Ok((pending, Undo::Claimed { lease, dropped }))
        })
    }

    /// As [`Tracker::feedback_tick`], for the caller's session, and with only what fits in a tool result. It gives
    /// that session's tracker too, and how many transitions are left for the next tick.
    pub fn feedback_tick(
        &self,
        call: &McpCall,
        options: &FeedbackTickOptions,
    ) -> Result<(Tracker, FeedbackTick, usize)> {
        let (tracker, folder) = self.tracker_for(call);
        // What a subagent reads vanishes with it, so its tick leaves the queue pending.
        let attended = options.attended || call.is_subagent;
        let (tick, left) =
            tracker.tick(&FeedbackTickOptions { attended, cwd: Some(folder), ..options.clone() }, true)?;
        Ok((tracker, tick, left))
    }

    /// As [`Tracker::feedback_reset`], for the caller's session.
    pub fn feedback_reset(&self, call: &McpCall) -> Result<FeedbackReset> {
        self.noted(call, SessionTool::FeedbackReset, |ledger, caller| {
            refuse_subagent(call, OWN_QUEUE)?;
            ledger.write(|| {
                let (tick_state, rows) = (ledger.feedback_rhythm(&caller.id)?, ledger.feedback_seen(&caller.id)?);
                ledger.reset_feedback(&caller.id)?;
                Ok((FeedbackReset::of(&rows), Undo::FeedbackReset { tick_state, rows }))
            })
        })
    }

    /// Runs a tool and stores how to undo it. A call that fails or changes nothing is stored too, or its hook could be
    /// matched with an earlier call.
    fn noted<T>(
        &self,
        call: &McpCall,
        tool: SessionTool,
        work: impl FnOnce(&Ledger, &Caller) -> Result<(T, Undo)>,
    ) -> Result<T> {
        let (ledger, caller) = self.enter(call)?;
        let (result, undo) = match work(&ledger, &caller) {
            Ok((value, undo)) => (Ok(value), undo),
            Err(error) => (Err(error), Undo::Nothing),
        };
        let Caller { id: session, cwd, .. } = caller;
        let is_guess = call.session.is_none() && self.first_session.is_none();
        let served = ServedCall { tool, id: call.id.clone(), session, is_guess, cwd, at: self.tracker.now() };
        // The call has taken effect, so its result is returned even if storing the undo fails.
        let _ = ledger.write(|| ledger.add_call(self.server.token, &served, &undo));
        result
    }

    /// Waits until each of the session's lookups has been tried, and what they found has its baseline.
    /// Returns whether discovery is over.
    fn await_discovery(&self, ledger: &Ledger, session: &str) -> Result<bool> {
        let deadline = Instant::now() + DISCOVERY_WAIT;
        loop {
            let (is_busy, is_over) = ledger.read(|| {
                let mut lookups = ledger.lookups(self.tracker.now())?;
                // Read the clock after the transaction has begun, so that a PR which was added just before counts as
                // due.
                let now = self.tracker.now();
                lookups.retain(|pending| pending.session == session);
                let mut is_busy = lookups.iter().any(|pending| pending.due_at == pending.created_at);
                for row in ledger.followed_prs(session)? {
                    let is_due = row.read_failure.is_none() && row.due_at.is_some_and(|at| at <= now);
                    is_busy |= is_due && ledger.follower(row.id, session)?.is_some_and(|follower| follower.is_new());
                }
                Ok((is_busy, lookups.iter().all(|pending| pending.lookup.purpose.is_worth_retrying())))
            })?;
            if !is_busy || Instant::now() >= deadline || !self.tracker.settings().refresh.enabled {
                return Ok(is_over);
            }
            thread::sleep(DISCOVERY_POLL);
        }
    }
}

fn refuse_subagent(call: &McpCall, advice: &str) -> Result<()> {
    if call.is_subagent { Err(Error::new(ErrorKind::InvalidInput, advice)) } else { Ok(()) }
}
