//! Files, processes and signals: everything in the command that depends on the platform.

pub(crate) mod desktop;
pub(crate) mod files;
pub(crate) mod inbox;
pub(crate) mod process;
pub(crate) mod signals;
