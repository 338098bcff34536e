//! Where things are: the home folder, programs on `PATH`, and this executable.

use std::env;
use std::path::{Component, Path, PathBuf};

use pr_tracker_sdk::internal::{expand_home, xdg_folder};

use crate::os::files::{is_executable, is_same_file};

pub(crate) const PROGRAM: &str = "pr-tracker";

pub(crate) struct Machine {
    pub(crate) home: PathBuf,
    /// The absolute path that hooks and services run. It is text because it goes into JSON, XML and unit files.
    pub(crate) executable: String,
    search_path: Vec<PathBuf>,
}

impl Machine {
    pub(crate) fn from_env() -> Result<Self, String> {
        let home = path_variable("HOME").ok_or("HOME is not set; set it to the folder that holds your settings")?;
        let search_path: Vec<_> =
            env::split_paths(&env::var_os("PATH").unwrap_or_default()).filter(|folder| folder.is_absolute()).collect();
        let path = lasting_path_to_self(&search_path)?;
        let executable = path.to_str().filter(|text| !text.contains(char::is_control)).ok_or_else(|| {
            format!("{path:?} cannot be written into a settings file; move the executable to a path that is plain text")
        })?;
        Ok(Self { home, executable: executable.to_owned(), search_path })
    }

    /// The folder that `variable` names, else `default` under the home folder.
    pub(crate) fn folder(&self, variable: &str, default: &str) -> PathBuf {
        path_variable(variable).unwrap_or_else(|| self.home.join(default))
    }

    /// What a shell would run for `name`.
    pub(crate) fn find_program(&self, name: &str) -> Option<PathBuf> {
        self.find_programs(name).next()
    }

    /// Every program of that name on `PATH`, in order.
    pub(crate) fn find_programs(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        self.search_path.iter().map(move |folder| folder.join(name)).filter(|path| is_executable(path))
    }

    /// What a shell would run for the first word of a command, which may start with the home folder.
    pub(crate) fn resolve_program(&self, word: &str) -> Option<PathBuf> {
        if !word.contains('/') {
            return self.find_program(word);
        }
        let under_home = ["~/", "$HOME/", "${HOME}/"].iter().find_map(|prefix| word.strip_prefix(prefix));
        Some(under_home.map_or_else(|| word.into(), |rest| self.home.join(rest))).filter(|path| is_executable(path))
    }

    pub(crate) fn is_this_executable(&self, path: &Path) -> bool {
        is_same_file(path, Path::new(&self.executable))
    }

    /// A path for people to read, with `~` for the home folder.
    pub(crate) fn show(&self, path: &Path) -> String {
        match path.strip_prefix(&self.home) {
            Ok(rest) => format!("~/{}", rest.display()),
            Err(_) => path.display().to_string(),
        }
    }
}

/// An empty variable counts as unset, and a leading `~` is the home folder. XDG's have their own rule.
pub(crate) fn path_variable(name: &str) -> Option<PathBuf> {
    let value = PathBuf::from(env::var_os(name)?);
    if name.starts_with("XDG_") {
        return xdg_folder(value);
    }
    std::path::absolute(expand_home(&value, env::home_dir().as_deref())).ok()
}

/// Prefers a link to this executable over its real path: a package manager keeps the link across an upgrade, and
/// deletes the versioned folder behind it.
fn lasting_path_to_self(search_path: &[PathBuf]) -> Result<PathBuf, String> {
    let real = env::current_exe()
        .and_then(|path| path.canonicalize())
        .map_err(|error| format!("cannot find this executable ({error}); install it again"))?;
    let invoked = env::args_os().next().and_then(|word| std::path::absolute(word).ok());
    let mut candidates = search_path.iter().map(|folder| folder.join(PROGRAM)).chain(invoked);
    Ok(candidates.find(|path| *path != real && is_same_file(path, &real) && is_lasting(path)).unwrap_or(real))
}

/// fnm, a Node version manager, gives each shell a folder of links that goes away with it.
fn is_lasting(path: &Path) -> bool {
    path.components().all(|part| part != Component::ParentDir && part.as_os_str() != "fnm_multishells")
}
