//! The upgrade from format 1, by whichever of a crowd of processes comes first.

mod format1;

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use fastrand::Rng;
use pr_tracker_rig::{Call, PATIENCE, Process, Value, context, damage, json, red, url, walk};

use super::census;
use super::disk::Disk;
use super::follower::{stream_faults, whole_stream};
use super::report::{Row, lost_prs};
use super::tally::{Kill, Opened, Role, Source, label};
use super::world::World;

const REPO: &str = "acme/crowd";
/// The sessions that the old ledger has. Each starts a waiter and a hook.
const OLD_SESSIONS: usize = 6;
/// The hooks that each record a PR, before, during and after the upgrade.
const RECORDINGS: usize = 24;
const COMMANDS: [&[&str]; 4] = [&["list"], &["log"], &["events", "--after", "now"], &["refresh"]];
const POLL: Duration = Duration::from_millis(20);
/// Longer than a process waits for a lock.
const FULL_FOR: Duration = Duration::from_secs(5);

type Start<'a, R> = Box<dyn FnOnce(&mut R) + 'a>;

/// What all the rounds have found.
#[derive(Default)]
struct Findings {
    upgraders_killed: usize,
    held_up: usize,
    put_off: usize,
    refused: usize,
    lost_prs: Vec<String>,
    harm: Vec<String>,
    stream: Vec<String>,
    false_alarms: Vec<String>,
    left_behind: Vec<String>,
}

struct Member {
    process: Process,
    /// A command has none.
    role: Option<Role>,
    session: String,
    records: Option<Opened>,
}

struct Round<'a> {
    world: &'a World,
    earlier: Option<&'a Path>,
    found: &'a mut Findings,
    dice: Rng,
    members: Vec<Member>,
}

/// Plays `rounds` upgrades: in turn calm, with kills, with a full disk, and with both.
pub(super) fn play(world: &World, disk: &Disk, rounds: u32, earlier: Option<&Path>) -> Result<Vec<Row>> {
    let mut found = Findings::default();
    for index in 0..rounds {
        let (has_kills, fills) = (index & 1 != 0, index & 2 != 0);
        eprintln!("upgrade {} of {rounds}", index + 1);
        let dice = world.dice(&format!("round {index}"));
        Round { world, earlier, found: &mut found, dice, members: Vec::new() }
            .play(has_kills, fills.then_some(disk))?;
    }
    let tally = world.tally();
    let (repeats, labels) = (tally.repeats(), |events: Vec<u32>| events.into_iter().map(label).collect());
    let played = [(found.upgraders_killed, "killing an upgrade"), (found.held_up, "an upgrade on a full disk")];
    let unplayed = played.into_iter().filter(|(count, _)| *count == 0).map(|(_, fault)| fault.to_owned());
    Ok(vec![
        Row::count("Upgrades from format 1", rounds as usize),
        Row::count("Processes in their crowds", tally.calls),
        Row::count("Processes killed as they upgraded", found.upgraders_killed),
        Row::count("Upgrades held up by a full disk", found.held_up),
        Row::none("Kinds of fault never played", unplayed.collect()),
        Row::count("PRs", tally.prs.len()),
        Row::count("Events", tally.events().count()),
        Row::count("Recordings seen in the backlog at once, summed", found.put_off),
        Row::count("Commands refused for a lock or a full disk", found.refused),
        Row::count("PRs recorded again because their hook was killed", tally.pushed_again),
        Row::none("PRs lost", found.lost_prs),
        Row::none("Events lost", labels(tally.unheard())),
        Row::none("Events for another session", labels(tally.strays())),
        Row::count("Repeats after a kill", repeats.after_kill),
        Row::none("Other repeats", repeats.unexplained),
        Row::none("Events that the stream lacks, repeats or has out of order", found.stream),
        Row::none("Ledgers or backups that are damaged or lack history", found.harm),
        Row::none("Processes that failed", tally.misbehaviour.clone()),
        Row::none("Hook failures in `status` with no full disk", found.false_alarms),
        Row::none("Processes left behind", found.left_behind),
    ])
}

impl Round<'_> {
    fn play(mut self, has_kills: bool, disk: Option<&Disk>) -> Result<()> {
        let (world, state, first_pr) = (self.world, self.world.rig.state(), self.world.tally().prs.len());
        let open = |events: usize| {
            let mut pr = world.open_pr(REPO, &format!("session-{}", world.number()));
            pr.events.extend((0..events).map(|_| world.number()));
            pr
        };
        let mut old: Vec<Opened> = (0..OLD_SESSIONS).map(|_| open(2)).collect();
        let new: Vec<Opened> = (0..RECORDINGS).map(|_| open(0)).collect();
        format1::lay_out(&state, &old)?;
        let history = format1::history(&state.join("prs.db"))?;
        ensure!(history.len() > format1::HISTORY_PRS as usize, "the fixture has no events");
        let earlier_watcher = self.start_earlier_version(&old);
        for pr in &mut old {
            let event = world.number();
            world.rig.github(pr.id(), json!({"checks": [red(&label(event))]}));
            pr.events.push(event);
        }
        world.tally().prs.extend(old.iter().cloned());

        // With less than the ledger's size free the backup fails, and with a little more the transaction does.
        let spare = self.dice.u64(..2 * state.join("prs.db").metadata()?.len());
        let filler = disk.map(|disk| disk.fill_but_for(spare)).transpose()?;
        self.gather(&old, new, if has_kills { 3 } else { 0 }, filler)?;

        let prs = world.tally().prs[first_pr..].to_vec();
        self.found.lost_prs.extend(lost_prs(&world.rig, &prs));
        if disk.is_none() && self.earlier.is_none() {
            let status = world.rig.call(&["status", "--json"]).output().json();
            self.found
                .false_alarms
                .extend(status["hook_failures"].as_array().into_iter().flatten().map(Value::to_string));
        }
        self.settle(&old);
        self.inspect(&prs, &history);
        self.members.clear();
        self.found.left_behind.extend(census::left_behind(world)?);
        drop(earlier_watcher);
        // A watcher that was in the middle of a write may have made the folder again.
        let _ = fs::remove_dir_all(&state);
        Ok(fs::remove_dir_all(state.with_extension("removed"))?)
    }

    /// Leaves the earlier version's watcher running, and a waiter of its for every other session.
    fn start_earlier_version(&mut self, old: &[Opened]) -> Option<Process> {
        let (rig, earlier) = (&self.world.rig, self.earlier?);
        let watcher = Call::new(rig.command(earlier, &["refresh", "--watch"])).spawn();
        pr_tracker_rig::eventually("the earlier watcher runs", || rig.watcher().is_some());
        for pr in old.iter().step_by(2) {
            self.hook(true, Role::Hook, &pr.session, None);
            self.collect_until(|round| round.members.iter().all(|member| member.role == Some(Role::Waiter)));
            self.hook(true, Role::Waiter, &pr.session, None);
        }
        Some(watcher)
    }

    /// Starts the crowd and plays the faults, until only waiters and the watcher are left.
    fn gather(
        &mut self,
        old: &[Opened],
        mut new: Vec<Opened>,
        mut kills: u32,
        mut filler: Option<fs::File>,
    ) -> Result<()> {
        let (rig, began_at) = (&self.world.rig, Instant::now());
        let late = new.split_off(RECORDINGS / 2);
        let mut starts: Vec<Start<'_, Self>> = vec![Box::new(|round| {
            round.join(rig.call(&["refresh", "--watch"]), Some(Role::Watcher), "", None);
        })];
        for args in COMMANDS {
            starts.push(Box::new(move |round| round.join(rig.call(args), None, "", None)));
        }
        for (pr, role) in old.iter().flat_map(|pr| [(pr, Role::Hook), (pr, Role::Waiter)]) {
            starts.push(Box::new(move |round| round.hook(false, role, &pr.session, None)));
        }
        for pr in new {
            starts.push(Box::new(|round| round.record(pr)));
        }
        self.dice.shuffle(&mut starts);
        starts.into_iter().for_each(|start| start(self));

        let (mut late, mut put_off) = (late.into_iter(), 0);
        let is_passing = |member: &Member| matches!(member.role, None | Some(Role::Hook));
        while late.len() > 0 || filler.is_some() || self.members.iter().any(is_passing) {
            ensure!(began_at.elapsed() < PATIENCE, "the crowd did not disperse");
            if self.dice.u32(..10) == 0 {
                late.next().into_iter().for_each(|pr| self.record(pr));
            }
            if kills > 0 && self.dice.u32(..10) == 0 && self.kill_upgrader() {
                kills -= 1;
            }
            if filler.take_if(|_| began_at.elapsed() >= FULL_FOR).is_some() {
                self.found.held_up += usize::from(!rig.read(rig.state().join("pr-tracker.log")).contains("upgraded"));
            }
            put_off = put_off.max(rig.read(rig.state().join("backlog")).matches("{\"recording\"").count());
            self.collect();
            thread::sleep(POLL);
        }
        self.found.put_off += put_off;
        Ok(())
    }

    /// Half of the recordings are the earlier version's, if there is one.
    fn record(&mut self, pr: Opened) {
        let is_earlier = self.dice.bool();
        self.hook(is_earlier, Role::Hook, &pr.session.clone(), Some(pr));
    }

    fn hook(&mut self, is_earlier: bool, role: Role, id: &str, records: Option<Opened>) {
        let (rig, session) = (&self.world.rig, self.world.rig.session(id));
        let (args, payload): (&[&str], _) = match (role, &records) {
            (Role::Waiter, _) => (&["hook", "wait", "--for", "600"], session.payload("Stop", json!({}))),
            (_, Some(pr)) => (&["hook"], session.shell_payload("gh pr create --fill", &url(pr.id()))),
            (_, None) => (&["hook"], session.payload("PostToolUse", json!({"tool_name": "Read"}))),
        };
        let executable = self.earlier.filter(|_| is_earlier).unwrap_or(rig.executable());
        self.join(Call::new(rig.command(executable, args)).stdin(payload.to_string()), Some(role), id, records);
    }

    fn join(&mut self, call: Call, role: Option<Role>, session: &str, records: Option<Opened>) {
        self.world.tally().calls += 1;
        self.members.push(Member { process: call.spawn(), role, session: session.to_owned(), records });
    }

    /// Kills the member that holds the upgrade's lock, if one does.
    fn kill_upgrader(&mut self) -> bool {
        let Ok(lock) = self.world.rig.state().join("upgrade.lock").metadata() else { return false };
        let (locks, inode) = (fs::read_to_string("/proc/locks").unwrap_or_default(), format!(":{} ", lock.ino()));
        let holds =
            |pid: u32| locks.lines().any(|line| line.contains(&inode) && line.contains(&format!("WRITE {pid} ")));
        let Some(upgrader) = self.members.iter_mut().find(|member| holds(member.process.id())) else { return false };
        upgrader.process.kill();
        self.found.upgraders_killed += 1;
        true
    }

    /// Accounts for the members that have ended.
    fn collect(&mut self) {
        let world = self.world;
        let ended: Vec<Member> = self.members.extract_if(.., |member| !member.process.is_running()).collect();
        for Member { process, role, session, records } in ended {
            let (output, process, at) = (process.wait(), world.number(), world.elapsed());
            let reply = || context(&serde_json::from_str(&output.stdout).unwrap_or_default());
            let message = if role == Some(Role::Waiter) { output.stdout.clone() } else { reply() };
            let mut tally = world.tally();
            tally.hear(&session, &message, Source { process, at, was_taken: output.code.is_some(), was_swept: false });
            let is_refusal = ["try again", "disk", "No space"].iter().any(|cause| output.stderr.contains(cause));
            match (role, output.code) {
                (_, None) => tally.kills.extend(role.map(|role| Kill { role, process, at })),
                (_, Some(0)) | (Some(Role::Waiter), Some(2)) => {}
                (None, Some(1)) if is_refusal => self.found.refused += 1,
                _ => tally.misbehaviour.push(format!("{role:?} {session}: {output}")),
            }
            match records {
                Some(pr) if output.code.is_none() => {
                    tally.pushed_again += 1;
                    drop(tally);
                    self.record(pr);
                }
                recorded => tally.prs.extend(recorded),
            }
        }
    }

    fn collect_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        let began_at = Instant::now();
        while !is_done(self) && began_at.elapsed() < PATIENCE {
            thread::sleep(POLL);
            self.collect();
        }
    }

    /// Each session starts waiters, as its turns would, until it has had all its news.
    fn settle(&mut self, old: &[Opened]) {
        let began_at = Instant::now();
        while began_at.elapsed() < PATIENCE {
            let unheard = self.world.tally().unheard();
            let owed: Vec<_> = old.iter().filter(|pr| pr.events.iter().any(|event| unheard.contains(event))).collect();
            if owed.is_empty() {
                return;
            }
            for pr in owed {
                if !self.members.iter().any(|member| member.session == pr.session) {
                    self.hook(false, Role::Waiter, &pr.session, None);
                }
            }
            thread::sleep(POLL * 10);
            self.collect();
        }
    }

    fn inspect(&mut self, prs: &[Opened], history: &[String]) {
        let (rig, found) = (&self.world.rig, &mut *self.found);
        let (stream, events) = (whole_stream(rig), prs.iter().flat_map(|pr| pr.events.clone()).collect::<Vec<_>>());
        found.stream.extend(stream_faults(&stream, &events));
        let is_history = |change: &&Value| change["id"].is_i64() && change["url"].to_string().contains("/history/");
        let streamed = stream.iter().filter(is_history).count();
        found.stream.extend((streamed != 2 * history.len()).then(|| format!("{streamed} changes from the history")));

        let backups = walk(&rig.state()).into_iter().filter(|path| path.extension().is_some_and(|end| end == "bak"));
        let databases: Vec<_> = backups.chain([rig.state().join("prs.db")]).collect();
        found.harm.extend((databases.len() < 2).then(|| "there is no backup".to_owned()));
        for database in databases {
            let is_whole = format1::history(&database).is_ok_and(|rows| rows == history);
            found.harm.extend((!is_whole).then(|| format!("{} lacks history", database.display())));
            found.harm.extend(damage(&database));
        }
    }
}
