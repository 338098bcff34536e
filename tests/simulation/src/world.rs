//! What is true: why each check failed, what each comment wants, and what each PR needs.
//!
//! Nothing here knows the product. It sees only what `github.rs` shows of this.

mod ci;
mod github;
mod merging;
mod needs;
mod reviews;

use std::fmt::Display;
use std::ops::Range;

use fastrand::Rng;
use pr_tracker_rig::Sim;

pub(crate) use self::ci::Why;
use self::ci::{Cause, CauseId, Commit, CommitId};
pub(crate) use self::github::{EPOCH, sha};
pub(crate) use self::needs::Need;
use self::reviews::Remark;
pub(crate) use self::reviews::{POISON, Place};

/// Milliseconds since the world began.
pub(crate) type Time = u64;
pub(crate) const SECOND: Time = 1000;
pub(crate) const MINUTE: Time = 60 * SECOND;
/// The world moves in steps of this length.
pub(crate) const TICK: Time = 10 * SECOND;

/// How a repository's PRs get merged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Policy {
    /// Nothing is required, and the person merges.
    Unprotected,
    /// Checks and a review are required, and the person adds it to the merge queue.
    Queue,
    /// Checks and a review are required, the branch must be up to date, and auto-merge is on.
    AutoMerge,
}

pub(crate) struct Repo {
    pub(crate) name: &'static str,
    policy: Policy,
    /// How many jobs run the unit tests.
    shards: usize,
    /// A last job reports whether the others passed, and is required in their place.
    has_gate: bool,
    /// Oldest first.
    main: Vec<CommitId>,
    flaky_tests: Vec<CauseId>,
    /// Something outside the repository that fails every run, and when it mends itself.
    shared: Option<(CauseId, Time)>,
    /// When a colleague mends the base.
    mended_at: Option<Time>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum State {
    #[default]
    Open,
    Merged(Time),
    Closed(Time),
}

#[derive(Default)]
pub(crate) struct Pr {
    pub(crate) repo: usize,
    pub(crate) state: State,
    pub(crate) head: CommitId,
    /// A push that GitHub does not show yet, and when it will.
    landing: Option<(CommitId, Time)>,
    /// A commit that came too late for the merge, and whether it has been moved to a new PR.
    stranded: Option<(CommitId, bool)>,
    pub(crate) parent: Option<usize>,
    needs_restack: bool,
    conflicts: bool,
    /// When the merge queue will have tested it.
    queued_until: Option<Time>,
    /// Why the queue dropped this head.
    dropped_for: Option<CauseId>,
    merge_commit: Option<CommitId>,
    remarks: Vec<Remark>,
    /// When the reviewer looks next. `None` once they are content.
    review_at: Option<Time>,
    /// The review bot's placeholder, and when it is filled in.
    bot_review: Option<(usize, Time)>,
    /// What happened to it, for the report of a fault.
    pub(crate) diary: Vec<String>,
}

pub(crate) struct World {
    pub(crate) now: Time,
    pub(crate) rng: Rng,
    pub(crate) repos: Vec<Repo>,
    /// By index, which is one less than the number.
    pub(crate) prs: Vec<Pr>,
    pub(crate) causes: Vec<Cause>,
    commits: Vec<Commit>,
    /// When GitHub's last outage ended, or will.
    pub(crate) outage_ends_at: Option<Time>,
    is_down: bool,
    pub(crate) github: Sim,
}

impl World {
    pub(crate) fn new(seed: u64) -> Self {
        let (repos, prs, causes, commits) = Default::default();
        let (rng, github) = (Rng::with_seed(seed), Sim::start());
        let mut world = Self { now: 0, rng, repos, prs, causes, commits, outage_ends_at: None, is_down: false, github };
        world.show_time();
        let policies = [Policy::Unprotected, Policy::Queue, Policy::AutoMerge];
        for (repo, name) in ["acme/web", "acme/api"].into_iter().enumerate() {
            world.repos.push(Repo {
                name,
                policy: policies[((seed % 3) as usize + repo) % 3],
                shards: [1, 3, 8][world.rng.usize(..3)],
                has_gate: world.rng.bool(),
                main: Vec::new(),
                flaky_tests: Vec::new(),
                shared: None,
                mended_at: None,
            });
            world.repos[repo].flaky_tests = vec![world.new_cause(Why::Flake), world.new_cause(Why::Flake)];
            world.push_to_main(repo, Vec::new());
        }
        world
    }

    /// Lets CI, colleagues, reviewers and GitHub do what is due.
    pub(crate) fn advance(&mut self) {
        self.show_time();
        self.change_weather();
        (0..self.repos.len()).for_each(|repo| self.advance_main(repo));
        (0..self.commits.len()).for_each(|commit| self.advance_run(commit));
        for pr in 0..self.prs.len() {
            self.advance_merging(pr);
            self.advance_review(pr);
        }
    }

    fn change_weather(&mut self) {
        if !self.is_down && self.about_every(150 * MINUTE) {
            self.outage_ends_at =
                Some(if self.rng.u32(..4) == 0 { self.in_minutes(12..20) } else { self.in_minutes(0..3) });
        }
        let is_down = self.outage_ends_at.is_some_and(|end| self.now < end);
        if std::mem::replace(&mut self.is_down, is_down) != is_down {
            self.show_weather();
            (0..self.prs.len()).for_each(|pr| self.note(pr, if is_down { "GitHub is down" } else { "GitHub is back" }));
        }
    }

    pub(crate) fn percent(&mut self, chance: u32) -> bool {
        self.rng.u32(..100) < chance
    }

    /// Asked at each tick, it is true once in that time on average.
    pub(crate) fn about_every(&mut self, time: Time) -> bool {
        self.rng.u64(..time) < TICK
    }

    pub(crate) fn in_minutes(&mut self, minutes: Range<u64>) -> Time {
        self.now + self.rng.u64(minutes.start * MINUTE..minutes.end * MINUTE)
    }

    pub(crate) fn repo_of(&self, pr: usize) -> &Repo {
        &self.repos[self.prs[pr].repo]
    }

    pub(crate) fn url(&self, pr: usize) -> String {
        format!("https://github.com/{}/pull/{}", self.repo_of(pr).name, pr + 1)
    }

    pub(crate) fn open_prs(&self, repo: usize) -> Vec<usize> {
        (0..self.prs.len()).filter(|&pr| self.prs[pr].repo == repo && self.prs[pr].state == State::Open).collect()
    }

    pub(crate) fn note(&mut self, pr: usize, what: impl Display) {
        self.prs[pr].diary.push(format!("{:>4}:{:02}  {what}", self.now / MINUTE, self.now / SECOND % 60));
    }

    /// Notes a change to a PR, and shows it on GitHub.
    fn changed(&mut self, pr: usize, what: impl Display) {
        self.note(pr, what);
        self.show_pr(pr);
    }
}
