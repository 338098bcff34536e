//! Judges one repository's failures together, on a thread of their own, so that their logs delay no other PR.

use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use pr_tracker_core::reference::Repo;

use crate::error::Result;
use crate::github::{Downloads, Logs, WantedLogs};
use crate::store::apply::{Applier, Read};
use crate::store::create_ledger;

/// How long the first read of a batch waits for others. A later read starts the next batch.
const WINDOW: Duration = Duration::from_secs(3);

/// The reads so far, with the logs that needed no download; `None` once the thread has taken them.
type Collected = Arc<Mutex<Option<(Vec<Read>, Logs)>>>;

/// Reads that are applied in one transaction.
pub(super) struct Batch {
    repo: Repo,
    collected: Collected,
    downloads: Downloads,
    /// Dropping it tells the thread that no more reads will come.
    open: Option<mpsc::Sender<()>>,
    events: mpsc::Receiver<Result<u32>>,
    thread: JoinHandle<()>,
}

impl Batch {
    pub(super) fn start(applier: Applier, downloads: Downloads, repo: Repo, read: Read, logs: Logs) -> Self {
        let collected: Collected = Arc::new(Mutex::new(Some((vec![read], logs))));
        let ((open, closed), (sender, events)) = (mpsc::channel(), mpsc::channel());
        let thread = thread::spawn({
            let (collected, downloads) = (collected.clone(), downloads.clone());
            move || {
                let _ = closed.recv_timeout(WINDOW);
                let (reads, logs) = collected.lock().unwrap_or_else(PoisonError::into_inner).take().unwrap_or_default();
                apply_with_logs(&applier, &downloads, reads, logs, &sender);
            }
        });
        Self { repo, collected, downloads, open: Some(open), events, thread }
    }

    pub(super) fn is_for(&self, repo: &Repo) -> bool {
        self.open.is_some() && self.repo == *repo
    }

    /// Adds a read and starts its downloads, or gives it back if the batch is being applied.
    pub(super) fn add(&self, read: Read, logs: Logs, wanted: &WantedLogs) -> Option<(Read, Logs)> {
        let mut collected = self.collected.lock().unwrap_or_else(PoisonError::into_inner);
        let Some((reads, known)) = collected.as_mut() else { return Some((read, logs)) };
        self.downloads.add(wanted);
        reads.push(read);
        known.extend(logs);
        None
    }

    pub(super) fn close(&mut self) {
        self.open = None;
    }

    /// Waits until it is applied. Returns the events queued, and its thread if large logs are still coming in.
    pub(super) fn finish(mut self) -> Result<(u32, Option<JoinHandle<()>>)> {
        self.close();
        let events = self.events.recv().unwrap_or(Ok(0))?;
        Ok((events, self.downloads.is_flowing().then_some(self.thread)))
    }
}

fn apply_with_logs(
    applier: &Applier,
    downloads: &Downloads,
    reads: Vec<Read>,
    mut logs: Logs,
    events: &mpsc::Sender<Result<u32>>,
) {
    let ids: Vec<_> = reads.iter().map(|read| read.id).collect();
    logs.extend(downloads.in_time());
    let apply = |reads, logs: &Logs| {
        let ledger = create_ledger(&applier.tracker)?;
        ledger.write(|| applier.apply(&ledger, reads, logs))
    };
    let _ = events.send(apply(reads, &logs));
    while let Some(logs) = downloads.late() {
        // If this fails, the logs are still missing at the PRs' next deadline, and are asked for again.
        if !logs.is_empty() {
            let _ = apply(ids.iter().map(|&id| Read { id, detail: None }).collect(), &logs);
        }
    }
}
