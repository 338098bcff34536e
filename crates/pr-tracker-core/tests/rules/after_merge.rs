//! The merge queue's failures, and what follows a merge.

use pr_tracker_core::diff::Push;
use pr_tracker_core::event::Closing;
use pr_tracker_core::event::EventKind::{BrokeBase, ChecksBlocked, Merged, PushStranded};
use pr_tracker_core::pr::checks::Outcome::{Failed, Passed, Pending};
use pr_tracker_core::pr::checks::{Check, Checks};
use pr_tracker_core::pr::merge::{Deployment, Merge, Removal};
use pr_tracker_core::pr::snapshot::State;

use crate::world::{NOTHING, World, failing, logged, run, text};

fn checks(runs: Vec<Check>) -> Checks {
    Checks::latest_runs(runs, &[], &[])
}

fn remove(world: &mut World, check: Check) {
    let (reason, head_sha) = (text("failed_checks"), world.github.pull.head_sha.clone());
    world.github.dequeued = Some(Removal { id: "1".into(), reason, head_sha, checks: checks(vec![check]) });
}

fn merged() -> World {
    let mut world = World::watching();
    world.github.pull.state = State::Merged;
    world.github.merge = Some(Merge { commit: "e".repeat(40), at: world.now, ..Merge::default() });
    assert_eq!(world.hear(), [Merged]);
    world
}

fn merge(world: &mut World) -> &mut Merge {
    world.github.merge.as_mut().unwrap()
}

#[test]
fn a_removal_carries_the_merge_groups_failure_judged_by_the_table() {
    for (check, said, closing) in [
        (failing("test", 9, &["together"]), "a PR ahead of it may be at fault", Closing::Fix),
        (logged("test", 9, "##[error]The runner has received a shutdown signal."), "queued again", Closing::EndTurn),
    ] {
        let mut world = World::watching();
        world.base = Some(vec![failing("test", 90, &["on_base"])]);
        remove(&mut world, check);
        let event = world.deliver().remove(0);
        assert!(event.detail.contains(said) && event.quiet.is_none() && event.evidence.len() == 2, "{event:?}");
        assert_eq!(event.closing(), closing);
    }
}

#[test]
fn a_removal_for_the_bases_failure_wakes_when_the_base_recovers() {
    let mut world = World::watching();
    world.hear_of(&[("test", 1, Passed)]);
    world.base = Some(vec![failing("test", 90, &["a"])]);
    remove(&mut world, failing("test", 9, &["a"]));
    assert!(world.deliver()[0].quiet.is_some());
    assert_eq!((world.hear(), world.next_move()), (vec![], "other_pr base".to_owned()));
    assert!(world.known.as_ref().unwrap().wants_refetch(world.now));
    assert_eq!(world.situation.base_causes.len(), 1);
    world.base = Some(vec![run("test", 91, Passed)]);
    let wakes = [world.wakes(), world.wakes()].concat();
    assert!(wakes.len() == 1 && wakes[0].contains("queued again"), "{wakes:?}");
}

#[test]
fn a_late_log_of_the_merge_group_is_told_once() {
    for is_heard in [true, false] {
        let mut world = World::watching();
        remove(&mut world, Check { log: None, ..failing("test", 9, &[]) });
        world.read();
        world.queue.retain(|_| !is_heard);
        remove(&mut world, failing("test", 9, &["late"]));
        let events = [world.deliver(), world.deliver()].concat();
        assert!(events.len() == 1 && !events[0].evidence[1].log.is_empty(), "{events:?}");
    }
}

#[test]
fn a_removal_names_the_check_that_timed_out() {
    let mut world = World::watching();
    remove(&mut world, run("e2e", 9, Pending));
    assert!(world.wakes()[0].contains("e2e did not pass in the queue"));
}

#[test]
fn a_removal_by_hand_does_not_wake() {
    let mut world = World::watching();
    let head_sha = world.github.pull.head_sha.clone();
    world.github.dequeued = Some(Removal { id: "1".into(), reason: text("MANUAL"), head_sha, ..Removal::default() });
    assert!(world.deliver()[0].quiet.is_some());
}

#[test]
fn a_failure_on_the_merge_commit_wakes_only_if_the_parent_passed() {
    for (name, parent, heard, alerts) in [
        ("smoke", vec![run("smoke", 90, Passed)], vec![BrokeBase], false),
        ("smoke", vec![failing("smoke", 90, &["a"])], vec![], false),
        ("smoke", vec![run("smoke", 90, Pending)], vec![ChecksBlocked], true),
        ("smoke", vec![], vec![ChecksBlocked], true),
        ("build (release)", vec![run("build (release)", 90, Passed)], vec![BrokeBase], false),
        ("deploy", vec![run("deploy", 90, Passed)], vec![ChecksBlocked], true),
    ] {
        let mut world = merged();
        world.base = Some(parent);
        merge(&mut world).checks = checks(vec![failing(name, 9, &["a"])]);
        assert_eq!([world.hear(), world.hear()].concat(), heard);
        assert_eq!(world.next_move() == "you blocked", alerts);
    }
}

#[test]
fn a_broken_base_asks_for_a_new_pr_once_for_each_cause() {
    let mut world = merged();
    world.base = Some(vec![run("s1", 90, Passed), run("s2", 91, Passed)]);
    merge(&mut world).checks = checks(vec![failing("s1", 9, &["a"]), run("s2", 10, Pending)]);
    assert_eq!(world.deliver()[0].closing(), Closing::AfterMerge);
    merge(&mut world).checks = checks(vec![failing("s1", 9, &["a"]), failing("s2", 10, &["a"])]);
    assert_eq!(world.hear(), NOTHING);
}

#[test]
fn a_failed_deployment_goes_to_the_person() {
    let mut world = merged();
    merge(&mut world).deployments =
        vec![Deployment { environment: text("prod"), outcome: Failed, ..Deployment::default() }];
    assert_eq!(world.hear(), [ChecksBlocked]);
    assert!(world.decided().next_move.detail.contains("deployment to prod"));
}

#[test]
fn the_merge_commit_is_watched_for_two_hours_at_most() {
    let mut world = merged();
    world.base = Some(vec![run("smoke", 90, Passed)]);
    merge(&mut world).checks = checks(vec![run("smoke", 9, Pending)]);
    for (minutes, is_watched) in [(110, true), (10, false)] {
        world.wait(minutes);
        world.read();
        assert_eq!(world.known.as_ref().unwrap().wants_refetch(world.now), is_watched);
    }
    merge(&mut world).checks = checks(vec![failing("smoke", 9, &["a"])]);
    assert_eq!(world.hear(), NOTHING);
}

#[test]
fn a_stranded_push_is_told_once_whoever_sees_it_first() {
    let mut world = merged();
    merge(&mut world).stranded = Some("b".repeat(40));
    assert!(world.deliver()[0].detail.contains("bbbbbbb on topic"));
    assert_eq!(world.hear(), NOTHING);
    world.follower.heard_of_stranded("ccccccc");
    merge(&mut world).stranded = Some("c".repeat(40));
    assert_eq!(world.hear(), NOTHING);
}

#[test]
fn a_push_that_the_merge_missed_is_stranded() {
    let mut world = World::watching();
    world.follower.pushed(Push::all_in("aaaaaaa..bbbbbbb  topic -> topic").pop(), world.now);
    (world.github.pull.state, world.github.merge) = (State::Merged, Some(Merge::default()));
    assert_eq!([world.hear(), world.hear()].concat(), [Merged, PushStranded]);
}

#[test]
fn the_job_of_a_deployment_goes_to_the_person_whatever_its_name() {
    let (mut world, url) = (merged(), Some(text("https://github.com/acme/web/actions/runs/70/job/9")));
    world.base = Some(vec![run("ship", 90, Passed)]);
    merge(&mut world).checks = checks(vec![Check { url: url.clone(), ..failing("ship", 9, &["a"]) }]);
    merge(&mut world).deployments = vec![Deployment { outcome: Failed, url, ..Deployment::default() }];
    assert_eq!(world.hear(), [ChecksBlocked]);
}

#[test]
fn a_late_log_of_the_merge_commit_is_told_once() {
    for is_heard in [true, false] {
        let mut world = merged();
        world.base = Some(vec![run("smoke", 90, Passed)]);
        merge(&mut world).checks = checks(vec![Check { log: None, ..failing("smoke", 9, &[]) }]);
        world.read();
        assert_eq!(world.queue.len(), 1);
        world.queue.retain(|_| !is_heard);
        merge(&mut world).checks = checks(vec![failing("smoke", 9, &["late"])]);
        let events = [world.deliver(), world.deliver()].concat();
        assert!(events.len() == 1 && !events[0].evidence[0].log.is_empty(), "{events:?}");
    }
}
