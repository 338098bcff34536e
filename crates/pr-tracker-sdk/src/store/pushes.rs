//! Recording a session's pushes and re-runs, which change what a PR's checks mean to it. Call these under the write lock.

use std::collections::BTreeSet;
use std::path::Path;

use pr_tracker_core::diff::{Follower, Push, Start};
use pr_tracker_core::event::EventKind;
use pr_tracker_core::polling::branch_lookup::Lookup;
use pr_tracker_core::polling::schedule::PUSH_DELAY;
use pr_tracker_core::pr::checks::{Check, Outcome, Progress};
use pr_tracker_core::pr::snapshot::State;
use pr_tracker_core::reference::Repo;
use pr_tracker_core::settings::Settings;

use super::answers::answer_by_push;
use super::apply::Applier;
use crate::Tracker;
use crate::error::Result;
use crate::ledger::{Ledger, PrRow};
use crate::os::git::Checkout;

/// Records a push to the branch of `lookup`. Returns whether the ledger already has that branch's PR.
pub(crate) fn record_push(
    tracker: &Tracker,
    ledger: &Ledger,
    settings: &Settings,
    session: &str,
    lookup: &Lookup,
) -> Result<bool> {
    let now = tracker.now();
    let follow = |row: &PrRow| ledger.follow(row.id, session, "push", &Follower::new(Start::Recorded, now), now);
    // Follow at once. If that waited for the lookup, the new head's failures could wake the PR's previous follower.
    if let Some(row) = tracked_pr_from(ledger, lookup)? {
        follow(&row)?;
        return mark_pushed(tracker, ledger, settings, session, &[row], lookup.push.as_ref()).map(|()| true);
    }
    let rows = mark_followed_pushed(tracker, ledger, settings, session, lookup)?;
    let is_this_checkout =
        |row: &PrRow| row.local_path.as_ref().is_some_and(|path| Path::new(path).starts_with(&lookup.dir));
    let known =
        rows.iter().find(|row| row.head_ref.is_some() && row.head_ref == lookup.branch && is_this_checkout(row));
    known.map_or(Ok(false), |row| follow(row).map(|()| true))
}

/// Tells the session at once if it pushed to the branch of a PR that has merged. It asks GitHub nothing.
pub(crate) fn report_stranded(tracker: &Tracker, ledger: &Ledger, session: &str, lookup: &Lookup) -> Result<()> {
    let Some((repo, branch)) = lookup.repo.as_deref().and_then(Repo::parse).zip(lookup.branch.as_ref()) else {
        return Ok(());
    };
    let mut rows = ledger.prs_with_head(branch)?;
    // A push may name a fork, so the owner is ignored for a PR from one.
    rows.retain(|row| {
        *row.pr.repo() == repo || row.from_fork && row.pr.repo().name().eq_ignore_ascii_case(repo.name())
    });
    let is_merged = |row: &&PrRow| row.state == State::Merged && row.default_branch.as_ref() != Some(branch);
    let merged = rows.last().filter(is_merged).filter(|_| rows.iter().all(|row| row.state != State::Open));
    let Some((row, snapshot)) = merged.zip(merged.map(|row| ledger.snapshot(row.id)).transpose()?.flatten()) else {
        return Ok(());
    };
    // A branch that was deleted at the merge comes back as a new one, and git's report then names no commit.
    let local_tip = || Checkout::around(Path::new(&lookup.dir))?.tip_of(branch);
    let commit = lookup.push.as_ref().map(|push| push.commit().to_owned()).or_else(local_tip);
    if !snapshot.is_stranded(commit.as_deref()) {
        return Ok(());
    }
    if let Some(commit) = &commit {
        for (session, _) in ledger.followers(row.id)? {
            ledger.update_follower(row.id, &session, |follower| follower.heard_of_stranded(commit))?;
        }
    }
    super::situation::update(ledger, row.id, &snapshot, &tracker.settings(), tracker.now())?;
    ledger.enqueue(row.id, session, &[snapshot.stranded_push(commit.as_deref())], tracker.now())
}

/// Notes the push on each of the session's open PRs that it could have moved, and returns them.
pub(super) fn mark_followed_pushed(
    tracker: &Tracker,
    ledger: &Ledger,
    settings: &Settings,
    session: &str,
    lookup: &Lookup,
) -> Result<Vec<PrRow>> {
    let mut rows = open_prs_in(ledger, session, lookup.repo.as_deref())?;
    rows.retain(|row| lookup.branch.is_none() || row.head_ref.is_none() || row.head_ref == lookup.branch);
    mark_pushed(tracker, ledger, settings, session, &rows, lookup.push.as_ref()).map(|()| rows)
}

/// The session's open PRs that a command about `repo` could mean. A push may name a fork, so the owner is ignored.
pub(crate) fn open_prs_in(ledger: &Ledger, session: &str, repo: Option<&str>) -> Result<Vec<PrRow>> {
    let named = repo.and_then(Repo::parse);
    let mut rows = ledger.followed_prs(session)?;
    rows.retain(|row| {
        row.state == State::Open
            && named.as_ref().is_none_or(|repo| repo.name().eq_ignore_ascii_case(row.pr.repo().name()))
    });
    Ok(rows)
}

/// The user's one open PR from the very repository and branch that were pushed to, if it is being polled already.
fn tracked_pr_from(ledger: &Ledger, lookup: &Lookup) -> Result<Option<PrRow>> {
    let Some((repo, branch)) = lookup.repo.as_deref().and_then(Repo::parse).zip(lookup.branch.as_ref()) else {
        return Ok(None);
    };
    let mut rows = ledger.prs_from_branch(&repo, branch)?;
    rows.retain(|row| row.state == State::Open && row.due_at.is_some());
    rows.retain(|row| row.from_fork || row.default_branch.as_ref() != Some(branch));
    let Ok([row]) = <[PrRow; 1]>::try_from(rows) else { return Ok(None) };
    let pull = ledger.snapshot(row.id)?.map(|snapshot| snapshot.pull);
    Ok(pull.is_some_and(|pull| pull.author.is_viewer && (pull.from_fork || !pull.is_head_protected)).then_some(row))
}

/// Notes that the session pushed to these PRs, and has them fetched soon.
pub(crate) fn mark_pushed(
    tracker: &Tracker,
    ledger: &Ledger,
    settings: &Settings,
    session: &str,
    rows: &[PrRow],
    push: Option<&Push>,
) -> Result<()> {
    let now = tracker.now();
    for row in rows {
        ledger.mark_active(row.id, now + PUSH_DELAY, now)?;
        ledger.update_follower(row.id, session, |follower| follower.pushed(push.cloned(), now))?;
        answer_by_push(ledger, settings, row.id, session, push, now)?;
        ledger.end_deferral(row.id)?;
        // If the call went on after its push, the watcher may have reported that push as someone else's.
        let queued = ledger.queued_about(row.id, session)?;
        for seen in queued.iter().filter(|queued| push.is_none() && queued.event.kind == EventKind::Pushed) {
            ledger.withdraw(seen.id, "this session pushed it", now)?;
        }
        // Queued events and the work that stands may be about the commit that the push replaced.
        Applier::offline(tracker, settings).reconsider(ledger, row)?;
    }
    Ok(())
}

/// Records a `gh run rerun`, on the PR that has that run, or else on each of the session's that is not green.
pub(crate) fn record_rerun(
    tracker: &Tracker,
    ledger: &Ledger,
    session: &str,
    repo: Option<&str>,
    run: Option<u64>,
) -> Result<()> {
    let mut prs = open_prs_with_checks(ledger, session, repo)?;
    let has_that_run = |checks: &[Check]| run.is_some() && checks.iter().any(|check| check.workflow_run == run);
    let is_run_known = prs.iter().any(|(_, checks)| has_that_run(checks));
    prs.retain(
        |(row, checks)| if is_run_known { has_that_run(checks) } else { row.checks_fail + row.checks_pending > 0 },
    );
    prs.iter().try_for_each(|(row, _)| ledger.end_deferral(row.id))?;
    note_attempt(tracker, ledger, session, &prs, |follower, checks| follower.reran(checks, run, tracker.now()))
}

/// Records that GitHub refused a re-run, so that the session is told when the run ends.
pub(crate) fn record_refusal(
    tracker: &Tracker,
    ledger: &Ledger,
    session: &str,
    repo: Option<&str>,
    run: Option<u64>,
) -> Result<()> {
    // `gh run rerun --job` names no run, so each that has a failure and has not ended may be meant.
    let is_meant = |check: &&Check| match run {
        Some(_) => check.workflow_run == run,
        None => check.outcome == Outcome::Failed && check.progress != Progress::Ended,
    };
    let meant =
        |checks: &[Check]| BTreeSet::from_iter(checks.iter().filter(is_meant).filter_map(|check| check.workflow_run));
    let mut prs = open_prs_with_checks(ledger, session, repo)?;
    prs.retain(|(_, checks)| !meant(checks).is_empty());
    note_attempt(tracker, ledger, session, &prs, |follower, checks| {
        meant(checks).into_iter().for_each(|run| follower.was_refused(run, tracker.now()));
    })
}

fn open_prs_with_checks(ledger: &Ledger, session: &str, repo: Option<&str>) -> Result<Vec<(PrRow, Vec<Check>)>> {
    let with_checks = |row: PrRow| {
        let checks = ledger.snapshot(row.id)?.map(|snapshot| snapshot.checks.runs);
        Ok((row, checks.unwrap_or_default()))
    };
    open_prs_in(ledger, session, repo)?.into_iter().map(with_checks).collect()
}

/// Makes `note` on the session's side of each PR, runs the rules again, and has the PR fetched soon.
fn note_attempt(
    tracker: &Tracker,
    ledger: &Ledger,
    session: &str,
    prs: &[(PrRow, Vec<Check>)],
    note: impl Fn(&mut Follower, &[Check]),
) -> Result<()> {
    let (applier, now) = (Applier::offline(tracker, &tracker.settings()), tracker.now());
    for (row, checks) in prs {
        ledger.update_follower(row.id, session, |follower| note(follower, checks))?;
        applier.reconsider(ledger, row)?;
        ledger.mark_active(row.id, now + PUSH_DELAY, now)?;
    }
    Ok(())
}
