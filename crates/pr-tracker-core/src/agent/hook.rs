//! The hook contract: the payload that an agent sends, and the reply that it accepts.

mod failure;
mod json;
mod payload;
mod reply;
mod tool_call;

pub use self::failure::{HookFailure, Note, recent_failures};
pub use self::payload::{Mode, Moment, Payload, Prompt, Refusal};
pub use self::reply::{HookReply, Reply};
pub use self::tool_call::ToolCall;
