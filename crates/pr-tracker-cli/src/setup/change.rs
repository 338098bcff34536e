//! A planned change to one file: working it out, applying it, and backing the file up.

use std::path::PathBuf;
use std::{fs, io};

use super::files::disk::{self, Access, BYTE_ORDER_MARK, body};
use super::files::managed::{Entry, ManagedFile};
use super::files::stand_ins::keeping_lone_surrogates;
use super::receipts::{Receipt, Receipts};

/// A change to one file. In `before` and `after`, `None` means that there is no file.
pub(super) struct Change {
    pub(super) path: PathBuf,
    before: Option<String>,
    after: Option<String>,
    /// The receipt to keep for `--remove`. A removal has none, and deletes the earlier one.
    receipt: Option<Receipt>,
    pub(super) removed: Vec<String>,
    pub(super) added: Vec<String>,
    /// For a read-only file: our part alone, for the user to put in. It is empty if there is only something to take out.
    pub(super) by_hand: Option<String>,
}

impl Change {
    pub(super) fn wiring(file: &dyn ManagedFile, receipts: &Receipts) -> Result<Self, String> {
        let before = disk::read(file.path()).map_err(|error| error.to_string())?;
        let written = keeping_mark(before.as_deref().unwrap_or_default(), |text| file.wire(text))?;
        let earlier = receipts.get(file.path());
        let mut created_folders = disk::missing_folders(file.path());
        if created_folders.is_empty() {
            created_folders = earlier.map(|receipt| receipt.created_folders.clone()).unwrap_or_default();
        }
        let original = without_our_part(file, before.as_deref(), earlier)?;
        let receipt = Receipt::new(original.as_deref(), &written, created_folders);
        drop(original);
        // The file can go if nothing of ours is wanted in it, and nothing else is there.
        let is_spent = written.is_empty() && before.as_ref().is_none_or(|text| !text.is_empty());
        Self::new(file, before, (!is_spent).then_some(written), Some(receipt))
    }

    pub(super) fn removal(file: &dyn ManagedFile, receipts: &Receipts) -> Result<Self, String> {
        let before = disk::read(file.path()).map_err(|error| error.to_string())?;
        let after = without_our_part(file, before.as_deref(), receipts.get(file.path()))?;
        Self::new(file, before, after, None)
    }

    fn new(
        file: &dyn ManagedFile,
        before: Option<String>,
        after: Option<String>,
        receipt: Option<Receipt>,
    ) -> Result<Self, String> {
        let path = file.path().to_owned();
        let mut change = Self { path, before, after, receipt, removed: vec![], added: vec![], by_hand: None };
        if change.is_needed() {
            // Parsing the new text also proves that the edit left it readable.
            let entries = |text: &Option<String>| file.entries(body(text.as_deref().unwrap_or_default()));
            let (old, new) = (entries(&change.before)?, entries(&change.after)?);
            (change.removed, change.added) = (lines_only_in(&old, &new), lines_only_in(&new, &old));
            if disk::is_read_only(file.path()) {
                change.by_hand = Some(if change.added.is_empty() { String::new() } else { file.wire("")? });
            }
        }
        Ok(change)
    }

    pub(super) fn is_needed(&self) -> bool {
        self.before != self.after
    }

    pub(super) fn leaves_a_file(&self) -> bool {
        self.after.is_some()
    }

    pub(super) fn verb(&self) -> &'static str {
        match (&self.before, &self.after) {
            (None, _) => "create",
            (_, None) => "delete",
            _ => "edit",
        }
    }

    /// Writes the change, and returns the backup's path if it made one.
    pub(super) fn apply(&self, receipts: &mut Receipts) -> io::Result<Option<PathBuf>> {
        let backup = if self.is_needed() { self.write(receipts)? } else { None };
        if self.receipt.is_none() {
            self.tidy_up(receipts)?;
        }
        Ok(backup)
    }

    fn write(&self, receipts: &mut Receipts) -> io::Result<Option<PathBuf>> {
        // The user may have taken minutes to answer, and agents write their own settings.
        if disk::read(&self.path)? != self.before {
            return Err(io::Error::other("it changed while setup was waiting"));
        }
        let target = disk::follow_links(&self.path)?;
        let existing = fs::metadata(&target).ok();
        let access = || existing.as_ref().map_or(Access::Mode(0o644), Access::Like);

        // Text that setup wrote itself must not push the user's own out of the backup, and a file is deleted only
        // when nothing of theirs is in it.
        let is_ours = |text: &str| receipts.get(&self.path).is_some_and(|receipt| receipt.is_for(text));
        let unsaved = self.before.as_ref().filter(|text| self.after.is_some() && !is_ours(text));
        if let Some(text) = unsaved {
            // A file that is mounted from outside may have an owner whom the backup cannot be given.
            let back_up = |access| disk::write_atomically(&self.backup_path(), text, access);
            back_up(access()).or_else(|_| back_up(Access::Mode(0o600)))?;
        }
        let backup = unsaved.map(|_| self.backup_path());

        if let Some(receipt) = &self.receipt {
            receipts.keep(&self.path, receipt.clone())?;
        }
        match &self.after {
            Some(text) => disk::replace(&target, text, access())?,
            None => fs::remove_file(&target)?,
        }
        Ok(backup)
    }

    /// Takes away a backup that says the same as the file, and the folders that setup made if they are empty.
    fn tidy_up(&self, receipts: &mut Receipts) -> io::Result<()> {
        let Some(receipt) = receipts.take(&self.path)? else { return Ok(()) };
        if self.after.is_some() && disk::read(&self.backup_path()).is_ok_and(|backup| backup == self.after) {
            fs::remove_file(self.backup_path())?;
        }
        for folder in &receipt.created_folders {
            if fs::remove_dir(folder).is_err() {
                break;
            }
        }
        Ok(())
    }

    /// The backup goes beside a symbolic link rather than its target, which is often in a repository of dotfiles.
    fn backup_path(&self) -> PathBuf {
        self.path.with_added_extension("pr-tracker.bak")
    }
}

fn without_our_part(
    file: &dyn ManagedFile,
    current: Option<&str>,
    receipt: Option<&Receipt>,
) -> Result<Option<String>, String> {
    let Some(current) = current else { return Ok(None) };
    let original = match receipt {
        Some(receipt) if receipt.is_for(current) => return Ok(receipt.undo(current)),
        Some(receipt) => receipt.original_or(current),
        None => Some(current),
    };
    let rest = keeping_mark(current, |text| file.unwire(text, body(original.unwrap_or_default())))?;
    Ok((!rest.is_empty() || original == Some("")).then_some(rest))
}

fn keeping_mark(text: &str, edit: impl FnOnce(&str) -> Result<String, String>) -> Result<String, String> {
    let edited = keeping_lone_surrogates(body(text), edit)?;
    Ok(if text.starts_with(BYTE_ORDER_MARK) { format!("{BYTE_ORDER_MARK}{edited}") } else { edited })
}

/// The lines of `entries` that `others` lacks. Each of `others` cancels only one, so that a doubled hook shows.
fn lines_only_in(entries: &[Entry], others: &[Entry]) -> Vec<String> {
    let mut unmatched: Vec<_> = others.iter().collect();
    let mut lines = Vec::new();
    for entry in entries {
        match unmatched.iter().position(|other| *other == entry) {
            Some(index) => _ = unmatched.swap_remove(index),
            None => lines.push(entry.line.clone()),
        }
    }
    lines
}
