//! Rows that cannot be decoded, because they are damaged or a later version wrote them. Queries skip them.

use std::cell::RefCell;

use pr_tracker_core::base::time::Timestamp;

use super::{Ledger, PrId};
use crate::error::Result;

/// The rows or values that a connection's queries have skipped.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub(crate) count: u32,
    /// Why the first was skipped.
    pub(crate) cause: String,
}

#[derive(Default)]
pub(super) struct Skipped(RefCell<Tally>);

impl Skipped {
    /// Turns a failure to decode into `None`, and counts it. Any other error is the query's or the file's, and stays.
    pub(super) fn or_none<T>(&self, decoded: rusqlite::Result<T>) -> rusqlite::Result<Option<T>> {
        use rusqlite::Error::{FromSqlConversionFailure, IntegralValueOutOfRange, InvalidColumnType, Utf8Error};
        let cause = match decoded {
            Err(FromSqlConversionFailure(.., cause)) => cause.to_string(),
            Err(error @ (InvalidColumnType(..) | IntegralValueOutOfRange(..) | Utf8Error(..))) => error.to_string(),
            other => return other.map(Some),
        };
        let mut tally = self.0.borrow_mut();
        if tally.count == 0 {
            tally.cause = cause;
        }
        tally.count += 1;
        Ok(None)
    }
}

impl Ledger {
    /// What is skipped in each table that is still in use. The history is left out, since it can be long.
    pub(crate) fn unreadable_rows(&self, now: Timestamp) -> Result<Vec<(&'static str, Tally)>> {
        let open: Vec<PrId> = self.all("SELECT id FROM prs WHERE state = 'open'", [], |row| row.get(0))?;
        let queues = self.queue_lengths()?;
        let feedback: Vec<String> = self.all("SELECT session_id FROM feedback_queues", [], |row| row.get(0))?;
        // Each closure reads every row of its table once, with the query that the rest of the tracker uses.
        let tables: [(&str, &dyn Fn() -> Result<()>); _] = [
            ("prs", &|| self.open_prs().map(drop)),
            ("snapshots", &|| open.iter().try_for_each(|&pr| self.snapshot(pr).map(drop))),
            ("links", &|| open.iter().try_for_each(|&pr| self.links(pr).map(drop))),
            ("events", &|| queues.iter().try_for_each(|(session, _)| self.queue(session).map(drop))),
            ("sessions", &|| self.sessions().map(drop)),
            ("session_panes", &|| self.session_panes().map(drop)),
            ("deferrals", &|| self.deferrals().map(drop)),
            ("lookups", &|| self.lookups(now).map(drop)),
            ("posts", &|| self.seen_posts().map(drop)),
            ("accounts", &|| self.accounts().map(drop)),
            ("feedback_queues", &|| feedback.iter().try_for_each(|session| self.feedback_rhythm(session).map(drop))),
            ("feedback_seen", &|| feedback.iter().try_for_each(|session| self.feedback_seen(session).map(drop))),
            ("calls", &|| self.undos().map(drop)),
            ("panes", &|| self.panes().map(drop)),
        ];
        let mut found = Vec::new();
        for (table, read) in tables {
            found.push((table, self.skipped_by(read)?));
        }
        found.retain(|(_, tally)| tally.count > 0);
        Ok(found)
    }

    /// Whether a PR's snapshot and followers can be decoded. If not, a full fetch writes them anew.
    pub(crate) fn is_intact(&self, pr: PrId) -> Result<bool> {
        Ok(self.skipped_by(&|| self.snapshot(pr).and_then(|_| self.links(pr)).map(drop))?.count == 0)
    }

    fn skipped_by(&self, read: &dyn Fn() -> Result<()>) -> Result<Tally> {
        self.skipped.0.take();
        read().map(|()| self.skipped.0.take())
    }
}
