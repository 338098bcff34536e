//! One tick: what a session has seen, and what is there now, give the queue and the pace.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Identity, Origin, Outcome, Record, former_key, update_key};
use crate::pr::comment::Comment;

const QUEUE_LIMIT: usize = 20;
const FAILURE_LIMIT: u32 = 3;
const COLD_SECONDS: [u32; 3] = [1200, 1500, 1800];
/// The state of a record that a complete read no longer has.
const GONE: &str = "gone";

/// Why a record is in the queue.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// The session had not seen it.
    New,
    /// Its text has changed since.
    Edited,
}

/// What a tick does with its queue.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Acknowledges it.
    ReadOnly,
    /// Leaves it pending.
    Attended,
    /// Fills it with all that is actionable, seen or not, and remembers nothing.
    Recheck,
}

/// What a session knows of one record. This is the form that the ledger stores.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// As the session first saw it, so that a rename does not change it.
    pub identity: Identity,
    update_key: String,
    state_key: String,
    /// Why it was last queued, if it ever was.
    change: Option<Change>,
    acknowledged: bool,
    outcome: Option<Outcome>,
    /// The record while it awaits acknowledgement, to be shown even if its source fails.
    pending: Option<Record>,
}

impl Entry {
    /// A record that has been observed and no more.
    pub fn new(record: &Record) -> Self {
        Self {
            identity: record.identity.clone(),
            update_key: record.update_key.clone(),
            state_key: record.state_key.clone(),
            change: None,
            acknowledged: false,
            outcome: None,
            pending: None,
        }
    }

    /// Whether an attended tick showed it, and nobody has acknowledged it.
    pub fn is_pending(&self) -> bool {
        self.pending.is_some()
    }

    /// Takes an acknowledgement back, so that the next tick queues the record again.
    pub fn release(&mut self) {
        self.acknowledged = false;
    }

    /// Acknowledges the text that was seen. A later edit is queued all the same.
    pub fn acknowledge(&mut self, outcome: Option<&Outcome>) {
        (self.acknowledged, self.pending) = (true, None);
        self.outcome = outcome.cloned().or(self.outcome.take());
    }

    /// Whether an acknowledgement can go by this entry: the session was shown its text, and names no other.
    pub fn was_read(&self, update_key: Option<&str>) -> bool {
        update_key.map_or(self.acknowledged || self.is_pending(), |key| key == self.update_key)
    }

    /// Whether it is about the text that `comment` has now.
    pub fn is_about(&self, comment: &Comment) -> bool {
        self.update_key == update_key(comment.text_key()) || former_key(comment).as_ref() == Some(&self.update_key)
    }

    fn has_text_of(&self, record: &Record) -> bool {
        self.update_key == record.update_key || record.former_key.as_ref() == Some(&self.update_key)
    }

    /// The outcome, if it was given for this very text.
    pub fn outcome_for(&self, record: &Record) -> Option<&Outcome> {
        self.outcome.as_ref().filter(|_| self.has_text_of(record))
    }

    /// Takes the record as it is now. A new text is not acknowledged.
    pub fn observe(&mut self, record: &Record) {
        if !self.has_text_of(record) {
            let change = self.change.map(|_| Change::Edited);
            *self = Self { identity: self.identity.clone(), change, ..Self::new(record) };
        }
        self.update_key.clone_from(&record.update_key);
        self.state_key.clone_from(&record.state_key);
        self.pending.take_if(|_| !record.actionable && !record.is_pushed_over);
    }
}

/// What a session knows of one PR's records, by [`Identity::within_pr`].
pub type Seen = BTreeMap<String, Entry>;

/// One PR in a tick.
#[derive(Debug, Clone, Default)]
pub struct Inventory {
    /// The records of the sources that were read whole.
    pub records: Vec<Record>,
    /// The other sources.
    pub unavailable: BTreeSet<Origin>,
    /// What the session knew, which the tick brings up to date.
    pub seen: Seen,
}

/// What failed: a repository and a source, or a host and `discovery`.
pub type Streak = (String, String);

/// What carries over from one of a session's ticks to the next. This is the form that the ledger stores.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TickState {
    /// The baseline has been taken.
    pub has_baseline: bool,
    /// Cold ticks in a row.
    pub quiet_streak: u32,
    /// How many ticks in a row each has failed in.
    pub failures: Vec<(Streak, u32)>,
    /// What the last tick queued.
    pub last_queue: Vec<Identity>,
}

impl TickState {
    /// Counts a tick in which `failed` did. The streaks of everything else that `was_read` are over.
    pub fn count_failures(&mut self, failed: &BTreeSet<Streak>, was_read: impl Fn(&Streak) -> bool) {
        let mut streaks: BTreeMap<Streak, u32> = self.failures.drain(..).collect();
        streaks.retain(|streak, _| failed.contains(streak) || !was_read(streak));
        for streak in failed {
            *streaks.entry(streak.clone()).or_default() += 1;
        }
        self.failures = streaks.into_iter().collect();
    }

    /// How many ticks in a row this has failed in.
    pub fn streak(&self, of: &Streak) -> u32 {
        self.failures.iter().find(|(streak, _)| streak == of).map_or(0, |(_, count)| *count)
    }
}

/// A record in the queue.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Queued {
    /// The position of its inventory.
    pub inventory: usize,
    /// The record.
    pub record: Record,
    /// Why it is here.
    pub change: Change,
    /// No earlier tick showed this text.
    is_fresh: bool,
}

/// A record whose standing changed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Transition {
    /// The position of its inventory.
    pub inventory: usize,
    /// Which record.
    pub identity: Identity,
    /// Its state key before.
    pub from: String,
    /// Its state key now, or `gone`.
    pub to: String,
}

/// When the next tick should come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pace {
    /// `hot`, `warm` or `cold`.
    pub name: &'static str,
    /// The wait.
    pub seconds: u32,
    /// Why, as a phrase.
    pub reason: &'static str,
}

/// What a tick found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tick {
    /// It is the session's first.
    pub baseline: bool,
    /// Everything was read, and nothing has changed or is waiting.
    pub quiet: bool,
    /// The records to judge, most pressing first.
    pub queue: Vec<Queued>,
    /// How many more are left for the next tick.
    pub overflow: usize,
    /// The records whose standing changed.
    pub transitions: Vec<Transition>,
    /// How many more of those are left for the next tick.
    pub transitions_left: usize,
    /// A source has failed too often for the watch to go on.
    pub stop: bool,
    /// When the next should come.
    pub pace: Pace,
}

/// How much a tick's reader can take. What does not fit stays unseen.
#[derive(Clone, Copy)]
pub struct Room<'a> {
    /// For the queue, which always gets its first record.
    pub bytes: usize,
    /// What a record takes of that.
    pub size_of: &'a dyn Fn(&Queued) -> usize,
    /// How many transitions.
    pub transitions: usize,
}

/// Compares each inventory with what was seen. `failed` has already been counted in `tick_state`.
pub fn tick(
    inventories: &mut [Inventory],
    failed: &BTreeSet<Streak>,
    tick_state: &mut TickState,
    mode: Mode,
    room: Room<'_>,
) -> Tick {
    let mut queue: Vec<Queued> =
        inventories.iter().enumerate().flat_map(|(index, inventory)| candidates(index, inventory, mode)).collect();
    queue.sort_by_key(|queued| (queued.record.kind, queued.record.written_at));
    let mut bytes = 0;
    let fits = |queued: &&Queued| {
        bytes += (room.size_of)(queued);
        bytes <= room.bytes
    };
    let fitting = queue.iter().take(QUEUE_LIMIT).take_while(fits).count().max(1);
    let overflow = queue.split_off(queue.len().min(fitting)).len();
    let is_unchanged = inventories.iter().all(Inventory::is_unchanged);

    let mut transitions = Vec::new();
    if mode != Mode::Recheck {
        for (index, inventory) in inventories.iter_mut().enumerate() {
            inventory.observe(index, &mut transitions, room.transitions);
        }
        queue.iter().for_each(|queued| inventories[queued.inventory].note_shown(queued, mode));
    }

    let transitions_left = transitions.split_off(transitions.len().min(room.transitions)).len();

    let reasons_to_stay_warm = [
        (!failed.is_empty(), "some feedback could not be read"),
        (mode == Mode::Recheck, "a recheck"),
        (!queue.is_empty(), "feedback awaits acknowledgement"),
        (!transitions.is_empty(), "feedback changed state"),
    ];
    let warm = reasons_to_stay_warm.into_iter().find_map(|(holds, reason)| holds.then_some(reason));
    let pace = match warm {
        _ if queue.iter().any(|q| q.is_fresh) => Pace { name: "hot", seconds: 180, reason: "new or edited feedback" },
        Some(reason) => Pace { name: "warm", seconds: 600, reason },
        None => {
            let step = (tick_state.quiet_streak as usize).min(COLD_SECONDS.len() - 1);
            Pace { name: "cold", seconds: COLD_SECONDS[step], reason: "nothing new to act on" }
        }
    };
    let baseline = !tick_state.has_baseline && mode != Mode::Recheck;
    if mode != Mode::Recheck {
        tick_state.has_baseline = true;
        tick_state.quiet_streak = if warm.is_none() { tick_state.quiet_streak.saturating_add(1) } else { 0 };
        tick_state.last_queue = queue.iter().map(|queued| queued.record.identity.clone()).collect();
    }
    let stop = mode != Mode::Recheck && failed.iter().any(|streak| tick_state.streak(streak) >= FAILURE_LIMIT);
    Tick {
        baseline,
        quiet: !baseline && warm.is_none() && is_unchanged,
        queue,
        overflow,
        transitions,
        transitions_left,
        stop,
        pace,
    }
}

fn candidates(index: usize, inventory: &Inventory, mode: Mode) -> Vec<Queued> {
    let retained = inventory.seen.values().filter(|entry| inventory.unavailable.contains(&entry.identity.origin));
    let candidate = |record: &Record| {
        let entry = inventory.seen.get(&record.identity.within_pr());
        let same_text = entry.filter(|entry| entry.has_text_of(record));
        let change = match (entry, same_text) {
            (Some(_), None) => Change::Edited,
            _ => same_text.and_then(|entry| entry.change).unwrap_or(Change::New),
        };
        let is_done = same_text.is_some_and(|entry| entry.acknowledged);
        let is_fresh = !is_done && !same_text.is_some_and(Entry::is_pending);
        let identity = entry.map_or(&record.identity, |entry| &entry.identity).clone();
        // An agent that pushes a fix for one pending record has not thereby judged the others.
        let is_due = record.actionable || mode == Mode::Recheck || same_text.is_some_and(Entry::is_pending);
        (is_due && (!is_done || mode == Mode::Recheck)).then(|| Queued {
            inventory: index,
            record: Record { identity, ..record.clone() },
            change,
            is_fresh,
        })
    };
    let open = inventory.records.iter().filter(|record| record.actionable || record.is_pushed_over);
    open.chain(retained.filter_map(|entry| entry.pending.as_ref())).filter_map(candidate).collect()
}

impl Inventory {
    fn is_unchanged(&self) -> bool {
        self.records.iter().all(|record| {
            let entry = self.seen.get(&record.identity.within_pr());
            entry.is_some_and(|entry| entry.has_text_of(record) && entry.state_key == record.state_key)
        })
    }

    /// Brings what was seen up to date. New and edited feedback is left to `note_shown`, so that what overflows the
    /// queue stays unseen. A transition past the `limit` is listed but not stored, so the next tick finds it again.
    fn observe(&mut self, index: usize, transitions: &mut Vec<Transition>, limit: usize) {
        let mut report = |entry: &Entry, to: &str| {
            let (identity, from) = (entry.identity.clone(), entry.state_key.clone());
            transitions.push(Transition { inventory: index, identity, from, to: to.to_owned() });
            transitions.len() <= limit
        };
        for record in &self.records {
            let Some(entry) = self.seen.get_mut(&record.identity.within_pr()) else {
                self.seen.extend((!record.actionable).then(|| (record.identity.within_pr(), Entry::new(record))));
                continue;
            };
            let is_edited = !entry.has_text_of(record);
            if is_edited && record.actionable {
                continue;
            }
            let has_moved = entry.state_key != record.state_key && (!is_edited || entry.change.is_some());
            if !has_moved || report(entry, &record.state_key) {
                entry.observe(record);
            }
        }
        let present: BTreeSet<String> = self.records.iter().map(|record| record.identity.within_pr()).collect();
        for (key, entry) in &mut self.seen {
            if present.contains(key) || self.unavailable.contains(&entry.identity.origin) || entry.state_key == GONE {
                continue;
            }
            if entry.change.is_none() || report(entry, GONE) {
                (entry.state_key, entry.pending) = (GONE.to_owned(), None);
            }
        }
    }

    /// A retained record stays as it is: nothing is known of it now, so nothing acknowledges it.
    fn note_shown(&mut self, queued: &Queued, mode: Mode) {
        let record = &queued.record;
        if self.unavailable.contains(&record.identity.origin) {
            return;
        }
        let entry = self.seen.entry(record.identity.within_pr()).or_insert_with(|| Entry::new(record));
        entry.observe(record);
        (entry.change, entry.pending) = (Some(queued.change), Some(record.clone()));
        if mode == Mode::ReadOnly {
            entry.acknowledge(None);
        }
    }
}
