//! The scanned panes, and the PRs that each has worked on.

use std::collections::BTreeMap;

use pr_tracker_core::agent::location::Multiplexer;
use pr_tracker_core::agent::name::{Clues, names};
use pr_tracker_core::panes::is_shell;
use pr_tracker_core::reference::PrRef;
use serde::Serialize;

use super::{Holder, Role, SessionInfo};
use crate::Tracker;
use crate::error::Result;
use crate::ledger::{Ledger, PaneRow, PrId};
use crate::store::open_ledger;

/// An open tmux pane, as the last scan saw it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PaneInfo {
    /// tmux's id for it, such as `%3`.
    pub id: String,
    /// The socket of its server.
    pub socket: String,
    /// Its folder.
    pub cwd: String,
    /// Its title.
    pub title: String,
    /// The program in its foreground.
    pub command: String,
    /// The session that the hooks report in it, if they do.
    pub session_id: Option<String>,
    /// The open PRs that the classifier found it working on, the latest evidence last.
    pub prs: Vec<PanePr>,
}

/// A PR that a pane has worked on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PanePr {
    /// Which PR it is.
    #[serde(rename = "url")]
    pub pr: PrRef,
    /// `OWNER/NAME`.
    pub repo: String,
    /// Its number.
    pub number: u32,
    /// Its title, once a refresh has read that.
    pub title: Option<String>,
}

/// The scanned panes that are still open. It asks neither tmux nor the classifier.
pub(crate) fn all_panes(tracker: &Tracker) -> Result<Vec<PaneInfo>> {
    let Some(ledger) = open_ledger(tracker)? else { return Ok(Vec::new()) };
    ledger.read(|| describe_panes(tracker, &ledger))
}

pub(crate) fn describe_panes(tracker: &Tracker, ledger: &Ledger) -> Result<Vec<PaneInfo>> {
    let (rows, mut work) = (ledger.open_panes()?, BTreeMap::<_, Vec<PanePr>>::new());
    for found in ledger.pane_work()? {
        let (repo, number) = (found.pr.repo().full_name().to_owned(), found.pr.number());
        work.entry(found.pane).or_default().push(PanePr { pr: found.pr, repo, number, title: found.title });
    }
    let mut sessions = sessions_in(tracker, ledger, &rows)?;
    let describe = |PaneRow { id, facts, .. }| PaneInfo {
        id: facts.name,
        socket: facts.socket,
        cwd: facts.cwd,
        title: facts.title,
        command: facts.command,
        session_id: sessions.remove(&id),
        prs: work.remove(&id).unwrap_or_default(),
    };
    Ok(rows.into_iter().map(describe).collect())
}

/// The live session that the hooks report in each pane that has one.
pub(crate) fn sessions_in(tracker: &Tracker, ledger: &Ledger, panes: &[PaneRow]) -> Result<BTreeMap<i64, String>> {
    let mut found = BTreeMap::new();
    for (session, pane) in ledger.session_panes()? {
        if let Some(row) = panes.iter().find(|row| row.facts.root == pane.root)
            && ledger.session(&session)?.is_some_and(|session| session.liveness().is_live(tracker.now()))
        {
            found.insert(row.id, session);
        }
    }
    Ok(found)
}

/// Adds each open pane to the holders of its PRs, unless a session in that pane is already one.
pub(super) fn add_holders(ledger: &Ledger, holders: &mut BTreeMap<PrId, Vec<Holder>>) -> Result<()> {
    let (panes, hooked) = (ledger.open_panes()?, ledger.session_panes()?);
    for work in ledger.pane_work()?.into_iter().rev() {
        let Some(PaneRow { facts, active_at, .. }) = panes.iter().find(|row| row.id == work.pane) else { continue };
        let clues = Clues { id: &facts.name, cwd: Some(&facts.cwd), ..Clues::default() };
        let session = SessionInfo {
            // The pane's id tells it from every other session in its folder.
            name: format!("{}:{}", names(&[clues]).concat(), facts.name),
            cwd: Some(facts.cwd.clone()),
            pane: Some(facts.name.clone()),
            pane_title: Some(facts.title.clone()),
            multiplexer: Some(Multiplexer::Tmux),
            socket: Some(facts.socket.clone()),
            live: true,
            active_at: active_at.seconds(),
            ..SessionInfo::default()
        };
        let known = holders.entry(work.id).or_default();
        // A shell that still shows the transcript of a session which has quit is no second holder.
        let ran_here = |other: &Holder| {
            other.session.session_id.as_ref().and_then(|id| hooked.get(id)).is_some_and(|pane| pane.root == facts.root)
        };
        if is_shell(&facts.command) && known.iter().any(ran_here) {
            continue;
        }
        if !known.iter().any(|other| (&other.session.pane, &other.session.socket) == (&session.pane, &session.socket)) {
            known.push(Holder { session, role: Role::WorkedOn });
        }
    }
    Ok(())
}
