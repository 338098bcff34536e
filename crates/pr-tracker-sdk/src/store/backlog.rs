//! The writes that must not be lost when the ledger is locked or its disk is full. They wait in a file of their own,
//! and whoever next opens the ledger makes them. Making one twice does no harm.

mod file;
mod spill;

use std::collections::BTreeSet;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use pr_tracker_core::agent::session::Process;
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::polling::branch_lookup::{LIFETIME, Lookup, Purpose};
use pr_tracker_core::reference::PrRef;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use self::file::Lines;
use super::attach::attach_created;
use super::pushes::{mark_followed_pushed, record_refusal, record_rerun};
use crate::Tracker;
use crate::error::{Error, Result};
use crate::ledger::{Caller, Ledger};

/// How long a write may take before it is also put in the backlog. An agent kills a hook after ten seconds.
const SLOW_WRITE: Duration = Duration::from_secs(1);

/// One line of the backlog, as it is stored.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum DeferredWrite {
    Recording(Recording),
    Acknowledgement(Acknowledgement),
}

/// The PRs that a tool call gave its session, and what it pushed or ran again.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Recording {
    pub(crate) session: String,
    pub(crate) agent: String,
    pub(crate) cwd: Option<String>,
    #[serde(rename = "host")]
    pub(crate) agent_process: Option<Process>,
    pub(crate) source: String,
    pub(crate) at: Timestamp,
    pub(crate) created: Vec<PrRef>,
    pub(crate) lookups: Vec<Lookup>,
    pub(crate) reruns: Vec<Rerun>,
}

/// What a `gh run rerun` named.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Rerun {
    pub(crate) repo: Option<String>,
    pub(crate) run: Option<u64>,
    #[serde(default)]
    pub(crate) was_refused: bool,
}

/// Says that an agent has received a lease's events.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Acknowledgement {
    pub(crate) session: String,
    pub(crate) lease: i64,
    pub(crate) status: String,
    pub(crate) dropped: i64,
    pub(crate) at: Timestamp,
}

impl Acknowledgement {
    /// Marks the lease's events as delivered. Call this under the write lock.
    pub(crate) fn write_to(&self, ledger: &Ledger) -> Result<()> {
        ledger.acknowledge(&self.session, self.lease, &self.status, self.dropped, self.at)
    }
}

/// Keeps a write that the ledger has refused.
pub(crate) fn defer(tracker: &Tracker, deferred: &DeferredWrite) -> Result<()> {
    let backlog = backlog_file(tracker);
    let line = serde_json::to_string(deferred).map_err(std::io::Error::from);
    line.and_then(|line| backlog.add(&line)).map_err(Error::io(&backlog.0))
}

/// Runs `write`, and calls `defer` once if that fails, or as soon as it is slow: the process may be killed as it waits.
pub(crate) fn write_or_defer<T>(write: impl FnOnce() -> Result<T>, defer: impl Fn() + Sync) -> Result<T> {
    let (finished, finish) = mpsc::channel::<()>();
    let defer = &defer;
    thread::scope(|scope| {
        let timer = thread::Builder::new().spawn_scoped(scope, move || {
            (finish.recv_timeout(SLOW_WRITE) == Err(RecvTimeoutError::Timeout)).then(defer).is_some()
        });
        let written = write();
        drop(finished);
        let is_deferred = timer.is_ok_and(|timer| timer.join().unwrap_or(false));
        if written.is_err() && !is_deferred {
            defer();
        }
        written
    })
}

/// Makes the deferred writes, as far as the ledger takes them.
pub(crate) fn replay_backlog(tracker: &Tracker, ledger: &Ledger) {
    let backlog = backlog_file(tracker);
    // Reserving fails in a sandbox or on a full disk, and is tried again the next time.
    let _ = backlog.reserve();
    let waiting = || backlog.read().into_iter().filter(|line| !is_from_another_version(line));
    if waiting().next().is_none() {
        return;
    }
    let make = |line: &str| match parse(line) {
        Some(DeferredWrite::Recording(recording)) => record_late(tracker, ledger, &recording),
        Some(DeferredWrite::Acknowledgement(acknowledgement)) => acknowledgement.write_to(ledger),
        None => Ok(()),
    };
    // The lines are read again under the lock, since whoever held it has probably made them.
    let made: BTreeSet<String> = match ledger.write(|| waiting().map(|line| make(&line).map(|()| line)).collect()) {
        Ok(all) => all,
        Err(error) if error.may_pass() => return,
        // One bad line must not hold up the others.
        Err(_) => waiting().filter(|line| ledger.write(|| make(line)).is_ok()).collect(),
    };
    if !made.is_empty() {
        let _ = backlog.remove(|line| made.contains(line));
    }
}

/// How many lines of the backlog this build cannot decode.
pub(crate) fn unknown_lines(tracker: &Tracker) -> u32 {
    backlog_file(tracker).read().iter().filter(|line| is_from_another_version(line)).count() as u32
}

/// Makes a session's deferred acknowledgements, so that a claim does not repeat their events. Call this under the write
/// lock.
pub(crate) fn acknowledge_deferred(tracker: &Tracker, ledger: &Ledger, session: &str) -> Result<()> {
    deferred_writes(tracker).try_for_each(|deferred| match deferred {
        DeferredWrite::Acknowledgement(deferred) if deferred.session == session => deferred.write_to(ledger),
        _ => Ok(()),
    })
}

/// The recordings that the ledger has not taken yet.
pub(crate) fn deferred_recordings(tracker: &Tracker) -> impl Iterator<Item = Recording> {
    deferred_writes(tracker)
        .filter_map(|deferred| if let DeferredWrite::Recording(recording) = deferred { Some(recording) } else { None })
}

fn record_late(tracker: &Tracker, ledger: &Ledger, recording: &Recording) -> Result<()> {
    let Recording { session, agent, cwd, agent_process, source, at, created, lookups, reruns } = recording;
    let caller =
        Caller { id: session.clone(), agent: agent.clone(), cwd: cwd.clone(), agent_process: agent_process.clone() };
    // A session that has ended since must not come back.
    if ledger.session(session)?.is_none() {
        ledger.touch_session(&caller, *at)?;
    }
    created.iter().try_for_each(|pr| attach_created(ledger, pr, &caller, source, *at))?;
    for lookup in lookups.iter().filter(|lookup| lookup.purpose == Purpose::Pushed) {
        mark_followed_pushed(tracker, ledger, &tracker.settings(), session, lookup)?;
    }
    for rerun in reruns {
        let record = if rerun.was_refused { record_refusal } else { record_rerun };
        record(tracker, ledger, session, rerun.repo.as_deref(), rerun.run)?;
    }
    let with_time_left = (*at).max(tracker.now() - LIFETIME / 2);
    lookups.iter().try_for_each(|lookup| ledger.add_lookup(session, lookup, with_time_left))
}

fn deferred_writes(tracker: &Tracker) -> impl Iterator<Item = DeferredWrite> {
    backlog_file(tracker).read().into_iter().filter_map(|line| parse(&line))
}

fn backlog_file(tracker: &Tracker) -> Lines {
    Lines(tracker.state().0.join("backlog"))
}

/// Whether a line is whole JSON of an unknown form. It is left for the version that understands it.
fn is_from_another_version(line: &str) -> bool {
    parse(line).is_none() && serde_json::from_str::<IgnoredAny>(line).is_ok()
}

/// `None` for a line of another version, or one that a kill cut short.
fn parse(line: &str) -> Option<DeferredWrite> {
    serde_json::from_str(line).ok()
}
