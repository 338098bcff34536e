//! The MCP server: how soon it answers, and what it uses while nothing happens.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use pr_tracker_rig::{Rig, SESSION, green, json, url};

use super::measure::{cpu_time, median, milliseconds, peak_megabytes_so_far};
use super::report::{Figure, Unit};

const STARTS: usize = 30;
/// Start-up and the first reads are over after this.
const SETTLING: Duration = Duration::from_secs(5);
/// Longer than a minute, which is how often a quiet PR is read.
const WINDOW: Duration = Duration::from_secs(70);

pub(super) fn measure(executable: &Path) -> Result<Vec<Figure>> {
    let rig = Rig::new(executable);
    rig.github(1, json!({"checks": [green("test")]}));
    let mut mcp = rig.mcp();
    mcp.call("subscribe", json!({"pr": url(1)}));
    let times = (0..STARTS).map(|_| time_to_initialize(&rig)).collect::<Result<Vec<_>>>()?;

    thread::sleep(SETTLING);
    let (pid, started) = (mcp.process.id(), Instant::now());
    let cpu_before = cpu_time(pid)?;
    thread::sleep(WINDOW);
    let percent = 100.0 * (cpu_time(pid)? - cpu_before).div_duration_f64(started.elapsed());
    Ok(vec![
        Figure::new("MCP server, start to `initialize` reply", milliseconds(median(times)), 50.0, Unit::Milliseconds),
        Figure::new("Idle MCP server, peak memory", peak_megabytes_so_far(pid)?, 30.0, Unit::Megabytes)
            .detail(format!("{percent:.2}% of a core")),
    ])
}

/// The rig's own client polls, which is too coarse here.
fn time_to_initialize(rig: &Rig) -> Result<Duration> {
    let client = json!({"name": "bench", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let request = format!("{}\n", json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}));
    let mut command = rig.command(rig.executable(), &["mcp"]);
    command.env("CLAUDE_CODE_SESSION_ID", SESSION).stdin(Stdio::piped()).stdout(Stdio::piped());

    let (started, mut reply) = (Instant::now(), String::new());
    let mut server = command.spawn()?;
    server.stdin.as_mut().context("stdin is piped")?.write_all(request.as_bytes())?;
    BufReader::new(server.stdout.as_mut().context("stdout is piped")?).read_line(&mut reply)?;
    let time = started.elapsed();
    ensure!(server.wait()?.success() && reply.contains("serverInfo"), "the server answered {reply:?}");
    Ok(time)
}
