//! One world from start to end: things happen, the real tracker refreshes, and sessions call its hooks.

mod agents;

use std::error::Error;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, UNIX_EPOCH};

use fastrand::Rng;
use pr_tracker_sdk::{RefreshOptions, Settings, Tracker};
use serde_json::json;
use tempfile::TempDir;

use self::agents::Agent;
use crate::github::EPOCH_SECONDS;
use crate::history::{random_flaw, weighted};
use crate::oracle::{MAX_WAKES, Oracle, SESSIONS};
use crate::plant::Plant;
use crate::server::Server;
use crate::tally::Tally;
use crate::world::{Author, Flaw, MINUTE, Outage, SECOND, State, Time, World};

pub(crate) type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const OPEN_PRS: usize = 8;

/// Plays a world until it has had `events`, then lets it settle.
pub(crate) fn play(seed: u64, events: u64, plant: Option<Plant>) -> Result<Tally> {
    // The product draws its jitter and shuffles from this thread's generator.
    fastrand::seed(seed);
    let mut play = Play::new(seed, plant)?;
    while play.world().events < events {
        play.tick()?;
    }
    play.settle()?;
    let (events, prs, minutes) = {
        let world = play.world();
        (world.events, world.prs.len() as u64 - 1, world.now / MINUTE)
    };
    let mut tally = play.oracle.tally;
    tally.counts.extend([("events", events), ("pull requests", prs), ("minutes", minutes), ("worlds", 1)]);
    Ok(tally)
}

struct Play {
    rng: Rng,
    oracle: Oracle,
    agents: [Agent; SESSIONS],
    plant: Option<Plant>,
    outage_ends_at: Time,
    tracker: Tracker,
    world: Arc<Mutex<World>>,
    _server: Server,
    folder: TempDir,
}

/// The lock is never held across a call to the tracker, whose clock and requests both take it.
fn lock(world: &Mutex<World>) -> MutexGuard<'_, World> {
    world.lock().expect("the pretend GitHub has panicked")
}

impl Play {
    fn new(seed: u64, plant: Option<Plant>) -> Result<Self> {
        let world = Arc::new(Mutex::new(World::new(seed)));
        let server = Server::start(&world, plant)?;
        let folder = tempfile::tempdir_in(Path::new("/dev/shm")).or_else(|_| tempfile::tempdir())?;
        let (settings, problems) = Settings::from_json(&json!({
            "notify": {
                "muted": [Author::Muted.login()], "trusted": [Author::TrustedBot.login()],
                "max_wakes": MAX_WAKES, "desktop": false, "stop_surface": false,
            },
            // These PRs are far busier than real ones, and the budget would rightly slow their reads.
            "github": {"points_per_hour": 100_000},
        }));
        assert_eq!(problems, [""; 0]);
        let clock = Arc::downgrade(&world);
        let tracker = Tracker::builder()
            .state_dir(folder.path().join("state"))
            .settings(settings)
            .token("dummy")
            .api_url(server.url())
            .clock(move || {
                let now = clock.upgrade().map_or(0, |world| lock(&world).now);
                UNIX_EPOCH + Duration::from_secs(EPOCH_SECONDS) + Duration::from_millis(now)
            })
            .build()?;
        tracker.init()?;
        let (rng, oracle, agents) = (Rng::with_seed(seed), Oracle::default(), Default::default());
        Ok(Self { rng, oracle, agents, plant, outage_ends_at: 0, tracker, world, _server: server, folder })
    }

    fn world(&self) -> MutexGuard<'_, World> {
        lock(&self.world)
    }

    fn open_prs(&self) -> Vec<usize> {
        self.world().prs.iter().filter(|pr| pr.state == State::Open).map(|pr| pr.number).collect()
    }

    fn tick(&mut self) -> Result<()> {
        let (step, is_lull) =
            weighted(&mut self.rng, &[(12, (10, false)), (6, (45, false)), (2, (150, false)), (2, (200, true))]);
        self.world().now += self.rng.u64(step * SECOND / 2..=step * SECOND * 3 / 2);
        self.change_weather();
        self.world().prs.iter_mut().for_each(|pr| pr.is_busy = false);
        if !is_lull {
            for session in 0..SESSIONS {
                self.work(session)?;
            }
            self.change_github();
        }
        self.refresh()?;
        (0..SESSIONS).try_for_each(|session| self.listen(session))
    }

    fn change_weather(&mut self) {
        let (world, rng) = (&mut *lock(&self.world), &mut self.rng);
        if world.now >= self.outage_ends_at {
            let outages = [Outage::BadGateway, Outage::Dropped, Outage::RateLimit, Outage::Login];
            world.outage = rng.choice(outages).filter(|_| rng.u32(..60) == 0);
            if world.outage.is_some() {
                self.outage_ends_at = world.now + weighted(rng, &[(6, 0), (3, 3 * MINUTE), (1, 20 * MINUTE)]);
                self.oracle.tally.count("outages");
            }
        }
        for number in 1..world.prs.len() {
            let pr = &mut world.prs[number];
            pr.flaw = pr.flaw.filter(|_| rng.bool()).or_else(|| (rng.u32(..16) == 0).then(|| random_flaw(rng)));
            pr.flaw.take_if(|_| pr.state == State::Merged);
            if let Some(outage) = world.outage.filter(|_| pr.state != State::Merged) {
                world.note(number, format_args!("outage: {outage:?}"));
            }
        }
    }

    fn change_github(&mut self) {
        let open = self.open_prs();
        let (world, rng) = (&mut *lock(&self.world), &mut self.rng);
        (0..3).for_each(|_| world.advance_main(rng));
        for number in open {
            for _ in 0..weighted(rng, &[(3, 0), (1, 1), (2, 5), (2, 9), (3, 14)]) {
                world.advance_checks(rng, number);
            }
            if world.prs[number].conflicts.is_none() && rng.u32(..3) > 0 {
                world.compute_mergeability(rng, number);
            }
            for _ in 0..weighted(rng, &[(8, 0), (2, 1), (1, 2), (1, 5)]) {
                if world.prs[number].state == State::Open {
                    world.stir(rng, number);
                }
            }
        }
        let number = rng.usize(..world.prs.len());
        if world.prs[number].state == State::Closed {
            world.reopen(number);
        }
    }

    fn refresh(&mut self) -> Result<()> {
        self.tracker.refresh(&RefreshOptions::default())?;
        if let Some(Plant::Ledger(sql)) = self.plant {
            rusqlite::Connection::open(self.tracker.ledger_path())?.execute_batch(sql)?;
            // Without its markers the ledger makes them anew, for events that were put back too.
            std::fs::remove_dir_all(self.tracker.state_dir().join("pending"))?;
        }
        let world = &mut *lock(&self.world);
        let is_calm =
            world.outage.is_none() && world.prs.iter().filter(|pr| pr.flaw == Some(Flaw::Everything)).count() < 2;
        self.oracle.take_reads(world);
        self.oracle.check_deadlines(world, is_calm);
        Ok(())
    }

    /// GitHub answers and nothing changes, for longer than the oracle's longest deadline. Then everyone looks.
    fn settle(&mut self) -> Result<()> {
        self.world().outage = None;
        self.world().prs.iter_mut().for_each(|pr| pr.flaw = None);
        (0..SESSIONS).try_for_each(|session| self.finish_call(session))?;
        for step in [1, 1, 2, 3, 7, 30, 30] {
            self.world().now += step * MINUTE;
            self.refresh()?;
        }
        (0..SESSIONS).try_for_each(|session| self.catch_up(session))
    }
}
