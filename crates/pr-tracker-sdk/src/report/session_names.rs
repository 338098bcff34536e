//! Gathers what names each session. tmux is asked once for each of its servers.

use std::collections::BTreeMap;

use pr_tracker_core::agent::location::Multiplexer;
use pr_tracker_core::agent::name::{Clues, names};

use super::SessionInfo;
use crate::os::tmux::Tmux;

/// Names `sessions`, each differently. `branches` has the branch of each one's latest PR.
pub(super) fn name_sessions(mut sessions: Vec<&mut SessionInfo>, branches: &BTreeMap<String, String>) {
    let mut servers: BTreeMap<String, BTreeMap<String, String>> = BTreeMap::new();
    for session in sessions.iter().filter(|session| session.multiplexer == Some(Multiplexer::Tmux)) {
        if let Some(socket) = &session.socket {
            servers.entry(socket.clone()).or_insert_with(|| Tmux(Some(socket.into())).window_names());
        }
    }
    let window = |session: &SessionInfo| servers.get(session.socket.as_ref()?)?.get(session.pane.as_ref()?);
    let clues = sessions.iter().map(|session| Clues {
        id: session.session_id.as_deref().or(session.pane.as_deref()).unwrap_or_default(),
        window: window(session).map(String::as_str),
        cwd: session.cwd.as_deref(),
        branch: session.session_id.as_ref().and_then(|id| branches.get(id)).map(String::as_str),
    });
    let names = names(&clues.collect::<Vec<_>>());
    sessions.iter_mut().zip(names).for_each(|(session, name)| session.name = name);
}
