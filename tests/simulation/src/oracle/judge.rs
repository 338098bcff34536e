//! Judges what one hook handed to a session.

use super::duties::{Duty, Need};
use super::heard::{self, Heard, Matter, Said};
use super::{MAX_WAKES, Oracle, Wake};
use crate::tally::Fault;
use crate::world::{POISON, SECOND, Time, Words, World};

/// How long a claim holds its events.
const LEASE: Time = 15 * SECOND;

/// What became of a claim.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fate {
    Acknowledged,
    Released,
    Lapsed,
}

pub(crate) struct Delivery<'a> {
    pub(crate) session: usize,
    /// The session was idle, so any message woke it.
    pub(crate) is_wake: bool,
    /// Empty if there was none.
    pub(crate) message: &'a str,
    pub(crate) fate: Fate,
}

impl Oracle {
    pub(crate) fn judge(&mut self, world: &mut World, delivery: &Delivery<'_>) {
        let &Delivery { session, is_wake, message, fate } = delivery;
        let mut heard = heard::parse(message);
        // A line that names no remark takes what the others leave.
        heard.sort_by_key(|heard| match heard.said {
            Said::Remark { id: None, is_thanks, .. } => 2 - u8::from(is_thanks),
            _ => 0,
        });
        let mut wake = Need::Never;
        for number in self.files.keys().copied().collect::<Vec<_>>() {
            let lines: Vec<&Heard<'_>> = heard.iter().filter(|heard| heard.number == number).collect();
            if !lines.is_empty() || self.follow_mut(session, number).is_some_and(|follow| !follow.owed.is_empty()) {
                wake = wake.max(self.judge_pr(world, delivery, number, &lines));
            }
        }
        let number = heard.first().map_or(0, |heard| heard.number);
        if heard.iter().any(|heard| !self.files.contains_key(&heard.number)) {
            self.tally.blame(world, number, Fault::False, format!("a message about no known PR: {message}"));
        }
        if message.contains(POISON) {
            self.tally.blame(world, number, Fault::Leak, format!("session {session} was handed: {message}"));
        }
        if is_wake && !message.is_empty() {
            self.tally.count("wakes");
            if wake == Need::Never {
                self.tally.blame(world, number, Fault::FalseWake, format!("session {session} was woken by: {message}"));
            }
        }
        if !message.is_empty() {
            self.tally.count(if fate == Fate::Acknowledged { "messages" } else { "claims released or lapsed" });
            if fate == Fate::Lapsed {
                self.leased_until[session] = world.now + LEASE;
            }
        }
    }

    /// Returns whether these lines were worth a wake.
    fn judge_pr(&mut self, world: &mut World, delivery: &Delivery<'_>, number: usize, lines: &[&Heard<'_>]) -> Need {
        let &Delivery { session, is_wake, message, fate } = delivery;
        let mut duties = self.duties(world, number, session);
        let (mut told, mut wakes) = (Vec::new(), [Need::Never; 2]);
        for heard in lines {
            let how = if is_wake { "is woken by" } else { "hears" };
            world.note(number, format_args!("session {session} {how} ({fate:?}): {}", heard.line));
            match self.find(heard, session, &duties) {
                Ok(index) => {
                    let duty = duties[index];
                    self.tally.count(if duty.tell == Need::Must {
                        "news that had to be told"
                    } else {
                        "news that could be told"
                    });
                    self.tally.count_kind(duty.matter);
                    let (class, wake) = (class(&duty), self.wake(number, session, &duty));
                    wakes[class] = wakes[class].max(wake);
                    duties[index].tell = Need::Never;
                    told.push((duty, wake));
                }
                Err((fault, matter)) => {
                    self.tally.blame(world, number, fault, format!("session {session} heard: {}", heard.line));
                    // One fault is enough for one line.
                    wakes[1] = wakes[1].max(Need::May);
                    duties.retain(|duty| Some(duty.matter) != matter);
                }
            }
        }
        let is_held = world.now <= self.leased_until[session] || heard::is_cut(message);
        for duty in duties.iter().filter(|duty| duty.tell == Need::Must && !is_held) {
            let is_due = !is_wake || !message.is_empty() || self.wake(number, session, duty) == Need::Must;
            if is_due && self.follow_mut(session, number).is_some_and(|follow| follow.owed.remove(&duty.matter)) {
                let how = if is_wake && message.is_empty() { "woken for" } else { "told of" };
                self.tally.blame(
                    world,
                    number,
                    Fault::Missed,
                    format!("session {session} was not {how} {:?}", duty.matter),
                );
                told.push((*duty, Need::Never));
            }
        }
        if fate == Fate::Acknowledged || message.is_empty() {
            self.remember(delivery, number, &told, wakes, world.now);
        }
        wakes[0].max(wakes[1])
    }

    fn remember(&mut self, delivery: &Delivery<'_>, number: usize, told: &[(Duty, Need)], wakes: [Need; 2], at: Time) {
        let file = self.files.get_mut(&number).expect("it was listed");
        let Some(follow) = file.follows.iter_mut().find(|follow| follow.session == delivery.session) else { return };
        for &(Duty { matter, version, .. }, wake) in told {
            follow.told.insert(matter, version);
            follow.owed.remove(&matter);
            if matches!(matter, Matter::Green(_)) {
                // A re-run that ended before its hook fired may be taken for one that is still to come.
                let is_answered = follow.blurred.is_empty() || delivery.is_wake;
                follow.awaits_rerun = if is_answered { Need::Never } else { follow.awaits_rerun.min(Need::May) };
            }
            if delivery.is_wake && wake != Need::Never {
                file.woken.push(Wake { session: delivery.session, matter, version, at, is_sure: wake == Need::Must });
            }
        }
        for (count, wake) in follow.wakes.iter_mut().zip(wakes).filter(|_| delivery.is_wake) {
            count[0] += u32::from(wake == Need::Must);
            count[1] += u32::from(wake != Need::Never);
        }
    }

    /// The duty that a line fulfils, or else what is wrong with it.
    fn find(&self, heard: &Heard<'_>, session: usize, duties: &[Duty]) -> Result<usize, (Fault, Option<Matter>)> {
        let file = &self.files[&heard.number];
        let position = |matter| duties.iter().position(|duty| duty.matter == matter);
        let matter = match heard.said {
            Said::Matter(matter) => matter,
            Said::Remark { id: Some(id), .. } => Matter::Remark(id),
            Said::Remark { author, is_thanks, is_feedback, .. } => {
                let remarks = file.sight.pr.remarks.iter();
                let alike =
                    remarks.filter(|remark| remark.author == author && (!is_thanks || remark.words == Words::Thanks));
                let best = alike.filter_map(|remark| position(Matter::Remark(remark.id))).min_by_key(|&index| {
                    let Duty { tell, wake, .. } = duties[index];
                    (tell == Need::Never, (wake != Need::Never) != is_feedback, tell != Need::Must)
                });
                duties[best.ok_or((Fault::False, None))?].matter
            }
            Said::Nonsense => return Err((Fault::False, None)),
        };
        let follow = file.follows.iter().find(|follow| follow.session == session).ok_or((Fault::False, None))?;
        let fault = match (position(matter).map(|index| (index, duties[index])), heard.said) {
            (None, _) if file.past.contains(&matter) => Fault::Stale,
            (None, _) if matches!(matter, Matter::Green(_) | Matter::Ready) => Fault::FalseGreen,
            (None, _) => Fault::False,
            (Some((_, duty)), Said::Remark { edits: Some(edits), is_feedback: true, .. }) if edits != duty.version => {
                Fault::Stale
            }
            (Some((_, Duty { tell: Need::Never, .. })), _) if follow.told.contains_key(&matter) => Fault::Repeated,
            (Some((_, Duty { tell: Need::Never, .. })), _) => Fault::False,
            (Some((_, Duty { wake: Need::Never, .. })), Said::Remark { is_feedback: true, .. }) => Fault::False,
            (Some((_, Duty { wake: Need::Must, .. })), Said::Remark { is_feedback: false, .. }) => Fault::Missed,
            (Some((index, _)), _) => return Ok(index),
        };
        Err((fault, Some(matter)))
    }

    /// Whether this session, of all the followers, is to be woken for a duty.
    fn wake(&self, number: usize, session: usize, duty: &Duty) -> Need {
        let file = &self.files[&number];
        let latest = file.follows.iter().rfind(|follow| !self.has_ended[follow.session]);
        let Some(follow) = latest.filter(|follow| follow.session == session) else { return Need::Never };
        let [surely, at_most] = follow.wakes[class(duty)];
        let others = || {
            file.woken
                .iter()
                .filter(|wake| wake.session != session && wake.matter == duty.matter && wake.at >= follow.since)
        };
        // Two agents must never be sent to fix one thing.
        let is_taken = matches!(duty.matter, Matter::Failing(..) | Matter::Remark(_))
            && others().any(|wake| wake.is_sure && wake.version == duty.version);
        match () {
            () if surely >= MAX_WAKES || is_taken => Need::Never,
            () if at_most >= MAX_WAKES || others().next().is_some() => duty.wake.min(Need::May),
            () => duty.wake,
        }
    }
}

/// Which of a follower's two caps a wake counts against.
fn class(duty: &Duty) -> usize {
    usize::from(!matches!(duty.matter, Matter::Remark(_)))
}
