//! What a PR needs, as its author would say if they could see everything.

use super::ci::{CauseId, CommitId, Task, Why};
use super::github::marker;
use super::{State, World, sha};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Need {
    Failure {
        commit: CommitId,
        cause: CauseId,
        attempt: u32,
    },
    Conflict(CommitId),
    /// The remark with this index wants a change or an answer.
    Request(usize),
    Restack,
    /// Only being behind stops auto-merge.
    Behind(CommitId),
    Dequeued(CommitId, CauseId),
    BrokeBase(CauseId),
    Stranded(CommitId),
    /// The person has only to merge it.
    Merge(CommitId),
    /// GitHub cannot be read, so the person should not trust the silence.
    Outage,
}

impl Need {
    pub(crate) fn cause(self) -> Option<CauseId> {
        match self {
            Self::Failure { cause, .. } | Self::Dequeued(_, cause) | Self::BrokeBase(cause) => Some(cause),
            _ => None,
        }
    }
}

impl World {
    pub(crate) fn needs(&self, index: usize) -> Vec<Need> {
        let (pr, mut needs) = (&self.prs[index], Vec::new());
        let requests = (0..pr.remarks.len()).filter(|&remark| pr.remarks[remark].is_waiting).map(Need::Request);
        match pr.state {
            State::Closed(_) => {}
            State::Merged(_) => {
                needs.extend(requests.chain(self.broken_by(index).map(Need::BrokeBase)));
                needs.extend(
                    pr.stranded.filter(|(_, is_rescued)| !is_rescued).map(|(commit, _)| Need::Stranded(commit)),
                );
            }
            State::Open if pr.landing.is_some() => needs.extend(requests),
            State::Open => {
                for job in &self.commits[pr.head].jobs {
                    needs.extend(job.causes.iter().map(|&cause| Need::Failure {
                        commit: pr.head,
                        cause,
                        attempt: job.attempt,
                    }));
                }
                needs.extend(requests.chain(pr.dropped_for.map(|cause| Need::Dequeued(pr.head, cause))));
                let is_unblocked = needs.is_empty() && self.meets_rules(index);
                let awaits_merge = self.is_ready(index) && pr.review_at.is_none() && !self.has_auto_merge(index);
                let others = [
                    (pr.conflicts, Need::Conflict(pr.head)),
                    (pr.needs_restack, Need::Restack),
                    (is_unblocked && self.is_behind(index), Need::Behind(pr.head)),
                    (awaits_merge, Need::Merge(pr.head)),
                    (self.is_down, Need::Outage),
                ];
                needs.extend(others.into_iter().filter_map(|(stands, need)| stands.then_some(need)));
            }
        }
        needs.sort_unstable();
        needs.dedup();
        needs
    }

    /// Whether merging it now would be no mistake.
    pub(crate) fn is_ready(&self, index: usize) -> bool {
        let pr = &self.prs[index];
        self.meets_rules(index)
            && !self.is_behind(index)
            && !pr.needs_restack
            && !pr.remarks.iter().any(|remark| remark.is_waiting)
            && (pr.parent, pr.landing, pr.bot_review) == (None, None, None)
            && (pr.queued_until, pr.dropped_for) == (None, None)
    }

    /// The bug that its merge brought to the base, once a check shows it and until it is mended.
    fn broken_by(&self, pr: usize) -> Option<CauseId> {
        let merge = &self.commits[self.prs[pr].merge_commit?];
        let bug = *merge.bugs.iter().find(|bug| !self.commits[merge.base].bugs.contains(bug))?;
        let stands = self.commits[*self.repo_of(pr).main.last()?].bugs.contains(&bug);
        (stands && merge.jobs.iter().any(|job| job.causes.contains(&bug))).then_some(bug)
    }

    /// Its merge commit, if a check has failed there for any reason.
    pub(crate) fn failed_merge(&self, pr: usize) -> Option<CommitId> {
        self.prs[pr].merge_commit.filter(|&commit| self.commits[commit].jobs.iter().any(|job| !job.causes.is_empty()))
    }

    pub(crate) fn why(&self, need: Need) -> Option<Why> {
        if let Need::Failure { cause, .. } = need { Some(self.causes[cause].why) } else { None }
    }

    /// Whether the PR's agent could do anything about it.
    pub(crate) fn is_for_agent(&self, pr: usize, need: Need) -> bool {
        let base = self.prs[pr].parent.map_or(self.tip(self.prs[pr].repo), |parent| self.prs[parent].head);
        match self.why(need) {
            Some(Why::Base) => need.cause().is_some_and(|bug| !self.commits[base].bugs.contains(&bug)),
            Some(Why::Person) => false,
            _ => !matches!(need, Need::Merge(_) | Need::Outage),
        }
    }

    /// Whether it is a failure that nobody can run again yet.
    pub(crate) fn awaits_ci(&self, pr: usize, need: Need) -> bool {
        self.why(need).is_some_and(Why::passes_on_rerun) && self.is_running(pr)
    }

    pub(crate) fn is_running(&self, pr: usize) -> bool {
        self.prs[pr].state == State::Open && self.commits[self.prs[pr].head].is_running()
    }

    /// Whether it is a failure with no output, which nobody can tell from one of the base's.
    pub(crate) fn is_silent(&self, need: Need) -> bool {
        need.cause()
            .is_some_and(|cause| self.causes[cause].task == Task::Preview && self.causes[cause].why != Why::Person)
    }

    /// Whether CI is testing this PR's way around a shared cause.
    pub(crate) fn is_testing_fix(&self, pr: usize, cause: CauseId) -> bool {
        self.is_running(pr) && self.commits[self.prs[pr].head].avoids == Some(cause)
    }

    /// Whether it will merge by itself if its checks pass.
    pub(crate) fn is_about_to_merge(&self, pr: usize) -> bool {
        self.is_running(pr)
            && self.has_auto_merge(pr)
            && !self.is_behind(pr)
            && self.review_decision(pr) == Some("approved")
    }

    /// Words of which any one would make an agent aware of the need.
    pub(crate) fn cues(&self, pr: usize, need: Need) -> Vec<String> {
        match need {
            Need::Failure { commit, cause, .. } => {
                let jobs = self.commits[commit].jobs.iter().filter(|job| job.causes.contains(&cause));
                jobs.map(|job| job.name.clone()).chain([marker(cause), "green again".to_owned()]).collect()
            }
            Need::Conflict(_) => vec!["conflicts".to_owned()],
            Need::Request(remark) => vec![Self::point(pr, remark)],
            Need::Restack => vec!["parent of".to_owned()],
            Need::Behind(_) => vec!["up to date".to_owned()],
            Need::Dequeued(..) => vec!["merge queue".to_owned()],
            Need::BrokeBase(cause) => {
                let commit = self.prs[pr].merge_commit.map(|commit| sha(commit)[..7].to_owned());
                commit.into_iter().chain([marker(cause)]).collect()
            }
            Need::Stranded(commit) => vec![sha(commit)[..7].to_owned()],
            Need::Merge(_) | Need::Outage => Vec::new(),
        }
    }

    /// Its name in the report.
    pub(crate) fn kind(&self, need: Need) -> &'static str {
        match need {
            Need::Failure { cause, .. } => match self.causes[cause].why {
                Why::Change => "failure: this change",
                Why::Base => "failure: the base",
                Why::Flake => "failure: a flaky test",
                Why::Runner => "failure: a lost runner",
                Why::Shared => "failure: something shared",
                Why::Person => "failure: not authorised",
            },
            Need::Conflict(_) => "conflict",
            Need::Request(_) => "request",
            Need::Restack => "restack",
            Need::Behind(_) => "behind, with auto-merge",
            Need::Dequeued(..) => "dropped by the queue",
            Need::BrokeBase(_) => "broke the base",
            Need::Stranded(_) => "pushed after the merge",
            Need::Merge(_) => "ready to merge",
            Need::Outage => "GitHub is down",
        }
    }
}
