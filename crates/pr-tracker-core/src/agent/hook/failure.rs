//! Hook failures. A hook never prints an error, so it writes a line to a file that `status` reads.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::text::Text;
use crate::base::time::Timestamp;

/// How long `status` shows a hook failure.
const LIFETIME: Duration = Duration::from_hours(24);
const MAX_SHOWN: usize = 20;

/// Hooks of one session that refused their input, or could not do their work, for one reason.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct HookFailure {
    /// Why. It never quotes the payload.
    pub message: String,
    /// The session, if that could be told.
    pub session_id: Option<String>,
    /// When it last happened.
    pub last_at: i64,
    /// How often it happened, as far back as the notes go.
    pub count: u32,
}

/// One hook failure, as it is stored.
#[derive(Debug, Serialize, Deserialize)]
pub struct Note {
    at: Timestamp,
    session: Option<Text>,
    why: Text,
}

impl Note {
    /// A note of bounded size.
    pub fn new(at: Timestamp, session: Option<&str>, why: &str) -> Self {
        Self { at, session: session.map(|id| Text::line(id, 200)), why: Text::line(why, 400) }
    }

    /// The note as one line. The line break comes first, so that a note cut short by a full disk spoils no later one.
    pub fn to_line(&self) -> String {
        format!("\n{}", serde_json::json!(self))
    }

    /// Parses the lines that [`Note::to_line`] wrote.
    pub fn read_all(lines: &str) -> impl Iterator<Item = Self> {
        let stored = lines.lines().filter_map(|line| serde_json::from_str::<Self>(line).ok());
        stored.map(|note| Self::new(note.at, note.session.as_deref(), &note.why))
    }
}

/// The recent failures among `notes`, latest first.
pub fn recent_failures(mut notes: Vec<Note>, now: Timestamp) -> Vec<HookFailure> {
    notes.retain(|note| now.since(note.at) < LIFETIME);
    notes.sort_by_key(|note| note.at);
    let mut failures: Vec<HookFailure> = Vec::new();
    for Note { at, session, why } in notes.into_iter().rev() {
        let (message, session_id) = (why.to_string(), session.map(|id| id.to_string()));
        match failures.iter_mut().find(|known| known.message == message && known.session_id == session_id) {
            Some(known) => known.count += 1,
            None => failures.push(HookFailure { message, session_id, last_at: at.seconds(), count: 1 }),
        }
    }
    failures.truncate(MAX_SHOWN);
    failures
}
