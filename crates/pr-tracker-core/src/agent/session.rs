//! Whether a session is live, whether it can be woken, and which session a new one replaces.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::time::Timestamp;

/// A session with no turn and no listener for this long is over.
pub const IDLE_LIMIT: Duration = Duration::from_hours(24);
/// A session in another process is only taken to replace one that ended this near to its start.
pub const HANDOVER_GAP: Duration = Duration::from_secs(30);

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

    /// Whether news would start a turn. An MCP server does not show that, since most clients ignore its notifications.
    pub fn is_listening(self, now: Timestamp) -> bool {
        self.has_waiter && self.is_live(now)
    }

    /// Whether the session is known to be open, because a waiter or an MCP server runs for it.
    pub fn is_open(self, now: Timestamp) -> bool {
        self.has_listener() && self.is_live(now)
    }

    fn has_listener(self) -> bool {
        self.has_waiter || self.has_server
    }
}

/// Why a session starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// With the agent's process.
    Startup,
    /// An earlier session goes on.
    Resume,
    /// Its context was compacted.
    Compaction,
    /// `/clear`.
    Clear,
    /// It is a copy of another session, which `/branch` and `/background` end.
    Fork,
    /// The agent has a new session in front, and does not say why.
    Switch,
}

/// A session, as one that starts sees itself and those that it may replace.
#[derive(Debug, Clone, Copy, Default)]
pub struct Candidate<'a> {
    /// Its agent.
    pub agent: &'a str,
    /// Its agent's process.
    pub process: Option<&'a Process>,
    /// The folders in which it began and ended.
    pub folders: [Option<&'a str>; 2],
    /// Only an MCP server has seen it, which guesses its folder.
    pub is_hookless: bool,
    /// It ended with `/clear`, and nobody has taken over.
    pub is_cleared: bool,
    /// It follows a PR.
    pub follows: bool,
    /// When it ended.
    pub ended_at: Option<Timestamp>,
    /// When it was last active.
    pub active_at: Timestamp,
}

impl Candidate<'_> {
    fn shares_folder_with(&self, new: &Self) -> bool {
        self.folders[0] == new.folders[0] || self.folders[1].is_some_and(|last| Some(last) == new.folders[0])
    }
}

/// Whether a fork that has found no [`predecessor`] may yet have one, since a SessionEnd in another process can run late.
pub fn may_await_predecessor(fork: &Candidate<'_>, others: &[Candidate<'_>]) -> bool {
    others.iter().any(|old| {
        old.ended_at.is_none()
            && old.follows
            && !old.is_hookless
            && old.agent == fork.agent
            && old.shares_folder_with(fork)
    })
}

/// The position among `others` of the session whose PRs `new` takes over. No agent says which that is.
pub fn predecessor(origin: Origin, new: &Candidate<'_>, others: &[Candidate<'_>], now: Timestamp) -> Option<usize> {
    let shares_process = |old: &Candidate<'_>| new.process.zip(old.process).map(|(ours, theirs)| ours == theirs);
    let just_ended = |old: &Candidate<'_>| old.ended_at.is_some_and(|at| now.since(at) < HANDOVER_GAP);
    let was_here = |old: &Candidate<'_>| {
        old.agent == new.agent && just_ended(old) && (old.shares_folder_with(new) || old.is_hookless)
    };
    // In one process, the old session's SessionEnd may not have run yet, or may not be wired.
    let fits = |old: &Candidate<'_>| match (origin, shares_process(old)) {
        (Origin::Clear, Some(is_shared)) => is_shared && (old.is_cleared || old.ended_at.is_none()),
        (Origin::Clear, None) => old.is_cleared && was_here(old),
        (Origin::Fork, Some(true)) => old.ended_at.is_none() || just_ended(old),
        (Origin::Fork, _) => !old.is_cleared && !old.is_hookless && was_here(old),
        (Origin::Switch, Some(true)) => just_ended(old),
        _ => false,
    };
    let rank = |old: &Candidate<'_>| match origin {
        // A late SessionEnd may mark as cleared a session that has already handed over.
        Origin::Clear => (old.follows, old.is_cleared, old.ended_at, old.active_at),
        // The hook and the waiter both ask, so the answer must not change once the PRs have moved.
        _ => (shares_process(old) == Some(true), old.ended_at.is_none(), old.ended_at, old.active_at),
    };
    others.iter().enumerate().filter(|(_, old)| fits(old)).max_by_key(|(_, old)| rank(old)).map(|(at, _)| at)
}

/// The running processes that have one session open: its first, and a second copy such as `claude -p --resume`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Copies(pub Vec<Process>);

impl Copies {
    /// Adds the process that a hook came from. Only the first and the latest are kept.
    #[must_use]
    pub fn with(mut self, process: &Process) -> Self {
        if !self.0.contains(process) {
            self.0.truncate(1);
            self.0.push(process.clone());
        }
        self
    }

    /// Those that are left after a SessionEnd. One from an unknown process may be from any of them.
    #[must_use]
    pub fn without(mut self, process: Option<&Process>) -> Self {
        self.0.retain(|copy| process.is_some_and(|process| process != copy));
        self
    }
}
