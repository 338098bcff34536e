//! `prs`, which becomes the `pr-tracker pick` beside it, so that nothing is linked or shipped twice.

#[path = "os/process.rs"]
#[expect(dead_code, reason = "only `exec` is needed here")]
mod process;

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    // The path that we were run by comes first: a package manager's link outlives the file behind it.
    let called = env::args_os().next().map(PathBuf::from).filter(|path| path.components().count() > 1);
    let real = env::current_exe().and_then(|path| path.canonicalize()).ok();
    let sibling =
        called.into_iter().chain(real).map(|path| path.with_file_name("pr-tracker")).find(|path| path.is_file());
    let error =
        process::exec(Command::new(sibling.unwrap_or("pr-tracker".into())).arg("pick").args(env::args_os().skip(1)));
    let _ = writeln!(io::stderr(), "prs: cannot run pr-tracker, which is installed with it: {error}");
    ExitCode::FAILURE
}
