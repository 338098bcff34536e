//! The event stream's table. Triggers in the schema write the events' changes, and this module the next moves'.

use std::collections::BTreeMap;

use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::moves::{NextMove, Owner};
use pr_tracker_core::stream::{Change, Content, Cursor, Extent, StreamEvent};

use super::prs::pr_ref;
use super::{Json, Ledger, PrId, PrRow, Queued};
use crate::error::Result;

/// A page ends once it has read this much, so that it holds neither the lock nor much memory.
const PAGE_BYTES: usize = 1 << 20;
const PAGE_ROWS: u16 = 1000;

fn change(name: &str) -> Change {
    match name {
        "raised" => Change::Raised,
        "updated" => Change::Updated,
        "delivered" => Change::Delivered,
        _ => Change::Withdrawn,
    }
}

/// A row of `changes` that is not decoded yet, so that the decoding can be done without the lock.
pub(crate) struct ChangeRow {
    cursor: Cursor,
    change: Change,
    pr: pr_tracker_core::PrRef,
    event: Option<(i64, String)>,
    content: String,
}

impl ChangeRow {
    pub(crate) fn decode(self) -> StreamEvent {
        Content::decode(&self.content, self.event.is_some()).at(self.cursor, self.change, self.pr, self.event)
    }
}

impl Ledger {
    pub(crate) fn extent(&self) -> Result<Extent> {
        let sql = "SELECT id, pruned, coalesce((SELECT max(id) FROM changes), pruned) FROM stream";
        let extent = self.one(sql, [], |row| {
            let at = |column| Ok::<_, rusqlite::Error>(Cursor { stream: row.get(0)?, change: row.get(column)? });
            Ok(Extent { start: at(1)?, end: at(2)? })
        })?;
        Ok(extent.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    /// The next page of changes, and the place up to which it has looked.
    pub(crate) fn changes_after(
        &self,
        after: Cursor,
        end: Cursor,
        session: Option<&str>,
    ) -> Result<(Vec<ChangeRow>, Cursor)> {
        let mut statement = self.db.prepare_cached(
            "SELECT id, change, host, repo, number, event_id, session_id, content FROM changes
             WHERE id > ?1 AND id <= ?2 AND (?3 IS NULL OR session_id = ?3) ORDER BY id",
        )?;
        let last = end.change.min(after.change + i64::from(PAGE_ROWS));
        let read = |row: &rusqlite::Row<'_>| {
            Ok(ChangeRow {
                cursor: Cursor { change: row.get(0)?, ..after },
                change: change(row.get_ref(1)?.as_str()?),
                pr: pr_ref(row, 2)?,
                event: row.get::<_, Option<i64>>(5)?.zip(row.get(6)?),
                content: String::from_utf8_lossy(row.get_ref(7)?.as_bytes().unwrap_or_default()).into_owned(),
            })
        };
        let (mut page, mut bytes) = (Vec::new(), 0);
        for row in statement.query_map((after.change, last, session), |row| self.skipped.or_none(read(row)))? {
            let Some(row) = row? else { continue };
            let cursor = row.cursor;
            bytes += row.content.len();
            page.push(row);
            if bytes >= PAGE_BYTES {
                return Ok((page, cursor));
            }
        }
        Ok((page, Cursor { change: last, ..after }))
    }

    /// Queued events as the stream last gave them. One that has outlived its change gets the stream's first cursor.
    pub(crate) fn as_streamed<'a>(&self, events: impl Iterator<Item = &'a Queued>) -> Result<Vec<StreamEvent>> {
        let start = self.extent()?.start;
        let streamed = |queued: &Queued| {
            let sql = "SELECT id, change FROM changes WHERE event_id = ? ORDER BY id DESC LIMIT 1";
            let latest = self.one(sql, [queued.id], |row| Ok((row.get(0)?, change(row.get_ref(1)?.as_str()?))))?;
            let (number, change) = latest.unwrap_or((start.change, Change::Raised));
            let (cursor, event) = (Cursor { change: number, ..start }, Some((queued.id, queued.session.clone())));
            Ok(Content::of(queued.event.clone()).at(cursor, change, queued.pr.clone(), event))
        };
        events.map(streamed).collect()
    }

    /// The mark of each PR whose last move in the stream is not `done`.
    pub(crate) fn open_move_marks(&self) -> Result<BTreeMap<PrId, String>> {
        let sql = "SELECT pr_id, mark FROM streamed_moves WHERE NOT is_done";
        Ok(self.all(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))?.into_iter().collect())
    }

    pub(crate) fn has_move_mark(&self, pr: PrId, mark: &str) -> Result<bool> {
        self.exists("SELECT 1 FROM streamed_moves WHERE pr_id = ? AND mark = ?", (pr, mark))
    }

    /// Adds a PR's new move to the stream.
    pub(crate) fn stream_move(&self, row: &PrRow, mark: &str, next_move: &NextMove, now: Timestamp) -> Result<()> {
        let (is_done, repo) = (next_move.owner == Owner::Nobody, row.pr.repo());
        let sql = "INSERT OR REPLACE INTO streamed_moves VALUES (?, ?, ?, ?, ?)";
        self.run(sql, (row.id, mark, is_done, now.millis(), Json(next_move)))?;
        let sql = "INSERT INTO changes (change, at, host, repo, number, content) VALUES ('raised', ?, ?, ?, ?, ?)";
        self.run(sql, (now.millis(), repo.host(), repo.full_name(), row.pr.number(), Json(next_move))).map(drop)
    }

    /// Withdraws the move of a PR that is no longer tracked.
    pub(crate) fn withdraw_move(&self, pr: PrId, now: Timestamp) -> Result<()> {
        let sql = "INSERT INTO changes (change, at, host, repo, number, content)
                   SELECT 'withdrawn', ?, host, repo, number, next_move FROM streamed_moves JOIN prs ON id = pr_id
                   WHERE pr_id = ?";
        self.run(sql, (now.millis(), pr))?;
        self.run("DELETE FROM streamed_moves WHERE pr_id = ?", [pr]).map(drop)
    }

    /// Deletes the oldest changes, up to the first that is newer than `cutoff`. One from the future does not stop it.
    pub(super) fn forget_changes(&self, cutoff: Timestamp, now: Timestamp, most: u16) -> Result<()> {
        let Extent { start, end } = self.extent()?;
        let limit = end.change.min(start.change + i64::from(most));
        let sql = "SELECT id - 1 FROM changes WHERE id <= ? AND at > ? AND at <= ? ORDER BY id LIMIT 1";
        let last = self.one(sql, (limit, cutoff.millis(), now.millis()), |row| row.get(0))?.unwrap_or(limit);
        if last > start.change {
            self.run("DELETE FROM changes WHERE id <= ?", [last])?;
            self.run("UPDATE stream SET pruned = ?", [last])?;
        }
        Ok(())
    }
}
