//! Opening the ledger, and the writes that span several of its tables.

pub(crate) mod answers;
pub(crate) mod apply;
pub(crate) mod attach;
pub(crate) mod backlog;
mod failures;
pub(crate) mod hook_failures;
pub(crate) mod judge;
pub(crate) mod pushes;
mod relatives;
mod schedule;
pub(crate) mod situation;
mod tell;
mod upgrade;

use std::path::PathBuf;
use std::{fs, io};

use self::backlog::replay_backlog;
use self::upgrade::replace_earlier_version;
use crate::Tracker;
use crate::error::{Error, Result};
use crate::ledger::Ledger;

impl Tracker {
    /// Creates or upgrades the ledger, and returns its path.
    pub fn init(&self) -> Result<PathBuf> {
        create_ledger(self).map(|_| self.ledger_path())
    }
}

/// Opens the ledger if there is one.
pub(crate) fn open_ledger(tracker: &Tracker) -> Result<Option<Ledger>> {
    let path = tracker.ledger_path();
    match fs::metadata(&path) {
        Ok(_) => create_ledger(tracker).map(Some),
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        // A ledger that cannot be accessed must not pass for a missing one.
        Err(error) => Err(Error::io(&path)(error)),
    }
}

/// Opens the ledger, creating it if need be, and makes the writes that wait in the backlog.
pub(crate) fn create_ledger(tracker: &Tracker) -> Result<Ledger> {
    open(tracker, false)
}

/// As [`create_ledger`], for a process that is about to become the watcher, so that an upgrade starts no other.
pub(crate) fn create_ledger_for_watcher(tracker: &Tracker) -> Result<Ledger> {
    open(tracker, true)
}

fn open(tracker: &Tracker, will_watch: bool) -> Result<Ledger> {
    let (ledger, upgrade) = Ledger::open(tracker.state(), tracker.now())?;
    // This comes first, since no other process will do it if this one is killed as it waits for the lock.
    if let Some(upgrade) = upgrade {
        replace_earlier_version(tracker, &ledger, &upgrade, will_watch);
    }
    replay_backlog(tracker, &ledger);
    Ok(ledger)
}
