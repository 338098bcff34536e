//! Noting the PRs that a session worked on without following them.

use std::path::Path;

use pr_tracker_core::command::action::{Action, Place, Target};
use pr_tracker_core::polling::branch_lookup::{Lookup, Purpose};
use pr_tracker_core::pr::snapshot::State;
use pr_tracker_core::reference::{PrRef, Reference, Repo};
use pr_tracker_core::settings::Settings;

use crate::Tracker;
use crate::error::Result;
use crate::ledger::{Caller, Ledger};
use crate::os::git::Checkout;
use crate::store::attach::command_folder;

/// What a call worked on, as far as its checkout can say.
pub(super) enum Work {
    Pr(PrRef),
    /// A number that may be an issue's, and so counts only if the ledger has it.
    MaybePr(PrRef),
    Branch {
        repos: Vec<Repo>,
        lookup: Lookup,
        ask_github: bool,
    },
    Run(u64),
}

/// What a call's actions worked on. This may run git, so call it before taking the write lock.
pub(super) fn work_in(tracker: &Tracker, actions: &[Action], cwd: Option<&str>, settings: &Settings) -> Vec<Work> {
    let subject =
        |target: &Target, is_pr| work_subject(tracker, target.reference.as_ref()?, &target.place, is_pr, cwd, settings);
    let works = actions.iter().filter_map(|action| match action {
        Action::WorkedOn(target) => subject(target, true),
        Action::Posted(post) if !actions.contains(&Action::WorkedOn(post.target.clone())) => {
            subject(&post.target, false)
        }
        Action::Reran { run: Some(run), .. } | Action::WatchedRun { run: Some(run), .. } => Some(Work::Run(*run)),
        Action::Reran { place, .. } | Action::WatchedRun { place, .. } => {
            work_subject(tracker, &Reference::Current, place, false, cwd, settings)
        }
        _ => None,
    });
    works.collect()
}

fn work_subject(
    tracker: &Tracker,
    reference: &Reference,
    place: &Place,
    is_pr: bool,
    cwd: Option<&str>,
    settings: &Settings,
) -> Option<Work> {
    let is_allowed = |host: &str| tracker.is_allowed_host(host, settings);
    let checkout = Checkout::around(&command_folder(tracker, place, cwd));
    let repos = || match &place.repo {
        Some(named) => Repo::parse(named).filter(|repo| is_allowed(repo.host())).into_iter().collect(),
        None => checkout.as_ref().map(|checkout| checkout.remotes(is_allowed)).unwrap_or_default(),
    };
    let branch = match reference {
        Reference::Exact(pr) => return is_allowed(pr.repo().host()).then(|| Work::Pr(pr.clone())),
        Reference::Number(number) => {
            return repos().first()?.pull(*number).map(if is_pr { Work::Pr } else { Work::MaybePr });
        }
        Reference::Branch(branch) => branch.clone(),
        Reference::Current => checkout.as_ref()?.branch()?,
    };
    let dir = checkout.as_ref().map_or(Path::new("/"), |checkout| &checkout.root).to_string_lossy().into_owned();
    let lookup = Lookup { repo: place.repo.clone(), ..Lookup::new(Purpose::Worked, dir, Some(branch)) };
    Some(Work::Branch { repos: repos(), lookup, ask_github: is_pr })
}

/// Notes that the session worked on the PRs that `work` names. Call this under the write lock.
pub(super) fn note_work(tracker: &Tracker, ledger: &Ledger, caller: &Caller, work: &Work) -> Result<()> {
    let now = tracker.now();
    let ids = match work {
        Work::Pr(pr) => vec![ledger.add_cold_pr(pr, now)?],
        Work::MaybePr(pr) => ledger.find_pr(pr)?.map(|row| row.id).into_iter().collect(),
        Work::Run(run) => ledger.open_prs_with_run(*run)?,
        Work::Branch { repos, lookup, ask_github } => {
            let mut rows = ledger.prs_with_head(lookup.branch.as_deref().unwrap_or_default())?;
            // A PR from a fork's default branch is never matched by name, since anyone's fork may have a `main`.
            rows.retain(|row| {
                row.state == State::Open && repos.contains(row.pr.repo()) && row.head_ref != row.default_branch
            });
            if rows.len() != 1 && *ask_github && !repos.is_empty() {
                ledger.add_lookup(&caller.id, lookup, now)?;
            }
            if let [row] = &rows[..] { vec![row.id] } else { Vec::new() }
        }
    };
    ids.into_iter().try_for_each(|id| ledger.note_work(id, &caller.id, now))
}
