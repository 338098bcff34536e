//! Replacing this process with another program, and starting one in its own process group.
//!
//! `prs` includes this file by its path, so it uses nothing else of the crate.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

/// Replaces this process with `command`. It returns only if that fails.
pub(crate) fn exec(command: &mut Command) -> io::Error {
    command.exec()
}

/// Starts `command` where a signal to this process's group, such as a closing terminal's, does not reach it.
pub(crate) fn spawn_in_own_group(command: &mut Command) -> io::Result<Child> {
    command.process_group(0).spawn()
}

/// The id of the user that this process runs as.
pub(crate) fn user_id() -> u32 {
    rustix::process::getuid().as_raw()
}
