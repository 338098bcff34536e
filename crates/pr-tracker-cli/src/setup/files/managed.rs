//! The interface between a kind of file and the code that reads, shows and writes it.

use std::path::Path;

use super::disk;

/// A file in which setup has a part. A missing file is the empty text, and a byte order mark is handled by the
/// caller. An error says what is wrong with the text, without naming the file.
pub(crate) trait ManagedFile {
    fn path(&self) -> &Path;

    /// The text with our part in place. It is unchanged if that is so already.
    fn wire(&self, text: &str) -> Result<String, String>;

    /// The text without our part, or the empty text if nothing else is in it. `original` is the file before setup
    /// touched it, or `text` again where that is not known.
    fn unwire(&self, text: &str, original: &str) -> Result<String, String>;

    /// Our part of the text. A change is shown by these, so the user's other settings, which may hold secrets, are
    /// never printed.
    fn entries(&self, text: &str) -> Result<Vec<Entry>, String>;

    fn entries_on_disk(&self) -> Result<Vec<Entry>, String> {
        self.entries(&disk::read_body(self.path())?)
    }
}

#[derive(Debug, PartialEq)]
pub(crate) struct Entry {
    pub(crate) line: String,
    /// What else must match, besides the line, for two entries to be equal.
    pub(crate) details: String,
}

impl From<&str> for Entry {
    fn from(line: &str) -> Self {
        Self { line: line.to_owned(), details: String::new() }
    }
}
