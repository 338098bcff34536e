//! Gives the core's judging of a PR's failures what only the ledger knows: the base's logs, flakes and the stack's rules.

use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::pr::log_excerpt::Output;
use pr_tracker_core::pr::snapshot::{Snapshot, State};
use pr_tracker_core::settings::Settings;

use super::relatives::open_parent;
use crate::error::Result;
use crate::github::{Logs, WantedLogs};
use crate::ledger::Ledger;

/// Of the logs that `snapshot` lacks, those that the ledger has and those to download.
pub(crate) fn wanted_logs(ledger: Option<&Ledger>, snapshot: &Snapshot) -> Result<(Logs, WantedLogs)> {
    let (mut known, (mut jobs, base)) = (Logs::new(), snapshot.missing_logs());
    for job in base {
        match ledger.map(|ledger| ledger.base_log(snapshot.pr.repo(), job)).transpose()?.flatten() {
            Some(log) => known.push((job, log)),
            None => jobs.insert(0, job),
        }
    }
    let are_new = snapshot.failures().any(|run| run.seen_at.is_none() && !run.abandoned);
    Ok((known, WantedLogs { jobs, are_new }))
}

/// Judges `snapshot` with `logs`, and adds its causes to the history. Call this under the write lock.
pub(super) fn judge(
    ledger: &Ledger,
    snapshot: &mut Snapshot,
    logs: &[(u64, Output)],
    settings: &Settings,
    now: Timestamp,
) -> Result<()> {
    let repo = snapshot.pr.repo().clone();
    let base_jobs: Vec<u64> = snapshot.base.iter().flatten().filter_map(|run| run.log_job()).collect();
    for (job, log) in logs.iter().filter(|(job, _)| base_jobs.contains(job)) {
        ledger.store_base_log(&repo, *job, log, now)?;
    }
    snapshot.add_logs(logs);
    // A child must hear of its parent's merge, whoever's PR that is.
    if let Some(parent) =
        snapshot.parent.filter(|_| snapshot.pull.state == State::Open).and_then(|number| repo.pull(number))
        && ledger
            .find_pr(&snapshot.pr)?
            .map(|row| ledger.followers(row.id))
            .transpose()?
            .is_some_and(|all| !all.is_empty())
    {
        ledger.add_awaited_pr(&parent, now)?;
    }
    let parent = open_parent(ledger, &repo, &snapshot.pull.base_ref)?;
    snapshot.parent = snapshot.parent.or(parent.as_ref().map(|row| row.pr.number()));
    if !snapshot.is_in_native_stack() {
        let parent = parent.map(|row| ledger.snapshot(row.id)).transpose()?.flatten();
        snapshot.stack_base = parent.map(|parent| parent.stack_base_for_child());
    }
    snapshot.judge(settings, now);

    if snapshot.pull.state == State::Open && snapshot.has_fresh_checks() && !snapshot.is_from_outsider {
        ledger.record_causes(snapshot, now)?;
    }
    let causes: Vec<&str> = snapshot.failures().flat_map(|run| run.causes()).map(|cause| cause.id.as_str()).collect();
    if !causes.is_empty() {
        let (passes, branch) = (ledger.past_passes(&repo, &causes)?, snapshot.pull.head_ref.clone());
        snapshot.judged_checks_mut().for_each(|checks| checks.find_flakes(&passes, &branch, now));
    }
    Ok(())
}
