//! The panes that were scanned, and the PRs that each has worked on.

use std::collections::BTreeSet;

use pr_tracker_core::agent::session::Process;
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::panes::{Asked, MAX_PRS, RATE_WINDOW};
use pr_tracker_core::pr::snapshot::State;
use pr_tracker_core::reference::PrRef;

use super::prs::pr_ref;
use super::{Json, Ledger, PrId, json, maybe_time, time};
use crate::error::Result;
use crate::os::process;

pub(crate) type PaneId = i64;

/// What tmux says about a pane.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct PaneFacts {
    pub(crate) socket: String,
    pub(crate) name: String,
    pub(crate) root: Process,
    pub(crate) cwd: String,
    pub(crate) title: String,
    pub(crate) command: String,
}

/// A row of `panes`.
#[derive(Debug, Clone)]
pub(crate) struct PaneRow {
    pub(crate) id: PaneId,
    pub(crate) facts: PaneFacts,
    pub(crate) active_at: Timestamp,
    pub(crate) asked: Option<Asked>,
    pub(crate) answered: Option<String>,
    pub(crate) history: Option<u32>,
}

/// A PR that a pane has worked on.
pub(crate) struct PaneWork {
    pub(crate) pane: PaneId,
    pub(crate) id: PrId,
    pub(crate) pr: PrRef,
    pub(crate) title: Option<String>,
}

impl Ledger {
    /// Marks the PRs that only this session and a pane have as the pane's alone, and returns whether there were any.
    /// Call it before deleting the session's links.
    pub(crate) fn leave_to_panes(&self, session: &str, only: Option<PrId>) -> Result<bool> {
        let sql = "INSERT OR IGNORE INTO pane_only (pr_id) SELECT pr_id FROM links JOIN pane_prs USING (pr_id)
                   WHERE session_id = ?1 AND coalesce(?2, pr_id) = pr_id
                     AND pr_id NOT IN (SELECT pr_id FROM links WHERE session_id != ?1)";
        Ok(self.run(sql, (session, only))? > 0)
    }

    /// Every row, those of panes that have closed included.
    pub(crate) fn panes(&self) -> Result<Vec<PaneRow>> {
        let sql = "SELECT id, socket, name, root, cwd, title, command, active_at, asked_at, failures, answered, history
                   FROM panes ORDER BY socket, length(name), name";
        self.all(sql, [], |row| {
            let failures = row.get(9)?;
            Ok(PaneRow {
                id: row.get(0)?,
                facts: PaneFacts {
                    socket: row.get(1)?,
                    name: row.get(2)?,
                    root: json(row, 3)?,
                    cwd: row.get(4)?,
                    title: row.get(5)?,
                    command: row.get(6)?,
                },
                active_at: time(row, 7)?,
                asked: maybe_time(row, 8)?.map(|at| Asked { at, failures }),
                answered: row.get(10)?,
                history: row.get(11)?,
            })
        })
    }

    /// The panes whose first process still runs, so that no reader has to wait for a scan to drop the others.
    pub(crate) fn open_panes(&self) -> Result<Vec<PaneRow>> {
        Ok(self.panes()?.into_iter().filter(|row| process::is_running(&row.facts.root)).collect())
    }

    /// Adds or updates a pane. One that had the same id and another process is forgotten first.
    pub(crate) fn save_pane(&self, facts: &PaneFacts, active_at: Timestamp) -> Result<()> {
        let PaneFacts { socket, name, root, cwd, title, command } = facts;
        self.run("DELETE FROM panes WHERE socket = ? AND name = ? AND root != ?", (socket, name, Json(root)))?;
        self.run(
            "INSERT INTO panes (socket, name, root, cwd, title, command, active_at) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
             ON CONFLICT DO UPDATE SET cwd = ?4, title = ?5, command = ?6, active_at = ?7",
            (socket, name, Json(root), cwd, title, command, active_at.millis()),
        )
        .map(drop)
    }

    pub(crate) fn delete_pane(&self, id: PaneId) -> Result<()> {
        self.run("DELETE FROM panes WHERE id = ?", [id]).map(drop)
    }

    /// Drops the panes that have closed, and the open PRs that only those had.
    pub(crate) fn forget_closed_panes(&self) -> Result<()> {
        for row in self.panes()?.iter().filter(|row| !process::is_running(&row.facts.root)) {
            self.delete_pane(row.id)?;
        }
        self.forget_unclaimed_prs()
    }

    /// Deletes the open PRs that only closed panes had. A merged or closed PR stays for the usual time, so that a screen
    /// that still shows it cannot bring it back.
    fn forget_unclaimed_prs(&self) -> Result<()> {
        let sql = "DELETE FROM prs WHERE id IN (SELECT pr_id FROM pane_only WHERE NOT is_awaited EXCEPT SELECT pr_id FROM pane_prs)
                   AND state = 'open'";
        self.run(sql, []).map(drop)
    }

    pub(crate) fn recent_classifier_calls(&self, now: Timestamp) -> Result<u32> {
        let sql = "SELECT count(*) FROM classifier_calls WHERE abs(called_at - ?) < ?";
        Ok(self.one(sql, (now.millis(), RATE_WINDOW.as_millis() as i64), |row| row.get(0))?.unwrap_or(0))
    }

    /// Counts a call of the classifier, as failed until its answer is stored.
    pub(crate) fn note_classifier_call(&self, pane: PaneId, now: Timestamp) -> Result<()> {
        self.run("DELETE FROM classifier_calls WHERE called_at <= ?", [(now - RATE_WINDOW).millis()])?;
        self.run("INSERT INTO classifier_calls VALUES (?)", [now.millis()])?;
        self.run("UPDATE panes SET asked_at = ?, failures = failures + 1 WHERE id = ?", (now.millis(), pane)).map(drop)
    }

    /// Adds `prs` to the pane's, and keeps those with the latest evidence. Does nothing if the pane has gone.
    pub(crate) fn store_answer(
        &self,
        pane: PaneId,
        (digest, history): (&str, u32),
        prs: &[PrRef],
        now: Timestamp,
    ) -> Result<()> {
        let sql = "UPDATE panes SET failures = 0, answered = ?, history = ? WHERE id = ?";
        if self.run(sql, (digest, history, pane))? == 0 {
            return Ok(());
        }
        for pr in prs {
            let id = match self.find_pr(pr)? {
                Some(row) if row.state != State::Open => continue,
                Some(row) => row.id,
                None => {
                    let id = self.add_cold_pr(pr, now)?;
                    self.run("INSERT INTO pane_only (pr_id) VALUES (?)", [id])?;
                    id
                }
            };
            self.run("INSERT OR REPLACE INTO pane_prs (pane_id, pr_id) VALUES (?, ?)", (pane, id))?;
        }
        self.run(
            "DELETE FROM pane_prs WHERE id IN (SELECT id FROM pane_prs WHERE pane_id = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
            (pane, MAX_PRS as i64),
        )?;
        self.forget_unclaimed_prs()
    }

    /// Each pane's PRs, with the latest evidence last.
    pub(crate) fn pane_work(&self) -> Result<Vec<PaneWork>> {
        let sql = "SELECT pane_id, pr_id, host, repo, number, title FROM pane_prs JOIN prs ON prs.id = pr_id
                   ORDER BY pane_prs.id";
        self.all(sql, [], |row| {
            Ok(PaneWork { pane: row.get(0)?, id: row.get(1)?, pr: pr_ref(row, 2)?, title: row.get(5)? })
        })
    }

    pub(crate) fn pane_only_prs(&self) -> Result<BTreeSet<PrId>> {
        Ok(self.all("SELECT pr_id FROM pane_only", [], |row| row.get(0))?.into_iter().collect())
    }

    /// Moves the panes' work from one PR row to another, when the two are merged.
    pub(super) fn merge_pane_work(&self, from: PrId, into: PrId) -> Result<()> {
        self.run("UPDATE OR IGNORE pane_prs SET pr_id = ?2 WHERE pr_id = ?1", (from, into))?;
        let awaited = "SELECT pr_id FROM pane_only WHERE is_awaited";
        self.run(&format!("UPDATE pane_only SET is_awaited = 1 WHERE pr_id = ?2 AND ?1 IN ({awaited})"), (from, into))?;
        self.run("DELETE FROM pane_only WHERE pr_id = ?2 AND ?1 NOT IN (SELECT pr_id FROM pane_only)", (from, into))
            .map(drop)
    }
}
