//! The MCP servers that run, and the sessions that they serve.

use pr_tracker_core::agent::session::Process;
use pr_tracker_core::base::time::Timestamp;

use super::{Caller, Json, Ledger, PrId, json};
use crate::error::Result;
use crate::os::process;

/// A running MCP server.
#[derive(Debug, Clone)]
pub(crate) struct Server {
    pub(crate) token: i64,
    pub(crate) process: Process,
    /// The Claude Code that started it.
    pub(crate) agent_process: Option<Process>,
}

impl Ledger {
    /// Adds a session that only an MCP server has seen, or notes that one is live. What a hook recorded about it is
    /// kept.
    pub(crate) fn touch_served_session(&self, caller: &Caller, now: Timestamp) -> Result<()> {
        self.run(
            "INSERT INTO sessions (id, agent, cwd, first_seen_at, active_at, hookless) VALUES (?1, ?2, ?3, ?4, ?4, 1)
             ON CONFLICT DO UPDATE SET active_at = ?4, ended_at = NULL, cleared = 0,
               cwd = iif(hookless, ?3, coalesce(cwd, ?3))",
            (&caller.id, &caller.agent, &caller.cwd, now.millis()),
        )
        .map(drop)
    }

    /// Returns whether the server is new to the session.
    pub(crate) fn add_server(&self, server: &Server, session: &str) -> Result<bool> {
        let row = (session, server.token, Json(&server.process), server.agent_process.as_ref().map(Json));
        Ok(self.run("INSERT OR IGNORE INTO servers VALUES (?, ?, ?, ?)", row)? > 0)
    }

    /// The sessions that a server serves.
    pub(crate) fn served_by(&self, token: i64) -> Result<Vec<String>> {
        self.all("SELECT session_id FROM servers WHERE token = ?", [token], |row| row.get(0))
    }

    /// The servers of a session that was `cleared`, and those of an agent's process.
    pub(crate) fn servers_of(&self, cleared: Option<&str>, agent_process: Option<&Process>) -> Result<Vec<i64>> {
        let sql = "SELECT DISTINCT token FROM servers JOIN sessions ON id = session_id
                   WHERE session_id = ?1 OR servers.host = ?2 OR sessions.host = ?2";
        self.all(sql, (cleared, agent_process.map(Json)), |row| row.get(0))
    }

    pub(crate) fn move_server(&self, token: i64, session: &str) -> Result<()> {
        self.run("UPDATE OR REPLACE servers SET session_id = ? WHERE token = ?", (session, token)).map(drop)
    }

    /// Forgets a server. Its sessions count as last active now.
    pub(crate) fn remove_server(&self, token: i64, now: Timestamp) -> Result<()> {
        self.keep_served_sessions(token, now)?;
        self.run("DELETE FROM servers WHERE token = ?", [token]).map(drop)
    }

    /// Marks a server's sessions active. A server does so now and then, because one that is killed cannot say when it ended.
    pub(crate) fn keep_served_sessions(&self, token: i64, now: Timestamp) -> Result<()> {
        let sql = "UPDATE sessions SET active_at = ?
                   WHERE hookless AND id IN (SELECT session_id FROM servers WHERE token = ?)";
        self.run(sql, (now.millis(), token)).map(drop)
    }

    pub(super) fn forget_dead_servers(&self) -> Result<()> {
        let servers: Vec<(i64, Process)> =
            self.all("SELECT DISTINCT token, process FROM servers", [], |row| Ok((row.get(0)?, json(row, 1)?)))?;
        for (token, _) in servers.iter().filter(|(_, process)| !process::is_running(process)) {
            self.run("DELETE FROM servers WHERE token = ?", [token])?;
        }
        Ok(())
    }

    pub(crate) fn mark_subscribed(&self, pr: PrId, session: &str) -> Result<()> {
        let sql = "UPDATE links SET source = 'subscribe'
                   WHERE pr_id = ? AND session_id = ? AND source IN ('adopt', 'discovery')";
        self.run(sql, (pr, session)).map(drop)
    }

    /// Gives a session an anonymous session's PR, with its pending events. If that one asked for the PR, it keeps it too.
    pub(crate) fn inherit_from_anonymous(&self, pr: PrId, anonymous_session: &str, to: &str) -> Result<()> {
        let Some(link) = self.saved_link(pr, anonymous_session)?.filter(|link| link.source != "discovery") else {
            return self.hand_over(pr, anonymous_session, to);
        };
        self.restore_link(pr, to, &link)?;
        self.copy_queued(pr, anonymous_session, to)
    }
}
