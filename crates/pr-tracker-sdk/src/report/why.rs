//! One PR's next move, explained.

use std::path::PathBuf;

use pr_tracker_core::moves::{NextMove, Reason};
use pr_tracker_core::reference::PrRef;
use serde::Serialize;

use super::pr_sessions::holders_of;
use super::{LogEntry, LogOptions, SessionInfo};
use crate::Tracker;
use crate::delivery::moves::Moves;
use crate::error::{Error, ErrorKind, Result};
use crate::resolve::{folder, require_tracked};
use crate::store::open_ledger;

const EVENTS: u32 = 10;

/// How to explain a PR.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct WhyOptions {
    /// The checkout that a number or branch is looked up in; by default the process's folder.
    pub cwd: Option<PathBuf>,
}

/// The result of [`Tracker::why`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Why {
    /// Which PR it is.
    #[serde(rename = "url")]
    pub pr: PrRef,
    /// Its title.
    pub title: Option<String>,
    /// What has to happen next, and who must do it.
    pub next_move: NextMove,
    /// The person has dismissed that move.
    pub dismissed: bool,
    /// A line for each kind of work that stands.
    pub work: Vec<String>,
    /// The session that its news would wake.
    pub session: Option<SessionInfo>,
    /// If it has stalled, the start of its agent's last message.
    pub last_message: Option<String>,
    /// Its last events, oldest first.
    pub events: Vec<LogEntry>,
}

impl Tracker {
    /// Explains a tracked PR's next move. An empty reference is the current branch's. It reads only the ledger.
    pub fn why(&self, reference: &str, options: &WhyOptions) -> Result<Why> {
        let (ledger, settings) = (open_ledger(self)?, self.settings());
        let row = require_tracked(self, ledger.as_ref(), reference, folder(&options.cwd))?;
        let ledger = ledger.ok_or_else(|| Error::new(ErrorKind::NotFound, format!("{} is not tracked", row.pr)))?;
        let (found, holders) = ledger.read(|| {
            Ok((
                Moves::new(&ledger, &settings, self.now())?.of(&row)?,
                holders_of(self, &ledger, std::slice::from_ref(&row))?,
            ))
        })?;
        let latest = LogOptions { reference: Some(row.pr.url()), limit: Some(EVENTS), ..LogOptions::default() };
        let (next_move, is_done) = (found.decided.next_move.clone(), found.decided.next_move.reason == Reason::Done);
        Ok(Why {
            events: self.log(&latest)?.events,
            last_message: row.last_message.filter(|_| next_move.reason == Reason::Stalled),
            work: found.situation.work.into_iter().filter(|_| !is_done).map(|work| work.detail).collect(),
            session: holders.into_values().flatten().next().map(|holder| holder.session),
            dismissed: found.decided.is_dismissed,
            pr: row.pr,
            title: row.title,
            next_move,
        })
    }
}
