//! The Python linters, in a virtual environment of their own.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use pr_tracker_rig::Rig;

use super::{has_extension, manual, source_files};
use crate::cargo;
use crate::programs::{self, Run};

const SOURCE: &str = "crates/pr-tracker-py/python";

pub(super) fn ruff() -> Result<()> {
    let files = source_files(|path| has_extension(path, &["py", "pyi"]))?;
    let run = |task: &[&str]| module("ruff")?.args(task).args(["--config", ".ci/ruff.toml"]).args(&files).run();
    run(&["check"]).and(run(&["format", "--diff", "--quiet"]))
}

pub(super) fn mypy() -> Result<()> {
    module("mypy")?
        .args(["--config-file", ".ci/mypy.ini", SOURCE, "packaging", "tests/bindings/python/usage.py", "examples"])
        .arg(manual::extract("python")?)
        .run()
}

/// Compares the stub with the module that it describes.
pub(super) fn stubtest() -> Result<()> {
    let rig = Rig::new(cargo::build_for_tests()?);
    module("mypy.stubtest")?
        .args(["--mypy-config-file", ".ci/mypy.ini", "pr_tracker._native"])
        .env("PYTHONPATH", rig.install_python_package())
        .env("MYPYPATH", SOURCE)
        .run()
}

fn module(name: &str) -> Result<Command> {
    let mut python = programs::command(environment()?.join("bin/python"));
    python.args(["-m", name]);
    Ok(python)
}

/// Installs the linters, unless they are up to date.
fn environment() -> Result<PathBuf> {
    let folder = crate::root().join("target/python-linters");
    let (wanted, installed) = (crate::root().join(".ci/requirements.txt"), folder.join("requirements.txt"));
    if fs::read(&installed).ok() != Some(fs::read(&wanted)?) {
        let python = programs::require("python3", "Python 3.11 or later, with venv")?;
        programs::command(python).args(["-m", "venv", "--clear"]).arg(&folder).run()?;
        programs::command(folder.join("bin/python"))
            .args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--requirement"])
            .arg(&wanted)
            .run()?;
        fs::copy(wanted, installed)?;
    }
    Ok(folder)
}
