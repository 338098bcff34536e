//! What a stack's child hears of its parent.

use pr_tracker_core::event::EventKind::ChecksPassed;
use pr_tracker_core::pr::checks::Check;
use pr_tracker_core::pr::checks::Outcome::Passed;
use pr_tracker_core::pr::snapshot::{Pull, Snapshot, State};
use pr_tracker_core::pr::stack::{ForcePush, StackBase};

use crate::world::{NOTHING, START, World, pr, run, text};

const NONE: [&str; 0] = [];

fn child() -> World {
    let mut world = World::watching();
    world.github.pull.base_ref = text("lower");
    world.deliver();
    world
}

fn parent(state: State) -> Snapshot {
    Snapshot::new(pr(6), Pull { state, head_ref: text("lower"), head_sha: "d".repeat(40), ..Pull::default() })
}

fn forced() -> ForcePush {
    ForcePush { from: "c".repeat(40), to: "d".repeat(40), at: START }
}

fn after(world: &mut World, parent: &Snapshot) -> Vec<String> {
    world.known.as_mut().unwrap().note_parent(parent, world.now);
    world.wakes()
}

#[test]
fn a_merged_parent_gives_its_last_commit() {
    assert!(after(&mut child(), &parent(State::Merged))[0].contains(&format!("--onto NEW_BASE {}", "d".repeat(40))));
}

#[test]
fn githubs_own_stack_is_synced_though_it_has_moved_the_head() {
    let (mut world, mut parent) = (child(), parent(State::Merged));
    parent.stack_base = Some(StackBase { is_native: true, ..StackBase::default() });
    world.push('b');
    assert!(after(&mut world, &parent)[0].contains("gh stack sync"));
}

#[test]
fn a_closed_parent_wakes_unless_it_is_reopened_first() {
    assert!(after(&mut child(), &parent(State::Closed))[0].contains("closed without merging"));
    let mut world = child();
    world.known.as_mut().unwrap().note_parent(&parent(State::Closed), world.now);
    world.read();
    assert_eq!(after(&mut world, &parent(State::Open)), NONE);
}

#[test]
fn a_forced_parent_wakes_unless_the_child_was_restacked_with_it() {
    let parent = Snapshot { force_push: Some(forced()), ..parent(State::Open) };
    assert!(after(&mut child(), &parent)[0].contains(&"c".repeat(40)));
    let mut world = child();
    world.github.force_push = Some(forced());
    world.read();
    assert_eq!(after(&mut world, &parent), NONE);
}

#[test]
fn required_checks_are_those_of_the_stacks_base() {
    for (is_native, later) in [(true, vec![]), (false, vec![ChecksPassed])] {
        let mut world = child();
        world.github.stack_base = Some(StackBase { branch: text("main"), required: vec![text("e2e")], is_native });
        world.runs = vec![Check { changed_at: Some(world.now), ..run("test", 1, Passed) }];
        assert_eq!(world.hear(), NOTHING);
        world.wait(15);
        assert_eq!(world.hear(), later);
    }
}
