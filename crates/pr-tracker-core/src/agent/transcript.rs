//! Finding, in an agent's transcript, a turn that ended with no Stop hook: by Escape or an API error.

use serde_json::Value;

use crate::base::time::Timestamp;

/// How much of a transcript's end is read.
pub const TAIL_BYTES: u64 = 64 << 10;

/// The form of a transcript. Each is JSON lines.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Transcript {
    /// A line for each message of the user and the assistant.
    Messages,
    /// An `event_msg` line at the start and the end of each turn.
    Events,
}

/// How the latest turn ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TurnEnd {
    /// When.
    pub at: Timestamp,
    /// The user interrupted it.
    pub was_interrupted: bool,
}

impl Transcript {
    /// The end of the latest turn, if the `tail` shows it. A line that is cut or unknown is passed over.
    pub fn turn_end(self, tail: &str) -> Option<TurnEnd> {
        let mut lines = tail.lines().rev().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let (line, was_interrupted) = match self {
            Self::Messages => {
                let is_message = |line: &Value| line["type"] == "user" || line["type"] == "assistant";
                let line = lines.find(|line| is_message(line) && line["isSidechain"] != true)?;
                let content = &line["message"]["content"];
                let text = content.as_str().or(content[0]["text"].as_str()).unwrap_or_default();
                let was_interrupted = line["type"] == "user" && text.starts_with("[Request interrupted by user");
                (was_interrupted || line["isApiErrorMessage"] == true).then_some((line, was_interrupted))?
            }
            Self::Events => {
                let is = |line: &Value, kind: &str| line["type"] == "event_msg" && line["payload"]["type"] == kind;
                let line = lines
                    .find(|line| ["task_started", "task_complete", "turn_aborted"].iter().any(|it| is(line, it)))?;
                let was_interrupted = is(&line, "turn_aborted");
                (!is(&line, "task_started")).then_some((line, was_interrupted))?
            }
        };
        Some(TurnEnd { at: Timestamp::parse(line["timestamp"].as_str()?)?, was_interrupted })
    }
}
