//! Takes due PRs through their requests: a fingerprint, a read of what changed, and what explains a failure.
//!
//! Requests run on threads that have no ledger. The thread that owns the engine plans them and stores their results,
//! and never waits for one, so a request that hangs holds up only its own PRs.

mod batch;
mod dispatch;
mod intake;
mod results;
mod work;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use pr_tracker_core::polling::queue::{Item, Queue, Stage};
use pr_tracker_core::settings::Settings;

use self::batch::Batch;
use self::dispatch::Flight;
use self::work::{Landing, Tick, Work};
use super::refresh::Refreshed;
use crate::Tracker;
use crate::error::Result;
use crate::github::Account;
use crate::ledger::{LAST_TICK, Ledger, PrId, PrRow};
use crate::os::poll::Bell;

/// How often a single refresh looks at its deadlines while nothing comes in.
const DEADLINE_CHECK: Duration = Duration::from_millis(50);

pub(super) struct Engine {
    tracker: Tracker,
    is_forced: bool,
    bell: Bell,
    sender: mpsc::Sender<Landing>,
    landings: mpsc::Receiver<Landing>,
    queues: BTreeMap<Account, Queue<Work>>,
    flights: BTreeMap<u64, Flight>,
    flights_sent: u64,
    /// The PRs that have a request waiting or on its way, each with its repository and its tick.
    fetching: BTreeMap<PrId, (String, Arc<Tick>)>,
    batches: Vec<Batch>,
    refused_accounts: BTreeSet<Account>,
    /// The PRs that were hidden from their account, and that gh's login can see.
    hidden: Vec<PrRow>,
    counts: Refreshed,
}

impl Engine {
    /// Use it on the thread that made it. A forced one reads every change, whatever the budget.
    pub(super) fn new(tracker: &Tracker, is_forced: bool) -> Self {
        let (sender, landings) = mpsc::channel();
        Self {
            tracker: tracker.clone(),
            is_forced,
            bell: Bell::for_this_thread(),
            sender,
            landings,
            queues: BTreeMap::new(),
            flights: BTreeMap::new(),
            flights_sent: 0,
            fetching: BTreeMap::new(),
            batches: Vec::new(),
            refused_accounts: BTreeSet::new(),
            hidden: Vec::new(),
            counts: Refreshed::default(),
        }
    }

    /// Reads `rows` to the end. It waits for a large log, but not for one that has stalled.
    pub(super) fn run(&mut self, ledger: &Ledger, settings: &Settings, rows: Vec<PrRow>) -> Result<()> {
        self.take_on(ledger, settings, rows)?;
        loop {
            self.advance(ledger)?;
            if self.fetching.is_empty() && !self.batches.iter().any(Batch::is_worth_waiting_for) {
                return Ok(());
            }
            thread::park_timeout(DEADLINE_CHECK);
        }
    }

    /// Stores what has come in, and sends what may go out. It does not wait.
    pub(super) fn advance(&mut self, ledger: &Ledger) -> Result<()> {
        let read_before = self.counts.read;
        while let Ok(landing) = self.landings.try_recv() {
            self.land(ledger, landing)?;
            // Storing the next may take a while, and what this one led to need not wait for that.
            self.dispatch(ledger)?;
        }
        self.dispatch(ledger)?;
        self.apply_batches(ledger)?;
        if self.counts.read > read_before {
            ledger.write(|| ledger.set_time(LAST_TICK, self.tracker.now()))?;
        }
        Ok(())
    }

    /// Whether a reply or a log has come in since the last call.
    pub(super) fn has_news(&self) -> bool {
        self.bell.has_rung()
    }

    pub(super) fn is_busy(&self) -> bool {
        !self.fetching.is_empty() || !self.batches.is_empty()
    }

    /// Whether a host's default login failed at its last try.
    pub(super) fn is_login_refused(&self) -> bool {
        self.refused_accounts.iter().any(|account| account.name.is_empty())
    }

    /// What has been done since the last call.
    pub(super) fn take_counts(&mut self) -> Refreshed {
        std::mem::take(&mut self.counts)
    }

    fn enqueue(&mut self, stage: Stage, tick: &Arc<Tick>, items: Vec<Item<Work>>) {
        self.fetching.extend(items.iter().map(|item| (item.work.row.id, (item.repo.clone(), tick.clone()))));
        self.queues.entry(tick.account.clone()).or_default().add(stage, items, tick.applier.batch_sizes());
    }
}
