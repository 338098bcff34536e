//! The random things that CI, reviewers and other people do.

use fastrand::Rng;

use crate::world::{
    Author, CHECKS, Commit, Flaw, LATE_JOB, Outcome, Place, Pr, Remark, Run, STATUS, State, Verdict, Words, World,
};

/// One of `choices`, each as likely as its weight.
pub(crate) fn weighted<T: Copy>(rng: &mut Rng, choices: &[(u32, T)]) -> T {
    let mut left = rng.u32(..choices.iter().map(|(weight, _)| weight).sum::<u32>());
    for &(weight, choice) in choices {
        match left.checked_sub(weight) {
            Some(rest) => left = rest,
            None => return choice,
        }
    }
    unreachable!("the draw is below the sum of the weights")
}

pub(crate) fn random_flaw(rng: &mut Rng) -> Flaw {
    use Flaw::*;
    let all = [
        Checks, SecondPage, OldChecks, Suites, Rules, Base, Comments, Reviews, Threads, Mergeable, Queue, Logs,
        Everything,
    ];
    all[rng.usize(..all.len())]
}

type Change = fn(&mut World, &mut Rng, usize);

impl World {
    pub(crate) fn open(&mut self, rng: &mut Rng, session: usize, parent: Option<usize>) -> usize {
        let number = self.prs.len();
        let repo = parent.map_or_else(|| rng.usize(..self.repos.len()), |parent| self.prs[parent].repo);
        self.prs.push(Pr { number, repo, parent, opened_at: self.now, ..Pr::default() });
        self.diaries.push(Vec::new());
        let name = self.repos[repo].name;
        self.happen(number, format_args!("opened in {name}, stacked on {parent:?}"));
        let commit = self.next_id();
        self.push(number, commit, Some(session));
        number
    }

    pub(crate) fn push(&mut self, number: usize, id: u64, pusher: Option<usize>) {
        self.dequeue(number);
        let pr = &mut self.prs[number];
        pr.head = Commit { id, pusher, runs: Vec::new(), awaited: (0..CHECKS.len()).collect() };
        (pr.conflicts, pr.is_behind, pr.updated_at) = (None, false, self.now);
        self.happen(number, format_args!("head is {id}, pushed by {pusher:?}"));
    }

    /// Starts the jobs that did not pass again, and returns the new runs.
    pub(crate) fn rerun(&mut self, number: usize) -> Vec<Run> {
        let bad: Vec<Run> = self.rerunnable(number).collect();
        bad.iter().map(|run| self.start(number, run.check)).collect()
    }

    pub(crate) fn rerunnable(&self, number: usize) -> impl Iterator<Item = Run> {
        let head = &self.prs[number].head;
        head.newest_runs().filter(|run| run.check != STATUS && !run.outcome.is_fine() && head.is_workflow_over())
    }

    fn start(&mut self, number: usize, check: usize) -> Run {
        let run = Run { id: self.next_id(), check, outcome: Outcome::Running, changed_at: self.now };
        let head = &mut self.prs[number].head;
        head.awaited.retain(|&awaited| awaited != check);
        head.runs.push(run);
        self.happen(number, format_args!("{} starts as run {}", CHECKS[check], run.id));
        run
    }

    /// Starts or ends one check. Returns whether there was any to.
    pub(crate) fn advance_checks(&mut self, rng: &mut Rng, number: usize) -> bool {
        let head = &self.prs[number].head;
        let running: Vec<usize> = (0..head.runs.len()).filter(|&i| head.runs[i].outcome == Outcome::Running).collect();
        if let Some(&check) = head.awaited.first().filter(|&&check| check < LATE_JOB || running.is_empty()) {
            self.start(number, check);
            return true;
        }
        let Some(index) = rng.choice(running) else { return false };
        let check = head.runs[index].check;
        let on_base = self.base_of(number).and_then(|base| base.newest(check)).map(|run| run.outcome);
        let failures = if on_base.is_some_and(|outcome| !outcome.is_fine()) { 400 } else { 7 };
        let rare = u32::from(check != STATUS);
        let outcome = weighted(
            rng,
            &[
                (170, Outcome::Passed),
                (failures + 60 * u32::from(index >= CHECKS.len()), Outcome::Failed),
                (6 * rare, Outcome::Skipped),
                (3 * rare, Outcome::Cancelled),
                (rare, Outcome::Unpaid),
            ],
        );
        let run = &mut self.prs[number].head.runs[index];
        (run.outcome, run.changed_at) = (outcome, self.now);
        self.happen(number, format_args!("{} ends: {outcome:?}", CHECKS[check]));
        true
    }

    /// One check of a repository's `main` starts or ends.
    pub(crate) fn advance_main(&mut self, rng: &mut Rng) {
        let (repo, check, id) = (rng.usize(..self.repos.len()), rng.usize(..2), self.next_id());
        let outcome = match self.repos[repo].main.newest(check).map(|run| run.outcome) {
            Some(Outcome::Running) => weighted(rng, &[(1, Outcome::Passed), (1, Outcome::Failed)]),
            Some(Outcome::Passed | Outcome::Failed) if rng.bool() => return,
            _ => Outcome::Running,
        };
        let runs = &mut self.repos[repo].main.runs;
        runs.retain(|run| run.check != check);
        runs.push(Run { id, check, outcome, changed_at: self.now });
        self.events += 1;
        for number in 1..self.prs.len() {
            if self.prs[number].repo == repo && self.prs[number].state != State::Merged {
                self.note(number, format_args!("on main, {} is {outcome:?}", CHECKS[check]));
            }
        }
    }

    /// Something that a person, a bot or GitHub does to an open PR.
    pub(crate) fn stir(&mut self, rng: &mut Rng, number: usize) {
        let changes: [(u32, Change); 11] = [
            (4, |world, _, number| {
                if !world.prs[number].is_busy {
                    let commit = world.next_id();
                    world.push(number, commit, None);
                }
            }),
            (5, |world, _, number| drop(world.rerun(number))),
            (2, |world, rng, number| {
                if world.prs[number].head.is_workflow_over() {
                    world.start(number, rng.usize(..STATUS));
                }
            }),
            (14, Self::remark),
            (5, Self::edit),
            (5, Self::settle),
            (5, Self::compute_mergeability),
            (1, |world, _, number| {
                world.prs[number].is_behind = true;
                world.happen(number, "falls behind");
            }),
            (6, Self::use_queue),
            (2, |world, _, number| world.end(number, State::Merged)),
            (1, |world, _, number| world.end(number, State::Closed)),
        ];
        weighted(rng, &changes)(self, rng, number);
    }

    pub(crate) fn compute_mergeability(&mut self, rng: &mut Rng, number: usize) {
        let conflicts = weighted(rng, &[(5, Some(false)), (1, Some(true)), (1, None)]);
        if std::mem::replace(&mut self.prs[number].conflicts, conflicts) != conflicts {
            self.happen(number, format_args!("conflicts: {conflicts:?}"));
        }
    }

    fn remark(&mut self, rng: &mut Rng, number: usize) {
        let author = Author::ALL[rng.usize(..Author::ALL.len())];
        let is_person = !matches!(author, Author::Bot | Author::TrustedBot);
        let verdicts = u32::from(is_person && author != Author::User);
        let thread = self.random_thread(rng, number).unwrap_or(0);
        let place = weighted(
            rng,
            &[
                (4, Place::Conversation),
                (2, Place::Thread(0)),
                (2, Place::Thread(thread)),
                (1, Place::Review(None)),
                (2 * verdicts, Place::Review(Some(Verdict::Approved))),
                (2 * verdicts, Place::Review(Some(Verdict::ChangesRequested))),
            ],
        );
        let words = match place {
            Place::Review(Some(Verdict::Approved)) => Words::Empty,
            Place::Review(_) => weighted(rng, &[(2, Words::Request), (1, Words::Empty)]),
            _ => weighted(
                rng,
                &[
                    (8, Words::Request),
                    (u32::from(is_person), Words::Thanks),
                    (3 * u32::from(author == Author::User && place == Place::Conversation), Words::Signed),
                ],
            ),
        };
        self.write(number, author, place, words);
    }

    pub(crate) fn random_thread(&self, rng: &mut Rng, number: usize) -> Option<u64> {
        let opens = |remark: &&Remark| remark.place == Place::Thread(remark.id) && !remark.is_settled;
        rng.choice(self.prs[number].remarks.iter().filter(opens).map(|remark| remark.id).collect::<Vec<_>>())
    }

    /// `Thread(0)` opens a thread.
    pub(crate) fn write(&mut self, number: usize, author: Author, place: Place, words: Words) -> Remark {
        let (id, now) = (self.next_id(), self.now);
        let place = if place == Place::Thread(0) { Place::Thread(id) } else { place };
        let remark = Remark { id, author, place, words, edits: 0, written_at: now, changed_at: now, is_settled: false };
        self.prs[number].remarks.push(remark);
        self.prs[number].updated_at = now;
        self.happen(number, format_args!("{author:?} writes {id}: {words:?} in {place:?}"));
        remark
    }

    fn edit(&mut self, rng: &mut Rng, number: usize) {
        let remark = rng.choice(&mut self.prs[number].remarks);
        let Some(remark) = remark.filter(|remark| remark.words == Words::Request) else { return };
        (remark.edits, remark.changed_at) = (remark.edits + 1, self.now);
        let id = remark.id;
        self.happen(number, format_args!("{id} is edited"));
    }

    /// Hides a comment, dismisses a verdict, or resolves a thread or opens it again.
    fn settle(&mut self, rng: &mut Rng, number: usize) {
        let remarks = &mut self.prs[number].remarks;
        let Some(&chosen) = rng.choice(remarks.iter()) else { return };
        let is_thread = matches!(chosen.place, Place::Thread(_));
        if chosen.place == Place::Review(None) || chosen.is_settled && !is_thread {
            return;
        }
        for remark in
            remarks.iter_mut().filter(|other| other.id == chosen.id || is_thread && other.place == chosen.place)
        {
            remark.is_settled = !chosen.is_settled;
        }
        self.happen(number, format_args!("{} in {:?} is settled: {}", chosen.id, chosen.place, !chosen.is_settled));
    }

    fn use_queue(&mut self, _: &mut Rng, number: usize) {
        if !self.dequeue(number) && self.prs[number].is_ready(self.repo_of(number)) {
            self.prs[number].is_queued = true;
            self.happen(number, "joins the merge queue");
        }
    }

    fn dequeue(&mut self, number: usize) -> bool {
        let was_queued = std::mem::take(&mut self.prs[number].is_queued);
        if was_queued {
            self.prs[number].removal = Some((self.next_id(), self.prs[number].head.id));
            self.happen(number, "is dropped by the merge queue");
        }
        was_queued
    }

    fn end(&mut self, number: usize, state: State) {
        if self.prs[number].is_busy || state == State::Merged && self.prs[number].parent.is_some() {
            return;
        }
        self.dequeue(number);
        let pr = &mut self.prs[number];
        (pr.state, pr.closings, pr.updated_at) = (state, pr.closings + 1, self.now);
        self.happen(number, format_args!("is {state:?}"));
        for child in 1..self.prs.len() {
            if state == State::Merged && self.prs[child].parent == Some(number) {
                (self.prs[child].parent, self.prs[child].updated_at) = (None, self.now);
                self.note(child, "its parent merged, and its base is now main");
            }
        }
    }

    pub(crate) fn reopen(&mut self, number: usize) {
        (self.prs[number].state, self.prs[number].updated_at) = (State::Open, self.now);
        self.happen(number, "is reopened");
    }
}
