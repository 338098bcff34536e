//! What GitHub's replies mean, and where its API is.

pub mod endpoints;
pub mod parse;
