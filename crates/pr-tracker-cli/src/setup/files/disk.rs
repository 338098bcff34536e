//! Reading and replacing files that belong to someone else.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use pr_tracker_sdk::internal::limits;

use crate::os::files::{copy_access, is_writable, permissions};

pub(crate) const BYTE_ORDER_MARK: char = '\u{feff}';
const MAX_LINKS: usize = 40;

/// Who may read a file that is about to be written.
pub(crate) enum Access<'a> {
    /// The mode and owner of another file.
    Like(&'a Metadata),
    /// A mode, less the umask.
    Mode(u32),
}

/// A file's text, or `None` if there is no such file.
pub(crate) fn read(path: &Path) -> io::Result<Option<String>> {
    match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
        Ok(found) if !found.is_file() => Err(io::Error::other("not a regular file")),
        Ok(found) => {
            limits::AGENT_SETTINGS.check(found.len().try_into().unwrap_or(usize::MAX)).map_err(io::Error::other)?;
            fs::read_to_string(path).map(Some)
        }
    }
}

/// The text to parse: empty for a missing file, and without a byte order mark.
pub(crate) fn read_body(path: &Path) -> Result<String, String> {
    let mut text = read(path).map_err(|error| error.to_string())?.unwrap_or_default();
    text.drain(..text.len() - body(&text).len());
    Ok(text)
}

pub(crate) fn body(text: &str) -> &str {
    text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text)
}

/// Where a chain of symbolic links ends, whether or not a file is there.
pub(crate) fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if !path.is_symlink() {
            return Ok(path);
        }
        path = folder_of(&path).join(fs::read_link(&path)?);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// The folders that writing `path` would create, innermost first.
pub(crate) fn missing_folders(path: &Path) -> Vec<PathBuf> {
    folder_of(path).ancestors().take_while(|folder| !folder.exists()).map(Path::to_owned).collect()
}

/// Replaces a file so that a reader sees the old text or the new, never a part of either, even after a crash.
pub(crate) fn write_atomically(path: &Path, text: &str, access: Access<'_>) -> io::Result<()> {
    let folder = folder_of(path);
    fs::create_dir_all(folder)?;
    let initial_mode = match access {
        Access::Like(_) => 0o600,
        Access::Mode(mode) => mode,
    };
    let mut file =
        tempfile::Builder::new().prefix(".pr-tracker-").permissions(permissions(initial_mode)).tempfile_in(folder)?;
    if let Access::Like(model) = access {
        copy_access(model, file.as_file())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

/// Whether an existing file may not be written, by its mode or its file system.
pub(crate) fn is_read_only(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| found.permissions().readonly() || !is_writable(path))
}

/// Replaces a file in one step, or else writes into it: a file that is mounted into a container cannot be replaced.
pub(crate) fn replace(path: &Path, text: &str, access: Access<'_>) -> io::Result<()> {
    use ErrorKind::{CrossesDevices, PermissionDenied, ReadOnlyFilesystem, ResourceBusy};
    match write_atomically(path, text, access) {
        Err(error)
            if matches!(error.kind(), ResourceBusy | CrossesDevices | PermissionDenied | ReadOnlyFilesystem)
                && path.is_file() =>
        {
            let mut file = fs::OpenOptions::new().write(true).open(path)?;
            file.write_all(text.as_bytes())?;
            file.set_len(text.len() as u64)?;
            file.sync_all()
        }
        written => written,
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
