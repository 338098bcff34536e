//! Counts the product's processes and files from outside. It also kills the watcher, which no other actor owns.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use pr_tracker_rig::{PATIENCE, walk};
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
        let (mut census, mut dice) = (Self::default(), world.dice("watcher"));
        let mut kills_at = Duration::from_secs(12);
        while world.phase() != Phase::Ending {
            let processes = running(world);
            census.count(&processes, &world.rig.state());
            let watcher = processes.iter().find(|process| process.role == Some(Role::Watcher));
            if let Some(pid) = watcher.and_then(|watcher| Pid::from_raw(watcher.pid))
                && world.elapsed() >= kills_at
                && world.may_kill_daemons()
                && kill_process(pid, Signal::KILL).is_ok()
            {
                world.tally().kills.push(Kill { role: Role::Watcher, process: world.number(), at: world.elapsed() });
                kills_at = world.elapsed() + Duration::from_millis(dice.u64(..20_000));
            }
            thread::sleep(PERIOD);
        }
        census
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
            roles.chain([("refresh", Role::Watcher)]).find(|(start, _)| arguments.starts_with(start))
        });
        Some(Running { pid, command: command.replace('\0', " "), role: role.map(|(_, role)| role) })
    };
    fs::read_dir("/proc").expect("/proc is mounted").flatten().filter_map(describe).collect()
}
