//! Applies one repository's failures together, with their logs, so that a cause which they share gets one fixer.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pr_tracker_core::pr::snapshot::Snapshot;

use super::Engine;
use super::work::Tick;
use crate::account::repository_key;
use crate::error::Result;
use crate::github::{Client, Downloads, Logs};
use crate::ledger::{Ledger, PrId};
use crate::store::apply::Read;
use crate::store::judge::wanted_logs;

/// How long a batch waits for the repository's other PRs. A later read starts the next batch.
const WINDOW: Duration = Duration::from_secs(3);
/// How long a log that came after its event waits for others.
const LATE_WINDOW: Duration = Duration::from_millis(600);

/// Reads that are applied in one transaction.
pub(super) struct Batch {
    repo: String,
    tick: Arc<Tick>,
    /// When it began to wait: for reads, and later for more late logs.
    waits_since: Instant,
    reads: Vec<Read>,
    /// Its PRs, once it has been applied. They are judged again as late logs come.
    applied: Option<Vec<PrId>>,
    downloads: Downloads,
    asked_jobs: BTreeSet<u64>,
    logs: Logs,
}

impl Batch {
    pub(super) fn add(&mut self, read: Read) {
        self.reads.push(read);
    }

    pub(super) fn holds(&self, id: PrId) -> bool {
        self.reads.iter().any(|read| read.id == id)
    }

    pub(super) fn is_worth_waiting_for(&self) -> bool {
        self.applied.is_none() || !self.logs.is_empty() || self.downloads.is_flowing()
    }

    /// Applies what is ready. `awaits_reads` is set while its repository has PRs on their way. Returns the events queued.
    fn advance(&mut self, ledger: &Ledger, awaits_reads: bool) -> Result<u32> {
        let (now, arrived) = (Instant::now(), self.downloads.arrived());
        if self.applied.is_some() && self.logs.is_empty() {
            self.waits_since = now;
        }
        self.logs.extend(arrived);
        let (awaited_until, waited) = (self.downloads.awaited_until(), now.duration_since(self.waits_since));
        let reads = match &self.applied {
            None if awaits_reads && waited < WINDOW || awaited_until.is_some_and(|until| now < until) => return Ok(0),
            None => {
                self.applied = Some(self.reads.iter().map(|read| read.id).collect());
                std::mem::take(&mut self.reads)
            }
            Some(_) if self.logs.is_empty() || awaited_until.is_some() && waited < LATE_WINDOW => return Ok(0),
            Some(ids) => ids.iter().map(|&id| Read { id, detail: None }).collect(),
        };
        let logs = std::mem::take(&mut self.logs);
        ledger.write(|| self.tick.applier.apply(ledger, reads, &logs))
    }

    fn is_over(&self) -> bool {
        self.applied.is_some() && self.logs.is_empty() && self.downloads.awaited_until().is_none()
    }
}

impl Engine {
    /// The open batch of a snapshot's repository, which now downloads the logs that the snapshot lacks.
    pub(super) fn batch_for(&mut self, ledger: &Ledger, tick: &Arc<Tick>, snapshot: &Snapshot) -> Result<&mut Batch> {
        let repo = repository_key(snapshot.pr.repo());
        let open = self.batches.iter().position(|batch| batch.repo == repo && batch.applied.is_none());
        let place = open.unwrap_or_else(|| {
            let client = Client::new(&self.tracker, &tick.applier.settings, None, tick.account.clone());
            self.batches.push(Batch {
                repo,
                tick: tick.clone(),
                waits_since: Instant::now(),
                reads: Vec::new(),
                applied: None,
                downloads: client.downloads_with_bell(snapshot.pr.repo(), Some(self.bell.clone())),
                asked_jobs: BTreeSet::new(),
                logs: Logs::new(),
            });
            self.batches.len() - 1
        });
        let (batch, (known, mut wanted)) = (&mut self.batches[place], wanted_logs(Some(ledger), snapshot)?);
        wanted.jobs.retain(|&job| batch.asked_jobs.insert(job));
        batch.logs.extend(known.into_iter().filter(|(job, _)| batch.asked_jobs.insert(*job)));
        batch.downloads.add(&wanted);
        Ok(batch)
    }

    pub(super) fn apply_batches(&mut self, ledger: &Ledger) -> Result<()> {
        for batch in &mut self.batches {
            let is_its_own = |(repo, tick): &(String, Arc<Tick>)| *repo == batch.repo && Arc::ptr_eq(tick, &batch.tick);
            self.counts.events += batch.advance(ledger, self.fetching.values().any(is_its_own))?;
        }
        self.batches.retain(|batch| !batch.is_over());
        Ok(())
    }
}
