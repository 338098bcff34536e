//! The reply that a hook prints for the agent.

use serde::Serialize;
use serde_json::{Value, json};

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
    pub fn to_json(&self) -> Value {
        let specific = |output| HookReply { hook_specific_output: Some(output), ..HookReply::default() };
        let decide = |decision, reason| HookReply { decision, reason, ..HookReply::default() };
        json!(match self {
            Self::Context { event, text } => {
                specific(HookOutput { hook_event_name: event, additional_context: Some(text), ..HookOutput::default() })
            }
            Self::Block(reason) => decide(Some("block"), Some(reason)),
            Self::Notice(text) => HookReply { system_message: Some(text), ..HookReply::default() },
            Self::Deny { event, reason } if event == "BeforeTool" => decide(Some("deny"), Some(reason)),
            Self::Deny { event, reason } => specific(HookOutput {
                hook_event_name: event,
                permission_decision: Some("deny"),
                permission_decision_reason: Some(reason),
                ..HookOutput::default()
            }),
        })
    }
}
