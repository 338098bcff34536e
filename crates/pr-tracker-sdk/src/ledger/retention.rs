//! Forgetting what is over.

use pr_tracker_core::lookup::LIFETIME;
use pr_tracker_core::settings::Settings;
use pr_tracker_core::time::{Timestamp, days};

use super::Ledger;
use crate::error::Result;

impl Ledger {
    /// Call this under the write lock.
    pub(crate) fn forget_the_past(&self, settings: &Settings, now: Timestamp) -> Result<()> {
        let cutoff = now - days(settings.retention.terminal_ttl_days);
        self.forget_closed_panes()?;
        for session in self.sessions()? {
            let Some(dead_since) = session.signs().dead_since(now) else { continue };
            if dead_since <= cutoff {
                self.run(
                    "DELETE FROM prs WHERE state = 'open' AND id IN (SELECT pr_id FROM links WHERE session_id = ?1)
                       AND NOT EXISTS (SELECT 1 FROM links WHERE pr_id = prs.id AND session_id != ?1)
                       AND id NOT IN (SELECT pr_id FROM pane_prs)",
                    [&session.id],
                )?;
                self.leave_to_panes(&session.id, None)?;
                self.run("DELETE FROM sessions WHERE id = ?", [&session.id])?;
                self.tidy_marker(&session.id);
                self.state.remove_bell(&session.id);
            }
        }
        self.forget_old_feedback(settings, now)?;
        self.forget_dead_servers()?;
        let (a_day_ago, a_month_ago) = (now - days(1), now - days(30));
        for (sql, before) in [
            ("DELETE FROM prs WHERE terminal_at <= ?", cutoff),
            (
                "DELETE FROM prs WHERE due_at IS NOT NULL AND created_at <= ? AND id NOT IN (SELECT pr_id FROM links UNION SELECT pr_id FROM pane_prs)",
                cutoff,
            ),
            ("DELETE FROM events WHERE settled_at <= ?", cutoff.min(a_day_ago)),
            ("DELETE FROM lookups WHERE created_at <= ?", now - LIFETIME),
            ("DELETE FROM tasks WHERE created_at <= ?", a_day_ago),
            ("DELETE FROM calls WHERE created_at <= ?", a_day_ago),
            ("DELETE FROM posts WHERE created_at <= ?", now - days(7)),
            ("DELETE FROM alerts WHERE seen_at <= ?", a_month_ago),
            ("DELETE FROM untracked WHERE created_at <= ?", now - days(365)),
        ] {
            self.run(sql, [before.millis()])?;
        }
        Ok(())
    }
}
