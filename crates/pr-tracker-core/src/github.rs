//! What GitHub's replies mean, and where its API is.

pub mod actions;
pub mod endpoints;
pub mod fingerprint;
pub mod parse;
pub mod protection;
pub mod proxy;
pub mod reply;
pub mod watched;
