//! Attaching PRs to sessions, and detaching them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf, absolute};

use pr_tracker_core::base::limits;
use pr_tracker_core::diff::{Follower, Start};
use pr_tracker_core::reference::{PrRef, Reference, extract_urls, short_name};
use pr_tracker_core::settings::Settings;
use serde::Serialize;

use crate::Tracker;
use crate::error::{Error, ErrorKind, Result};
use crate::github::{Failure, my_open_prs};
use crate::ledger::{Caller, Ledger, PrId, PrRow};
use crate::polling::refresh::RefreshOptions;
use crate::polling::watcher::ensure_watcher;
use crate::report::PrDetail;
use crate::report::show::fetch_now;
use crate::resolve::{check_host, find_tracked, folder, parse_reference, resolve_pr};
use crate::store::{create_ledger, open_ledger};

/// What to record.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RecordOptions {
    /// PRs by URL or as `OWNER/REPO#7`, or tracked ones as `REPO#7`.
    pub urls: Vec<String>,
    /// Text in which every PR URL on a known host is recorded.
    pub text: Option<String>,
    /// The session; by default the environment's.
    pub session: Option<String>,
    /// The folder to store with the PRs.
    pub cwd: Option<PathBuf>,
    /// How they came to the session; by default `record`.
    pub source: Option<String>,
    /// The label for a new session.
    pub agent: Option<String>,
    /// Wake the session when they go green, too, or if they already are.
    pub wake_on_green: bool,
}

/// How to adopt.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct AdoptOptions {
    /// The session; by default the environment's.
    pub session: Option<String>,
    /// The checkout that a number or branch is looked up in; by default the process's folder.
    pub cwd: Option<PathBuf>,
    /// Wake the session when the PR goes green, too.
    pub wake_on_green: bool,
    /// Only watch it, with no session, until discovery hands it to one.
    pub no_session: bool,
}

/// The result of [`Tracker::adopt_mine`].
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct AdoptedMine {
    /// The user's open PRs, all of which are now watched.
    #[serde(rename = "urls")]
    pub prs: Vec<PrRef>,
    /// Why some may be missing.
    pub warnings: Vec<String>,
}

/// A PR that is now tracked.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Adopted {
    /// Which PR it is.
    #[serde(rename = "url")]
    pub pr: PrRef,
    /// How it stands. None of this is queued as news.
    pub baseline: Option<PrDetail>,
    /// Why there is no baseline. Only what happens from now on is news.
    pub warning: Option<String>,
}

/// How to untrack.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct UntrackOptions {
    /// The session; by default the environment's.
    pub session: Option<String>,
    /// The checkout that a number or branch is looked up in; by default the process's folder.
    pub cwd: Option<PathBuf>,
    /// Forget the PR altogether.
    pub all_sessions: bool,
}

/// The result of untracking one PR.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Untracked {
    /// Which PR was meant, if that could be told.
    #[serde(rename = "url")]
    pub pr: Option<PrRef>,
    /// Whether it had been tracked.
    pub was_tracked: bool,
}

impl Tracker {
    /// Attaches PRs to a session as if it had opened them, and returns them. It works offline.
    pub fn record(&self, options: &RecordOptions) -> Result<Vec<PrRef>> {
        let settings = self.settings();
        let caller = caller_for(self, options.session.as_deref(), options.agent.as_deref(), options.cwd.as_deref())?;
        let mut prs = Vec::new();
        for url in &options.urls {
            // Only a short name needs the ledger.
            let ledger = short_name(url).map(|_| open_ledger(self)).transpose()?.flatten();
            let Reference::Exact(pr) = parse_reference(ledger.as_ref(), url)? else {
                return Err(Error::new(
                    ErrorKind::InvalidInput,
                    format!("{url:?} is not a pull request's URL or OWNER/REPO#7"),
                ));
            };
            check_host(self, &pr, &settings)?;
            prs.push(pr);
        }
        let in_text = extract_urls(options.text.as_deref().unwrap_or_default());
        prs.extend(in_text.into_iter().filter(|pr| self.is_allowed_host(pr.repo().host(), &settings)));
        let mut seen = BTreeSet::new();
        prs.retain(|pr| seen.insert(pr.url().to_ascii_lowercase()));
        if prs.len() > limits::RECORDED_PRS {
            let why = format!("one call records at most {} pull requests; give fewer at a time", limits::RECORDED_PRS);
            return Err(Error::new(ErrorKind::InvalidInput, why));
        }
        if prs.is_empty() {
            return Ok(prs);
        }
        let (ledger, now) = (create_ledger(self)?, self.now());
        ledger.write(|| {
            ledger.touch_session(&caller, now)?;
            prs.iter().try_for_each(|pr| {
                let id = ledger.add_pr(pr, caller.cwd.as_deref(), now)?;
                ledger.follow(
                    id,
                    &caller.id,
                    options.source.as_deref().unwrap_or("record"),
                    &Follower::new(Start::Recorded, now),
                    now,
                )?;
                ledger.update_follower(id, &caller.id, |follower| follower.wake_on_green |= options.wake_on_green)
            })
        })?;
        ensure_watcher(self, &ledger, &settings);
        Ok(prs)
    }

    /// Attaches any PR to a session, and reads it now as the baseline. An empty reference is the current branch's.
    ///
    /// # Errors
    ///
    /// If the reference is bad or the PR does not exist. If GitHub merely cannot be asked, the PR is still attached.
    pub fn adopt(&self, reference: &str, options: &AdoptOptions) -> Result<Adopted> {
        let (reference, settings) = (parse_reference(open_ledger(self)?.as_ref(), reference)?, self.settings());
        if options.no_session {
            return adopt_without_session(self, &settings, &reference, options);
        }
        let caller = caller_for(self, options.session.as_deref(), None, options.cwd.as_deref())?;
        if let Reference::Exact(pr) = &reference {
            check_host(self, pr, &settings)?;
        }
        let ledger = create_ledger(self)?;
        // Write before resolving, so that a sandbox, which has no network either, is reported as read-only.
        ledger.write(|| ledger.touch_session(&caller, self.now()))?;
        let pr = resolve_pr(self, Some(&ledger), &settings, &reference, folder(&options.cwd))?;
        adopt_resolved(self, &ledger, &settings, pr, &caller, options.wake_on_green)
    }

    /// Watches all the user's open PRs, and reads the new ones now. It makes no session: discovery hands each PR to the
    /// agent that starts on its branch.
    ///
    /// # Errors
    ///
    /// If a host cannot be asked, and no PR was found on another.
    pub fn adopt_mine(&self) -> Result<AdoptedMine> {
        let (ledger, settings) = (create_ledger(self)?, self.settings());
        let (mut prs, errors) = my_open_prs(self, &settings, Some(&ledger))?;
        if let Some((_, error)) = errors.first().filter(|_| prs.is_empty()) {
            return Err(error.clone());
        }
        let mut seen = BTreeSet::new();
        prs.retain(|pr| seen.insert(pr.url()));
        let has_unread = ledger.write(|| {
            prs.iter().try_fold(false, |has_unread, pr| {
                let row = ledger.pr(ledger.keep_pr(pr, self.now())?)?;
                Ok(has_unread || row.is_some_and(|row| row.read_at.is_none()))
            })
        })?;
        // Green counts only once a second read has seen the same head.
        for _ in 0..if has_unread { 2 } else { 0 } {
            self.refresh(&RefreshOptions { force: true })?;
        }
        ensure_watcher(self, &ledger, &settings);
        Ok(AdoptedMine { prs, warnings: errors.iter().map(|(_, error)| error.to_string()).collect() })
    }

    /// Detaches a PR from a session, or forgets it. Discovery does not pick it up again. It works offline.
    pub fn untrack(&self, reference: &str, options: &UntrackOptions) -> Result<Untracked> {
        let ledger = open_ledger(self)?;
        let reference = parse_reference(ledger.as_ref(), reference)?;
        let session =
            (!options.all_sessions).then(|| self.session_or_current(options.session.as_deref())).transpose()?;
        let named = if let Reference::Exact(pr) = &reference { Some(pr.clone()) } else { None };
        let Some(ledger) = ledger else { return Ok(Untracked { pr: named, was_tracked: false }) };
        let Some(row) = find_tracked(self, &ledger, &reference, folder(&options.cwd), session.as_deref())? else {
            return Ok(Untracked { pr: named, was_tracked: false });
        };
        let was_tracked = ledger.write(|| untrack_row(self, &ledger, &row, session.as_deref()))?;
        Ok(Untracked { pr: Some(row.pr), was_tracked })
    }

    /// Ends all of a session's watches, and returns the PRs.
    pub fn untrack_all(&self, session: Option<&str>) -> Result<Vec<PrRef>> {
        let session = self.session_or_current(session)?;
        open_ledger(self)?.map_or(Ok(Vec::new()), |ledger| ledger.write(|| untrack_session(self, &ledger, &session)))
    }
}

/// Has the caller's session follow `pr`, and fetches its baseline. The session must already be in the ledger.
pub(crate) fn adopt_resolved(
    tracker: &Tracker,
    ledger: &Ledger,
    settings: &Settings,
    pr: PrRef,
    caller: &Caller,
    wake_on_green: bool,
) -> Result<Adopted> {
    let attach = |pr: &PrRef, start| {
        attach_adopted(tracker, ledger, pr, &caller.id, caller.cwd.as_deref(), wake_on_green, start)
    };
    read_and_attach(tracker, ledger, settings, pr, attach)
}

fn adopt_without_session(
    tracker: &Tracker,
    settings: &Settings,
    reference: &Reference,
    options: &AdoptOptions,
) -> Result<Adopted> {
    if options.session.is_some() || options.wake_on_green {
        return Err(Error::new(ErrorKind::InvalidInput, "no_session cannot go with session or wake_on_green"));
    }
    let ledger = create_ledger(tracker)?;
    let pr = resolve_pr(tracker, Some(&ledger), settings, reference, folder(&options.cwd))?;
    let adopted = read_and_attach(tracker, &ledger, settings, pr, |pr, _| ledger.keep_pr(pr, tracker.now()))?;
    // A read that could not be stored is no error to `fetch_now`.
    ledger.write(|| ledger.keep_pr(&adopted.pr, tracker.now())).map(|_| adopted)
}

/// Reads a PR, and attaches it even if GitHub cannot be asked.
fn read_and_attach(
    tracker: &Tracker,
    ledger: &Ledger,
    settings: &Settings,
    pr: PrRef,
    attach: impl Fn(&PrRef, Start) -> Result<PrId>,
) -> Result<Adopted> {
    let adopted =
        match fetch_now(tracker, Some(ledger), settings, &pr, true, |pr| attach(pr, Start::Baseline).map(Some)) {
            Ok(detail) => Adopted { pr: detail.pr.clone(), baseline: Some(detail), warning: None },
            Err(failure) => {
                let is_missing = matches!(failure, Failure::Missing);
                let error = failure.into_error(&pr.to_string(), pr.repo().host());
                if is_missing {
                    return Err(error);
                }
                ledger.write(|| attach(&pr, Start::Unseen))?;
                Adopted { pr, baseline: None, warning: Some(error.to_string()) }
            }
        };
    ensure_watcher(tracker, ledger, settings);
    Ok(adopted)
}

pub(crate) fn attach_adopted(
    tracker: &Tracker,
    ledger: &Ledger,
    pr: &PrRef,
    session: &str,
    dir: Option<&str>,
    wake_on_green: bool,
    start: Start,
) -> Result<PrId> {
    let id = ledger.add_pr(pr, dir, tracker.now())?;
    ledger.follow(id, session, "adopt", &Follower::new(start, tracker.now()), tracker.now())?;
    ledger.update_follower(id, session, |follower| follower.wake_on_green |= wake_on_green)?;
    Ok(id)
}

/// Detaches a PR from a session, or with no session forgets it. Returns whether it had been tracked.
pub(crate) fn untrack_row(tracker: &Tracker, ledger: &Ledger, row: &PrRow, session: Option<&str>) -> Result<bool> {
    ledger.mark_untracked(&row.pr, session, tracker.now())?;
    match session {
        // With no link at all, a PR that was only worked on would pass for a tracked one.
        Some(session) if ledger.is_sole_worker(row.id, session)? => {
            match ledger.leave_to_panes(session, Some(row.id))? {
                true => ledger.unfollow(row.id, session, tracker.now()),
                false => ledger.delete_pr(row.id).map(|()| true),
            }
        }
        Some(session) => ledger.unfollow(row.id, session, tracker.now()),
        None => {
            ledger
                .followers(row.id)?
                .iter()
                .try_for_each(|(session, _)| ledger.unfollow(row.id, session, tracker.now()).map(drop))?;
            ledger.delete_pr(row.id).map(|()| true)
        }
    }
}

pub(crate) fn untrack_session(tracker: &Tracker, ledger: &Ledger, session: &str) -> Result<Vec<PrRef>> {
    for pending in ledger.lookups(tracker.now())?.iter().filter(|pending| pending.session == session) {
        ledger.finish_lookup(pending)?;
    }
    let rows = ledger.followed_prs(session)?;
    rows.into_iter().map(|row| untrack_row(tracker, ledger, &row, Some(session)).map(|_| row.pr)).collect()
}

fn caller_for(tracker: &Tracker, session: Option<&str>, agent: Option<&str>, cwd: Option<&Path>) -> Result<Caller> {
    let id = tracker.session_or_current(session)?;
    let supplier = tracker.env().session.as_ref().filter(|(current, _)| *current == id).and_then(|(_, agent)| *agent);
    let cwd = absolute(cwd.unwrap_or(Path::new("."))).ok().map(|dir| dir.to_string_lossy().into_owned());
    Ok(Caller {
        id,
        agent: agent.or(supplier).unwrap_or(pr_tracker_core::agent::table::DEFAULT).to_owned(),
        cwd,
        agent_process: None,
    })
}
