//! What one PR's change means for others: its children in a stack, and the PRs that share its failures.
//!
//! Each function stores the snapshots that it changes and returns their ids. Call them under the write lock.

use std::collections::BTreeSet;

use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::event::StoredEvent;
use pr_tracker_core::pr::sharing::{self, Member, Outline, Readiness};
use pr_tracker_core::pr::snapshot::{Snapshot, State};
use pr_tracker_core::reference::Repo;
use pr_tracker_core::settings::Settings;

use crate::error::Result;
use crate::ledger::{Ledger, PrId, PrRow};

/// The open PR whose branch is `base`. A PR from the default branch is nobody's parent.
pub(super) fn open_parent(ledger: &Ledger, repo: &Repo, base: &str) -> Result<Option<PrRow>> {
    let is_parent = |row: &PrRow| row.state == State::Open && row.default_branch.as_deref() != Some(base);
    Ok(ledger.prs_from_branch(repo, base)?.into_iter().rfind(is_parent))
}

/// Notes on each child what has just happened to `parent`.
pub(super) fn tell_children(ledger: &Ledger, parent: &Snapshot, now: Timestamp) -> Result<Vec<PrId>> {
    let mut changed = Vec::new();
    for row in ledger.open_prs()?.iter().filter(|row| row.pr.repo() == parent.pr.repo()) {
        if let Some(mut child) = ledger.snapshot(row.id)?
            && child.note_parent(parent, now)
        {
            ledger.store_snapshot(row.id, &child)?;
            changed.push(row.id);
        }
    }
    Ok(changed)
}

/// Works out which of the repository's failures are shared, and who fixes each.
pub(super) fn share(ledger: &Ledger, repo: &Repo, settings: &Settings, now: Timestamp) -> Result<Vec<PrId>> {
    let (mut ids, mut members) = (Vec::new(), Vec::new());
    for pr in Outline::members(&ledger.outlines(repo)?).into_iter().filter_map(|number| repo.pull(number)) {
        let Some(row) = ledger.find_pr(&pr)? else { continue };
        let Some(snapshot) = ledger.snapshot(row.id)? else { continue };
        members.push(member(ledger, &row, snapshot, &settings.for_repo(repo), now)?);
        ids.push(row.id);
    }
    let sharing_of =
        |member: &Member| member.snapshot.checks.runs.iter().map(|run| run.sharing.clone()).collect::<Vec<_>>();
    let before: Vec<_> = members.iter().map(sharing_of).collect();
    sharing::share(&mut members, now);
    let mut changed = Vec::new();
    for ((id, member), before) in ids.into_iter().zip(&members).zip(before) {
        if sharing_of(member) != before {
            ledger.store_snapshot(id, &member.snapshot)?;
            changed.push(id);
        }
    }
    Ok(changed)
}

fn member(ledger: &Ledger, row: &PrRow, snapshot: Snapshot, settings: &Settings, now: Timestamp) -> Result<Member> {
    let (mut readiness, mut told) = (Readiness::Unfollowed, BTreeSet::new());
    let is_paused = row.paused_until.is_some_and(|until| until > now);
    for (link, (_, wakes)) in ledger.links(row.id)?.into_iter().zip(ledger.followers(row.id)?) {
        let Some(session) = ledger.session(&link.session)? else { continue };
        let liveness = session.liveness();
        readiness = readiness.max(if is_paused || !liveness.is_live(now) || wakes.other >= settings.notify.max_wakes {
            Readiness::Unreachable
        } else if session.mid_turn || liveness.is_listening(now) {
            Readiness::Reachable
        } else {
            Readiness::Live
        });
        let queued: Vec<StoredEvent> =
            ledger.queued_about(row.id, &link.session)?.into_iter().map(|queued| queued.event).collect();
        told.extend(link.follower.told_to_fix(&snapshot, &queued));
    }
    Ok(Member { stack: stack_root(ledger, row)?, snapshot, readiness, told, is_stalled: false })
}

/// The number of the PR at the bottom of this one's stack.
fn stack_root(ledger: &Ledger, row: &PrRow) -> Result<u32> {
    let (mut seen, mut row) = (BTreeSet::new(), row.clone());
    while seen.insert(row.id)
        && let Some(parent) = open_parent(ledger, row.pr.repo(), row.base_ref.as_deref().unwrap_or_default())?
    {
        row = parent;
    }
    Ok(row.pr.number())
}
