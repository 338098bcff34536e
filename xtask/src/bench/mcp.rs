//! How soon the MCP server answers.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use pr_tracker_rig::{Rig, Value, json};

use super::measure::{interleaved, milliseconds};
use super::report::{Report, Unit};
use super::scene::{SESSION, Scenes};

const STARTS: u32 = 30;

pub(super) fn measure(scenes: &Scenes, report: &mut Report) -> Result<()> {
    let [start] = interleaved(STARTS, [scenes.base()?], |scene| Ok(Server::start(&scene.rig, SESSION)?.1))?;
    report.figure("MCP server, start to `initialize` reply", milliseconds(start), Unit::Milliseconds).bar(50.0);
    Ok(())
}

/// An MCP client that blocks on each reply. The rig's own client polls, which is too coarse for timing.
pub(super) struct Server {
    child: Child,
    replies: BufReader<ChildStdout>,
    last_id: u32,
}

impl Server {
    /// Starts the server, and returns once it has answered `initialize`, with how long that took.
    pub(super) fn start(rig: &Rig, session: &str) -> Result<(Self, Duration)> {
        let client = json!({"name": "bench", "version": "1"});
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        let mut command = rig.command(rig.executable(), &["mcp"]);
        command.env("CLAUDE_CODE_SESSION_ID", session).stdin(Stdio::piped()).stdout(Stdio::piped());

        let (started, mut child) = (Instant::now(), command.spawn()?);
        let replies = BufReader::new(child.stdout.take().context("stdout is piped")?);
        let mut server = Self { child, replies, last_id: 0 };
        server.ask("initialize", &hello, "serverInfo")?;
        let time = started.elapsed();
        server.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok((server, time))
    }

    /// Times a tool whose result must hold `wanted`.
    pub(super) fn call(&mut self, tool: &str, wanted: &str) -> Result<Duration> {
        let started = Instant::now();
        self.ask("tools/call", &json!({"name": tool, "arguments": {}}), wanted).map(|()| started.elapsed())
    }

    fn ask(&mut self, method: &str, params: &Value, wanted: &str) -> Result<()> {
        self.last_id += 1;
        self.send(&json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}))?;
        let mut reply = String::new();
        self.replies.read_line(&mut reply)?;
        ensure!(reply.contains(wanted), "the server answered {reply:?}");
        Ok(())
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        Ok(self.child.stdin.as_mut().context("stdin is piped")?.write_all(format!("{message}\n").as_bytes())?)
    }
}

impl Drop for Server {
    /// Ends the server: waiting for it closes its stdin.
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}
