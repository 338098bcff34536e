//! The list of what needs the person, and its notifications.

use pr_tracker_core::delivery::needs_you::{Need, Tracked, needs_you, notifications};
use pr_tracker_core::moves::{Inputs, next_move};

use crate::moves::{end_turn, fixing, ready};
use crate::world::{START, World, failing, pr};

fn needs(worlds: &[World], unreadable: Option<&str>) -> Vec<Need> {
    let decide = |world: &World| {
        world.decided_with(|inputs| {
            next_move(&Inputs { unreadable: unreadable.map(|why| (why, START)), ..inputs }, world.now)
        })
    };
    let decided: Vec<_> = worlds.iter().map(decide).collect();
    let tracked = worlds.iter().zip(&decided).map(|(world, decided)| Tracked {
        pr: &world.github.pr,
        title: Some("#(rm -rf)"),
        base: "main",
        node_and_head: ("", ""),
        has_login_failure: false,
        has_fresh_failure: true,
        situation: &world.situation,
        decided,
    });
    needs_you(&tracked.collect::<Vec<_>>())
}

#[test]
fn a_broken_base_is_one_entry_for_each_cause_and_an_outage_one_notification() {
    let inheriting = |number| {
        let mut world = ready();
        world.github.pr = pr(number);
        (world.runs, world.base) = (vec![failing("test", 1, &["a", "b"])], Some(vec![failing("test", 9, &["a", "b"])]));
        world.read();
        world
    };
    let worlds = [1, 2, 3].map(inheriting);
    let entries = needs(&worlds, None);
    assert!(entries.len() == 2 && entries[0].attention.concern.text.contains("3 PRs wait"), "{entries:?}");
    assert!(entries[0].keys.contains(&"Blocked::".to_owned()), "format 1 notified it for each PR");

    let entries = needs(&worlds, Some("502"));
    let unreadable: Vec<&Need> = entries.iter().filter(|need| need.attention.pr.is_some()).collect();
    assert_eq!((unreadable.len(), notifications(&unreadable, &[]).len()), (3, 1));
    assert!(unreadable[0].due_at > START, "a failure that has only begun may pass");
    assert_eq!(notifications(&unreadable[1..], &unreadable[..1]), [], "a PR that fails later is the same outage");
}

#[test]
fn a_stall_is_notified_after_a_minute_in_our_own_words_and_once_for_the_same_work() {
    let mut worlds = [fixing()];
    end_turn(&mut worlds[0]);
    let first = needs(&worlds, None).remove(0);
    assert_eq!(first.due_at.since(worlds[0].now).as_secs(), 60);
    assert_eq!(first.notification.headline, "acme/web#7 has stalled (https://github.com/acme/web/pull/7)");
    worlds[0].wait(10);
    end_turn(&mut worlds[0]);
    assert_eq!(needs(&worlds, None)[0].keys, first.keys);
}
