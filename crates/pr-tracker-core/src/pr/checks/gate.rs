//! Gates: jobs that only report whether the other jobs of their workflow run passed.

use super::{Check, Checks, Outcome, Progress};

impl Checks {
    /// Whether a required check that has not started may be `run`'s gate. A gate is not listed until its jobs have ended.
    pub(crate) fn may_be_gated(&self, run: &Check) -> bool {
        run.progress != Progress::Ended && !self.missing.is_empty()
    }

    /// Whether some checks are required, and all of those have reported and are no bar to merging.
    pub(crate) fn required_pass(&self) -> bool {
        let mut required = self.runs.iter().filter(|run| run.required).peekable();
        required.peek().is_some() && required.all(|run| run.outcome.is_ok()) && self.missing.is_empty()
    }

    /// Marks each gate with its jobs, gives it their state, and makes them required if it is.
    pub(super) fn judge_gates(&mut self) {
        let gates: Vec<(usize, Vec<usize>)> = (0..self.runs.len())
            .map(|index| (index, self.jobs_of(&self.runs[index])))
            .filter(|(_, jobs)| !jobs.is_empty())
            .collect();
        self.runs.iter_mut().for_each(|run| run.gate_of.clear());
        for (gate, jobs) in &gates {
            // Of two gates, neither explains the other.
            let jobs: Vec<usize> = jobs.iter().copied().filter(|job| gates.iter().all(|(g, _)| g != job)).collect();
            let failed = || jobs.iter().map(|&job| &self.runs[job]).filter(|job| job.outcome == Outcome::Failed);
            let is_ignored = failed().next().is_some() && failed().all(|job| job.is_ignored);
            let is_blocked = failed().all(|job| job.is_ignored || job.blocked_by.is_some());
            let block = failed().find(|job| job.is_blocked()).or_else(|| failed().find(|job| !job.is_ignored));
            let blocked_by = block.and_then(|job| job.blocked_by).filter(|_| is_blocked);
            let names = jobs.iter().map(|&job| self.runs[job].name.clone()).collect();
            let run = &mut self.runs[*gate];
            if !jobs.is_empty() {
                (run.gate_of, run.blocked_by, run.presumed_at) = (names, blocked_by, None);
                run.is_ignored |= is_ignored;
                run.base_checks.clear();
            }
            let is_required = run.required;
            jobs.iter().for_each(|&job| self.runs[job].required |= is_required);
        }
    }

    /// The positions of the jobs that ended badly before `gate` did, if its output only names jobs and their results.
    fn jobs_of(&self, gate: &Check) -> Vec<usize> {
        let Some(log) = gate.log.as_ref().filter(|_| gate.outcome == Outcome::Failed) else { return Vec::new() };
        let siblings =
            || self.runs.iter().enumerate().filter(|(_, job)| job.suite == gate.suite && job.run != gate.run);
        if !log.only_names(&siblings().map(|(_, job)| job.job.as_str()).collect::<Vec<_>>()) {
            return Vec::new();
        }
        let failed_first = |job: &Check| {
            job.outcome.ended_badly() && job.changed_at.zip(gate.changed_at).is_none_or(|(job, gate)| job <= gate)
        };
        siblings().filter(|(_, job)| failed_first(job)).map(|(index, _)| index).collect()
    }
}
