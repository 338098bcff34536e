//! Measures hooks, commands and screens at the base size and at ten times that, in turn.

use std::time::Duration;

use anyhow::{Result, ensure};
use pr_tracker_rig::{Value, json, url};

use super::hook::{Recorder, idle_call};
use super::mcp::Server;
use super::measure::{instructions, interleaved, peak_megabytes_so_far, time, timed};
use super::picker::Picker;
use super::report::{Report, TENFOLD, Unit};
use super::scene::{REPO, SESSION, Scene, Scenes};

/// The most that a hook's time may grow at ten times the size. It allows for deeper B-trees, and for noise between
/// runs.
const NO_LONGER: f64 = 1.1;
const HOOK_ROUNDS: u32 = 200;
const ROUNDS: u32 = 21;
const SLOW_ROUNDS: u32 = 7;

pub(super) fn measure(scenes: &Scenes, report: &mut Report) -> Result<()> {
    let mut both = Both { scenes: scenes.sizes()?, report };
    both.hooks()?;
    both.commands()?;
    both.mcp()?;
    both.screens()
}

struct Both<'a> {
    scenes: [&'a Scene; 2],
    report: &'a mut Report,
}

/// One run of the executable.
struct Trial<'a> {
    name: &'a str,
    args: &'a [&'a str],
    /// Part of what it must print. If this is empty, it must print nothing.
    prints: &'a str,
    rounds: u32,
    bar: f64,
}

impl Both<'_> {
    fn hooks(&mut self) -> Result<()> {
        let scenes = self.scenes;
        let hook = |name, prints| Trial { name, args: &["hook"], prints, rounds: HOOK_ROUNDS, bar: NO_LONGER };
        self.run(&hook("Idle hook", ""), |size| idle_call(&scenes[size].session()))?;

        let mut recorders = scenes.map(Recorder::new);
        self.run(&hook("Recording hook", ""), |size| recorders[size].next_call())?;
        recorders.into_iter().try_for_each(Recorder::finish)?;

        self.run(&hook("Delivering hook", "Please rebase"), |size| {
            scenes[size].rig.cli(&["tell", &url((REPO, 1)), "Please rebase"]);
            idle_call(&scenes[size].session())
        })?;
        let events: [(&str, &str, Value); 3] = [
            ("Prompt hook", "UserPromptSubmit", json!({"prompt": "Carry on"})),
            ("Stop hook", "Stop", json!({})),
            ("SessionStart hook", "SessionStart", json!({"source": "resume"})),
        ];
        events.into_iter().try_for_each(|(name, event, more)| {
            self.run(&hook(name, ""), |size| scenes[size].session().payload(event, more.clone()).to_string())
        })
    }

    fn commands(&mut self) -> Result<()> {
        let pr = url((REPO, 1));
        let commands: [(&str, &[&str], &str); 10] = [
            ("`list`", &["list"], "Retry"),
            ("`list --scope all`", &["list", "--scope", "all"], "merged"),
            ("`status`", &["status"], SESSION),
            ("`statusline`, all sessions", &["statusline"], "failing"),
            ("`statusline`, one session", &["statusline", "--session", SESSION], "5 PRs"),
            ("`who`", &["who", "service-0#1"], SESSION),
            ("`log`", &["log"], "Please rebase"),
            ("`show`", &["show", &pr], "Retry"),
            ("`refresh`, nothing due", &["refresh"], ""),
            ("`refresh --force`, nothing new", &["refresh", "--force"], ""),
        ];
        for (name, args, prints) in commands {
            let rounds = if args.contains(&"--force") || args.contains(&"all") { SLOW_ROUNDS } else { ROUNDS };
            self.run(&Trial { name, args, prints, rounds, bar: TENFOLD }, |_| String::new())?;
        }
        Ok(())
    }

    /// `prepare` is given the size's position, and returns stdin. Its time does not count.
    fn run(&mut self, trial: &Trial<'_>, mut prepare: impl FnMut(usize) -> String) -> Result<()> {
        let Trial { name, args, prints, rounds, bar } = *trial;
        let rigs = self.scenes.map(|scene| &scene.rig);
        let times = interleaved(rounds, [0, 1], |size| {
            let (time, output) = timed(rigs[size].command(rigs[size].executable(), args), &prepare(size))?;
            ensure!(output.contains(prints) && output.is_empty() == prints.is_empty(), "{name} printed {output:?}");
            Ok(time)
        })?;
        let mut count = |size: usize| instructions(rigs[size], rigs[size].executable(), args, &prepare(size));
        let counts = [count(0)?, count(1)?];
        let growth = self.report.growth_in_time(name, times);
        (growth.bar, growth.instructions) = (bar, Some(counts));
        Ok(())
    }

    fn mcp(&mut self) -> Result<()> {
        let start = |scene: &Scene| Server::start(&scene.rig, SESSION);
        self.time("MCP server, start to `initialize` reply", |scene| Ok(start(scene)?.1))?;
        let mut servers = [start(self.scenes[0])?.0, start(self.scenes[1])?.0];
        let times = interleaved(ROUNDS, [0, 1], |size| servers[size].call("subscriptions", "Retry"))?;
        self.report.growth_in_time("MCP call of `subscriptions`", times);
        Ok(())
    }

    fn screens(&mut self) -> Result<()> {
        self.time("Picker, first paint", |scene| Ok(Picker::launch(&scene.rig)?.1))?;
        let [base, large] = self.scenes.map(|scene| Picker::launch(&scene.rig)?.0.slowest_key_and_memory());
        let [base, large] = [base?, large?];
        self.report.growth_in_time("Picker, slowest key", [base.0, large.0]);
        self.report.growth("Picker, peak memory", [base.1, large.1], Unit::Megabytes);

        let servers = self.scenes.map(|scene| scene.rig.serve(&[]));
        let times = interleaved(ROUNDS, servers.each_ref(), |server| {
            Ok(time(|| assert_eq!(server.ask("GET /api/state", &[]).status, 200)))
        })?;
        self.report.growth_in_time("`/api/state`", times);
        let [base, large] = servers.each_ref().map(|server| peak_megabytes_so_far(server.process.id()));
        self.report.growth("`serve`, peak memory", [base?, large?], Unit::Megabytes);
        Ok(())
    }

    fn time(&mut self, name: &str, work: impl FnMut(&Scene) -> Result<Duration>) -> Result<()> {
        self.report.growth_in_time(name, interleaved(ROUNDS, self.scenes, work)?);
        Ok(())
    }
}
