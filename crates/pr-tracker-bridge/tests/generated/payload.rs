//! The keys of a hook's payload that an adapter sends, for the bindings' types. The parser is in the core.

#![expect(dead_code, reason = "only the schema is used")]

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

/// What an adapter sends to the hook. An agent's own payload has more keys, and can be passed as it is.
#[derive(Serialize, JsonSchema)]
pub(crate) struct HookPayload {
    /// The session. It should survive a resume.
    session_id: String,
    /// The point in the session.
    #[serde(skip_serializing_if = "never")]
    hook_event_name: HookEventName,
    /// The session's folder.
    #[serde(skip_serializing_if = "never")]
    cwd: String,
    /// The agent's process, so that the session ends with it.
    #[serde(skip_serializing_if = "never")]
    host_pid: u32,
    /// The subagent that made the call.
    #[serde(skip_serializing_if = "never")]
    agent_id: String,
    /// The tool, which is `Bash` for any POSIX shell.
    #[serde(skip_serializing_if = "never")]
    tool_name: String,
    /// Its arguments, which for a shell hold `command`.
    #[serde(skip_serializing_if = "never")]
    tool_input: Value,
    /// What it gave.
    #[serde(skip_serializing_if = "never")]
    tool_response: Value,
    /// What a tool that failed printed.
    #[serde(skip_serializing_if = "never")]
    error: String,
    /// The prompt.
    #[serde(skip_serializing_if = "never")]
    prompt: String,
    /// The user did not type the prompt.
    #[serde(skip_serializing_if = "never")]
    automated: bool,
    /// How the session started, or was resumed.
    #[serde(skip_serializing_if = "never")]
    source: String,
    /// Why the session ended.
    #[serde(skip_serializing_if = "never")]
    reason: String,
    /// How the turn ended.
    #[serde(skip_serializing_if = "never")]
    last_assistant_message: String,
}

/// A point in a session.
#[derive(Serialize, JsonSchema)]
enum HookEventName {
    SessionStart,
    UserPromptSubmit,
    PreToolUse,
    PostToolUse,
    PostToolUseFailure,
    Stop,
    SessionEnd,
}

/// Makes a key optional without making it nullable.
fn never<T>(_: &T) -> bool {
    false
}
