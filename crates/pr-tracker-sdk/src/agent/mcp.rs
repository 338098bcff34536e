//! The ledger's side of an MCP server: whose session a call belongs to, and that the session is listening.

pub(super) mod attribute;
mod listen;
mod tools;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use pr_tracker_core::agent::mcp::{self, is_anonymous};
use pr_tracker_core::agent::session::Process;
use pr_tracker_core::agent::table;
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::polling::branch_lookup::{Lookup, Purpose};
use pr_tracker_core::polling::schedule::WARM;
use serde_json::{Map, Value};

pub use self::listen::Notification;
pub use self::tools::{PendingEvent, PendingEvents, Subscription, Subscriptions};
use crate::Tracker;
use crate::error::Result;
use crate::ledger::{Caller, Ledger, Server};
use crate::os::git::Checkout;
use crate::os::process;
use crate::store::{create_ledger, open_ledger};

/// What a client says about one tool call.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct McpCall {
    /// The session that makes it.
    pub session: Option<String>,
    /// The id that the agent's hooks will give the call.
    pub id: Option<String>,
    /// A subagent makes the call, which must therefore leave its parent's watches and events alone.
    pub is_subagent: bool,
}

impl McpCall {
    /// Reads a request's `_meta`. Codex names the session in each call, and a subagent by a thread of its own.
    /// Claude Code names only the call.
    pub fn from_meta(meta: &Map<String, Value>) -> Self {
        let text = |key: &str| meta.get(key).and_then(Value::as_str).filter(|text| !text.is_empty()).map(str::to_owned);
        let session = text("sessionId");
        let is_subagent = session.as_ref().zip(text("threadId")).is_some_and(|(session, thread)| *session != thread);
        Self { session, id: text("claudecode/toolUseId"), is_subagent }
    }
}

/// One client of an MCP server. Its sessions are listening until [`McpClient::close`], or the end of the process.
#[derive(Debug)]
pub struct McpClient {
    tracker: Tracker,
    server: Server,
    agent: &'static str,
    /// The session that the environment names. It goes stale at `/clear`.
    first_session: Option<String>,
    anonymous_session: String,
    folder: PathBuf,
    began_at: Timestamp,
    memory: Mutex<Memory>,
}

#[derive(Debug, Default)]
struct Memory {
    /// The sessions that calls have named.
    named: BTreeSet<String>,
    /// Discovery is done once for each session that calls name, and once (`None`) for the client's own.
    discovered: BTreeSet<Option<String>>,
}

#[doc(hidden)]
impl Tracker {
    /// What an MCP server needs to serve the client of that name. It touches no ledger yet.
    pub fn mcp_client(&self, name: &str) -> McpClient {
        let (environment, known_agent) = (self.env(), table::of_client(name));
        let named = environment.named_sessions.iter().find(|(_, setter)| mcp::variable_applies(*setter, known_agent));
        let agent = known_agent.or(named.and_then(|(_, setter)| *setter)).unwrap_or("mcp");
        let project = environment.project_dirs.iter().find(|dir| dir.is_dir()).map_or(Path::new("."), PathBuf::as_path);
        let folder = project.canonicalize().unwrap_or_else(|_| "/".into());
        // Prefer the parent process to a variable, which a nested agent inherits from the outer one.
        let agent_process = match known_agent {
            Some(agent) if table::is_parent_of_servers(agent) => Some(process::parent_id()),
            _ => environment.agent_variables.process_of(agent, None),
        };
        let pid = std::process::id();
        McpClient {
            server: Server {
                token: fastrand::i64(..),
                process: process::identify(pid).unwrap_or(Process { pid, started: String::new() }),
                agent_process: agent_process.and_then(process::identify),
            },
            agent,
            first_session: named.map(|(id, _)| id.clone()),
            anonymous_session: mcp::stand_in_id(name, &folder.to_string_lossy()),
            folder,
            began_at: self.now(),
            memory: Mutex::default(),
            tracker: self.clone(),
        }
    }

    /// What an MCP server tells its client about news, and about signing comments.
    pub fn mcp_instructions(&self) -> String {
        mcp::instructions(&self.settings())
    }
}

impl McpClient {
    /// A tracker whose current session is the caller's, and that session's folder.
    ///
    /// A ledger that cannot be written is left for the operation itself to report, since reading may still work.
    pub fn tracker_for(&self, call: &McpCall) -> (Tracker, PathBuf) {
        let caller = self.enter(call).map(|(_, caller)| caller);
        let caller = caller.unwrap_or_else(|_| self.caller(call.session.as_deref().unwrap_or(self.fallback())));
        (self.tracker.with_session(&caller.id), folder_of(&caller).to_owned())
    }

    /// Says that the client has gone. Its subscriptions and unread events stay.
    pub fn close(&self) -> Result<()> {
        let Some(ledger) = open_ledger(&self.tracker)? else { return Ok(()) };
        ledger.write(|| ledger.remove_server(self.server.token, self.tracker.now()))
    }

    /// Finds a call's session, notes that it is live and listening, and starts its discovery.
    fn enter(&self, call: &McpCall) -> Result<(Ledger, Caller)> {
        let ledger = create_ledger(&self.tracker)?;
        let named = call.session.as_deref().filter(|id| !id.is_empty());
        self.memory().named.extend(named.map(str::to_owned));
        let caller = ledger.write(|| {
            let session = named.map_or_else(|| self.own_session(&ledger), |id| Ok(id.to_owned()))?;
            self.attach(&ledger, &session, true)
        })?;
        if !call.is_subagent {
            self.discover(&ledger, &caller, named)?;
        }
        Ok((ledger, caller))
    }

    /// The session of a call that names none. A hook moves the server's row when it knows better.
    fn own_session(&self, ledger: &Ledger) -> Result<String> {
        let mut served = ledger.served_by(self.server.token)?;
        served.retain(|id| !self.memory().named.contains(id));
        let current = served.pop().unwrap_or_else(|| self.fallback().to_owned());
        if ledger.session(&current)?.is_none_or(|row| row.ended_at.is_none()) {
            return Ok(current);
        }
        let mut sessions = ledger.sessions()?.into_iter();
        let successor = sessions.find(|row| {
            row.ended_at.is_none() && row.agent_process.is_some() && row.agent_process == self.server.agent_process
        });
        Ok(match successor {
            Some(row) => row.id,
            None if self.first_session.is_some() => current,
            None => self.anonymous_session.clone(),
        })
    }

    fn fallback(&self) -> &str {
        self.first_session.as_deref().unwrap_or(&self.anonymous_session)
    }

    /// Notes that this server serves `session`. A session that ended while the server ran comes back only with a call
    /// (`is_call`). Call this under the write lock.
    fn attach(&self, ledger: &Ledger, session: &str, is_call: bool) -> Result<Caller> {
        let (mut caller, now) = (self.caller(session), self.tracker.now());
        let row = ledger.session(session)?;
        if is_call || row.as_ref().and_then(|row| row.ended_at).is_none_or(|at| at < self.began_at) {
            if row.as_ref().is_some_and(|row| row.ended_at.is_some() || row.liveness().agent_is_gone) {
                ledger.forget_dead_copies(session)?;
            }
            ledger.touch_served_session(&caller, now)?;
        }
        // A client that never names a session has one session at a time.
        if self.memory().named.is_empty() {
            ledger.move_server(self.server.token, session)?;
        }
        if ledger.add_server(&self.server, session)? {
            for row in ledger.followed_open_prs(session)? {
                ledger.bring_forward(row.id, row.read_at.unwrap_or(now) + WARM)?;
            }
        }
        let from_hook = row.filter(|row| !row.hookless && !is_anonymous(session)).and_then(|row| row.cwd);
        caller.cwd = from_hook.filter(|cwd| Path::new(cwd).is_dir()).or(caller.cwd);
        Ok(caller)
    }

    /// Asks the next refresh to look for the PR of the session's branch, once for each session.
    fn discover(&self, ledger: &Ledger, caller: &Caller, named: Option<&str>) -> Result<()> {
        let (settings, key) = (self.tracker.settings(), named.map(str::to_owned));
        if self.memory().discovered.contains(&key) || !settings.sessions.discover || !settings.refresh.enabled {
            return Ok(());
        }
        let lookup = Checkout::around(folder_of(caller)).and_then(|checkout| {
            Some(Lookup::new(
                Purpose::Discovery,
                checkout.root.to_string_lossy().into_owned(),
                Some(checkout.branch()?),
            ))
        });
        if let Some(lookup) = lookup {
            let now = self.tracker.now();
            ledger.write(|| {
                let (followed, awaited) = (ledger.followed_open_prs(&caller.id)?, ledger.lookups(now)?);
                let is_known = followed.iter().any(|row| row.head_ref == lookup.branch)
                    || awaited.iter().any(|other| other.session == caller.id && other.lookup.branch == lookup.branch);
                if is_known { Ok(()) } else { ledger.add_lookup(&caller.id, &lookup, now) }
            })?;
        }
        self.memory().discovered.insert(key);
        Ok(())
    }

    fn caller(&self, session: &str) -> Caller {
        let agent = if is_anonymous(session) { "mcp" } else { self.agent };
        let cwd = Some(self.folder.to_string_lossy().into_owned());
        Caller { id: session.to_owned(), agent: agent.to_owned(), cwd, agent_process: None }
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn folder_of(caller: &Caller) -> &Path {
    Path::new(caller.cwd.as_deref().unwrap_or("."))
}
