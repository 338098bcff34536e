//! What a failing check's log can cost the refresh that reports it.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use pr_tracker_rig::{Rig, json};

use super::measure::{median, peak_megabytes, wall_time};
use super::report::{Report, Unit};
use super::scene::Scenes;

const HUGE_LOG_BYTES: u64 = 200_000_000;
const ROUNDS: u32 = 3;
const CAUSE: &str = "error: the disk is full";

pub(super) fn measure(scenes: &Scenes, report: &mut Report) -> Result<()> {
    huge_log(scenes.executable(), report)?;
    stalled_log(scenes.executable(), report)
}

fn huge_log(executable: &Path, report: &mut Report) -> Result<()> {
    let rig = about_to_fail(executable, HUGE_LOG_BYTES);
    let memory = peak_megabytes(&rig, &["refresh", "--force"], "")?;
    let detail = if reported(&rig)?.contains(CAUSE) { "its last lines were quoted" } else { "not read to its end" };
    report.figure("Refresh with a 200 MB log, peak memory", memory, Unit::Megabytes).bar(50.0).detail(detail);
    Ok(())
}

fn stalled_log(executable: &Path, report: &mut Report) -> Result<()> {
    let refresh = |stalled: bool| -> Result<Duration> {
        let rig = about_to_fail(executable, 0);
        if stalled {
            rig.sim.fault(json!({"kind": "stalled_log"}));
        }
        let time = wall_time(rig.command(executable, &["refresh", "--force"]), "")?;
        reported(&rig)?;
        Ok(time)
    };
    let usual_time = |stalled| (0..ROUNDS).map(|_| refresh(stalled)).collect::<Result<_>>().map(median);
    let delay = usual_time(true)?.saturating_sub(usual_time(false)?);
    report.figure("Delay added by a stalled log", delay.as_secs_f64(), Unit::Seconds).bar(3.0);
    Ok(())
}

/// A tracked PR whose check has failed since the last read, with the cause after `padding` bytes of its log.
fn about_to_fail(executable: &Path, padding: u64) -> Rig {
    let rig = Rig::new(executable);
    rig.watch(1, json!({}));
    let log = format!("{CAUSE}\n##[error]Process completed with exit code 1.\n");
    rig.github(1, json!({"checks": [{"name": "test", "conclusion": "failure", "log": log, "logPadding": padding}]}));
    rig
}

fn reported(rig: &Rig) -> Result<String> {
    ensure!(rig.sim.count("logDownloads") > 0, "the refresh never asked for the log");
    let message = rig.queued();
    ensure!(message.contains("checks failing on #1"), "the failure was not reported");
    Ok(message)
}
