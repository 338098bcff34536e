//! The hook: record, then deliver. It never uses the network.

mod guard;
mod handover;
pub(super) mod lifecycle;
mod pane;
mod record;
mod script;
mod work;

use pr_tracker_core::agent::hook::{Mode, Moment, Payload, Prompt, Reply};
use pr_tracker_core::agent::identity::agent_of;
use pr_tracker_core::agent::table::{Continuation, Dialect, continuation, dialect, takes_context_at};
use pr_tracker_core::delivery::message::Audience;
use serde_json::Value;

use self::guard::guard_post;
use self::lifecycle::{end_session, end_turn, start_session, start_turn};
use self::record::record_call;
use crate::Tracker;
use crate::delivery::briefing::with_briefing;
use crate::delivery::claim::{Claim, DeliveryMode};
use crate::delivery::claim::{claim_for, peek_for};
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::polling::watcher::ensure_watcher;
use crate::store::hook_failures::noting_failures;
use crate::store::open_ledger;

/// How a hook was wired.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HookOptions {
    /// What to do. By default the payload decides.
    pub mode: Mode,
    /// The agent, which labels a new session and decides how a turn is continued. By default the payload decides.
    pub agent: Option<String>,
}

impl Tracker {
    /// Handles one hook payload, and returns the agent's reply if there is one. Its events count as delivered.
    ///
    /// A payload that makes no sense or is past a limit is no error: it gives `None`, and [`Tracker::status`] says why.
    pub fn hook(&self, payload: &str, options: &HookOptions) -> Result<Option<Value>> {
        let Some(claim) = self.claim_hook(payload, options)? else { return Ok(None) };
        // If acknowledging fails, the message comes again, which is better than not at all.
        let _ = self.acknowledge(&claim);
        Ok(claim.reply())
    }

    /// As [`Tracker::hook`], but the events are only claimed, for a caller whose hand-over to the agent can fail.
    pub fn claim_hook(&self, payload: &str, options: &HookOptions) -> Result<Option<Claim>> {
        noting_failures(self, payload, |payload| handle(self, payload, options))
    }
}

fn handle(tracker: &Tracker, payload: &Payload<'_>, options: &HookOptions) -> Result<Option<Claim>> {
    let Some(moment) = payload.moment(options.mode) else { return Ok(None) };
    let agent = agent_of(payload, options.agent.as_deref(), &tracker.env().agent_variables);
    let Some(agent) = agent.filter(|agent| !payload.is_empty_prompt(agent)) else { return Ok(None) };
    // News that cannot be claimed stays queued.
    let deliver = |delivery_mode| deliver(tracker, payload, agent, moment, delivery_mode).map_err(Error::made_up_later);
    match moment {
        Moment::BeforeTool => Ok(guard_post(tracker, payload, agent)),
        Moment::AfterTool => {
            record_call(tracker, payload, options.mode, agent)?;
            tracker.state().note_call(&payload.session_id, tracker.now());
            deliver(DeliveryMode::Context)
        }
        _ if payload.is_subagent() => Ok(None),
        Moment::Start => {
            start_session(tracker, payload, agent, true)?;
            deliver(DeliveryMode::Context)
        }
        Moment::Prompt => {
            let prompt = payload.prompt(agent);
            start_turn(tracker, payload, agent, &prompt)?;
            deliver(if prompt == Prompt::Queued { DeliveryMode::Wake } else { DeliveryMode::Context })
        }
        Moment::Stop => end_turn(tracker, payload, agent)?
            .map_or(Ok(None), |ledger| stop(tracker, &ledger, payload, agent).map_err(Error::made_up_later)),
        Moment::Halt => end_turn(tracker, payload, agent).map(|_| None),
        Moment::End => end_session(tracker, payload, agent).map(|()| None),
    }
}

fn deliver(
    tracker: &Tracker,
    payload: &Payload<'_>,
    agent: &str,
    moment: Moment,
    delivery_mode: DeliveryMode,
) -> Result<Option<Claim>> {
    let event = payload.event_name(moment);
    if payload.is_subagent() || !takes_context_at(agent, event) || !tracker.state().may_have_events(&payload.session_id)
    {
        return Ok(None);
    }
    let settings = tracker.settings();
    let Some(ledger) = open_ledger(tracker)?.filter(|_| settings.notify.post_tool_use) else { return Ok(None) };
    let claim = |delivery_mode| claim_for(tracker, &ledger, &settings, &payload.session_id, delivery_mode);
    let news = match claim(delivery_mode)? {
        None if delivery_mode == DeliveryMode::Wake => claim(DeliveryMode::Context)?,
        news => news,
    };
    let claim = with_briefing(tracker, &ledger, &settings, &payload.session_id, news);
    Ok(claim.map(|claim| claim.answer_with(agent, |text| Reply::Context { event: event.to_owned(), text })))
}

fn stop(tracker: &Tracker, ledger: &Ledger, payload: &Payload<'_>, agent: &str) -> Result<Option<Claim>> {
    let (settings, session) = (tracker.settings(), &payload.session_id);
    ensure_watcher(tracker, ledger, &settings);
    if let Some(continuation) = continuation(agent).filter(|_| !payload.already_continued())
        && let Some(claim) = claim_for(tracker, ledger, &settings, session, DeliveryMode::Wake)?
    {
        return Ok(Some(claim.answer_with(agent, |text| match continuation {
            Continuation::Context => Reply::Context { event: payload.event_name(Moment::Stop).to_owned(), text },
            Continuation::Block => Reply::Block(text),
        })));
    }
    // Only this dialect has a key for text that the person alone sees.
    let shows = settings.notify.stop_surface && dialect(agent) == Dialect::Nested;
    let shown = shows.then(|| peek_for(tracker, ledger, &settings, session, Audience::Person));
    Ok(shown.transpose()?.flatten().map(|text| Claim::unleased(text).answer_with(agent, Reply::Notice)))
}
