//! The hook contract: what a host sends, and what it takes back.

mod failure;
mod json;
mod payload;
mod reply;

pub use failure::{HookFailure, Note, recent_failures};
pub use payload::{Mode, Moment, Payload, Prompt, Refusal, ToolCall};
pub use reply::{HookReply, Reply};
