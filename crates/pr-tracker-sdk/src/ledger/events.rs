//! The sessions' queues, and what became of each event.

use std::collections::BTreeSet;

use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::delivery::message::QUEUE_LIMIT;
use pr_tracker_core::event::{EventKind, StoredEvent};
use pr_tracker_core::reference::PrRef;
use rusqlite::Row;

use super::prs::pr_ref;
use super::{Json, Ledger, PrId, json, maybe_time, time};
use crate::error::Result;

/// A row of `events`, with its PR.
#[derive(Debug, Clone)]
pub(crate) struct Queued {
    pub(crate) id: i64,
    pub(crate) pr_id: PrId,
    pub(crate) pr: PrRef,
    pub(crate) session: String,
    pub(crate) event: StoredEvent,
    pub(crate) created_at: Timestamp,
    pub(crate) leased_until: Option<Timestamp>,
    pub(crate) paused_until: Option<Timestamp>,
}

/// What became of an event.
#[derive(Debug, Clone)]
pub(crate) struct Fate {
    pub(crate) status: String,
    pub(crate) at: Option<Timestamp>,
    pub(crate) woke: bool,
    pub(crate) reason: Option<String>,
}

const SELECT: &str = "SELECT events.id, pr_id, host, repo, number, session_id, event, events.created_at, leased_until,
    paused_until, status, settled_at, woke, reason FROM events JOIN prs ON prs.id = pr_id";

fn queued(row: &Row<'_>) -> rusqlite::Result<Queued> {
    Ok(Queued {
        id: row.get(0)?,
        pr_id: row.get(1)?,
        pr: pr_ref(row, 2)?,
        session: row.get(5)?,
        event: json(row, 6)?,
        created_at: time(row, 7)?,
        leased_until: maybe_time(row, 8)?,
        paused_until: maybe_time(row, 9)?,
    })
}

impl Ledger {
    /// A session's queue, oldest first.
    pub(crate) fn queue(&self, session: &str) -> Result<Vec<Queued>> {
        self.all(&format!("{SELECT} WHERE session_id = ? AND status = 'queued' ORDER BY events.id"), [session], queued)
    }

    pub(crate) fn queued_about(&self, pr: PrId, session: &str) -> Result<Vec<Queued>> {
        let sql = format!("{SELECT} WHERE pr_id = ? AND +session_id = ? AND status = 'queued' ORDER BY events.id");
        self.all(&sql, (pr, session), queued)
    }

    /// The queued events that a lease holds.
    pub(crate) fn leased(&self, session: &str, lease: i64) -> Result<Vec<Queued>> {
        let sql = format!("{SELECT} WHERE session_id = ? AND status = 'queued' AND lease = ? ORDER BY events.id");
        self.all(&sql, (session, lease), queued)
    }

    pub(crate) fn has_queue(&self, session: &str) -> Result<bool> {
        self.exists("SELECT 1 FROM events WHERE session_id = ? AND status = 'queued'", [session])
    }

    /// The events that have woken a PR's other sessions since this one began to follow it, and when.
    pub(crate) fn woke_others(&self, pr: PrId, session: &str) -> Result<Vec<(StoredEvent, Timestamp)>> {
        let sql = "SELECT event, settled_at FROM events WHERE pr_id = ?1 AND session_id != ?2 AND status = 'delivered' AND woke
                   AND settled_at >= (SELECT created_at FROM links WHERE pr_id = ?1 AND session_id = ?2)";
        self.all(sql, (pr, session), |row| Ok((json(row, 0)?, time(row, 1)?)))
    }

    /// The sessions that have a queue, each with its length.
    pub(crate) fn queue_lengths(&self) -> Result<Vec<(String, u32)>> {
        let sql = "SELECT sessions.id, count(*) FROM sessions CROSS JOIN events ON session_id = sessions.id
                   WHERE status = 'queued' GROUP BY sessions.id";
        self.all(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// The last `limit` events, oldest first.
    pub(crate) fn history(&self, pr: Option<PrId>, session: Option<&str>, limit: u32) -> Result<Vec<(Queued, Fate)>> {
        let condition = match (pr, session) {
            (Some(_), _) => "pr_id = ?1 AND (?2 IS NULL OR session_id = ?2)",
            (None, Some(_)) => "session_id = ?2",
            (None, None) => "true",
        };
        let latest = format!("SELECT id FROM events WHERE {condition} ORDER BY id DESC LIMIT ?3");
        let sql = format!("{SELECT} WHERE events.id IN ({latest}) ORDER BY events.id");
        self.all(&sql, (pr, session, limit), |row| {
            Ok((
                queued(row)?,
                Fate { status: row.get(10)?, at: maybe_time(row, 11)?, woke: row.get(12)?, reason: row.get(13)? },
            ))
        })
    }

    /// Queues events. Past the queue's limit the oldest go, and are counted.
    pub(crate) fn enqueue(&self, pr: PrId, session: &str, events: &[StoredEvent], now: Timestamp) -> Result<()> {
        if events.is_empty() {
            return Ok(());
        }
        for event in events {
            let sql = "INSERT INTO events (pr_id, session_id, event, created_at, status) VALUES (?, ?, ?, ?, 'queued')";
            self.run(sql, (pr, session, Json(event), now.millis()))?;
        }
        self.trim_and_mark(session, now)
    }

    /// Queues one session's events about a PR for another too. The stored text is copied, so an unknown kind keeps its name.
    pub(super) fn copy_queued(&self, pr: PrId, from: &str, to: &str) -> Result<()> {
        for queued in self.queued_about(pr, from)? {
            let sql = "INSERT INTO events (pr_id, session_id, event, created_at, status)
                       SELECT pr_id, ?, event, created_at, status FROM events WHERE id = ?";
            self.run(sql, (to, queued.id))?;
            self.trim_and_mark(to, queued.created_at)?;
        }
        Ok(())
    }

    fn trim_and_mark(&self, session: &str, now: Timestamp) -> Result<()> {
        let dropped = self.run(
            "UPDATE events SET status = 'dropped', settled_at = ?, reason = 'the queue was full' WHERE id IN
               (SELECT id FROM events WHERE session_id = ? AND status = 'queued' ORDER BY id DESC LIMIT -1 OFFSET ?)",
            (now.millis(), session, QUEUE_LIMIT as i64),
        )?;
        if dropped > 0 {
            self.run("UPDATE sessions SET dropped = dropped + ? WHERE id = ?", (dropped as i64, session))?;
        }
        self.state.mark(session)
    }

    /// Replaces a queued event, which keeps its id and its place.
    pub(crate) fn update_event(&self, queued: &Queued, event: &StoredEvent) -> Result<()> {
        self.run("UPDATE events SET event = ? WHERE id = ?", (Json(event), queued.id))?;
        self.state.mark(&queued.session)
    }

    /// Stores an event for the log, without queueing it.
    pub(crate) fn suppress(
        &self,
        pr: PrId,
        session: &str,
        event: &StoredEvent,
        why: &str,
        now: Timestamp,
    ) -> Result<()> {
        self.run(
            "INSERT INTO events (pr_id, session_id, event, created_at, status, settled_at, reason)
             VALUES (?1, ?2, ?3, ?4, 'suppressed', ?4, ?5)",
            (pr, session, Json(event), now.millis(), why),
        )
        .map(drop)
    }

    pub(crate) fn withdraw(&self, id: i64, why: &str, now: Timestamp) -> Result<()> {
        self.run(
            "UPDATE events SET status = 'withdrawn', settled_at = ?, reason = ? WHERE id = ?",
            (now.millis(), why, id),
        )
        .map(drop)
    }

    /// Takes an event out of the queue's view until `until`, noting whether it wakes and why not.
    pub(crate) fn lease(&self, id: i64, lease: i64, until: Timestamp, no_wake_reason: Option<&str>) -> Result<()> {
        let sql = "UPDATE events SET lease = ?1, leased_until = ?2, woke = ?3 IS NULL, reason = ?3 WHERE id = ?4";
        self.run(sql, (lease, until.millis(), no_wake_reason, id)).map(drop)
    }

    pub(crate) fn extend_lease(&self, session: &str, lease: i64, until: Timestamp) -> Result<bool> {
        let sql = "UPDATE events SET leased_until = ? WHERE session_id = ? AND status = 'queued' AND lease = ?";
        Ok(self.run(sql, (until.millis(), session, lease))? > 0)
    }

    pub(crate) fn release(&self, session: &str, lease: i64) -> Result<()> {
        self.run(
            "UPDATE events SET lease = NULL, leased_until = NULL, woke = 0, reason = NULL
             WHERE session_id = ? AND status = 'queued' AND lease = ?",
            (session, lease),
        )?;
        self.state.signal(session);
        Ok(())
    }

    /// Gives a lease's events `status`, counts their wakes, and takes `dropped` off the drops that are still to be reported.
    pub(crate) fn acknowledge(
        &self,
        session: &str,
        lease: i64,
        status: &str,
        dropped: i64,
        now: Timestamp,
    ) -> Result<()> {
        let fate: Vec<(PrId, StoredEvent, bool)> = self.all(
            "UPDATE events SET status = ?, settled_at = ?, leased_until = NULL
             WHERE session_id = ? AND status = 'queued' AND lease = ? RETURNING pr_id, event, woke",
            (status, now.millis(), session, lease),
            |row| Ok((row.get(0)?, json(row, 1)?, row.get(2)?)),
        )?;
        let woke = || fate.iter().filter(|(.., woke)| *woke).map(|(pr, event, _)| (*pr, event));
        let mut counted = BTreeSet::new();
        for (pr, event) in woke() {
            let round = event.round.as_deref();
            if !round.map_or(Ok(false), |round| self.is_round_counted(pr, session, round))? {
                counted.insert((pr, event.kind == EventKind::Feedback));
            }
        }
        counted.into_iter().try_for_each(|(pr, is_feedback)| self.count_wake(pr, session, is_feedback))?;
        for (pr, round) in woke().filter_map(|(pr, event)| Some((pr, event.round.as_ref()?))) {
            self.run("UPDATE links SET woken_round = ? WHERE pr_id = ? AND session_id = ?", (round, pr, session))?;
        }
        if woke().next().is_some() {
            self.run(
                "UPDATE sessions SET woke_at = ?, rearmed = 0, mid_turn = 1 WHERE id = ?",
                (now.millis(), session),
            )?;
        }
        if !fate.is_empty() {
            self.state.note_call(session, now);
        }
        if dropped > 0 && !fate.is_empty() {
            self.run("UPDATE sessions SET dropped = max(0, dropped - ?) WHERE id = ?", (dropped, session))?;
        }
        self.tidy_marker(session);
        Ok(())
    }

    pub(crate) fn count_wake(&self, pr: PrId, session: &str, is_feedback: bool) -> Result<()> {
        self.run(
            "UPDATE links SET wakes_feedback = wakes_feedback + ?1, wakes_other = wakes_other + (NOT ?1)
                 WHERE pr_id = ?2 AND session_id = ?3",
            (is_feedback, pr, session),
        )
        .map(drop)
    }

    pub(crate) fn requeue(&self, event: &Queued) -> Result<()> {
        self.run(
            "UPDATE events SET status = 'queued', lease = NULL, settled_at = NULL, reason = NULL WHERE id = ?",
            [event.id],
        )?;
        self.state.mark(&event.session)
    }

    /// Empties a session's queue, and returns how long it was.
    pub(crate) fn flush(&self, session: &str, now: Timestamp) -> Result<usize> {
        let count = self.run(
            "UPDATE events SET status = 'flushed', settled_at = ?, woke = 0, reason = 'someone cleared the queue'
             WHERE session_id = ? AND status = 'queued'",
            (now.millis(), session),
        )?;
        self.run("UPDATE sessions SET dropped = 0 WHERE id = ?", [session])?;
        self.tidy_marker(session);
        Ok(count)
    }

    /// Has the session's marker removed after the commit, if its queue is empty then.
    pub(crate) fn tidy_marker(&self, session: &str) {
        self.emptied.borrow_mut().insert(session.to_owned());
    }

    /// Removing a marker before the commit would hide the queue if that commit failed, so this takes the lock anew.
    pub(super) fn remove_spent_markers(&self) -> Result<()> {
        for session in self.emptied.take() {
            if !self.has_queue(&session)? {
                self.state.unmark(&session);
            }
        }
        Ok(())
    }

    pub(super) fn rebuild_markers(&self) -> Result<()> {
        for (session, _) in self.queue_lengths()? {
            self.state.mark(&session)?;
        }
        self.state.declare_markers_ready()
    }
}
