//! Files, processes and environment variables: everything that depends on the platform.

pub(crate) mod child;
pub(crate) mod desktop;
pub(crate) mod environment;
pub(crate) mod files;
pub(crate) mod git;
pub(crate) mod poll;
pub(crate) mod process;
pub(crate) mod state_dir;
pub(crate) mod talk;
pub(crate) mod tmux;
