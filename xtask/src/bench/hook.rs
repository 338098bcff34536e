//! Measures the hook against an empty program, and against the least that a Python hook would take.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use pr_tracker_rig::{Rig, Session, json, url};

use super::measure::{instructions, interleaved, milliseconds, peak_megabytes, wall_time};
use super::report::{Report, Unit};
use super::scene::{Scene, Scenes};
use crate::programs::{self, Run};

const ROUNDS: u32 = 500;
const RECORDED_REPO: &str = "acme/new";

const EMPTY_PROGRAM: &str =
    "fn main() { std::io::Read::read_to_end(&mut std::io::stdin(), &mut Vec::new()).unwrap(); }";
/// Python starts without `site`, so that no installed package adds to its time.
const PYTHON_FLOOR: [&str; 4] = ["-I", "-S", "-c", "import json, sqlite3, sys; sys.stdin.read()"];

pub(super) fn measure(scenes: &Scenes, report: &mut Report) -> Result<()> {
    let (scene, executable) = (scenes.base()?, scenes.executable());
    let (rig, idle_call) = (&scene.rig, idle_call(&scene.session()));
    let empty_program = compile_empty_program(rig)?;
    // Ask Python for its real path, since a version manager's shim would add its own start-up time.
    let ask = "import platform, sys; print(platform.python_version(), sys.executable, end='')";
    let python = programs::command("python3").args(["-c", ask]).read()?;
    let (version, python) = python.split_once(' ').unwrap_or_default();

    let mut recorder = Recorder::new(scene);
    let trials: [(&Path, &[&str], bool); 4] = [
        (&empty_program, &[], false),
        (executable, &["hook"], false),
        (executable, &["hook"], true),
        (Path::new(python), &PYTHON_FLOOR, false),
    ];
    let mut payload = |records| if records { recorder.next_call() } else { idle_call.clone() };
    let [empty, idle, recording, floor] = interleaved(ROUNDS, trials, |(program, args, records)| {
        wall_time(rig.command(program, args), &payload(records))
    })?;
    let against_empty = |time| format!("{:.2} ms against {:.2}", milliseconds(time), milliseconds(empty));
    for (call, time, bar, goal) in [("Idle", idle, 1.8, 1.1), ("Recording", recording, 4.5, 2.5)] {
        let name = format!("{call} hook, against an empty program");
        report.figure(name, time.div_duration_f64(empty), Unit::Times).bar(bar).goal(goal).detail(against_empty(time));
    }
    let name = format!("Python {version} importing `json` and `sqlite3`, against an empty program");
    report.figure(name, floor.div_duration_f64(empty), Unit::Times).detail(against_empty(floor));

    for (name, (program, args, records)) in
        ["Empty program", "Idle hook", "Recording hook", "That Python"].iter().zip(trials)
    {
        let count = instructions(rig, program, args, &payload(records))?;
        report.figure(format!("{name}, instructions"), count as f64, Unit::Count);
    }
    for (call, records) in [("Idle", false), ("Recording", true)] {
        let memory = peak_megabytes(rig, &["hook"], &payload(records))?;
        report.figure(format!("{call} hook, peak memory"), memory, Unit::Megabytes).bar(20.0);
    }
    recorder.finish()
}

fn compile_empty_program(rig: &Rig) -> Result<PathBuf> {
    let program = rig.home().join("empty");
    programs::command("rustc")
        .args(["-Copt-level=s", "-Clto=fat", "-Ccodegen-units=1", "-Cstrip=symbols", "-o"])
        .arg(&program)
        .arg(rig.write("empty.rs", EMPTY_PROGRAM))
        .run()?;
    Ok(program)
}

/// Makes calls that each open a new PR. Dropping it takes those PRs out of the shared ledger.
pub(super) struct Recorder<'a> {
    scene: &'a Scene,
    calls: u32,
}

impl<'a> Recorder<'a> {
    pub(super) fn new(scene: &'a Scene) -> Self {
        Self { scene, calls: 0 }
    }

    pub(super) fn next_call(&mut self) -> String {
        self.calls += 1;
        tool_call(&self.scene.session(), "gh pr create --fill", &url((RECORDED_REPO, self.calls)))
    }

    /// Checks that the calls recorded their PRs. The hook exits 0 whatever happens, so only the ledger shows it.
    pub(super) fn finish(self) -> Result<()> {
        let recorded = self.scene.forget(RECORDED_REPO)?;
        ensure!(recorded == self.calls, "the hook recorded {recorded} PRs instead of {}", self.calls);
        Ok(())
    }
}

impl Drop for Recorder<'_> {
    fn drop(&mut self) {
        let _ = self.scene.forget(RECORDED_REPO);
    }
}

/// A 2 KB payload with nothing to record.
pub(super) fn idle_call(session: &Session<'_>) -> String {
    tool_call(session, "cargo test", &"test parser::reads_a_number ... ok\n".repeat(55))
}

fn tool_call(session: &Session<'_>, command: &str, stdout: &str) -> String {
    let call = json!({
        "tool_name": "Bash", "tool_input": {"command": command}, "tool_response": {"stdout": stdout, "stderr": ""},
    });
    session.payload("PostToolUse", call).to_string()
}
