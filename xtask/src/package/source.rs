//! A git repository that holds the checkout as it is now, and the way to build from clones of it.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::cargo;
use crate::programs::{self, Run};

pub(super) struct Source {
    /// Outside the checkout. Every install gets a folder in it.
    pub(super) scratch: PathBuf,
    pub(super) repository: PathBuf,
    pub(super) target_folder: PathBuf,
    pub(super) version: String,
    /// The executables that every package must have.
    pub(super) commands: Vec<String>,
    profile: String,
    search_path: OsString,
}

impl Source {
    pub(super) fn snapshot(scratch: &Path, profile: &str) -> Result<Self> {
        let metadata: Value =
            serde_json::from_str(&cargo::command(&["metadata", "--no-deps", "--format-version=1"]).read()?)?;
        let mut packages = metadata["packages"].as_array().into_iter().flatten();
        let cli = packages.find(|package| package["name"] == "pr-tracker-cli").context("cargo names no CLI crate")?;
        let targets = cli["targets"].as_array().into_iter().flatten().filter(|target| target["kind"][0] == "bin");
        let inherited = env::var_os("PATH").unwrap_or_default();
        let source = Self {
            scratch: scratch.to_owned(),
            repository: scratch.join("pr-tracker"),
            target_folder: metadata["target_directory"].as_str().context("cargo names no target folder")?.into(),
            version: cli["version"].as_str().context("cargo names no version")?.to_owned(),
            commands: targets.filter_map(|target| target["name"].as_str().map(str::to_owned)).collect(),
            profile: profile.to_owned(),
            search_path: env::join_paths([scratch.join("shim")].into_iter().chain(env::split_paths(&inherited)))?,
        };
        source.copy_checkout()?;
        fs::create_dir(scratch.join("shim"))?;
        fs::copy(crate::root().join("xtask/src/package/cargo-shim.sh"), source.shim())?;
        Ok(source)
    }

    pub(super) fn url(&self) -> String {
        format!("file://{}", self.repository.display())
    }

    /// A build tool. It keeps the user's registry settings, and all its cargo builds share one target folder.
    pub(super) fn tool(&self, program: impl AsRef<OsStr>, folder: &Path) -> Command {
        let mut tool = cargo::without_package_variables(Command::new(program));
        tool.current_dir(folder)
            .env("PATH", &self.search_path)
            .env("CARGO", self.shim())
            .env("REAL_CARGO", env::var_os("CARGO").or(programs::find("cargo").map(Into::into)).unwrap_or_default())
            .env("SNAPSHOT", &self.repository)
            .env("CARGO_TARGET_DIR", &self.target_folder)
            .env("PR_TRACKER_CARGO_PROFILE", &self.profile);
        tool
    }

    /// A working copy of its own, for a tool that builds in place.
    pub(super) fn clone_into(&self, folder: &Path) -> Result<PathBuf> {
        git(folder).args(["clone", "--quiet", &self.url(), "clone"]).run()?;
        Ok(folder.join("clone"))
    }

    fn shim(&self) -> PathBuf {
        self.scratch.join("shim/cargo")
    }

    /// Copies the checkout with its uncommitted work. Each file keeps its time, which `cargo-shim.sh` relies on.
    fn copy_checkout(&self) -> Result<()> {
        for path in crate::sources::source_paths()? {
            let copy = self.repository.join(path.strip_prefix(crate::root())?);
            fs::create_dir_all(copy.parent().context("a file has a folder")?)?;
            if path.is_symlink() {
                symlink(path.read_link()?, &copy)?;
            } else if path.is_file() {
                fs::copy(&path, &copy)?;
                File::open(&copy)?.set_modified(path.metadata()?.modified()?)?;
            }
        }
        git(&self.repository).args(["init", "--quiet", "--initial-branch=main"]).run()?;
        git(&self.repository).args(["add", "--all", "--force"]).run()?;
        let identity = ["-c", "user.name=xtask", "-c", "user.email=xtask@example.invalid"];
        git(&self.repository).args(identity).args(["commit", "--quiet", "--message=Snapshot"]).run()
    }
}

/// A git command without the user's settings, which may sign commits or run hooks.
fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(folder).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
    git
}
