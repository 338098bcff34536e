//! What a session remembers of each failure that it was told.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::digest::digest;
use crate::pr::checks::{Check, Progress, Verdict};
use crate::pr::sharing::{Release, Role};

/// What the session was asked to do about a failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::diff) enum Stage {
    /// To fix it.
    Told,
    /// To fix it, for other PRs too.
    Fixer,
    /// To wait for another PR's session.
    Held,
    /// To bring the branch up to date, since the fixer's PR has merged.
    FixMerged,
    /// To wait until it can be run again.
    AwaitsRunEnd,
    /// To run it again.
    Rerun,
    /// Nothing, since it is advisory.
    Advised,
}

/// Each stage with its name in the ledger.
const STAGES: [(Stage, &str); 7] = [
    (Stage::Told, "told"),
    (Stage::Fixer, "fixer"),
    (Stage::Held, "held"),
    (Stage::FixMerged, "fix_merged"),
    (Stage::AwaitsRunEnd, "awaits_run_end"),
    (Stage::Rerun, "rerun"),
    (Stage::Advised, "advised"),
];

/// Starts the id that stands for a failure with no cause, which is known by its check's name.
const BY_NAME: &str = "name-";

/// A stage and the causes that were told, stored as a fact's version.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(in crate::diff) struct Told {
    pub(in crate::diff) stage: Stage,
    pub(in crate::diff) causes: BTreeSet<String>,
}

impl Told {
    /// What a session that has heard nothing would be told of `run`.
    pub(in crate::diff) fn of(run: &Check, verdict: Verdict) -> Self {
        let stage = match (verdict, run.sharing.as_ref().map(|sharing| &sharing.role)) {
            (Verdict::CiFault | Verdict::Flaky, _) if run.progress == Progress::Running => Stage::AwaitsRunEnd,
            (Verdict::CiFault | Verdict::Flaky, _) => Stage::Rerun,
            (Verdict::Shared, Some(Role::Held(_))) => Stage::Held,
            (Verdict::Shared, Some(Role::Fixer)) => Stage::Fixer,
            (Verdict::Shared, Some(Role::Released(_, Release::Merged))) => Stage::FixMerged,
            _ => Stage::Told,
        };
        let mut causes: BTreeSet<String> = run.causes().iter().map(|cause| Self::short(&cause.id).to_owned()).collect();
        if causes.is_empty() {
            causes.insert(format!("{BY_NAME}{}", Self::short(&digest(&run.name))));
        }
        Self { stage, causes }
    }

    /// As much of a cause's id as is stored for each session.
    pub(in crate::diff) fn short(id: &str) -> &str {
        id.get(..12).unwrap_or(id)
    }

    pub(in crate::diff) fn parse(version: &str) -> Self {
        let mut words = version.split(' ');
        let name = words.next().unwrap_or_default();
        let stage = STAGES.iter().find(|(_, known)| *known == name).map_or(Stage::Told, |(stage, _)| *stage);
        Self { stage, causes: words.map(str::to_owned).collect() }
    }

    pub(in crate::diff) fn asked_for_a_fix(&self) -> bool {
        matches!(self.stage, Stage::Told | Stage::Fixer | Stage::FixMerged)
    }

    /// Whether a session that was told this must be told `now` too. `is_repeat` says that it knows all the causes.
    pub(in crate::diff) fn is_outdated_by(&self, now: &Self, is_repeat: bool) -> bool {
        let has_new_cause = now.causes.difference(&self.causes).any(|id| !id.starts_with(BY_NAME));
        let has_new_task = match (self.stage, now.stage) {
            (before, after) if before == after => false,
            (Stage::Held | Stage::AwaitsRunEnd | Stage::Advised, _)
            | (_, Stage::Held | Stage::FixMerged)
            | (Stage::Told, Stage::Fixer) => true,
            _ => false,
        };
        has_new_task || has_new_cause && !is_repeat
    }

    /// The same stage, with the causes of `now` too.
    pub(in crate::diff) fn with(mut self, now: &Self) -> Self {
        self.causes.extend(now.causes.iter().cloned());
        self
    }
}

impl fmt::Display for Told {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(STAGES.iter().find(|(stage, _)| *stage == self.stage).map_or("", |(_, name)| name))?;
        self.causes.iter().try_for_each(|id| write!(f, " {id}"))
    }
}

/// For each cause, on how many commits in a row a session was told it, up to the one before the head.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(in crate::diff) struct Streaks(BTreeMap<String, u32>);

impl Streaks {
    /// Adds a commit that is no longer the head, with the failures that were told for it.
    pub(in crate::diff) fn add_commit(&mut self, told: impl Iterator<Item = Told>) {
        let causes =
            told.filter(|told| told.asked_for_a_fix() || told.stage == Stage::Advised).flat_map(|told| told.causes);
        self.0 = causes
            .map(|id| (self.0.get(&id).map_or(1, |count| count.saturating_add(1)), id))
            .map(|(count, id)| (id, count))
            .collect();
    }

    pub(in crate::diff) fn has_two(&self, told: &Told) -> bool {
        told.causes.iter().all(|id| self.0.get(id).is_some_and(|&count| count >= 2))
    }
}
