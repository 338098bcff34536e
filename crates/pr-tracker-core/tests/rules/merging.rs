use std::time::Duration;

use pr_tracker_core::diff::Push;
use pr_tracker_core::event::EventKind::{
    ChecksFailed, ChecksPassed, Closed, Conflict, Dequeued, MergeState, Merged, Pushed, Reopened,
};
use pr_tracker_core::pr::checks::Outcome::{Failed, Passed};
use pr_tracker_core::pr::merge::Removal;
use pr_tracker_core::pr::snapshot::State;

use crate::world::{NOTHING, World, run, text};

#[test]
fn unknown_neither_raises_nor_clears_a_conflict() {
    let mut world = World::watching();
    for (conflicts, heard) in
        [(None, 0), (Some(true), 1), (None, 0), (Some(true), 0), (Some(false), 0), (Some(true), 1)]
    {
        world.github.conflicts = conflicts;
        assert_eq!(world.hear(), vec![Conflict; heard]);
    }
}

#[test]
fn a_merge_withdraws_all_else() {
    let mut world = World::watching();
    (world.runs, world.github.conflicts) = (vec![run("test", 1, Failed)], Some(true));
    world.read();
    world.github.pull.state = State::Merged;
    assert_eq!(world.hear(), [Merged]);
}

#[test]
fn a_reopening_does_not_tell_everything_again() {
    let mut world = World::watching();
    assert_eq!(world.hear_of(&[("test", 1, Failed)]), [ChecksFailed]);
    for (state, kind) in [(State::Closed, Closed), (State::Open, Reopened)] {
        world.github.pull.state = state;
        assert_eq!(world.hear(), [kind]);
    }
}

#[test]
fn a_close_that_was_never_heard_needs_no_reopening() {
    let mut world = World::watching();
    world.github.pull.state = State::Closed;
    world.read();
    world.github.pull.state = State::Open;
    assert_eq!(world.hear(), NOTHING);
}

#[test]
fn a_push_of_the_sessions_excuses_one_new_head_and_not_for_long() {
    let mut world = World::watching();
    world.follower.pushed_at = Some(world.now);
    world.push('b');
    assert_eq!(world.hear(), NOTHING);
    world.push('c');
    assert_eq!(world.hear(), [Pushed]);

    world.follower.pushed_at = Some(world.now);
    world.now = world.now + Duration::from_mins(5);
    world.read();
    world.push('d');
    assert_eq!(world.hear(), [Pushed]);
}

#[test]
fn leaving_the_queue_is_news_unless_it_is_to_merge() {
    let mut world = World::watching();
    let head_sha = world.github.pull.head_sha.clone();
    for (id, reason, heard) in
        [("1", "failed_checks", 1), ("1", "failed_checks", 0), ("2", "failed_checks", 1), ("3", "merged", 0)]
    {
        world.github.dequeued =
            Some(Removal { id: id.into(), reason: text(reason), head_sha: head_sha.clone(), ..Removal::default() });
        assert_eq!(world.hear(), vec![Dequeued; heard]);
    }
}

#[test]
fn a_push_that_was_read_before_its_hook_excuses_no_later_removal() {
    let mut world = World::watching();
    world.push('b');
    world.deliver();
    world.follower.pushed(Push::all_in("aaaaaaa..bbbbbbb  topic -> topic").pop(), world.now);
    assert_eq!(world.hear(), NOTHING);
    let head_sha = world.github.pull.head_sha.clone();
    world.github.dequeued =
        Some(Removal { id: "1".into(), reason: text("failed_checks"), head_sha, ..Removal::default() });
    assert_eq!(world.hear(), [Dequeued]);
}

#[test]
fn ready_needs_green_and_a_clean_state() {
    let mut world = World::watching();
    world.github.merge_state = Some("CLEAN".into());
    assert_eq!(world.hear(), NOTHING);
    world.github.pull.draft = true;
    assert_eq!(world.hear_of(&[("test", 1, Passed)]), [ChecksPassed]);
    world.github.pull.draft = false;
    assert_eq!([world.hear(), world.hear()].concat(), [MergeState]);
}
