//! Checking what a script of the user's own printed against the checkout that it ran in.

use pr_tracker_core::command::action::{Action, Place};
use pr_tracker_core::settings::Settings;

use crate::Tracker;
use crate::os::git::{Checkout, reported_repo};
use crate::store::attach::command_folder;

/// The actions, with a script's push to a remote of its checkout as any other push, and without what cannot be its own.
///
/// This may run git, so call it before taking the write lock.
pub(super) fn checked_against_checkout(
    tracker: &Tracker,
    actions: Vec<Action>,
    cwd: Option<&str>,
    settings: &Settings,
) -> Vec<Action> {
    let is_allowed = |host: &str| tracker.is_allowed_host(host, settings);
    let checkout = |place: &Place| Checkout::around(&command_folder(tracker, place, cwd));
    // A call's pushes are all put down to one script, and so to one folder.
    let mut remotes = None;
    let check = |action| match action {
        Action::ScriptPushed(place) => {
            let checkout = checkout(&place)?;
            let repo = reported_repo(place.repo.as_deref()?, is_allowed)?;
            let is_remote = remotes.get_or_insert_with(|| checkout.remotes(is_allowed)).contains(&repo);
            is_remote.then(|| Action::Pushed(Place { repo: Some(repo.to_string()), ..place }))
        }
        Action::ScriptPrinted { place, mut prs } => {
            prs.retain(|pr| is_allowed(pr.repo().host()));
            checkout(&place)?.branch().filter(|_| !prs.is_empty()).map(|_| Action::ScriptPrinted { place, prs })
        }
        action => Some(action),
    };
    actions.into_iter().filter_map(check).collect()
}
