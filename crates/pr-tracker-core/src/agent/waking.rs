//! Whether a waiter may run for an agent, when it holds news back, and what it sends to wake the agent.

use std::time::Duration;

use serde_json::json;

use super::hook::Payload;
use super::identity::{Variables, agent_of, by_shape};
use super::table::{AGENTS, Waking, named, program};
use crate::base::time::Timestamp;
use crate::delivery::message::QUEUE_LINE;

/// How long a waiter lets the hook that started beside it claim first.
const HEAD_START: Duration = Duration::from_secs(2);
/// How long news is left to the hooks of a turn that seems to be running. Not every end of a turn leaves a trace.
const TURN_HOLD: Duration = Duration::from_mins(1);

/// How a waiter was started.
#[derive(Debug, Clone, Copy, Default)]
pub struct WaiterWiring<'a> {
    /// The agent that the waiter's caller names.
    pub named: Option<&'a str>,
    /// The waiter is to wake the session through the agent's `queue` command.
    pub queues: bool,
    /// The waiter runs inside the agent's process, and so blocks nothing.
    pub is_embedded: bool,
    /// The waiter is to run only where the variables prove that the named agent started it.
    pub is_strict: bool,
    /// The waiter is to run even where the agent says that nobody attends the session.
    pub ignores_headless: bool,
}

impl<'a> WaiterWiring<'a> {
    /// The agent to wait for and the way to wake it, or `None` if a waiter would block it or could not wake it.
    pub fn plan(self, payload: &Payload<'_>, variables: &Variables) -> Option<(&'a str, Waking)> {
        if self.queues {
            return AGENTS.iter().find(|row| row.waking == Some(Waking::Queue)).map(|row| (row.name, Waking::Queue));
        } else if let Some(agent) = self.named.filter(|_| self.is_embedded) {
            return (self.ignores_headless || !variables.is_headless(agent)).then_some((agent, Waking::Exit));
        }
        let agent = agent_of(payload, self.named, variables)?;
        let waking = named(agent)?.waking?;
        let can_wake = match waking {
            Waking::Exit => self.ignores_headless || !variables.is_headless(agent),
            Waking::Queue => false,
            // The extension gives its process id. As an ordinary hook, the waiter would hold the turn open.
            Waking::Extension => payload.host_pid().is_some(),
            Waking::Inbox { .. } => Inbox::of(waking, variables).is_some(),
        };
        let is_proven = !self.is_strict || variables.prove(agent, &payload.session_id);
        (can_wake && is_proven && by_shape(payload).is_none_or(|shown| shown == agent)).then_some((agent, waking))
    }
}

/// What a waiter knows of its session's turn.
#[derive(Debug, Clone, Copy, Default)]
pub struct Turn {
    /// When the waiter started.
    pub began_at: Timestamp,
    /// The waiter started at a prompt or a tool call.
    pub began_in_turn: bool,
    /// The ledger has seen a prompt or a wake, and no end of its turn. It misses the prompt before a first PR.
    pub is_marked: bool,
    /// When a turn last ended.
    pub ended_at: Timestamp,
    /// The waiter can read the transcript, and so would see the turn being cut short.
    pub is_watched: bool,
}

impl Turn {
    /// Whether a turn is running, as far as is known.
    pub fn is_running(self) -> bool {
        self.is_marked || self.began_in_turn && self.ended_at < self.began_at
    }

    /// How much longer to leave to the hooks news that was queued at `queued_at`. They deliver it without a wake.
    pub fn hold(self, waking: Waking, queued_at: Timestamp, now: Timestamp) -> Duration {
        let until = match waking {
            _ if self.is_watched && self.is_running() => queued_at.min(now) + TURN_HOLD,
            // The line would start a turn for nothing if the Stop hook took the news.
            Waking::Queue => self.began_at.max(self.ended_at.min(now)) + HEAD_START,
            _ if self.began_in_turn => self.began_at + HEAD_START,
            _ => now,
        };
        until.since(now)
    }
}

/// The command that queues the fixed line for a session.
pub fn queue_command(agent: &str, session: &str) -> Vec<String> {
    // With `=`, an id that starts with a dash is still a value.
    let thread: &[&str] =
        if session.starts_with('-') { &[&format!("--thread={session}")] } else { &["--thread", session] };
    [&[program(agent), "queue"], thread, &["--message", QUEUE_LINE]].concat().into_iter().map(str::to_owned).collect()
}

/// One step of a conversation with a program: the bytes to send, and the text that ends its answer.
pub type Exchange = (Vec<u8>, &'static str);

/// An interruption pauses the session's queue, and no command starts it again. This gives the command that connects
/// to the agent's daemon, and the WebSocket conversation that does.
pub fn restart_queue(agent: &str, session: &str) -> (Vec<String>, [Exchange; 3]) {
    let upgrade = "GET / HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\
                   Sec-WebSocket-Key: cHItdHJhY2tlci13YWl0ZQ==\r\nSec-WebSocket-Version: 13\r\n\r\n";
    let client = json!({"name": "pr-tracker", "version": env!("CARGO_PKG_VERSION")});
    let hello = json!({"clientInfo": client, "capabilities": {"experimentalApi": true}});
    let initialize = frame(&json!({"id": "hello", "method": "initialize", "params": hello}).to_string());
    let start = json!({"id": "start", "method": "thread/queue/start", "params": {"threadId": session}});
    let start = [frame(&json!({"method": "initialized"}).to_string()), frame(&start.to_string())].concat();
    let exchanges = [(upgrade.into(), "\r\n\r\n"), (initialize, "\"id\":\"hello\""), (start, "\"id\":\"start\"")];
    ([program(agent), "app-server", "proxy"].map(str::to_owned).into(), exchanges)
}

/// A client's text frame. Its mask is zero, which leaves the text as it is.
fn frame(text: &str) -> Vec<u8> {
    let length = match (u8::try_from(text.len()), u16::try_from(text.len())) {
        (Ok(short @ ..126), _) => vec![0x80 | short],
        (_, Ok(medium)) => [&[0xfe], &medium.to_be_bytes()[..]].concat(),
        _ => [&[0xff], &(text.len() as u64).to_be_bytes()[..]].concat(),
    };
    [&[0x81], &length[..], &[0; 4], text.as_bytes()].concat()
}

/// The socket at which a session takes messages from its own children.
pub struct Inbox<'a> {
    /// The socket's path.
    pub socket: &'a str,
    token: &'a str,
}

impl<'a> Inbox<'a> {
    /// The inbox, if the agent is woken through one and has it turned on.
    pub fn of(waking: Waking, variables: &'a Variables) -> Option<Self> {
        let Waking::Inbox { socket, token } = waking else { return None };
        Some(Self { socket: variables.get(socket)?, token: variables.get(token)? })
    }

    /// What to write to the socket. The agent drops a message whose `id` it has seen.
    pub fn message(&self, session: &str, id: u128, text: &str) -> String {
        let auth = json!({"msgV": 1, "type": "auth", "token": self.token});
        let (id, message) = (format!("{id:032x}"), json!({"role": "user", "content": text}));
        let user = json!({"msgV": 1, "msgId": id, "type": "user", "toSessionId": session, "message": message});
        format!("{auth}\n{user}\n")
    }
}
