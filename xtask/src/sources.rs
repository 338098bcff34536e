//! The checkout's files.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::programs::{self, Run};

/// Files that git has or would add.
pub(crate) fn source_files(wanted: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let names =
        programs::command("git").args(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).read()?;
    let paths = names.split_terminator('\0').map(|name| crate::root().join(name));
    Ok(paths.filter(|path| path.is_file() && wanted(path)).collect())
}
