//! A file of lines whose space is taken in advance, so that a line can be added while the disk is full.
//!
//! It is only ever overwritten in place. Free space is zeros, and a line that is done with becomes blanks.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::time::Duration;

use super::spill::Spill;
use crate::os::files::{FileExt, private_options, retry_for};

/// Room for about 200 PRs.
const RESERVED_BYTES: usize = 64 << 10;
/// The file grows to this where the disk allows, as when the ledger is only locked.
const MAX_BYTES: usize = 1 << 20;
const LOCK_WAIT: Duration = Duration::from_secs(1);

pub(super) struct Lines(pub(super) PathBuf);

impl Lines {
    /// Every line. It is called whenever the ledger is opened, so with none it reads one byte and takes no lock.
    pub(super) fn read(&self) -> Vec<String> {
        self.read_file().into_iter().chain(self.spill().read().map(|(_, line)| line)).collect()
    }

    fn spill(&self) -> Spill {
        Spill(self.0.with_extension("d"))
    }

    fn read_file(&self) -> Vec<String> {
        let Ok(file) = File::open(&self.0) else { return Vec::new() };
        let mut first = [0];
        if file.read_exact_at(&mut first, 0).is_err() || first == [0] {
            return Vec::new();
        }
        let used = used_part(&file).unwrap_or_default();
        String::from_utf8_lossy(&used).lines().filter(|line| !line.trim().is_empty()).map(str::to_owned).collect()
    }

    /// Allocates the file's space, unless that has been done.
    pub(super) fn reserve(&self) -> io::Result<()> {
        let missing = |size: u64| RESERVED_BYTES.saturating_sub(size as usize);
        if self.0.metadata().is_ok_and(|file| missing(file.len()) == 0) {
            return Ok(());
        }
        let file = self.lock(LOCK_WAIT)?;
        let size = file.metadata()?.len();
        file.write_all_at(&vec![0; missing(size)], size)
    }

    pub(super) fn add(&self, line: &str) -> io::Result<()> {
        if line.len() >= MAX_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        // On a full disk only the reserved space will do, so that is worth waiting for.
        self.append(line, Duration::ZERO).or_else(|_| self.spill().add(line)).or_else(|_| self.append(line, LOCK_WAIT))
    }

    fn append(&self, line: &str, wait: Duration) -> io::Result<()> {
        let file = self.lock(wait)?;
        let end = used_part(&file)?.len();
        // The first newline ends a line that a kill cut short.
        let entry = format!("\n{line}\n\0");
        if end + entry.len() > MAX_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        file.write_all_at(entry.as_bytes(), end as u64)?;
        file.unlock()?;
        file.sync_data()
    }

    /// Blanks the lines that are done. No line moves, so a kill halfway harms none that stays.
    pub(super) fn remove(&self, is_done: impl Fn(&str) -> bool) -> io::Result<()> {
        self.spill().remove(&is_done);
        let file = self.lock(LOCK_WAIT)?;
        let mut used = used_part(&file)?;
        for line in used.split_mut(|byte| *byte == b'\n').filter(|line| is_done(&String::from_utf8_lossy(line))) {
            line.fill(b' ');
        }
        if used.iter().all(u8::is_ascii_whitespace) {
            used.fill(0);
        }
        file.write_all_at(&used, 0)
    }

    fn lock(&self, wait: Duration) -> io::Result<File> {
        let file = private_options().read(true).write(true).create(true).truncate(false).open(&self.0)?;
        retry_for(wait, || file.try_lock())?;
        Ok(file)
    }
}

fn used_part(file: &File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(MAX_BYTES as u64).read_to_end(&mut bytes)?;
    bytes.truncate(bytes.iter().position(|byte| *byte == 0).unwrap_or(bytes.len()));
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_come_and_go_in_the_reserved_space() {
        let folder = tempfile::tempdir().unwrap();
        let lines = Lines(folder.path().join("backlog"));
        lines.add("before the space was taken").unwrap();
        lines.reserve().unwrap();
        assert_eq!(lines.read(), ["before the space was taken"]);
        let long = "x".repeat(RESERVED_BYTES / 2);
        for _ in 0..3 {
            lines.remove(|_| true).unwrap();
            ["a", &long, "c"].into_iter().for_each(|line| lines.add(line).unwrap());
            lines.remove(|line| line == long).unwrap();
            assert_eq!(lines.read(), ["a", "c"]);
        }
        assert_eq!(lines.0.metadata().unwrap().len(), RESERVED_BYTES as u64);
    }

    #[test]
    fn a_line_is_kept_while_the_file_is_locked_or_full() {
        let folder = tempfile::tempdir().unwrap();
        let lines = Lines(folder.path().join("backlog"));
        let held = lines.lock(Duration::ZERO).unwrap();
        lines.add("locked").unwrap();
        drop(held);
        let half = "x".repeat(MAX_BYTES / 2);
        (0..3).for_each(|_| lines.add(&half).unwrap());
        assert_eq!(lines.read().len(), 4);
        lines.remove(|line| line == half).unwrap();
        assert_eq!(lines.read(), ["locked"]);
    }

    #[test]
    fn a_torn_line_or_one_too_many_harms_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let lines = Lines(folder.path().join("backlog"));
        std::fs::write(&lines.0, "\ntor\0\0\0 what a clearing that was cut short left\n").unwrap();
        lines.add("whole").unwrap();
        assert!(lines.add(&"x".repeat(MAX_BYTES)).is_err());
        assert_eq!(lines.read(), ["tor", "whole"]);
    }
}
