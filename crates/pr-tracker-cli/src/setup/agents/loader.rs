//! A two-line module in an agent's own folder, which loads one from the npm package.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::npm_package::{INSTALL, MISSING, NpmPackage};
use crate::setup::files::disk;
use crate::setup::files::managed::{Entry, ManagedFile};

const MARK: &str = "// Written by `pr-tracker setup`.";
const EXPORT: &str = "export { default } from ";

pub(super) struct Loader {
    path: PathBuf,
    /// The module to load, if the package was found.
    module: Option<String>,
}

impl Loader {
    pub(super) fn new(path: PathBuf, package: Option<&NpmPackage>, module: &str) -> Self {
        Self { path, module: package.map(|package| package.module(module)) }
    }

    /// The loader, if it is requested or already installed. So it is only written on request, and then kept up to date.
    pub(super) fn optional(self, is_requested: bool) -> Option<Box<dyn ManagedFile>> {
        (is_requested || self.loaded_package().is_some()).then(|| Box::new(self) as _)
    }

    /// The package that the file on disk loads.
    pub(super) fn loaded_package(&self) -> Option<NpmPackage> {
        let text = disk::read_body(&self.path).ok().filter(|text| text.contains(MARK))?;
        let quoted = text.lines().find_map(|line| line.strip_prefix(EXPORT))?.trim_end().trim_end_matches(';');
        NpmPackage::around(Path::new(&serde_json::from_str::<String>(quoted).ok()?))
    }
}

impl ManagedFile for Loader {
    fn path(&self) -> &Path {
        &self.path
    }

    fn wire(&self, text: &str) -> Result<String, String> {
        if !text.is_empty() && !text.contains(MARK) {
            return Err("setup did not write it".into());
        }
        let module = self.module.as_deref().ok_or_else(|| format!("{MISSING}; {INSTALL}"))?;
        Ok(format!("{MARK}\n{EXPORT}{};\n", Value::from(module)))
    }

    fn unwire(&self, text: &str, _original: &str) -> Result<String, String> {
        Ok(if text.contains(MARK) { String::new() } else { text.to_owned() })
    }

    fn entries(&self, text: &str) -> Result<Vec<Entry>, String> {
        Ok(text.lines().filter(|line| text.contains(MARK) && *line != MARK).map(Entry::from).collect())
    }
}
