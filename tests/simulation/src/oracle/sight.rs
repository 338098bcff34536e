//! What the reads that succeeded have shown of a PR.

use std::collections::BTreeMap;

use crate::world::{CHECKS, Commit, Flaw, MINUTE, Outcome, Place, Pr, Run, State, Time, World};

/// How long a failure that was the base's on the last commit may wait for the base's own run.
pub(super) const HOLD: Time = 5 * MINUTE;

/// The parts of a reply that can fail alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Pull,
    Checks,
    /// The checks, and which are required.
    Rules,
    Comments,
    Reviews,
    Threads,
    Mergeability,
    Queue,
}

impl Part {
    pub(super) fn of(place: Place) -> Self {
        match place {
            Place::Conversation => Self::Comments,
            Place::Review(_) => Self::Reviews,
            Place::Thread(_) => Self::Threads,
        }
    }

    pub(super) fn survives(self, flaw: Option<Flaw>) -> bool {
        use Flaw::*;
        !matches!(
            (self, flaw),
            (Self::Checks | Self::Rules, Some(Checks | SecondPage | OldChecks | Suites))
                | (Self::Rules, Some(Rules))
                | (Self::Comments, Some(Comments))
                | (Self::Reviews, Some(Reviews))
                | (Self::Threads, Some(Threads))
                | (Self::Mergeability, Some(Mergeable))
                | (Self::Queue, Some(Queue))
        )
    }
}

/// Whose fault a failed run is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Blame {
    Own,
    Base,
    /// The base's, and the base has since passed.
    Recovered,
    /// The base was to blame for the last failure, and has no result yet.
    Undecided(Time),
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Bad {
    pub(super) run: Run,
    pub(super) blame: Blame,
    /// It was the PR's own until the base failed too.
    pub(super) was_own: bool,
    /// It failed while the base passed, so the base's later failure does not excuse it.
    is_proven: bool,
}

#[derive(Debug, Default)]
pub(super) struct Sight {
    pub(super) pr: Pr,
    pub(super) is_read: bool,
    /// The refreshes that showed this head, at all and in full.
    pub(super) glances: u32,
    pub(super) reads: u32,
    last_glance: u64,
    /// The newest run of each check, if it failed or was cancelled.
    pub(super) bad: BTreeMap<usize, Bad>,
    red_on_base: [bool; CHECKS.len()],
    /// Whether the last read said if it conflicts, or an earlier one.
    pub(super) is_conflict_fresh: bool,
    /// The last parent that it was seen to have.
    pub(super) parent: Option<usize>,
    /// Its head when that parent was seen to have merged.
    pub(super) orphaned_head: Option<u64>,
    /// Since when no read has succeeded.
    pub(super) read_at: Time,
    pub(super) checks_read_at: Time,
}

impl Sight {
    pub(super) fn glance(&mut self, world: &World, number: usize, refresh: u64) {
        if self.pr.head.id == world.prs[number].head.id && self.last_glance != refresh {
            (self.glances, self.last_glance) = (self.glances + 1, refresh);
        }
        self.read_at = world.now;
    }

    pub(super) fn read(&mut self, world: &World, number: usize, refresh: u64) {
        let old = std::mem::replace(&mut self.pr, world.prs[number].clone());
        let (pr, is_new_head) = (&mut self.pr, old.head.id != world.prs[number].head.id);
        let flaw = pr.flaw;
        if is_new_head {
            (self.glances, self.reads, self.last_glance) = (0, 0, 0);
            self.bad.clear();
        }
        if !Part::Checks.survives(flaw) {
            pr.head.runs = if is_new_head { Vec::new() } else { old.head.runs };
            pr.head.awaited = if is_new_head { vec![0] } else { old.head.awaited };
        }
        self.is_conflict_fresh = pr.conflicts.is_some() && Part::Mergeability.survives(flaw);
        pr.is_behind = pr.conflicts.map_or(old.is_behind && !is_new_head, |conflicts| pr.is_behind && !conflicts);
        if !self.is_conflict_fresh {
            pr.conflicts = old.conflicts;
        }
        if !Part::Queue.survives(flaw) {
            (pr.is_queued, pr.removal) = (old.is_queued, old.removal);
        }
        pr.remarks.retain(|remark| Part::of(remark.place).survives(flaw));
        pr.remarks.extend(old.remarks.into_iter().filter(|remark| !Part::of(remark.place).survives(flaw)));
        pr.remarks.sort_by_key(|remark| remark.id);
        self.parent = pr.parent.or(self.parent);
        self.is_read = true;
        self.reads += 1;
        self.glance(world, number, refresh);
        if Part::Checks.survives(flaw) && self.pr.state == State::Open {
            self.checks_read_at = world.now;
            self.blame(world.base_of(number), flaw != Some(Flaw::Base), world.now);
        }
    }

    fn blame(&mut self, base: Option<&Commit>, is_base_read: bool, now: Time) {
        for check in 0..CHECKS.len() {
            let (run, earlier) = (self.pr.head.newest(check), self.bad.remove(&check));
            self.red_on_base[check] &= !run.is_some_and(|run| run.outcome.is_fine());
            let Some(run) = run.filter(|run| !run.outcome.is_fine() && run.outcome != Outcome::Running) else {
                continue;
            };
            let earlier = earlier.filter(|earlier| earlier.run.id == run.id);
            let on_base = base.and_then(|base| base.newest(check)).map(|run| run.outcome);
            let blame =
                match (if is_base_read { on_base } else { Some(Outcome::Running) }, earlier.map(|bad| bad.blame)) {
                    _ if run.outcome != Outcome::Failed => Blame::Own,
                    _ if earlier.is_some_and(|bad| bad.is_proven) => Blame::Own,
                    (Some(Outcome::Failed), _) => Blame::Base,
                    (Some(Outcome::Passed), Some(Blame::Base)) => Blame::Recovered,
                    (Some(Outcome::Passed), Some(Blame::Undecided(_))) => Blame::Own,
                    (_, Some(Blame::Undecided(since))) if now >= since + HOLD => Blame::Own,
                    (_, Some(blame)) => blame,
                    (Some(Outcome::Running), None) if self.red_on_base[check] => Blame::Undecided(now),
                    (_, None) => Blame::Own,
                };
            if run.outcome == Outcome::Failed {
                self.red_on_base[check] = matches!(blame, Blame::Base | Blame::Undecided(_));
            }
            let was_own = blame == Blame::Own || earlier.is_some_and(|bad| bad.was_own);
            let is_proven = blame == Blame::Own && is_base_read && on_base == Some(Outcome::Passed)
                || earlier.is_some_and(|bad| bad.is_proven);
            self.bad.insert(check, Bad { run, blame, was_own, is_proven });
        }
    }

    /// Whether the PR has changed in a way that GitHub's cheap query shows.
    pub(super) fn lags_plainly(&self, truth: &Pr) -> bool {
        let seen = &self.pr;
        let is_open = truth.state == State::Open;
        seen.state != truth.state
            || is_open
                && (seen.head != truth.head
                    || seen.remarks.len() != truth.remarks.len()
                    || truth.conflicts.is_some() && seen.conflicts != truth.conflicts
                    || seen.is_queued && !truth.is_queued)
    }

    /// Whether it has changed in a way that only a full read shows.
    pub(super) fn lags_subtly(&self, world: &World, truth: &Pr) -> bool {
        let has_recovered = |(&check, bad): (&usize, &Bad)| {
            let on_base = world.base_of(truth.number).and_then(|base| base.newest(check));
            bad.blame == Blame::Base && on_base.is_some_and(|run| run.outcome == Outcome::Passed)
        };
        truth.state == State::Open
            && (self.pr.remarks != truth.remarks
                || self.pr.removal != truth.removal
                || self.bad.iter().any(has_recovered))
    }
}
