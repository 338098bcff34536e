//! What to read of a PR, given what its fingerprint shows to have changed.

mod parts;

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use self::parts::Parts;
use crate::base::time::Timestamp;
use crate::github::fingerprint::{Fingerprint, RunCounts};
use crate::github::watched::{Watched, watched};
use crate::polling::schedule::{PollRate, backoff};
use crate::pr::checks::{Check, Outcome, Progress, Tally};
use crate::pr::snapshot::{Snapshot, State};

/// How long after a change a PR is read at every tick, if something about it could change unseen.
const EAGER: Duration = Duration::from_mins(3);
/// The longest time between two such reads after that, while there are points to spare, and while there are none.
const THINNED: Duration = Duration::from_mins(5);
const OVERDUE: Duration = Duration::from_mins(15);
/// How old a snapshot may get while only passes come in.
const PASSES_UNREAD: Duration = Duration::from_mins(30);
/// How long a PR whose query timed out is read in pieces.
const IN_PIECES_FOR: Duration = Duration::from_hours(1);

/// Why a PR is read, the most pressing first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// A check has failed, or it has come to conflict.
    Failure,
    /// It has just been recorded, or its session has just acted on it.
    New,
    /// Something else has changed.
    Change,
    /// It is one of many that have never been read.
    Backlog,
    /// Nothing is known to have changed.
    Spare,
}

/// The fingerprint that matches a stored snapshot, and what else planning needs to know. The ledger stores it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Baseline {
    /// Each part as of its last read.
    pub fingerprint: Fingerprint,
    /// The pending runs that nobody waits for, because they are ignored, superseded or on hold.
    idle_runs: u32,
    /// Whether it can merge matters now, so fingerprints should ask.
    pub watches_merge_state: bool,
    /// The threads and reviews that fingerprints should ask for, as the snapshot has them.
    #[serde(skip_serializing_if = "Watched::is_empty")]
    pub watched: Watched,
    /// How many reads in a row have lacked a part.
    partial_reads: u32,
    /// Since when GitHub has been working out whether it conflicts.
    pub computing_since: Option<Timestamp>,
    /// When its query last timed out.
    timed_out_at: Option<Timestamp>,
}

/// What is known of a PR when its fingerprint comes in.
#[derive(Debug, Clone, Copy)]
pub struct Known {
    /// Open, merged or closed.
    pub state: State,
    /// How much attention it gets.
    pub poll_rate: PollRate,
    /// Something could change without the fingerprint showing it.
    pub changes_unseen: bool,
    /// A check that passes could be news although others still run. See [`awaits_a_pass`].
    pub awaits_a_pass: bool,
    /// The time since it last changed.
    pub unchanged_for: Duration,
    /// The time since its last read, not counting fingerprints.
    pub since_read: Duration,
    /// A person has asked for everything to be brought up to date.
    pub is_forced: bool,
}

/// A read that a PR needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Wanted {
    /// What to ask for.
    pub parts: Parts,
    /// How urgent it is.
    pub urgency: Urgency,
    /// Its fingerprint has changed. Otherwise this is a timed read, whose failure does not make the PR unreadable.
    pub has_changed: bool,
}

impl Baseline {
    /// `None` for what an earlier version stored.
    pub fn decode(stored: &str) -> Option<Self> {
        stored.starts_with('{').then(|| serde_json::from_str(stored).ok())?
    }

    /// The text that the ledger stores.
    pub fn encode(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    /// Takes in the fingerprint that came with a read of `parts`, which has led to `snapshot`.
    pub fn update(&mut self, parts: Parts, read: &Fingerprint, snapshot: &Snapshot, now: Timestamp) {
        let known = &mut self.fingerprint;
        if parts.pull {
            let is_same_head = known.head == read.head;
            known.conflicts = read.conflicts.or(known.conflicts.filter(|_| is_same_head));
            known.merge_state = read.merge_state.clone().or(known.merge_state.take().filter(|_| is_same_head));
            known.standing.clone_from(&read.standing);
            self.computing_since = read.is_computing.then(|| self.computing_since.unwrap_or(now));
        }
        if parts == Parts::ALL {
            known.head.clone_from(&read.head);
            self.partial_reads = self.partial_reads.saturating_add(1);
        }
        self.partial_reads = if snapshot.unavailable.is_empty() { 0 } else { self.partial_reads.max(1) };
        if parts.comments {
            known.comments.clone_from(&read.comments);
        }
        if parts.checks {
            let is_awaited = |run: &&Check| run.counts_as() == Outcome::Pending && run.blocked_by.is_none();
            let awaited = snapshot.checks.runs.iter().filter(is_awaited).count() as u32;
            known.runs = read.runs;
            self.idle_runs = read.runs.map_or(0, |runs| runs.pending.saturating_sub(awaited));
        }
        if parts.base {
            known.base.clone_from(&read.base);
        }
        let is_open = snapshot.pull.state == State::Open;
        self.watches_merge_state = is_open && (snapshot.auto_merge.is_on || !snapshot.checks.is_running());
        self.watched = watched(snapshot);
    }

    /// Notes that its query timed out, and had to be split.
    pub fn note_timeout(&mut self, now: Timestamp) {
        self.timed_out_at = Some(now);
    }

    /// Whether its parts should be asked for one at a time.
    pub fn is_read_in_pieces(&self, now: Timestamp) -> bool {
        self.timed_out_at.is_some_and(|at| at <= now && now.since(at) < IN_PIECES_FOR)
    }

    /// The read that a PR needs, now that its fingerprint is `fresh`.
    pub fn wanted(&self, fresh: &Fingerprint, known: &Known) -> Option<Wanted> {
        let changes = self.changes(fresh, known).into_iter().flatten();
        let changes = changes.map(|(parts, urgency)| Wanted { parts, urgency, has_changed: true });
        let timed = self.timed_read(fresh, known).map(|(parts, urgency)| Wanted { parts, urgency, has_changed: false });
        changes.chain(timed).reduce(|a, b| Wanted {
            parts: Parts {
                pull: a.parts.pull || b.parts.pull,
                checks: a.parts.checks || b.parts.checks,
                comments: a.parts.comments || b.parts.comments,
                base: a.parts.base || b.parts.base,
            },
            urgency: a.urgency.min(b.urgency),
            has_changed: a.has_changed || b.has_changed,
        })
    }

    fn changes(&self, fresh: &Fingerprint, known: &Known) -> [Option<(Parts, Urgency)>; 7] {
        let read = &self.fingerprint;
        // A merged PR's checks are those of its merge commit, which come with the PR itself.
        let only = |parts: Parts| if known.state == State::Open { parts } else { Parts::ALL };
        let has_failed = fresh.runs.is_some_and(|runs| runs.failed > 0);
        let conflict = match (read.conflicts, fresh.conflicts) {
            (_, None) => None,
            (before, now) if before == now => None,
            (_, Some(true)) => Some(Urgency::Failure),
            (Some(_), _) => Some(Urgency::Change),
            (None, _) => Some(Urgency::Spare),
        };
        let has_moved = |(id, now)| self.watched.get(id).is_some_and(|before| before != now);
        let has_new_comments = fresh.comments != read.comments || fresh.watched.iter().any(has_moved);
        // "Ready" is said only on a full read.
        let merging = if fresh.can_merge() { Parts::ALL } else { Parts::PULL };
        [
            (fresh.head != read.head)
                .then_some((Parts::ALL, if has_failed { Urgency::Failure } else { Urgency::Change })),
            (fresh.standing != read.standing).then_some((only(merging), Urgency::Change)),
            has_new_comments.then_some((only(Parts::COMMENTS), Urgency::Change)),
            conflict.map(|urgency| (only(Parts::PULL), urgency)),
            (fresh.merge_state.is_some() && fresh.merge_state != read.merge_state)
                .then_some((merging, Urgency::Change)),
            self.change_of_checks(fresh.runs, known).map(|(parts, urgency)| (only(parts), urgency)),
            (fresh.base.is_some() && fresh.base != read.base).then_some((Parts::BASE, Urgency::Change)),
        ]
    }

    fn change_of_checks(&self, fresh: Option<RunCounts>, known: &Known) -> Option<(Parts, Urgency)> {
        let fresh = fresh.filter(|&fresh| Some(fresh) != self.fingerprint.runs)?;
        let read = self.fingerprint.runs.unwrap_or_default();
        let has_new_run = fresh.last_run != read.last_run || fresh.total() != read.total();
        let is_news = fresh.troubled() != read.troubled() || has_new_run || fresh.pending > read.pending;
        // A re-run that fails again, or one that starts as another job fails, leaves the count as it was.
        let is_other_failure = fresh.failed == read.failed && fresh.failures != read.failures;
        let may_hide_failure = fresh.failed > 0 && (is_other_failure || fresh.total() == read.total() && has_new_run);
        if fresh.failed > read.failed || may_hide_failure {
            Some((Parts::CHECKS, Urgency::Failure))
        } else if fresh.pending <= self.idle_runs {
            Some((if fresh.failed == 0 { Parts::ALL } else { Parts::CHECKS }, Urgency::Change))
        } else if is_news || known.awaits_a_pass || known.is_forced || known.since_read >= PASSES_UNREAD {
            Some((Parts::CHECKS, Urgency::Change))
        } else {
            None
        }
    }

    /// A read for what the fingerprint cannot show. These thin out, so that a PR which stays as it is costs little.
    fn timed_read(&self, fresh: &Fingerprint, known: &Known) -> Option<(Parts, Urgency)> {
        let is_open = known.state == State::Open;
        let is_partial = self.partial_reads > 0;
        let is_blind = is_open && fresh.runs.is_none();
        let patient = if known.since_read < OVERDUE { Urgency::Spare } else { Urgency::Change };
        if known.is_forced && (known.changes_unseen || is_partial || is_blind)
            || known.changes_unseen && known.unchanged_for < EAGER
            || self.partial_reads == 1
        {
            Some((Parts::ALL, Urgency::Change))
        } else if known.changes_unseen && known.since_read >= (known.unchanged_for / 4).min(THINNED)
            || is_partial && known.since_read >= backoff(self.partial_reads) * 2
        {
            Some((Parts::ALL, patient))
        } else if is_open && known.poll_rate.sweep_after().is_some_and(|after| known.since_read >= after) {
            Some((Parts::ALL, Urgency::Spare))
        } else {
            is_blind.then_some((Parts::CHECKS, Urgency::Change))
        }
    }

    /// The counts of a snapshot's checks, with the passes that have come in since it was read.
    pub fn tally(&self, snapshot: &Snapshot, fresh: &Fingerprint) -> Tally {
        let mut tally = snapshot.checks.tally();
        if let Some((read, fresh)) =
            self.fingerprint.runs.zip(fresh.runs).filter(|_| self.fingerprint.head == fresh.head)
        {
            // The last result is left to a read, so that the counts never look green before the PR does.
            let room = tally.pending.saturating_sub(1);
            let passed = (fresh.passed.saturating_sub(read.passed) as usize).min(room);
            let skipped = (fresh.skipped.saturating_sub(read.skipped) as usize).min(room - passed);
            (tally.pass, tally.skip) = (tally.pass + passed, tally.skip + skipped);
            tally.pending -= passed + skipped;
        }
        tally
    }
}

/// Whether one of a PR's checks passing could be news while others still run, for a reason that lies in the PR itself.
pub fn awaits_a_pass(snapshot: &Snapshot) -> bool {
    let matters = |run: &Check| match run.outcome {
        // Its wake is held until its workflow run ends.
        Outcome::Failed => run.progress == Progress::Running && (run.is_ci_fault() || run.flake.is_some()),
        Outcome::Pending => run.required && snapshot.auto_merge.is_on && snapshot.is_behind(),
        _ => false,
    };
    snapshot.checks.runs.iter().any(matters)
}

/// About how many requests it takes to read a PR of this size.
pub fn pages(snapshot: &Snapshot) -> usize {
    1 + snapshot.checks.runs.len() / 100 + snapshot.comments.len() / 100
}
