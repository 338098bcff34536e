//! Finding a clean checkout at a PR's exact head. Nothing here changes one.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use pr_tracker_core::pr::snapshot::Snapshot;
use pr_tracker_core::reference::Repo;
use pr_tracker_core::settings::Settings;

use crate::Tracker;
use crate::os::git::Checkout;

/// A checkout only raises confidence, so a slow disk must not hold the queue back for long.
const LIMIT: Duration = Duration::from_secs(15);

/// The checkouts around some folders, and their worktrees.
pub(super) struct Checkouts {
    /// Each with its head commit, the most likely first.
    found: Vec<(Checkout, String)>,
    deadline: Instant,
}

impl Checkouts {
    pub(super) fn around(folders: impl IntoIterator<Item = PathBuf>) -> Self {
        let (mut found, mut listed, deadline) = (Vec::new(), BTreeSet::new(), Instant::now() + LIMIT);
        for checkout in folders.into_iter().filter_map(|folder| Checkout::around(&folder.canonicalize().ok()?)) {
            if Instant::now() < deadline && listed.insert(checkout.root.clone()) {
                let mut worktrees = checkout.worktrees();
                worktrees.sort_by_key(|(worktree, _)| worktree.root != checkout.root);
                listed.extend(worktrees.iter().map(|(worktree, _)| worktree.root.clone()));
                found.extend(worktrees);
            }
        }
        Self { found, deadline }
    }

    pub(super) fn matching(&self, snapshot: &Snapshot, tracker: &Tracker, settings: &Settings) -> Option<String> {
        let repo = snapshot.pr.repo();
        let is_its_fork = |remote: &Repo| {
            snapshot.pull.from_fork && remote.host() == repo.host() && remote.name().eq_ignore_ascii_case(repo.name())
        };
        let is_match = |checkout: &&Checkout| {
            let remotes = checkout.remotes(|host| tracker.is_allowed_host(host, settings));
            remotes.iter().any(|remote| remote == repo || is_its_fork(remote)) && checkout.is_clean()
        };
        let at_head = self.found.iter().filter(|(_, head)| *head == snapshot.pull.head_sha).map(|(found, _)| found);
        let checkout = at_head.take_while(|_| Instant::now() < self.deadline).find(is_match)?;
        checkout.root.to_str().map(str::to_owned)
    }
}
