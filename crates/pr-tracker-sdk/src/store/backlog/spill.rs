//! The lines that the backlog's file did not take, because it was locked or full. Each has a file, and needs no lock.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use crate::os::files::{create_private_dir, private_options, read_short};

pub(super) struct Spill(pub(super) PathBuf);

impl Spill {
    pub(super) fn add(&self, line: &str) -> io::Result<()> {
        create_private_dir(&self.0)?;
        let path = self.0.join(format!("{:016x}", fastrand::u64(..)));
        let mut file = private_options().write(true).create_new(true).open(&path)?;
        file.write_all(format!("{line}\n").as_bytes()).inspect_err(|_| _ = fs::remove_file(&path))?;
        file.sync_data()
    }

    /// Each line with its file. One with no newline is still being written.
    pub(super) fn read(&self) -> impl Iterator<Item = (PathBuf, String)> + use<> {
        let paths = fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.path());
        paths.filter_map(|path| {
            let line = read_short(&path)?.strip_suffix('\n')?.to_owned();
            Some((path, line))
        })
    }

    pub(super) fn remove(&self, is_done: impl Fn(&str) -> bool) {
        for (path, _) in self.read().filter(|(_, line)| is_done(line)) {
            let _ = fs::remove_file(path);
        }
    }
}
