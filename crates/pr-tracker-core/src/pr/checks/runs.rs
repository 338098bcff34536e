//! Which of a commit's runs count, when each check may have run several times.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{BlockedBy, Check, Checks, Outcome, Progress};
use crate::base::text::Text;
use crate::base::time::Timestamp;

/// One run of an Actions workflow.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Suite {
    /// Its id, which rises with each run.
    pub id: u64,
    /// The workflow's name.
    pub name: Text,
    /// As in [`Check::origin`].
    pub origin: String,
    /// Its conclusion; `None` until it is completed.
    pub conclusion: Option<String>,
    /// Since when it has been queued, if it has not started.
    pub queued_at: Option<Timestamp>,
}

/// A [`Suite`] that has not finished.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct OpenSuite {
    pub(super) id: u64,
    pub(super) queued_at: Option<Timestamp>,
}

impl Checks {
    /// Keeps the runs that count, and adds a check for each workflow that ended badly without a job to show for it.
    pub fn latest_runs(all: Vec<Check>, suites: &[Suite], required: &[Text]) -> Self {
        let successors = |origin: &str, id: u64| {
            let origin = origin.to_owned();
            suites.iter().filter(move |suite| suite.origin == origin && suite.id > id)
        };
        let jobless = suites
            .iter()
            .filter(|suite| all.iter().all(|run| run.suite != suite.id || run.outcome.is_ok()))
            .filter(|suite| successors(&suite.origin, suite.id).next().is_none())
            .filter_map(check_for_jobless);
        let cancelled: Vec<u64> = all.iter().filter(|c| c.outcome == Outcome::Cancelled).map(|c| c.suite).collect();

        let mut runs: Vec<Check> = newest(&all).chain(jobless).collect();
        // A cancelled job may have a name that no later run has, as when its matrix had not expanded.
        runs.retain(|run| {
            run.outcome != Outcome::Cancelled
                || !successors(&run.origin, run.suite).any(|suite| suite.conclusion.is_some())
        });
        for run in &mut runs {
            // A concurrency group leaves cancelled and failed jobs behind, and their successors register late.
            let is_replaced = successors(&run.origin, run.suite).any(|suite| suite.conclusion.is_none());
            if !run.outcome.is_ok() && cancelled.contains(&run.suite) && is_replaced {
                run.outcome = Outcome::Pending;
            }
            run.required |= required.contains(&run.job);
            let is_unfinished = suites.iter().any(|suite| suite.id == run.suite && suite.conclusion.is_none())
                || all.iter().any(|job| job.suite == run.suite && job.outcome == Outcome::Pending);
            if run.workflow_run.is_some() && is_unfinished {
                run.progress = Progress::Running;
            }
        }
        runs.sort_by(|a, b| (!a.required, &a.name).cmp(&(!b.required, &b.name)));
        let open = suites.iter().filter(|suite| suite.conclusion.is_none());
        let open_suites: Vec<_> = open.map(|suite| OpenSuite { id: suite.id, queued_at: suite.queued_at }).collect();
        Self {
            missing: required.iter().filter(|name| !all.iter().any(|run| run.job == **name)).cloned().collect(),
            required: required.to_vec(),
            awaits_suite: !open_suites.is_empty(),
            open_suites,
            runs,
            ..Self::default()
        }
    }
}

/// The newest run of each check.
pub(super) fn newest(all: &[Check]) -> impl Iterator<Item = Check> {
    let mut groups: BTreeMap<(&str, &str), Vec<&Check>> = BTreeMap::new();
    for run in all {
        groups.entry((&run.name, &run.origin)).or_default().push(run);
    }
    groups.into_values().filter_map(|group| {
        let latest = *group.iter().max_by_key(|run| run.run)?;
        // Code scanning runs two live jobs of one name in one suite: the first to pass is not the verdict.
        let live_twin = group.iter().find(|run| run.suite == latest.suite && run.outcome == Outcome::Pending);
        let counts = live_twin.filter(|_| latest.outcome.is_ok() && latest.node_id.is_some()).unwrap_or(&latest);
        Some((*counts).clone())
    })
}

fn check_for_jobless(suite: &Suite) -> Option<Check> {
    let (outcome, blocked_by) = match suite.conclusion.as_deref()? {
        "ACTION_REQUIRED" => (Outcome::Pending, Some(BlockedBy::Approval)),
        word => (Outcome::from_github(word), None),
    };
    let (name, origin) = (suite.name.clone(), suite.origin.clone());
    (!outcome.is_ok()).then(|| Check {
        job: name.clone(),
        name,
        origin,
        run: suite.id,
        suite: suite.id,
        outcome,
        blocked_by,
        ..Check::default()
    })
}
