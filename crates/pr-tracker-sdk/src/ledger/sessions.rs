//! Sessions and their waiters.

use pr_tracker_core::agent::auto_resume::is_starting;
use pr_tracker_core::agent::session::{Copies, Liveness, Process};
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::reference::PrRef;
use pr_tracker_core::settings::Settings;
use rusqlite::Row;

use super::{Json, Ledger, from_json, json, maybe_time, time};
use crate::error::Result;
use crate::os::process;

/// A row of `sessions`.
#[derive(Debug, Clone)]
pub(crate) struct SessionRow {
    pub(crate) id: String,
    pub(crate) agent: String,
    pub(crate) cwd: Option<String>,
    pub(crate) active_at: Timestamp,
    pub(crate) ended_at: Option<Timestamp>,
    /// Its folder when a turn last began or ended, or at its end.
    pub(crate) last_folder: Option<String>,
    pub(crate) cleared: bool,
    pub(crate) mid_turn: bool,
    pub(crate) turn_ended_at: Timestamp,
    pub(crate) agent_process: Option<Process>,
    /// Another process that has opened the session while the first ran.
    pub(crate) second_process: Option<Process>,
    pub(crate) waiter: Option<Process>,
    pub(crate) waiter_token: Option<i64>,
    pub(crate) line_sent_at: Option<Timestamp>,
    pub(crate) woke_at: Option<Timestamp>,
    pub(crate) rearmed: bool,
    pub(crate) dropped: i64,
    pub(crate) briefed: bool,
    pub(crate) needs_list: bool,
    pub(crate) resumed_at: Option<Timestamp>,
    /// Only an MCP server has shown that the session exists, so it ends when that server does.
    pub(crate) hookless: bool,
    pub(crate) servers: Vec<Process>,
}

impl SessionRow {
    /// Checks which of the session's processes still run.
    pub(crate) fn liveness(&self) -> Liveness {
        let is_over = self.ended_at.is_some();
        let has_server = !is_over && self.servers.iter().any(process::is_running);
        let lost_agent = || self.agent_process.is_some() && self.copies().0.is_empty();
        Liveness {
            has_server,
            ended_at: self.ended_at,
            agent_is_gone: !is_over && if self.hookless { !has_server } else { lost_agent() },
            has_waiter: !is_over && self.waiter.as_ref().is_some_and(process::is_running),
            active_at: self.active_at,
        }
    }

    /// Whether it has just been resumed, and its agent is still starting.
    pub(crate) fn is_resuming(&self, now: Timestamp) -> bool {
        is_starting(self.resumed_at, self.active_at, now)
    }

    fn copies(&self) -> Copies {
        let known = self.agent_process.iter().chain(&self.second_process).filter(|_| self.ended_at.is_none());
        Copies(known.filter(|copy| process::is_running(copy)).cloned().collect())
    }
}

/// The session that is calling.
#[derive(Debug, Clone)]
pub(crate) struct Caller {
    pub(crate) id: String,
    /// The agent to record for a new session. A known session keeps its own.
    pub(crate) agent: String,
    pub(crate) cwd: Option<String>,
    pub(crate) agent_process: Option<Process>,
}

const SELECT: &str =
    "SELECT id, agent, cwd, active_at, ended_at, cleared, mid_turn, host, waiter, waiter_token, line_sent_at,
    woke_at, rearmed, dropped, hookless, turn_ended_at, second_host, last_folder, briefed, needs_list, resumed_at,
    (SELECT json_group_array(CAST(process AS TEXT)) FROM servers WHERE session_id = sessions.id) AS servers FROM sessions";

fn session_row(ledger: &Ledger, row: &Row<'_>) -> rusqlite::Result<SessionRow> {
    let server = |text: String| ledger.skipped.or_none(from_json(&text)).transpose();
    let servers = json::<Vec<String>>(row, "servers")?.into_iter().filter_map(server).collect::<Result<_, _>>()?;
    Ok(SessionRow {
        id: row.get(0)?,
        agent: row.get(1)?,
        cwd: row.get(2)?,
        active_at: time(row, 3)?,
        ended_at: maybe_time(row, 4)?,
        cleared: row.get(5)?,
        mid_turn: row.get(6)?,
        turn_ended_at: time(row, "turn_ended_at")?,
        agent_process: ledger.optional_json(row, 7)?,
        second_process: ledger.optional_json(row, 16)?,
        briefed: row.get("briefed")?,
        needs_list: row.get("needs_list")?,
        resumed_at: maybe_time(row, "resumed_at")?,
        last_folder: row.get("last_folder")?,
        waiter: ledger.optional_json(row, 8)?,
        waiter_token: row.get(9)?,
        line_sent_at: maybe_time(row, 10)?,
        woke_at: maybe_time(row, 11)?,
        rearmed: row.get(12)?,
        dropped: row.get(13)?,
        hookless: row.get("hookless")?,
        servers,
    })
}

impl Ledger {
    pub(crate) fn session(&self, id: &str) -> Result<Option<SessionRow>> {
        self.one(&format!("{SELECT} WHERE id = ?"), [id], |row| session_row(self, row))
    }

    /// Every session, the most recently active first.
    pub(crate) fn sessions(&self) -> Result<Vec<SessionRow>> {
        self.all(&format!("{SELECT} ORDER BY active_at DESC"), [], |row| session_row(self, row))
    }

    /// Adds a session, or notes that it is live. Its folder stays the one it began in, which is where it resumes.
    pub(crate) fn touch_session(&self, caller: &Caller, now: Timestamp) -> Result<()> {
        self.state.expect_calls(&caller.id);
        let copies = caller.agent_process.as_ref().map(|ours| self.copies(&caller.id).map(|known| known.with(ours)));
        let copies = copies.transpose()?;
        self.run(
            "INSERT INTO sessions (id, agent, cwd, first_seen_at, active_at) VALUES (?1, ?2, ?3, ?4, ?4)
             ON CONFLICT DO UPDATE SET active_at = ?4, ended_at = NULL, cleared = 0, hookless = 0,
               cwd = iif(hookless, coalesce(?3, cwd), coalesce(cwd, ?3)),
               host = iif(ended_at IS NULL, host, NULL)",
            (&caller.id, &caller.agent, &caller.cwd, now.millis()),
        )?;
        copies.map_or(Ok(()), |copies| self.set_copies(&caller.id, &copies))
    }

    /// The running processes that have the session open.
    pub(crate) fn copies(&self, id: &str) -> Result<Copies> {
        Ok(self.session(id)?.map(|row| row.copies()).unwrap_or_default())
    }

    pub(crate) fn set_copies(&self, id: &str, copies: &Copies) -> Result<()> {
        let (first, second) = (copies.0.first().map(Json), copies.0.get(1).map(Json));
        self.run("UPDATE sessions SET host = ?, second_host = ? WHERE id = ?", (first, second, id)).map(drop)
    }

    /// A resumed session runs in a new process, even if its hook cannot see which.
    pub(crate) fn forget_dead_copies(&self, id: &str) -> Result<()> {
        self.set_copies(id, &self.copies(id)?)
    }

    pub(crate) fn set_last_folder(&self, id: &str, folder: Option<&str>) -> Result<()> {
        self.run("UPDATE sessions SET last_folder = coalesce(?, last_folder) WHERE id = ?", (folder, id)).map(drop)
    }

    /// When the session last made a tool call, or was given a prompt or events.
    pub(crate) fn called_at(&self, id: &str) -> Timestamp {
        self.state.called_at(id).unwrap_or_default()
    }

    pub(crate) fn end_session(&self, id: &str, cleared: bool, now: Timestamp) -> Result<()> {
        self.run(
            "UPDATE sessions SET ended_at = coalesce(ended_at, ?), cleared = ?, mid_turn = 0, waiter = NULL, waiter_token = NULL
             WHERE id = ?",
            (now.millis(), cleared, id),
        )?;
        self.state.signal(id);
        Ok(())
    }

    /// Notes a prompt. It ends an idle session's waiter that sends a line, since the turn's own hooks now deliver.
    pub(crate) fn begin_turn(&self, id: &str, by_user: bool) -> Result<()> {
        self.run(
            "UPDATE sessions SET mid_turn = 1, line_sent_at = NULL, rearmed = rearmed AND NOT ?,
               waiter = iif(waiter_queues, NULL, waiter), waiter_token = iif(waiter_queues, NULL, waiter_token) WHERE id = ?",
            (by_user, id),
        )?;
        if by_user {
            self.run("UPDATE links SET wakes_feedback = 0, wakes_other = 0 WHERE session_id = ? AND wakes_feedback + wakes_other", [id])?;
        }
        self.state.signal(id);
        Ok(())
    }

    pub(crate) fn end_turn(&self, id: &str, now: Timestamp) -> Result<()> {
        self.state.forget_calls(id);
        self.run("UPDATE sessions SET mid_turn = 0, turn_ended_at = ? WHERE id = ?", (now.millis(), id))?;
        self.state.signal(id);
        Ok(())
    }

    /// Makes `token` the session's one waiter. An earlier one sees that and exits.
    pub(crate) fn set_waiter(
        &self,
        id: &str,
        waiter: Option<&Process>,
        token: i64,
        ends_at_prompt: bool,
    ) -> Result<()> {
        self.run(
            "UPDATE sessions SET waiter = ?, waiter_token = ?, waiter_queues = ? WHERE id = ?",
            (waiter.map(Json), token, ends_at_prompt, id),
        )?;
        self.state.signal(id);
        Ok(())
    }

    pub(crate) fn clear_waiter(&self, id: &str, token: i64, now: Timestamp) -> Result<()> {
        let sql =
            "UPDATE sessions SET waiter = NULL, waiter_token = NULL, active_at = ? WHERE id = ? AND waiter_token = ?";
        self.run(sql, (now.millis(), id, token)).map(drop)
    }

    pub(crate) fn set_line_sent(&self, id: &str, at: Option<Timestamp>) -> Result<()> {
        self.run("UPDATE sessions SET line_sent_at = ? WHERE id = ?", (at.map(Timestamp::millis), id)).map(drop)
    }

    pub(crate) fn set_needs_list(&self, id: &str) -> Result<()> {
        self.run("UPDATE sessions SET needs_list = 1 WHERE id = ?", [id]).map(drop)
    }

    /// Has the session's next hook open the ledger, if a briefing may be due. Call this under the write lock.
    pub(crate) fn announce_briefing(&self, id: &str, settings: &Settings) -> Result<()> {
        let sql = "SELECT 1 FROM sessions WHERE id = ?1 AND (needs_list OR NOT briefed)
                   AND EXISTS (SELECT 1 FROM links WHERE session_id = ?1 AND role = 'follows')";
        if settings.notify.briefing && self.exists(sql, [id])? { self.state.mark(id) } else { Ok(()) }
    }

    /// Returns false if another hook has given the briefing first.
    pub(crate) fn note_briefed(&self, id: &str) -> Result<bool> {
        let sql = "UPDATE sessions SET briefed = 1, needs_list = 0 WHERE id = ? AND (needs_list OR NOT briefed)";
        Ok(self.run(sql, [id])? > 0)
    }

    /// Each automatic resume that still counts, as its PR's URL and its time.
    pub(crate) fn resumes(&self) -> Result<Vec<(String, Timestamp)>> {
        self.all("SELECT url, created_at FROM resumes", [], |row| Ok((row.get(0)?, time(row, 1)?)))
    }

    pub(crate) fn note_resume(&self, id: &str, pr: &PrRef, now: Timestamp) -> Result<()> {
        self.run("INSERT INTO resumes VALUES (?, ?)", (pr.url(), now.millis()))?;
        self.run("UPDATE sessions SET resumed_at = ? WHERE id = ?", (now.millis(), id)).map(drop)
    }

    /// Notes when a fork began to await the end of the session that it replaces, or with `None` that it no longer does.
    pub(crate) fn set_forked(&self, id: &str, at: Option<Timestamp>) -> Result<()> {
        let sql = "UPDATE sessions SET forked_at = iif(?1 IS NULL, NULL, coalesce(forked_at, ?1)) WHERE id = ?2";
        self.run(sql, (at.map(Timestamp::millis), id)).map(drop)
    }

    /// The live forks that have begun since then and have taken nothing over, the latest first.
    pub(crate) fn forks_since(&self, since: Timestamp) -> Result<Vec<SessionRow>> {
        let sql = format!("{SELECT} WHERE forked_at > ? AND ended_at IS NULL ORDER BY forked_at DESC");
        self.all(&sql, [since.millis()], |row| session_row(self, row))
    }

    pub(crate) fn set_rearmed(&self, id: &str) -> Result<()> {
        self.run("UPDATE sessions SET rearmed = 1 WHERE id = ?", [id]).map(drop)
    }
}
