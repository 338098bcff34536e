//! What setup found in each file and what it left there, so that `--remove` can put back the very bytes.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use pr_tracker_sdk::internal::digest;
use serde::{Deserialize, Serialize};

use super::files::disk::{self, Access};
use crate::os::files::create_private_dir;

/// A longer file is not copied into its receipt.
const MAX_COPIED_BYTES: usize = 256 << 10;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Receipt {
    /// The file without our part. `None` if setup created it, and empty where there is an `undo`.
    original: Option<String>,
    /// Empty where there is an `undo`.
    written: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    undo: Option<Undo>,
    /// Innermost first.
    pub(super) created_folders: Vec<PathBuf>,
}

/// The way from a long text that setup wrote back to the original.
#[derive(Clone, Serialize, Deserialize)]
struct Undo {
    written_digest: String,
    /// The bytes of the written text that differ, and what the original has in their place.
    range: Range<usize>,
    was: String,
}

impl Receipt {
    pub(super) fn new(original: Option<&str>, written: &str, created_folders: Vec<PathBuf>) -> Self {
        match original.filter(|_| written.len() > MAX_COPIED_BYTES) {
            Some(original) => {
                let undo = Some(Undo::between(written, original));
                Self { original: Some(String::new()), written: String::new(), undo, created_folders }
            }
            None => Self { original: original.map(Into::into), written: written.into(), undo: None, created_folders },
        }
    }

    /// Whether this is the very text that setup wrote.
    pub(super) fn is_for(&self, text: &str) -> bool {
        self.undo.as_ref().map_or(self.written == text, |undo| undo.written_digest == digest(text))
    }

    /// The file without our part, given the text that setup wrote. `None` if setup created it.
    pub(super) fn undo(&self, written: &str) -> Option<String> {
        let Some(Undo { range, was, .. }) = &self.undo else { return self.original.clone() };
        Some([written.get(..range.start).unwrap_or(written), was, written.get(range.end..).unwrap_or("")].concat())
    }

    /// The file before setup, or `current` where that was too long to keep. `None` if setup created it.
    pub(super) fn original_or<'a>(&'a self, current: &'a str) -> Option<&'a str> {
        if self.undo.is_some() { Some(current) } else { self.original.as_deref() }
    }
}

impl Undo {
    fn between(written: &str, original: &str) -> Self {
        let same = |pair: &(u8, u8)| pair.0 == pair.1;
        let start = written.floor_char_boundary(written.bytes().zip(original.bytes()).take_while(same).count());
        let tail = written[start..].bytes().rev().zip(original[start..].bytes().rev()).take_while(same).count();
        let end = written.ceil_char_boundary(written.len() - tail);
        let was = original[start..original.len() - (written.len() - end)].to_owned();
        Self { written_digest: digest(written), range: start..end, was }
    }
}

pub(super) struct Receipts {
    path: PathBuf,
    by_file: BTreeMap<String, Receipt>,
}

impl Receipts {
    /// Reads the receipts. If they are lost or damaged, removal edits the files as they are and is only less exact.
    pub(super) fn load(state_dir: &Path) -> Self {
        let path = state_dir.join("setup.json");
        let by_file = disk::read(&path).ok().flatten().and_then(|text| serde_json::from_str(&text).ok());
        let mut by_file: BTreeMap<String, Receipt> = by_file.unwrap_or_default();
        // An earlier version copied files of any size.
        for receipt in by_file.values_mut().filter(|receipt| receipt.undo.is_none()) {
            *receipt = Receipt::new(receipt.original.as_deref(), &receipt.written, receipt.created_folders.clone());
        }
        Self { path, by_file }
    }

    pub(super) fn get(&self, file: &Path) -> Option<&Receipt> {
        self.by_file.get(&key(file))
    }

    pub(super) fn keep(&mut self, file: &Path, receipt: Receipt) -> io::Result<()> {
        self.by_file.insert(key(file), receipt);
        self.save()
    }

    pub(super) fn take(&mut self, file: &Path) -> io::Result<Option<Receipt>> {
        let receipt = self.by_file.remove(&key(file));
        if receipt.is_some() {
            self.save()?;
        }
        Ok(receipt)
    }

    fn save(&self) -> io::Result<()> {
        let saved = if self.by_file.is_empty() { fs::remove_file(&self.path) } else { self.write() };
        saved.map_err(|error| io::Error::new(error.kind(), format!("cannot update {}: {error}", self.path.display())))
    }

    /// Writes the receipts for their owner alone, because an agent's settings may hold keys.
    fn write(&self) -> io::Result<()> {
        if let Some(state_dir) = self.path.parent() {
            create_private_dir(state_dir)?;
        }
        disk::write_atomically(&self.path, &serde_json::to_string_pretty(&self.by_file)?, Access::Mode(0o600))
    }
}

fn key(file: &Path) -> String {
    file.to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_file_is_not_copied_and_still_comes_back() {
        let filler = "é".repeat(MAX_COPIED_BYTES);
        for (was, now) in [("", "ours"), ("è", "é"), ("é", "©"), ("a", "aa"), ("same", "same"), ("longer", "")] {
            let [original, written] = [was, now].map(|middle| format!("{filler}{middle}{filler}"));
            let receipt = Receipt::new(Some(&original), &written, Vec::new());
            assert!(serde_json::to_string(&receipt).unwrap().len() < 300);
            assert!(receipt.is_for(&written) && receipt.undo(&written) == Some(original), "{was} {now}");
        }
    }
}
