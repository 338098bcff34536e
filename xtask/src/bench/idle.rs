//! Measures the long-running processes while nothing happens. They all share one window of two minutes.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use pr_tracker_rig::{Call, Process, Rig, Session, eventually, green, json, url};

use super::measure::{CLOCK_TICK, cpu_time, peak_megabytes_so_far};
use super::picker::Picker;
use super::report::{Report, Unit, grouped};
use super::scene::Scenes;
use crate::programs;

/// How long start-up and the first fetches are given before the window opens.
const SETTLING: Duration = Duration::from_secs(10);
/// The window must exceed a minute, which is how often a waiter looks for the watcher and a quiet PR is fetched.
const WINDOW: Duration = Duration::from_secs(120);
/// A delay that makes two fifths of a large ledger's PRs come due in the window, as they would at the default interval.
const FIRST_DUE: Duration = Duration::from_secs(40);
const TRACED_WAITERS: u32 = 20;

#[derive(Clone, Copy)]
struct Usage {
    percent: f64,
    megabytes: f64,
}

pub(super) fn measure(scenes: &Scenes, report: &mut Report) -> Result<()> {
    let (sizes, crowds) = (scenes.sizes()?, scenes.crowds()?);
    // strace slows a process down, so separate waiters are traced, on a ledger of their own.
    let (rig, served_rig, traced_rig) = (scenes.rig(), scenes.rig(), scenes.rig());
    let mut traced = (1..=TRACED_WAITERS).map(|pr| TracedWaiter::start(&traced_rig, pr)).collect::<Result<Vec<_>>>()?;
    // Date the PR long ago: after recent activity it would be polled as often as one whose checks are running.
    rig.watch(1, json!({"checks": [green("test")], "at": "2025-01-01T00:00:00Z"}));
    served_rig.github(1, json!({"checks": [green("test")]}));
    let mut mcp = served_rig.mcp();
    mcp.call("subscribe", json!({"pr": url(1)}));
    let pickers = [Picker::launch(&crowds[0].rig)?.0, Picker::launch(&crowds[1].rig)?.0];
    sizes.iter().try_for_each(|scene| scene.calm(FIRST_DUE))?;
    let listen = |rig: &Rig, session: Session<'_>| [rig.call(&["refresh", "--watch"]).spawn(), session.waiter()];
    let [base, large] = sizes.map(|scene| listen(&scene.rig, scene.session()));
    let listeners = [listen(&rig, rig.agent()), base, large];

    thread::sleep(SETTLING);
    let others = [mcp.process.id(), pickers[0].id(), pickers[1].id()];
    let pids: Vec<u32> = listeners.iter().flatten().map(Process::id).chain(others).collect();
    let locks_before: usize = traced.iter().map(TracedWaiter::write_locks).sum();
    let requests_before = sizes.map(|scene| scene.rig.sim.count("requests"));
    let usage = usage_over_the_window(&pids)?;
    let (alone, base, large, mcp, pickers) = (&usage[0..2], &usage[2..4], &usage[4..6], usage[6], &usage[7..]);
    for (scene, before) in sizes.iter().zip(requests_before) {
        ensure!(scene.rig.sim.count("requests") > before, "a watcher read nothing");
    }

    for (index, name) in ["watcher", "waiter"].into_iter().enumerate() {
        let (cpu, memory) = (format!("Idle {name}, CPU"), format!("Idle {name}, peak memory"));
        report.figure(&cpu, alone[index].percent, Unit::PercentOfCore).bar(0.1);
        report.figure(&memory, alone[index].megabytes, Unit::Megabytes).bar(20.0);
        report.growth(cpu, [base[index].percent, large[index].percent], Unit::PercentOfCore);
        report.growth(memory, [base[index].megabytes, large[index].megabytes], Unit::Megabytes);
    }
    let detail = format!("{:.2}% of a core", mcp.percent);
    report.figure("Idle MCP server, peak memory", mcp.megabytes, Unit::Megabytes).bar(30.0).detail(detail);
    for (crowd, picker, bar) in [(crowds[0], pickers[0], 0.1), (crowds[1], pickers[1], 1.0)] {
        let name = format!("Idle picker, {} PRs, CPU", grouped(crowd.open.into()));
        report.figure(name, picker.percent, Unit::PercentOfCore).bar(bar);
    }
    ensure!(traced.iter_mut().all(|waiter| waiter.process.is_running()), "a traced waiter ended early");
    let locks = traced.iter().map(TracedWaiter::write_locks).sum::<usize>() - locks_before;
    report.figure(format!("{TRACED_WAITERS} idle waiters, write locks"), locks as f64, Unit::Count).bar(0.0);
    Ok(())
}

/// The CPU and memory that each process uses over the window. It fails if one of them ends.
fn usage_over_the_window(pids: &[u32]) -> Result<Vec<Usage>> {
    let (before, started) = (pids.iter().map(|&pid| cpu_time(pid)).collect::<Result<Vec<_>>>()?, Instant::now());
    thread::sleep(WINDOW);
    let usage = |(&pid, before): (&u32, Duration)| {
        // Round up to one clock tick, so that a ratio never divides by zero.
        let used = (cpu_time(pid)? - before).max(CLOCK_TICK);
        Ok(Usage { percent: 100.0 * used.div_duration_f64(started.elapsed()), megabytes: peak_megabytes_so_far(pid)? })
    };
    pids.iter().zip(before).map(usage).collect()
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
        // A waiter reads the ledger as it starts. Seeing that lock proves that the trace would show a write lock too.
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
