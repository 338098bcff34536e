//! Compares a failure with the base branch's newest finished runs.

use std::collections::BTreeMap;
use std::time::Duration;

use super::runs::newest;
use super::{BlockedBy, Check, Checks, Outcome};
use crate::base::text::Text;
use crate::base::time::Timestamp;

/// How long a failure is taken for the base's without causes to compare, before it wakes as a guess.
pub(super) const GUESS_AFTER: Duration = Duration::from_mins(30);

/// Of the runs that were `known` and those just `fetched`, the newest finished one of each check.
///
/// Only failures and the `wanted` names are kept. A check that an all-green base no longer runs counts as skipped.
pub fn newest_finished(known: &[Check], fetched: &[Check], wanted: &[&Text]) -> Vec<Check> {
    let mut finished: Vec<Check> =
        newest(&Vec::from_iter(fetched.iter().filter(|run| run.has_result()).cloned())).collect();
    for run in &mut finished {
        if let Some(known) = known.iter().find(|known| known.is_same_run(run)) {
            run.inherit(known);
        }
    }
    let is_all_green = !fetched.is_empty() && newest(fetched).all(|run| run.outcome.is_ok());
    let skipped = |name: &Text| Check { name: name.clone(), outcome: Outcome::Skipped, ..Check::default() };
    let mut latest: BTreeMap<Text, Vec<Check>> = BTreeMap::new();
    for run in finished {
        latest.entry(run.name.clone()).or_default().push(run);
    }
    for run in known {
        match latest.get_mut(&run.name) {
            None if is_all_green => {}
            None => drop(latest.insert(run.name.clone(), vec![run.clone()])),
            // While a failed job runs again, GitHub lists only an older commit's result.
            Some(runs) if runs.iter().all(|other| other.run < run.run) && is_running_in(run, fetched) => {
                *runs = vec![run.clone()];
            }
            Some(_) => {}
        }
    }
    for &name in wanted.iter().filter(|_| is_all_green) {
        latest.entry(name.clone()).or_insert_with(|| vec![skipped(name)]);
    }
    latest.into_values().flatten().filter(|run| run.outcome == Outcome::Failed || wanted.contains(&&run.name)).collect()
}

fn is_running_in(run: &Check, fetched: &[Check]) -> bool {
    fetched.iter().any(|other| other.name == run.name && other.outcome == Outcome::Pending)
}

impl Checks {
    /// Notes which failures have a result still to come among the base's runs, which were just `fetched`.
    pub(crate) fn note_running_base(&mut self, fetched: &[Check]) {
        for run in self.runs.iter_mut().filter(|run| run.outcome == Outcome::Failed) {
            // A run of the base that starts after the failure is of a commit that the failure did not come from.
            run.awaits_base = (run.awaits_base || run.seen_at.is_none()) && is_running_in(run, fetched);
        }
    }
}

impl Check {
    /// Decides whether the base has this failure, had it and has recovered, or has nothing to do with it.
    pub(super) fn compare_with(&mut self, base: &[Check], now: Timestamp) {
        let failures = || base.iter().filter(|run| run.outcome == Outcome::Failed && run.person_block().is_none());
        let has_cause = |run: &Check, id: &str| run.base_causes().any(|cause| cause == id);
        if self.has_only_causes(|id| failures().any(|run| has_cause(run, id))) {
            let alike = failures().filter(|run| self.causes().iter().any(|cause| has_cause(run, &cause.id)));
            self.base_checks = alike.map(|run| run.name.clone()).collect();
            (self.blocked_by, self.presumed_at) = (Some(BlockedBy::Base), None);
            return;
        }
        if !self.base_passed && failures().any(|twin| self.may_be_same_as(twin)) {
            let since = *self.presumed_at.get_or_insert(now);
            self.base_checks = vec![self.name.clone()];
            self.blocked_by = (now.since(since) < GUESS_AFTER).then_some(BlockedBy::Base);
            return;
        }
        // A format 1 ledger has no `base_checks`: it compared by name.
        if self.blocked_by == Some(BlockedBy::Base) && self.base_checks.is_empty() {
            self.base_checks = vec![self.name.clone()];
        }
        let matched: Vec<&Check> = base.iter().filter(|run| self.base_checks.contains(&run.name)).collect();
        let was_presumed = self.presumed_at.take().is_some();
        if !matched.is_empty() && matched.iter().all(|run| run.outcome.is_ok()) {
            self.blocked_by = Some(BlockedBy::BaseRecovered);
        } else if self.blocked_by != Some(BlockedBy::BaseRecovered) {
            self.blocked_by = None;
            if was_presumed {
                self.base_checks.clear();
            }
        }
        self.base_passed |= self.base_checks.is_empty()
            && base.iter().any(|twin| twin.name == self.name && twin.outcome == Outcome::Passed);
    }

    /// The ids of the causes in both its log and its report, since the other side may have only one of the two.
    pub(crate) fn base_causes(&self) -> impl Iterator<Item = &str> {
        let outputs = self.log.iter().chain(self.diagnosis.iter().map(|diagnosis| &diagnosis.output));
        outputs.flat_map(|output| &output.causes).map(|cause| cause.id.as_str())
    }

    fn may_be_same_as(&self, twin: &Self) -> bool {
        let step = |run: &Self| run.diagnosis.as_ref().and_then(|diagnosis| diagnosis.step.clone());
        let is_alike = if twin.is_ci_fault() {
            // A run that CI cut short shows neither that the base has this failure, nor that it no longer does.
            self.presumed_at.is_some() || self.blocked_by == Some(BlockedBy::Base)
        } else {
            (self.causes().is_empty() || twin.causes().is_empty())
                && step(self).zip(step(twin)).is_none_or(|(own, theirs)| own == theirs)
        };
        self.name == twin.name && is_alike
    }
}
