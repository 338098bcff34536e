//! Every PR's next move, and who owns it.
//!
//! A [`Situation`] holds what GitHub's side says, and is stored at each read. [`next_move`] adds what only this machine
//! knows, and is worked out whenever it is asked for.

mod names;
mod situation;
mod waiting;
mod work;

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use self::names::{Owner, Reason};
pub use self::situation::{BaseCause, Efforts, Situation, Step};
use crate::base::time::{Timestamp, brief};
use crate::event::{EventKind, Quiet, StoredEvent};
use crate::pr::merge::READ_AFTER_MERGE;

/// A turn with no call for this long has stopped.
const SILENCE: Duration = Duration::from_mins(30);
/// News that lies undelivered for this long is not going to be picked up.
const UNDELIVERED: Duration = Duration::from_mins(15);
/// How long a listening session may take to wake.
const WAKE_DELAY: Duration = Duration::from_mins(1);

/// What has to happen next to a PR, and who must do it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct NextMove {
    /// Who must act.
    pub owner: Owner,
    /// Why.
    pub reason: Reason,
    /// Since when, in Unix seconds.
    pub since: i64,
    /// One line for a person. It can hold the names of checks and branches, and an agent's reason for deferring.
    pub detail: String,
}

/// An agent's handing back of the move. This is the form that the ledger stores.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deferral {
    /// The session, which is woken when the awaited PR ends.
    pub session: String,
    /// Its reason, cleaned and masked.
    pub text: String,
    /// When.
    pub at: Timestamp,
}

/// The person's hiding of a move. This is the form that the ledger stores.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dismissal {
    /// The [`Decided::key`] of the move.
    pub key: String,
    /// When.
    pub at: Timestamp,
}

/// The session that a PR's news would wake.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Session {
    /// It has not ended.
    pub is_live: bool,
    /// News would start a turn.
    pub is_listening: bool,
    /// A turn began, or a wake is on its way, and no end of a turn was seen since.
    pub began_turn: bool,
    /// Its last tool call, prompt or wake.
    pub called_at: Timestamp,
    /// When its last turn ended.
    pub turn_ended_at: Timestamp,
    /// The PR has not been read for it yet, so it has heard nothing.
    pub is_new: bool,
    /// The PR's events that it has not had yet.
    pub queued: Vec<Queued>,
    /// When it last opened a PR in the same repository.
    pub opened_pr_at: Option<Timestamp>,
}

/// An event that its session has not had yet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Queued {
    /// Its kind.
    pub kind: EventKind,
    /// When it was raised.
    pub at: Timestamp,
    /// It would wake the session.
    pub wakes: bool,
    /// It would, but for a limit on wakes.
    pub is_capped: bool,
}

impl Queued {
    /// Whether `event` asks anything of a session that has heard the events before it.
    pub fn counts(event: &StoredEvent) -> bool {
        matches!(event.quiet, None | Some(Quiet::BotCap))
    }
}

impl Session {
    /// Whether it is at work. Not every agent reports a turn's start, so a call after the last turn's end counts too.
    pub fn is_in_turn(&self, now: Timestamp) -> bool {
        self.is_live && self.has_turn_open() && now.since(self.called_at) < SILENCE
    }

    fn has_turn_open(&self) -> bool {
        self.began_turn || self.called_at > self.turn_ended_at
    }

    fn stopped_at(&self, now: Timestamp) -> Timestamp {
        match (self.has_turn_open(), self.is_live) {
            (true, true) => (self.called_at + SILENCE).min(now),
            (true, false) => self.called_at,
            (false, _) => self.turn_ended_at,
        }
    }

    fn unheard(&self, work: &Step) -> impl Iterator<Item = &Queued> {
        self.queued.iter().filter(|queued| work.reason.told_by().contains(&queued.kind))
    }

    fn has_heard(&self, work: &Step) -> bool {
        !self.is_new && self.unheard(work).next().is_none()
    }
}

impl Situation {
    /// Whether `session` has heard of work of this kind, and has stopped with it standing.
    pub fn has_stalled_on(&self, reason: Reason, session: &Session, now: Timestamp) -> bool {
        let is_heard = |work: &Step| work.reason == reason && session.has_heard(work);
        !session.is_in_turn(now) && self.awaits_result_until <= now && self.work.iter().any(is_heard)
    }
}

/// Everything that decides a PR's next move.
#[derive(Debug, Clone, Copy)]
pub struct Inputs<'a> {
    /// What GitHub's side says.
    pub situation: &'a Situation,
    /// Its news is held back.
    pub is_paused: bool,
    /// Why it cannot be read, and since when, if that has lasted.
    pub unreadable: Option<(&'a str, Timestamp)>,
    /// Its agent's last deferral, with the name of the PR that it waits for.
    pub deferral: Option<(&'a Deferral, Option<&'a str>)>,
    /// The person's last dismissal.
    pub dismissal: Option<&'a Dismissal>,
    /// Its session, if it has one.
    pub session: Option<&'a Session>,
}

/// A PR's next move, with what the ledger needs to know of it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Decided {
    /// The move.
    pub next_move: NextMove,
    /// The same for as long as it is the same move. It is notified once, and a dismissal hides it.
    pub key: String,
    /// The person has dismissed it.
    pub is_dismissed: bool,
}

impl Decided {
    /// Whether it belongs in the list of what needs the person.
    pub fn needs_you(&self) -> bool {
        let NextMove { owner, reason, .. } = self.next_move;
        owner == Owner::You && !matches!(reason, Reason::Paused | Reason::Draft) && !self.is_dismissed
    }
}

/// A PR's next move. The first row that fits decides.
pub fn next_move(inputs: &Inputs<'_>, now: Timestamp) -> Decided {
    let situation = inputs.situation;
    let work = standing_work(inputs, now);
    let rest = match situation.ended_at {
        Some(at) if now.since(at) >= READ_AFTER_MERGE && situation.otherwise.reason != Reason::Done => {
            Step::new(Owner::Nobody, Reason::Done, "merged", at)
        }
        _ => situation.otherwise.clone(),
    };
    let step = (rest.reason == Reason::Done && work.is_empty())
        .then(|| rest.clone())
        .or_else(|| paused(inputs, work.first().unwrap_or(&&rest)))
        .or_else(|| inputs.unreadable.map(|(why, since)| Step::new(Owner::You, Reason::Unreadable, why, since)))
        .or_else(|| deferred(inputs))
        .or_else(|| stalled(inputs, &work, now))
        .or_else(|| unattended(inputs, &work, now))
        .or_else(|| work.first().map(|&work| work.clone()))
        .unwrap_or(rest);

    // A session that stops again and again on the same work is one move.
    let is_about_work = matches!(step.reason, Reason::Stalled | Reason::Unattended | Reason::Capped);
    let key = format!("{}:{}", step.reason.name(), if is_about_work { situation.work_at } else { step.since }.millis());
    let is_dismissed = inputs.dismissal.is_some_and(|hidden| hidden.key == key && hidden.at >= situation.work_at);
    let Step { owner, reason, since, detail } = step;
    Decided { next_move: NextMove { owner, reason, since: since.seconds(), detail }, key, is_dismissed }
}

/// Work after a merge ends with the session's next PR, or after a day.
fn standing_work<'a>(inputs: &Inputs<'a>, now: Timestamp) -> Vec<&'a Step> {
    let situation = inputs.situation;
    let next_pr_at = inputs.session.and_then(|session| session.opened_pr_at);
    let is_over = |work: &Step| {
        situation.ended_at.is_some_and(|at| now.since(at) >= READ_AFTER_MERGE || next_pr_at > Some(work.since))
    };
    // Whoever merged it was content to leave the feedback that the agent already had.
    let was_merged_over = |work: &Step| {
        work.reason == Reason::Feedback
            && situation.ended_at.is_some()
            && !situation.has_late_work
            && inputs.session.is_some_and(|session| session.has_heard(work))
    };
    situation.work.iter().filter(|work| !is_over(work) && !was_merged_over(work)).collect()
}

fn paused(inputs: &Inputs<'_>, under: &Step) -> Option<Step> {
    let detail = || format!("its news is held back; {}", under.detail);
    inputs.is_paused.then(|| Step::new(Owner::You, Reason::Paused, &detail(), under.since))
}

fn deferred(inputs: &Inputs<'_>) -> Option<Step> {
    let (deferral, until) = inputs.deferral.filter(|(deferral, _)| deferral.at >= inputs.situation.work_at)?;
    Some(match until {
        Some(pr) => Step::new(Owner::OtherPr, Reason::Deferred, &format!("until {pr}: {}", deferral.text), deferral.at),
        None => Step::new(Owner::You, Reason::Deferred, &deferral.text, deferral.at),
    })
}

fn stalled(inputs: &Inputs<'_>, work: &[&Step], now: Timestamp) -> Option<Step> {
    let (situation, session) = (inputs.situation, inputs.session?);
    // Other news is about to start a turn, in which the agent may take this up again.
    let is_on_its_way = |queued: &Queued| queued.wakes && now.since(queued.at) < WAKE_DELAY;
    if session.is_listening && session.queued.iter().any(is_on_its_way) {
        return None;
    }
    let work = work.iter().find(|work| situation.has_stalled_on(work.reason, session, now))?;
    let how = match session.has_turn_open() {
        _ if !session.is_live => "its session has ended".to_owned(),
        true => format!("its agent has made no call for {}", brief(SILENCE)),
        false => "its agent ended its turn".to_owned(),
    };
    let since = session.stopped_at(now).max(work.since).max(situation.awaits_result_until);
    Some(Step::new(Owner::You, Reason::Stalled, &format!("{}; {how}", work.detail), since))
}

fn unattended(inputs: &Inputs<'_>, work: &[&Step], now: Timestamp) -> Option<Step> {
    let first = work.first()?;
    let to_you =
        |reason, work: &Step, why: &str| Step::new(Owner::You, reason, &format!("{}; {why}", work.detail), work.since);
    let Some(session) = inputs.session else { return Some(to_you(Reason::Unattended, first, "no session follows it")) };
    if !session.is_live {
        return Some(to_you(Reason::Unattended, first, "its session has ended"));
    }
    let (work, queued) = work.iter().find_map(|work| Some((work, session.unheard(work).next()?)))?;
    let will_be_woken = session.is_listening && session.queued.iter().any(|queued| queued.wakes);
    let is_late = now.since(queued.at.max(work.since)) >= UNDELIVERED;
    let (reason, why) = match queued {
        _ if (session.is_in_turn(now) || will_be_woken) && !is_late => return None,
        Queued { is_capped: true, .. } => (Reason::Capped, "it has woken its agent as often as it may"),
        Queued { wakes: false, .. } => (Reason::Unattended, "your settings do not wake its agent for that"),
        _ if is_late && (session.is_in_turn(now) || will_be_woken) => {
            (Reason::Unattended, "its agent has not picked that up")
        }
        _ => (Reason::Unattended, "no agent is listening"),
    };
    Some(to_you(reason, work, why))
}
