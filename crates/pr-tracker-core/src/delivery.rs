//! Who is woken or alerted, and with what text.

pub mod alert;
pub mod concern;
pub mod message;
pub mod wake;
