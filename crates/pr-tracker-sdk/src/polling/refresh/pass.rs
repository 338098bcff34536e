//! One account's requests in one refresh: fingerprints first, then detail for what changed.

use std::collections::{BTreeMap, VecDeque};
use std::thread::JoinHandle;
use std::time::Instant;

use pr_tracker_core::polling::budget::Priority;
use pr_tracker_core::polling::read_failure::FailureCause;
use pr_tracker_core::polling::schedule::PollRate;
use pr_tracker_core::pr::snapshot::Snapshot;
use pr_tracker_core::settings::Settings;

use super::batch::Batch;
use super::{Applier, PollGroup, Refreshed};
use crate::Tracker;
use crate::error::Result;
use crate::github::{Account, BATCH, Client, Failure, FailureScope};
use crate::ledger::{Ledger, PrRow};
use crate::store::apply::Read;
use crate::store::judge::wanted_logs;

/// This many failed requests in a row are an outage, not one repository's fault.
const OUTAGE_FAILURES: u32 = 8;
/// This many failed requests about single PRs are the fault of their repository.
const REPOSITORY_FAILURES: u32 = 2;
/// Batches that may be waiting for their logs at once.
const MAX_WAITING: usize = 4;

struct Due {
    row: PrRow,
    priority: Priority,
    /// Its fingerprint has just been read and was unchanged, so it is not failing whatever comes of this.
    is_extra: bool,
}

pub(super) struct Pass<'a> {
    client: Client<'a>,
    ledger: &'a Ledger,
    settings: &'a Settings,
    applier: Applier,
    forced: bool,
    yields_at: Option<Instant>,
    batch_size: usize,
    consecutive_failures: u32,
    failures_by_repository: BTreeMap<String, u32>,
    failed_repositories: BTreeMap<String, Failure>,
    failed_account: Option<Failure>,
    waiting: VecDeque<Batch>,
    large_logs: Vec<JoinHandle<()>>,
    done: Refreshed,
}

impl<'a> Pass<'a> {
    pub(super) fn new(
        tracker: &'a Tracker,
        ledger: &'a Ledger,
        settings: &'a Settings,
        account: Account,
        forced: bool,
        yields_at: Option<Instant>,
    ) -> Result<Self> {
        Ok(Self {
            applier: Applier::new(tracker, ledger, settings, &account)?,
            client: Client::new(tracker, settings, Some(ledger), account),
            ledger,
            settings,
            forced,
            yields_at,
            batch_size: BATCH,
            consecutive_failures: 0,
            failures_by_repository: BTreeMap::new(),
            failed_repositories: BTreeMap::new(),
            failed_account: None,
            waiting: VecDeque::new(),
            large_logs: Vec::new(),
            done: Refreshed::default(),
        })
    }

    pub(super) fn run(mut self, mut rows: Vec<PrRow>, total: &mut Refreshed) -> Result<()> {
        let are_suspects = rows.iter().any(|row| PollGroup::of(row) == PollGroup::Failing);
        // Whatever made these fail may do so again, so the same one must not always go first.
        if are_suspects {
            fastrand::shuffle(&mut rows);
        }
        let (mut with_fingerprint, mut without_fingerprint, mut sweeps) = (Vec::new(), Vec::new(), Vec::new());
        for row in rows {
            let poll_rate = self.applier.poll_rate(self.ledger, &row, row.hot_until)?;
            let poll_rate = if row.read_at.is_none() { PollRate::Hot } else { poll_rate };
            let due = self.due(row, Priority::Due(poll_rate));
            let has_fingerprint = due.row.fingerprint.is_some()
                && due.row.node_id.is_some()
                && !(self.forced && due.row.refetch)
                && self.ledger.is_intact(due.row.id)?;
            if has_fingerprint { &mut with_fingerprint } else { &mut without_fingerprint }.push((poll_rate, due));
        }
        with_fingerprint.sort_by_cached_key(|(poll_rate, due)| (*poll_rate, repository(&due.row)));
        without_fingerprint.sort_by_key(|(poll_rate, due)| {
            (*poll_rate, (!are_suspects).then_some((due.row.read_at.is_none(), due.row.due_at)))
        });

        let mut groups: VecDeque<Vec<Due>> = VecDeque::new();
        for (_, due) in with_fingerprint {
            let shares_request =
                |group: &&mut Vec<Due>| !are_suspects || repository(&group[0].row) == repository(&due.row);
            match groups.back_mut().filter(shares_request) {
                Some(group) => group.push(due),
                None => groups.push_back(vec![due]),
            }
        }
        if are_suspects {
            fastrand::shuffle(groups.make_contiguous());
        }
        while let Some(mut batch) = groups.pop_front() {
            if batch.len() > self.batch_size {
                groups.push_front(batch.split_off(self.batch_size));
            }
            groups.extend(self.fetch_fingerprints(batch, &mut sweeps)?);
        }
        for (position, due) in without_fingerprint.into_iter().map(|(_, due)| due).chain(sweeps).enumerate() {
            if position > 0 && self.yields_at.is_some_and(|limit| Instant::now() > limit) {
                break;
            }
            self.fetch_detail(&due)?;
        }
        self.finish(total)
    }

    fn due(&self, row: PrRow, priority: Priority) -> Due {
        Due { row, priority: if self.forced { Priority::Asked } else { priority }, is_extra: false }
    }

    /// Returns the halves of a batch that failed, to be tried apart.
    fn fetch_fingerprints(&mut self, batch: Vec<Due>, sweeps: &mut Vec<Due>) -> Result<Vec<Vec<Due>>> {
        let (mut batch, skipped): (Vec<Due>, Vec<Due>) =
            batch.into_iter().partition(|due| self.known_failure(due).is_none());
        for due in &skipped {
            self.known_failure(due).map_or(Ok(()), |failure| self.give_up(&[due], &failure))?;
        }
        // The most urgent PR speaks for its batch, which costs little more for the others.
        let Some(priority) = batch.first().map(|due| due.priority) else { return Ok(Vec::new()) };
        let ids: Vec<&str> = batch.iter().filter_map(|due| due.row.node_id.as_deref()).collect();
        let fingerprints = match self.client.fingerprints(&ids, priority) {
            Ok(fingerprints) => fingerprints,
            Err(failure) => {
                self.count_failure(&failure, (batch.len() == 1).then(|| &batch[0].row));
                if batch.len() == 1 || self.failed_account.is_some() || !matches!(failure, Failure::Failed { .. }) {
                    return self.give_up(&batch.iter().collect::<Vec<_>>(), &failure).map(|()| Vec::new());
                }
                self.batch_size = batch.len().div_ceil(2);
                let second = batch.split_off(halfway(&batch));
                return Ok(vec![batch, second]);
            }
        };
        self.consecutive_failures = 0;
        let (unchanged, changed): (Vec<_>, Vec<_>) =
            batch.into_iter().zip(fingerprints).partition(|(due, fingerprint)| due.row.fingerprint == *fingerprint);
        for (due, _) in &changed {
            // What has changed is hot, whatever it was.
            self.fetch_detail(&self.due(due.row.clone(), Priority::Due(PollRate::Hot)))?;
        }
        let rows: Vec<PrRow> = unchanged.into_iter().map(|(due, _)| due.row).collect();
        self.done.read += rows.len() as u32;
        let extras = self.applier.unchanged(self.ledger, &rows)?.into_iter();
        sweeps.extend(extras.map(|(row, priority)| Due { is_extra: true, ..self.due(row, priority) }));
        let now = self.applier.tracker.now();
        for row in rows {
            // A forced refresh also applies settings that have changed.
            let is_due = row.judge_at.is_some_and(|at| at <= now || self.forced)
                || self.forced && row.checks_fail + row.checks_skip > 0;
            if is_due && let Some(snapshot) = self.ledger.snapshot(row.id)? {
                self.apply_with_others(Read { id: row.id, detail: None }, &snapshot)?;
            }
        }
        Ok(Vec::new())
    }

    fn fetch_detail(&mut self, due: &Due) -> Result<()> {
        let row = &due.row;
        if let Some(failure) = self.known_failure(due) {
            return self.give_up(&[due], &failure);
        }
        let earlier = self.ledger.snapshot(row.id)?;
        let detail = match self.client.detail(&row.pr, earlier.as_ref(), due.priority, row.read_failure.is_some()) {
            Ok(detail) => detail,
            Err(failure) => {
                self.count_failure(&failure, Some(row));
                return self.give_up(&[due], &failure);
            }
        };
        self.consecutive_failures = 0;
        self.done.read += u32::from(!due.is_extra);
        let snapshot = Snapshot::updated(earlier.as_ref(), detail.fetched.clone(), self.settings, detail.began_at);
        let read = Read { id: row.id, detail: Some(detail) };
        if snapshot.failures().next().is_some() || snapshot.concerns_children(earlier.as_ref()) {
            return self.apply_with_others(read, &snapshot);
        }
        self.done.events += self.ledger.write(|| self.applier.apply(self.ledger, vec![read], &[]))?;
        Ok(())
    }

    /// Applies a read whose meaning depends on the repository's other PRs, once those and its logs are in.
    fn apply_with_others(&mut self, read: Read, snapshot: &Snapshot) -> Result<()> {
        let repo = snapshot.pr.repo();
        let (logs, wanted) = wanted_logs(Some(self.ledger), snapshot)?;
        let refused = match self.waiting.iter().rfind(|batch| batch.is_for(repo)) {
            Some(batch) => batch.add(read, logs, &wanted),
            None => Some((read, logs)),
        };
        let Some((read, logs)) = refused else { return Ok(()) };
        if self.waiting.len() >= MAX_WAITING {
            self.await_oldest()?;
        }
        let downloads = self.client.downloads(repo);
        downloads.add(&wanted);
        self.waiting.push_back(Batch::start(self.applier.clone(), downloads, repo.clone(), read, logs));
        Ok(())
    }

    fn await_oldest(&mut self) -> Result<()> {
        let Some(batch) = self.waiting.pop_front() else { return Ok(()) };
        let (events, large_logs) = batch.finish()?;
        self.done.events += events;
        self.large_logs.extend(large_logs);
        Ok(())
    }

    fn finish(mut self, total: &mut Refreshed) -> Result<()> {
        self.waiting.iter_mut().for_each(Batch::close);
        while !self.waiting.is_empty() {
            self.await_oldest()?;
        }
        // A watcher's threads outlive the pass. A single refresh is about to exit.
        if self.yields_at.is_none() {
            self.large_logs.into_iter().for_each(|thread| drop(thread.join()));
        }
        total.read += self.done.read;
        total.failed += self.done.failed;
        total.events += self.done.events;
        Ok(())
    }

    fn known_failure(&self, due: &Due) -> Option<Failure> {
        self.failed_account.as_ref().or_else(|| self.failed_repositories.get(&repository(&due.row))).cloned()
    }

    /// Works out what else a failure rules out. `about` is the PR, if the request was about one.
    fn count_failure(&mut self, failure: &Failure, about: Option<&PrRow>) {
        let Failure::Failed { cause, scope, .. } = failure else { return };
        self.consecutive_failures += u32::from(*cause == FailureCause::Outage);
        if *scope == FailureScope::Account || self.consecutive_failures >= OUTAGE_FAILURES {
            self.failed_account = Some(failure.clone());
        } else if let Some(repository) = about.map(repository) {
            let consecutive_failures = self.failures_by_repository.entry(repository.clone()).or_default();
            *consecutive_failures += u32::from(*cause == FailureCause::Outage);
            if *scope == FailureScope::Repository || *consecutive_failures >= REPOSITORY_FAILURES {
                self.failed_repositories.insert(repository, failure.clone());
            }
        }
    }

    fn give_up(&mut self, batch: &[&Due], failure: &Failure) -> Result<()> {
        let rows: Vec<&PrRow> = batch.iter().filter(|due| !due.is_extra).map(|due| &due.row).collect();
        self.done.failed += rows.len() as u32;
        self.ledger.write(|| rows.iter().try_for_each(|row| self.applier.failed(self.ledger, row.id, failure)))
    }
}

fn repository(row: &PrRow) -> String {
    row.pr.repo().full_name().to_ascii_lowercase()
}

/// Where to split a batch: near the middle, and between two repositories if it has several.
fn halfway(batch: &[Due]) -> usize {
    let middle = batch.len() / 2;
    let borders = (1..batch.len()).filter(|&i| batch[i].row.pr.repo() != batch[i - 1].row.pr.repo());
    borders.min_by_key(|&i| i.abs_diff(middle)).unwrap_or(middle)
}
