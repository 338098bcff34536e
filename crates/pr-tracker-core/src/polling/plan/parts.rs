//! The parts of a PR that a read asks for, and how a read of some adds to what is known.

use crate::base::time::Timestamp;
use crate::pr::checks::Check;
use crate::pr::snapshot::{Fetched, Part, Snapshot};
use crate::settings::Settings;

/// The parts of a PR that a read asks for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Parts {
    /// The PR itself: its state, its branches, and whether it can merge.
    pub pull: bool,
    /// Its checks, and which are required.
    pub checks: bool,
    /// Its comments, reviews and threads.
    pub comments: bool,
    /// Its base's checks, if it has a failure.
    pub base: bool,
}

impl Parts {
    /// A full read.
    pub const ALL: Self = Self { pull: true, checks: true, comments: true, base: true };
    pub(super) const PULL: Self = Self { pull: true, checks: false, comments: false, base: false };
    pub(super) const CHECKS: Self = Self { comments: false, ..Self::ALL };
    pub(super) const COMMENTS: Self = Self { comments: true, ..Self::PULL };
    pub(super) const BASE: Self = Self { pull: false, base: true, ..Self::PULL };

    /// Whether a read of these parts includes `part`.
    pub fn has(self, part: Part) -> bool {
        match part {
            Part::Checks | Part::SomeChecks | Part::Rules => self.checks,
            Part::Comments | Part::Reviews | Part::Threads => self.comments,
            _ => self.pull,
        }
    }

    /// Whether a read of these parts can be added to `earlier`. After a push, nothing that was left out still holds.
    pub fn fit(self, fresh: &Snapshot, earlier: Option<&Snapshot>) -> bool {
        let outline = |snapshot: &Snapshot| {
            let pull = &snapshot.pull;
            (pull.state, pull.head_sha.clone(), pull.base_ref.clone())
        };
        self == Self::ALL || earlier.is_some_and(|earlier| outline(earlier) == outline(fresh))
    }

    /// Copies into `fresh` what its read left out, and the checks that GitHub withheld from it.
    pub fn complete(self, fresh: &mut Snapshot, earlier: &Snapshot) {
        fresh.unavailable.retain(|&part| self.has(part));
        fresh.unavailable.extend(earlier.unavailable.iter().filter(|&&part| !self.has(part)));
        if !self.comments {
            fresh.comments.clone_from(&earlier.comments);
        }
        if !self.checks {
            (fresh.checks, fresh.head_lags) = (earlier.checks.clone(), earlier.head_lags);
            (fresh.parent, fresh.stack_base) = (earlier.parent, earlier.stack_base.clone());
        } else if !fresh.knows(Part::SomeChecks) && fresh.pull.head_sha == earlier.pull.head_sha {
            let is_withheld = |known: &&Check| fresh.checks.runs.iter().all(|run| run.identity() != known.identity());
            let withheld: Vec<Check> = earlier.checks.runs.iter().filter(is_withheld).cloned().collect();
            fresh.checks.runs.extend(withheld);
        }
    }

    /// What is known after a read of these parts, which must [`Parts::fit`].
    pub fn update(
        self,
        earlier: Option<&Snapshot>,
        mut read: Fetched,
        settings: &Settings,
        now: Timestamp,
    ) -> Snapshot {
        let Some(earlier) = earlier else { return Snapshot::updated(None, read, settings, now) };
        if !self.pull {
            return earlier.with_base(read.base_runs.as_deref());
        }
        self.complete(&mut read.fresh, earlier);
        let mut next = Snapshot::updated(Some(earlier), read, settings, now);
        if !self.checks {
            (next.checks.read_at, next.head_confirmed) = (earlier.checks.read_at, earlier.head_confirmed);
        }
        next
    }
}
