//! The first request for each PR that has come due: its fingerprint, or a full read if there is none to compare.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use pr_tracker_core::polling::plan::{Baseline, Parts, Urgency};
use pr_tracker_core::polling::queue::{Item, Stage, free_places};
use pr_tracker_core::polling::schedule::RIDES_ALONG;
use pr_tracker_core::settings::Settings;

use super::Engine;
use super::work::{Step, Tick, Work};
use crate::account::repository_key;
use crate::error::Result;
use crate::github::{Account, Ask, Probe};
use crate::ledger::{Ledger, PrRow};
use crate::store::apply::Applier;

/// When more PRs than this want a full read at once, the older ones are a backlog.
const MOST_NEW: usize = 10;

impl Engine {
    /// Queues the first request of each of `rows` that is not on its way already.
    pub(in crate::polling) fn take_on(&mut self, ledger: &Ledger, settings: &Settings, rows: Vec<PrRow>) -> Result<()> {
        let mut by_account: BTreeMap<Account, Vec<PrRow>> = BTreeMap::new();
        for row in rows {
            if !self.has(&row) {
                by_account.entry(self.account_for(&row, settings)).or_default().push(row);
            }
        }
        for (account, rows) in by_account {
            let tick = Tick { applier: Applier::new(&self.tracker, ledger, settings, &account)?, account };
            ledger.read(|| self.start_tick(ledger, &Arc::new(tick), rows))?;
        }
        Ok(())
    }

    fn start_tick(&mut self, ledger: &Ledger, tick: &Arc<Tick>, mut rows: Vec<PrRow>) -> Result<()> {
        rows.sort_by_key(|row| Reverse((row.hot_until, row.id)));
        // Whatever made these fail may do so again, so the same one must not always go first.
        if rows.iter().any(|row| row.read_failure.is_some()) {
            fastrand::shuffle(&mut rows);
        }
        let (mut probes, mut reads) = (Vec::new(), Vec::new());
        for row in rows {
            let baseline = row.baseline();
            if let Some(probe) = self.probe(ledger, &row, baseline.as_ref())? {
                probes.push(Work::new(row, tick, None, Step::Probe(probe)).into_item(Urgency::Change, false));
                continue;
            }
            let earlier = ledger.snapshot(row.id)?.map(Arc::new);
            let ask = Ask {
                pr: row.pr.clone(),
                earlier: earlier.clone(),
                parts: Parts::ALL,
                expects_failure: row.checks_fail > 0,
                in_pieces: baseline.is_some_and(|baseline| baseline.is_read_in_pieces(self.tracker.now())),
            };
            let urgency = match reads.len() {
                _ if self.is_forced => Urgency::Change,
                0..MOST_NEW => Urgency::New,
                _ => Urgency::Backlog,
            };
            reads.push(Work::new(row, tick, earlier, Step::Read(ask)).into_item(urgency, false));
        }
        if !self.is_forced && probes.iter().any(|item| !item.is_suspect) {
            self.fill_free_places(ledger, tick, &mut probes)?;
        }
        self.enqueue(Stage::Fingerprint, tick, probes);
        self.enqueue(Stage::Read, tick, reads);
        Ok(())
    }

    pub(super) fn account_for(&self, row: &PrRow, settings: &Settings) -> Account {
        Account::for_repo(row.pr.repo(), settings).reading(row.pr.repo(), self.tracker.connections())
    }

    /// Whether a request about it is waiting or on its way, or its read has yet to be stored.
    fn has(&self, row: &PrRow) -> bool {
        self.fetching.contains_key(&row.id) || self.batches.iter().any(|batch| batch.holds(row.id))
    }

    /// A PR that has just cooled down is the likeliest to be pushed to, and asking about it too costs nothing.
    fn fill_free_places(&self, ledger: &Ledger, tick: &Arc<Tick>, probes: &mut Vec<Item<Work>>) -> Result<()> {
        let (now, places) = (self.tracker.now(), free_places(probes.len(), tick.applier.batch_sizes()));
        let mut rows = if places > 0 { ledger.prs_changed_lately(now - RIDES_ALONG, now)? } else { Vec::new() };
        let is_ours = |row: &PrRow| self.account_for(row, &tick.applier.settings) == tick.account;
        rows.retain(|row| row.hot_until <= now && !self.has(row) && is_ours(row));
        rows.retain(|row| probes.iter().all(|item| item.work.row.id != row.id));
        rows.sort_by_key(|row| Reverse(row.changed_at));
        for row in rows.into_iter().take(places) {
            if let Some(probe) = self.probe(ledger, &row, row.baseline().as_ref())? {
                probes.push(Work::new(row, tick, None, Step::Probe(probe)).into_item(Urgency::Change, false));
            }
        }
        Ok(())
    }

    /// `None` if the PR is to be read in full whatever its fingerprint says.
    fn probe(&self, ledger: &Ledger, row: &PrRow, baseline: Option<&Baseline>) -> Result<Option<Probe>> {
        let Some((baseline, node_id)) = baseline.zip(row.node_id.clone()) else { return Ok(None) };
        if self.is_forced && row.refetch || !ledger.is_intact(row.id)? {
            return Ok(None);
        }
        let failing = if row.checks_fail > 0 { ledger.snapshot(row.id)? } else { None };
        let waiting = failing.filter(|snapshot| snapshot.waits_on_base());
        let base = waiting.map(|snapshot| format!("{} {}", repository_key(row.pr.repo()), snapshot.pull.base_ref));
        let with_runs = baseline.fingerprint.runs.is_some_and(|runs| runs.failed > 0);
        let watched = baseline.watched.keys().cloned().collect();
        Ok(Some(Probe { node_id, with_merge_state: baseline.watches_merge_state, with_runs, base, watched }))
    }
}
