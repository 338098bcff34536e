//! Calling cargo so that every task shares one set of compiled dependencies.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::programs::{self, Run};

pub(crate) fn command(args: &[&str]) -> Command {
    let mut cargo = programs::command(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(args);
    without_package_variables(cargo)
}

/// `cargo run` describes xtask in these. Build scripts that watch them would run again, and recompile their C.
pub(crate) fn without_package_variables(mut command: Command) -> Command {
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            command.env_remove(name);
        }
    }
    command
}

/// The pr-tracker that a task runs.
#[derive(clap::Args)]
pub(crate) struct Product {
    /// Use this pr-tracker instead of building one
    #[arg(long, value_name = "PATH")]
    executable: Option<PathBuf>,
}

impl Product {
    pub(crate) fn is_given(&self) -> bool {
        self.executable.is_some()
    }

    /// The path of the given executable, or else of one built with this cargo profile.
    pub(crate) fn executable(&self, profile: &str) -> Result<PathBuf> {
        match &self.executable {
            Some(path) => path.canonicalize().with_context(|| format!("no executable at {}", path.display())),
            None => build(&["build", "--bin", "pr-tracker", "--profile", profile]),
        }
    }

    /// Builds the bindings' modules. An executable that was given must have its own in `deps` beside it.
    pub(crate) fn build_modules(&self, profile: &str) -> Result<()> {
        match self.executable {
            Some(_) => Ok(()),
            None => command(&["build", "--workspace", "--lib", "--profile", profile]).run(),
        }
    }
}

/// Builds what the tests will need anyway, the bindings' modules included, and returns the executable.
pub(crate) fn build_for_tests() -> Result<PathBuf> {
    build(&["test", "--no-run", "--test", "bindings"])
}

fn build(args: &[&str]) -> Result<PathBuf> {
    build_named("pr-tracker", args)
}

pub(crate) fn build_named(name: &str, args: &[&str]) -> Result<PathBuf> {
    // With `--workspace` the dependencies get the features that they have in the tests.
    let messages = command(args).args(["--workspace", "--message-format=json-render-diagnostics"]).read()?;
    messages
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .filter(|message| message["target"]["name"] == name)
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .context("cargo named no executable")
}

/// Builds the npm package's native module, unoptimised, and returns its path.
pub(crate) fn build_node_module() -> Result<PathBuf> {
    let messages = command(&["build", "--workspace", "--lib", "--message-format=json-render-diagnostics"]).read()?;
    messages
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .filter(|message| message["target"]["name"] == "pr_tracker_node")
        .flat_map(|message| serde_json::from_value::<Vec<PathBuf>>(message["filenames"].clone()).unwrap_or_default())
        .find(|path| path.extension().is_some_and(|extension| extension == env::consts::DLL_EXTENSION))
        .context("cargo named no native module")
}
