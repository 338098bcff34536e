//! MCP calls, kept so that a hook can undo one that turns out to be a subagent's.

use pr_tracker_core::agent::mcp::{ServedCall, SessionTool};
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::feedback_queue::TickState;
use serde::{Deserialize, Serialize};

use super::{Json, Ledger, PrId, SeenRow, json, time};
use crate::error::Result;

/// What a call changed. This is the form that the ledger stores.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Undo {
    #[default]
    Nothing,
    Subscribed {
        pr: PrId,
        before: Option<SavedLink>,
        added_pr: bool,
    },
    /// `withdrawn` holds the ids of the events that were queued until the call.
    Unsubscribed {
        pr: PrId,
        before: Option<SavedLink>,
        withdrawn: Vec<i64>,
        was_shunned: bool,
    },
    Claimed {
        lease: i64,
        dropped: i64,
    },
    /// What was forgotten, and when the queue had last been used.
    FeedbackReset {
        tick_state: Option<(TickState, Timestamp)>,
        rows: Vec<SeenRow>,
    },
}

/// A row of `links`, less its keys.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct SavedLink {
    role: String,
    pub(super) source: String,
    created_at: i64,
    turn: i64,
    follower: Option<String>,
    wakes: (u32, u32),
}

/// A row of `calls`.
#[derive(Debug, Clone)]
pub(crate) struct CallRow {
    pub(crate) id: i64,
    pub(crate) server: i64,
    pub(crate) call: ServedCall,
    pub(crate) undo: Undo,
}

impl Ledger {
    pub(crate) fn add_call(&self, server: i64, call: &ServedCall, undo: &Undo) -> Result<()> {
        self.run(
            "INSERT INTO calls (session_id, server, tool, call_id, is_guess, effect, created_at) VALUES (?, ?, ?, ?, ?, ?, ?)",
            (&call.session, server, Json(call.tool), &call.id, call.is_guess, Json(undo), call.at.millis()),
        )
        .map(drop)
    }

    /// The latest calls of a tool, oldest first.
    pub(crate) fn calls(&self, tool: SessionTool) -> Result<Vec<CallRow>> {
        let sql = "SELECT calls.id, server, call_id, session_id, cwd, created_at, effect, is_guess
                   FROM calls JOIN sessions ON sessions.id = session_id WHERE tool = ? ORDER BY calls.id DESC LIMIT 100";
        let mut rows = self.all(sql, [Json(tool)], |row| {
            let call = ServedCall {
                tool,
                id: row.get(2)?,
                session: row.get(3)?,
                is_guess: row.get(7)?,
                cwd: row.get(4)?,
                at: time(row, 5)?,
            };
            Ok(CallRow { id: row.get(0)?, server: row.get(1)?, call, undo: json(row, 6)? })
        })?;
        rows.reverse();
        Ok(rows)
    }

    pub(super) fn undos(&self) -> Result<Vec<Undo>> {
        self.all("SELECT effect FROM calls", [], |row| json(row, 0))
    }

    pub(crate) fn delete_call(&self, id: i64) -> Result<()> {
        self.run("DELETE FROM calls WHERE id = ?", [id]).map(drop)
    }

    pub(crate) fn saved_link(&self, pr: PrId, session: &str) -> Result<Option<SavedLink>> {
        let sql = "SELECT role, source, created_at, turn, follower, wakes_feedback, wakes_other FROM links
                   WHERE pr_id = ? AND session_id = ?";
        self.one(sql, (pr, session), |row| {
            Ok(SavedLink {
                role: row.get(0)?,
                source: row.get(1)?,
                created_at: row.get(2)?,
                turn: row.get(3)?,
                follower: row.get(4)?,
                wakes: (row.get(5)?, row.get(6)?),
            })
        })
    }

    pub(super) fn restore_link(&self, pr: PrId, session: &str, link: &SavedLink) -> Result<()> {
        let SavedLink { role, source, created_at, turn, follower, wakes } = link;
        self.run(
            "INSERT OR REPLACE INTO links
               (pr_id, session_id, role, source, created_at, turn, follower, wakes_feedback, wakes_other)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (pr, session, role, source, created_at, turn, follower, wakes.0, wakes.1),
        )
        .map(drop)
    }

    /// Leaves a session's watches and queues as if the call had not been made.
    pub(crate) fn undo_call(&self, session: &str, undo: &Undo, now: Timestamp) -> Result<()> {
        match undo {
            Undo::Nothing | Undo::FeedbackReset { tick_state: None, .. } => Ok(()),
            Undo::FeedbackReset { tick_state: Some((tick_state, used_at)), rows } => {
                self.save_feedback_rhythm(session, tick_state, *used_at)?;
                rows.iter().try_for_each(|row| self.save_feedback_seen(session, row))
            }
            Undo::Subscribed { pr, before, added_pr } => {
                self.undo_subscribe(*pr, session, before.as_ref(), now)?;
                let sql = "DELETE FROM prs WHERE ?1 AND id = ?2 AND NOT EXISTS (SELECT 1 FROM links WHERE pr_id = ?2)";
                self.run(sql, (added_pr, pr)).map(drop)
            }
            Undo::Unsubscribed { pr, before, withdrawn, was_shunned } => {
                let Some(row) = self.pr(*pr)? else { return Ok(()) };
                let sql = "DELETE FROM untracked WHERE url = ? AND session_id = ? AND NOT ?";
                self.run(sql, (row.pr.url(), session, was_shunned))?;
                let Some(link) = before else { return Ok(()) };
                self.restore_link(*pr, session, link)?;
                // A fetch since the call raised nothing for this session, so make the next fetch a full one.
                self.run("UPDATE prs SET fingerprint = NULL WHERE id = ?", [pr])?;
                self.put_back(
                    session,
                    "status = 'withdrawn' AND id IN (SELECT value FROM json_each(?2))",
                    Json(withdrawn),
                )
            }
            Undo::Claimed { lease, dropped } => {
                // The server may not have acknowledged yet. If so, its acknowledgement will find no leased event.
                let sql = "UPDATE sessions SET dropped = dropped + ?1 WHERE id = ?2 AND EXISTS
                             (SELECT 1 FROM events WHERE session_id = ?2 AND lease = ?3 AND status = 'drained')";
                self.run(sql, (dropped, session, lease))?;
                self.put_back(session, "status IN ('queued', 'drained') AND lease = ?2", lease)
            }
        }
    }

    fn undo_subscribe(&self, pr: PrId, session: &str, before: Option<&SavedLink>, now: Timestamp) -> Result<()> {
        if self.pr(pr)?.is_none() {
            return Ok(());
        }
        let Some(followed) = before.filter(|link| link.role == "follows") else {
            self.unfollow(pr, session, now)?;
            return before.map_or(Ok(()), |link| self.restore_link(pr, session, link));
        };
        // The events of the call's own fetch stay queued, so keep the current follower and restore only
        // `wake_on_green`.
        let current = self.follower(pr, session)?;
        self.restore_link(pr, session, followed)?;
        match current.zip(self.follower(pr, session)?) {
            Some((mut current, earlier)) => {
                current.wake_on_green = earlier.wake_on_green;
                self.save_follower(pr, session, &current)
            }
            None => Ok(()),
        }
    }

    /// Queues again the session's events that meet a condition on `?2`.
    fn put_back(&self, session: &str, condition: &'static str, value: impl rusqlite::ToSql) -> Result<()> {
        let sql = format!(
            "UPDATE events SET status = 'queued', lease = NULL, leased_until = NULL, settled_at = NULL, reason = NULL
             WHERE session_id = ?1 AND {condition}"
        );
        if self.run(&sql, (session, value))? > 0 { self.state.mark(session) } else { Ok(()) }
    }
}
