//! What setup found in each file and what it left there, so that `--remove` can put back the very bytes.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::files::disk::{self, Access};
use crate::os::files::create_private_dir;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Receipt {
    /// The file without our part. `None` if setup created it.
    pub(super) original: Option<String>,
    pub(super) written: String,
    /// The folders that setup created, innermost first.
    pub(super) created_folders: Vec<PathBuf>,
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
        Self { path, by_file: by_file.unwrap_or_default() }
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
