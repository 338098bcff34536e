//! Wiring pr-tracker into agent hosts, and taking it out again.
//!
//! A host (`hosts`) names the files that it needs. Each is a `ManagedFile`, which only turns text into text.
//! `change` works out what that means for the disk, and `plan` gathers the changes, shows them and applies them.

pub(crate) mod finding;
pub(crate) mod hook_command;
pub(crate) mod hooks_file;
pub(crate) mod host_files;
pub(crate) mod hosts;
pub(crate) mod leftovers;
pub(crate) mod machine;
pub(crate) mod managed;
pub(crate) mod parts;
pub(crate) mod plan;
pub(crate) mod process;
pub(crate) mod service;

mod autostart;
mod change;
mod disk;
mod json;
mod mcp_json;
mod own_files;
mod receipts;
