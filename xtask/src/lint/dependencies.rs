//! The dependencies' licences, and whether each is used.

use anyhow::Result;

use super::fetched;
use crate::cargo;
use crate::programs::{self, Run};

pub(super) fn licences() -> Result<()> {
    let mut deny = cargo::without_package_variables(programs::command(fetched("cargo-deny", "0.19")?));
    deny.args(["--locked", "--workspace", "check", "--config", ".ci/deny.toml", "licenses"]).run()
}

pub(super) fn unused() -> Result<()> {
    // If `CARGO` is set, cargo-machete takes itself for a subcommand and skips its first argument.
    cargo::without_package_variables(programs::command(fetched("cargo-machete", "0.9")?)).env_remove("CARGO").run()
}
