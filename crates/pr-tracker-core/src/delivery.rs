//! Who is woken or alerted, and with what text.

pub mod concern;
pub mod message;
pub mod needs_you;
pub mod wake;
