//! The tools that act for a session. Each call is noted, so that a hook can undo a subagent's.

use std::thread;
use std::time::{Duration, Instant};

use pr_tracker_core::event::Kind;
use pr_tracker_core::mcp::{ServedCall, SessionTool};
use pr_tracker_core::reference::{PrRef, Reference};
use serde::Serialize;

use super::{McpCall, McpClient, folder_of};
use crate::deliver::{Claim, Occasion};
use crate::error::{Error, ErrorKind, Result};
use crate::follow::{Adopted, Untracked};
use crate::ledger::{Effect, Ledger, Visitor};
use crate::report::{PullRequest, Scope};

const DISCOVERY_WAIT: Duration = Duration::from_secs(30);
const DISCOVERY_POLL: Duration = Duration::from_millis(100);

/// The result of [`McpClient::subscriptions`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Subscriptions {
    /// The session.
    pub session_id: String,
    /// The open PRs that it follows, each stack in order.
    pub prs: Vec<PullRequest>,
    /// Why the list may lack a PR.
    pub warning: Option<String>,
}

/// The result of [`McpClient::pending_events`].
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PendingEvents {
    /// The events, oldest first.
    pub events: Vec<PendingEvent>,
    /// The same with their evidence, as `drain` prints them.
    pub message: String,
    /// How many were lost at the queue's limit since that was last said.
    pub dropped: u64,
    /// How many are left for the next call.
    pub remaining: usize,
    /// To acknowledge once the client has the reply, or else to release.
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
    pub kind: Kind,
    /// Its one line.
    pub detail: String,
}

impl McpClient {
    /// As [`Tracker::adopt`](crate::Tracker::adopt), for the caller's session.
    pub fn subscribe(&self, call: &McpCall, reference: &str, wake_on_green: bool) -> Result<Adopted> {
        self.noted(call, SessionTool::Subscribe, |ledger, visitor| {
            refuse_subagent(call)?;
            let (tracker, settings) = (self.tracker.with_session(&visitor.id), self.tracker.settings());
            let pr = tracker.resolve(Some(ledger), &settings, &Reference::parse(reference)?, folder_of(visitor))?;
            let known = ledger.find_pr(&pr)?;
            let before = known.as_ref().map(|row| ledger.saved_link(row.id, &visitor.id)).transpose()?.flatten();
            let adopted = tracker.adopt_resolved(ledger, &settings, pr, visitor, wake_on_green)?;
            let Some(row) = ledger.find_pr(&adopted.pr)? else { return Ok((adopted, Effect::Nothing)) };
            ledger.write(|| ledger.mark_subscribed(row.id, &visitor.id))?;
            Ok((adopted, Effect::Subscribed { pr: row.id, before, added_pr: known.is_none() }))
        })
    }

    /// As [`Tracker::untrack`](crate::Tracker::untrack), for the caller's session.
    pub fn unsubscribe(&self, call: &McpCall, reference: &str) -> Result<Untracked> {
        self.noted(call, SessionTool::Unsubscribe, |ledger, visitor| {
            refuse_subagent(call)?;
            let (reference, session) = (Reference::parse(reference)?, visitor.id.as_str());
            // Or discovery could bring the PR in just after this.
            self.await_discovery(ledger, session)?;
            let Some(row) = self.tracker.find_tracked(ledger, &reference, folder_of(visitor), Some(session))? else {
                let pr = if let Reference::Exact(pr) = reference { Some(pr) } else { None };
                return Ok((Untracked { pr, was_tracked: false }, Effect::Nothing));
            };
            ledger.write(|| {
                let effect = Effect::Unsubscribed {
                    pr: row.id,
                    before: ledger.saved_link(row.id, session)?,
                    withdrawn: ledger.queued_about(row.id, session)?.iter().map(|queued| queued.id).collect(),
                    was_shunned: ledger.is_shunned(&row.pr, session, true)?,
                };
                let was_tracked = self.tracker.untrack_row(ledger, &row, Some(session))?;
                Ok((Untracked { pr: Some(row.pr.clone()), was_tracked }, effect))
            })
        })
    }

    /// The session's open PRs, after up to thirty seconds' wait for discovery.
    pub fn subscriptions(&self, call: &McpCall) -> Result<Subscriptions> {
        self.noted(call, SessionTool::Subscriptions, |ledger, visitor| {
            let warning = (!self.await_discovery(ledger, &visitor.id)?).then(|| {
                "the pull request of this session's branch is still being looked for; `pr-tracker doctor` checks \
                 that GitHub can be read"
                    .to_owned()
            });
            let mut prs = self.tracker.list(Scope::Session(Some(&visitor.id)))?.prs;
            prs.retain(|pr| pr.state == "open" && pr.watching);
            Ok((Subscriptions { session_id: visitor.id.clone(), prs, warning }, Effect::Nothing))
        })
    }

    /// Claims as many of the session's events as fit one message. A subagent is given none.
    pub fn pending_events(&self, call: &McpCall) -> Result<PendingEvents> {
        self.noted(call, SessionTool::PendingEvents, |ledger, visitor| {
            let (settings, session) = (self.tracker.settings(), visitor.id.as_str());
            let claim = if call.is_subagent {
                None
            } else {
                self.tracker.claim_for(ledger, &settings, session, Occasion::Drain)?
            };
            let Some((lease, dropped)) = claim.as_ref().and_then(Claim::lease) else {
                let none =
                    if call.is_subagent { "Events are kept for the parent session." } else { "No pending events." };
                return Ok((PendingEvents { message: none.to_owned(), ..PendingEvents::default() }, Effect::Nothing));
            };
            let events = ledger.leased(session, lease)?.into_iter().map(|queued| PendingEvent {
                pr: queued.pr,
                kind: queued.event.kind,
                detail: queued.event.detail.to_string(),
            });
            let pending = PendingEvents {
                events: events.collect(),
                message: claim.as_ref().map(Claim::text).unwrap_or_default().to_owned(),
                dropped: dropped.unsigned_abs(),
                remaining: ledger.read(|| self.tracker.ready(ledger, &settings, session))?.len(),
                claim,
            };
            Ok((pending, Effect::Claimed { lease, dropped }))
        })
    }

    /// A call that fails or changes nothing is noted too, or its hook could be matched with an earlier one.
    fn noted<T>(
        &self,
        call: &McpCall,
        tool: SessionTool,
        work: impl FnOnce(&Ledger, &Visitor) -> Result<(T, Effect)>,
    ) -> Result<T> {
        let (ledger, visitor) = self.enter(call)?;
        let (result, effect) = match work(&ledger, &visitor) {
            Ok((value, effect)) => (Ok(value), effect),
            Err(error) => (Err(error), Effect::Nothing),
        };
        let Visitor { id: session, cwd, .. } = visitor;
        let is_guess = call.session.is_none() && self.first_session.is_none();
        let served = ServedCall { tool, id: call.id.clone(), session, is_guess, cwd, at: self.tracker.now() };
        // The call has taken effect, so its caller must hear that whatever becomes of the note.
        let _ = ledger.write(|| ledger.add_call(self.server.token, &served, &effect));
        result
    }

    /// Waits until each of the session's lookups has been tried, and what they found has its baseline.
    /// Returns whether discovery is over.
    fn await_discovery(&self, ledger: &Ledger, session: &str) -> Result<bool> {
        let deadline = Instant::now() + DISCOVERY_WAIT;
        loop {
            let (is_busy, is_over) = ledger.read(|| {
                let mut lookups = ledger.lookups(self.tracker.now())?;
                // Taken once the read has begun, so that a PR which was added just before it counts as due.
                let now = self.tracker.now();
                lookups.retain(|pending| pending.session == session);
                let mut is_busy = lookups.iter().any(|pending| pending.due_at == pending.created_at);
                for row in ledger.followed_prs(session)? {
                    let is_due = row.trouble.is_none() && row.due_at.is_some_and(|at| at <= now);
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

fn refuse_subagent(call: &McpCall) -> Result<()> {
    let advice = "a subagent cannot change its parent's watches; name the pull request in your report instead";
    if call.is_subagent { Err(Error::new(ErrorKind::InvalidInput, advice)) } else { Ok(()) }
}
