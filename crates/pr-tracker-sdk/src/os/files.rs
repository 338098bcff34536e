//! Reading and writing files privately, within bounds, and without blocking.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::io::{self, Read, Seek, SeekFrom, Write};
/// Reading and writing at an offset, which leaves the file's cursor alone.
pub(crate) use std::os::unix::fs::FileExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use rustix::fs::OFlags;

use crate::error::{Error, Result};

/// Changes whenever a file is written to or replaced.
pub(crate) type Stamp = Option<(u64, u64, i64, i64)>;

/// Options under which a new file is for its owner alone.
pub(crate) fn private_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o600);
    options
}

/// Creates a folder and its missing parents, for their owner alone.
pub(crate) fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Restricts an existing file to its owner.
pub(crate) fn make_private(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(0o600))
}

/// Opens a file for appending, creating it and its folder for their owner alone.
pub(crate) fn open_private(path: &Path) -> Result<File> {
    let open = || private_options().create(true).append(true).open(path);
    let opened = open().or_else(|error| match (error.kind(), path.parent()) {
        (io::ErrorKind::NotFound, Some(dir)) => create_private_dir(dir).and_then(|()| open()),
        _ => Err(error),
    });
    opened.map_err(Error::io(path))
}

/// Appends to a file, which past `max_bytes` first moves to [`rotated`], replacing the one before.
pub(crate) fn append_rotating(path: &Path, text: &str, max_bytes: u64) -> Result<()> {
    if fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() > max_bytes) {
        let _ = fs::rename(path, rotated(path));
    }
    open_private(path)?.write_all(text.as_bytes()).map_err(Error::io(path))
}

pub(crate) fn rotated(path: &Path) -> PathBuf {
    path.with_added_extension("1")
}

/// The first `max_bytes` of a file. A pipe or a device in its place neither blocks nor goes on for ever.
pub(crate) fn read_head(path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
    let file = OpenOptions::new().read(true).custom_flags(OFlags::NONBLOCK.bits().cast_signed()).open(path)?;
    let mut bytes = Vec::with_capacity(4096);
    file.take(max_bytes).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// One of git's or gh's own files, which are a few lines long.
pub(crate) fn read_short(path: &Path) -> Option<String> {
    String::from_utf8(read_head(path, 1 << 20).ok()?).ok()
}

/// The last `max_bytes` of an ordinary file. Anything else, such as a pipe, could block the hook.
pub(crate) fn read_tail(path: &Path, max_bytes: u64) -> Option<String> {
    let size = fs::metadata(path).ok().filter(fs::Metadata::is_file)?.len();
    let (mut file, mut bytes) = (File::open(path).ok()?, Vec::new());
    file.seek(SeekFrom::Start(size.saturating_sub(max_bytes))).ok()?;
    file.take(max_bytes).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// Repeats `attempt` until it succeeds, for up to `limit`.
pub(crate) fn retry_for<E>(limit: Duration, attempt: impl Fn() -> Result<(), E>) -> Result<(), E> {
    let deadline = Instant::now() + limit;
    loop {
        match attempt() {
            Err(_) if Instant::now() < deadline => thread::sleep(Duration::from_millis(5)),
            outcome => return outcome,
        }
    }
}

pub(crate) fn stamp(path: &Path) -> Stamp {
    fs::metadata(path).ok().map(|file| (file.ino(), file.size(), file.mtime(), file.mtime_nsec()))
}
