//! Gathers what a message needs to know of each event, and of the place where its PR's work is done.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use pr_tracker_core::delivery::message::{Audience, Item, Message, Place, render};
use pr_tracker_core::delivery::wake;
use pr_tracker_core::settings::Settings;

use super::claim::Ready;
use crate::error::Result;
use crate::ledger::{Ledger, PrRow};
use crate::os::git::Checkout;

/// The message for `ready`, and how many dropped events it reports.
pub(super) fn compose(
    ledger: &Ledger,
    settings: &Settings,
    session: &str,
    ready: &[Ready],
    audience: Audience,
    is_wake: bool,
) -> Result<(Message, i64)> {
    let (row, mut places) = (ledger.session(session)?, BTreeMap::new());
    for Ready { queued, .. } in ready.iter().filter(|_| audience == Audience::Agent) {
        if let Entry::Vacant(unknown) = places.entry(queued.pr_id) {
            let cwd = row.as_ref().and_then(|row| row.cwd.as_deref());
            unknown.insert(ledger.pr(queued.pr_id)?.map(|pr| place_of(&pr, cwd)).unwrap_or_default());
        }
    }
    let items = ready.iter().map(|Ready { queued, wake_context, no_wake_reason }| {
        let wakes = is_wake && no_wake_reason.is_none();
        let is_last_wake =
            wakes && wake::is_last_wake(queued.event.kind, *wake_context, &settings.for_repo(queued.pr.repo()));
        Item {
            event: &queued.event,
            pr: &queued.pr,
            wakes,
            is_last_wake,
            is_superseded: wake_context.superseded,
            place: places.get(&queued.pr_id),
        }
    });
    let dropped = row.map_or(0, |row| row.dropped);
    Ok((render(&items.collect::<Vec<_>>(), dropped.unsigned_abs(), audience, settings), dropped))
}

/// A PR's branch, and its checkout unless the one around the session's `cwd` is that one or has the branch.
pub(super) fn place_of(pr: &PrRow, cwd: Option<&str>) -> Place {
    let root = |dir: &str| Checkout::around(Path::new(dir)).map_or_else(|| dir.into(), |checkout| checkout.root);
    let serves = |cwd: &str, folder: &PathBuf| {
        let has_branch = || Checkout::around(Path::new(cwd)).and_then(|own| own.branch()) == pr.head_ref;
        root(cwd).canonicalize().ok() == folder.canonicalize().ok() || pr.head_ref.is_some() && has_branch()
    };
    let folder = pr.local_path.as_deref().filter(|dir| Path::new(dir).is_dir()).map(root);
    let folder = folder.filter(|folder| !cwd.is_some_and(|cwd| serves(cwd, folder)));
    // An outsider chose this name, and it would stand in one of our own lines.
    let branch = pr.head_ref.clone().filter(|_| !pr.is_from_outsider);
    Place { branch, folder: folder.map(|folder| folder.display().to_string()) }
}
