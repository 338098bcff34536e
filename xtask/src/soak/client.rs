//! A session without hooks, which has only the MCP server and its pushes.

use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use pr_tracker_rig::{Mcp, PATIENCE, Value, json, url};

use super::tally::{Kill, Opened, Role, Source};
use super::world::{Phase, World};

const SESSION: &str = "session-mcp";
const REPO: &str = "acme/served";
/// The share of calls during or just after which the server is killed.
const KILL_RATE: f64 = 0.1;

struct Client<'a> {
    world: &'a World,
    dice: Rng,
    server: Mcp,
    process: u32,
    pushes_seen: usize,
    dies_at: Instant,
}

pub(super) fn play(world: &World) {
    let (server, dice, dies_at) = (connect(world), world.dice(SESSION), Instant::now() + Duration::from_secs(15));
    let mut client = Client { world, dice, server, process: world.number(), pushes_seen: 0, dies_at };
    let (mut wanted, mut has_news) = (None::<Opened>, false);
    while world.phase() != Phase::Ending {
        if world.has_faults() && wanted.is_none() && world.tally().has_room_for_pr(SESSION) {
            wanted = Some(world.open_pr(REPO, SESSION));
        }
        let subscribed = wanted.take_if(|pr| client.subscribe(pr));
        world.tally().prs.extend(subscribed);
        let pushes = client.server.pushes().len();
        has_news |= std::mem::replace(&mut client.pushes_seen, pushes) < pushes;
        has_news = has_news && !client.read_news();
        if Instant::now() >= client.dies_at {
            client.kill();
        }
        thread::sleep(Duration::from_millis(250));
    }
    client.read_news();
    client.server.close();
}

fn connect(world: &World) -> Mcp {
    Mcp::connect(world.rig.mcp_call(SESSION), "soak")
}

impl Client<'_> {
    /// Subscribes to a PR. What precedes the baseline raises no event, so the PR counts only once its baseline is
    /// complete.
    fn subscribe(&mut self, pr: &Opened) -> bool {
        let result = self.call("subscribe", json!({"pr": url(pr.id())}));
        result["baseline"]["checks"][0].is_object()
    }

    /// Reads the pending events, and returns whether it got them all.
    fn read_news(&mut self) -> bool {
        self.call("pending_events", json!({}))["remaining"] == 0
    }

    /// The tool's result, or null if it failed or the server was killed first.
    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let (world, began_at, printed) = (self.world, Instant::now(), self.server.process.stdout().len());
        let id = self.server.send("tools/call", json!({"name": tool, "arguments": arguments}));
        let is_unlucky = self.dice.f64() < KILL_RATE && world.may_kill_daemons();
        let patience = if is_unlucky { Duration::from_millis(self.dice.u64(..40)) } else { PATIENCE };
        let reply = |server: &Mcp| server.received().into_iter().rfind(|message| message["id"] == id);
        // Parsing the server's whole output is slow, so do it only when there is more.
        let is_answered = |server: &Mcp| server.process.stdout().len() > printed && reply(server).is_some();
        while !is_answered(&self.server) && self.server.process.is_running() && began_at.elapsed() < patience {
            thread::sleep((began_at.elapsed() / 10).min(Duration::from_millis(50)));
        }
        if is_unlucky {
            self.server.process.kill();
            self.server.process.await_output();
        }
        let reply = reply(&self.server);
        if reply.is_none() && !is_unlucky {
            world.tally().misbehaviour.push(format!("the server did not answer {tool}"));
        }
        let result = reply.unwrap_or_default()["result"]["structuredContent"].take();
        let (process, at, was_swept) = (self.process, world.elapsed(), world.phase() == Phase::Ending);
        let message = result["message"].as_str().unwrap_or_default();
        world.tally().hear(SESSION, message, Source { process, at, was_taken: true, was_swept });
        if is_unlucky {
            self.restart();
        }
        result
    }

    fn kill(&mut self) {
        if self.world.may_kill_daemons() {
            self.server.process.kill();
            self.restart();
        }
    }

    fn restart(&mut self) {
        let world = self.world;
        world.tally().kills.push(Kill { role: Role::Server, process: self.process, at: world.elapsed() });
        (self.server, self.process, self.pushes_seen) = (connect(world), world.number(), 0);
        self.dies_at = Instant::now() + Duration::from_millis(self.dice.u64(2_000..40_000));
    }
}
