//! From the calls that ran, and what each printed, to what they did.

pub(super) mod effects;
pub(super) mod mcp;
pub(super) mod post;
pub(super) mod push;
pub(super) mod script;
mod work;
