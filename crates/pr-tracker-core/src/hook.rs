//! The hook contract: what a host sends, and what it takes back.

mod json;
mod payload;
mod reply;

pub use payload::{Mode, Moment, Payload, Prompt, ToolCall};
pub use reply::{HookReply, Reply};
