//! Commits, their jobs, and why each job fails.

use super::{MINUTE, SECOND, Time, World};

pub(crate) type CauseId = usize;
pub(crate) type CommitId = usize;

/// Why a check fails.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Why {
    /// A bug in the PR.
    Change,
    /// A bug on the base.
    Base,
    /// A test that fails now and then.
    Flake,
    /// CI lost its machine.
    Runner,
    /// Something outside the repository, such as a package that is gone.
    Shared,
    /// The person has yet to authorise it.
    Person,
}

/// What a job does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Task {
    Lint,
    Unit,
    Browser,
    /// A commit status, which has no output.
    Preview,
    Gate,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Cause {
    pub(crate) why: Why,
    /// Every job with this task fails of a bug.
    pub(super) task: Task,
}

pub(super) struct Job {
    pub(super) name: String,
    pub(super) task: Task,
    pub(super) attempt: u32,
    /// `None` once it has ended.
    pub(super) ends_at: Option<Time>,
    pub(super) causes: Vec<CauseId>,
    /// When its log will be written, if that is late.
    pub(super) log_at: Option<Time>,
}

#[derive(Default)]
pub(super) struct Commit {
    pub(super) repo: usize,
    /// `None` on the base.
    pub(super) pr: Option<usize>,
    /// The commit of the base that it is up to date with.
    pub(super) base: CommitId,
    /// Its own, and those of the base when it was pushed.
    pub(super) bugs: Vec<CauseId>,
    /// The shared cause that it works around.
    pub(super) avoids: Option<CauseId>,
    pub(super) is_forced: bool,
    /// It ends its PR's conflict.
    pub(super) resolves: bool,
    pub(super) jobs: Vec<Job>,
    /// Its workflow run's id on GitHub.
    pub(super) run_id: u64,
}

impl Why {
    pub(crate) fn passes_on_rerun(self) -> bool {
        matches!(self, Self::Flake | Self::Runner)
    }
}

impl Commit {
    pub(super) fn is_running(&self) -> bool {
        self.jobs.iter().any(|job| job.ends_at.is_some())
    }

    pub(super) fn is_green(&self) -> bool {
        self.jobs.iter().all(|job| job.ends_at.is_none() && job.causes.is_empty())
    }
}

impl World {
    pub(super) fn new_cause(&mut self, why: Why) -> CauseId {
        let tasks: &[Task] = match why {
            Why::Change | Why::Base => &[Task::Lint, Task::Unit, Task::Unit, Task::Unit, Task::Browser, Task::Preview],
            Why::Flake | Why::Runner => &[Task::Browser],
            Why::Shared => &[Task::Unit, Task::Browser],
            Why::Person => &[Task::Preview],
        };
        self.causes.push(Cause { why, task: tasks[self.rng.usize(..tasks.len())] });
        self.causes.len() - 1
    }

    pub(super) fn job_names(&self, repo: usize) -> Vec<(String, Task)> {
        let shards = (1..=self.repos[repo].shards).map(|shard| (format!("unit ({shard})"), Task::Unit));
        let others = [("lint", Task::Lint), ("browser", Task::Browser), ("preview", Task::Preview)];
        others.into_iter().map(|(name, task)| (name.to_owned(), task)).chain(shards).collect()
    }

    pub(super) fn start_run(&mut self, commit: CommitId) {
        for (name, task) in self.job_names(self.commits[commit].repo) {
            let ends_at = Some(self.end_of(task));
            self.commits[commit].jobs.push(Job { name, task, attempt: 1, ends_at, causes: Vec::new(), log_at: None });
        }
        self.show_commit(commit);
    }

    fn end_of(&mut self, task: Task) -> Time {
        match task {
            Task::Lint | Task::Preview => self.in_minutes(1..2),
            Task::Unit | Task::Browser => self.in_minutes(2..8),
            Task::Gate => self.now + SECOND,
        }
    }

    pub(super) fn advance_run(&mut self, commit: CommitId) {
        let (now, mut has_changed) = (self.now, false);
        for index in 0..self.commits[commit].jobs.len() {
            let job = &mut self.commits[commit].jobs[index];
            has_changed |= job.log_at.take_if(|at| *at <= now).is_some();
            if job.ends_at.take_if(|at| *at <= now).is_some() {
                self.end_job(commit, index);
                has_changed = true;
            }
        }
        if has_changed {
            self.show_commit(commit);
        }
    }

    fn end_job(&mut self, id: CommitId, index: usize) {
        let (commit, task) = (&self.commits[id], self.commits[id].jobs[index].task);
        let (repo, pr) = (commit.repo, commit.pr);
        let shared = self.repos[repo].shared.map(|(cause, _)| cause).filter(|&cause| commit.avoids != Some(cause));
        let hits = |cause: &CauseId| self.causes[*cause].task == task;
        // A job that cannot install its packages gets no further.
        let mut causes: Vec<CauseId> = match shared.filter(hits) {
            Some(shared) => vec![shared],
            None => commit.bugs.iter().copied().filter(hits).collect(),
        };
        match task {
            _ if pr.is_none() => {}
            Task::Browser | Task::Unit if self.percent(1) => causes = vec![self.new_cause(Why::Runner)],
            Task::Browser if causes.is_empty() && self.percent(12) => {
                causes.push(self.repos[repo].flaky_tests[self.rng.usize(..2)]);
            }
            Task::Preview if self.commits[id].jobs[index].attempt == 1 && self.percent(3) => {
                causes = vec![self.new_cause(Why::Person)];
            }
            _ => {}
        }
        let log_at = (!causes.is_empty() && self.percent(2)).then_some(self.now + MINUTE / 2);
        if !causes.is_empty() {
            let why: Vec<_> = causes.iter().map(|&cause| (cause, self.causes[cause].why)).collect();
            let what = format!("{} fails at {}: {why:?}", self.commits[id].jobs[index].name, &super::sha(id)[..7]);
            match pr {
                Some(pr) => self.note(pr, what),
                None => self.open_prs(repo).into_iter().for_each(|pr| self.note(pr, format_args!("on main, {what}"))),
            }
        }
        let jobs = &mut self.commits[id].jobs;
        (jobs[index].causes, jobs[index].log_at) = (causes, log_at);
        let awaits_gate = self.repos[repo].has_gate && jobs.iter().all(|job| job.task != Task::Gate);
        if awaits_gate && jobs.iter().all(|job| job.ends_at.is_none() || job.task == Task::Preview) {
            let (attempt, ends_at) = (jobs.iter().map(|job| job.attempt).max().unwrap_or(1), Some(self.now + SECOND));
            jobs.push(Job {
                name: "all-green".to_owned(),
                task: Task::Gate,
                attempt,
                ends_at,
                causes: Vec::new(),
                log_at: None,
            });
        }
    }

    /// Runs the head's failed jobs again. GitHub refuses while the run goes on.
    pub(crate) fn rerun(&mut self, pr: usize) -> bool {
        let head = self.prs[pr].head;
        if self.commits[head].jobs.iter().any(|job| job.ends_at.is_some() && job.task != Task::Preview) {
            return false;
        }
        self.commits[head].jobs.retain(|job| job.task != Task::Gate);
        self.restart(head, |job| job.task != Task::Preview);
        true
    }

    pub(crate) fn authorise(&mut self, pr: usize) {
        self.note(pr, "the person authorises the preview");
        self.restart(self.prs[pr].head, |job| job.task == Task::Preview);
    }

    fn restart(&mut self, commit: CommitId, is_wanted: impl Fn(&Job) -> bool) {
        let attempt = self.commits[commit].jobs.iter().map(|job| job.attempt).max().unwrap_or(0) + 1;
        for index in 0..self.commits[commit].jobs.len() {
            let ends_at = Some(self.end_of(self.commits[commit].jobs[index].task));
            let job = &mut self.commits[commit].jobs[index];
            if is_wanted(job) && !job.causes.is_empty() {
                (job.attempt, job.ends_at, job.causes, job.log_at) = (attempt, ends_at, Vec::new(), None);
            }
        }
        self.show_commit(commit);
    }

    pub(crate) fn is_base_green(&self, pr: usize) -> bool {
        let pr = &self.prs[pr];
        pr.parent.map_or_else(|| self.is_main_green(pr.repo), |parent| self.commits[self.prs[parent].head].is_green())
    }

    /// Whether it has no bug, and its newest finished run shows that.
    pub(crate) fn is_main_green(&self, repo: usize) -> bool {
        let main = || self.repos[repo].main.iter().rev().map(|&commit| &self.commits[commit]);
        main().take(1).all(|tip| tip.bugs.is_empty())
            && main().find(|commit| !commit.is_running()).is_none_or(Commit::is_green)
    }
}
