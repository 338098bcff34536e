//! Whose move each PR is. It reads only the ledger.

use std::cmp::Reverse;

use pr_tracker_core::base::time::{Timestamp, days};
use pr_tracker_core::delivery::concern::Concern;
use pr_tracker_core::moves::{NextMove, Owner, Reason};
use pr_tracker_core::pr::snapshot::State;
use pr_tracker_core::reference::PrRef;
use pr_tracker_core::settings::Settings;
use serde::Serialize;

use super::pr_sessions::sessions_named;
use crate::Tracker;
use crate::delivery::moves::{Move, Moves, is_active, needs_among};
use crate::error::Result;
use crate::ledger::{Ledger, PAUSED_UNTIL, PrRow};
use crate::store::open_ledger;

/// The result of [`Tracker::board`].
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Board {
    /// Those that need the person, then the rest by owner, each the oldest move first. Last come those that merged or
    /// closed in the last day, the latest first.
    pub prs: Vec<BoardEntry>,
    /// What needs the person and is about no one PR, such as a broken base.
    pub notices: Vec<Concern>,
    /// All news is held back.
    pub paused: bool,
}

/// One PR on the [`Board`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct BoardEntry {
    /// Which PR it is.
    #[serde(rename = "url")]
    pub pr: PrRef,
    /// Its title, once that has been read.
    pub title: Option<String>,
    /// Open, merged or closed.
    pub state: State,
    /// What has to happen next, and who must do it.
    pub next_move: NextMove,
    /// Its move is the person's, and not paused, a draft or dismissed.
    pub needs_you: bool,
    /// The person has dismissed its move.
    pub dismissed: bool,
    /// The session that its news would wake.
    pub session_id: Option<String>,
    /// What a person knows that session by.
    pub session_name: Option<String>,
    /// If it has stalled, the start of its agent's last message.
    pub last_message: Option<String>,
}

impl Tracker {
    /// Every tracked PR that is open or ended in the last day, with its next move. It never asks GitHub.
    pub fn board(&self) -> Result<Board> {
        let Some(ledger) = open_ledger(self)? else { return Ok(Board::default()) };
        let (settings, now) = (self.settings(), self.now());
        ledger.read(|| read_board(&ledger, &settings, now))
    }
}

fn read_board(ledger: &Ledger, settings: &Settings, now: Timestamp) -> Result<Board> {
    let (mut rows, a_day_ago) = (ledger.open_prs()?, now - days(1));
    rows.extend(ledger.prs_ended_since(a_day_ago)?);
    let rows = ledger.tracked_among(rows)?;
    let moves = Moves::new(ledger, settings, now)?.of_all(&rows)?;
    let needs = needs_among(ledger, rows.iter().zip(&moves).filter(|(row, _)| is_active(row)), now)?;
    let sessions = sessions_named(ledger, moves.iter().filter_map(|found| found.session_id.as_ref()), now)?;
    let entry = |(row, found): (PrRow, Move)| BoardEntry {
        needs_you: is_active(&row) && found.decided.needs_you(),
        dismissed: found.decided.is_dismissed,
        last_message: row.last_message.filter(|_| found.decided.next_move.reason == Reason::Stalled),
        session_name: found.session_id.as_ref().and_then(|id| sessions.get(id)).map(|session| session.name.clone()),
        session_id: found.session_id,
        next_move: found.decided.next_move,
        pr: row.pr,
        title: row.title,
        state: row.state,
    };
    let mut prs: Vec<BoardEntry> = rows.into_iter().zip(moves).map(entry).collect();
    // A PR may have ended long before that was seen.
    prs.retain(|entry| entry.next_move.owner != Owner::Nobody || entry.next_move.since >= a_day_ago.seconds());
    prs.sort_by_key(|BoardEntry { needs_you, next_move: NextMove { owner, since, .. }, .. }| {
        (!needs_you, *owner, Reverse((*owner == Owner::Nobody).then_some(*since)), *since)
    });
    let notices = needs.into_iter().filter(|need| need.attention.pr.is_none()).map(|need| need.attention.concern);
    Ok(Board { prs, notices: notices.collect(), paused: ledger.time(PAUSED_UNTIL)? > Some(now) })
}
