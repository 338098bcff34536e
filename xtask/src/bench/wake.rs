//! From a red check on GitHub to the waiter's exit, at default settings.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use pr_tracker_rig::{PATIENCE, Process, Rig, eventually, json, red};

use super::measure::{median, milliseconds};
use super::report::{Figure, Unit};

const ROUNDS: u32 = 5;
const SAMPLE: Duration = Duration::from_millis(2);

struct Round {
    from_red: Duration,
    from_last_request: Duration,
}

pub(super) fn measure(executable: &Path) -> Result<Vec<Figure>> {
    let rounds = (0..ROUNDS).map(|round| play(executable, round)).collect::<Result<Vec<_>>>()?;
    let slowest_and_median = |time: fn(&Round) -> Duration| {
        let times: Vec<_> = rounds.iter().map(time).collect();
        (times.iter().copied().max().unwrap_or_default(), median(times))
    };
    let (slowest, usual) = slowest_and_median(|round| round.from_red);
    let from_red = Figure::new("Red check to the waiter's exit", slowest.as_secs_f64(), 12.0, Unit::Seconds)
        .detail(format!("median {:.2}", usual.as_secs_f64()));
    let (slowest, usual) = slowest_and_median(|round| round.from_last_request);
    let name = "Refresh's commit to the waiter's exit, at most";
    let from_commit = Figure::new(name, milliseconds(slowest), 250.0, Unit::Milliseconds)
        .detail(format!("median {:.0}", milliseconds(usual)));
    Ok(vec![from_red, from_commit])
}

fn play(executable: &Path, round: u32) -> Result<Round> {
    let rig = Rig::new(executable);
    rig.create(1, json!({"title": "Fix"}));
    let _watcher = rig.call(&["refresh", "--watch"]).spawn();
    eventually("the first read", || rig.rows()[0]["title"] == "Fix");
    // Each round starts its waiter a little later, so that the commit falls on another point of its polling.
    thread::sleep(Duration::from_millis(47) * round);
    let mut waiter = rig.agent().waiter();

    // The worst moment to go red is just after a read.
    let seen = rig.sim.count("points");
    eventually("the next read", || rig.sim.count("points") > seen);
    rig.github(1, json!({"checks": [red("test")]}));
    let went_red = Instant::now();

    let last_request = last_request_before_exit(&rig, &mut waiter)?;
    let round = Round { from_red: went_red.elapsed(), from_last_request: last_request.elapsed() };
    let message = waiter.wait().exits(2).stdout;
    ensure!(message.contains("checks failing on #1"), "the waiter woke for something else: {message}");
    Ok(round)
}

/// Returns once the waiter has ended, with a time just before the last request reached GitHub.
/// The refresh cannot commit before it has that answer, so measuring from here can only overstate.
fn last_request_before_exit(rig: &Rig, waiter: &mut Process) -> Result<Instant> {
    let started = Instant::now();
    let (mut last_request, mut last_sample) = (started, started);
    let mut seen = None;
    while waiter.is_running() {
        ensure!(started.elapsed() < PATIENCE, "the waiter did not wake");
        let sampled = Instant::now();
        let stats = rig.sim.stats();
        let requests = Some((stats["requests"].as_u64(), stats["logDownloads"].as_u64()));
        if requests != seen {
            (seen, last_request) = (requests, last_sample);
        }
        last_sample = sampled;
        thread::sleep(SAMPLE);
    }
    Ok(last_request)
}
