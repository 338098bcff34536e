//! Measures the time from a red check to the waiter's exit when GitHub is slow, with the watcher polling each second.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use pr_tracker_rig::{Process, Rig, Value, eventually, json, merge, red, running, url};

use super::measure::median;
use super::report::{Report, Unit};
use super::scene::Scenes;

const EACH_SECOND: &str = "[refresh]\nactive_seconds = 1\n";
const LIMIT: Duration = Duration::from_mins(3);
const SAMPLE: Duration = Duration::from_millis(5);

pub(super) fn measure(scenes: &Scenes, report: &mut Report) -> Result<()> {
    let mut figure = |name, time: Duration, bar, goal: Option<f64>| {
        let figure = report.figure(name, time.as_secs_f64(), Unit::Seconds).bar(bar);
        goal.map(|goal| figure.goal(goal));
    };
    figure("One red check to its wake, 300 ms a request, median", one_failure(scenes)?, 2.0, Some(1.2));
    figure("Twenty at once, 800 ms a request, the last wake", twenty_failures(scenes)?, 10.0, Some(6.0));
    figure("A new, red PR behind 200 first reads, 800 ms a request", behind_a_backlog(scenes)?, 8.0, Some(5.0));
    figure("A red check as another repository starts to hang", beside_a_hang(scenes)?, 8.0, None);
    Ok(())
}

fn repo(number: u32) -> String {
    format!("acme/r{}", number % 10)
}

/// A PR's place, with `fields`.
pub(super) fn pr(number: u32, fields: Value) -> Value {
    merge(json!({"repo": repo(number), "number": number}), fields)
}

/// A failed job with a cause that no other `label` has, so that it is neither shared nor flaky.
pub(super) fn failed_job(name: &str, label: u64) -> Value {
    let word: String = label.to_string().bytes().map(|digit| char::from(digit - b'0' + b'g')).collect();
    merge(red(name), json!({"log": format!("FAILED tests/shop.py::test_{word} - AssertionError")}))
}

pub(super) fn session_of(number: u32) -> String {
    format!("s{number}")
}

/// PRs in ten repositories, each with a session of its own and read once.
pub(super) fn fleet(scenes: &Scenes, count: u32) -> Rig {
    let rig = scenes.rig();
    for number in 1..=count {
        rig.session(&session_of(number)).create((repo(number).as_str(), number), json!({}));
    }
    rig.refresh();
    rig
}

/// As [`fleet`], and already due each second.
fn quick_fleet(scenes: &Scenes, count: u32) -> Rig {
    let rig = fleet(scenes, count);
    rig.settings(EACH_SECOND);
    rig.refresh();
    rig
}

fn watch(rig: &Rig, latency_ms: u32) -> Process {
    rig.settings(EACH_SECOND);
    rig.sim.post("config", json!({"latency": {"ms": latency_ms}}));
    rig.call(&["refresh", "--watch"]).spawn()
}

/// Turns these PRs red `after` their waiters have started, and returns the time until the last has woken.
fn last_wake(rig: &Rig, numbers: &[u32], after: Duration, meanwhile: impl Fn()) -> Result<Duration> {
    let waiters = numbers.iter().map(|&number| rig.session(&session_of(number)).waiter()).collect();
    thread::sleep(after);
    meanwhile();
    rig.sim.post("prs", numbers.iter().map(|&n| pr(n, json!({"checks": [failed_job("test", n.into())]}))).collect());
    await_all(waiters, Instant::now())
}

fn await_all(mut waiters: Vec<Process>, began: Instant) -> Result<Duration> {
    while waiters.iter_mut().any(Process::is_running) {
        ensure!(began.elapsed() < LIMIT, "a waiter did not wake");
        thread::sleep(SAMPLE);
    }
    let took = began.elapsed();
    for message in waiters.into_iter().map(|waiter| waiter.wait().exits(2).stdout) {
        ensure!(message.contains("AssertionError"), "a wake lacks its log: {message}");
    }
    Ok(took)
}

fn one_failure(scenes: &Scenes) -> Result<Duration> {
    let rig = quick_fleet(scenes, 11);
    let _watcher = watch(&rig, 300);
    // The pauses differ, so that the failures fall evenly over the polling period.
    let pause = |number| Duration::from_millis(1000) + Duration::from_millis(91) * number;
    Ok(median((1..=11).map(|number| last_wake(&rig, &[number], pause(number), || ())).collect::<Result<_>>()?))
}

fn twenty_failures(scenes: &Scenes) -> Result<Duration> {
    let rig = quick_fleet(scenes, 20);
    let _watcher = watch(&rig, 800);
    last_wake(&rig, &Vec::from_iter(1..=20), Duration::from_secs(3), || ())
}

fn behind_a_backlog(scenes: &Scenes) -> Result<Duration> {
    let rig = scenes.rig();
    rig.sim.post("prs", (1..=200).map(|number| pr(number, json!({"checks": [running("test")]}))).collect());
    let urls: String = (1..=200).map(|number| url((repo(number).as_str(), number)) + "\n").collect();
    rig.call(&["record", "--session", "backlog", "--text", "-"]).stdin(urls).ok();
    let _watcher = watch(&rig, 800);
    eventually("the first reads begin", || rig.sim.count("requests") > 0);
    let (session, began) = (rig.session("new"), Instant::now());
    session.create((repo(201).as_str(), 201), json!({"checks": [failed_job("test", 201)]}));
    await_all(vec![session.waiter()], began)
}

fn beside_a_hang(scenes: &Scenes) -> Result<Duration> {
    let rig = quick_fleet(scenes, 10);
    let _watcher = watch(&rig, 300);
    last_wake(&rig, &[5], Duration::from_secs(2), || rig.sim.fault(json!({"kind": "hang", "repo": repo(3)})))
}
