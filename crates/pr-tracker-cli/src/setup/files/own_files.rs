//! Files that are wholly ours: the skills, a policy for Gemini CLI and an extension for Copilot CLI.

use std::path::{Path, PathBuf};

use super::disk;
use super::managed::{Entry, ManagedFile};
use super::parts::{Purpose, SetupItem};

/// Tells our file from one of the same name that the user wrote.
const MARK: &str = "Written by `pr-tracker setup`, which replaces it. Delete this line to keep a version of your own.";

macro_rules! skills {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../", env!("PLUGIN_FOLDER"), "/skills/", $name, "/SKILL.md")))),*]
    };
}

/// The plugin's skills, built in so that setup needs no checkout.
const SKILLS: &[(&str, &str)] = &skills!("prs", "review-comments", "watch-pr-feedback");

pub(crate) struct OwnFile {
    path: PathBuf,
    text: String,
    entry: String,
}

impl OwnFile {
    pub(crate) fn toml(path: PathBuf, body: &str, entry: String) -> Self {
        Self { path, text: format!("# {MARK}\n{body}"), entry }
    }

    pub(crate) fn script(path: PathBuf, body: &str, entry: String) -> Self {
        Self { path, text: format!("// {MARK}\n{body}"), entry }
    }

    /// The file as a setup item, or `None` if the user wrote a file of that name.
    pub(crate) fn part(self, purpose: Purpose, is_wanted: bool) -> Option<SetupItem> {
        let is_users = disk::read(&self.path).ok().flatten().is_some_and(|text| !text.contains(MARK));
        (!is_users).then(|| SetupItem::new(purpose, self, is_wanted))
    }
}

/// Each skill, as `NAME/SKILL.md` in an agent's folder of skills.
pub(crate) fn skills(folder: PathBuf, is_wanted: bool) -> impl Iterator<Item = SetupItem> {
    SKILLS.iter().filter_map(move |(name, body)| {
        let (text, entry) = (format!("{body}\n<!-- {MARK} -->\n"), format!("{:<18}  {name}", "Skill"));
        OwnFile { path: folder.join(name).join("SKILL.md"), text, entry }.part(Purpose::Skill, is_wanted)
    })
}

impl ManagedFile for OwnFile {
    fn path(&self) -> &Path {
        &self.path
    }

    fn wire(&self, _text: &str) -> Result<String, String> {
        Ok(self.text.clone())
    }

    fn unwire(&self, text: &str, _original: &str) -> Result<String, String> {
        Ok(if text.contains(MARK) { String::new() } else { text.to_owned() })
    }

    fn entries(&self, text: &str) -> Result<Vec<Entry>, String> {
        let entry = || Entry { line: self.entry.clone(), details: text.to_owned() };
        Ok(text.contains(MARK).then(entry).into_iter().collect())
    }
}
