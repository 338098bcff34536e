//! What each session's feedback queue has seen.

use pr_tracker_core::agent::session::IDLE_LIMIT;
use pr_tracker_core::base::time::{Timestamp, days};
use pr_tracker_core::feedback_queue::{Seen, TickState};
use pr_tracker_core::pr::snapshot::Snapshot;
use pr_tracker_core::reference::PrRef;
use pr_tracker_core::settings::Settings;
use serde::{Deserialize, Serialize};

use super::{Json, Ledger, json, maybe_time, time};
use crate::error::Result;

/// A row of `feedback_seen`. `calls` stores this form, to undo a reset.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SeenRow {
    pub(crate) pr: PrRef,
    pub(crate) node_id: String,
    pub(crate) is_mine: bool,
    pub(crate) closed_at: Option<Timestamp>,
    pub(crate) seen: Seen,
}

impl SeenRow {
    /// Takes the snapshot's row out of `rows`, or starts one.
    pub(crate) fn take(rows: &mut Vec<Self>, snapshot: &Snapshot) -> Self {
        let seen = rows.iter().position(|row| row.is_of(snapshot)).map(|index| rows.swap_remove(index).seen);
        Self {
            pr: snapshot.pr.clone(),
            node_id: snapshot.pull.node_id.clone(),
            is_mine: snapshot.pull.author.is_viewer,
            closed_at: None,
            seen: seen.unwrap_or_default(),
        }
    }

    pub(crate) fn is_of(&self, snapshot: &Snapshot) -> bool {
        self.node_id == snapshot.pull.node_id && self.pr.repo().host() == snapshot.pr.repo().host()
    }
}

impl Ledger {
    /// What the session's last tick kept for the next, and when its queue was last used.
    pub(crate) fn feedback_rhythm(&self, session: &str) -> Result<Option<(TickState, Timestamp)>> {
        let sql = "SELECT rhythm, used_at FROM feedback_queues WHERE session_id = ?";
        self.one(sql, [session], |row| Ok((json(row, 0)?, time(row, 1)?)))
    }

    pub(crate) fn save_feedback_rhythm(&self, session: &str, tick_state: &TickState, now: Timestamp) -> Result<()> {
        let sql = "INSERT INTO feedback_queues VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET rhythm = ?2, used_at = ?3";
        self.run(sql, (session, Json(tick_state), now.millis())).map(drop)
    }

    /// What a session's queue has seen of each PR. A PR counts as closed when a tick or the watcher found it so.
    pub(crate) fn feedback_seen(&self, session: &str) -> Result<Vec<SeenRow>> {
        let sql = "SELECT json_quote(CAST(url AS TEXT)), node_id, is_mine, seen, coalesce(closed_at,
                     (SELECT terminal_at FROM prs WHERE prs.node_id = f.node_id AND prs.host = f.host AND state != 'open'))
                   FROM feedback_seen f WHERE session_id = ? ORDER BY url";
        self.all(sql, [session], |row| {
            let (pr, seen, closed_at) = (json(row, 0)?, json(row, 3)?, maybe_time(row, 4)?);
            Ok(SeenRow { pr, node_id: row.get(1)?, is_mine: row.get(2)?, closed_at, seen })
        })
    }

    /// The session's row in `feedback_queues` must exist already.
    pub(crate) fn save_feedback_seen(&self, session: &str, row: &SeenRow) -> Result<()> {
        let (host, closed_at) = (row.pr.repo().host(), row.closed_at.map(Timestamp::millis));
        self.run(
            "INSERT OR REPLACE INTO feedback_seen VALUES (?, ?, ?, ?, ?, ?, ?)",
            (session, host, &row.node_id, row.pr.url(), row.is_mine, closed_at, Json(&row.seen)),
        )
        .map(drop)
    }

    pub(crate) fn reset_feedback(&self, session: &str) -> Result<()> {
        self.run("DELETE FROM feedback_queues WHERE session_id = ?", [session]).map(drop)
    }

    /// Forgets the records of PRs that are long closed, and the queues of sessions that are gone.
    pub(crate) fn forget_old_feedback(&self, settings: &Settings, now: Timestamp) -> Result<()> {
        let cutoff = now - days(settings.retention.terminal_ttl_days);
        self.run(
            "DELETE FROM feedback_seen WHERE closed_at <= ?1
               OR (host, node_id) IN (SELECT host, node_id FROM prs WHERE state != 'open' AND terminal_at <= ?1)",
            [cutoff.millis()],
        )?;
        let sql = "DELETE FROM feedback_queues WHERE used_at <= ? AND session_id NOT IN (SELECT id FROM sessions)";
        self.run(sql, [(cutoff - IDLE_LIMIT).millis()]).map(drop)
    }
}
