//! The throw-away machine: a home folder, an environment, and the programs on its PATH.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::process::poll;
use crate::{Call, Sim};

/// The rig's `GH_TOKEN`.
pub const TOKEN: &str = "dummy-token";

/// The only real programs on the rig's PATH, so that nothing reaches a real gh, agent or desktop.
const SYSTEM_PROGRAMS: &str = "sh bash env git ps cat sleep printf echo true false test kill mkdir rm mv cp ls touch \
    head tail grep sed tr wc date dirname basename uname chmod";

/// A home of its own, an emptied environment and a GitHub of its own, around one executable.
///
/// A [`Process`](crate::Process) ends when it is dropped. Dropping the rig ends a watcher that started by itself.
pub struct Rig {
    pub sim: Sim,
    executable: PathBuf,
    env: BTreeMap<String, OsString>,
    home: PathBuf,
    _folder: TempDir,
}

impl Rig {
    pub fn new(executable: impl AsRef<Path>) -> Self {
        let folder = tempfile::Builder::new().prefix("pr-tracker-").tempdir().expect("a temporary folder");
        let root = folder.path().canonicalize().expect("the temporary folder exists");
        let (home, system) = (root.join("home"), root.join("system"));
        fs::create_dir_all(home.join("bin")).expect("the temporary folder is writable");
        link_system_programs(&system);

        let sim = Sim::start();
        let path = std::env::join_paths([home.join("bin"), system]).expect("no colon in the temporary folder's name");
        let env = [
            ("HOME", home.clone().into()),
            ("PATH", path),
            ("LANG", "C.UTF-8".into()),
            ("TZ", "UTC".into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("PR_TRACKER_POLICY_ROOT", home.join("root").into()),
            ("GIT_CEILING_DIRECTORIES", root.into()),
            ("GH_TOKEN", TOKEN.into()),
            ("PR_TRACKER_GITHUB_API_URL", sim.url().into()),
        ];
        let env = env.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        let executable = std::path::absolute(executable).expect("the executable has a path");
        Self { sim, executable, env, home, _folder: folder }
    }

    pub fn executable(&self) -> &Path {
        &self.executable
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    /// The state folder, which need not exist yet.
    pub fn state(&self) -> PathBuf {
        let variable = |name| self.env.get(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        variable("PR_TRACKER_STATE_DIR").unwrap_or_else(|| {
            variable("XDG_STATE_HOME").unwrap_or_else(|| self.home.join(".local/state")).join("pr-tracker")
        })
    }

    pub fn set_env(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.insert(name.to_owned(), value.into());
    }

    pub fn unset_env(&mut self, name: &str) {
        self.env.remove(name);
    }

    /// Writes a file under the home folder, and the folders above it.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.home.join(path);
        fs::create_dir_all(path.parent().expect("a file has a folder")).expect("the home folder is writable");
        fs::write(&path, content).expect("the home folder is writable");
        path
    }

    /// A file under the home folder; empty if there is none.
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        String::from_utf8_lossy(&fs::read(self.home.join(path)).unwrap_or_default()).into_owned()
    }

    pub fn settings(&self, toml: impl AsRef<[u8]>) {
        self.write(".config/pr-tracker/settings.toml", toml);
    }

    /// Puts a shell script on the PATH.
    pub fn program(&self, name: &str, script: &str) -> PathBuf {
        let path = self.home.join("bin").join(name);
        // A child writes it: another thread's fork could inherit our descriptor, and an open file cannot be run.
        let write = ["-c", r#"cat >"$0" && chmod 755 "$0""#, path.to_str().expect("a UTF-8 path")];
        Call::new(self.command("sh", &write)).stdin(format!("#!/bin/sh\n{script}\n")).ok();
        path
    }

    /// Makes a git repository under the home folder, with one commit on `branch` and `repo` as its origin.
    pub fn checkout(&self, folder: &str, repo: &str, branch: &str) -> PathBuf {
        let path = self.home.join(folder);
        self.git(&self.home, &["init", "-q", "--template=", "-b", branch, folder]);
        self.git(&path, &["remote", "add", "origin", &format!("git@github.com:{repo}.git")]);
        self.git(&path, &["commit", "-q", "--allow-empty", "-m", "Start"]);
        path
    }

    #[track_caller]
    pub fn git(&self, folder: &Path, args: &[&str]) -> String {
        let identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.invalid"];
        Call::new(self.command("git", &[&identity, args].concat())).cwd(folder).ok().trim_end().to_owned()
    }

    /// Any program, with the rig's environment, in the home folder.
    pub fn command(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).env_clear().envs(&self.env).current_dir(&self.home);
        command
    }

    /// `pr-tracker ARGS`, not yet started.
    pub fn call(&self, args: &[&str]) -> Call {
        Call::new(self.command(&self.executable, args))
    }

    /// Runs `pr-tracker ARGS`, insists on success, and returns stdout.
    #[track_caller]
    pub fn cli(&self, args: &[&str]) -> String {
        self.call(args).ok()
    }

    /// The id of this rig's watcher, if one is running.
    pub fn watcher(&self) -> Option<i32> {
        let pid = fs::read_to_string(self.state().join("watcher.pid")).ok()?.trim().parse().ok()?;
        (pid > 1 && self.owns(pid)).then_some(pid)
    }

    /// Kills the watcher, if one is running, and returns once it is gone.
    pub fn kill_watcher(&self) {
        let Some(pid) = self.watcher() else { return };
        if let Some(process) = Pid::from_raw(pid) {
            let _ = kill_process(process, Signal::KILL);
        }
        poll(Duration::from_millis(10), || !self.owns(pid));
    }

    /// A stale pid file may name a stranger, so only a process with this rig's home counts.
    fn owns(&self, pid: i32) -> bool {
        let environment = if cfg!(target_os = "linux") {
            fs::read(format!("/proc/{pid}/environ"))
        } else {
            Command::new("ps").args(["-Eww", "-o", "command=", "-p", &pid.to_string()]).output().map(|ps| ps.stdout)
        };
        let home = format!("HOME={}", self.home.display());
        environment.is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(&home))
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.kill_watcher();
        if !std::thread::panicking() {
            let stats = self.sim.stats();
            assert_eq!(stats["invalid"], 0, "a query was not valid against GitHub's schema: {:#}", stats["recent"]);
            let exceeded = stats["secondaryExceeded"].as_object().is_some_and(|limits| !limits.is_empty());
            assert!(!exceeded, "GitHub's secondary limits were exceeded: {}", stats["secondaryPeak"]);
        }
    }
}

/// Every file and folder below `folder`.
pub fn walk(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut found: Vec<_> = entries.flat_map(|path| [walk(&path), vec![path]].concat()).collect();
    found.sort();
    found
}

pub(crate) fn system_program(name: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?).map(|entry| entry.join(name)).find(|file| file.is_file())
}

fn link_system_programs(folder: &Path) {
    fs::create_dir(folder).expect("the temporary folder is writable");
    for name in SYSTEM_PROGRAMS.split(' ') {
        if let Some(real) = system_program(name) {
            symlink(real, folder.join(name)).expect("the temporary folder takes links");
        }
    }
}
