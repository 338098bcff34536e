//! Wiring pr-tracker into coding agents, and taking it out again.
//!
//! An agent (`agents`) names the files that it needs. Each is a `ManagedFile`, which only turns text into text.
//! `change` works out what that means for the disk, and `plan` gathers the changes, shows them and applies them.

pub(crate) mod agent_files;
pub(crate) mod agents;
pub(crate) mod files;
pub(crate) mod finding;
pub(crate) mod machine;
pub(crate) mod plan;
pub(crate) mod process;
pub(crate) mod python_tool;
pub(crate) mod service;

mod change;
mod receipts;
