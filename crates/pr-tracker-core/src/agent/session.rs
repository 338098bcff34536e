//! Whether a session is live, and whether it can be woken.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::time::Timestamp;

/// A session with no turn and no listener for this long is over.
pub const IDLE_LIMIT: Duration = Duration::from_hours(24);

/// A process, told apart from a later one with the same id by when it started.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    /// The process id.
    pub pid: u32,
    /// When the process started, in whatever form the system gives.
    pub started: String,
}

/// The evidence of whether a session is live.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Liveness {
    /// When the session's SessionEnd hook ran, or its agent was found dead.
    pub ended_at: Option<Timestamp>,
    /// The agent's process is known, and has ended.
    pub agent_is_gone: bool,
    /// A waiter runs for the session.
    pub has_waiter: bool,
    /// An MCP server runs for the session.
    pub has_server: bool,
    /// When the session last had a turn or a waiter.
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

    /// Whether an event would reach the session while it is idle.
    pub fn is_listening(self, now: Timestamp) -> bool {
        self.has_listener() && self.is_live(now)
    }

    fn has_listener(self) -> bool {
        self.has_waiter || self.has_server
    }
}
