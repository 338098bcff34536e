//! Handing events over. A claim is a short lease, so a message may repeat but is never lost.

use std::time::Duration;

#[cfg(feature = "unstable-schemas")]
use pr_tracker_core::agent::hook::HookReply;
use pr_tracker_core::agent::hook::Reply;
use pr_tracker_core::agent::table::dialect;
use pr_tracker_core::delivery::message::Audience;
use pr_tracker_core::delivery::wake::{self, NoWakeReason, WakeContext};
use pr_tracker_core::settings::Settings;
use pr_tracker_core::stream::StreamEvent;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

use crate::Tracker;
use crate::delivery::message::compose;
use crate::delivery::recipient::Recipients;
use crate::error::{Error, ErrorKind, Result};
use crate::ledger::{Ledger, Queued};
use crate::store::backlog::{Acknowledgement, DeferredWrite, acknowledge_deferred, defer};
use crate::store::{create_ledger, open_ledger};

/// Longer than a hook's time-out, so that only a crash lets a lease lapse.
const LEASE: Duration = Duration::from_secs(15);

/// Text for a host. Pass it to [`Tracker::acknowledge`] once the host has it, or else to [`Tracker::release`].
/// If neither happens, its events are queued again after fifteen seconds.
///
/// It can be serialised, and settled by another process.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[must_use]
pub struct Claim {
    /// The message.
    text: String,
    /// The message as the JSON that the host expects, if this answers a hook.
    #[cfg_attr(feature = "unstable-schemas", schemars(with = "Option<HookReply<'static>>"))]
    reply: Option<Value>,
    /// Opaque. Text that holds no event, or leaves its events queued, has none.
    #[serde(deserialize_with = "Option::deserialize")]
    #[cfg_attr(feature = "unstable-schemas", schemars(with = "Option<String>"))]
    lease: Option<Lease>,
    /// The events that it holds, as the stream gives them.
    #[serde(default, deserialize_with = "events_or_none")]
    events: Vec<StreamEvent>,
}

/// Only the lease settles a claim, so one from a later version is not refused for its events.
fn events_or_none<'de, D: Deserializer<'de>>(given: D) -> Result<Vec<StreamEvent>, D::Error> {
    Ok(Vec::deserialize(Value::deserialize(given)?).unwrap_or_default())
}

/// Serialised as a string, since JavaScript would round the id.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
struct Lease {
    session: String,
    id: i64,
    delivery_mode: DeliveryMode,
    dropped: i64,
}

impl From<Lease> for String {
    fn from(lease: Lease) -> Self {
        json!((lease.session, lease.id, lease.delivery_mode, lease.dropped)).to_string()
    }
}

impl TryFrom<String> for Lease {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let (session, id, delivery_mode, dropped) =
            serde_json::from_str(&text).map_err(|_| "not a lease; pass the claim as it was given")?;
        Ok(Self { session, id, delivery_mode, dropped })
    }
}

impl Claim {
    /// Text that holds no event, or leaves its events queued.
    pub(crate) fn unleased(text: String) -> Self {
        Self { text, reply: None, lease: None, events: Vec::new() }
    }

    /// The same claim, with `text` ahead of its own.
    pub(crate) fn after(self, text: &str) -> Self {
        Self { text: format!("{text}\n\n{}", self.text), ..self }
    }

    pub(crate) fn answer_with(self, agent: &str, reply: impl FnOnce(String) -> Reply) -> Self {
        Self { reply: Some(reply(self.text.clone()).to_json(dialect(agent))), ..self }
    }

    /// The lease's id, and how many dropped events its message reports.
    pub(crate) fn lease(&self) -> Option<(i64, i64)> {
        self.lease.as_ref().map(|lease| (lease.id, lease.dropped))
    }

    /// The message.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The events that it holds, as [`Tracker::events`] gives them.
    pub fn events(&self) -> &[StreamEvent] {
        &self.events
    }

    /// The message as the JSON that the host expects, if this answers a hook.
    pub fn reply(&self) -> Option<Value> {
        self.reply.clone()
    }
}

/// Whose events to discard.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FlushOptions {
    /// The session; by default the environment's.
    pub session: Option<String>,
    /// Every session's instead.
    pub all_sessions: bool,
}

/// Why events are being handed over.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum DeliveryMode {
    /// The agent is at work anyway.
    Context,
    /// To start or continue a turn. Nothing is claimed unless an event is worth it.
    Wake,
    /// `drain`.
    Drain,
}

/// An event that is free to be delivered.
pub(crate) struct Ready {
    pub(crate) queued: Queued,
    pub(super) wake_context: WakeContext,
    pub(crate) no_wake_reason: Option<NoWakeReason>,
}

impl Tracker {
    /// Claims a session's pending events, as `drain` prints them. Those that do not fit one message stay queued.
    pub fn claim(&self, session: Option<&str>) -> Result<Option<Claim>> {
        let session = self.session_or_current(session)?;
        open_ledger(self)?
            .map_or(Ok(None), |ledger| claim_for(self, &ledger, &self.settings(), &session, DeliveryMode::Drain))
    }

    /// [`Tracker::claim`] and [`Tracker::acknowledge`] in one call, for a caller that cannot fail to pass the text on.
    pub fn drain(&self, session: Option<&str>) -> Result<Option<String>> {
        self.claim(session)?.map(|claim| self.acknowledge(&claim).map(|()| claim.text)).transpose()
    }

    /// What [`Tracker::claim`] would give, leaving it queued.
    pub fn peek(&self, session: Option<&str>) -> Result<Option<String>> {
        let session = self.session_or_current(session)?;
        open_ledger(self)?
            .map_or(Ok(None), |ledger| peek_for(self, &ledger, &self.settings(), &session, Audience::Drain))
    }

    /// Marks a claim's events delivered. If the ledger is locked or full, that is done when it is next opened.
    pub fn acknowledge(&self, claim: &Claim) -> Result<()> {
        let Some(lease) = &claim.lease else { return Ok(()) };
        let status = if lease.delivery_mode == DeliveryMode::Drain { "drained" } else { "delivered" };
        let (session, status, dropped) = (lease.session.clone(), status.to_owned(), lease.dropped);
        let deferred = Acknowledgement { session, lease: lease.id, status, dropped, at: self.now() };
        let written = create_ledger(self).and_then(|ledger| ledger.write(|| deferred.write_to(&ledger)));
        written.or_else(|error| defer(self, &DeferredWrite::Acknowledgement(deferred)).map_err(|_| error))
    }

    /// Holds a claim for fifteen seconds from now. Returns whether it still had an event: once it has lapsed, another
    /// claim may have taken them.
    pub fn extend(&self, claim: &Claim) -> Result<bool> {
        let Some(lease) = &claim.lease else { return Ok(false) };
        let ledger = create_ledger(self)?;
        ledger.write(|| ledger.extend_lease(&lease.session, lease.id, self.now() + LEASE))
    }

    /// Puts a claim's events back in the queue.
    pub fn release(&self, claim: &Claim) -> Result<()> {
        let Some(lease) = &claim.lease else { return Ok(()) };
        let ledger = create_ledger(self)?;
        ledger.write(|| ledger.release(&lease.session, lease.id))
    }

    /// Marks a session's pending events delivered without showing them, and returns how many there were.
    pub fn flush(&self, options: &FlushOptions) -> Result<usize> {
        let session = match (options.session.as_deref(), options.all_sessions) {
            (session, false) => Some(self.session_or_current(session)?),
            (None, true) => None,
            (Some(_), true) => {
                return Err(Error::new(ErrorKind::InvalidInput, "name one session or ask for all sessions, not both"));
            }
        };
        let Some(ledger) = open_ledger(self)? else { return Ok(0) };
        ledger.write(|| {
            let sessions = ledger
                .queue_lengths()?
                .into_iter()
                .map(|(id, _)| id)
                .filter(|id| session.as_ref().is_none_or(|only| only == id));
            sessions.map(|id| ledger.flush(&id, self.now())).sum()
        })
    }
}

pub(crate) fn claim_for(
    tracker: &Tracker,
    ledger: &Ledger,
    settings: &Settings,
    session: &str,
    delivery_mode: DeliveryMode,
) -> Result<Option<Claim>> {
    claim_fitting(tracker, ledger, settings, session, delivery_mode, &|_, _| true)
}

/// As [`claim_for`], with fewer events until `fits` accepts them and their message. One is claimed in any case.
pub(crate) fn claim_fitting(
    tracker: &Tracker,
    ledger: &Ledger,
    settings: &Settings,
    session: &str,
    delivery_mode: DeliveryMode,
    fits: &dyn Fn(&[&Queued], &str) -> bool,
) -> Result<Option<Claim>> {
    let is_worth_it = |ready: &[Ready]| {
        ready.iter().any(|event| delivery_mode != DeliveryMode::Wake || event.no_wake_reason.is_none())
    };
    // Most calls find nothing to do, and take no write lock to learn it.
    let (is_empty, ready) =
        ledger.read(|| Ok((!ledger.has_queue(session)?, deliverable(tracker, ledger, settings, session)?)))?;
    if is_empty && tracker.state().is_marked(session) {
        ledger.tidy_marker(session);
        let _ = ledger.write(|| Ok(()));
    }
    if !is_worth_it(&ready) {
        return Ok(None);
    }
    ledger.write(|| {
        acknowledge_deferred(tracker, ledger, session)?;
        let ready = deliverable(tracker, ledger, settings, session)?;
        if !is_worth_it(&ready) {
            return Ok(None);
        }
        let audience = if delivery_mode == DeliveryMode::Drain { Audience::Drain } else { Audience::Agent };
        let mut offered = &ready[..];
        let (message, dropped) = loop {
            let (message, dropped) =
                compose(ledger, settings, session, offered, audience, delivery_mode == DeliveryMode::Wake)?;
            let events: Vec<&Queued> = message.included.iter().map(|&i| &ready[i].queued).collect();
            if events.len() <= 1 || fits(&events, &message.text) {
                break (message, dropped);
            }
            offered = &ready[..events.len() * 7 / 8];
        };
        let lease = Lease { session: session.to_owned(), id: fastrand::i64(..), delivery_mode, dropped };
        for event in message.included.iter().map(|&i| &ready[i]) {
            let why_not = event.no_wake_reason.map(NoWakeReason::reason).or(match delivery_mode {
                DeliveryMode::Wake => None,
                DeliveryMode::Context => Some("the session was at work, and got it with a tool call or prompt"),
                DeliveryMode::Drain => Some("it was drained first"),
            });
            log::debug!(
                "{session} claims event {} for {delivery_mode:?}: {}",
                event.queued.id,
                why_not.unwrap_or("it wakes")
            );
            ledger.lease(event.queued.id, lease.id, tracker.now() + LEASE, why_not)?;
        }
        let events = ledger.as_streamed(message.included.iter().map(|&i| &ready[i].queued))?;
        Ok(Some(Claim { text: message.text, reply: None, lease: Some(lease), events }))
    })
}

pub(crate) fn peek_for(
    tracker: &Tracker,
    ledger: &Ledger,
    settings: &Settings,
    session: &str,
    audience: Audience,
) -> Result<Option<String>> {
    ledger.read(|| {
        let ready = deliverable(tracker, ledger, settings, session)?;
        (!ready.is_empty()).then(|| Ok(compose(ledger, settings, session, &ready, audience, false)?.0.text)).transpose()
    })
}

/// The session's queue, less what is paused or in another hook's hands.
pub(crate) fn deliverable(
    tracker: &Tracker,
    ledger: &Ledger,
    settings: &Settings,
    session: &str,
) -> Result<Vec<Ready>> {
    let now = tracker.now();
    let mut recipients = Recipients::new(ledger, Some(session), now)?;
    // A lease that ends too far ahead was taken before the clock was set back.
    let is_free = |queued: &Queued| queued.leased_until.is_none_or(|until| until <= now || until > now + LEASE * 2);
    let mut ready = Vec::new();
    for queued in ledger.queue(session)?.into_iter().filter(is_free) {
        let wake_context = recipients.of(&queued)?;
        if !wake_context.paused {
            ready.push(Ready {
                no_wake_reason: wake::no_wake_reason(&queued.event, wake_context, &settings.for_repo(queued.pr.repo())),
                wake_context,
                queued,
            });
        }
    }
    Ok(ready)
}
