//! Plays GitHub in the soak: events on the open PRs, and every kind of failure.

use fastrand::Rng;
use pr_tracker_rig::{Value, json, merge, red};

use super::tally::{NETWORK_FAULTS, cause, label};
use super::world::World;

/// How long a fault is left to meet its requests, in pauses of a quarter of a second.
const FAULT_PAUSES: u32 = 24;
const BURST: u32 = 25;

pub(super) fn make_news(world: &World) {
    let mut dice = world.dice("news");
    while world.pause(dice.u64(300..1300)) {
        // A burst changes more PRs than one request reads.
        for _ in 0..if dice.u32(..40) == 0 { BURST } else { 1 } {
            let is_failure = dice.u32(..4) == 0;
            raise(world, &mut dice, is_failure);
        }
        merge_finished(world);
    }
}

/// Raises a red check or a comment, with a unique name or author by which it can be traced.
fn raise(world: &World, dice: &mut Rng, is_failure: bool) {
    let (event, mut tally) = (world.number(), world.tally());
    let Some(pr) = dice.choice(tally.prs.iter_mut().filter(|pr| pr.wants_news()).collect::<Vec<_>>()) else { return };
    pr.events.push(event);
    let pr = pr.clone();
    drop(tally);
    let news = match is_failure {
        true => json!({"checks": [merge(red(&label(event)), json!({"log": failing_log(event)}))]}),
        false => json!({"comments": [{"author": label(event), "body": "Please handle the empty cart"}]}),
    };
    world.rig.github(pr.id(), merge(news, json!({"append": true})));
}

fn failing_log(event: u32) -> String {
    format!("compiling\ntest {} ... FAILED\n##[error]Process completed with exit code 101.", cause(event))
}

/// Merges a PR once its session has had all its events, since a merge withdraws those that are still queued.
fn merge_finished(world: &World) {
    let mut tally = world.tally();
    let owed = tally.untaken();
    let mut prs = tally.prs.iter_mut().filter(|pr| !pr.is_merged && !pr.wants_news());
    let Some(pr) = prs.find(|pr| !pr.events.iter().any(|event| owed.contains(event))) else { return };
    pr.is_merged = true;
    let pr = pr.clone();
    drop(tally);
    world.rig.github(pr.id(), json!({"state": "merged"}));
}

/// Plays the kinds of fault in random order, always choosing among those that have hit the fewest requests.
pub(super) fn play_faults(world: &World) {
    let (mut dice, sim, mut kinds) = (world.dice("faults"), &world.rig.sim, NETWORK_FAULTS);
    while world.pause(dice.u64(..2500)) {
        dice.shuffle(&mut kinds);
        kinds.sort_by_key(|kind| world.tally().faults.get(kind).copied());
        let (kind, (count, options)) = (kinds[0], options(kinds[0], &mut dice));
        sim.fault(merge(json!({"kind": kind, "count": count}), options));
        if kind.ends_with("_log") {
            raise(world, &mut dice, true);
        }
        let left = || sim.get("faults")[0]["count"].as_u64().unwrap_or(0);
        (0..FAULT_PAUSES).find(|_| !world.pause(250) || left() == 0);
        if left() < count {
            *world.tally().faults.entry(kind).or_default() += 1;
        }
        // Clearing also drops hung requests, which are otherwise left to time out.
        if left() > 0 {
            sim.clear_faults();
        }
    }
    sim.clear_faults();
}

/// How many requests a fault of this kind hits, and its other options for the simulator.
fn options(kind: &str, dice: &mut Rng) -> (u64, Value) {
    let fields = ["PullRequest.comments", "PullRequest.reviews", "mergeable", "CheckRun"];
    match kind {
        "http" => (dice.u64(1..12), json!({"status": dice.choice([401, 403, 404, 500, 502, 503, 504])})),
        "rate_limit" => (1, json!({"resetIn": dice.u32(2..5)})),
        "secondary_rate_limit" => (1, json!({"status": dice.choice([403, 429]), "retryAfter": dice.u32(1..4)})),
        "latency" => (dice.u64(1..4), json!({"ms": dice.u32(200..2000)})),
        "slow_log" => (1, json!({"ms": dice.u32(200..2000)})),
        "partial" => (dice.u64(2..12), json!({"field": dice.choice(fields)})),
        "hang" | "stalled_log" => (1, json!({})),
        _ => (dice.u64(1..12), json!({})),
    }
}
