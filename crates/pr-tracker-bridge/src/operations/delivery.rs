//! The hook, claims and the waiter.

use pr_tracker_core::agent::hook::HookReply;
use pr_tracker_sdk::internal::{SessionWaiting, Waiting};
use pr_tracker_sdk::{
    Claim, FlushOptions, HookMode, HookOptions, SessionWait, WaitOptions, WaitSessionOptions, WaitSessionOutcome,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::fault::Fault;
use crate::table::{Call, Method, method, parse, span};

arguments! {
    Session { session: Option<String> }
    Flush { session: Option<String>, all_sessions: bool }
    Hook { agent: Option<String>, mode: Option<String> }
    WaitSession { session: Option<String>, timeout: Option<f64> }
    Wait { agent: Option<String>, timeout: Option<f64>, unattended: bool, queue: bool }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Claimed {
    claim: Claim,
}

#[derive(Serialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
struct Answer(#[schemars(with = "Option<HookReply<'static>>")] Option<Value>);

pub(super) fn methods() -> Vec<Method> {
    vec![
        method("hook", |call, given: Hook| {
            call.tracker.hook(call.payload, &given.options()?).map(Answer).map_err(Fault::from)
        }),
        method("claim_hook", |call, given: Hook| {
            call.tracker.claim_hook(call.payload, &given.options()?).map_err(Fault::from)
        }),
        method("wait", wait),
        method("wait_session", wait_session),
        method("claim", |call, Session { session }| call.tracker.claim(session.as_deref())),
        method("acknowledge", |call, Claimed { claim }| call.tracker.acknowledge(&claim)),
        method("extend", |call, Claimed { claim }| call.tracker.extend(&claim)),
        method("release", |call, Claimed { claim }| call.tracker.release(&claim)),
        method("peek", |call, Session { session }| call.tracker.peek(session.as_deref())),
        method("drain", |call, Session { session }| call.tracker.drain(session.as_deref())),
        method("flush", |call, Flush { session, all_sessions }| {
            let mut options = FlushOptions::default();
            (options.session, options.all_sessions) = (session, all_sessions);
            call.tracker.flush(&options)
        }),
    ]
}

impl Hook {
    fn options(self) -> Result<HookOptions, Fault> {
        let name = self.mode.as_deref().unwrap_or("auto");
        let mode = HookMode::from_name(name).ok_or_else(|| {
            Fault::invalid_input(format!(
                "mode: {name:?} is not auto, post-bash, post-mcp, post-tool, prompt, stop or guard"
            ))
        })?;
        let mut options = HookOptions::default();
        (options.mode, options.agent) = (mode, self.agent);
        Ok(options)
    }
}

impl Wait {
    fn options(self) -> Result<WaitOptions, Fault> {
        let mut options = WaitOptions::default();
        (options.agent, options.unattended, options.embedded) = (self.agent, self.unattended, true);
        options.queue = self.queue;
        options.timeout = span("timeout", self.timeout)?.unwrap_or(options.timeout);
        Ok(options)
    }
}

impl WaitSession {
    fn options(&self) -> Result<WaitSessionOptions, Fault> {
        let mut options = WaitSessionOptions::default();
        options.timeout = span("timeout", self.timeout)?;
        Ok(options)
    }
}

pub(crate) fn begin_wait(call: &Call<'_>, arguments: &str) -> Result<Option<Waiting>, Fault> {
    Ok(call.tracker.begin_wait(call.payload, &parse::<Wait>(arguments)?.options()?, call.cancelled)?)
}

pub(crate) fn begin_wait_session(call: &Call<'_>, arguments: &str) -> Result<SessionWaiting, Fault> {
    let given: WaitSession = parse(arguments)?;
    Ok(call.tracker.begin_wait_session(given.session.as_deref(), &given.options()?, call.cancelled)?)
}

fn wait(call: &Call<'_>, given: Wait) -> Result<Option<Claim>, Fault> {
    match call.tracker.wait(call.payload, &given.options()?, call.cancelled)? {
        // Nobody is left to take it.
        Some(claim) if (call.cancelled)() => Ok(call.tracker.release(&claim).map(|()| None)?),
        claim => Ok(claim),
    }
}

fn wait_session(call: &Call<'_>, given: WaitSession) -> Result<SessionWait, Fault> {
    let mut waited = call.tracker.wait_session(given.session.as_deref(), &given.options()?, call.cancelled)?;
    // Nobody is left to take it.
    if let Some(claim) = waited.claim.take_if(|_| (call.cancelled)()) {
        call.tracker.release(&claim)?;
        waited.outcome = WaitSessionOutcome::Cancelled;
    }
    Ok(waited)
}
