//! One session, as Claude Code drives it: hooks in a turn, and a waiter between turns.

use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use pr_tracker_rig::{Call, Output, PATIENCE, Process, Session, Value, context, json, url};

use super::tally::{Kill, Role, Source};
use super::world::{Phase, World};

const REPOSITORIES: u32 = 4;
const POLL: Duration = Duration::from_millis(40);
const WAKE: i32 = 2;
/// The share of hooks and waiters that are killed at a random time, and as many again the moment that they print.
const KILL_RATE: f64 = 0.05;

struct Agent<'a> {
    world: &'a World,
    id: String,
    repo: String,
    session: Session<'a>,
    host: Process,
    dice: Rng,
    waiters: Vec<(Process, Option<Instant>)>,
    /// A waiter was killed, so only the user can start the next turn.
    is_deaf: bool,
    /// How long the last hook took. A random kill is timed to fall within that span.
    hook_time: Duration,
}

pub(super) fn play(world: &World, index: u32) {
    let (rig, id, repo) = (&world.rig, format!("session-{index}"), format!("acme/app-{}", index % REPOSITORIES));
    let mut agent = Agent {
        session: rig.session(&id).within(rig.checkout(&id, &repo, "main")),
        host: Call::new(rig.command("cat", &[])).interactive().spawn(),
        dice: world.dice(&id),
        waiters: Vec::new(),
        is_deaf: false,
        hook_time: Duration::from_millis(10),
        world,
        id,
        repo,
    };
    world.pause(u64::from(index) * 200);
    let start = agent.session.payload("SessionStart", json!({"source": "startup"}));
    agent.start_waiter(&start);
    agent.hook(&start);
    agent.turn("Fix the bug");
    while let Some(prompt) = agent.idle() {
        agent.turn(&prompt);
    }
    agent.end(index.is_multiple_of(2));
}

impl Agent<'_> {
    /// Returns the prompt of the next turn, from a waiter or the user.
    fn idle(&mut self) -> Option<String> {
        let user_types_at = Instant::now() + Duration::from_millis(self.dice.u64(5_000..30_000));
        while self.world.phase() != Phase::Ending {
            let user_types = if self.world.has_faults() { Instant::now() >= user_types_at } else { self.is_deaf };
            if let Some(prompt) = self.collect_waiters().or_else(|| user_types.then(|| "Carry on".to_owned())) {
                return Some(prompt);
            }
            thread::sleep(POLL);
        }
        None
    }

    fn turn(&mut self, prompt: &str) {
        self.hook(&self.session.payload("UserPromptSubmit", json!({"prompt": prompt})));
        for is_continued in [false, true] {
            for _ in 0..self.dice.u32(1..=2) {
                self.world.pause(self.dice.u64(200..1500));
                self.hook(&self.session.payload("PostToolUse", json!({"tool_name": "Read"})));
            }
            if self.world.has_faults() && self.world.tally().has_room_for_pr(&self.id) {
                self.open_pr();
            }
            let stop = self.session.payload("Stop", json!({"stop_hook_active": is_continued}));
            self.start_waiter(&stop);
            if self.hook(&stop).is_none_or(|told| told.is_empty()) {
                break;
            }
        }
    }

    fn open_pr(&mut self) {
        let pr = self.world.open_pr(&self.repo, &self.id);
        let branch = pr.branch();
        let recorded = match self.dice.u32(..4) {
            0 => self.shell(&format!("gh pr create --fill --head {branch} >/dev/null"), ""),
            _ => self.shell("gh pr create --fill", &url(pr.id())),
        };
        // A killed hook may not have recorded the PR, so push to its branch, which finds it.
        if recorded.is_none() {
            self.world.tally().pushed_again += 1;
            let pushed = format!("To github.com:{}.git\n   1111111..2222222  {branch} -> {branch}\n", self.repo);
            while self.shell(&format!("git push origin {branch}"), &pushed).is_none() {}
        }
        self.world.tally().prs.push(pr);
    }

    fn shell(&mut self, command: &str, output: &str) -> Option<String> {
        self.hook(&self.session.shell_payload(command, output))
    }

    /// Returns what the agent is told, or `None` if the hook was killed.
    fn hook(&mut self, payload: &Value) -> Option<String> {
        let (began_at, mut process) = (Instant::now(), self.spawn(&["hook"], payload));
        if self.is_unlucky() {
            thread::sleep(self.hook_time.mul_f64(self.dice.f64()));
            process.kill();
        }
        let output = process.wait();
        if output.code.is_some() {
            self.hook_time = began_at.elapsed().min(Duration::from_millis(100));
        }
        let told = context(&serde_json::from_str(&output.stdout).unwrap_or_default());
        self.account(Role::Hook, &output, &told);
        output.code.map(|_| told)
    }

    fn start_waiter(&mut self, payload: &Value) {
        let process = self.spawn(&["hook", "wait", "--for", "604500"], payload);
        let life = Duration::from_secs(5).mul_f64(self.dice.f64().powi(3));
        let dies_at = self.is_unlucky().then(|| Instant::now() + life);
        self.waiters.push((process, dies_at));
        self.is_deaf = false;
    }

    /// Kills the waiters whose time has come. Returns the message of one that has woken the session.
    fn collect_waiters(&mut self) -> Option<String> {
        let mut wake = None;
        for (mut process, dies_at) in std::mem::take(&mut self.waiters) {
            if dies_at.is_some_and(|at| at <= Instant::now()) && self.world.has_faults() {
                process.kill();
            }
            if process.is_running() {
                self.waiters.push((process, dies_at));
                continue;
            }
            let output = process.wait();
            self.account(Role::Waiter, &output, &output.stdout);
            self.is_deaf |= output.code.is_none();
            if output.code == Some(WAKE) {
                self.world.tally().wakes += 1;
                wake = Some(output.stdout);
            }
        }
        wake
    }

    fn spawn(&mut self, args: &[&str], payload: &Value) -> Process {
        let call = self.world.rig.call(args).env("CLAUDE_PID", self.host.id().to_string()).stdin(payload.to_string());
        if self.is_unlucky() { call.killed_once_it_prints() } else { call }.spawn()
    }

    fn is_unlucky(&mut self) -> bool {
        self.dice.f64() < KILL_RATE && self.world.has_faults()
    }

    fn account(&self, role: Role, output: &Output, message: &str) {
        let (world, was_taken) = (self.world, output.code.is_some());
        let (process, at, was_swept) = (world.number(), world.elapsed(), world.phase() == Phase::Ending);
        let mut tally = world.tally();
        tally.calls += 1;
        tally.hear(&self.id, message, Source { process, at, was_taken, was_swept });
        match output.code {
            None => tally.kills.push(Kill { role, process, at }),
            Some(0) if output.stderr.is_empty() => {}
            Some(WAKE) if role == Role::Waiter && output.stderr == output.stdout => {}
            Some(_) => tally.misbehaviour.push(format!("a {role:?} of {}: {output}", self.id)),
        }
    }

    /// Takes what is still queued, and ends the session with a SessionEnd or by killing the agent. Its waiters must
    /// then exit.
    fn end(mut self, is_orderly: bool) {
        self.hook(&self.session.payload("PostToolUse", json!({"tool_name": "Read"})));
        if is_orderly {
            self.hook(&self.session.payload("SessionEnd", json!({"reason": "other"})));
        } else {
            self.host.kill();
        }
        let ended_at = Instant::now();
        while !self.waiters.is_empty() && ended_at.elapsed() < PATIENCE {
            self.collect_waiters();
            thread::sleep(POLL);
        }
        self.world.tally().outlived.extend(self.waiters.iter().map(|_| format!("a waiter of {}", self.id)));
    }
}
