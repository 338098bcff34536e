//! Counts the product's processes and files from outside. Also kills the watcher, which no actor owns.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use pr_tracker_rig::{PATIENCE, Value, walk};
use rustix::process::{Pid, Signal, kill_process};

use super::tally::{Kill, Role};
use super::world::{Phase, World};

const PERIOD: Duration = Duration::from_millis(400);

/// The peak of each count.
#[derive(Default)]
pub(super) struct Census {
    /// Each role's private memory, without the executable's shared pages.
    pub(super) kilobytes: BTreeMap<Role, u64>,
    pub(super) descriptors: u64,
    pub(super) threads: u64,
    pub(super) processes: u64,
    pub(super) state_kilobytes: u64,
    pub(super) state_files: u64,
    /// The requests past GitHub's secondary limits.
    pub(super) excess: u64,
    /// Those within a minute of a watcher's kill. The next watcher does not know what that one had used.
    pub(super) excused: u64,
    /// Each write that was seen waiting in the backlog.
    pub(super) put_off: BTreeSet<String>,
}

struct Running {
    pid: i32,
    command: String,
    role: Option<Role>,
}

impl Census {
    pub(super) fn take(world: &World) -> Self {
        let mut census = Self::default();
        while world.phase() != Phase::Ending {
            census.count(&running(world), &world.rig.state());
            census.count_excess(world);
            thread::sleep(PERIOD);
        }
        census
    }

    fn count_excess(&mut self, world: &World) {
        let stats = world.rig.sim.stats();
        let counts = stats["secondaryExceeded"].as_object().into_iter().flat_map(|limits| limits.values());
        let excess = counts.filter_map(Value::as_u64).max().unwrap_or(0);
        let killed_at = world.tally().kills.iter().rfind(|kill| kill.role == Role::Watcher).map(|kill| kill.at);
        if killed_at.is_some_and(|at| world.elapsed() < at + Duration::from_mins(1)) {
            self.excused += excess - self.excess;
        }
        self.excess = excess;
    }

    fn count(&mut self, processes: &[Running], state: &Path) {
        let raise = |most: &mut u64, seen: u64| *most = seen.max(*most);
        let ours: Vec<_> = processes.iter().filter_map(|process| Some((process.pid, process.role?))).collect();
        raise(&mut self.processes, ours.len() as u64);
        for (pid, role) in ours {
            let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
            let field = |name| status.split_once(name)?.1.split_whitespace().next()?.parse().ok();
            raise(self.kilobytes.entry(role).or_default(), field("RssAnon:").unwrap_or(0));
            raise(&mut self.threads, field("Threads:").unwrap_or(0));
            raise(&mut self.descriptors, fs::read_dir(format!("/proc/{pid}/fd")).map_or(0, Iterator::count) as u64);
        }
        let files = walk(state).into_iter().filter_map(|path| path.metadata().ok()).filter(fs::Metadata::is_file);
        let sizes: Vec<u64> = files.map(|file| file.blocks() * 512).collect();
        raise(&mut self.state_files, sizes.len() as u64);
        raise(&mut self.state_kilobytes, sizes.iter().sum::<u64>() / 1024);
        let backlog = fs::read_to_string(state.join("backlog")).unwrap_or_default();
        self.put_off.extend(backlog.lines().filter(|line| line.starts_with('{')).map(str::to_owned));
    }
}

/// Kills the watcher from time to time, mostly while it has several requests in flight.
pub(super) fn kill_watchers(world: &World) {
    let mut dice = world.dice("watcher");
    world.pause(10_000);
    while world.pause(dice.u64(..20_000)) && world.may_kill_daemons() {
        let Some(watcher) = running(world).into_iter().find(|process| process.role == Some(Role::Watcher)) else {
            continue;
        };
        let is_amid_reads = dice.u32(..4) > 0 && world.await_reads();
        if Pid::from_raw(watcher.pid).is_some_and(|pid| kill_process(pid, Signal::KILL).is_ok()) {
            let mut tally = world.tally();
            tally.kills.push(Kill { role: Role::Watcher, process: world.number(), at: world.elapsed() });
            tally.kills_amid_reads += usize::from(is_amid_reads);
        }
    }
}

/// What is left running after the sessions end. One watcher may be, and it must exit when its state folder is removed.
pub(super) fn left_behind(world: &World) -> Result<Vec<String>> {
    let mut left = running(world);
    if let Some(watcher) = left.iter().position(|process| process.role == Some(Role::Watcher)) {
        left.remove(watcher);
    }
    // The watcher may be adding a file to the folder, so it is moved rather than emptied.
    fs::rename(world.rig.state(), world.rig.state().with_extension("removed"))?;
    let removed_at = Instant::now();
    while !running(world).is_empty() && removed_at.elapsed() < PATIENCE {
        thread::sleep(PERIOD);
    }
    let commands = left.into_iter().chain(running(world)).map(|process| process.command);
    Ok(commands.chain(world.tally().outlived.clone()).collect())
}

/// Every process that has the rig's home, whoever started it.
fn running(world: &World) -> Vec<Running> {
    let home = format!("HOME={}\0", world.rig.home().display());
    let executable = format!("{}\0", world.rig.executable().display());
    let describe = |entry: fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let read = |name| fs::read_to_string(entry.path().join(name)).ok();
        read("environ").filter(|environment| environment.contains(&home))?;
        let command = read("cmdline")?;
        let role = command.strip_prefix(&executable).and_then(|arguments| {
            let roles = [("hook\0wait", Role::Waiter), ("hook", Role::Hook), ("mcp", Role::Server)].into_iter();
            roles
                .chain([("refresh", Role::Watcher), ("events", Role::Follower)])
                .find(|(start, _)| arguments.starts_with(start))
        });
        Some(Running { pid, command: command.replace('\0', " "), role: role.map(|(_, role)| role) })
    };
    fs::read_dir("/proc").expect("/proc is mounted").flatten().filter_map(describe).collect()
}
