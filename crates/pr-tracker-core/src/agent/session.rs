//! Whether a session is still there.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::time::Timestamp;

/// A session with no turn and no listener for this long is over.
pub const IDLE_LIMIT: Duration = Duration::from_hours(24);

/// A process, told apart from a later one with the same id by when it started.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    /// Its id.
    pub pid: u32,
    /// When it started, in whatever form the system gives.
    pub started: String,
}

/// What is known about a session's life.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Liveness {
    /// When its SessionEnd came, or its host was found dead.
    pub ended_at: Option<Timestamp>,
    /// Its host's process is known, and gone.
    pub agent_is_gone: bool,
    /// A waiter runs for it.
    pub has_waiter: bool,
    /// An MCP server runs for it.
    pub has_server: bool,
    /// Its last turn or waiter.
    pub active_at: Timestamp,
}

impl Liveness {
    /// Since when the session has been dead, or `None` while it is live.
    pub fn dead_since(self, now: Timestamp) -> Option<Timestamp> {
        let idle_since = Some(self.active_at + IDLE_LIMIT).filter(|&limit| !self.has_listener() && limit <= now);
        self.ended_at.or(self.agent_is_gone.then_some(self.active_at)).or(idle_since)
    }

    /// Whether the session is live.
    pub fn is_live(self, now: Timestamp) -> bool {
        self.dead_since(now).is_none()
    }

    /// Whether news would reach it while it is idle.
    pub fn is_listening(self, now: Timestamp) -> bool {
        self.has_listener() && self.is_live(now)
    }

    fn has_listener(self) -> bool {
        self.has_waiter || self.has_server
    }
}
