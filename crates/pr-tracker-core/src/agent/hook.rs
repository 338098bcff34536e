//! The hook contract: the payload that an agent sends, and the reply that it accepts.

mod failure;
mod json;
mod payload;
mod reply;

pub use self::failure::{HookFailure, Note, recent_failures};
pub use self::payload::{Mode, Moment, Payload, Prompt, Refusal, ToolCall};
pub use self::reply::{HookReply, Reply};
