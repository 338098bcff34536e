//! Accounts, and what a tracker keeps for them between requests.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use pr_tracker_core::github::endpoints::account_for;
use pr_tracker_core::polling::load::Load;
use pr_tracker_core::pr::log_excerpt::Output;
use pr_tracker_core::reference::Repo;
use pr_tracker_core::settings::Settings;

/// The name of the account that is gh's own login, beside a token variable. No login has brackets.
const STAND_IN: &str = "(gh)";
/// How long a repository is read with gh's login before the variable's token is tried again.
const STAND_IN_FOR: Duration = Duration::from_hours(1);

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

    /// gh's login on the same host, whatever the token variables hold.
    pub(crate) fn stand_in(&self) -> Self {
        Self { host: self.host.clone(), name: STAND_IN.to_owned() }
    }

    pub(crate) fn is_stand_in(&self) -> bool {
        self.name == STAND_IN
    }

    /// The login that `github.accounts` names.
    pub(crate) fn login(&self) -> Option<&str> {
        Some(self.name.as_str()).filter(|name| !name.is_empty() && !self.is_stand_in())
    }

    /// This account, or its stand-in if only that has been found to see `repo`.
    pub(crate) fn reading(self, repo: &Repo, connections: &Connections) -> Self {
        let is_hidden = connections.memory().seen_only_by_gh.get(repo).is_some_and(|at| at.elapsed() < STAND_IN_FOR);
        if is_hidden && self.name.is_empty() { self.stand_in() } else { self }
    }
}

/// A repository's name with its host, in lower case.
pub(crate) fn repository_key(repo: &Repo) -> String {
    repo.to_string().to_ascii_lowercase()
}

/// What a tracker keeps between requests, in memory only.
#[derive(Default)]
pub(crate) struct Connections {
    pub(crate) agent: OnceLock<ureq::Agent>,
    /// Held while gh is asked for a token, so that requests which start together ask once.
    pub(crate) asking_gh: Mutex<()>,
    /// Signalled when a REST request ends.
    pub(crate) rest_ended: Condvar,
    memory: Mutex<Memory>,
}

#[derive(Default)]
pub(crate) struct Memory {
    pub(crate) tokens: BTreeMap<Account, (String, Instant)>,
    /// The accounts whose token variable GitHub has refused, and which use gh's login instead.
    pub(crate) refused_variables: BTreeSet<Account>,
    /// The repositories that gh's login sees and the token variable does not, and when that was found.
    pub(crate) seen_only_by_gh: BTreeMap<Repo, Instant>,
    /// The pieces of a query that a host's schema lacks.
    pub(crate) unsupported: BTreeMap<String, BTreeSet<&'static str>>,
    pub(crate) loads: BTreeMap<Account, Load>,
    /// Until when an account's REST quota is spent.
    pub(crate) rest_limited: BTreeMap<Account, Instant>,
    pub(crate) rest_in_flight: usize,
    /// The URLs of the logs that are being downloaded.
    pub(crate) downloading: BTreeSet<String>,
    /// What the last logs said, by URL, so that one which could not be stored is not downloaded again.
    pub(crate) logs: VecDeque<(String, Output)>,
}

impl Connections {
    pub(crate) fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
