//! Instruments: time, memory and CPU of other processes.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use pr_tracker_rig::{Call, Rig};

use crate::programs;

/// The unit of the times in `/proc`, which Linux fixes whatever the kernel's own tick is.
const CLOCK_TICK: Duration = Duration::from_millis(10);

pub(super) fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

pub(super) fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

/// From start to exit, with pipes on all three streams, as a host runs a hook.
/// The rig's own runner polls, which is too coarse here.
pub(super) fn wall_time(mut command: Command, stdin: &str) -> Result<Duration> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let started = Instant::now();
    let mut child = command.spawn()?;
    child.stdin.take().context("stdin is piped")?.write_all(stdin.as_bytes())?;
    let output = child.wait_with_output()?;
    let time = started.elapsed();
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(time)
}

/// Runs `pr-tracker ARGS` and returns its peak resident memory.
pub(super) fn peak_megabytes(rig: &Rig, args: &[&str], stdin: &str) -> Result<f64> {
    // A child's peak starts at its parent's size, so a small program has to be the parent.
    let mut command = rig.command(programs::require("time", "GNU time")?, &["--format=%M", "--output=peak-memory"]);
    command.arg(rig.executable()).args(args);
    Call::new(command).stdin(stdin).ok();
    megabytes(&rig.read("peak-memory"))
}

/// The peak resident memory of a running process.
pub(super) fn peak_megabytes_so_far(pid: u32) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("the process has ended")?;
    megabytes(peak.trim_end_matches("kB"))
}

fn megabytes(kibibytes: &str) -> Result<f64> {
    Ok(kibibytes.trim().parse::<f64>()? * 1024.0 / 1e6)
}

/// User and system time of a running process, and of the children that it has waited for.
pub(super) fn cpu_time(pid: u32) -> Result<Duration> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let (_, after_name) = stat.rsplit_once(") ").context("/proc names the process")?;
    let ticks: Result<u32, _> = after_name.split(' ').skip(11).take(4).map(str::parse::<u32>).sum();
    Ok(CLOCK_TICK * ticks?)
}
