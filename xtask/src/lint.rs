//! `cargo xtask lint`: every linter, each run even if an earlier one objects.

mod confined;
mod dependencies;
mod levels;
mod links;
mod manual;
mod packaging;
mod python;
mod rust_source;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;

pub(crate) use self::links::dead_links;
use crate::cargo;
use crate::programs::{self, Run};
use crate::sources::source_files;

type Linter = fn() -> Result<()>;

const LINTERS: &[(&str, Linter)] = &[
    ("rustfmt", rustfmt),
    ("shellcheck", shellcheck),
    ("eslint", eslint),
    ("tsc", tsc),
    ("ruff", python::ruff),
    ("mypy", python::mypy),
    ("clippy", clippy),
    ("rustdoc", rustdoc),
    ("stubtest", python::stubtest),
    ("levels", levels::check),
    ("links", links::check),
    ("confined", confined::check),
    ("licences", dependencies::licences),
    ("unused-dependencies", dependencies::unused),
];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The linters to run [default: all]
    #[arg(value_name = "LINTER", value_parser = PossibleValuesParser::new(linters().map(|(name, _)| name)))]
    names: Vec<String>,
}

fn linters() -> impl Iterator<Item = (&'static str, Linter)> {
    LINTERS.iter().copied().chain(packaging::LINTERS)
}

pub(crate) fn run(args: Args) -> Result<()> {
    let mut failed = Vec::new();
    for (name, linter) in linters() {
        if !args.names.is_empty() && !args.names.iter().any(|wanted| wanted == name) {
            continue;
        }
        eprintln!("lint: {name}");
        if let Err(error) = linter() {
            eprintln!("{error:#}");
            failed.push(name);
        }
    }
    ensure!(failed.is_empty(), "lint failed: {}", failed.join(", "));
    Ok(())
}

fn rustfmt() -> Result<()> {
    cargo::command(&["fmt", "--all", "--check"]).run()
}

fn clippy() -> Result<()> {
    cargo::command(&["clippy", "--workspace", "--all-targets", "--", "-D", "warnings"]).run()
}

fn rustdoc() -> Result<()> {
    cargo::command(&["doc", "--workspace", "--no-deps", "--document-private-items"])
        .env("RUSTDOCFLAGS", "-D warnings")
        .run()
}

fn eslint() -> Result<()> {
    node_tool("eslint")?
        .args(["--config", ".ci/eslint.config.js", "--max-warnings", "0"])
        .args(source_files(|path| has_extension(path, &["js", "mjs", "cjs"]))?)
        .run()
}

fn tsc() -> Result<()> {
    manual::extract("js")?;
    node_tool("tsc")?.args(["--project", ".ci"]).run()
}

/// A linter that `.ci/package.json` pins. The first call installs them all.
fn node_tool(name: &str) -> Result<Command> {
    static INSTALLED: AtomicBool = AtomicBool::new(false);
    if !INSTALLED.load(Ordering::Relaxed) {
        programs::command(programs::require("npm", "Node.js 20.19 or later, with npm")?)
            .args(["ci", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"])
            .current_dir(crate::root().join(".ci"))
            .run()?;
        INSTALLED.store(true, Ordering::Relaxed);
    }
    Ok(programs::command(crate::root().join(".ci/node_modules/.bin").join(name)))
}

fn shellcheck() -> Result<()> {
    programs::command(programs::require("shellcheck", "shellcheck")?)
        .args(source_files(|path| has_extension(path, &["sh", "bash"]) || starts_a_shell(path))?)
        .run()
}

/// A linter from `PATH`, or else from conda-forge.
fn fetched(name: &str, version: &str) -> Result<PathBuf> {
    let (None, Some(micromamba)) = (programs::find(name), programs::find("micromamba")) else {
        return programs::require(name, &format!("{name}, or micromamba to fetch it"));
    };
    let cache = crate::hosts::cache_folder()?;
    let program = cache.join(name).join("bin").join(name);
    if !program.exists() {
        programs::command(micromamba)
            .args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"])
            .arg(cache.join(name))
            .arg(format!("{name}={version}"))
            .env("MAMBA_ROOT_PREFIX", cache.join("mamba"))
            .run()?;
    }
    Ok(program)
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|extension| found == *extension))
}

fn starts_a_shell(path: &Path) -> bool {
    let first_line = File::open(path).ok().and_then(|file| BufReader::new(file).lines().next()?.ok());
    first_line.is_some_and(|line| {
        line.starts_with("#!") && line.split(['/', ' ']).any(|word| matches!(word, "sh" | "bash" | "dash"))
    })
}
