//! The terminal pane that a session runs in.

use serde::{Deserialize, Serialize};

use crate::agent::session::Process;
use crate::agent::table::AGENTS;

/// A program that keeps terminals in panes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Multiplexer {
    /// tmux.
    Tmux,
    /// herdr.
    Herdr,
}

impl Multiplexer {
    /// The name of the multiplexer's command.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tmux => "tmux",
            Self::Herdr => "herdr",
        }
    }
}

/// The pane that a process's variables name. Variables are inherited, so the process may really run in another pane.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PaneName {
    /// The multiplexer that has the pane.
    pub multiplexer: Multiplexer,
    /// The pane's id.
    pub id: String,
    /// The server's socket.
    pub socket: Option<String>,
    /// The server's process id.
    pub server: Option<u32>,
}

impl PaneName {
    /// The panes that the environment names.
    pub fn all_in(variable: impl Fn(&str) -> Option<String>) -> Vec<Self> {
        let tmux = || {
            let id =
                variable("TMUX_PANE").filter(|id| id.strip_prefix('%').is_some_and(|n| n.parse::<u32>().is_ok()))?;
            let value = variable("TMUX")?;
            // `TMUX` is SOCKET,PID,SESSION, and the socket's path may hold commas.
            let mut fields = value.rsplitn(3, ',').skip(1);
            let (server, socket) = (fields.next()?.parse().ok()?, fields.next()?.to_owned());
            Some(Self { multiplexer: Multiplexer::Tmux, id, socket: Some(socket), server: Some(server) })
        };
        let herdr = || {
            let is_id = |id: &String| !id.starts_with('-') && id.bytes().all(|byte| byte.is_ascii_graphic());
            let (id, socket) = (variable("HERDR_PANE_ID").filter(is_id)?, variable("HERDR_SOCKET_PATH"));
            Some(Self { multiplexer: Multiplexer::Herdr, id, socket, server: None })
        };
        tmux().into_iter().chain(herdr()).collect()
    }

    fn is_served_by(&self, process: &Ancestor) -> bool {
        let program = process.command.first().and_then(|path| path.rsplit('/').next());
        self.server.map_or(program == Some(self.multiplexer.name()), |server| server == process.pid)
    }
}

/// A session's pane. This is the form that the ledger stores.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pane {
    /// The pane's id and server.
    pub name: PaneName,
    /// The pane's first process. When it ends the pane is gone, even if another pane later has the same id.
    pub root: Process,
}

/// One process in the chain from an agent up through its parents.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ancestor {
    /// The process id.
    pub pid: u32,
    /// The process's arguments.
    pub command: Vec<String>,
}

/// The innermost of `named` that really holds the first of `lineage`, with the id of that pane's first process.
pub fn enclosing_pane<'a>(named: &'a [PaneName], lineage: &[Ancestor]) -> Option<(&'a PaneName, u32)> {
    let is_daemon = |word: &String| AGENTS.iter().any(|agent| agent.daemon == Some(word.as_str()));
    let is_shared = |process: &Ancestor| process.command.iter().take(4).any(is_daemon);
    lineage
        .windows(2)
        .take_while(|pair| !is_shared(&pair[0]))
        .find_map(|pair| named.iter().find(|name| name.is_served_by(&pair[1])).map(|name| (name, pair[0].pid)))
}

/// The session id in what a launcher passes. For some agents herdr passes the session's file, `TIMESTAMP_ID.jsonl`.
pub fn session_named_by(id_or_path: &str) -> &str {
    let file = id_or_path.rsplit_once('/').and_then(|(_, file)| file.strip_suffix(".jsonl"));
    file.and_then(|file| file.split_once('_')).map_or(id_or_path, |(_, id)| id)
}
