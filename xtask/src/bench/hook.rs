//! The hook beside the least that any program could take.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use pr_tracker_rig::{Rig, json, url};

use super::measure::{median, milliseconds, peak_megabytes, wall_time};
use super::report::{Figure, Unit};
use crate::programs::{self, Run};

const SESSIONS: u32 = 100;
const PRS_PER_SESSION: u32 = 100;
const WARM_UP_ROUNDS: u32 = 20;
const ROUNDS: u32 = 500;

const EMPTY_PROGRAM: &str =
    "fn main() { std::io::Read::read_to_end(&mut std::io::stdin(), &mut Vec::new()).unwrap(); }";

pub(super) fn measure(executable: &Path) -> Result<Vec<Figure>> {
    let rig = Rig::new(executable);
    let empty_program = compile_empty_program(&rig)?;
    fill_ledger(&rig);

    let idle_call = idle_call(&rig);
    let recording_call = |number| tool_call(&rig, "gh pr create --fill", &url(("acme/new", number)));
    let hook = || rig.command(executable, &["hook"]);

    // Interleaved, so that whatever else the machine does falls on all three alike.
    let (mut empty, mut idle, mut recording) = (Vec::new(), Vec::new(), Vec::new());
    let calls = WARM_UP_ROUNDS + ROUNDS;
    for round in 1..=calls {
        let mut trials = [
            (&mut empty, rig.command(&empty_program, &[]), idle_call.clone()),
            (&mut idle, hook(), idle_call.clone()),
            (&mut recording, hook(), recording_call(round)),
        ];
        // Whichever follows a write runs slower, so each takes its turn at that.
        if round % 2 == 0 {
            trials.swap(0, 1);
        }
        for (times, command, payload) in trials {
            let time = wall_time(command, &payload)?;
            times.extend((round > WARM_UP_ROUNDS).then_some(time));
        }
    }
    let idle_memory = peak_megabytes(&rig, &["hook"], &idle_call)?;
    let recording_memory = peak_megabytes(&rig, &["hook"], &recording_call(calls + 1))?;

    // The hook exits 0 whatever happens, so only the ledger shows that it did the work.
    let (rows, expected) = (rig.rows().len(), (SESSIONS * PRS_PER_SESSION + calls + 1) as usize);
    ensure!(rows == expected, "the ledger holds {rows} PRs instead of {expected}");

    let empty = median(empty);
    Ok(vec![
        ratio("Idle hook, against an empty program", median(idle), empty, 1.5),
        ratio("Recording hook, against an empty program", median(recording), empty, 4.0),
        Figure::new("Idle hook, peak memory", idle_memory, 20.0, Unit::Megabytes),
        Figure::new("Recording hook, peak memory", recording_memory, 20.0, Unit::Megabytes),
    ])
}

fn compile_empty_program(rig: &Rig) -> Result<PathBuf> {
    let program = rig.home().join("empty");
    programs::command("rustc")
        .args(["-Copt-level=3", "-Clto=fat", "-Ccodegen-units=1", "-Cstrip=symbols", "-o"])
        .arg(&program)
        .arg(rig.write("empty.rs", EMPTY_PROGRAM))
        .run()?;
    Ok(program)
}

fn fill_ledger(rig: &Rig) {
    for session in 0..SESSIONS {
        let repo = format!("acme/service-{session}");
        let urls: String = (1..=PRS_PER_SESSION).map(|number| url((repo.as_str(), number)) + "\n").collect();
        rig.call(&["record", "--session", &format!("session-{session}"), "--text", "-"]).stdin(urls).ok();
    }
}

/// A 2 KB payload with nothing to record.
pub(super) fn idle_call(rig: &Rig) -> String {
    tool_call(rig, "cargo test", &"test parser::reads_a_number ... ok\n".repeat(55))
}

fn tool_call(rig: &Rig, command: &str, stdout: &str) -> String {
    let call = json!({
        "tool_name": "Bash", "tool_input": {"command": command}, "tool_response": {"stdout": stdout, "stderr": ""},
    });
    rig.session("session-0").payload("PostToolUse", call).to_string()
}

fn ratio(name: &str, time: Duration, empty: Duration, bar: f64) -> Figure {
    let detail = format!("{:.2} ms against {:.2}", milliseconds(time), milliseconds(empty));
    Figure::new(name, time.div_duration_f64(empty), bar, Unit::Times).detail(detail)
}
