//! The PRs that `wait_until` is waiting for. They are polled like a listening session's, and are not thereby tracked.

use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::reference::PrRef;

use super::{Ledger, PrId};
use crate::error::Result;

/// Selects the PRs that nothing but a wait has put in the ledger.
pub(super) const ADDED_BY_WAITS: &str = "SELECT pr_id FROM waits WHERE added_pr
    AND NOT (SELECT kept FROM prs WHERE prs.id = waits.pr_id)
    AND NOT EXISTS (SELECT 1 FROM links WHERE links.pr_id = waits.pr_id)
    AND NOT EXISTS (SELECT 1 FROM pane_only WHERE pane_only.pr_id = waits.pr_id)
    AND NOT EXISTS (SELECT 1 FROM pane_prs WHERE pane_prs.pr_id = waits.pr_id)";

impl Ledger {
    /// Has `pr` read at once, and polled until `until`.
    pub(crate) fn begin_wait(&self, token: i64, pr: &PrRef, until: Timestamp, now: Timestamp) -> Result<PrId> {
        let is_new = self.find_pr(pr)?.is_none();
        let id = self.add_pr(pr, None, now)?;
        let sql = "INSERT OR REPLACE INTO waits
                   VALUES (?1, ?2, ?3, ?4 OR EXISTS (SELECT 1 FROM waits WHERE pr_id = ?2 AND added_pr))";
        self.run(sql, (token, id, until.millis(), is_new)).map(|_| id)
    }

    /// A wait's PR and when the wait lapses, unless the PR has been deleted.
    pub(crate) fn wait(&self, token: i64) -> Result<Option<(PrId, Timestamp)>> {
        let sql = "SELECT pr_id, until FROM waits WHERE token = ?";
        self.one(sql, [token], |row| Ok((row.get(0)?, super::time(row, 1)?)))
    }

    pub(crate) fn extend_wait(&self, token: i64, until: Timestamp) -> Result<()> {
        self.run("UPDATE waits SET until = ? WHERE token = ?", (until.millis(), token)).map(drop)
    }

    /// Moves the waits of a row that is being merged into another.
    pub(super) fn move_waits(&self, from: PrId, into: PrId) -> Result<()> {
        let sql = "UPDATE waits SET pr_id = ?2, added_pr = EXISTS (SELECT 1 FROM waits WHERE pr_id = ?2 AND added_pr)
                   WHERE pr_id = ?1";
        self.run(sql, (from, into)).map(drop)
    }

    pub(crate) fn prs_added_by_waits(&self) -> Result<Vec<PrId>> {
        self.all(ADDED_BY_WAITS, [], |row| row.get(0))
    }

    pub(crate) fn has_wait(&self, pr: PrId, now: Timestamp) -> Result<bool> {
        self.exists("SELECT 1 FROM waits WHERE pr_id = ? AND until > ?", (pr, now.millis()))
    }

    /// Ends the waits that have lapsed, and deletes the PRs that were there only for them.
    pub(crate) fn end_lapsed_waits(&self, now: Timestamp) -> Result<()> {
        let sql = format!(
            "DELETE FROM prs WHERE id IN ({ADDED_BY_WAITS}) AND id NOT IN (SELECT pr_id FROM waits WHERE until > ?)"
        );
        self.run(&sql, [now.millis()])?;
        self.run("DELETE FROM waits WHERE until <= ?", [now.millis()]).map(drop)
    }
}
