//! Taking turns to be brought up to date for auto-merge.

use pr_tracker_core::event::EventKind::MergeState;
use pr_tracker_core::event::Urgency;
use pr_tracker_core::pr::auto_merge::give_turn;
use pr_tracker_core::pr::checks::Outcome::Pending;
use pr_tracker_core::pr::snapshot::{Snapshot, State};

use crate::moves::ready;
use crate::world::{NOTHING, World, pr, run};

fn behind(number: u32) -> World {
    let mut world = ready();
    (world.github.pr, world.github.merge_state) = (pr(number), Some("BEHIND".into()));
    world.github.auto_merge.is_on = true;
    world
}

/// Gives the numbers of the PRs that are woken to update.
fn take_turns(worlds: &mut [World]) -> Vec<u32> {
    let mut snapshots: Vec<Snapshot> = worlds.iter_mut().map(World::fetch).collect();
    give_turn(&mut snapshots, worlds[0].now);
    let is_woken = |(world, snapshot): (&mut World, Snapshot)| {
        world.tell(snapshot);
        let mut events = std::mem::take(&mut world.queue).into_iter();
        events
            .any(|event| (event.kind, event.urgency) == (MergeState, Urgency::Awaited))
            .then(|| world.github.pr.number())
    };
    worlds.iter_mut().zip(snapshots).filter_map(is_woken).collect()
}

#[test]
fn behind_under_auto_merge_wakes_one_at_a_time_oldest_first() {
    let mut worlds = [behind(2), behind(1), behind(3)];
    assert_eq!([take_turns(&mut worlds), take_turns(&mut worlds)].concat(), [1]);
    assert_eq!(worlds[0].next_move(), "merge auto_merge");
    worlds[1].push('b');
    (worlds[1].runs, worlds[1].github.merge_state) = (vec![run("test", 2, Pending)], Some("BLOCKED".into()));
    worlds.iter_mut().for_each(|world| world.wait(20));
    assert_eq!(take_turns(&mut worlds), [0; 0]);
    worlds[1].github.pull.state = State::Merged;
    assert_eq!(take_turns(&mut worlds[..1]), [2]);
    worlds.iter_mut().for_each(|world| world.wait(16));
    worlds.swap(1, 2);
    assert_eq!(take_turns(&mut worlds[..2]), [3], "#2 was never updated");
}

#[test]
fn behind_wakes_three_times_at_most_and_never_with_a_merge_queue() {
    let mut worlds = [behind(1)];
    for (digit, woken) in [('b', 1), ('c', 1), ('d', 1), ('e', 0)] {
        worlds[0].github.pull.head_sha = digit.to_string().repeat(40);
        assert_eq!([take_turns(&mut worlds), take_turns(&mut worlds)].concat().len(), woken);
    }
    assert_eq!(worlds[0].next_move(), "you behind");

    let mut worlds = [behind(1)];
    worlds[0].github.has_merge_queue = true;
    assert_eq!(take_turns(&mut worlds), [0; 0]);
    assert_eq!(worlds[0].hear(), NOTHING);
}
