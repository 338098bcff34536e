//! Each repository's history of causes, its PRs' present ones, and its bases' logs.

use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::pr::checks::{Flake, PastPass};
use pr_tracker_core::pr::log_excerpt::Output;
use pr_tracker_core::pr::sharing::Outline;
use pr_tracker_core::pr::snapshot::Snapshot;
use pr_tracker_core::reference::Repo;

use super::{Json, Ledger, json, time};
use crate::error::Result;

fn key(repo: &Repo) -> String {
    format!("{}/{}", repo.host(), repo.full_name())
}

impl Ledger {
    /// Adds the causes of the head's failures to the history, and marks those whose check now passes.
    pub(crate) fn record_causes(&self, snapshot: &Snapshot, now: Timestamp) -> Result<()> {
        let (repo, pull) = (key(snapshot.pr.repo()), &snapshot.pull);
        for run in snapshot.checks.own_failures() {
            for cause in run.causes() {
                self.run(
                    "INSERT OR IGNORE INTO causes VALUES (?, ?, ?, ?, ?, ?, ?, NULL)",
                    (
                        &repo,
                        &cause.id,
                        &pull.head_sha,
                        run.identity(),
                        snapshot.pr.number(),
                        pull.head_ref.as_str(),
                        now.millis(),
                    ),
                )?;
            }
        }
        for check in snapshot.checks.passed_on_rerun() {
            self.run(
                "UPDATE causes INDEXED BY causes_sha SET passed_at = ? WHERE sha = ? AND repo = ? AND check_id = ? AND passed_at IS NULL",
                (now.millis(), &pull.head_sha, &repo, check),
            )?;
        }
        Ok(())
    }

    /// Each time that one of these causes failed and then passed on one commit.
    pub(crate) fn past_passes(&self, repo: &Repo, causes: &[&str]) -> Result<Vec<PastPass>> {
        let sql = "SELECT cause, branch, number, sha, passed_at FROM causes
                   WHERE repo = ? AND cause IN (SELECT value FROM json_each(?)) AND passed_at IS NOT NULL";
        self.all(sql, (key(repo), Json(causes)), |row| {
            let flake = Flake { number: row.get(2)?, commit: row.get(3)?, passed_at: time(row, 4)? };
            Ok(PastPass { cause: row.get(0)?, branch: row.get(1)?, flake })
        })
    }

    /// The repository's PRs that have a failure which could be shared, by number.
    pub(crate) fn outlines(&self, repo: &Repo) -> Result<Vec<(u32, Outline)>> {
        let sql = "SELECT number, sharing FROM prs WHERE repo = ? AND host = ? AND sharing IS NOT NULL AND due_at IS NOT NULL";
        self.all(sql, (repo.full_name(), repo.host()), |row| Ok((row.get(0)?, json(row, 1)?)))
    }

    pub(crate) fn base_log(&self, repo: &Repo, job: u64) -> Result<Option<Output>> {
        self.one("SELECT output FROM base_logs WHERE repo = ? AND job = ?", (key(repo), job.cast_signed()), |row| {
            json(row, 0)
        })
    }

    pub(crate) fn store_base_log(&self, repo: &Repo, job: u64, output: &Output, now: Timestamp) -> Result<()> {
        let values = (key(repo), job.cast_signed(), Json(output), now.millis());
        self.run("INSERT OR IGNORE INTO base_logs VALUES (?, ?, ?, ?)", values).map(drop)
    }
}
