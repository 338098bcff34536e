//! Finds the PRs that may share a failure without reading every PR's snapshot.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Sharing;
use crate::pr::checks::Check;
use crate::pr::snapshot::{Snapshot, State};

/// As much of a PR as shows whether [`super::share`] needs it, so that other PRs' snapshots are not read. The ledger stores it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outline {
    causes: BTreeSet<String>,
    fixers: BTreeSet<u32>,
    is_sharing: bool,
}

impl Outline {
    /// `None` if the PR has nothing to share.
    pub fn of(snapshot: &Snapshot) -> Option<Self> {
        let runs = || snapshot.checks.own_failures().filter(|_| snapshot.pull.state == State::Open);
        let shared = || runs().filter_map(|run| run.sharing.as_ref());
        let outline = Self {
            causes: runs().flat_map(Check::causes).map(|cause| cause.id.clone()).collect(),
            fixers: shared().filter_map(Sharing::awaited_fixer).collect(),
            is_sharing: shared().next().is_some(),
        };
        (outline != Self::default()).then_some(outline)
    }

    /// Whether it waits for the PR with that number.
    pub fn waits_for(&self, fixer: u32) -> bool {
        self.fixers.contains(&fixer)
    }

    /// The numbers of the PRs that [`super::share`] needs, out of a repository's `outlines`.
    pub fn members(outlines: &[(u32, Self)]) -> BTreeSet<u32> {
        let mut counts: BTreeMap<&str, u32> = BTreeMap::new();
        outlines.iter().flat_map(|(_, outline)| &outline.causes).for_each(|id| *counts.entry(id).or_default() += 1);
        let shares = |outline: &Self| outline.is_sharing || outline.causes.iter().any(|id| counts[id.as_str()] > 1);
        let sharers = outlines.iter().filter(|(_, outline)| shares(outline));
        sharers.flat_map(|(number, outline)| outline.fixers.iter().chain([number])).copied().collect()
    }
}
