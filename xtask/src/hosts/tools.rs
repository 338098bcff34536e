//! The agent hosts, and the Node and gh that they need, installed in a cache outside the repository.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::programs::{self, Run};

const CONDA_PACKAGES: [&str; 2] = ["nodejs=24", "gh=2"];
const OLDEST_NODE: (u32, u32) = (22, 19);

pub(super) struct Tools {
    /// The folder that holds the hosts' `node_modules`.
    pub(super) hosts: PathBuf,
    pub(super) node: PathBuf,
    pub(super) gh: PathBuf,
}

impl Tools {
    pub(super) fn install() -> Result<Self> {
        let cache = cache_folder()?;
        fs::create_dir_all(&cache)?;
        // Every checkout shares the cache.
        let lock = File::create(cache.join("install.lock"))?;
        lock.lock()?;

        let (node, gh) = match programs::find("micromamba") {
            Some(micromamba) => from_conda_forge(&micromamba, &cache)?,
            None => from_path().context("micromamba would install Node and gh, but it is not on PATH")?,
        };
        install_hosts(&cache, &node)?;
        Ok(Self { hosts: cache, node, gh })
    }
}

pub(crate) fn cache_folder() -> Result<PathBuf> {
    let base = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let base = base.or_else(|| Some(env::home_dir()?.join(".cache"))).context("set HOME or XDG_CACHE_HOME")?;
    Ok(base.join("pr-tracker-hosts"))
}

fn from_conda_forge(micromamba: &Path, cache: &Path) -> Result<(PathBuf, PathBuf)> {
    let prefix = cache.join("tools");
    unless_installed(&prefix, &CONDA_PACKAGES.join(" "), || {
        eprintln!("Installing Node and gh in {}", prefix.display());
        programs::command(micromamba)
            .args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"])
            .arg(&prefix)
            .args(CONDA_PACKAGES)
            .env("MAMBA_ROOT_PREFIX", cache.join("mamba"))
            .run()
    })?;
    Ok((prefix.join("bin/node"), prefix.join("bin/gh")))
}

fn from_path() -> Result<(PathBuf, PathBuf)> {
    let wanted = format!("Node.js {}.{} or later", OLDEST_NODE.0, OLDEST_NODE.1);
    let node = programs::require("node", &wanted)?;
    let version = programs::command(&node).arg("--version").read()?;
    let mut numbers = version.trim_start_matches('v').split('.').map(|number| number.parse().unwrap_or(0));
    let found = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0));
    ensure!(found >= OLDEST_NODE, "{} is {}; install {wanted}", node.display(), version.trim());
    // A version manager's shim would not work inside the rig, so ask Node where it really is.
    let node = programs::command(node).args(["--print", "process.execPath"]).read()?.trim_end().into();
    Ok((node, programs::require("gh", "the GitHub CLI")?))
}

fn install_hosts(cache: &Path, node: &Path) -> Result<()> {
    let manifest = fs::read_to_string(super::folder().join("package.json"))?;
    unless_installed(&cache.join("node_modules"), &manifest, || {
        eprintln!("Installing the agent hosts in {}", cache.display());
        fs::write(cache.join("package.json"), &manifest)?;
        let path = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths(node.parent().map(Path::to_owned).into_iter().chain(env::split_paths(&path)))?;
        programs::command("npm")
            .args(["install", "--no-package-lock", "--no-audit", "--no-fund", "--loglevel=error"])
            .env("PATH", path)
            .current_dir(cache)
            .run()
    })
}

/// Fills `folder` afresh, unless an install of the same `specification` has finished there.
fn unless_installed(folder: &Path, specification: &str, install: impl FnOnce() -> Result<()>) -> Result<()> {
    let stamp = folder.join(".installed");
    if fs::read_to_string(&stamp).is_ok_and(|installed| installed == specification) {
        return Ok(());
    }
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    install()?;
    Ok(fs::write(stamp, specification)?)
}
