//! What the soak's threads share.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use pr_tracker_rig::{Rig, json, running, sha};

use super::tally::{Opened, Tally};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Faults,
    /// No new events and no prompts: each event still queued must wake its session.
    Settling,
    Ending,
}

pub(super) struct World {
    pub(super) rig: Rig,
    length: Duration,
    seed: u64,
    began_at: Instant,
    phase: Mutex<Phase>,
    last_number: AtomicU32,
    tally: Mutex<Tally>,
}

impl World {
    pub(super) fn new(rig: Rig, length: Duration, seed: u64) -> Self {
        let (phase, last_number, tally) = (Mutex::new(Phase::Faults), AtomicU32::default(), Mutex::default());
        Self { rig, length, seed, began_at: Instant::now(), phase, last_number, tally }
    }

    pub(super) fn elapsed(&self) -> Duration {
        self.began_at.elapsed()
    }

    pub(super) fn phase(&self) -> Phase {
        *self.phase.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn enter(&self, phase: Phase) {
        *self.phase.lock().unwrap_or_else(PoisonError::into_inner) = phase;
    }

    pub(super) fn has_faults(&self) -> bool {
        self.phase() == Phase::Faults
    }

    /// Whether the watcher and the MCP server may be killed. They are spared in the last third, so that a leak has time
    /// to show.
    pub(super) fn may_kill_daemons(&self) -> bool {
        self.has_faults() && self.elapsed() < (self.length * 2 / 3).max(Duration::from_secs(60))
    }

    pub(super) fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A number that no other PR, event or process has.
    pub(super) fn number(&self) -> u32 {
        self.last_number.fetch_add(1, Ordering::Relaxed) + 1
    }

    /// An actor's own random choices.
    pub(super) fn dice(&self, actor: &str) -> Rng {
        Rng::with_seed(actor.bytes().fold(self.seed, |seed, byte| Rng::with_seed(seed ^ u64::from(byte)).u64(..)))
    }

    /// Sleeps, but not past the end of the faults. Returns whether they go on.
    pub(super) fn pause(&self, millis: u64) -> bool {
        let until = Instant::now() + Duration::from_millis(millis);
        while self.has_faults() && Instant::now() < until {
            thread::sleep(until.saturating_duration_since(Instant::now()).min(Duration::from_millis(100)));
        }
        self.has_faults()
    }

    /// Waits a few seconds at most for the simulator to have several requests unanswered, and returns whether it has.
    pub(super) fn await_reads(&self) -> bool {
        let has_several = || self.rig.sim.stats()["inFlight"].as_u64() > Some(1);
        (0..100).take_while(|_| self.pause(50)).any(|_| has_several())
    }

    /// Opens a PR on the simulator. It gets events once it is in the tally.
    pub(super) fn open_pr(&self, repo: &str, session: &str) -> Opened {
        let pr = Opened::new(repo, self.number(), session);
        let fields = json!({"head": pr.branch(), "sha": sha(&pr.branch()), "checks": [running("build")]});
        self.rig.github(pr.id(), fields);
        pr
    }
}
