//! Finding the PRs whose URL no hook saw.

use std::path::Path;
use std::time::Duration;

use pr_tracker_core::agent::mcp::is_anonymous;
use pr_tracker_core::diff::{Follower, Start};
use pr_tracker_core::polling::branch_lookup::{self, Purpose, choose, choose_pushed};
use pr_tracker_core::polling::budget::Priority;
use pr_tracker_core::reference::{PrRef, Repo};
use pr_tracker_core::settings::Settings;

use crate::Tracker;
use crate::delivery::recipient::live_follower;
use crate::error::Result;
use crate::github::{Account, Client, Failure};
use crate::ledger::{Ledger, PendingLookup, PrId};
use crate::os::child;
use crate::os::git::reported_repo;
use crate::resolve::{Found, Place, find_by_branch};
use crate::tracker::programs::program;

/// Tries the lookups that are due, or all. Returns the PRs that sessions have come to follow.
pub(crate) fn resolve_lookups(
    tracker: &Tracker,
    ledger: &Ledger,
    settings: &Settings,
    forced: bool,
) -> Result<Vec<PrId>> {
    let mut followed = Vec::new();
    for pending in ledger.lookups(tracker.now())?.iter().filter(|pending| forced || pending.due_at <= tracker.now()) {
        let priority = if forced { Priority::Asked } else { Priority::Due };
        let found = look_up(tracker, ledger, settings, pending, priority);
        let retry_at = branch_lookup::retry_at(pending.created_at, tracker.now());
        ledger.write(|| match &found {
            Err(Failure::Local(error)) => Err(error.clone()),
            Err(Failure::Denied(denial)) => ledger.postpone_lookup(pending.id, denial.until()),
            Err(_) => ledger.postpone_lookup(pending.id, retry_at),
            Ok(Found::NotYet) if pending.lookup.purpose.is_worth_retrying() => {
                ledger.postpone_lookup(pending.id, retry_at)
            }
            Ok(Found::Prs(prs)) if must_wait_for_old_session(tracker, ledger, pending, prs)? => {
                ledger.postpone_lookup(pending.id, retry_at)
            }
            Ok(found) => {
                if let (true, Found::Prs(prs)) = (ledger.finish_lookup(pending)?, found) {
                    for (position, pr) in prs.iter().enumerate() {
                        followed.extend(attach_found(tracker, ledger, pending, pr, position)?);
                    }
                }
                Ok(())
            }
        })?;
    }
    followed.sort_unstable();
    followed.dedup();
    Ok(followed)
}

fn look_up(
    tracker: &Tracker,
    ledger: &Ledger,
    settings: &Settings,
    pending: &PendingLookup,
    priority: Priority,
) -> Result<Found, Failure> {
    let lookup = &pending.lookup;
    let place = Place::new(tracker, settings, Path::new(&lookup.dir), lookup.repo.as_deref());
    if let Some(number) = lookup.number {
        return Ok(place
            .repos
            .first()
            .and_then(|repo| repo.pull(number))
            .map_or(Found::Never, |pr| Found::Prs(vec![pr])));
    }
    if lookup.purpose == Purpose::Stack {
        let mut gh = program(tracker, "gh");
        let view =
            child::stdout_of(gh.args(["stack", "view", "--json"]).current_dir(&lookup.dir), Duration::from_secs(20));
        match view.map(|json| branch_lookup::stack_prs(&json, place.repos.first()).unwrap_or_default()) {
            Ok(prs) if !prs.is_empty() => {
                return Ok(Found::Prs(
                    prs.into_iter().filter(|pr| tracker.is_allowed_host(pr.repo().host(), settings)).collect(),
                ));
            }
            Ok(_) => tracker.write_log(&format!("`gh stack view --json` in {} listed no pull request", lookup.dir)),
            Err(error) => tracker.write_log(&format!("`gh stack view --json` in {} failed: {error}", lookup.dir)),
        }
    }
    let Some(branch) = &lookup.branch else {
        return Ok(if lookup.purpose == Purpose::Stack { Found::NotYet } else { Found::Never });
    };
    let anyones = matches!(lookup.purpose, Purpose::Adopted | Purpose::Worked);
    let by_branch = || find_by_branch(tracker, Some(ledger), settings, &place, branch, anyones, priority);
    Ok(match lookup.purpose {
        Purpose::Pushed => find_pushed(tracker, ledger, settings, &place, lookup.repo.as_deref(), branch, priority)?,
        Purpose::Printed => match by_branch()? {
            Found::Prs(prs) if prs.iter().all(|pr| lookup.printed.contains(pr)) => Found::Prs(prs),
            _ => Found::Never,
        },
        _ => by_branch()?,
    })
}

/// The open PR that a push to `branch` moved, unless that is the default branch or a protected one.
fn find_pushed(
    tracker: &Tracker,
    ledger: &Ledger,
    settings: &Settings,
    place: &Place,
    named: Option<&str>,
    branch: &str,
    priority: Priority,
) -> Result<Found, Failure> {
    let client = |repo: &Repo| Client::new(tracker, settings, Some(ledger), Account::for_repo(repo, settings));
    let pushed_to = match (named, &place.repos[..]) {
        (Some(named), _) => match reported_repo(named, |host| tracker.is_allowed_host(host, settings)) {
            None => return Ok(Found::Never),
            repo => repo,
        },
        (None, [only]) => Some(only.clone()),
        (None, _) => None,
    };
    let (mut candidates, mut names) = (Vec::new(), Vec::from_iter(pushed_to.clone()));
    let (mut may_come, mut failure) = (false, None);
    let others = place.repos.iter().filter(|repo| Some(*repo) != pushed_to.as_ref());
    for repo in pushed_to.iter().chain(others) {
        match client(repo).branch_prs(repo, branch, priority) {
            Ok(found) => {
                may_come |= !found.is_default_branch;
                candidates.extend(found.candidates);
                names.extend(found.repo.filter(|_| pushed_to.as_ref().is_none_or(|pushed_to| pushed_to == repo)));
            }
            Err(error) => failure = Some(error),
        }
    }
    // Where it is not known which remote took the push, someone else's PR could be from another.
    let chosen =
        if pushed_to.is_some() { choose_pushed(&candidates, &names) } else { choose(&candidates, &names, false) };
    let Some(chosen) = chosen else {
        return failure.map_or(Ok(if may_come { Found::NotYet } else { Found::Never }), Err);
    };
    Ok(match chosen.head_repo.as_ref().filter(|_| !chosen.is_from_users_fork()) {
        Some(repo) if client(repo).is_shared_branch(repo, branch, priority)? => Found::Never,
        _ => Found::Prs(vec![chosen.pr.clone()]),
    })
}

/// Codex ends a cleared session about a minute after the new one starts.
fn must_wait_for_old_session(
    tracker: &Tracker,
    ledger: &Ledger,
    pending: &PendingLookup,
    prs: &[PrRef],
) -> Result<bool> {
    let is_patient =
        pending.lookup.purpose == Purpose::Handover && tracker.now().since(pending.created_at) < Duration::from_mins(3);
    let Some(row) = prs.first().filter(|_| is_patient).map(|pr| ledger.find_pr(pr)).transpose()?.flatten() else {
        return Ok(false);
    };
    Ok(live_follower(tracker, ledger, row.id)?
        .is_some_and(|session| session != pending.session && !is_anonymous(&session)))
}

fn attach_found(
    tracker: &Tracker,
    ledger: &Ledger,
    pending: &PendingLookup,
    pr: &PrRef,
    position: usize,
) -> Result<Option<PrId>> {
    let PendingLookup { session, lookup, created_at, .. } = pending;
    let now = tracker.now();
    if lookup.purpose == Purpose::Worked {
        let id = ledger.add_cold_pr(pr, now)?;
        return ledger.note_work(id, session, now).map(|()| Some(id));
    }
    let known = ledger.find_pr(pr)?;
    let is_discovery = matches!(lookup.purpose, Purpose::Discovery | Purpose::Handover);
    let followers = known.as_ref().map(|row| ledger.followers(row.id)).transpose()?.unwrap_or_default();
    if is_discovery {
        let owner = known.as_ref().map(|row| live_follower(tracker, ledger, row.id)).transpose()?.flatten();
        let is_taken = owner.is_some_and(|owner| owner == *session || !is_anonymous(&owner));
        let is_over = ledger.session(session)?.is_none_or(|row| !row.liveness().is_live(now));
        if is_taken || is_over || ledger.was_untracked(pr, session, !followers.is_empty())? {
            return Ok(None);
        }
    }
    if lookup.purpose == Purpose::Printed && ledger.was_untracked(pr, session, !followers.is_empty())? {
        return Ok(None);
    }
    let id = ledger.add_pr(pr, Some(&lookup.dir), now)?;
    // A script that printed the URL may only have looked, so a live follower stays the one that is woken.
    let woken = if lookup.purpose == Purpose::Printed { live_follower(tracker, ledger, id)? } else { None };
    let previous = followers.iter().map(|(follower, _)| follower).min_by_key(|follower| is_anonymous(follower));
    match previous.filter(|previous| is_discovery && !is_anonymous(session) && *previous != session) {
        Some(previous) if is_anonymous(previous) => ledger.inherit_from_anonymous(id, previous, session)?,
        Some(previous) => ledger.hand_over(id, previous, session)?,
        None => {}
    }
    let start = match lookup.purpose {
        Purpose::Discovery | Purpose::Handover | Purpose::Worked => Start::Baseline,
        Purpose::Adopted => Start::Unseen,
        Purpose::Created | Purpose::Pushed | Purpose::Printed | Purpose::Stack => Start::Recorded,
    };
    let mut follower = Follower::new(start, *created_at);
    follower.is_creator = matches!(lookup.purpose, Purpose::Created | Purpose::Stack);
    if lookup.purpose == Purpose::Pushed {
        follower.pushed(lookup.push.clone(), *created_at);
    }
    ledger.follow(id, session, lookup.purpose.source(), &follower, now)?;
    ledger.update_follower(id, session, |follower| {
        follower.wake_on_green |= lookup.wake_on_green;
        follower.is_creator |=
            lookup.purpose == Purpose::Printed && followers.iter().all(|(other, _)| other == session);
    })?;
    if let Some(woken) = woken.filter(|woken| !is_anonymous(woken)) {
        ledger.follow(id, &woken, lookup.purpose.source(), &follower, now)?;
    }
    ledger.announce_briefing(session, &tracker.settings())?;
    if lookup.purpose == Purpose::Stack {
        ledger.set_stack(id, &lookup.dir, position)?;
    }
    Ok(Some(id))
}
