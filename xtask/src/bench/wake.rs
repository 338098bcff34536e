//! Measures the time from a red check on GitHub to the waiter's exit, at default settings.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use pr_tracker_rig::{PATIENCE, Process, REPO, Rig, eventually, json, red, url};

use super::measure::{median, milliseconds};
use super::report::{Report, Unit};
use super::scene::{Scene, Scenes};

const ROUNDS: u32 = 5;
const SAMPLE: Duration = Duration::from_millis(2);

struct Round {
    from_red: Duration,
    from_last_request: Duration,
}

pub(super) fn measure(scenes: &Scenes, report: &mut Report) -> Result<()> {
    let sizes = scenes.sizes()?;
    // Nearly all of a round is waiting, so the two sizes play at once.
    let [base, large] = thread::scope(|scope| {
        let threads = sizes.map(|scene| scope.spawn(|| play_all(scene)));
        threads.map(|thread| thread.join().expect("the rounds can be played"))
    });
    let sizes = [base?, large?];
    let medians =
        |time: fn(&Round) -> Duration| sizes.each_ref().map(|rounds| median(rounds.iter().map(time).collect()));
    let slowest = |time: fn(&Round) -> Duration| sizes.iter().flatten().map(time).max().unwrap_or_default();

    let (name, time) = ("Red check to the waiter's exit", |round: &Round| round.from_red);
    report.figure(name, slowest(time).as_secs_f64(), Unit::Seconds).bar(12.0);
    report.growth(name, medians(time).map(|time| time.as_secs_f64()), Unit::Seconds);
    let (name, time) = ("Refresh's commit to the waiter's exit, at most", |round: &Round| round.from_last_request);
    report.figure(name, milliseconds(slowest(time)), Unit::Milliseconds).bar(250.0);
    report.growth_in_time(name, medians(time));
    Ok(())
}

fn play_all(scene: &Scene) -> Result<Vec<Round>> {
    let watcher = scene.rig.call(&["refresh", "--watch"]).spawn();
    let rounds = (1..=ROUNDS).map(|number| play(&scene.rig, number)).collect();
    drop(watcher);
    scene.forget(REPO)?;
    rounds
}

/// Plays one round in a new session, since a session that has just woken is not woken again for a while.
fn play(rig: &Rig, number: u32) -> Result<Round> {
    let session = rig.session(&format!("woken-{number}"));
    rig.sim.reset_stats();
    session.create(number, json!({}));
    // The worst moment to go red is just after a read.
    eventually("the first read", || rig.sim.count("points") > 0);
    rig.github(number, json!({"checks": [red("test")]}));
    let went_red = Instant::now();
    // Each round starts its waiter a little later, so that the commit falls on another point of its polling.
    thread::sleep(Duration::from_millis(31) * number);
    let mut waiter = session.waiter();

    let last_request = last_request_before_exit(rig, &mut waiter)?;
    let round = Round { from_red: went_red.elapsed(), from_last_request: last_request.elapsed() };
    let message = waiter.wait().exits(2).stdout;
    ensure!(message.contains(&format!("checks failing on #{number}")), "the waiter woke for something else: {message}");
    // Untrack the PR, or the next round's PR would be fetched along with it and wait less.
    rig.cli(&["untrack", &url(number), "--all-sessions"]);
    session.end();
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
