//! What hooks note for the refresh: PRs to find, commands in the background, and posts.

use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::polling::branch_lookup::{LIFETIME, Lookup};
use pr_tracker_core::pr::authorship::SeenPost;

use super::{Json, Ledger, PrId, json, time};
use crate::error::Result;

/// A row of `lookups`.
#[derive(Debug, Clone)]
pub(crate) struct PendingLookup {
    pub(crate) id: i64,
    pub(crate) session: String,
    pub(crate) lookup: Lookup,
    pub(crate) created_at: Timestamp,
    pub(crate) due_at: Timestamp,
}

impl Ledger {
    /// Adds a lookup. A repeated one starts afresh, under a new id so that a refresh under way does not finish it.
    pub(crate) fn add_lookup(&self, session: &str, lookup: &Lookup, now: Timestamp) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO lookups (session_id, lookup, created_at, due_at) VALUES (?, ?, ?, ?)";
        self.run(sql, (session, Json(lookup), now.millis(), (now + lookup.purpose.head_start()).millis())).map(drop)
    }

    /// The lookups that have not lapsed, oldest first.
    pub(crate) fn lookups(&self, now: Timestamp) -> Result<Vec<PendingLookup>> {
        let sql = "SELECT id, session_id, lookup, created_at, due_at FROM lookups WHERE created_at > ? ORDER BY id";
        self.all(sql, [(now - LIFETIME).millis()], |row| {
            let (created_at, due_at) = (time(row, 3)?, time(row, 4)?);
            Ok(PendingLookup { id: row.get(0)?, session: row.get(1)?, lookup: json(row, 2)?, created_at, due_at })
        })
    }

    pub(crate) fn postpone_lookup(&self, id: i64, due_at: Timestamp) -> Result<()> {
        self.run("UPDATE lookups SET due_at = ? WHERE id = ?", (due_at.millis(), id)).map(drop)
    }

    /// Deletes a lookup, and returns whether it was still there.
    pub(crate) fn finish_lookup(&self, pending: &PendingLookup) -> Result<bool> {
        self.state.signal(&pending.session);
        Ok(self.run("DELETE FROM lookups WHERE id = ?", [pending.id])? > 0)
    }

    pub(crate) fn add_task(&self, output_path: &str, session: &str, command: &str, now: Timestamp) -> Result<()> {
        self.run("INSERT OR REPLACE INTO tasks VALUES (?, ?, ?, ?)", (output_path, session, command, now.millis()))
            .map(drop)
    }

    /// Takes out the background command that wrote to `output_path`.
    pub(crate) fn take_task(&self, output_path: &str, session: &str) -> Result<Option<String>> {
        let sql = "DELETE FROM tasks WHERE output_path = ? AND session_id = ? RETURNING command";
        self.one(sql, (output_path, session), |row| row.get(0))
    }

    pub(crate) fn add_seen_post(&self, seen_post: &SeenPost) -> Result<()> {
        self.run("INSERT INTO posts (sighting, created_at) VALUES (?, ?)", (Json(seen_post), seen_post.at.millis()))
            .map(drop)
    }

    /// The posts that have not been matched yet.
    pub(crate) fn seen_posts(&self) -> Result<Vec<(i64, SeenPost)>> {
        self.all("SELECT id, sighting FROM posts", [], |row| Ok((row.get(0)?, json(row, 1)?)))
    }

    pub(crate) fn delete_seen_post(&self, id: i64) -> Result<()> {
        self.run("DELETE FROM posts WHERE id = ?", [id]).map(drop)
    }

    pub(crate) fn was_alerted(&self, key: &str) -> Result<bool> {
        self.exists("SELECT 1 FROM alerts WHERE key = ?", [key])
    }

    /// Whether format 1 told the person that nobody hears of the PR, and it has had no news since.
    pub(crate) fn was_alerted_as_unheard(&self, id: PrId) -> Result<bool> {
        let sql = "SELECT 1 FROM events JOIN alerts ON key IN ('Unheard:' || id, 'Capped:' || id) \
                   WHERE pr_id = ?1 AND seen_at >= (SELECT max(created_at) FROM events WHERE pr_id = ?1)";
        self.exists(sql, [id])
    }

    /// Notes that the person got an alert, and returns whether this is the first time.
    pub(crate) fn note_alert(&self, key: &str, now: Timestamp) -> Result<bool> {
        Ok(self.run("INSERT OR IGNORE INTO alerts VALUES (?, ?)", (key, now.millis()))? > 0)
    }
}
