//! What decides a PR's next move, beside its snapshot: its situation, and what its agent and its person have said.

use std::collections::BTreeMap;

use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::moves::{Deferral, Dismissal, Situation};
use pr_tracker_core::reference::{PrRef, Repo};

use super::prs::pr_ref;
use super::{Json, Ledger, PrId, json, maybe_time};
use crate::error::Result;

/// A row of `deferrals`.
pub(crate) struct Deferred {
    pub(crate) deferral: Deferral,
    pub(crate) until: Option<(PrId, PrRef)>,
}

impl Ledger {
    /// Stores a situation. The agent's last message is forgotten with the work that it was about.
    pub(crate) fn set_situation(&self, pr: PrId, situation: &Situation) -> Result<()> {
        let sql = "UPDATE prs SET situation = ?, last_message = iif(?, NULL, last_message) WHERE id = ?";
        self.run(sql, (Json(situation), situation.work.is_empty(), pr))?;
        let sql = "DELETE FROM deferrals WHERE pr_id = ? AND iif(json_valid(deferral), deferral ->> 'at', 0) < ?";
        self.run(sql, (pr, situation.work_at.millis())).map(drop)
    }

    /// Keeps how a session's turn ended on each of its PRs that has work, or with `None` forgets that.
    pub(crate) fn set_last_message(&self, session: &str, message: Option<&str>) -> Result<()> {
        self.run(
            "UPDATE prs SET last_message = ?2 WHERE id IN
               (SELECT id FROM prs CROSS JOIN links ON pr_id = id AND session_id = ?1
                WHERE due_at IS NOT NULL AND role = 'follows' AND last_message IS NOT ?2
                  AND (?2 IS NULL OR iif(json_valid(situation), situation ->> 'work', NULL) IS NOT NULL))",
            (session, message),
        )
        .map(drop)
    }

    pub(crate) fn set_dismissal(&self, pr: PrId, dismissal: &Dismissal) -> Result<()> {
        self.run("UPDATE prs SET dismissal = ? WHERE id = ?", (Json(dismissal), pr)).map(drop)
    }

    pub(crate) fn set_deferral(&self, pr: PrId, deferral: &Deferral, until: Option<PrId>) -> Result<()> {
        self.run("INSERT OR REPLACE INTO deferrals VALUES (?, ?, ?)", (pr, until, Json(deferral))).map(drop)
    }

    pub(crate) fn end_deferral(&self, pr: PrId) -> Result<()> {
        self.run("DELETE FROM deferrals WHERE pr_id = ?", [pr]).map(drop)
    }

    pub(crate) fn deferrals(&self) -> Result<BTreeMap<PrId, Deferred>> {
        let sql = "SELECT pr_id, deferral, until_id, host, repo, number FROM deferrals LEFT JOIN prs ON id = until_id";
        let rows = self.all(sql, [], |row| {
            let until = row.get::<_, Option<PrId>>(2)?.map(|id| pr_ref(row, 3).map(|pr| (id, pr))).transpose()?;
            Ok((row.get(0)?, Deferred { deferral: json(row, 1)?, until }))
        })?;
        Ok(rows.into_iter().collect())
    }

    /// When the session last began to follow a PR of `repo` other than `pr`.
    pub(crate) fn latest_follow(&self, session: &str, repo: &Repo, pr: PrId) -> Result<Option<Timestamp>> {
        let sql = "SELECT max(links.created_at) FROM links JOIN prs ON id = pr_id
                   WHERE session_id = ? AND role = 'follows' AND host = ? AND repo = ? AND id != ?";
        Ok(self.one(sql, (session, repo.host(), repo.full_name(), pr), |row| maybe_time(row, 0))?.flatten())
    }

    /// The open PRs of `repo` that have auto-merge on and a session, each with its base.
    pub(crate) fn auto_merging(&self, repo: &Repo) -> Result<Vec<(PrId, String)>> {
        let sql = "SELECT id, base_ref FROM prs WHERE repo = ? AND host = ? AND auto_merge
                   AND EXISTS (SELECT 1 FROM links WHERE pr_id = id AND role = 'follows')";
        self.all(sql, (repo.full_name(), repo.host()), |row| Ok((row.get(0)?, row.get(1)?)))
    }
}
