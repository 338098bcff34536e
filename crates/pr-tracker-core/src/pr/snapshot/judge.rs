//! Judges all of a PR's failures: on its head, in the merge queue, and on its merge commit.

use std::time::Duration;

use super::{Fetched, Snapshot, State};
use crate::base::text::Text;
use crate::base::time::Timestamp;
use crate::pr::checks::{Check, Checks, Outcome, newest_finished};
use crate::pr::log_excerpt::Output;
use crate::pr::sharing::Sharing;
use crate::settings::Settings;

/// The logs that one read fetches of the PR's own failures, and of the base's.
const MAX_LOGS: usize = 50;
const MAX_BASE_LOGS: usize = 10;
/// How long a log that is not written yet is asked for again. After that, only a full read asks.
const LOG_RETRIES: Duration = Duration::from_mins(10);
/// How long after a push checks may still start.
const CI_START: Duration = Duration::from_mins(5);
/// How often a PR that waits for another is judged again.
const OTHERS_PERIOD: Duration = Duration::from_mins(1);

impl Snapshot {
    /// The checks that are judged now: the head's and a merge group's while it is open, then the merge commit's.
    fn judged_checks(&self) -> impl Iterator<Item = &Checks> {
        let head = (self.pull.state == State::Open && self.has_fresh_checks()).then_some(&self.checks);
        let group = self.standing_removal().filter(|removal| !removal.is_by_hand()).map(|removal| &removal.checks);
        [head, group, self.merge.as_ref().map(|merge| &merge.checks)].into_iter().flatten()
    }

    /// The checks that are judged now, to be changed.
    pub fn judged_checks_mut(&mut self) -> impl Iterator<Item = &mut Checks> {
        let has_head = self.pull.state == State::Open && self.has_fresh_checks();
        let has_group = self.standing_removal().is_some_and(|removal| !removal.is_by_hand());
        let group = self.dequeued.as_mut().filter(|_| has_group).map(|removal| &mut removal.checks);
        let merge = self.merge.as_mut().map(|merge| &mut merge.checks);
        [has_head.then_some(&mut self.checks), group, merge].into_iter().flatten()
    }

    /// The failed runs among the checks that are judged now.
    pub fn failures(&self) -> impl Iterator<Item = &Check> {
        self.judged_checks().flat_map(|checks| &checks.runs).filter(|run| run.has_failed())
    }

    /// Judges every failure by what is stored. Call it again when a log has come, or at [`Snapshot::next_deadline`].
    pub fn judge(&mut self, settings: &Settings, now: Timestamp) {
        let (settings, base) = (settings.for_repo(self.pr.repo()), self.base.take());
        if let Some(stack) = self.stack_base.as_ref().filter(|_| self.has_fresh_checks()) {
            self.checks.require_for_stack(&stack.required, stack.is_native, now);
        }
        self.judged_checks_mut().for_each(|checks| checks.judge(base.as_deref(), &settings, now));
        self.base = base;
        self.has_no_ci = self.no_ci_at().is_some_and(|at| at <= now);
        self.judged_at = now;
    }

    /// When it will count as having no CI, if no check starts. GitHub runs no workflow for a PR that conflicts.
    fn no_ci_at(&self) -> Option<Timestamp> {
        let checks = &self.checks;
        let has_none = checks.runs.iter().all(|run| run.counts_as() == Outcome::Skipped)
            && checks.missing.is_empty()
            && !checks.awaits_suite;
        let is_known = self.knows_every_check() && self.conflicts != Some(true);
        self.pushed_at.filter(|_| has_none && is_known && self.pull.state == State::Open).map(|at| at + CI_START)
    }

    /// The next time at which a deadline passes, or a missing log should be asked for again.
    pub fn next_deadline(&self, now: Timestamp) -> Option<Timestamp> {
        // What it waits for is decided on another PR, or by another session's turn ending.
        let is_held = self.checks.own_failures().any(|run| run.sharing.as_ref().is_some_and(Sharing::is_held));
        let others = (is_held && self.pull.state == State::Open || self.awaits_turn()).then(|| now + OTHERS_PERIOD);
        let own = [self.log_retry_at(now), self.no_ci_at(), others].into_iter().flatten();
        self.judged_checks().flat_map(Checks::deadlines).chain(own).filter(|deadline| *deadline > now).min()
    }

    /// The Actions jobs whose logs are wanted: the PR's own failures, and then the base's that they are compared with.
    pub fn missing_logs(&self) -> (Vec<u64>, Vec<u64>) {
        let is_worth_reading = |run: &&Check| !run.is_ignored && !run.needs_person();
        let failures: Vec<&Check> = self.failures().filter(is_worth_reading).collect();
        let mut base: Vec<&Check> = self.base.iter().flatten().filter(|run| run.outcome == Outcome::Failed).collect();
        base.retain(|_| !failures.is_empty());
        base.sort_by_key(|run| failures.iter().all(|own| own.name != run.name));
        let jobs = |runs: &[&Check], most: usize| {
            runs.iter().take(most).filter(|run| run.lacks_log()).filter_map(|run| run.log_job()).collect()
        };
        (jobs(&failures, MAX_LOGS), jobs(&base, MAX_BASE_LOGS))
    }

    /// The longer a log has been missing, the less often it is asked for.
    fn log_retry_at(&self, now: Timestamp) -> Option<Timestamp> {
        let (own, base) = self.missing_logs();
        let is_missing = |run: &&Check| !base.is_empty() || run.log_job().is_some_and(|job| own.contains(&job));
        let age =
            self.failures().filter(is_missing).filter_map(|run| run.seen_at).max().map(|seen_at| now.since(seen_at))?;
        (age < LOG_RETRIES).then(|| now + age.max(Duration::from_secs(5)))
    }

    /// Gives each failed job its log.
    pub fn add_logs(&mut self, logs: &[(u64, Output)]) {
        let mut base = self.base.take();
        let runs = self.judged_checks_mut().flat_map(|checks| &mut checks.runs).chain(base.iter_mut().flatten());
        for run in runs.filter(|run| run.log.is_none() && !run.outcome.is_ok()) {
            run.log = logs.iter().find(|(job, _)| run.log_job() == Some(*job)).map(|(_, log)| log.clone());
        }
        self.base = base;
    }

    /// This snapshot after a read of its base alone.
    pub fn with_base(&self, runs: Option<&[Check]>) -> Self {
        let mut next = self.clone();
        next.update_base(Some(self), runs);
        next
    }

    /// Whether a new result on the base could change what one of its failures is.
    pub fn waits_on_base(&self) -> bool {
        let is_blocked = self.checks.runs.iter().any(Check::is_inherited);
        self.pull.state == State::Open && (is_blocked || self.checks.depends_on_base())
    }

    /// Keeps the base's newest finished runs, out of those known and those just `fetched`.
    pub(super) fn update_base(&mut self, earlier: Option<&Self>, fetched: Option<&[Check]>) {
        let is_same_base = |earlier: &&Self| {
            earlier.pull.base_ref == self.pull.base_ref && earlier.merge.is_some() == self.merge.is_some()
        };
        let known = earlier.filter(is_same_base).and_then(|earlier| earlier.base.as_deref());
        let wanted: Vec<&Text> = self.failures().flat_map(|run| run.base_checks.iter().chain([&run.name])).collect();
        self.base = match fetched {
            Some(fetched) => Some(newest_finished(known.unwrap_or_default(), fetched, &wanted)),
            None => known.map(<[Check]>::to_vec),
        };
        if let Some(fetched) = fetched {
            self.checks.note_running_base(fetched);
        }
    }
}

impl Fetched {
    /// Copies what `earlier` had learnt from GitHub about the same failed runs, so that it is not asked for again.
    pub fn reuse_diagnoses(&mut self, earlier: &Snapshot) {
        if let Some((removal, known)) = self.fresh.dequeued.as_mut().zip(earlier.dequeued.as_ref())
            && removal.id == known.id
        {
            removal.head_sha.clone_from(&known.head_sha);
        }
        let known: Vec<&Check> =
            earlier.failures().chain(&earlier.checks.runs).chain(earlier.base.iter().flatten()).collect();
        for run in self.undiagnosed() {
            run.diagnosis = known.iter().find(|known| known.is_same_run(run)).and_then(|known| known.diagnosis.clone());
        }
    }

    /// The failed check runs, the base's included, whose steps and annotations have yet to be read.
    pub fn undiagnosed(&mut self) -> impl Iterator<Item = &mut Check> {
        let has_failures = self.fresh.failures().next().is_some();
        let base = self.base_runs.iter_mut().flatten().filter(move |_| has_failures);
        let runs = self.fresh.judged_checks_mut().flat_map(|checks| &mut checks.runs).chain(base);
        runs.filter(|run| run.outcome == Outcome::Failed && run.diagnosis.is_none() && run.node_id.is_some())
    }

    /// Whether the base's older commits are needed, because its tip has no result for a check that failed here.
    pub fn needs_base_history(&self, earlier: Option<&Snapshot>) -> bool {
        let Some(tip) = &self.base_runs else { return false };
        let is_settled = |run: &Check| {
            let known = earlier.into_iter().flat_map(Snapshot::failures).find(|known| known.is_same_run(run));
            known.is_some_and(|known| known.base_checks.is_empty())
        };
        let lacks_result = |run: &Check| match tip.iter().find(|twin| twin.name == run.name) {
            Some(twin) => !twin.has_result(),
            None => tip.is_empty() || !tip.iter().all(Check::has_result),
        };
        self.fresh.pull.state == State::Open && self.fresh.failures().any(|run| !is_settled(run) && lacks_result(run))
    }

    /// Adds the results of the base's older commits, newest first, for the checks that have none yet.
    pub fn add_base_history(&mut self, commits: Vec<Vec<Check>>) {
        let runs = self.base_runs.get_or_insert_default();
        for mut commit in commits {
            commit.retain(|run| {
                run.has_result() && !runs.iter().any(|newer| newer.name == run.name && newer.has_result())
            });
            runs.extend(commit);
        }
    }
}
