//! The `[repos]` section, which overrides settings for one repository.

use std::collections::BTreeMap;

use toml::Value;

use super::Settings;
use super::document::{Entry, shown};
use super::slot::written;
use super::table::{self, TABLE, split};
use crate::reference::{GITHUB_COM, Repo};

pub(super) const SECTIONS: [&str; 2] = ["checks", "notify"];
/// The keys of `[notify]` that govern a session as a whole, whatever repositories its PRs are in.
pub(super) const SESSION_KEYS: [&str; 4] = ["batch_seconds", "briefing", "post_tool_use", "stop_surface"];

/// What is set for each `owner/name` or `host/owner/name`, in lower case.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Repos(BTreeMap<String, Vec<Override>>);

/// Kept as it was typed, so that it is laid over the general settings as they are when it is used.
#[derive(Debug, Clone)]
pub(super) struct Override {
    key: String,
    value: Value,
}

impl PartialEq for Override {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key && written(&self.value) == written(&other.value)
    }
}

impl Eq for Override {}

impl Override {
    pub(super) fn apply(&self, settings: &mut Settings) {
        // Its faults were reported when the file was read.
        table::fill(settings, &self.key, &Ok(self.value.clone()));
    }
}

impl Repos {
    /// Those that name the host come last, so that they win.
    pub(super) fn of(&self, repo: &Repo) -> impl Iterator<Item = &Override> + use<'_> {
        let keys = (!self.0.is_empty()).then(|| [key_of(repo, false), key_of(repo, true)]);
        keys.into_iter().flatten().filter_map(|key| self.0.get(&key)).flatten()
    }

    /// Keeps `entry` and gives its faults, or gives `None` if it belongs to another section.
    pub(super) fn add(&mut self, Entry { key, value }: &Entry) -> Option<Vec<String>> {
        let is_empty_table = matches!(value, Ok(Value::Table(_)));
        if key == "repos" {
            return Some(if is_empty_table { Vec::new() } else { vec![misplaced()] });
        }
        let (typed, key) = split_repo(key.strip_prefix("repos.")?);
        let Some(repo) = repo_key(typed) else {
            let expected = "expected [repos.\"OWNER/NAME\".SECTION] or [repos.\"HOST/OWNER/NAME\".SECTION]";
            return Some(vec![format!("\"{}\" is not a repository; {expected}; it is ignored", shown(typed))]);
        };
        if key.is_empty() && is_empty_table {
            return Some(Vec::new());
        }
        if !key.split('.').next().is_some_and(|section| SECTIONS.contains(&section)) {
            let near = table::nearest_key(key).filter(|known| SECTIONS.contains(&split(known).0));
            let hint = near.map(|known| format!("not a setting; did you mean {known}?"));
            return Some(vec![hint.unwrap_or_else(misplaced)]);
        }
        if key.strip_prefix("notify.").is_some_and(|name| SESSION_KEYS.contains(&name)) {
            return Some(vec!["it applies to whole sessions, so set it in [notify]; it is ignored".to_owned()]);
        }
        let faults = table::fill(&mut Settings::default(), key, value);
        if let Ok(value) = value
            && TABLE.iter().any(|(known, _)| *known == key)
        {
            self.0.entry(repo).or_default().push(Override { key: key.to_owned(), value: value.clone() });
        }
        Some(faults)
    }
}

fn misplaced() -> String {
    "only [repos.\"OWNER/NAME\".checks] and [repos.\"OWNER/NAME\".notify] can be set for a repository; it is ignored"
        .to_owned()
}

/// A repository, and the key within it. Names can hold dots, so the last section's name marks the end of one.
pub(super) fn split_repo(path: &str) -> (&str, &str) {
    let after_owner = path.rfind('/').unwrap_or(0);
    let mut dots = path.match_indices('.').map(|(at, _)| at).filter(|at| *at > after_owner);
    let starts_section = |at: &usize| {
        let name = path[at + 1..].split('.').next();
        TABLE.iter().any(|(known, _)| name == Some(split(known).0))
    };
    // With no section's name, the rest is taken for a misspelt `section.key`, or a bare key.
    let end = dots.clone().rfind(starts_section).or_else(|| dots.clone().nth_back(1)).or_else(|| dots.next());
    end.map_or((path, ""), |at| (&path[..at], &path[at + 1..]))
}

fn repo_key(typed: &str) -> Option<String> {
    match Repo::new(GITHUB_COM, typed.trim()) {
        Some(repo) => Some(key_of(&repo, false)),
        None => Repo::parse(typed).map(|repo| key_of(&repo, true)),
    }
}

fn key_of(repo: &Repo, with_host: bool) -> String {
    let name = repo.full_name().to_ascii_lowercase();
    if with_host { format!("{}/{name}", repo.host()) } else { name }
}
