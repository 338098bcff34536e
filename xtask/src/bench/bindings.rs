//! Measures an idle hook through each binding, against starting the executable for the same payload.

use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use pr_tracker_rig::json;

use super::hook::idle_call;
use super::measure::{median, milliseconds, wall_time};
use super::report::{Report, Unit};
use super::scene::Scenes;

const STARTS: usize = 300;
/// Enough for a garbage collector's heap to reach its working size.
const WARM_UP_CALLS: &str = "30000";
const CALLS: &str = "100000";
/// V8 otherwise doubles its young generation at a moment of its own choosing, which would pass for a leak.
const FIXED_NURSERY: &str = "--max-semi-space-size=1";

pub(super) fn measure(scenes: &Scenes, report: &mut Report) -> Result<()> {
    let (rig, executable) = (scenes.rig(), scenes.executable());
    rig.create(1, json!({}));
    let payload = idle_call(&rig.agent());
    let starts = (0..STARTS).map(|_| wall_time(rig.command(executable, &["hook"]), &payload));
    let start = median(starts.collect::<Result<_>>()?);

    // Inside the repository, `pr-tracker` would name the repository's own package.
    rig.write("idle_hook.py", include_str!("bindings/idle_hook.py"));
    rig.write("idle_hook.cjs", include_str!("bindings/idle_hook.cjs"));
    let programs = [
        ("Python", rig.python(&["idle_hook.py", WARM_UP_CALLS, CALLS])),
        ("Node", rig.node(&["--expose-gc", FIXED_NURSERY, "idle_hook.cjs", WARM_UP_CALLS, CALLS])),
    ];
    for (language, program) in programs {
        let mut process = program.stdin(payload.as_str()).spawn();
        // Wait with no deadline, since on a slow machine this outlasts the rig's timeout.
        while process.is_running() {
            thread::sleep(Duration::from_millis(200));
        }
        let result = process.wait().exits(0).json();
        let number = |key: &str| result[key].as_f64().with_context(|| format!("{language} did not report {key}"));
        // An idle call returns nothing, so only a recording call shows that the binding understood the payload.
        ensure!(result["records"] == true, "the hook did nothing in {language}");
        let call = Duration::from_secs_f64(number("median_seconds")?);
        let detail = format!("{:.3} ms against {:.2}", milliseconds(call), milliseconds(start));
        let (speed, growth) = (call.div_duration_f64(start), number("grown_bytes")?.max(0.0) / 1e6);
        let name = format!("Idle hook in {language}, against the executable");
        report.figure(name, speed, Unit::Times).bar(0.1).detail(detail);
        report.figure(format!("Growth of {language} over 100,000 idle hooks"), growth, Unit::Megabytes).bar(1.0);
    }
    Ok(())
}
