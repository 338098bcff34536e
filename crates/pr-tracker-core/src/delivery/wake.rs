//! Which events are worth a turn of the agent's time.

use std::time::Duration;

use crate::base::time::{Timestamp, seconds};
use crate::event::{EventKind, Quiet, StoredEvent, Urgency};
use crate::settings::Settings;

/// How often one PR has woken one session since its user last typed a prompt.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct WakeCount {
    /// Wakes for feedback.
    pub feedback: u32,
    /// Wakes for everything else.
    pub other: u32,
}

impl WakeCount {
    /// The count that `kind` adds to.
    pub fn of(self, kind: EventKind) -> u32 {
        if kind == EventKind::Feedback { self.feedback } else { self.other }
    }
}

/// Where a session stands with the PR that an event is about.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct WakeContext {
    /// Another live session followed the PR more recently.
    pub superseded: bool,
    /// The PR's news is held back.
    pub paused: bool,
    /// The wakes so far.
    pub wakes: WakeCount,
    /// The event's round has woken the session before, so another wake for it is not counted.
    pub is_round_counted: bool,
}

/// Why an event does not wake its session.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum NoWakeReason {
    /// Its kind does not wake.
    EventKind,
    /// The rule that raised it found that it need not.
    Quiet(Quiet),
    /// Its author is not in `notify.reviewers`.
    Reviewer,
    /// The PR is paused.
    Paused,
    /// Waking is switched off.
    SwitchedOff,
    /// Another session is the one to wake.
    Superseded,
    /// The PR has used up its wakes.
    Capped,
}

impl NoWakeReason {
    /// The reason, as a phrase.
    pub fn reason(self) -> &'static str {
        match self {
            Self::EventKind => "news of this kind waits for the agent's next turn (setting notify.wake_on)",
            Self::Quiet(quiet) => quiet.reason(),
            Self::Reviewer => "its author is not one of your chosen reviewers (setting notify.reviewers)",
            Self::Paused => "its news is paused",
            Self::SwitchedOff => "waking is switched off (settings notify.wake and notify.post_tool_use)",
            Self::Superseded => "another session has taken this PR over",
            Self::Capped => {
                "this PR, or its bots, woke the agent too often since your last prompt (setting notify.max_wakes)"
            }
        }
    }
}

/// Why `event` does not wake, or `None` if it does.
pub fn no_wake_reason(event: &StoredEvent, wake_context: WakeContext, settings: &Settings) -> Option<NoWakeReason> {
    let notify = &settings.notify;
    let kind_wakes = match &notify.wake_on {
        _ if event.urgency == Urgency::Requested => true,
        Some(kinds) => kinds.contains(&event.kind),
        None => event.rule().wakes || event.urgency == Urgency::Awaited,
    };
    let is_limited =
        matches!(event.kind, EventKind::Feedback | EventKind::ReviewChanged) && !notify.reviewers.is_empty();
    let is_listed =
        event.author.as_ref().is_some_and(|login| notify.reviewers.iter().any(|r| r.eq_ignore_ascii_case(login)));
    // A request is queued for one session alone.
    let is_addressed = event.kind == EventKind::Request;
    let is_spent = wake_context.wakes.of(event.kind) >= notify.max_wakes && !wake_context.is_round_counted;
    let quiet = event.quiet.filter(|quiet| *quiet != Quiet::BotCap);
    let reasons = [
        (!kind_wakes, NoWakeReason::EventKind),
        (quiet.is_some(), NoWakeReason::Quiet(quiet.unwrap_or(Quiet::Unknown))),
        (is_limited && !is_listed, NoWakeReason::Reviewer),
        (wake_context.paused, NoWakeReason::Paused),
        (!notify.wake || !notify.post_tool_use, NoWakeReason::SwitchedOff),
        (wake_context.superseded && !is_addressed, NoWakeReason::Superseded),
        (is_spent || event.quiet == Some(Quiet::BotCap), NoWakeReason::Capped),
    ];
    reasons.into_iter().find_map(|(applies, reason)| applies.then_some(reason))
}

/// Whether all that `event` says has already woken another session. `others` are the events that did, and when.
pub fn is_taken(event: &StoredEvent, queued_at: Timestamp, others: &[(StoredEvent, Timestamp)]) -> bool {
    // These facts name their run or text. Any other may have ended and come back since.
    let happens_once = matches!(event.kind, EventKind::ChecksFailed | EventKind::Feedback);
    let alike = || others.iter().filter(|(other, at)| other.kind == event.kind && (happens_once || *at >= queued_at));
    alike().next().is_some() && event.facts.iter().all(|fact| alike().any(|(other, _)| other.facts.contains(fact)))
}

/// Whether waking for `kind` now uses up the PR's wakes.
pub fn is_last_wake(kind: EventKind, wake_context: WakeContext, settings: &Settings) -> bool {
    !wake_context.is_round_counted && wake_context.wakes.of(kind).saturating_add(1) == settings.notify.max_wakes
}

/// How much longer a waiter holds the next wake, so that a failing matrix or a long review arrives together.
pub fn hold(last_wake_at: Option<Timestamp>, settings: &Settings, now: Timestamp) -> Duration {
    let batch = seconds(settings.notify.batch_seconds);
    last_wake_at.filter(|&woke_at| woke_at <= now).map_or(Duration::ZERO, |woke_at| (woke_at + batch).since(now))
}

/// Whether a waiter that ran out of time should wake its session to start another.
///
/// A short one does so once between real turns, or an idle session would take a turn every few minutes.
pub fn should_rearm(waited: Duration, already_rearmed: bool, settings: &Settings) -> bool {
    settings.notify.wake && settings.notify.post_tool_use && (!already_rearmed || waited >= Duration::from_hours(23))
}
