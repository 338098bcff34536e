//! The hook: record, then deliver. It never uses the network.

mod gains;
mod guard;
mod lifecycle;
mod pane;
mod record;
mod work;

use pr_tracker_core::agent::hook::{Mode, Moment, Payload, Prompt, Reply};
use pr_tracker_core::agent::table::{Continuation, continuation};
use pr_tracker_core::delivery::message::Audience;
use serde_json::Value;

use crate::deliver::{Claim, Occasion};
use crate::error::Result;
use crate::ledger::{Ledger, Visitor};
use crate::{Tracker, process};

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
    /// Handles one hook payload, and returns the host's reply if there is one. Its events count as delivered.
    ///
    /// A payload that makes no sense or is past a limit is no error: it gives `None`, and [`Tracker::status`] says why.
    pub fn hook(&self, payload: &str, options: &HookOptions) -> Result<Option<Value>> {
        let Some(claim) = self.claim_hook(payload, options)? else { return Ok(None) };
        // If this fails the message will come again, which is better than not at all.
        let _ = self.acknowledge(&claim);
        Ok(claim.reply())
    }

    /// As [`Tracker::hook`], but the events are only claimed, for a caller whose hand-over to the host can fail.
    pub fn claim_hook(&self, payload: &str, options: &HookOptions) -> Result<Option<Claim>> {
        self.traced(payload, |payload| self.handle(payload, options))
    }

    fn handle(&self, payload: &Payload<'_>, options: &HookOptions) -> Result<Option<Claim>> {
        let Some(moment) = payload.moment(options.mode) else { return Ok(None) };
        let agent = options.agent.as_deref().unwrap_or(payload.agent());
        match moment {
            Moment::BeforeTool => Ok(self.guard(payload)),
            Moment::AfterTool => {
                self.record_call(payload, options.mode, agent)?;
                self.deliver(payload, moment, Occasion::Context)
            }
            _ if payload.is_subagent() => Ok(None),
            Moment::Start => {
                self.start_session(payload, agent)?;
                self.deliver(payload, moment, Occasion::Context)
            }
            Moment::Prompt => {
                let prompt = payload.prompt();
                self.start_turn(payload, agent, &prompt)?;
                let wake = if prompt == Prompt::Queued { self.deliver(payload, moment, Occasion::Wake)? } else { None };
                if wake.is_some() { Ok(wake) } else { self.deliver(payload, moment, Occasion::Context) }
            }
            Moment::Stop => {
                self.end_turn(payload, agent)?.map_or(Ok(None), |ledger| self.stop(&ledger, payload, agent))
            }
            Moment::End => self.end_session(payload).map(|()| None),
        }
    }

    fn deliver(&self, payload: &Payload<'_>, moment: Moment, occasion: Occasion) -> Result<Option<Claim>> {
        if payload.is_subagent() || !self.state().may_have_events(&payload.session_id) {
            return Ok(None);
        }
        let settings = self.settings();
        let Some(ledger) = self.open_ledger()?.filter(|_| settings.notify.post_tool_use) else { return Ok(None) };
        let claim = self.claim_for(&ledger, &settings, &payload.session_id, occasion)?;
        Ok(claim.map(|claim| {
            claim.answer_with(|text| Reply::Context { event: payload.event_name(moment).to_owned(), text })
        }))
    }

    fn stop(&self, ledger: &Ledger, payload: &Payload<'_>, agent: &str) -> Result<Option<Claim>> {
        let (settings, session) = (self.settings(), &payload.session_id);
        self.ensure_watcher(ledger, &settings);
        if let Some(continuation) = continuation(agent).filter(|_| !payload.already_continued())
            && let Some(claim) = self.claim_for(ledger, &settings, session, Occasion::Wake)?
        {
            return Ok(Some(claim.answer_with(|text| match continuation {
                Continuation::Context => Reply::Context { event: payload.event_name(Moment::Stop).to_owned(), text },
                Continuation::Block => Reply::Block(text),
            })));
        }
        let shown = settings.notify.stop_surface.then(|| self.peek_for(ledger, &settings, session, Audience::Person));
        Ok(shown.transpose()?.flatten().map(|text| Claim::unleased(text).answer_with(Reply::Notice)))
    }

    pub(crate) fn visitor(&self, payload: &Payload<'_>, agent: &str) -> Visitor {
        // An agent that Claude Code started inherits its variable.
        let host =
            payload.host_pid().or(self.env().claude_pid.filter(|_| agent == "claude")).and_then(process::identify);
        Visitor { id: payload.session_id.clone(), agent: agent.to_owned(), cwd: payload.cwd(), host }
    }
}
