//! The hook contract: what a host sends, and what it takes back.

mod failure;
mod json;
mod payload;
mod reply;

pub use self::failure::{HookFailure, Note, recent_failures};
pub use self::payload::{Mode, Moment, Payload, Prompt, Refusal, ToolCall};
pub use self::reply::{HookReply, Reply};
