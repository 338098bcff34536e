//! Pushes, the base, conflicts, stacks, the merge queue and merges.

use super::ci::{CauseId, Commit, CommitId, Why};
use super::{MINUTE, Need, Policy, Pr, SECOND, State, World, sha};

impl World {
    pub(crate) fn open(&mut self, repo: usize) -> usize {
        let parent = self.rng.choice(self.open_prs(repo)).filter(|_| self.percent(12));
        let (pr, review_at) = (self.prs.len(), Some(self.in_minutes(5..30)));
        self.prs.push(Pr { repo, parent, review_at, ..Pr::default() });
        let bugs = Vec::from_iter(self.percent(45).then(|| self.new_cause(Why::Change)));
        self.prs[pr].head = self.commit_on(pr, bugs, None);
        self.changed(pr, format!("opened in {:?}, parent {:?}", self.repos[repo].policy, parent.map(|pr| pr + 1)));
        self.start_run(self.prs[pr].head);
        self.start_bot_review(pr);
        pr
    }

    /// CI tests a PR's commit merged with the base as it is at the push.
    fn commit_on(&mut self, pr: usize, mut bugs: Vec<CauseId>, avoids: Option<CauseId>) -> CommitId {
        let (repo, base) = (self.prs[pr].repo, self.tip(self.prs[pr].repo));
        let below = self.prs[pr].parent.map_or(base, |parent| self.prs[parent].head);
        bugs.extend(self.commits[below].bugs.iter().filter(|&&bug| self.causes[bug].why == Why::Base));
        self.commits.push(Commit { repo, pr: Some(pr), base, bugs, avoids, ..Commit::default() });
        self.commits.len() - 1
    }

    pub(super) fn tip(&self, repo: usize) -> CommitId {
        *self.repos[repo].main.last().expect("a repository begins with a commit")
    }

    /// An agent pushes its attempt at `needs`. Returns the commit, and whether it was forced.
    pub(crate) fn push(&mut self, pr: usize, needs: &[Need]) -> (CommitId, bool) {
        let head = &self.commits[self.prs[pr].head];
        let (mut bugs, mut avoids) = (head.bugs.clone(), head.avoids);
        bugs.retain(|&bug| self.causes[bug].why == Why::Change);
        for cause in needs.iter().filter_map(|need| need.cause()) {
            let why = self.causes[cause].why;
            match why {
                Why::Change if self.percent(80) => bugs.retain(|&bug| bug != cause),
                Why::Shared => avoids = Some(cause),
                _ => {}
            }
        }
        bugs.extend(self.percent(12).then(|| self.new_cause(Why::Change)));
        let commit = self.commit_on(pr, bugs, avoids);
        let resolves = needs.iter().any(|need| matches!(need, Need::Conflict(_))) && self.percent(75);
        let is_forced = needs.contains(&Need::Restack);
        (self.commits[commit].is_forced, self.commits[commit].resolves) = (is_forced, resolves);
        let lag = if self.percent(25) { self.rng.u64(..40 * SECOND) } else { 0 };
        self.prs[pr].landing = Some((commit, self.now + lag));
        self.note(pr, format_args!("its agent pushes {}", &sha(commit)[..7]));
        self.land(pr);
        (commit, is_forced)
    }

    fn land(&mut self, index: usize) {
        let (now, pr) = (self.now, &mut self.prs[index]);
        let Some((commit, _)) = pr.landing.take_if(|(_, at)| *at <= now) else { return };
        match pr.state {
            State::Open => {
                pr.conflicts &= !self.commits[commit].resolves;
                pr.needs_restack &= !self.commits[commit].is_forced;
                (pr.head, pr.queued_until, pr.dropped_for) = (commit, None, None);
                self.show_push(index, commit);
                self.changed(index, "GitHub shows the push");
                self.start_run(commit);
                if self.commits[commit].is_forced {
                    self.children(index).into_iter().for_each(|child| self.unsettle(child, Some(index)));
                }
            }
            State::Merged(_) => {
                pr.stranded = Some((commit, false));
                self.changed(index, "the push came after the merge");
            }
            State::Closed(_) => {}
        }
    }

    fn children(&self, parent: usize) -> Vec<usize> {
        self.open_prs(self.prs[parent].repo).into_iter().filter(|&pr| self.prs[pr].parent == Some(parent)).collect()
    }

    fn unsettle(&mut self, child: usize, parent: Option<usize>) {
        (self.prs[child].parent, self.prs[child].needs_restack) = (parent, true);
        self.changed(child, "its parent has merged or was force-pushed");
    }

    pub(super) fn advance_main(&mut self, repo: usize) {
        let now = self.now;
        if self.repos[repo].shared.is_none() && self.about_every(200 * MINUTE) {
            self.repos[repo].shared = Some((self.new_cause(Why::Shared), self.in_minutes(30..70)));
        }
        if self.repos[repo].mended_at.is_some_and(|at| at <= now) {
            self.mend_base(repo);
        } else if self.repos[repo].shared.take_if(|(_, until)| *until <= now).is_some() || self.about_every(40 * MINUTE)
        {
            let bugs = self.bugs_after_change(repo, 30);
            self.push_to_main(repo, bugs);
        }
    }

    pub(crate) fn mend_base(&mut self, repo: usize) {
        if self.repos[repo].mended_at.take().is_some() {
            self.push_to_main(repo, Vec::new());
        }
    }

    /// The base's bugs after a change that adds one with this chance.
    fn bugs_after_change(&mut self, repo: usize, percent: u32) -> Vec<CauseId> {
        let mut bugs = self.commits[self.tip(repo)].bugs.clone();
        if bugs.is_empty() && self.percent(percent) {
            bugs.push(self.new_cause(Why::Base));
            self.repos[repo].mended_at = Some(self.in_minutes(20..60));
        }
        bugs
    }

    pub(super) fn push_to_main(&mut self, repo: usize, bugs: Vec<CauseId>) {
        let commit = self.commit_on_main(repo, bugs);
        self.show_main(commit);
        self.base_moved(commit);
    }

    fn commit_on_main(&mut self, repo: usize, bugs: Vec<CauseId>) -> CommitId {
        let base = self.repos[repo].main.last().copied().unwrap_or_default();
        self.commits.push(Commit { repo, base, bugs, ..Commit::default() });
        self.repos[repo].main.push(self.commits.len() - 1);
        self.commits.len() - 1
    }

    fn base_moved(&mut self, commit: CommitId) {
        self.start_run(commit);
        for pr in self.open_prs(self.commits[commit].repo) {
            let can_conflict = self.prs[pr].parent.is_none() && self.prs[pr].queued_until.is_none();
            self.prs[pr].conflicts |= can_conflict && self.percent(5);
            let (bugs, conflicts) = (self.commits[commit].bugs.clone(), self.prs[pr].conflicts);
            self.changed(pr, format_args!("main moves to {}, bugs {bugs:?}, conflict: {conflicts}", &sha(commit)[..7]));
        }
    }

    pub(super) fn is_behind(&self, pr: usize) -> bool {
        self.has_auto_merge(pr) && self.commits[self.prs[pr].head].base != self.tip(self.prs[pr].repo)
    }

    pub(super) fn has_auto_merge(&self, pr: usize) -> bool {
        self.repo_of(pr).policy == Policy::AutoMerge && self.prs[pr].parent.is_none() && !self.prs[pr].needs_restack
    }

    /// Whether the base's rules are met, apart from being up to date.
    pub(super) fn meets_rules(&self, index: usize) -> bool {
        let pr = &self.prs[index];
        pr.state == State::Open
            && !pr.conflicts
            && self.commits[pr.head].is_green()
            && self.review_decision(index).is_none_or(|decision| decision == "approved")
    }

    pub(super) fn advance_merging(&mut self, pr: usize) {
        self.land(pr);
        let now = self.now;
        if self.prs[pr].queued_until.take_if(|until| *until <= now).is_some() {
            if self.percent(30) { self.drop_from_queue(pr) } else { self.merge(pr) }
        } else if self.has_auto_merge(pr) && self.meets_rules(pr) && !self.is_behind(pr) {
            self.merge(pr);
        } else if self.prs[pr].state == State::Open && self.about_every(900 * MINUTE) && self.children(pr).is_empty() {
            (self.prs[pr].state, self.prs[pr].queued_until) = (State::Closed(now), None);
            self.changed(pr, "closed");
        }
    }

    /// Merges it, or adds it to the queue.
    pub(crate) fn submit(&mut self, pr: usize) {
        if self.repo_of(pr).policy != Policy::Queue {
            return self.merge(pr);
        }
        (self.prs[pr].queued_until, self.prs[pr].dropped_for) = (Some(self.in_minutes(4..9)), None);
        self.changed(pr, "added to the merge queue");
    }

    fn drop_from_queue(&mut self, pr: usize) {
        let cause = if self.rng.bool() { self.repo_of(pr).flaky_tests[0] } else { self.new_cause(Why::Change) };
        self.prs[pr].dropped_for = Some(cause);
        self.show_removal(pr, cause);
        self.changed(pr, format!("the queue drops it: {:?}", self.causes[cause].why));
    }

    fn merge(&mut self, pr: usize) {
        let (repo, avoids) = (self.prs[pr].repo, self.commits[self.prs[pr].head].avoids);
        self.repos[repo].shared.take_if(|(cause, _)| avoids == Some(*cause));
        let bugs = self.bugs_after_change(repo, 12);
        let commit = self.commit_on_main(repo, bugs);
        (self.prs[pr].state, self.prs[pr].merge_commit) = (State::Merged(self.now), Some(commit));
        self.changed(pr, format_args!("merged as {}, bugs {:?}", &sha(commit)[..7], self.commits[commit].bugs.clone()));
        self.children(pr).into_iter().for_each(|child| self.unsettle(child, None));
        self.base_moved(commit);
    }

    /// The commit that missed the merge goes into a new PR, which is not played.
    pub(crate) fn rescue(&mut self, pr: usize) {
        self.prs[pr].stranded.iter_mut().for_each(|(_, is_rescued)| *is_rescued = true);
    }
}
