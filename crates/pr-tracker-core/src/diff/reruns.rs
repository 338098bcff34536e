//! Tells a session whose re-run GitHub refused that the run has ended.

use super::checks::names;
use super::facts::{Facts, fact};
use super::merging::awaits_push;
use super::{RuleInput, data};
use crate::event::{Closing, EventKind, StoredEvent};
use crate::pr::checks::{Check, Progress};

const RERUN: &str = "rerun";

pub(super) fn ready(input: &RuleInput<'_>, facts: &mut Facts) {
    let RuleInput { snapshot, follower, .. } = input;
    if !snapshot.has_fresh_checks() {
        return facts.mark_unknown(input.key(RERUN, ""));
    }
    facts.remember_prefix(input.key(RERUN, ""));
    // A read from before the refusal may show an earlier attempt as ended.
    let refusals =
        follower.refused.iter().filter(|(_, at)| snapshot.checks.read_at > **at && !awaits_push(snapshot, follower));
    for (&id, refused_at) in refusals {
        let jobs: Vec<&Check> = snapshot
            .checks
            .runs
            .iter()
            .filter(|run| run.workflow_run == Some(id) && run.outcome.ended_badly())
            .collect();
        let Some(job) = jobs.iter().find(|job| job.progress == Progress::Overdue).or(jobs.first()) else { continue };
        if job.progress == Progress::Running {
            continue;
        }
        let (number, commit) = (input.number(), snapshot.short_sha());
        let detail = format!("re-run ready on #{number}: {} at {commit}; {}", names(&jobs), snapshot.how_to_rerun(job));
        let event = StoredEvent::new(EventKind::RerunReady, detail).with(data::head_checks(snapshot, &jobs));
        let event = StoredEvent { closing: Some(Closing::EndTurn), ..event };
        facts.tell(fact(input.key(RERUN, &id.to_string()), refused_at.millis()), event, true);
    }
}
