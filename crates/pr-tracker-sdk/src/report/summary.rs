//! The status line.

use pr_tracker_core::base::time::{Timestamp, brief_age};
use pr_tracker_core::delivery::concern::is_stale;
use pr_tracker_core::moves::{NextMove, Owner, Reason};
use pr_tracker_core::pr::snapshot::State;
use pr_tracker_core::settings::Settings;
use serde::Serialize;

use super::pr_sessions::sessions_named;
use crate::Tracker;
use crate::delivery::moves::{Move, Moves, active_prs, needs_among};
use crate::error::Result;
use crate::ledger::{Ledger, PrRow};
use crate::store::open_ledger;

/// Counts of open PRs, for a status bar.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Summary {
    /// All of them.
    pub open: u32,
    /// With a failing check.
    pub failing: u32,
    /// With checks still to come, and none failing.
    pub running: u32,
    /// With changes requested.
    pub changes_requested: u32,
    /// With a conflict.
    pub conflicting: u32,
    /// Green and ready to merge.
    pub ready: u32,
    /// Whose last good read is older than the settings allow.
    pub stale: u32,
    /// The things that need the person, as [`Status::attention`](super::Status::attention) lists them.
    pub needs_you: u32,
    /// The most pressing move and the counts, as `pr-tracker statusline` prints them; empty when there are none.
    pub text: String,
}

impl Summary {
    fn line(&self, lead: Option<String>) -> String {
        let counts = [
            (self.needs_you, if self.needs_you == 1 { "needs you" } else { "need you" }),
            (self.open, if self.open == 1 { "PR" } else { "PRs" }),
            (self.failing, "failing"),
            (self.changes_requested, "with changes requested"),
            (self.conflicting, "conflicting"),
            (self.running, "running"),
            (self.ready, "ready"),
            (self.stale, "stale"),
        ];
        let parts = counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}"));
        lead.into_iter().chain(parts).collect::<Vec<_>>().join(" · ")
    }
}

impl Tracker {
    /// Counts of a session's open PRs: by default the environment's, and if it names none, of all.
    /// It never asks GitHub.
    pub fn summary(&self, session: Option<&str>) -> Result<Summary> {
        let Some(ledger) = open_ledger(self)? else { return Ok(Summary::default()) };
        let (settings, session) = (self.settings(), session.or(self.current_session()));
        ledger.read(|| read_summary(&ledger, &settings, session, self.now()))
    }
}

fn read_summary(ledger: &Ledger, settings: &Settings, session: Option<&str>, now: Timestamp) -> Result<Summary> {
    let rows = match session {
        Some(session) => [ledger.followed_open_prs(session)?, ledger.followed_merged_prs(session)?].concat(),
        None => active_prs(ledger)?,
    };
    let moves = Moves::new(ledger, settings, now)?.of_all(&rows)?;
    let open = || rows.iter().filter(|row| row.state == State::Open);
    let count = |test: &dyn Fn(&PrRow) -> bool| open().filter(|row| test(row)).count() as u32;
    let counts = Summary {
        open: count(&|_| true),
        failing: count(&|row| row.checks_fail > 0),
        running: count(&|row| row.checks_rollup.as_deref() == Some("PENDING")),
        changes_requested: count(&|row| row.review_state.as_deref() == Some("changes_requested")),
        conflicting: count(&|row| row.mergeable.as_deref() == Some("CONFLICTING")),
        ready: moves.iter().filter(|found| found.decided.next_move.reason == Reason::Ready).count() as u32,
        needs_you: needs_among(ledger, rows.iter().zip(&moves), now)?.len() as u32,
        stale: count(&|row| is_stale(row.read_at.unwrap_or(row.created_at), settings, now)),
        text: String::new(),
    };
    let lead = most_pressing(&rows, &moves).map(|(row, found)| lead(ledger, row, found, session.is_none(), now));
    Ok(Summary { text: counts.line(lead.transpose()?), ..counts })
}

/// The first on the board that is neither over nor set aside by the person.
fn most_pressing<'a>(rows: &'a [PrRow], moves: &'a [Move]) -> Option<(&'a PrRow, &'a Move)> {
    let is_pressing = |found: &Move| {
        found.decided.needs_you() || !matches!(found.decided.next_move.owner, Owner::You | Owner::Nobody)
    };
    let pressing = rows.iter().zip(moves).filter(|(_, found)| is_pressing(found));
    pressing.min_by_key(|(_, found)| (found.decided.next_move.owner, found.decided.next_move.since))
}

/// Such as `you: web#12 stalled 9m (billing)`. A session's own line does not name it.
fn lead(ledger: &Ledger, row: &PrRow, found: &Move, names_session: bool, now: Timestamp) -> Result<String> {
    let NextMove { owner, reason, since, .. } = found.decided.next_move;
    let (pr, age) = (&row.pr, brief_age(now.since(Timestamp::from_seconds(since))));
    let mut lead = format!("{}: {}#{} {} {age}", owner.label(), pr.repo().name(), pr.number(), reason.label());
    if let Some(id) = found.session_id.as_ref().filter(|_| names_session) {
        let session = sessions_named(ledger, [id], now)?.remove(id);
        // tmux expands what follows a `#` in its status bar, and a name can hold a branch's.
        lead.extend(session.map(|session| format!(" ({})", session.name.replace('#', ""))));
    }
    Ok(lead)
}
