//! Works out what is true of each failure, whoever hears of it, and when that must be done again.

use std::time::Duration;

use super::base::GUESS_AFTER;
use super::runs::OpenSuite;
use super::{BlockedBy, Check, Checks, Outcome, Progress};
use crate::base::text::Text;
use crate::base::time::Timestamp;
use crate::pr::sharing::Role;
use crate::settings::Settings;

/// How long a cancelled check may wait for a successor before it counts as failed.
const SUCCESSOR_WAIT: Duration = Duration::from_mins(2);
/// How long a failure may wait for its log, to learn whether it is one that was told already.
const LOG_WAIT: Duration = Duration::from_secs(30);
/// How long a workflow run may go on, or stay queued with no jobs, before nobody waits for it.
const STUCK_AFTER: Duration = Duration::from_hours(3);
/// How long after the other checks ended a check that only the stack's base requires may still start.
const STACK_WAIT: Duration = Duration::from_mins(15);

impl Checks {
    /// Judges each failure. `base` holds the base's newest finished runs, if they have ever been read.
    pub fn judge(&mut self, base: Option<&[Check]>, settings: &Settings, now: Timestamp) {
        self.count_failures(Outcome::Failed);
        for run in &mut self.runs {
            run.is_ignored = settings.checks.ignores(&run.name) || settings.checks.ignores(&run.job);
            if run.outcome != Outcome::Failed {
                continue;
            }
            let age = now.since(*run.seen_at.get_or_insert(now));
            run.awaits_log = run.lacks_log() && age < LOG_WAIT;
            if run.progress == Progress::Running && age >= STUCK_AFTER {
                run.progress = Progress::Overdue;
            }
            match (run.person_block(), base) {
                (Some(block), _) => (run.blocked_by, run.presumed_at) = (Some(block), None),
                // No change to the base would clear it, even if the base lost a runner too.
                (None, _) if run.is_first_ci_fault() => {
                    (run.blocked_by, run.presumed_at, run.base_checks) = (None, None, Vec::new());
                }
                (None, Some(base)) => run.compare_with(base, now),
                (None, None) => {}
            }
        }
        self.judge_gates();
        for index in 0..self.runs.len() {
            let is_unexplained = self.is_unexplained(&self.runs[index]);
            let run = &mut self.runs[index];
            if run.outcome == Outcome::Cancelled {
                run.abandoned = now.since(*run.changed_at.get_or_insert(now)) >= SUCCESSOR_WAIT && is_unexplained;
            }
        }
        self.count_failures(Outcome::Cancelled);
        if !self.open_suites.is_empty() {
            self.awaits_suite = self.open_suites.iter().any(|suite| self.may_bring_checks(suite, now));
        }
    }

    /// Requires the checks that the base of the PR's stack does.
    ///
    /// Outside GitHub's own stacks a workflow may not run at all for a PR on another base, so those are not awaited for long.
    pub fn require_for_stack(&mut self, names: &[Text], is_native: bool, now: Timestamp) {
        let is_overdue = !is_native && self.stack_deadline().is_some_and(|deadline| deadline <= now);
        for name in names.iter().filter(|name| !self.required.contains(name)) {
            self.missing.retain(|missing| missing != name);
            let mut runs = self.runs.iter_mut().filter(|run| run.job == *name).peekable();
            if runs.peek().is_none() && !is_overdue {
                self.missing.push(name.clone());
            }
            runs.for_each(|run| run.required = true);
        }
    }

    /// The times at which judging the same runs again may give another result.
    pub fn deadlines(&self) -> impl Iterator<Item = Timestamp> {
        let of_run = |run: &Check| {
            let after = |span: Duration| run.seen_at.map(|seen_at| seen_at + span);
            [
                after(LOG_WAIT).filter(|_| run.awaits_log),
                after(STUCK_AFTER).filter(|_| run.progress == Progress::Running),
                run.presumed_at.map(|since| since + GUESS_AFTER),
                run.sharing.as_ref().and_then(|sharing| sharing.deadline()),
            ]
        };
        let suites = self.open_suites.iter().map(|suite| suite.queued_at.map(|since| since + STUCK_AFTER));
        let stack = self.stack_deadline().filter(|_| self.missing.iter().any(|name| !self.required.contains(name)));
        self.runs.iter().flat_map(of_run).chain(suites).chain([stack]).flatten()
    }

    /// Whether a cancelled check will count as failed if nothing happens.
    pub fn awaits_successor(&self) -> bool {
        self.runs.iter().any(|run| self.is_unexplained(run) && !run.abandoned)
    }

    /// Whether the base's next result could change what a failure is.
    pub fn depends_on_base(&self) -> bool {
        self.runs.iter().any(|run| {
            let is_shared =
                run.sharing.as_ref().is_some_and(|sharing| sharing.is_held() || sharing.role == Role::Fixer);
            let was_the_bases = !run.base_checks.is_empty() && run.blocked_by != Some(BlockedBy::BaseRecovered);
            run.is_own_failure() && (run.awaits_base || is_shared) || was_the_bases && !run.is_ignored
        })
    }

    fn stack_deadline(&self) -> Option<Timestamp> {
        let ended_at = self.runs.iter().filter_map(|run| run.changed_at).max();
        ended_at.filter(|_| !self.is_running()).map(|ended_at| ended_at + STACK_WAIT)
    }

    fn may_bring_checks(&self, suite: &OpenSuite, now: Timestamp) -> bool {
        let mut jobs = self.runs.iter().filter(|run| run.suite == suite.id).peekable();
        match jobs.peek() {
            None => suite.queued_at.is_none_or(|since| now.since(since) < STUCK_AFTER),
            Some(_) => jobs.any(|job| !job.is_ignored || job.required),
        }
    }

    fn is_unexplained(&self, run: &Check) -> bool {
        run.counts_as() == Outcome::Cancelled && !self.runs.iter().any(|other| other.explains(run))
    }
}

impl Check {
    /// Why only a person can clear this check, if that is so.
    pub(super) fn person_block(&self) -> Option<BlockedBy> {
        match &self.diagnosis {
            Some(diagnosis) if diagnosis.is_billing_stop() => Some(BlockedBy::Billing),
            Some(diagnosis) if diagnosis.waits_for_person => Some(BlockedBy::Person),
            _ => self.blocked_by.filter(|blocked_by| blocked_by.needs_person()),
        }
    }

    /// Whether this failure accounts for a cancelled run. A blocked one does so only in its own suite, as when a
    /// matrix fails fast.
    fn explains(&self, cancelled: &Self) -> bool {
        let is_sibling = self.suite != 0 && self.suite == cancelled.suite;
        self.outcome == Outcome::Failed
            && !self.is_ignored
            && self.gate_of.is_empty()
            && (self.blocked_by.is_none() || is_sibling)
    }
}
