//! The sessions that follow or worked on each PR, and their panes, read for many PRs at once.

use std::collections::{BTreeMap, BTreeSet};

use pr_tracker_core::agent::location::Pane;
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::delivery::wake::WakeCount;
use pr_tracker_core::reference::PrRef;

use super::waits::ADDED_BY_WAITS;
use super::{Json, Ledger, PrId, PrRow, json};
use crate::error::Result;

/// A row of `links`, of either role.
pub(crate) struct Holding {
    pub(crate) pr: PrId,
    pub(crate) session: String,
    pub(crate) follows: bool,
}

/// Keeps a query to the PRs whose [`ids`] it is given, so that it does not read the history.
const AMONG: &str = "pr_id IN (SELECT value FROM json_each(?))";

fn ids(rows: &[PrRow]) -> Json<Vec<PrId>> {
    Json(rows.iter().map(|row| row.id).collect())
}

impl Ledger {
    /// Adds a PR if it is new, to be read once and then seldom. One that is known is left as it is.
    pub(crate) fn add_cold_pr(&self, pr: &PrRef, now: Timestamp) -> Result<PrId> {
        if let Some(row) = self.find_pr(pr)? {
            return Ok(row.id);
        }
        self.run(
            "INSERT INTO prs (host, repo, number, created_at, due_at) VALUES (?1, ?2, ?3, ?4, ?4)",
            (pr.repo().host(), pr.repo().full_name(), pr.number(), now.millis()),
        )?;
        Ok(self.db.last_insert_rowid())
    }

    /// Has a PR read because a tracked one waits for it, without making it a tracked one itself.
    pub(crate) fn add_awaited_pr(&self, pr: &PrRef, now: Timestamp) -> Result<PrId> {
        if let Some(row) = self.find_pr(pr)? {
            // It must outlast a `wait` that has added it.
            self.run(&format!("INSERT INTO pane_only SELECT ?1, 1 WHERE ?1 IN ({ADDED_BY_WAITS})"), [row.id])?;
            return self
                .run("UPDATE pane_only SET is_awaited = 1 WHERE pr_id = ? AND NOT is_awaited", [row.id])
                .map(|_| row.id);
        }
        let id = self.add_cold_pr(pr, now)?;
        self.run("INSERT INTO pane_only VALUES (?, 1)", [id]).map(|_| id)
    }

    /// Has a PR watched for as long as it is open, whether or not a session follows it. Discovery may hand it to one.
    pub(crate) fn keep_pr(&self, pr: &PrRef, now: Timestamp) -> Result<PrId> {
        let id = match self.find_pr(pr)?.filter(|row| row.due_at.is_some()) {
            Some(row) => row.id,
            None => self.add_pr(pr, None, now)?,
        };
        self.run("UPDATE prs SET kept = 1 WHERE id = ?", [id])?;
        self.run("DELETE FROM pane_only WHERE pr_id = ?", [id])?;
        self.run("DELETE FROM untracked WHERE url = ? AND session_id = ''", [pr.url()]).map(|_| id)
    }

    /// Notes that the session worked on the PR. If it follows the PR, it still does, and keeps its place among the
    /// followers.
    pub(crate) fn note_work(&self, pr: PrId, session: &str, now: Timestamp) -> Result<()> {
        self.run(
            "INSERT INTO links (pr_id, session_id, role, source, created_at, turn) VALUES (?1, ?2, 'worked_on', 'work', ?3, ?3)
             ON CONFLICT DO UPDATE SET turn = ?3 WHERE role = 'worked_on'",
            (pr, session, now.millis()),
        )
        .map(drop)
    }

    /// Whether the PR is known only from this session's work on it.
    pub(crate) fn is_sole_worker(&self, pr: PrId, session: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM links JOIN prs ON id = pr_id WHERE pr_id = ? AND NOT kept
                   GROUP BY pr_id HAVING min(session_id = ? AND role = 'worked_on')";
        self.exists(sql, (pr, session))
    }

    pub(crate) fn open_prs_with_run(&self, run: u64) -> Result<Vec<PrId>> {
        let sql = "SELECT id FROM prs JOIN snapshots ON pr_id = id WHERE state = 'open' AND instr(snapshot, ?)";
        let mut found = Vec::new();
        for id in self.all(sql, [format!("\"workflow_run\":{run}")], |row| row.get(0))? {
            let checks = self.snapshot(id)?.map(|snapshot| snapshot.checks.runs).unwrap_or_default();
            found.extend(checks.iter().any(|check| check.workflow_run == Some(run)).then_some(id));
        }
        Ok(found)
    }

    /// Leaves out the PRs that were only worked on, which are known but not tracked.
    pub(crate) fn tracked_among(&self, mut rows: Vec<PrRow>) -> Result<Vec<PrRow>> {
        let tracked = self.tracked_ids(&rows)?;
        rows.retain(|row| tracked.contains(&row.id));
        Ok(rows)
    }

    /// The ids of those that [`Ledger::tracked_among`] keeps.
    pub(crate) fn tracked_ids(&self, rows: &[PrRow]) -> Result<BTreeSet<PrId>> {
        let sql = format!(
            "SELECT pr_id FROM links WHERE {AMONG} GROUP BY pr_id
             HAVING iif(max(role = 'follows'), 0, NOT (SELECT kept FROM prs WHERE id = pr_id))
             UNION SELECT pr_id FROM pane_only UNION {ADDED_BY_WAITS}"
        );
        let aside: BTreeSet<PrId> = self.all(&sql, [ids(rows)], |row| row.get(0))?.into_iter().collect();
        Ok(rows.iter().map(|row| row.id).filter(|id| !aside.contains(id)).collect())
    }

    /// The links of some PRs: followers first, and then the latest first.
    pub(crate) fn holdings(&self, rows: &[PrRow]) -> Result<Vec<Holding>> {
        let sql = format!(
            "SELECT pr_id, session_id, role = 'follows' AS follows FROM links WHERE {AMONG}
             ORDER BY pr_id, follows DESC, turn DESC"
        );
        self.all(&sql, [ids(rows)], |row| Ok(Holding { pr: row.get(0)?, session: row.get(1)?, follows: row.get(2)? }))
    }

    /// How many open PRs each session follows, if it follows any.
    pub(crate) fn open_counts(&self) -> Result<BTreeMap<String, u32>> {
        let sql = "SELECT session_id, count(*) FROM prs CROSS JOIN links ON pr_id = id
                   WHERE state = 'open' AND role = 'follows' GROUP BY session_id";
        Ok(self.all(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))?.into_iter().collect())
    }

    /// Each session that follows an open PR, with the branch of the last to be recorded that has been read.
    pub(crate) fn open_branches(&self) -> Result<BTreeMap<String, Option<String>>> {
        // SQLite takes a bare column from the row that has the `max`.
        let sql =
            "SELECT session_id, head_ref, max(iif(head_ref IS NULL, 0, id)) FROM prs CROSS JOIN links ON pr_id = id
                   WHERE state = 'open' AND role = 'follows' GROUP BY session_id";
        Ok(self.all(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))?.into_iter().collect())
    }

    /// The branch of the last PR to be recorded among those that a session follows, in any state.
    pub(crate) fn latest_branch(&self, session: &str) -> Result<Option<String>> {
        let sql = "SELECT head_ref FROM links JOIN prs ON id = pr_id WHERE session_id = ? AND role = 'follows'
                   ORDER BY pr_id DESC LIMIT 1";
        Ok(self.one(sql, [session], |row| row.get(0))?.flatten())
    }

    /// The followers of some PRs, as [`Ledger::followers`] gives them. A PR that has none is there too.
    pub(crate) fn followers_of(&self, rows: &[PrRow]) -> Result<BTreeMap<PrId, Vec<(String, WakeCount)>>> {
        let sql = format!(
            "SELECT pr_id, session_id, wakes_feedback, wakes_other FROM links WHERE {AMONG} AND role = 'follows'
             ORDER BY turn DESC"
        );
        let mut followers: BTreeMap<PrId, Vec<_>> = rows.iter().map(|row| (row.id, Vec::new())).collect();
        self.all(&sql, [ids(rows)], |row| {
            let wakes = WakeCount { feedback: row.get(2)?, other: row.get(3)? };
            followers.entry(row.get(0)?).or_default().push((row.get(1)?, wakes));
            Ok(())
        })?;
        Ok(followers)
    }

    /// For each of some PRs that has any, how many events have been handed over and how many are queued.
    pub(crate) fn event_counts(&self, rows: &[PrRow]) -> Result<BTreeMap<PrId, (u32, u32)>> {
        let sql = format!(
            "SELECT pr_id, sum(status IN ('delivered', 'drained', 'flushed')), sum(status = 'queued')
             FROM events WHERE {AMONG} GROUP BY pr_id"
        );
        Ok(self.all(&sql, [ids(rows)], |row| Ok((row.get(0)?, (row.get(1)?, row.get(2)?))))?.into_iter().collect())
    }

    pub(crate) fn open_feedback_counts(&self) -> Result<BTreeMap<PrId, u32>> {
        let counts = self.all("SELECT pr_id, count FROM open_feedback", [], |row| Ok((row.get(0)?, row.get(1)?)))?;
        Ok(counts.into_iter().collect())
    }

    pub(crate) fn set_open_feedback(&self, pr: PrId, count: u32) -> Result<()> {
        match count {
            0 => self.run("DELETE FROM open_feedback WHERE pr_id = ?", [pr]),
            _ => self.run("INSERT OR REPLACE INTO open_feedback VALUES (?, ?)", (pr, count)),
        }
        .map(drop)
    }

    pub(crate) fn session_panes(&self) -> Result<BTreeMap<String, Pane>> {
        let sql = "SELECT session_id, pane FROM session_panes";
        Ok(self.all(sql, [], |row| Ok((row.get(0)?, json(row, 1)?)))?.into_iter().collect())
    }

    pub(crate) fn set_session_pane(&self, session: &str, pane: Option<&Pane>) -> Result<()> {
        match pane {
            Some(pane) => self.run(
                "INSERT INTO session_panes VALUES (?1, ?2) ON CONFLICT DO UPDATE SET pane = ?2 WHERE pane != ?2",
                (session, Json(pane)),
            ),
            None => self.run("DELETE FROM session_panes WHERE session_id = ?", [session]),
        }
        .map(drop)
    }
}
