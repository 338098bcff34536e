//! Accounts, and what a tracker keeps for them between requests.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use pr_tracker_core::github::endpoints::account_for;
use pr_tracker_core::reference::Repo;
use pr_tracker_core::settings::Settings;

/// A login on a host.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Account {
    pub(crate) host: String,
    /// From `github.accounts`; empty for the host's default.
    pub(crate) name: String,
}

impl Account {
    pub(crate) fn for_repo(repo: &Repo, settings: &Settings) -> Self {
        Self { host: repo.host().to_owned(), name: account_for(repo, settings).unwrap_or_default().to_owned() }
    }
}

/// What a tracker keeps between requests, in memory only.
#[derive(Default)]
pub(crate) struct Connections {
    pub(crate) agent: OnceLock<ureq::Agent>,
    pub(crate) loopback_agent: OnceLock<ureq::Agent>,
    memory: Mutex<Memory>,
}

#[derive(Default)]
pub(crate) struct Memory {
    pub(crate) tokens: BTreeMap<Account, (String, Instant)>,
    /// The query fields that each host's schema lacks.
    pub(crate) unsupported: BTreeMap<String, BTreeSet<&'static str>>,
    /// Until when an account's REST quota, which only logs use, is spent.
    pub(crate) rest_limited: BTreeMap<Account, Instant>,
    /// The URLs of the logs that are being downloaded.
    pub(crate) downloading: BTreeSet<String>,
}

impl Connections {
    pub(crate) fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
