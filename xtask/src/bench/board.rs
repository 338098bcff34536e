//! Measures the board, from the command's start to its exit.

use anyhow::{Result, ensure};

use super::measure::{interleaved, milliseconds, timed};
use super::report::{Report, Unit, grouped};
use super::scene::Scenes;

const RUNS: u32 = 21;

pub(super) fn measure(scenes: &Scenes, report: &mut Report) -> Result<()> {
    for (crowd, scale) in scenes.crowds()?.into_iter().zip([1.0, 10.0]) {
        let [time] = interleaved(RUNS, [&crowd.rig], |rig| {
            let (time, board) = timed(rig.command(rig.executable(), &[]), "")?;
            ensure!(board.matches("Retry").count() == crowd.open as usize, "the board does not list every PR");
            Ok(time)
        })?;
        let name = format!("Board, {} PRs", grouped(crowd.open.into()));
        report.figure(name, milliseconds(time), Unit::Milliseconds).bar(50.0 * scale);
    }
    Ok(())
}
