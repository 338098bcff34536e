//! Instruments: time, instructions, memory, CPU and requests of other processes.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use pr_tracker_rig::{Call, Rig};

use crate::programs;

/// The unit of the times in `/proc`, which Linux fixes whatever the kernel's own tick is.
pub(super) const CLOCK_TICK: Duration = Duration::from_millis(10);

pub(super) fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

pub(super) fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

pub(super) fn time(work: impl FnOnce()) -> Duration {
    let started = Instant::now();
    work();
    started.elapsed()
}

/// The median time of each trial. The trials take turns, so that other load on the machine affects all alike.
pub(super) fn interleaved<T: Copy, const N: usize>(
    rounds: u32,
    trials: [T; N],
    mut run: impl FnMut(T) -> Result<Duration>,
) -> Result<[Duration; N]> {
    let (mut times, warm_up) = ([const { Vec::new() }; N], rounds.div_ceil(25));
    for round in 0..warm_up + rounds {
        for index in order(round as usize, N) {
            let time = run(trials[index])?;
            times[index].extend((round >= warm_up).then_some(time));
        }
    }
    Ok(times.map(median))
}

/// The order of the trials in a round. It varies, because whatever follows a write or a large program runs slower.
fn order(round: usize, trials: usize) -> impl Iterator<Item = usize> {
    (0..trials).map(move |turn| (round + if turn % 2 == 1 { turn.div_ceil(2) } else { trials - turn / 2 }) % trials)
}

/// Times a command from start to exit, with pipes on all three streams as an agent runs a hook, and returns its stdout.
/// The rig's own runner polls, which is too coarse here.
pub(super) fn timed(mut command: Command, stdin: &str) -> Result<(Duration, String)> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let started = Instant::now();
    let mut child = command.spawn()?;
    child.stdin.take().context("stdin is piped")?.write_all(stdin.as_bytes())?;
    let output = child.wait_with_output()?;
    let time = started.elapsed();
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok((time, String::from_utf8(output.stdout)?))
}

pub(super) fn wall_time(command: Command, stdin: &str) -> Result<Duration> {
    timed(command, stdin).map(|(time, _)| time)
}

/// The instructions that a program runs outside the kernel, the loader's included. No other load changes them.
pub(super) fn instructions(rig: &Rig, program: &Path, args: &[&str], stdin: &str) -> Result<u64> {
    let options = ["--tool=callgrind", "--callgrind-out-file=callgrind.out"];
    let mut command = rig.command(programs::require("valgrind", "valgrind")?, &options);
    command.arg(program).args(args);
    timed(command, stdin)?;
    let profile = rig.read("callgrind.out");
    Ok(profile.lines().find_map(|line| line.strip_prefix("summary: ")).context("callgrind gave no total")?.parse()?)
}

/// The API cost that the simulator has counted.
#[derive(Clone, Copy, Default)]
pub(super) struct Cost {
    pub(super) requests: u64,
    pub(super) points: u64,
}

impl Cost {
    pub(super) fn of(rig: &Rig, work: impl FnOnce() -> Result<()>) -> Result<Self> {
        rig.sim.reset_stats();
        work()?;
        ensure!(rig.sim.count("invalid") == 0, "a query was not valid against GitHub's schema");
        Ok(Self { requests: rig.sim.count("requests"), points: rig.sim.count("points") })
    }
}

/// Runs `pr-tracker ARGS` and returns its peak resident memory.
pub(super) fn peak_megabytes(rig: &Rig, args: &[&str], stdin: &str) -> Result<f64> {
    // A child's peak memory starts at its parent's size, so the small `time` program has to be the parent.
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

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn in_four_rounds_each_of_four_trials_follows_each_other() {
        let rounds: Vec<Vec<usize>> = (0..4).map(|round| order(round, 4).collect()).collect();
        assert!(rounds.iter().all(|round| BTreeSet::from_iter(round).len() == 4));
        assert_eq!(BTreeSet::from_iter(rounds.iter().flat_map(|round| round.windows(2))).len(), 12);
    }
}
