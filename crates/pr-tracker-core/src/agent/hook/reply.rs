//! The reply that a hook prints for the agent.

use serde::Serialize;
use serde_json::{Value, json};

use crate::agent::table::Dialect;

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

/// The JSON that a host expects from a hook.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct HookReply<'a> {
    /// Context for the agent, or a refusal.
    #[serde(skip_serializing_if = "Option::is_none")]
    hook_specific_output: Option<HookOutput<'a>>,
    /// `block` continues the turn; `deny` refuses the tool call.
    #[serde(skip_serializing_if = "Option::is_none")]
    decision: Option<&'a str>,
    /// The text that goes with `decision`.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    /// Text for the person alone. Its events stay queued.
    #[serde(skip_serializing_if = "Option::is_none")]
    system_message: Option<&'a str>,
    /// Context for Copilot CLI.
    #[serde(skip_serializing_if = "Option::is_none")]
    additional_context: Option<&'a str>,
    /// `deny` refuses Copilot CLI's tool call.
    #[serde(skip_serializing_if = "Option::is_none")]
    permission_decision: Option<&'a str>,
    /// Why, for Copilot CLI.
    #[serde(skip_serializing_if = "Option::is_none")]
    permission_decision_reason: Option<&'a str>,
    /// Context for Cursor.
    #[serde(rename = "additional_context", skip_serializing_if = "Option::is_none")]
    snake_context: Option<&'a str>,
    /// Text that continues Cursor's turn.
    #[serde(rename = "followup_message", skip_serializing_if = "Option::is_none")]
    followup_message: Option<&'a str>,
    /// `deny` refuses Cursor's tool call.
    #[serde(skip_serializing_if = "Option::is_none")]
    permission: Option<&'a str>,
    /// Why, for Cursor.
    #[serde(rename = "agent_message", skip_serializing_if = "Option::is_none")]
    agent_message: Option<&'a str>,
}

/// The part of a reply that depends on the event.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
struct HookOutput<'a> {
    /// The event being answered.
    hook_event_name: &'a str,
    /// Text for the agent's context.
    #[serde(skip_serializing_if = "Option::is_none")]
    additional_context: Option<&'a str>,
    /// `deny` refuses the tool call.
    #[serde(skip_serializing_if = "Option::is_none")]
    permission_decision: Option<&'a str>,
    /// Why, for the agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    permission_decision_reason: Option<&'a str>,
}

impl Reply {
    /// The JSON that the agent expects. Codex rejects a reply that has any other key.
    pub fn to_json(&self, dialect: Dialect) -> Value {
        let specific = |output| HookReply { hook_specific_output: Some(output), ..HookReply::default() };
        let decide = |decision, reason| HookReply { decision, reason, ..HookReply::default() };
        let (none, deny) = (HookReply::default(), Some("deny"));
        json!(match self {
            Self::Context { text, .. } if dialect == Dialect::Flat =>
                HookReply { additional_context: Some(text), ..none },
            Self::Deny { reason, .. } if dialect == Dialect::Flat => {
                HookReply { permission_decision: deny, permission_decision_reason: Some(reason), ..none }
            }
            Self::Context { text, .. } if dialect == Dialect::Snake => HookReply { snake_context: Some(text), ..none },
            Self::Block(text) if dialect == Dialect::Snake => HookReply { followup_message: Some(text), ..none },
            Self::Deny { reason, .. } if dialect == Dialect::Snake => {
                HookReply { permission: deny, agent_message: Some(reason), ..none }
            }
            Self::Context { event, text } => {
                specific(HookOutput { hook_event_name: event, additional_context: Some(text), ..HookOutput::default() })
            }
            Self::Block(reason) => decide(Some("block"), Some(reason)),
            Self::Notice(text) => HookReply { system_message: Some(text), ..none },
            Self::Deny { event, reason } if event == "BeforeTool" => decide(deny, Some(reason)),
            Self::Deny { event, reason } => specific(HookOutput {
                hook_event_name: event,
                permission_decision: deny,
                permission_decision_reason: Some(reason),
                ..HookOutput::default()
            }),
        })
    }
}
