//! An agent hands a PR's move back, or the person hides one.

use std::path::PathBuf;

use pr_tracker_core::base::text::Text;
use pr_tracker_core::moves::{Deferral, Dismissal, NextMove, Reason};
use pr_tracker_core::pr::snapshot::State;
use pr_tracker_core::reference::{PrRef, Reference, short_name};
use pr_tracker_core::settings::Settings;

use crate::Tracker;
use crate::delivery::moves::Moves;
use crate::error::{Error, ErrorKind, Result};
use crate::ledger::{Ledger, PrId, PrRow};
use crate::polling::watcher::ensure_watcher;
use crate::resolve::{check_host, find_tracked, folder, parse_reference, require_tracked};
use crate::store::{create_ledger, open_ledger};

const MAX_REASON_CHARS: usize = 300;
const NO_REASON: &str = "give the reason for deferring, such as \"I need your decision\"";

/// How to defer.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeferOptions {
    /// The PR to wait for. The session is woken when that merges or closes. A bare number is in the same repository.
    pub until: Option<String>,
    /// The session; by default the environment's, and else the PR's own.
    pub session: Option<String>,
    /// The checkout that a number or branch is looked up in; by default the process's folder.
    pub cwd: Option<PathBuf>,
}

/// How to dismiss.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DismissOptions {
    /// The checkout that a number or branch is looked up in; by default the process's folder.
    pub cwd: Option<PathBuf>,
}

impl Tracker {
    /// Hands a tracked PR's move to the person, or to another PR, until new work comes or the session pushes.
    /// An empty reference is the current branch's. It works offline, and returns the move.
    pub fn defer(&self, reference: &str, text: &str, options: &DeferOptions) -> Result<NextMove> {
        // A lone reference is a reason that was left out.
        let is_lone = reference.is_empty() && !text.trim().contains(' ');
        let is_pr = matches!(Reference::parse(text), Ok(Reference::Exact(_) | Reference::Number(_)));
        if is_lone && (is_pr || short_name(text).is_some()) || text.is_empty() {
            return Err(invalid(NO_REASON.to_owned()));
        }
        let row = require_tracked(self, open_ledger(self)?.as_ref(), reference, folder(&options.cwd))?;
        let (ledger, settings) = (create_ledger(self)?, self.settings());
        let handback = Handback::check(self, &ledger, &settings, row, text, options)?;
        let next_move = ledger.write(|| handback.store(self, &ledger, &settings))?;
        ensure_watcher(self, &ledger, &settings);
        Ok(next_move)
    }

    /// Hides a tracked PR's move from what needs the person, until it changes or new work comes. Returns that move.
    pub fn dismiss(&self, reference: &str, options: &DismissOptions) -> Result<NextMove> {
        let row = require_tracked(self, open_ledger(self)?.as_ref(), reference, folder(&options.cwd))?;
        let (ledger, settings, now) = (create_ledger(self)?, self.settings(), self.now());
        ledger.write(|| {
            let decided = Moves::new(&ledger, &settings, now)?.of(&row)?.decided;
            ledger.set_dismissal(row.id, &Dismissal { key: decided.key, at: now })?;
            Ok(decided.next_move)
        })
    }
}

/// A deferral that has been checked, which needs no write. So a sandbox refuses a bad one before the hook is left to it.
pub(crate) struct Handback {
    row: PrRow,
    deferral: Deferral,
    until: Option<PrRef>,
}

impl Handback {
    pub(crate) fn check(
        tracker: &Tracker,
        ledger: &Ledger,
        settings: &Settings,
        row: PrRow,
        text: &str,
        options: &DeferOptions,
    ) -> Result<Self> {
        let (text, now) = (Text::line(text.trim(), MAX_REASON_CHARS).to_string(), tracker.now());
        if text.is_empty() {
            return Err(invalid(NO_REASON.to_owned()));
        }
        let found = Moves::new(ledger, settings, now)?.of(&row)?;
        if found.decided.next_move.reason == Reason::Done {
            return Err(invalid(format!("{} was {}, and has no move to hand back", row.pr, row.state.name())));
        }
        let session = match (options.session.as_deref().or(tracker.current_session()), found.session_id) {
            (Some(named), _) if ledger.follower(row.id, named)?.is_some() => named.to_owned(),
            (_, Some(owner)) => owner,
            (_, None) => return Err(invalid(format!("no session follows {}; run `pr-tracker adopt` first", row.pr))),
        };
        let awaited = |typed| awaited_pr(tracker, ledger, settings, &row, typed, options);
        let until = options.until.as_deref().map(awaited).transpose()?;
        if let Some(pr) = &until {
            awaitable(ledger, pr)?;
        }
        Ok(Self { row, deferral: Deferral { session, text, at: now }, until })
    }

    /// Returns the move that it leads to. Call this under the write lock.
    pub(crate) fn store(self, tracker: &Tracker, ledger: &Ledger, settings: &Settings) -> Result<NextMove> {
        let until = self.until.map(|pr| watch(ledger, &pr, tracker)).transpose()?;
        ledger.set_deferral(self.row.id, &self.deferral, until)?;
        Ok(Moves::new(ledger, settings, tracker.now())?.of(&self.row)?.decided.next_move)
    }
}

fn invalid(why: String) -> Error {
    Error::new(ErrorKind::InvalidInput, why)
}

fn awaited_pr(
    tracker: &Tracker,
    ledger: &Ledger,
    settings: &Settings,
    row: &PrRow,
    typed: &str,
    options: &DeferOptions,
) -> Result<PrRef> {
    let pr = match parse_reference(Some(ledger), typed)? {
        Reference::Exact(pr) => check_host(tracker, &pr, settings).map(|()| Some(pr))?,
        Reference::Number(number) => row.pr.repo().pull(number),
        reference => find_tracked(tracker, ledger, &reference, folder(&options.cwd), None)?.map(|row| row.pr),
    };
    match pr {
        None => {
            Err(Error::new(ErrorKind::NotFound, "the pull request to wait for is not tracked; give its URL".to_owned()))
        }
        Some(pr) if pr == row.pr => Err(invalid(format!("{pr} cannot wait for itself"))),
        Some(pr) => Ok(pr),
    }
}

/// The awaited PR's id, if it is known. One that has ended cannot be waited for.
fn awaitable(ledger: &Ledger, pr: &PrRef) -> Result<Option<PrId>> {
    match ledger.find_pr(pr)? {
        Some(row) if row.state != State::Open => Err(invalid(format!("{pr} was already {}", row.state.name()))),
        row => Ok(row.map(|row| row.id)),
    }
}

/// Has the awaited PR read, without making it one of the session's own.
fn watch(ledger: &Ledger, pr: &PrRef, tracker: &Tracker) -> Result<PrId> {
    awaitable(ledger, pr)?;
    ledger.add_awaited_pr(pr, tracker.now())
}
