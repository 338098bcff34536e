//! A program that follows the event stream, is killed now and then, and goes on from its last cursor.

use std::collections::BTreeMap;
use std::thread;
use std::time::{Duration, Instant};

use pr_tracker_rig::{PATIENCE, Process, Rig, Value};

use super::report::Row;
use super::tally::{Kill, Role, cause, label, labelled};
use super::world::{Phase, World};

const POLL: Duration = Duration::from_millis(200);

pub(super) struct Follower {
    process: Process,
    /// What the earlier processes printed.
    earlier: Vec<Value>,
}

impl Follower {
    pub(super) fn play(world: &World) -> Self {
        let (mut follower, mut dice) = (Self::after(&world.rig, Vec::new()), world.dice("follower"));
        while world.phase() != Phase::Ending {
            let is_unlucky = world.has_faults() && world.pause(dice.u64(..20_000));
            if !follower.process.is_running() {
                world.tally().misbehaviour.push(format!("the stream's follower ended: {}", follower.process.stderr()));
            } else if is_unlucky {
                follower.process.kill();
                world.tally().kills.push(Kill { role: Role::Follower, process: world.number(), at: world.elapsed() });
            } else {
                thread::sleep(POLL);
                continue;
            }
            follower.process.await_output();
            follower = Self::after(&world.rig, follower.changes());
        }
        follower
    }

    fn after(rig: &Rig, earlier: Vec<Value>) -> Self {
        let cursor = earlier.last().and_then(|change| change["cursor"].as_str());
        let args = ["events", "--follow"].into_iter().chain(cursor.into_iter().flat_map(|cursor| ["--after", cursor]));
        Self { process: rig.call(&args.collect::<Vec<_>>()).spawn(), earlier }
    }

    fn changes(&self) -> Vec<Value> {
        self.earlier.iter().cloned().chain(parse(&self.process.stdout())).collect()
    }

    /// Compares what it has followed with one reading of the whole stream, and that with what happened.
    pub(super) fn rows(self, world: &World) -> Vec<Row> {
        let (whole, began_at) = (whole_stream(&world.rig), Instant::now());
        while self.changes().len() < whole.len() && began_at.elapsed() < PATIENCE {
            thread::sleep(POLL);
        }
        let events: Vec<u32> = world.tally().events().map(|(event, _)| event).collect();
        vec![
            Row::count("Changes in the stream", whole.len()),
            Row::none("Changes that the follower missed or had twice", differences(&whole, &self.changes())),
            Row::none("Events that the stream lacks, repeats or has out of order", stream_faults(&whole, &events)),
        ]
    }
}

pub(super) fn whole_stream(rig: &Rig) -> Vec<Value> {
    parse(&rig.cli(&["events"]))
}

/// A kill may cut the last line short.
fn parse(output: &str) -> Vec<Value> {
    output.lines().map_while(|line| serde_json::from_str(line).ok()).collect()
}

/// The follower may have gone on past the end of `whole`.
fn differences(whole: &[Value], followed: &[Value]) -> Vec<String> {
    let differing = whole.iter().enumerate().filter(|(index, change)| followed.get(*index) != Some(change));
    differing
        .map(|(index, change)| format!("{} in place of {change}", followed.get(index).unwrap_or_default()))
        .collect()
}

/// Each event must be raised before anything else happens to it, and be delivered at most once, or for a failure
/// once without its log and once with it.
pub(super) fn stream_faults(stream: &[Value], events: &[u32]) -> Vec<String> {
    let (mut faults, mut is_queued, mut deliveries) = (Vec::new(), BTreeMap::new(), BTreeMap::<u32, [u32; 2]>::new());
    for change in stream {
        let (Some(id), Some(what)) = (change["id"].as_i64(), change["change"].as_str()) else { continue };
        let was_queued = is_queued.insert(id, matches!(what, "raised" | "updated"));
        if was_queued != (what != "raised").then_some(true) {
            faults.push(format!("out of order: {change}"));
        }
        for event in labelled(change["detail"].as_str().unwrap_or_default()) {
            let has_log = change["evidence"].to_string().contains(&cause(event));
            deliveries.entry(event).or_default()[usize::from(has_log)] += u32::from(what == "delivered");
        }
    }
    let wrong = events.iter().filter_map(|event| match deliveries.get(event).and_then(|times| times.iter().max()) {
        None => Some(format!("{} is missing", label(*event))),
        Some(times) => (*times > 1).then(|| format!("{} was delivered {times} times", label(*event))),
    });
    faults.into_iter().chain(wrong).collect()
}

#[cfg(test)]
mod tests {
    use pr_tracker_rig::json;

    use super::*;

    fn stream(changes: &[(i64, &str)]) -> Vec<Value> {
        changes.iter().map(|(id, change)| json!({"id": id, "change": change, "detail": "from soak-7"})).collect()
    }

    #[test]
    fn a_gap_or_a_repeat_in_the_stream_is_found() {
        let faults = |changes: &[(i64, &str)]| stream_faults(&stream(changes), &[7]).len();
        assert_eq!(faults(&[(1, "raised"), (1, "updated"), (1, "delivered")]), 0);
        assert_eq!(faults(&[]), 1);
        assert_eq!(faults(&[(1, "delivered")]), 1);
        assert_eq!(faults(&[(1, "raised"), (1, "raised")]), 1);
        assert_eq!(faults(&[(1, "raised"), (1, "withdrawn"), (1, "delivered")]), 1);
        assert_eq!(faults(&[(1, "raised"), (1, "delivered"), (2, "raised"), (2, "delivered")]), 1);
    }

    #[test]
    fn a_follower_may_only_be_ahead() {
        let whole = stream(&[(1, "raised"), (2, "raised")]);
        let differs = |ids: &[i64]| {
            !differences(&whole, &stream(&ids.iter().map(|id| (*id, "raised")).collect::<Vec<_>>())).is_empty()
        };
        assert_eq!([&[1, 2, 3][..], &[1], &[2], &[1, 1, 2]].map(differs), [false, true, true, true]);
    }
}
