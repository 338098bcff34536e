//! Runs the SDK in this process, on a rig's ledger, at a time of the test's choosing.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use pr_tracker_rig::{Rig, TOKEN, Value, context};
use pr_tracker_sdk::{HookOptions, RefreshOptions, Tracker};

pub(crate) const MINUTE: u64 = 60;
pub(crate) const HOUR: u64 = 60 * MINUTE;
pub(crate) const DAY: u64 = 24 * HOUR;

/// A clock that runs ahead of the real one. Once it has moved, make every refresh through it.
pub(crate) struct Clock<'a> {
    rig: &'a Rig,
    ahead: Arc<AtomicU64>,
}

impl<'a> Clock<'a> {
    pub(crate) fn new(rig: &'a Rig) -> Self {
        Self { rig, ahead: Arc::default() }
    }

    /// Time passes with nothing running, as when a laptop sleeps.
    pub(crate) fn skip(&self, seconds: u64) -> &Self {
        self.ahead.fetch_add(seconds, Ordering::Relaxed);
        self
    }

    /// Time passes with a refresh every `step` seconds, as under a service.
    pub(crate) fn run(&self, seconds: u64, step: u64) {
        for _ in 0..seconds / step {
            self.skip(step).tick();
        }
    }

    /// Reads what is due, and returns how many requests that took.
    pub(crate) fn tick(&self) -> u64 {
        self.refresh(false)
    }

    pub(crate) fn force(&self) -> u64 {
        self.refresh(true)
    }

    /// Handles a hook's payload, and returns what the agent is told.
    pub(crate) fn hook(&self, payload: &Value) -> String {
        context(&self.tracker().hook(&payload.to_string(), &HookOptions::default()).unwrap().unwrap_or_default())
    }

    /// Claims the news, and neither acknowledges nor releases it.
    pub(crate) fn crash_during_hook(&self, payload: &Value) {
        assert!(self.tracker().claim_hook(&payload.to_string(), &HookOptions::default()).unwrap().is_some());
    }

    fn refresh(&self, force: bool) -> u64 {
        let mut options = RefreshOptions::default();
        options.force = force;
        let before = self.rig.sim.count("requests");
        self.tracker().refresh(&options).unwrap();
        self.rig.sim.count("requests") - before
    }

    pub(crate) fn seconds_ahead(&self) -> u64 {
        self.ahead.load(Ordering::Relaxed)
    }

    pub(crate) fn tracker(&self) -> Tracker {
        let ahead = Arc::clone(&self.ahead);
        Tracker::builder()
            .state_dir(self.rig.state())
            .settings_path(self.rig.home().join(".config/pr-tracker/settings.toml"))
            .token(TOKEN)
            .api_url(self.rig.sim.url())
            .clock(move || SystemTime::now() + Duration::from_secs(ahead.load(Ordering::Relaxed)))
            .build()
            .unwrap()
    }
}
