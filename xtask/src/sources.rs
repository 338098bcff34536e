//! The checkout's files.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::programs::{self, Run};

/// Files that git has or would add.
pub(crate) fn source_files(wanted: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    Ok(source_paths()?.into_iter().filter(|path| path.is_file() && wanted(path)).collect())
}

/// Everything that git has or would add, with links and deleted files.
pub(crate) fn source_paths() -> Result<Vec<PathBuf>> {
    let names =
        programs::command("git").args(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).read()?;
    Ok(names.split_terminator('\0').map(|name| crate::root().join(name)).collect())
}
