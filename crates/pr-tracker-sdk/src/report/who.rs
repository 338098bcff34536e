//! From a PR back to the sessions that have its context. All of it works offline.

use std::path::PathBuf;

use pr_tracker_core::base::text::printable;
use pr_tracker_core::event::tell::request;
use pr_tracker_core::moves::NextMove;
use pr_tracker_core::pr::snapshot::State;
use pr_tracker_core::reference::search::Query;
use pr_tracker_core::reference::{PrRef, Reference};
use serde::Serialize;

use super::pr_sessions::holders_of;
use crate::Tracker;
use crate::delivery::moves::{Move, Moves};
use crate::delivery::recipient::Recipients;
use crate::error::{Error, ErrorKind, Result};
use crate::ledger::{Ledger, PrId};
use crate::report::Holder;
use crate::resolve::find_tracked;
use crate::resolve::folder;
use crate::store::open_ledger;

/// How to search.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct WhoOptions {
    /// Include merged and closed PRs.
    pub all: bool,
    /// The checkout whose branch an empty query means; by default the process's folder.
    pub cwd: Option<PathBuf>,
}

/// How to pass a request on.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TellOptions {
    /// The session to tell, by its id or the start of it. It may be one that only worked on the PR.
    pub session: Option<String>,
    /// The checkout whose branch an empty query means; by default the process's folder.
    pub cwd: Option<PathBuf>,
}

/// The result of [`Tracker::who`].
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Who {
    /// There is more than one match.
    pub ambiguous: bool,
    /// One for each PR and session, followers first.
    pub matches: Vec<Match>,
}

/// A PR, and one session that has its context.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Match {
    /// Which PR it is.
    #[serde(rename = "url")]
    pub pr: PrRef,
    /// Its title, once that has been read.
    pub title: Option<String>,
    /// Open, merged or closed.
    pub state: State,
    /// What has to happen next, and who must do it.
    pub next_move: NextMove,
    /// The session.
    #[serde(flatten)]
    pub holder: Holder,
}

/// The result of [`Tracker::tell`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Told {
    /// The PR, and the session in whose queue the request is.
    #[serde(flatten)]
    pub recipient: Match,
    /// Why the request will not wake the session, if it will not.
    pub held_because: Option<String>,
}

impl Tracker {
    /// The sessions that follow, or have worked on, the PRs that `query` names. It never picks between them.
    ///
    /// A query is `7`, `#7`, `web#7`, `web PR 7`, `acme/web#7`, a URL or a branch, in any letter case and spacing.
    /// An empty one is the current branch's PR. Finding nothing is no error.
    pub fn who(&self, query: &str, options: &WhoOptions) -> Result<Who> {
        let Some(ledger) = open_ledger(self)? else { return Ok(Who::default()) };
        let found = ledger.read(|| search(self, &ledger, query, options))?;
        Ok(Who { ambiguous: found.len() > 1, matches: found.into_iter().map(|(_, found)| found).collect() })
    }

    /// Queues `text` for the follower of the open PR that `query` names, to wake it as other news does. If no session
    /// follows the PR, it goes to the one that last worked on it, a live one first.
    ///
    /// # Errors
    ///
    /// If the query fits several PRs or none, if no session has the PR, or if the text is empty or very long.
    pub fn tell(&self, query: &str, text: &str, options: &TellOptions) -> Result<Told> {
        let invalid = |why: String| Error::new(ErrorKind::InvalidInput, why);
        let not_found = |why: String| Error::new(ErrorKind::NotFound, why);
        let nobody = || not_found(format!("no session has an open pull request that matches {:?}", printable(query)));
        let (ledger, settings) = (open_ledger(self)?.ok_or_else(nobody)?, self.settings());
        ledger.write(|| {
            let found = search(self, &ledger, query, &WhoOptions { all: false, cwd: options.cwd.clone() })?;
            let mut names: Vec<String> = found.iter().map(|(_, found)| found.pr.to_string()).collect();
            names.sort();
            names.dedup();
            match names.len() {
                0 => return Err(nobody()),
                1 => {}
                _ => return Err(invalid(format!("that could be any of {}; name one of them", names.join(", ")))),
            }
            let (id, session_id, recipient) = choose_recipient(found, options.session.as_deref())?;
            let (session_id, session) = (&session_id, &recipient.holder.session);
            ledger.enqueue(id, session_id, &[request(recipient.pr.number(), text).map_err(invalid)?], self.now())?;
            let mut recipients = Recipients::new(&ledger, None, self.now())?;
            let no_wake_reason = match ledger.queued_about(id, session_id)?.last() {
                Some(queued) => recipients.no_wake_reason(queued, &settings)?,
                None => None,
            };
            let held = match no_wake_reason {
                Some(no_wake_reason) => Some(no_wake_reason.reason()),
                None if !session.live => Some("its session has ended"),
                None => (!session.listening).then_some("its session is not listening"),
            };
            Ok(Told { held_because: held.map(str::to_owned), recipient })
        })
    }
}

/// The session that is `named`, or else the first: followers come before the rest, and live sessions before ended ones.
fn choose_recipient(found: Vec<(PrId, Match)>, named: Option<&str>) -> Result<(PrId, String, Match)> {
    let pr = found.first().map(|(_, found)| found.pr.to_string()).unwrap_or_default();
    let with_id = |(id, found): (PrId, Match)| Some((id, found.holder.session.session_id.clone()?, found));
    let mut sessions: Vec<_> = found.into_iter().filter_map(with_id).collect();
    if let Some(named) = named {
        let is_whole = sessions.iter().any(|(_, session, _)| session == named);
        sessions
            .retain(|(_, session, _)| session == named || !is_whole && !named.is_empty() && session.starts_with(named));
        if sessions.len() > 1 {
            let why = format!("several sessions start with {:?}; give more of the id", printable(named));
            return Err(Error::new(ErrorKind::InvalidInput, why));
        }
    }
    let which = named.map(|named| format!(" {:?}", printable(named))).unwrap_or_default();
    let why = format!("no session{which} follows or has worked on {pr}; `pr-tracker who {pr}` shows who has it");
    sessions.into_iter().next().ok_or_else(|| Error::new(ErrorKind::NotFound, why))
}

fn search(tracker: &Tracker, ledger: &Ledger, typed: &str, options: &WhoOptions) -> Result<Vec<(PrId, Match)>> {
    let mut rows = if typed.trim().is_empty() {
        find_tracked(tracker, ledger, &Reference::Current, folder(&options.cwd), None)?.into_iter().collect()
    } else {
        let query = Query::parse(typed);
        let mut rows = if options.all { ledger.all_prs()? } else { ledger.open_prs()? };
        rows.retain(|row| query.matches(&row.pr, row.head_ref.as_deref()));
        rows
    };
    rows.retain(|row| options.all || row.state == State::Open);
    let (mut holders, mut found) = (holders_of(tracker, ledger, &rows)?, Vec::new());
    let moves = Moves::new(ledger, &tracker.settings(), tracker.now())?.of_all(&rows)?;
    for (row, Move { decided, .. }) in rows.into_iter().zip(moves) {
        found.extend(holders.remove(&row.id).into_iter().flatten().map(|holder| {
            let (pr, title, next_move) = (row.pr.clone(), row.title.clone(), decided.next_move.clone());
            (row.id, Match { pr, title, state: row.state, next_move, holder })
        }));
    }
    found.sort_by_key(|(_, found)| found.holder.role);
    Ok(found)
}
