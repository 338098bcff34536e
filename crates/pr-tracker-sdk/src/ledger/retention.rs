//! Forgetting what is over. It runs at every refresh, so it must not read what is kept.

use pr_tracker_core::base::time::{Timestamp, days};
use pr_tracker_core::polling::branch_lookup::LIFETIME;
use pr_tracker_core::pr::checks::HISTORY;
use pr_tracker_core::settings::Settings;

use super::Ledger;
use crate::error::Result;

/// The most PRs, and the most events, that go at once: a hook waits only so long for the lock.
const BATCH: u16 = 5000;
/// When the tables that have no index by age were last swept.
const SWEPT_AT: &str = "swept_at";

impl Ledger {
    /// Deletes what has outlived its retention. Call this under the write lock.
    pub(crate) fn prune(&self, settings: &Settings, now: Timestamp) -> Result<()> {
        let cutoff = now - days(settings.retention.terminal_ttl_days);
        self.forget_closed_panes()?;
        // A session takes its links and events with it, so it waits until its PRs have gone.
        if self.forget_ended_prs(cutoff)? < BATCH.into() {
            self.forget_dead_sessions(cutoff, now)?;
        }
        self.forget_old_feedback(settings, now)?;
        self.forget_dead_servers()?;
        let a_day_ago = now - days(1);
        self.forget_finished_events(cutoff.min(a_day_ago), now)?;
        self.forget_changes(cutoff.min(a_day_ago), now, BATCH)?;
        self.end_lapsed_waits(now)?;
        for (sql, before) in [
            (
                "DELETE FROM prs WHERE due_at IS NOT NULL AND created_at <= ? AND NOT kept
                   AND NOT EXISTS (SELECT 1 FROM links WHERE pr_id = prs.id)
                   AND NOT EXISTS (SELECT 1 FROM deferrals WHERE until_id = prs.id)
                   AND NOT EXISTS (SELECT 1 FROM pane_prs WHERE pr_id = prs.id)",
                cutoff,
            ),
            ("DELETE FROM lookups WHERE created_at <= ?", now - LIFETIME),
            ("DELETE FROM tasks WHERE created_at <= ?", a_day_ago),
            ("DELETE FROM resumes WHERE created_at <= ?", a_day_ago),
            ("DELETE FROM calls WHERE created_at <= ?", a_day_ago),
            ("DELETE FROM posts WHERE created_at <= ?", now - days(7)),
        ] {
            self.run(sql, [before.millis()])?;
        }
        if self.time(SWEPT_AT)?.is_none_or(|at| at <= a_day_ago || at > now) {
            self.run("DELETE FROM alerts WHERE seen_at <= ?", [(now - days(30)).millis()])?;
            self.run("DELETE FROM untracked WHERE created_at <= ?", [(now - days(365)).millis()])?;
            self.run("DELETE FROM causes WHERE failed_at <= ?", [(now - HISTORY).millis()])?;
            self.run("DELETE FROM base_logs WHERE created_at <= ?", [(now - days(7)).millis()])?;
            self.set_time(SWEPT_AT, now)?;
        }
        Ok(())
    }

    /// Returns how many PRs were deleted.
    fn forget_ended_prs(&self, cutoff: Timestamp) -> Result<usize> {
        // Naming every state lets the index be used.
        let sql = "DELETE FROM prs WHERE id IN
                     (SELECT id FROM prs WHERE state IN ('open', 'merged', 'closed') AND terminal_at <= ? LIMIT ?)";
        self.run(sql, (cutoff.millis(), BATCH))
    }

    fn forget_dead_sessions(&self, cutoff: Timestamp, now: Timestamp) -> Result<()> {
        for session in self.sessions()? {
            if session.liveness().dead_since(now).is_some_and(|dead_since| dead_since <= cutoff) {
                self.run(
                    "DELETE FROM prs WHERE +state = 'open' AND NOT kept AND id IN (SELECT pr_id FROM links WHERE session_id = ?1)
                       AND NOT EXISTS (SELECT 1 FROM links WHERE pr_id = prs.id AND session_id != ?1)
                       AND id NOT IN (SELECT pr_id FROM pane_prs)",
                    [&session.id],
                )?;
                self.leave_to_panes(&session.id, None)?;
                self.run("DELETE FROM sessions WHERE id = ?", [&session.id])?;
                self.tidy_marker(&session.id);
                self.state.remove_session_files(&session.id);
            }
        }
        Ok(())
    }

    /// Ids rise with time, so the search stops at the first event that was raised after the cutoff.
    /// One from the future, left by a wrong clock, does not stop it.
    fn forget_finished_events(&self, cutoff: Timestamp, now: Timestamp) -> Result<()> {
        let sql = "SELECT id FROM events WHERE created_at > ? AND created_at <= ? ORDER BY id LIMIT 1";
        let first_kept = self.one(sql, (cutoff.millis(), now.millis()), |row| row.get(0))?.unwrap_or(i64::MAX);
        let sql = "DELETE FROM events WHERE id IN (SELECT id FROM events WHERE id < ? AND settled_at <= ? LIMIT ?)";
        self.run(sql, (first_kept, cutoff.millis(), BATCH)).map(drop)
    }
}
