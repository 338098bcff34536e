//! The watcher and the waiters while nothing happens.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use pr_tracker_rig::{Call, Process, Rig, eventually, green, json};

use super::measure::{cpu_time, peak_megabytes_so_far};
use super::report::{Figure, Unit};
use crate::programs;

/// Start-up and the first reads are over after this.
const SETTLING: Duration = Duration::from_secs(15);
/// Longer than a minute, which is how often a waiter looks for the watcher and a quiet PR is read.
const WINDOW: Duration = Duration::from_secs(120);
const TRACED_WAITERS: u32 = 20;

pub(super) fn measure(executable: &Path) -> Result<Vec<Figure>> {
    let rig = Rig::new(executable);
    // Long quiet: for a while after any activity, a PR is read as often as one whose checks run.
    rig.watch(1, json!({"checks": [green("test")], "at": "2025-01-01T00:00:00Z"}));
    let mut processes = [("watcher", rig.call(&["refresh", "--watch"]).spawn()), ("waiter", rig.agent().waiter())];
    // Tracing slows a process down, so the traced waiters are others, on a ledger of their own.
    let traced_rig = Rig::new(executable);
    let mut traced = (1..=TRACED_WAITERS).map(|pr| TracedWaiter::start(&traced_rig, pr)).collect::<Result<Vec<_>>>()?;

    thread::sleep(SETTLING);
    let cpu_before = processes.iter().map(|(_, process)| cpu_time(process.id())).collect::<Result<Vec<_>>>()?;
    let locks_before: usize = traced.iter().map(TracedWaiter::write_locks).sum();
    let started = Instant::now();
    thread::sleep(WINDOW);

    let mut figures = Vec::new();
    for ((name, process), before) in processes.iter_mut().zip(cpu_before) {
        ensure!(process.is_running(), "the {name} ended early: {}", process.stderr());
        let percent = 100.0 * (cpu_time(process.id())? - before).div_duration_f64(started.elapsed());
        let memory = peak_megabytes_so_far(process.id())?;
        figures.push(Figure::new(format!("Idle {name}, CPU"), percent, 0.1, Unit::PercentOfCore));
        figures.push(Figure::new(format!("Idle {name}, peak memory"), memory, 20.0, Unit::Megabytes));
    }
    ensure!(traced.iter_mut().all(|waiter| waiter.process.is_running()), "a traced waiter ended early");
    let locks = traced.iter().map(TracedWaiter::write_locks).sum::<usize>() - locks_before;
    figures.push(Figure::new(format!("{TRACED_WAITERS} idle waiters, write locks"), locks as f64, 0.0, Unit::Count));
    Ok(figures)
}

/// A waiter whose locks on the ledger are logged by strace.
struct TracedWaiter<'a> {
    rig: &'a Rig,
    process: Process,
    trace: String,
}

impl<'a> TracedWaiter<'a> {
    fn start(rig: &'a Rig, pr: u32) -> Result<Self> {
        let session = rig.session(&format!("session-{pr}"));
        session.watch(pr, json!({}));
        let trace = format!("trace-{pr}");
        // With -D the waiter itself is our child, so that dropping it ends both.
        let options = ["-D", "-f", "--seccomp-bpf", "--trace=fcntl", "--decode-fds=path", "--output", &trace];
        let mut command = rig.command(programs::require("strace", "strace")?, &options);
        command.arg(rig.executable()).args(["hook", "wait", "--for", "600"]);
        let process = Call::new(command).stdin(session.payload("Stop", json!({})).to_string()).spawn();
        // A waiter reads the ledger as it starts. A trace without that would miss a write lock as well.
        eventually("strace shows the waiter locking the ledger", || locks(&rig.read(&trace), "F_RDLCK") > 0);
        Ok(Self { rig, process, trace })
    }

    fn write_locks(&self) -> usize {
        locks(&self.rig.read(&self.trace), "F_WRLCK")
    }
}

fn locks(trace: &str, kind: &str) -> usize {
    trace.lines().filter(|call| call.contains("/prs.db>") && call.contains("SETLK") && call.contains(kind)).count()
}
