//! Fetching the pull requests that are due, once or for as long as there is work.

mod engine;
pub(crate) mod refresh;
pub(crate) mod watcher;
