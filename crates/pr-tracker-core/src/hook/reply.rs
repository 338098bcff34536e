//! What a host takes back.

use serde_json::{Value, json};

/// How a host can be made to carry on at the end of a turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Continuation {
    /// By `additionalContext`.
    Context,
    /// By `decision: "block"`. These hosts lose context that is given at Stop.
    Block,
}

impl Continuation {
    /// The way that `agent` continues, if it has one.
    pub fn of(agent: &str) -> Option<Self> {
        match agent {
            "claude" | "pi" => Some(Self::Context),
            "codex" | "gemini" => Some(Self::Block),
            _ => None,
        }
    }
}

/// Whether `agent` runs a waiter in the background and wakes when it exits. Any other would be blocked by it.
pub fn can_wait(agent: &str) -> bool {
    matches!(agent, "claude" | "pi")
}

/// A hook's answer.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reply {
    /// Text for the agent's context.
    Context {
        /// The event being answered.
        event: String,
        /// The text.
        text: String,
    },
    /// Text that becomes the agent's next prompt.
    Block(String),
    /// Text for the person alone.
    Notice(String),
    /// The tool call is refused.
    Deny {
        /// The event being answered.
        event: String,
        /// Why, for the agent.
        reason: String,
    },
}

impl Reply {
    /// The JSON that the host expects. Codex fails a reply that has any other key.
    pub fn to_json(&self) -> Value {
        match self {
            Self::Context { event, text } => {
                json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})
            }
            Self::Block(reason) => json!({"decision": "block", "reason": reason}),
            Self::Notice(text) => json!({"systemMessage": text}),
            Self::Deny { event, reason } if event == "BeforeTool" => json!({"decision": "deny", "reason": reason}),
            Self::Deny { event, reason } => json!({"hookSpecificOutput": {
                "hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": reason,
            }}),
        }
    }
}
