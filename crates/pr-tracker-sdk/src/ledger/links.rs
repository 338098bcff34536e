//! Which session follows which PR.

use pr_tracker_core::agent::mcp::ANONYMOUS_PREFIX;
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::delivery::wake::WakeCount;
use pr_tracker_core::diff::{Follower, Start};
use pr_tracker_core::reference::PrRef;
use rusqlite::Row;

use super::{Json, Ledger, PrId, time};
use crate::error::Result;

/// A session that follows a PR.
#[derive(Debug, Clone)]
pub(crate) struct Link {
    pub(crate) session: String,
    pub(crate) follower: Follower,
    /// It follows the PR only because it pushed to its branch.
    pub(crate) only_pushed: bool,
}

const SELECT: &str = "SELECT session_id, follower, max(links.created_at, coalesce(detail_at, 0)), source = 'push'
    FROM links JOIN prs ON prs.id = pr_id WHERE pr_id = ? AND role = 'follows'";

/// A follower that cannot be decoded starts again from the PR's last full fetch. Skipping it would silence the PR.
fn link(ledger: &Ledger, row: &Row<'_>) -> rusqlite::Result<Link> {
    let follower = match ledger.optional_json(row, 1)? {
        Some(follower) => follower,
        None => Follower::new(Start::Unseen, time(row, 2)?),
    };
    Ok(Link { session: row.get(0)?, follower, only_pushed: row.get(3)? })
}

impl Ledger {
    /// A PR's followers, the latest first.
    pub(crate) fn links(&self, pr: PrId) -> Result<Vec<Link>> {
        self.all(&format!("{SELECT} ORDER BY turn DESC"), [pr], |row| link(self, row))
    }

    /// A PR's followers, the latest first, with how often it has woken each.
    pub(crate) fn followers(&self, pr: PrId) -> Result<Vec<(String, WakeCount)>> {
        let sql = "SELECT session_id, wakes_feedback, wakes_other FROM links WHERE pr_id = ? AND role = 'follows' ORDER BY turn DESC";
        self.all(sql, [pr], |row| Ok((row.get(0)?, WakeCount { feedback: row.get(1)?, other: row.get(2)? })))
    }

    /// Whether a wake for this commit and attempt has been counted against the session's limit.
    pub(crate) fn is_round_counted(&self, pr: PrId, session: &str, round: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM links WHERE pr_id = ? AND session_id = ? AND woken_round = ? AND wakes_other > 0";
        self.exists(sql, (pr, session, round))
    }

    /// Whether the PR has yet to be read for the session. It decodes no follower, since every PR may be asked about.
    pub(crate) fn is_new_follower(&self, pr: PrId, session: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM links WHERE pr_id = ? AND session_id = ? AND iif(json_valid(follower), follower ->> 'primed', NULL) IS NULL";
        self.exists(sql, (pr, session))
    }

    pub(crate) fn follower(&self, pr: PrId, session: &str) -> Result<Option<Follower>> {
        self.one(&format!("{SELECT} AND session_id = ?"), (pr, session), |row| Ok(link(self, row)?.follower))
    }

    /// Makes the session the PR's latest follower. One that already follows keeps what it has been told.
    pub(crate) fn follow(
        &self,
        pr: PrId,
        session: &str,
        source: &str,
        follower: &Follower,
        now: Timestamp,
    ) -> Result<()> {
        self.run(
            "INSERT INTO links (pr_id, session_id, role, source, created_at, turn, follower)
             VALUES (?1, ?2, 'follows', ?3, ?4, max(?4, coalesce((SELECT max(turn) + 1 FROM links WHERE pr_id = ?1), 0)), ?5)
             ON CONFLICT DO UPDATE SET role = 'follows', turn = excluded.turn, follower = coalesce(follower, ?5),
               source = iif(source IN ('push', 'work'), ?3, source)",
            (pr, session, source, now.millis(), Json(follower)),
        )
        .map(drop)
    }

    pub(crate) fn save_follower(&self, pr: PrId, session: &str, follower: &Follower) -> Result<()> {
        self.run("UPDATE links SET follower = ? WHERE pr_id = ? AND session_id = ?", (Json(follower), pr, session))
            .map(drop)
    }

    pub(crate) fn update_follower(&self, pr: PrId, session: &str, change: impl FnOnce(&mut Follower)) -> Result<()> {
        let Some(mut follower) = self.follower(pr, session)? else { return Ok(()) };
        change(&mut follower);
        self.save_follower(pr, session, &follower)
    }

    /// Returns whether the session followed the PR.
    pub(crate) fn unfollow(&self, pr: PrId, session: &str, now: Timestamp) -> Result<bool> {
        self.run(
            "UPDATE events SET status = 'withdrawn', settled_at = ?, reason = 'the PR was untracked'
             WHERE pr_id = ? AND +session_id = ? AND status = 'queued'",
            (now.millis(), pr, session),
        )?;
        self.tidy_marker(session);
        self.state.signal(session);
        Ok(self.run("DELETE FROM links WHERE pr_id = ? AND session_id = ?", (pr, session))? > 0)
    }

    /// Moves a PR to another session, with what the first was told and its pending events.
    pub(crate) fn hand_over(&self, pr: PrId, from: &str, to: &str) -> Result<()> {
        self.run("DELETE FROM links WHERE pr_id = ? AND session_id = ?", (pr, to))?;
        self.run("UPDATE links SET session_id = ?3, wakes_feedback = 0, wakes_other = 0, woken_round = NULL WHERE pr_id = ?1 AND session_id = ?2", (pr, from, to))?;
        let sql = "UPDATE events SET session_id = ?3, lease = NULL, leased_until = NULL
                   WHERE pr_id = ?1 AND session_id = ?2 AND status = 'queued'";
        if self.run(sql, (pr, from, to))? > 0 {
            self.state.mark(to)?;
        }
        self.tidy_marker(from);
        self.set_needs_list(to)?;
        self.hand_over_posts(pr, from, to)
    }

    /// Credits the posts of `from` to `to`, or they would come back to `to` as feedback.
    fn hand_over_posts(&self, pr: PrId, from: &str, to: &str) -> Result<()> {
        self.run(
            "UPDATE posts SET sighting = json_set(sighting, '$.session', ?2)
             WHERE iif(json_valid(sighting), sighting ->> 'session', NULL) = ?1",
            (from, to),
        )?;
        let Some(mut snapshot) = self.snapshot(pr)? else { return Ok(()) };
        for poster in snapshot
            .comments
            .iter_mut()
            .filter_map(|comment| comment.posted_by.as_mut())
            .filter(|poster| *poster == from)
        {
            to.clone_into(poster);
        }
        self.run("UPDATE snapshots SET snapshot = ? WHERE pr_id = ?", (Json(snapshot), pr)).map(drop)
    }

    /// Moves all that one session follows or awaits to another.
    pub(crate) fn hand_over_all(&self, from: &str, to: &str) -> Result<()> {
        self.followed_prs(from)?.iter().try_for_each(|row| self.hand_over(row.id, from, to))?;
        for table in ["lookups", "tasks", "untracked"] {
            self.run(&format!("UPDATE OR IGNORE {table} SET session_id = ?2 WHERE session_id = ?1"), (from, to))?;
        }
        Ok(())
    }

    /// Whether the session has a PR that is open or still watched after its merge, or awaits one.
    pub(crate) fn has_work(&self, session: &str, now: Timestamp) -> Result<bool> {
        Ok(self.followed_open_prs(session)?.iter().any(|row| row.due_at.is_some())
            || !self.followed_merged_prs(session)?.is_empty()
            || self.lookups(now)?.iter().any(|pending| pending.session == session))
    }

    /// Keeps discovery from picking the PR up again.
    pub(crate) fn mark_untracked(&self, pr: &PrRef, session: Option<&str>, now: Timestamp) -> Result<()> {
        self.run("INSERT OR REPLACE INTO untracked VALUES (?, ?, ?)", (pr.url(), session.unwrap_or(""), now.millis()))
            .map(drop)
    }

    /// Whether the PR was untracked, and nobody has followed it since. A new session has a new id, so any session's
    /// `untrack` counts, but an anonymous session's only for itself.
    pub(crate) fn was_untracked(&self, pr: &PrRef, session: &str, has_followers: bool) -> Result<bool> {
        self.exists(
            "SELECT 1 FROM untracked WHERE url = ? AND (session_id = ? OR NOT ? AND instr(session_id, ?) != 1)",
            (pr.url(), session, has_followers, ANONYMOUS_PREFIX),
        )
    }
}
