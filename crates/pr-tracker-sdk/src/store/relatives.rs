//! What one PR's change means for others: its children in a stack, the PRs that share its failures, and those that wait for it.
//!
//! Each function stores the snapshots that it changes and returns their ids. Call them under the write lock.

use std::collections::{BTreeMap, BTreeSet};

use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::event::StoredEvent;
use pr_tracker_core::event::deferral::deferral_ended;
use pr_tracker_core::moves::{Efforts, Reason};
use pr_tracker_core::pr::auto_merge::give_turn;
use pr_tracker_core::pr::sharing::{self, Member, Outline, Readiness};
use pr_tracker_core::pr::snapshot::{Snapshot, State};
use pr_tracker_core::reference::Repo;
use pr_tracker_core::settings::Settings;

use super::situation::{queued_state, session_state, situation_of};
use crate::error::Result;
use crate::ledger::{Deferred, Ledger, PrId, PrRow};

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

/// Gives one PR of each base its turn to be brought up to date for auto-merge.
pub(super) fn take_turns(ledger: &Ledger, repo: &Repo, now: Timestamp) -> Result<Vec<PrId>> {
    let mut by_base: BTreeMap<String, (Vec<PrId>, Vec<Snapshot>)> = BTreeMap::new();
    for (id, base) in ledger.auto_merging(repo)? {
        by_base.entry(base).or_default().extend(ledger.snapshot(id)?.map(|snapshot| (id, snapshot)));
    }
    let mut changed = Vec::new();
    for (ids, mut snapshots) in by_base.into_values() {
        if let Some(position) = give_turn(&mut snapshots, now) {
            ledger.store_snapshot(ids[position], &snapshots[position])?;
            changed.push(ids[position]);
        }
    }
    Ok(changed)
}

/// If this PR has ended, ends its own deferral and wakes the sessions that deferred others until then.
pub(super) fn end_deferrals(ledger: &Ledger, id: PrId, now: Timestamp) -> Result<()> {
    let Some(ended) = ledger.pr(id)?.filter(|row| row.state != State::Open) else { return Ok(()) };
    ledger.end_deferral(id)?;
    for (waiting, Deferred { deferral, until }) in ledger.deferrals()? {
        let Some(row) = ledger.pr(waiting)?.filter(|_| until.is_some_and(|(until, _)| until == id)) else { continue };
        let event = deferral_ended(
            row.pr.number(),
            (&ended.pr.to_string(), ended.pr.url()),
            ended.state.name(),
            &deferral.text,
        );
        // A session that was cleared has handed its PRs to another.
        let followers = ledger.followers(waiting)?;
        let session = followers.iter().find(|(session, _)| *session == deferral.session).or(followers.first());
        session.map_or(Ok(()), |(session, _)| ledger.enqueue(waiting, session, &[event], now))?;
        ledger.end_deferral(waiting)?;
    }
    Ok(())
}

fn member(ledger: &Ledger, row: &PrRow, snapshot: Snapshot, settings: &Settings, now: Timestamp) -> Result<Member> {
    let (mut readiness, mut told, mut is_stalled) = (Readiness::Unfollowed, BTreeSet::new(), None);
    let mut efforts = Efforts::default();
    let (is_paused, situation) =
        (row.paused_until.is_some_and(|until| until > now), situation_of(ledger, row, settings)?);
    for (link, (_, wakes)) in ledger.links(row.id)?.into_iter().zip(ledger.followers(row.id)?) {
        let Some(mut session) = ledger.session(&link.session)?.map(|row| session_state(ledger, &row, now)) else {
            continue;
        };
        readiness = readiness.max(if is_paused || !session.is_live || wakes.other >= settings.notify.max_wakes {
            Readiness::Unreachable
        } else if session.is_in_turn(now) || session.is_listening {
            Readiness::Reachable
        } else {
            Readiness::Live
        });
        let queued = ledger.queued_about(row.id, &link.session)?;
        session.queued = queued.iter().filter_map(|queued| queued_state(queued, None)).collect();
        let has_stopped = situation.has_stalled_on(Reason::Failing, &session, now) && !link.follower.is_new();
        is_stalled = Some(is_stalled.unwrap_or(true) && has_stopped);
        let queued: Vec<StoredEvent> = queued.into_iter().map(|queued| queued.event).collect();
        link.follower.add_efforts(&snapshot, &mut efforts);
        told.extend(link.follower.told_to_fix(&snapshot, &queued));
    }
    // The stored situation may be from before a push that this refresh has just read.
    let is_stalled = is_stalled == Some(true) && !told.is_empty();
    Ok(Member { stack: stack_root(ledger, row)?, snapshot, readiness, told, advisory: efforts.advisory, is_stalled })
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
