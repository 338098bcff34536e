//! The PRs that a tool call gives its session. These are kept even when the ledger cannot be written.

use std::fs;
use std::path::{Path, PathBuf};

use pr_tracker_core::base::path::expand_home;
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::command::action::{Action, Place};
use pr_tracker_core::diff::{Follower, Push, Start};
use pr_tracker_core::polling::branch_lookup::{Lookup, Purpose};
use pr_tracker_core::reference::PrRef;

use super::backlog::defer;
use crate::Tracker;
use crate::error::Result;
use crate::ledger::{Caller, Ledger};
use crate::os::git::Checkout;
use crate::store::backlog::{DeferredWrite, Recording, Rerun};

/// Has the caller's session follow a PR that its call created. Call this under the write lock.
pub(crate) fn attach_created(ledger: &Ledger, pr: &PrRef, caller: &Caller, source: &str, at: Timestamp) -> Result<()> {
    let id = ledger.add_pr(pr, caller.cwd.as_deref(), at)?;
    let mut follower = Follower::new(Start::Recorded, at);
    // If the PR already has a follower, this call did not create it, so its existing comments are not new.
    follower.is_creator = ledger.followers(id)?.is_empty();
    // A submit command that reports a PR it already had has pushed to it.
    ledger.update_follower(id, &caller.id, |follower| follower.pushed(None, at))?;
    ledger.follow(id, &caller.id, source, &follower, at)
}

/// Where a command ran. An agent may give the folder that the command ended in, so a `cd` can be done already.
pub(crate) fn command_folder(tracker: &Tracker, place: &Place, cwd: Option<&str>) -> PathBuf {
    let cwd = Path::new(cwd.unwrap_or("/"));
    let moved = place.dir.as_deref().map(|dir| cwd.join(expand_home(Path::new(dir), tracker.env().home.as_deref())));
    moved.and_then(|dir| fs::canonicalize(dir).ok()).unwrap_or_else(|| cwd.to_owned())
}

pub(crate) fn lookup_at(tracker: &Tracker, place: &Place, purpose: Purpose, caller: &Caller) -> Lookup {
    let folder = command_folder(tracker, place, caller.cwd.as_deref());
    let checkout = Checkout::around(&folder);
    let branch = place.branch.clone().or_else(|| checkout.as_ref()?.branch());
    let dir = checkout.map_or(folder, |checkout| checkout.root).to_string_lossy().into_owned();
    Lookup { repo: place.repo.clone(), ..Lookup::new(purpose, dir, branch) }
}

pub(crate) fn lookup_of_printed(tracker: &Tracker, place: &Place, prs: &[PrRef], caller: &Caller) -> Lookup {
    Lookup { printed: prs.to_vec(), ..lookup_at(tracker, place, Purpose::Printed, caller) }
}

pub(crate) fn lookup_of_push(tracker: &Tracker, place: &Place, pushes: &[Push], caller: &Caller) -> Lookup {
    let push = pushes.iter().rfind(|push| Some(&push.branch) == place.branch.as_ref()).cloned();
    Lookup { push, ..lookup_at(tracker, place, Purpose::Pushed, caller) }
}

/// Puts a call's PRs in the backlog. Each branch is read now, since the checkout may have changed by the time of the
/// replay. Returns whether the backlog now has all that the call changes.
pub(crate) fn defer_prs(tracker: &Tracker, actions: &[Action], pushes: &[Push], caller: &Caller, source: &str) -> bool {
    let mut is_whole = true;
    let (mut created, mut lookups, mut reruns) = (Vec::new(), Vec::new(), Vec::new());
    for action in actions {
        match action {
            Action::Created(pr) => created.push(pr.clone()),
            Action::CreatedUnseen(place) => lookups.push(lookup_at(tracker, place, Purpose::Created, caller)),
            Action::Pushed(place) => lookups.push(lookup_of_push(tracker, place, pushes, caller)),
            Action::ScriptPrinted { place, prs } => lookups.push(lookup_of_printed(tracker, place, prs, caller)),
            Action::Reran { place, run } => {
                reruns.push(Rerun { repo: place.repo.clone(), run: *run, was_refused: false })
            }
            Action::RerunRefused { place, run } => {
                reruns.push(Rerun { repo: place.repo.clone(), run: *run, was_refused: true });
            }
            Action::SubmittedStack(place) => lookups.push(lookup_at(tracker, place, Purpose::Stack, caller)),
            Action::WatchedRun { .. } => {}
            _ => is_whole = false,
        }
    }
    lookups.retain(|lookup| lookup.branch.is_some() || lookup.purpose == Purpose::Stack);
    if created.len() + lookups.len() + reruns.len() > 0 {
        let Caller { id: session, agent, cwd, agent_process } = caller.clone();
        let (source, at) = (source.to_owned(), tracker.now());
        let recording = Recording { session, agent, cwd, agent_process, source, at, created, lookups, reruns };
        // If the backlog fails too, the hook still reports the ledger's own error.
        is_whole &= defer(tracker, &DeferredWrite::Recording(recording)).is_ok();
    }
    is_whole
}
