//! Pull requests and their snapshots.

use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::moves::{Dismissal, Situation};
use pr_tracker_core::polling::plan::Baseline;
use pr_tracker_core::polling::read_failure::ReadFailure;
use pr_tracker_core::polling::schedule::JUST_AFTER;
use pr_tracker_core::pr::checks::Tally;
use pr_tracker_core::pr::sharing::Outline;
use pr_tracker_core::pr::snapshot::{Snapshot, State};
use pr_tracker_core::reference::{PrRef, Repo};
use rusqlite::{Row, params};

use super::{Json, Ledger, json, maybe_time, time};
use crate::error::Result;

pub(crate) type PrId = i64;

/// A row of `prs`.
#[derive(Debug, Clone)]
pub(crate) struct PrRow {
    pub(crate) id: PrId,
    pub(crate) pr: PrRef,
    pub(crate) created_at: Timestamp,
    pub(crate) local_path: Option<String>,
    pub(crate) stack_id: Option<String>,
    pub(crate) stack_pos: Option<u32>,
    pub(crate) paused_until: Option<Timestamp>,
    pub(crate) node_id: Option<String>,
    pub(crate) state: State,
    pub(crate) is_draft: bool,
    pub(crate) title: Option<String>,
    pub(crate) body: Option<String>,
    pub(crate) head_ref: Option<String>,
    pub(crate) head_sha: Option<String>,
    pub(crate) from_fork: bool,
    pub(crate) is_from_outsider: bool,
    pub(crate) base_ref: Option<String>,
    pub(crate) default_branch: Option<String>,
    pub(crate) mergeable: Option<String>,
    pub(crate) review_state: Option<String>,
    pub(crate) checks_rollup: Option<String>,
    pub(crate) checks_pass: u32,
    pub(crate) checks_fail: u32,
    pub(crate) checks_pending: u32,
    pub(crate) checks_skip: u32,
    pub(crate) unavailable: Option<String>,
    pub(crate) situation: Option<Situation>,
    pub(crate) dismissal: Option<Dismissal>,
    pub(crate) last_message: Option<String>,
    pub(crate) fingerprint: Option<String>,
    pub(crate) refetch: bool,
    pub(crate) read_at: Option<Timestamp>,
    pub(crate) detail_at: Option<Timestamp>,
    pub(crate) changed_at: Option<Timestamp>,
    pub(crate) hot_until: Timestamp,
    pub(crate) due_at: Option<Timestamp>,
    pub(crate) read_failure: Option<ReadFailure>,
    pub(crate) terminal_at: Option<Timestamp>,
    pub(crate) judge_at: Option<Timestamp>,
}

impl PrRow {
    /// `None` asks for a full read.
    pub(crate) fn baseline(&self) -> Option<Baseline> {
        Baseline::decode(self.fingerprint.as_deref()?)
    }
}

/// When a PR was fetched, and when it is due next.
pub(crate) struct Schedule {
    pub(crate) read_at: Timestamp,
    pub(crate) hot_until: Timestamp,
    pub(crate) due_at: Option<Timestamp>,
    pub(crate) terminal_at: Option<Timestamp>,
}

const COLUMNS: &str = "id, host, repo, number, prs.created_at, local_path, stack_id, stack_pos, paused_until, node_id, state,
    is_draft, title, body, head_ref, head_sha, from_fork, base_ref, default_branch, mergeable, review_state, checks_rollup,
    checks_pass, checks_fail, checks_pending, checks_skip, unread, situation, fingerprint, read_at, detail_at, changed_at,
    hot_until, due_at, trouble, terminal_at, reread, judge_at, dismissal, last_message, from_outsider";

/// Reads host, repository and number from three columns. What is not canonical is never polled or shown.
pub(super) fn pr_ref(row: &Row<'_>, first: usize) -> rusqlite::Result<PrRef> {
    let (host, name): (String, String) = (row.get(first)?, row.get(first + 1)?);
    let number = row.get(first + 2)?;
    let invalid =
        || rusqlite::Error::FromSqlConversionFailure(first, rusqlite::types::Type::Text, "not a PR's name".into());
    Repo::new(&host, &name).and_then(|repo| repo.pull(number)).ok_or_else(invalid)
}

fn pr_row(ledger: &Ledger, row: &Row<'_>) -> rusqlite::Result<PrRow> {
    Ok(PrRow {
        id: row.get(0)?,
        pr: pr_ref(row, 1)?,
        created_at: time(row, 4)?,
        local_path: row.get(5)?,
        stack_id: row.get(6)?,
        stack_pos: row.get(7)?,
        paused_until: maybe_time(row, 8)?,
        node_id: row.get(9)?,
        state: State::from_name(&row.get::<_, String>(10)?).unwrap_or_default(),
        is_draft: row.get(11)?,
        title: row.get(12)?,
        body: row.get(13)?,
        head_ref: row.get(14)?,
        head_sha: row.get(15)?,
        from_fork: row.get(16)?,
        base_ref: row.get(17)?,
        default_branch: row.get(18)?,
        mergeable: row.get(19)?,
        review_state: row.get(20)?,
        checks_rollup: row.get(21)?,
        checks_pass: row.get(22)?,
        checks_fail: row.get(23)?,
        checks_pending: row.get(24)?,
        checks_skip: row.get(25)?,
        unavailable: row.get(26)?,
        situation: ledger.optional_json(row, 27)?,
        dismissal: ledger.optional_json(row, 38)?,
        last_message: row.get(39)?,
        is_from_outsider: row.get(40)?,
        fingerprint: row.get(28)?,
        read_at: maybe_time(row, 29)?,
        detail_at: maybe_time(row, 30)?,
        changed_at: maybe_time(row, 31)?,
        hot_until: time(row, 32)?,
        due_at: maybe_time(row, 33)?,
        read_failure: ledger.optional_json(row, 34)?,
        terminal_at: maybe_time(row, 35)?,
        refetch: row.get(36)?,
        judge_at: maybe_time(row, 37)?,
    })
}

impl Ledger {
    fn prs_where(&self, condition: &str, params: impl rusqlite::Params) -> Result<Vec<PrRow>> {
        let mut rows = self.all(&format!("SELECT {COLUMNS} FROM prs {condition}"), params, |row| pr_row(self, row))?;
        rows.sort_by_key(|row| row.id);
        Ok(rows)
    }

    pub(crate) fn pr(&self, id: PrId) -> Result<Option<PrRow>> {
        Ok(self.prs_where("WHERE id = ?", [id])?.pop())
    }

    pub(crate) fn find_pr(&self, pr: &PrRef) -> Result<Option<PrRow>> {
        let key = (pr.repo().host(), pr.repo().full_name(), pr.number());
        Ok(self.prs_where("WHERE host = ? AND repo = ? AND number = ?", key)?.pop())
    }

    pub(crate) fn all_prs(&self) -> Result<Vec<PrRow>> {
        self.prs_where("", [])
    }

    /// The open PRs, those whose watch has ended included.
    pub(crate) fn open_prs(&self) -> Result<Vec<PrRow>> {
        self.prs_where("WHERE state = 'open'", [])
    }

    /// The merged and closed PRs that ended last.
    pub(crate) fn latest_ended_prs(&self, limit: u32) -> Result<Vec<PrRow>> {
        let latest = "SELECT id FROM prs WHERE state IN ('merged', 'closed') ORDER BY terminal_at DESC LIMIT ?";
        self.prs_where(&format!("WHERE id IN ({latest})"), [limit])
    }

    /// The PRs that were seen to merge or close at `time` or later.
    pub(crate) fn prs_ended_since(&self, time: Timestamp) -> Result<Vec<PrRow>> {
        self.prs_where("WHERE state IN ('merged', 'closed') AND terminal_at >= ?", [time.millis()])
    }

    /// The PRs that are still read, and are due by `time`.
    pub(crate) fn prs_due_by(&self, time: Timestamp) -> Result<Vec<PrRow>> {
        self.prs_where("WHERE due_at <= ?", [time.millis()])
    }

    /// The open, readable PRs that changed after `since`, and are not due by `now`.
    pub(crate) fn prs_changed_lately(&self, since: Timestamp, now: Timestamp) -> Result<Vec<PrRow>> {
        let condition = "WHERE due_at > ? AND changed_at > ? AND +state = 'open' AND trouble IS NULL";
        self.prs_where(condition, (now.millis(), since.millis()))
    }

    /// The PRs that a session follows, in any state, so this reads its whole history.
    pub(crate) fn followed_prs(&self, session: &str) -> Result<Vec<PrRow>> {
        self.prs_where("JOIN links ON pr_id = id WHERE session_id = ? AND role = 'follows'", [session])
    }

    /// The open PRs that a session follows, those whose watch has ended included.
    pub(crate) fn followed_open_prs(&self, session: &str) -> Result<Vec<PrRow>> {
        // `prs` and `links` are both matched in their indexes, so no other PR's row is read.
        self.prs_where(
            "CROSS JOIN links INDEXED BY links_session ON session_id = ? AND pr_id = id
             WHERE state = 'open' AND role = 'follows'",
            [session],
        )
    }

    /// The PRs in `repo` whose branch is `head`.
    pub(crate) fn prs_from_branch(&self, repo: &Repo, head: &str) -> Result<Vec<PrRow>> {
        self.prs_where(
            "WHERE host = ? AND repo = ? AND head_ref = ? AND NOT from_fork",
            (repo.host(), repo.full_name(), head),
        )
    }

    pub(crate) fn prs_numbered(&self, number: u32) -> Result<Vec<PrRow>> {
        self.prs_where("WHERE number = ?", [number])
    }

    pub(crate) fn prs_with_head(&self, branch: &str) -> Result<Vec<PrRow>> {
        self.prs_where("WHERE head_ref = ?", [branch])
    }

    pub(crate) fn pr_count(&self) -> Result<u32> {
        Ok(self.one("SELECT count(*) FROM prs", [], |row| row.get(0))?.unwrap_or(0))
    }

    /// Whether a PR is still read that is open, or merged lately.
    pub(crate) fn has_watched_pr(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM prs WHERE due_at IS NOT NULL AND +state != 'closed'", [])
    }

    /// The merged PRs that are still read for a session.
    pub(crate) fn followed_merged_prs(&self, session: &str) -> Result<Vec<PrRow>> {
        let condition = "CROSS JOIN links ON pr_id = id AND session_id = ? WHERE due_at IS NOT NULL AND +state = 'merged' AND role = 'follows'";
        self.prs_where(condition, [session])
    }

    /// The merged PRs that are still read.
    pub(crate) fn watched_merged_prs(&self) -> Result<Vec<PrRow>> {
        self.prs_where("WHERE due_at IS NOT NULL AND +state = 'merged'", [])
    }

    /// How many of the PRs that are still read are hot, and how many are not.
    pub(crate) fn polled_counts(&self, now: Timestamp) -> Result<(usize, usize)> {
        let sql = "SELECT total(hot_until > ?), count(*) FROM prs WHERE due_at IS NOT NULL";
        let counts = self.one(sql, [now.millis()], |row| Ok((row.get::<_, f64>(0)?, row.get::<_, u32>(1)?)))?;
        Ok(counts.map_or((0, 0), |(hot, all)| (hot as usize, all as usize - hot as usize)))
    }

    /// The times at which PRs come due, earliest first.
    pub(crate) fn due_times(&self) -> Result<Vec<Timestamp>> {
        self.all("SELECT DISTINCT due_at FROM prs WHERE due_at IS NOT NULL ORDER BY due_at", [], |row| time(row, 0))
    }

    /// Adds a PR if it is new, and has it read in full at once. A watch that had ended starts again.
    pub(crate) fn add_pr(&self, pr: &PrRef, dir: Option<&str>, now: Timestamp) -> Result<PrId> {
        let id = self.one(
            "INSERT INTO prs (host, repo, number, created_at, local_path, due_at, hot_until) VALUES (?1, ?2, ?3, ?4, ?5, ?4, ?6)
             ON CONFLICT DO UPDATE SET local_path = coalesce(?5, local_path), due_at = ?4, hot_until = max(hot_until, ?6),
               fingerprint = NULL, trouble = NULL, terminal_at = iif(state = 'open', NULL, terminal_at)
             RETURNING id",
            (pr.repo().host(), pr.repo().full_name(), pr.number(), now.millis(), dir, (now + JUST_AFTER).millis()),
            |row| row.get(0),
        )?;
        Ok(id.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    /// Has a PR read by `due_at` at the latest.
    pub(crate) fn bring_forward(&self, id: PrId, due_at: Timestamp) -> Result<()> {
        self.run("UPDATE prs SET due_at = ?2 WHERE id = ?1 AND due_at > ?2 AND trouble IS NULL", (id, due_at.millis()))
            .map(drop)
    }

    /// Makes a PR hot, because its session has just done something to it.
    pub(crate) fn mark_active(&self, id: PrId, due_at: Timestamp, now: Timestamp) -> Result<()> {
        self.run(
            "UPDATE prs SET hot_until = max(hot_until, ?), fingerprint = NULL WHERE id = ?",
            ((now + JUST_AFTER).millis(), id),
        )?;
        self.bring_forward(id, due_at)
    }

    /// Has the PRs that a login failed to read tried again at once.
    pub(crate) fn retry_failed_logins(&self, now: Timestamp) -> Result<()> {
        let has_failed = "iif(json_valid(trouble), trouble ->> 'cause', NULL) = 'login'";
        self.run(&format!("UPDATE prs SET due_at = ?1 WHERE due_at > ?1 AND {has_failed}"), [now.millis()]).map(drop)
    }

    pub(crate) fn postpone(&self, id: PrId, due_at: Timestamp) -> Result<()> {
        self.run("UPDATE prs SET due_at = ? WHERE id = ? AND due_at IS NOT NULL", (due_at.millis(), id)).map(drop)
    }

    pub(crate) fn set_schedule(&self, id: PrId, schedule: &Schedule) -> Result<()> {
        let Schedule { read_at, hot_until, due_at, terminal_at } = schedule;
        self.run(
            "UPDATE prs SET read_at = ?, hot_until = ?, due_at = ?, terminal_at = ?, trouble = NULL WHERE id = ?",
            (
                read_at.millis(),
                hot_until.millis(),
                due_at.map(Timestamp::millis),
                terminal_at.map(Timestamp::millis),
                id,
            ),
        )
        .map(drop)
    }

    /// Records a failed fetch. With no `retry_at`, the watch ends.
    pub(crate) fn set_read_failure(
        &self,
        id: PrId,
        read_failure: &ReadFailure,
        retry_at: Option<Timestamp>,
    ) -> Result<()> {
        self.run(
            "UPDATE prs SET trouble = ?1, due_at = ?2, terminal_at = coalesce(terminal_at, iif(?2 IS NULL, ?3, NULL)) WHERE id = ?4",
            (Json(read_failure), retry_at.map(Timestamp::millis), read_failure.last_at.millis(), id),
        )
        .map(drop)
    }

    pub(crate) fn set_detail(
        &self,
        id: PrId,
        fingerprint: Option<&str>,
        refetch: bool,
        at: Timestamp,
        changed_at: Timestamp,
    ) -> Result<()> {
        let values = (fingerprint, refetch, at.millis(), changed_at.millis(), id);
        self.run("UPDATE prs SET fingerprint = ?, reread = ?, detail_at = ?, changed_at = ? WHERE id = ?", values)
            .map(drop)
    }

    /// Replaces a PR's fingerprint, which must not be null, since that asks for a full read.
    pub(crate) fn set_fingerprint(&self, id: PrId, fingerprint: &str) -> Result<()> {
        self.run("UPDATE prs SET fingerprint = ? WHERE id = ? AND fingerprint IS NOT NULL", (fingerprint, id)).map(drop)
    }

    /// Notes that checks have passed which its snapshot still shows as running.
    pub(crate) fn set_progress(&self, id: PrId, tally: Tally, now: Timestamp) -> Result<()> {
        self.run(
            "UPDATE prs SET checks_pass = ?, checks_pending = ?, checks_skip = ?, changed_at = ? WHERE id = ?",
            (tally.pass as i64, tally.pending as i64, tally.skip as i64, now.millis(), id),
        )
        .map(drop)
    }

    /// Has a PR's failures judged again at `judge_at`, which is when it is next read at the latest.
    pub(crate) fn set_deadline(&self, id: PrId, judge_at: Option<Timestamp>) -> Result<()> {
        self.run(
            "UPDATE prs SET judge_at = ?2 WHERE id = ?1 AND judge_at IS NOT ?2",
            (id, judge_at.map(Timestamp::millis)),
        )?;
        judge_at.map_or(Ok(()), |judge_at| self.bring_forward(id, judge_at))
    }

    pub(crate) fn set_stack(&self, id: PrId, stack: &str, position: usize) -> Result<()> {
        self.run("UPDATE prs SET stack_id = ?, stack_pos = ? WHERE id = ?", (stack, position as i64, id)).map(drop)
    }

    /// Sets one PR's pause, or every PR's with no `id`.
    pub(crate) fn set_paused(&self, id: Option<PrId>, until: Option<Timestamp>) -> Result<()> {
        let which = if id.is_some() { "id = ?2" } else { "?2 IS NULL" };
        let sql = format!("UPDATE prs SET paused_until = ?1 WHERE {which} AND paused_until IS NOT ?1");
        self.run(&sql, (until.map(Timestamp::millis), id)).map(drop)
    }

    pub(crate) fn delete_pr(&self, id: PrId) -> Result<()> {
        self.run("DELETE FROM prs WHERE id = ?", [id]).map(drop)
    }

    /// Makes one PR of two rows that turned out to be the same, as after a rename.
    pub(crate) fn merge_prs(&self, from: PrId, into: PrId) -> Result<()> {
        // A session that follows both rows keeps only its link to `into`, and so only the events queued for that row.
        let twice = "SELECT session_id FROM links WHERE pr_id = ?2";
        self.run(
            &format!("DELETE FROM events WHERE pr_id = ?1 AND status = 'queued' AND session_id IN ({twice})"),
            (from, into),
        )?;
        self.run("UPDATE OR IGNORE links SET pr_id = ?2 WHERE pr_id = ?1", (from, into))?;
        self.run("UPDATE events SET pr_id = ?2 WHERE pr_id = ?1", (from, into))?;
        self.run("UPDATE prs SET kept = 1 WHERE id = ?2 AND (SELECT kept FROM prs WHERE id = ?1)", (from, into))?;
        self.run("UPDATE OR IGNORE deferrals SET pr_id = ?2 WHERE pr_id = ?1", (from, into))?;
        self.run("UPDATE deferrals SET until_id = ?2 WHERE until_id = ?1", (from, into))?;
        self.merge_pane_work(from, into)?;
        self.move_waits(from, into)?;
        self.delete_pr(from)
    }

    pub(crate) fn snapshot(&self, id: PrId) -> Result<Option<Snapshot>> {
        self.one("SELECT snapshot FROM snapshots WHERE pr_id = ?", [id], |row| json(row, 0))
    }

    /// Stores a snapshot, and the columns that are copied from it.
    pub(crate) fn store_snapshot(&self, id: PrId, snapshot: &Snapshot) -> Result<()> {
        let (pull, tally) = (&snapshot.pull, snapshot.checks.tally());
        let unavailable: Vec<&str> = snapshot.unavailable.iter().map(|part| part.label()).collect();
        self.run("INSERT OR REPLACE INTO snapshots VALUES (?, ?)", (id, Json(snapshot)))?;
        self.run(
            "UPDATE prs SET repo = ?, node_id = ?, state = ?, is_draft = ?, title = ?, body = ?, head_ref = ?, head_sha = ?,
               from_fork = ?, base_ref = ?, default_branch = ?, mergeable = ?, review_state = ?, checks_rollup = ?, checks_pass = ?,
               checks_fail = ?, checks_pending = ?, checks_skip = ?, unread = ?, auto_merge = ?, sharing = ?,
               from_outsider = ? WHERE id = ?",
            params![
                snapshot.pr.repo().full_name(), pull.node_id, pull.state.name(), pull.draft, pull.title.as_str(), pull.body.as_deref(),
                pull.head_ref.as_str(), pull.head_sha, pull.from_fork, pull.base_ref.as_str(), pull.default_branch.as_deref(),
                snapshot.mergeable(), snapshot.review_state(), snapshot.rollup(), tally.pass as i64, tally.fail as i64,
                tally.pending as i64, tally.skip as i64, (!unavailable.is_empty()).then(|| unavailable.join(", ")),
                snapshot.auto_merge.is_on && pull.state == State::Open, Outline::of(snapshot).map(Json),
                snapshot.is_from_outsider, id,
            ],
        )
        .map(drop)
    }
}
