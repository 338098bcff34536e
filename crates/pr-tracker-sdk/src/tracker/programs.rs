//! Finding gh and the agents where `setup` found them, since a watcher has the `PATH` of whoever started it.

use std::collections::BTreeMap;
use std::env;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

use crate::Tracker;
use crate::error::{Error, Result};
use crate::os::files::{open_private, read_short};

fn list_path(tracker: &Tracker) -> PathBuf {
    tracker.state().0.join("programs.json")
}

#[doc(hidden)]
impl Tracker {
    /// Notes where programs are, by name. With none, it forgets them.
    pub fn remember_programs(&self, programs: &BTreeMap<&str, PathBuf>) -> Result<()> {
        let path = list_path(self);
        let _ = std::fs::remove_file(&path);
        match serde_json::to_vec(programs).ok().filter(|_| !programs.is_empty()) {
            Some(json) => open_private(&path)?.write_all(&json).map_err(Error::io(&path)),
            None => Ok(()),
        }
    }
}

/// Runs the program of that name on `PATH`, or else the one that `setup` found.
pub(crate) fn program(tracker: &Tracker, name: &str) -> Command {
    let search_path = Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    let remembered = || {
        let mut programs: BTreeMap<String, PathBuf> = serde_json::from_str(&read_short(&list_path(tracker))?).ok()?;
        programs.remove(name).filter(|path| path.is_absolute() && path.is_file())
    };
    let is_on_path = search_path.iter().any(|folder| folder.join(name).is_file());
    let Some(path) = (!is_on_path).then(remembered).flatten() else { return Command::new(name) };
    let mut command = Command::new(&path);
    // A program from npm needs the `node` that is beside it.
    command
        .envs(env::join_paths(search_path.iter().map(PathBuf::as_path).chain(path.parent())).map(|all| ("PATH", all)));
    command
}
