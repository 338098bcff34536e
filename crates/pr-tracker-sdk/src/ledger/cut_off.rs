//! The waiters and MCP servers that ran when the ledger's format was upgraded, and can no longer read it.

use pr_tracker_core::agent::session::Process;
use pr_tracker_core::base::time::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Json, Ledger, json};
use crate::error::Result;
use crate::os::process;

/// The key in `meta` of the last upgrade's list of [`CutOff`].
const KEY: &str = "cut_off";

/// A process of the earlier version through which a session was listening.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct CutOff {
    pub(crate) session: String,
    pub(crate) process: Process,
    /// The process is a `hook wait`, which the session's next turn replaces. An MCP server, or a waiter inside the
    /// agent's own process, is replaced only by a restart.
    pub(crate) is_hook: bool,
    pub(crate) at: Timestamp,
}

impl Ledger {
    /// Stops counting the running waiters and MCP servers as listeners, and ends the waiters. Otherwise they would
    /// retry for days, while their sessions seemed to listen. Call this in the transaction that upgrades the format.
    pub(super) fn cut_off_listeners(&self, at: Timestamp) -> Result<()> {
        let mut cut_off = Vec::new();
        for row in self.sessions()? {
            if let Some((process, token)) = row.waiter.filter(process::is_running).zip(row.waiter_token) {
                self.clear_waiter(&row.id, token, at)?;
                // A waiter of any version exits once its signal file is gone.
                self.state.remove_signal_file(&row.id);
                let is_hook = process::has_arguments(process.pid, ["hook", "wait"]);
                cut_off.push(CutOff { session: row.id.clone(), process, is_hook, at });
            }
            for process in row.servers.into_iter().filter(process::is_running) {
                let sql = "DELETE FROM servers WHERE session_id = ? AND process = ?";
                self.run(sql, (&row.id, Json(&process)))?;
                self.run("UPDATE sessions SET active_at = ? WHERE id = ?", (at.millis(), &row.id))?;
                cut_off.push(CutOff { session: row.id.clone(), process, is_hook: false, at });
            }
        }
        match cut_off.is_empty() {
            true => self.run("DELETE FROM meta WHERE key = ?", [KEY]),
            false => self.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", (KEY, Json(&cut_off))),
        }
        .map(drop)
    }

    /// The listeners that the last upgrade cut off, whether or not they have been replaced since.
    pub(crate) fn cut_off(&self) -> Result<Vec<CutOff>> {
        Ok(self.one("SELECT value FROM meta WHERE key = ?", [KEY], |row| json(row, 0))?.unwrap_or_default())
    }
}
