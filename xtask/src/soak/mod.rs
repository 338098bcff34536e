//! `cargo xtask soak`: real processes under kills, network faults and a full disk.
//! `docs/contributing/soak.md` has the method.

mod agent;
mod census;
mod client;
mod crowd;
mod disk;
mod follower;
mod github;
mod report;
mod tally;
mod world;

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use pr_tracker_rig::{Mishap, Rig, Upgrade, json};

use self::census::Census;
use self::disk::Disk;
use self::follower::Follower;
use self::report::Row;
use self::world::{Phase, World};
use crate::cargo::Product;
use crate::programs::{self, Run};

const SESSIONS: u32 = 20;
/// A wait longer than a lease plus a waiter's next check, so that every repeat has happened by its end.
const LEAST_SETTLING: Duration = Duration::from_secs(25);
/// A wait longer than a waiter takes to restart the watcher, plus the watcher's back-off.
const MOST_SETTLING: Duration = Duration::from_secs(150);

/// Fast reads and no limit on wakes or points, so that ten minutes hold a week's work. Format 1's fixture is never
/// too old to keep.
const SETTINGS: &str = "\
[refresh]
autostart = true
active_seconds = 2
interval_seconds = 3
jitter_seconds = 0
[notify]
batch_seconds = 1
max_wakes = 1000000
desktop = false
[github]
points_per_hour = 1000000
[retention]
terminal_ttl_days = 36500
";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Run only this part
    part: Option<Part>,
    /// How long the faults last, or longer if one has not been played yet
    #[arg(long, default_value_t = 600)]
    seconds: u64,
    /// How many upgrades the crowd makes
    #[arg(long, default_value_t = 12)]
    rounds: u32,
    /// A pr-tracker that writes format 1, whose hooks, waiters and watcher join the crowd
    #[arg(long, value_name = "PATH")]
    earlier: Option<PathBuf>,
    /// Seeds the choices, but not the timing [default: random]
    #[arg(long)]
    seed: Option<u64>,
    #[command(flatten)]
    product: Product,
    /// This is the run inside the namespaces
    #[arg(long, hide = true)]
    inside: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// Sessions, waiters, an MCP server and the watcher, under every fault
    Sessions,
    /// The upgrade from format 1 by many processes at once, under kills and a full disk
    Crowd,
    /// The upgrade of the Python ledger, stopped at each step
    Upgrade,
}

pub(crate) fn run(args: Args) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the soak needs Linux's namespaces and /proc");
    programs::prepare_simulator()?;
    let (executable, seed) = (args.product.executable("release")?, args.seed.unwrap_or_else(|| fastrand::u64(..)));
    if args.inside {
        return inside(&args, &executable, seed);
    }
    let parts = args.part.map_or(vec![Part::Sessions, Part::Crowd, Part::Upgrade], |part| vec![part]);
    let play = |part| match part {
        Part::Sessions => isolated("sessions", &args, &executable, seed),
        Part::Crowd => isolated("crowd", &args, &executable, seed),
        Part::Upgrade => upgrade(&executable),
    };
    // A part that fails does not keep the others from running.
    parts.into_iter().map(play).collect::<Vec<_>>().into_iter().collect()
}

/// Runs a part in namespaces of its own, so that the small disk is private and no kill can reach another process.
fn isolated(part: &str, args: &Args, executable: &Path, seed: u64) -> Result<()> {
    let mut unshare = programs::command(programs::require("unshare", "util-linux")?);
    unshare.args(["--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]);
    if !rustix::process::geteuid().is_root() {
        unshare.arg("--map-root-user");
    }
    // The shell is process 1, and reaps the watchers that have lost their parents.
    unshare.args(["sh", "-c", r#""$@"; exit $?"#, "sh"]).arg(env::current_exe()?);
    unshare.args(["soak", part, "--inside", &format!("--seed={seed}")]);
    unshare.args([format!("--seconds={}", args.seconds), format!("--rounds={}", args.rounds)]);
    if let Some(earlier) = &args.earlier {
        unshare.arg("--earlier").arg(earlier.canonicalize()?);
    }
    unshare.arg("--executable").arg(executable).run()
}

fn inside(args: &Args, executable: &Path, seed: u64) -> Result<()> {
    ensure!(std::os::unix::process::parent_id() == 1, "--inside is internal");
    let (mut rig, length) = (Rig::new(executable), Duration::from_secs(args.seconds));
    let disk = Disk::mount(&rig.home().join("disk"))?;
    rig.set_env("PR_TRACKER_STATE_DIR", disk.path().join("state"));
    rig.settings(SETTINGS);
    rig.sim.post("config", json!({"rateLimit": 100_000_000, "latency": {"ms": 150, "perId": 2, "log": 150}}));
    eprintln!("soaking with seed {seed}");
    let world = World::new(rig, length, seed);
    let rows = match args.part {
        Some(Part::Crowd) => crowd::play(&world, &disk, args.rounds, args.earlier.as_deref()),
        _ => sessions(&world, &disk, length),
    };
    // The rig would fail on any request past the secondary limits, which the rows judge more finely.
    let invalid = Row::at_most("Queries that GitHub's schema refuses", world.rig.sim.count("invalid"), 0);
    world.rig.sim.reset_stats();
    report::print(&rows?.into_iter().chain([invalid]).collect::<Vec<_>>())
}

fn sessions(world: &World, disk: &Disk, length: Duration) -> Result<Vec<Row>> {
    world.rig.cli(&["init"]);
    let (census, follower, faulted_for) = thread::scope(|scope| {
        let mut actors: Vec<_> = (0..SESSIONS).map(|index| scope.spawn(move || agent::play(world, index))).collect();
        actors.push(scope.spawn(|| client::play(world)));
        let troubles = [
            scope.spawn(|| github::make_news(world)),
            scope.spawn(|| github::play_faults(world)),
            scope.spawn(|| census::kill_watchers(world)),
            scope.spawn(|| disk.play(world)),
        ];
        let census = scope.spawn(|| Census::take(world));
        let follower = scope.spawn(|| Follower::play(world));
        // A thread that ends early has panicked, and the scope passes that on.
        let is_sound = || !actors.iter().any(thread::ScopedJoinHandle::is_finished);
        let is_played = || world.elapsed() >= length && world.tally().has_played_everything();
        while is_sound() && !is_played() && world.elapsed() < length + MOST_SETTLING {
            thread::sleep(Duration::from_millis(200));
        }
        world.enter(Phase::Settling);
        troubles.into_iter().for_each(|thread| thread.join().expect("the faults were played"));
        let (faulted_for, calm_since) = (world.elapsed(), Instant::now());
        eprintln!("settling");
        let is_settled = || calm_since.elapsed() >= LEAST_SETTLING && world.tally().unheard().is_empty();
        while is_sound() && !is_settled() && calm_since.elapsed() < MOST_SETTLING {
            thread::sleep(Duration::from_millis(200));
        }
        world.enter(Phase::Ending);
        (census.join().expect("the census was taken"), follower.join().expect("the stream was followed"), faulted_for)
    });

    let mut rows = report::rows(world, &census, faulted_for)?;
    rows.extend(follower.rows(world));
    if !rows.iter().all(Row::is_met) {
        eprintln!("the state folder is kept in {}", keep(&world.rig.state())?.display());
    }
    Ok(rows.into_iter().chain([Row::none("Processes left behind", census::left_behind(world)?)]).collect())
}

/// Copies the state folder out for inspection, since the small disk disappears with its namespace.
fn keep(state: &Path) -> Result<PathBuf> {
    let folder = tempfile::Builder::new().prefix("pr-tracker-soak-").tempdir()?.keep();
    for entry in fs::read_dir(state)?.flatten().filter(|entry| entry.path().is_file()) {
        fs::copy(entry.path(), folder.join(entry.file_name()))?;
    }
    Ok(folder)
}

fn upgrade(executable: &Path) -> Result<()> {
    programs::require("strace", "strace")?;
    let (rig, mut rows) = (Rig::new(executable), Vec::new());
    for (has_log, ledger) in [(false, "a closed ledger"), (true, "a ledger with a write-ahead log")] {
        let upgrade = Upgrade::new(&rig, has_log);
        for mishap in Mishap::ALL {
            eprintln!("upgrading {ledger}: {mishap} at each of {} steps", upgrade.steps().len());
            let faults = upgrade.steps().iter().filter_map(|step| upgrade.survives(step, mishap).err());
            let name = format!("Upgrades of {ledger} harmed by {mishap}, of {} steps", upgrade.steps().len());
            rows.push(Row::none(name, faults.collect()));
        }
    }
    report::print(&rows)
}
