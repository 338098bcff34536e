//! One cause, one fixer.

use pr_tracker_core::moves::Efforts;
use pr_tracker_core::pr::checks::Outcome::{Passed, Pending};
use pr_tracker_core::pr::sharing::{Member, Outline, Readiness, share};
use pr_tracker_core::pr::snapshot::State;

use crate::world::{World, failing, pr, run, text, wakes};

/// PRs #1 and up, each with its session.
struct Repo {
    prs: Vec<World>,
    readiness: Vec<Readiness>,
    stacks: Vec<u32>,
}

impl Repo {
    fn new(count: u32) -> Self {
        let numbered = |number| {
            let mut world = World::watching();
            world.github.pr = pr(number);
            world
        };
        let readiness = vec![Readiness::Reachable; count as usize];
        Self { prs: (1..=count).map(numbered).collect(), readiness, stacks: (1..=count).collect() }
    }

    fn failing(count: u32) -> Self {
        let mut repo = Self::new(count);
        (0..count as usize).for_each(|index| repo.fail(index));
        repo
    }

    fn fail(&mut self, index: usize) {
        self.prs[index].runs = vec![failing("test", 5, &["a"])];
    }

    fn refresh(&mut self) {
        let member = |(index, world): (usize, &mut World)| {
            let snapshot = world.fetch();
            let told = world.follower.told_to_fix(&snapshot, &world.queue);
            let mut efforts = Efforts::default();
            world.follower.add_efforts(&snapshot, &mut efforts);
            let (stack, readiness) = (self.stacks[index], self.readiness[index]);
            Member { snapshot, stack, readiness, told, advisory: efforts.advisory, is_stalled: false }
        };
        let mut members: Vec<Member> = self.prs.iter_mut().enumerate().map(member).collect();
        share(&mut members, self.prs[0].now);
        self.prs.iter_mut().zip(members).for_each(|(world, member)| world.tell(member.snapshot));
    }

    /// Refreshes and delivers. Gives each session's wake, or an empty line.
    fn wakes(&mut self) -> Vec<String> {
        self.refresh();
        let wake = |world: &mut World| world.queue.drain(..).filter(wakes).map(|event| event.detail).collect();
        self.prs.iter_mut().map(wake).collect()
    }

    fn woken(&mut self) -> Vec<usize> {
        (1..).zip(self.wakes()).filter(|(_, wake)| !wake.is_empty()).map(|(number, _)| number).collect()
    }

    fn wait(&mut self, minutes: u64) {
        self.prs.iter_mut().for_each(|world| world.wait(minutes));
    }
}

#[test]
fn two_prs_only_mention_each_other() {
    let wakes = Repo::failing(2).wakes();
    assert!(wakes[0].ends_with("the same causes fail on #2") && wakes[1].ends_with("fail on #1"), "{wakes:?}");
}

#[test]
fn the_fixer_is_the_session_most_likely_to_act_and_knows_who_waits() {
    let mut repo = Repo::failing(4);
    repo.readiness = vec![Readiness::Unfollowed, Readiness::Live, Readiness::Reachable, Readiness::Unreachable];
    repo.refresh();
    assert!(repo.prs[1].queue[0].detail.contains("the session of #3 is fixing"));
    let wakes = repo.wakes();
    assert_eq!(wakes.iter().filter(|wake| !wake.is_empty()).count(), 1);
    assert!(wakes[2].contains("#1, #2, #4") && wakes[2].contains("outside this change"), "{wakes:?}");
}

#[test]
fn a_session_that_was_woken_is_the_fixer_and_an_unheard_wake_is_demoted() {
    let mut repo = Repo::new(3);
    repo.fail(2);
    assert_eq!(repo.woken(), [3]);
    repo.fail(0);
    repo.refresh();
    assert!(wakes(&repo.prs[0].queue[0]));
    repo.fail(1);
    repo.refresh();
    assert!(repo.prs[2].queue[0].detail.contains("#1, #2, whose sessions wait"));
    assert_eq!(repo.woken(), [0; 0]);
}

#[test]
fn a_pr_with_a_further_cause_is_woken_anyway_and_so_is_the_fixer() {
    let mut repo = Repo::failing(3);
    repo.prs[2].runs = vec![failing("test", 5, &["a", "b"])];
    assert_eq!(repo.woken(), [3]);
}

#[test]
fn a_stacks_own_prs_are_no_evidence() {
    let mut repo = Repo::failing(3);
    repo.stacks = vec![1, 1, 1];
    assert_eq!(repo.woken(), [1, 2, 3]);
}

#[test]
fn the_others_are_woken_with_what_happened() {
    type Change = fn(&mut Repo);
    let changes: [(Change, &str); 5] = [
        (|repo| repo.prs[0].runs = vec![run("test", 6, Passed)], "now passes that check"),
        (|repo| repo.prs[0].github.pull.state = State::Merged, "has merged"),
        (|repo| repo.prs[0].github.pull.state = State::Closed, "was closed"),
        (|repo| repo.readiness[0] = Readiness::Unfollowed, "untracked"),
        (|repo| repo.wait(15), "has pushed no fix in 15 minutes"),
    ];
    for (change, said) in changes {
        let mut repo = Repo::failing(3);
        assert_eq!([repo.woken(), repo.woken()].concat(), [1]);
        change(&mut repo);
        let wakes = repo.wakes();
        assert!(wakes[1..].iter().all(|wake| wake.contains("#1, which") && wake.contains(said)), "{wakes:?}");
        assert_eq!(repo.woken(), [0; 0]);
    }
}

#[test]
fn a_fixer_that_pushes_has_an_hour_which_a_later_pr_does_not_start_again() {
    let mut repo = Repo::new(4);
    (0..3).for_each(|index| repo.fail(index));
    assert_eq!(repo.woken(), [1]);
    repo.prs[0].push('b');
    repo.prs[0].runs = vec![run("test", 6, Pending)];
    repo.refresh();
    repo.wait(40);
    repo.fail(3);
    assert_eq!(repo.woken(), [0; 0]);
    repo.fail(0);
    assert_eq!(repo.woken(), [1]);
    repo.wait(20);
    assert_eq!(repo.woken(), [2, 3, 4]);
}

#[test]
fn nobody_waits_for_a_session_to_which_the_failure_is_advisory() {
    let mut repo = Repo::new(3);
    repo.prs[0].required = vec![text("build")];
    for (digit, woken) in [('b', &[1][..]), ('c', &[1]), ('d', &[])] {
        repo.prs[0].push(digit);
        repo.fail(0);
        assert_eq!(repo.woken(), woken);
    }
    (1..3).for_each(|index| repo.fail(index));
    assert_eq!(repo.woken(), [2]);
}

#[test]
fn the_fixer_too_watches_the_base() {
    let mut repo = Repo::failing(3);
    repo.refresh();
    assert!(repo.prs.iter().all(|world| world.known.as_ref().unwrap().checks.depends_on_base()));
}

#[test]
fn those_that_still_fail_are_woken_again_when_the_fix_merges() {
    let mut repo = Repo::failing(3);
    assert_eq!(repo.woken(), [1]);
    repo.prs[0].runs = vec![run("test", 6, Passed)];
    assert_eq!([repo.woken(), repo.woken()].concat(), [2, 3]);
    repo.prs[2].runs = vec![run("test", 6, Passed)];
    assert!(Outline::of(repo.prs[1].known.as_ref().unwrap()).unwrap().waits_for(1));
    repo.prs[0].github.pull.state = State::Merged;
    repo.refresh();
    let wakes = repo.wakes();
    assert!(wakes[1].ends_with("has merged: bring this branch up to date") && wakes[2].is_empty(), "{wakes:?}");
    assert_eq!(repo.woken(), [0; 0]);
}
