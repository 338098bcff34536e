//! `cargo xtask install`: builds and installs pr-tracker, then runs its `setup`.

use std::env;
use std::ffi::OsString;
use std::path::{self, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::cargo;
use crate::programs::Run;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Install an unoptimised build, which compiles sooner
    #[arg(long)]
    debug: bool,
    /// Arguments for `pr-tracker setup`, such as --yes or --dry-run
    #[arg(last = true)]
    setup: Vec<OsString>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let root = path::absolute(install_root()?)?;
    cargo::command(&["install", "--locked", "--path", "crates/pr-tracker-cli", "--root"])
        .arg(&root)
        .args(args.debug.then_some("--debug"))
        .run()?;
    // Use the full path: `setup` writes its own path into the hooks, and PATH may lead to an older pr-tracker.
    Command::new(root.join("bin/pr-tracker")).arg("setup").args(args.setup).run()
}

fn install_root() -> Result<PathBuf> {
    ["CARGO_INSTALL_ROOT", "CARGO_HOME"]
        .into_iter()
        .find_map(|name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from))
        .or_else(|| Some(env::home_dir()?.join(".cargo")))
        .context("there is no home folder; set CARGO_INSTALL_ROOT to where pr-tracker should go")
}
