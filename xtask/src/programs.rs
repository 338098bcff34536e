//! Finding and running other programs.

use std::env;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// A command that starts in the repository's top folder.
pub(crate) fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(crate::root());
    command
}

pub(crate) fn find(name: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(name)).find(|path| path.is_file())
}

/// Finds a program that a task cannot do without, or names the package to install.
pub(crate) fn require(name: &str, package: &str) -> Result<PathBuf> {
    find(name).with_context(|| format!("{name} is not on PATH; install {package}"))
}

/// Installs the GitHub simulator's packages, unless they are up to date.
pub(crate) fn prepare_simulator() -> Result<()> {
    require("node", "Node.js 20 or later")?;
    require("npm", "npm")?;
    pr_tracker_rig::Sim::start();
    Ok(())
}

/// Finds tmux and Chromium. As root on Debian, it installs whichever is missing.
pub(crate) fn prepare_terminal_and_browser() -> Result<()> {
    let has_browser = pr_tracker_rig::BROWSERS.into_iter().any(|name| find(name).is_some());
    let packages = [("tmux", find("tmux").is_some()), ("chromium", has_browser), ("fonts-dejavu-core", has_browser)];
    let missing: Vec<&str> = packages.into_iter().filter(|(_, is_there)| !is_there).map(|(name, _)| name).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let can_install = find("apt-get").is_some() && command("id").arg("-u").read()?.trim() == "0";
    ensure!(can_install, "{} is not on PATH; on Debian: sudo apt-get install {}", missing[0], missing.join(" "));
    command("apt-get").args(["update", "-qq"]).run()?;
    command("apt-get")
        .args(["install", "-y", "-qq", "--no-install-recommends"])
        .args(missing)
        .env("DEBIAN_FRONTEND", "noninteractive")
        .run()
}

pub(crate) trait Run {
    /// Runs the command with our own stdout and stderr, and fails if it does.
    fn run(&mut self) -> Result<()>;
    /// Runs the command and returns its stdout, and fails if it does.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let status = self.status().with_context(|| format!("cannot start {}", describe(self)))?;
        ensure!(status.success(), "{} failed ({status})", describe(self));
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let output = self.stderr(Stdio::inherit()).output();
        let output = output.with_context(|| format!("cannot start {}", describe(self)))?;
        ensure!(output.status.success(), "{} failed ({})", describe(self), output.status);
        Ok(String::from_utf8(output.stdout)?)
    }
}

/// The program and its first argument: the rest can be a long list of files.
fn describe(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args().take(1));
    format!("`{}`", words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" "))
}
