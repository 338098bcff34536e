//! From a reference as someone typed it, to a PR.

use std::path::{Path, PathBuf};

use pr_tracker_core::base::text::printable;
use pr_tracker_core::polling::branch_lookup::{Upstream, choose};
use pr_tracker_core::polling::budget::Priority;
use pr_tracker_core::pr::snapshot::State;
use pr_tracker_core::reference::{PrRef, Reference, Repo, short_name};
use pr_tracker_core::settings::Settings;

use crate::Tracker;
use crate::error::{Error, ErrorKind, Result};
use crate::github::{Account, Client, Failure};
use crate::ledger::{Ledger, PrRow};
use crate::os::git::Checkout;

/// The checkout around a folder, and the repositories that a PR from it could be in.
pub(crate) struct Place {
    checkout: Option<Checkout>,
    pub(crate) repos: Vec<Repo>,
}

/// The result of looking for a PR.
pub(crate) enum Found {
    Prs(Vec<PrRef>),
    NotYet,
    /// There is no such PR, and looking again would not help.
    Never,
}

impl Place {
    /// The checkout around `dir`. `named` is a repository that the command gave, which goes before the remotes.
    pub(crate) fn new(tracker: &Tracker, settings: &Settings, dir: &Path, named: Option<&str>) -> Self {
        let is_allowed = |host: &str| tracker.is_allowed_host(host, settings);
        let checkout = std::path::absolute(dir).ok().and_then(|dir| Checkout::around(&dir));
        let mut repos = checkout.as_ref().map(|checkout| checkout.remotes(is_allowed)).unwrap_or_default();
        if let Some(named) = named.and_then(Repo::parse).filter(|repo| is_allowed(repo.host())) {
            repos.retain(|repo| *repo != named);
            repos.insert(0, named);
        }
        Self { checkout, repos }
    }

    fn current_branch(&self) -> Result<String> {
        let none = "no branch is checked out here; name the pull request by its URL or as OWNER/REPO#7";
        self.checkout.as_ref().and_then(Checkout::branch).ok_or_else(|| Error::new(ErrorKind::InvalidInput, none))
    }
}

/// Parses a reference. `REPO#7` is the known PR of that name if there is one, and otherwise a branch.
pub(crate) fn parse_reference(ledger: Option<&Ledger>, typed: &str) -> Result<Reference> {
    match ledger.map(|ledger| by_short_name(ledger, typed)).transpose()?.flatten() {
        Some(pr) => Ok(Reference::Exact(pr)),
        None => Ok(Reference::parse(typed)?),
    }
}

/// The PR that a reference names, asking GitHub if it is a branch that the ledger does not know.
pub(crate) fn resolve_pr(
    tracker: &Tracker,
    ledger: Option<&Ledger>,
    settings: &Settings,
    reference: &Reference,
    dir: &Path,
) -> Result<PrRef> {
    if let Reference::Exact(pr) = reference {
        return check_host(tracker, pr, settings).map(|()| pr.clone());
    }
    let place = Place::new(tracker, settings, dir, None);
    let tracked = ledger.map(|ledger| tracked_in(tracker, ledger, reference, &place, None)).transpose()?.flatten();
    if let Some(row) = tracked.filter(|row| row.state == State::Open || matches!(reference, Reference::Number(_))) {
        return Ok(row.pr);
    }
    let no_remote = "this folder has no GitHub remote; name the pull request by its URL or as OWNER/REPO#7";
    let repo = place.repos.first().ok_or_else(|| Error::new(ErrorKind::InvalidInput, no_remote))?;
    let branch = match reference {
        Reference::Number(number) => {
            return repo.pull(*number).ok_or_else(|| Error::new(ErrorKind::InvalidInput, no_remote));
        }
        Reference::Branch(branch) => branch.clone(),
        _ => place.current_branch()?,
    };
    let found = find_by_branch(tracker, ledger, settings, &place, &branch, true, Priority::Asked);
    match found.map_err(|failure| failure.into_error(&repo.to_string(), repo.host()))? {
        Found::Prs(mut prs) if !prs.is_empty() => Ok(prs.swap_remove(0)),
        _ => Err(Error::new(
            ErrorKind::NotFound,
            format!("{repo} has no open pull request from the branch {}; give its URL or number", printable(&branch)),
        )),
    }
}

/// The tracked PR that a reference names. It never asks GitHub. The PRs of `session` break a tie.
pub(crate) fn find_tracked(
    tracker: &Tracker,
    ledger: &Ledger,
    reference: &Reference,
    dir: &Path,
    session: Option<&str>,
) -> Result<Option<PrRow>> {
    match reference {
        Reference::Exact(pr) => ledger.find_pr(pr),
        _ => tracked_in(tracker, ledger, reference, &Place::new(tracker, &tracker.settings(), dir, None), session),
    }
}

/// As [`find_tracked`], where an untracked PR is an error.
pub(crate) fn require_tracked(tracker: &Tracker, ledger: Option<&Ledger>, typed: &str, dir: &Path) -> Result<PrRow> {
    let reference = parse_reference(ledger, typed)?;
    let row = ledger.map(|ledger| find_tracked(tracker, ledger, &reference, dir, None)).transpose()?.flatten();
    let name = if typed.is_empty() { "this branch's pull request".to_owned() } else { printable(typed) };
    row.ok_or_else(|| {
        Error::new(ErrorKind::NotFound, format!("{name} is not tracked; `pr-tracker list` shows what is"))
    })
}

/// The known PR that `REPO#7` names. Those on the board go first, since it leaves out an owner that they do not need.
fn by_short_name(ledger: &Ledger, typed: &str) -> Result<Option<PrRef>> {
    let Some((name, number)) = short_name(typed) else { return Ok(None) };
    let mut rows = ledger.prs_numbered(number)?;
    rows.retain(|row| row.pr.repo().name().eq_ignore_ascii_case(name));
    let tracked = ledger.tracked_ids(&rows)?;
    Ok(best(rows, |row| tracked.contains(&row.id))?.map(|row| row.pr))
}

pub(crate) fn check_host(tracker: &Tracker, pr: &PrRef, settings: &Settings) -> Result<()> {
    let host = pr.repo().host();
    let advice = format!(
        "{host} is not a GitHub host that is set up; add it to github.hosts, or run `gh auth login --hostname {host}`"
    );
    if tracker.is_allowed_host(host, settings) { Ok(()) } else { Err(Error::new(ErrorKind::InvalidInput, advice)) }
}

fn tracked_in(
    tracker: &Tracker,
    ledger: &Ledger,
    reference: &Reference,
    place: &Place,
    session: Option<&str>,
) -> Result<Option<PrRow>> {
    let mut rows = match reference {
        Reference::Exact(pr) => return ledger.find_pr(pr),
        Reference::Number(number) => ledger.prs_numbered(*number)?,
        Reference::Branch(branch) => ledger.prs_with_head(branch)?,
        Reference::Current => ledger.prs_with_head(&place.current_branch()?)?,
    };
    rows.retain(|row| place.repos.is_empty() || place.repos.contains(row.pr.repo()));
    let followed = session
        .or(tracker.current_session())
        .map(|session| ledger.followed_prs(session))
        .transpose()?
        .unwrap_or_default();
    best(rows, |row| followed.iter().any(|other| other.id == row.id))
}

/// The one row that is preferred, or failing that is open. A tie is an error.
fn best(mut rows: Vec<PrRow>, is_preferred: impl Fn(&PrRow) -> bool) -> Result<Option<PrRow>> {
    let rank = |row: &PrRow| (is_preferred(row), row.state == State::Open);
    let highest = rows.iter().map(rank).max();
    rows.retain(|row| Some(rank(row)) == highest);
    if rows.len() > 1 {
        let names: Vec<String> = rows.iter().take(5).map(|row| row.pr.to_string()).collect();
        return Err(Error::new(
            ErrorKind::InvalidInput,
            format!("that could be any of {}; name one of them", names.join(", ")),
        ));
    }
    Ok(rows.pop())
}

/// The open PR from `branch` in any of a place's repositories or their parents.
pub(crate) fn find_by_branch(
    tracker: &Tracker,
    ledger: Option<&Ledger>,
    settings: &Settings,
    place: &Place,
    branch: &str,
    anyones: bool,
    priority: Priority,
) -> Result<Found, Failure> {
    let client = |repo: &Repo| Client::new(tracker, settings, ledger, Account::for_repo(repo, settings));
    // Only a person's own question follows the tracking branch.
    let upstream = place.checkout.as_ref().filter(|_| anyones).and_then(|checkout| checkout.upstream_of(branch));
    let upstream = upstream.filter(Upstream::may_be_same_branch);
    let (mut may_come, mut failure) = (false, None);
    for name in [branch].into_iter().chain(upstream.as_ref().map(|upstream| upstream.name.as_str())) {
        let (mut candidates, mut ours) = (Vec::new(), place.repos.clone());
        for repo in &place.repos {
            match client(repo).branch_prs(repo, name, priority) {
                Ok(found) => {
                    may_come |= name == branch && !found.is_default_branch;
                    candidates.extend(found.candidates);
                    ours.extend(found.repo);
                }
                Err(error) => failure = Some(error),
            }
        }
        let Some(chosen) = choose(&candidates, &ours, anyones) else { continue };
        // A branch that tracks a shared one was cut from it, and is not pushed to it.
        match chosen.head_repo.as_ref().filter(|_| name != branch) {
            Some(repo) if client(repo).is_shared_branch(repo, name, priority)? => {}
            _ => return Ok(Found::Prs(vec![chosen.pr.clone()])),
        }
    }
    failure.map_or(Ok(if may_come { Found::NotYet } else { Found::Never }), Err)
}

/// The folder that an option names, or the process's own.
pub(crate) fn folder(cwd: &Option<PathBuf>) -> &Path {
    cwd.as_deref().unwrap_or(Path::new("."))
}
