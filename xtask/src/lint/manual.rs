//! Writes the manual's Python and JavaScript examples to files, for the type checkers.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use super::{has_extension, source_files};

/// Writes each block of `language` to `target/manual/LANGUAGE`, named by its page and line, and returns that folder.
pub(super) fn extract(language: &str) -> Result<PathBuf> {
    let folder = crate::root().join("target/manual").join(language);
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder)?;
    for page in source_files(|path| has_extension(path, &["md"]))? {
        let (text, mut line) = (fs::read_to_string(crate::root().join(&page))?, 1);
        let name = page.file_stem().unwrap_or_default().to_string_lossy().replace('-', "_");
        for (position, part) in text.split("```").enumerate() {
            if let Some((_, code)) = part.split_once('\n').filter(|(named, _)| position % 2 == 1 && *named == language)
            {
                let extension = match language {
                    "python" => "py",
                    _ if code.contains("require(") => "cjs",
                    _ => "mjs",
                };
                fs::write(folder.join(format!("{name}_{line}.{extension}")), code)?;
            }
            line += part.matches('\n').count();
        }
    }
    Ok(folder)
}
