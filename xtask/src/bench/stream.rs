//! Measures the event stream in each language: reading 10,000 changes, and how soon a follower sees a commit.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use pr_tracker_rig::{Call, PATIENCE, Rig, json};
use rusqlite::Connection;

use super::measure::{median, milliseconds};
use super::report::{Report, Unit};
use super::scene::Scenes;

const CHANGES: usize = 10_000;
const READS: usize = 5;
const COMMITS: usize = 20;
const SAMPLE: Duration = Duration::from_millis(1);

/// Starts a reader, which follows from now if given `--follow --after now`.
type Reader = fn(&Rig, &[&str]) -> Call;

const READERS: [(&str, Reader); 4] = [
    ("Rust, as the command", |rig, args| rig.call(&[&["events"], args].concat())),
    ("Python", |rig, args| rig.python(&[&["read.py"], args].concat())),
    ("Python's asyncio", |rig, args| rig.python(&[&["read.py", "--async"], args].concat())),
    ("Node", |rig, args| rig.node(&[&["read.mjs"], args].concat())),
];

pub(super) fn measure(scenes: &Scenes, report: &mut Report) -> Result<()> {
    let rig = scenes.rig();
    rig.write("read.py", include_str!("stream/read.py"));
    rig.write("read.mjs", include_str!("stream/read.mjs"));
    let db = fill(&rig)?;
    for (language, reader) in READERS {
        let times = (0..READS).map(|_| read_all(reader(&rig, &[]))).collect::<Result<_>>()?;
        report.figure(format!("10,000 changes in {language}"), median(times).as_secs_f64(), Unit::Seconds).bar(1.0);
    }
    for (language, reader) in READERS {
        let delays = follow(reader(&rig, &["--follow", "--after", "now"]), &db)?;
        let (slowest, name) = (delays.iter().copied().max().unwrap_or_default(), "A commit to a follower in");
        report
            .figure(format!("{name} {language}, at most"), milliseconds(slowest), Unit::Milliseconds)
            .bar(250.0)
            .detail(format!("median {:.0}", milliseconds(median(delays))));
    }
    Ok(())
}

/// Plays a failure with its log, a comment and their delivery, and repeats those changes up to [`CHANGES`].
fn fill(rig: &Rig) -> Result<Connection> {
    let failed = (0..10).map(|test| format!("FAILED tests/test_cart.py::test_total_{test}_items - assert 41 == 42\n"));
    let log = failed.collect::<String>() + "##[error]Process completed with exit code 1.";
    rig.watch(1, json!({}));
    rig.change(1, json!({"checks": [{"name": "test", "conclusion": "failure", "log": log}]}));
    rig.change(1, json!({"comments": [{"author": "ann", "body": "Handle the empty cart. ".repeat(20)}]}));
    ensure!(rig.woken().contains("test_total_9"), "the failure has no log");
    rig.cli(&["events"]);
    let db = Connection::open(rig.state().join("prs.db"))?;
    for _ in 0..CHANGES.ilog2() {
        copy_changes(&db, &format!("{CHANGES} - (SELECT count(*) FROM changes)"))?;
    }
    Ok(db)
}

fn copy_changes(db: &Connection, count: &str) -> Result<()> {
    let columns = "change, at, host, repo, number, event_id, session_id, content";
    Ok(db
        .execute_batch(&format!("INSERT INTO changes SELECT NULL, {columns} FROM changes ORDER BY id LIMIT {count}"))?)
}

/// From the process's start to its exit.
fn read_all(reader: Call) -> Result<Duration> {
    let (began_at, mut process) = (Instant::now(), reader.spawn());
    while process.is_running() {
        thread::sleep(SAMPLE);
    }
    let (time, lines) = (began_at.elapsed(), process.wait().exits(0).stdout.lines().count());
    ensure!(lines == CHANGES, "it read {lines} changes");
    Ok(time)
}

fn follow(reader: Call, db: &Connection) -> Result<Vec<Duration>> {
    let (follower, began_at) = (reader.spawn(), Instant::now());
    let seen = || follower.stdout().lines().count();
    // It shows that it has started by seeing a change.
    while seen() == 0 {
        ensure!(began_at.elapsed() < PATIENCE, "the follower saw nothing: {}", follower.stderr());
        copy_changes(db, "1")?;
        thread::sleep(Duration::from_millis(500));
    }
    let time_one = |_| {
        thread::sleep(Duration::from_millis(fastrand::u64(100..300)));
        let before = seen();
        copy_changes(db, "1")?;
        let committed_at = Instant::now();
        while seen() == before {
            ensure!(committed_at.elapsed() < PATIENCE, "the follower missed a change");
            thread::sleep(SAMPLE);
        }
        Ok(committed_at.elapsed())
    };
    (0..COMMITS).map(time_one).collect()
}
