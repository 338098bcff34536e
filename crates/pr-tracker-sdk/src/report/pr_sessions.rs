//! The sessions that have a PR's context.

use std::collections::{BTreeMap, BTreeSet};

use pr_tracker_core::agent::location::{Multiplexer, Pane};
use pr_tracker_core::agent::mcp::is_anonymous;
use pr_tracker_core::agent::table::resume_command;
use pr_tracker_core::base::time::Timestamp;
use serde::Serialize;

use super::session_names::name_sessions;
use crate::Tracker;
use crate::error::Result;
use crate::ledger::{Ledger, PrId, PrRow, SessionRow};
use crate::os::process;

/// What a session has to do with a PR.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// It gets the PR's events.
    Follows,
    /// It has worked on the PR, and gets no events.
    WorkedOn,
}

/// An agent's session, and where to find it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SessionInfo {
    /// What a person knows it by: its tmux window, else its folder or branch. It can change, so use the id as a key.
    pub name: String,
    /// Its id; `None` for a pane that no hook reports.
    pub session_id: Option<String>,
    /// Its agent, such as `claude`.
    pub agent: Option<String>,
    /// The folder that it began in.
    pub cwd: Option<String>,
    /// The id of the pane that it is running in.
    pub pane: Option<String>,
    /// That pane's title, for a pane that no hook reports.
    pub pane_title: Option<String>,
    /// Whose pane that is.
    pub multiplexer: Option<Multiplexer>,
    /// The socket of that pane's server.
    pub socket: Option<String>,
    /// Its agent's process id, while that runs and where it is known.
    pub pid: Option<u32>,
    /// It has not ended.
    pub live: bool,
    /// News would reach it while it is idle.
    pub listening: bool,
    /// When it was last seen at work.
    pub active_at: i64,
    /// The command that resumes it in `cwd`, as a program and its arguments.
    pub resume: Option<Vec<String>>,
}

/// A session that has a PR's context.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Holder {
    /// Which session, and where it is.
    #[serde(flatten)]
    pub session: SessionInfo,
    /// What it has to do with the PR.
    pub role: Role,
}

/// These PRs' sessions: followers first, then the live ones, then the latest. So the first follower is the one to wake.
pub(crate) fn holders_of(tracker: &Tracker, ledger: &Ledger, rows: &[PrRow]) -> Result<BTreeMap<PrId, Vec<Holder>>> {
    let holdings = ledger.holdings(rows)?;
    let sessions = sessions_named(ledger, holdings.iter().map(|holding| &holding.session), tracker.now())?;
    let mut holders: BTreeMap<PrId, Vec<Holder>> = BTreeMap::new();
    for holding in holdings {
        let role = if holding.follows { Role::Follows } else { Role::WorkedOn };
        let holder = sessions.get(&holding.session).map(|session| Holder { session: session.clone(), role });
        holders.entry(holding.pr).or_default().extend(holder);
    }
    let stands_in = |holder: &Holder| holder.session.session_id.as_deref().is_some_and(is_anonymous);
    super::panes::add_holders(ledger, &mut holders)?;
    holders
        .values_mut()
        .for_each(|all| all.sort_by_key(|holder| (holder.role, !holder.session.live, stands_in(holder))));
    Ok(holders)
}

/// The `wanted` sessions by id, among all that follow an open PR, so that no name could be taken for one of those.
pub(super) fn sessions_named<'a>(
    ledger: &Ledger,
    wanted: impl IntoIterator<Item = &'a String>,
    now: Timestamp,
) -> Result<BTreeMap<String, SessionInfo>> {
    let wanted: BTreeSet<&String> = wanted.into_iter().collect();
    let mut sessions = BTreeMap::new();
    if wanted.is_empty() {
        return Ok(sessions);
    }
    let (busy, panes, mut branches) = (ledger.open_branches()?, ledger.session_panes()?, BTreeMap::new());
    for &id in wanted.union(&busy.keys().collect()) {
        let branch = busy.get(id).cloned().map_or_else(|| ledger.latest_branch(id), Ok)?;
        branches.extend(branch.map(|branch| (id.clone(), branch)));
        sessions.extend(ledger.session(id)?.map(|row| (id.clone(), describe(&row, panes.get(id), now))));
    }
    name_sessions(sessions.values_mut().collect(), &branches);
    Ok(sessions)
}

fn describe(row: &SessionRow, pane: Option<&Pane>, now: Timestamp) -> SessionInfo {
    let liveness = row.liveness();
    let is_running = liveness.ended_at.is_none() && !liveness.agent_is_gone;
    let pid = row.agent_process.as_ref().filter(|_| is_running).map(|agent_process| agent_process.pid);
    let is_there = |pane: &&Pane| (pid.is_some() || liveness.is_live(now)) && process::is_running(&pane.root);
    let open_pane = pane.filter(is_there).map(|pane| &pane.name);
    // If the agent's process is unknown and its pane has closed, the session has ended.
    let lost_its_pane = pane.is_some() && open_pane.is_none() && pid.is_none() && !liveness.has_waiter;
    SessionInfo {
        name: String::new(),
        session_id: Some(row.id.clone()),
        agent: Some(row.agent.clone()),
        cwd: row.cwd.clone(),
        pane: open_pane.map(|name| name.id.clone()),
        pane_title: None,
        multiplexer: open_pane.map(|name| name.multiplexer),
        socket: open_pane.and_then(|name| name.socket.clone()),
        pid,
        live: liveness.is_live(now) && !lost_its_pane,
        listening: liveness.is_listening(now),
        active_at: row.active_at.seconds(),
        resume: resume_command(&row.agent, &row.id),
    }
}
