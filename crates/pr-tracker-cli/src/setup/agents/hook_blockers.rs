//! What keeps an agent from running hooks that are wired: an administrator's policy, an untrusted folder, a sandbox.
//!
//! Only files and variables are read. A policy that comes from a server or from device management is not seen.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::Deserialize;
use serde_json::Value;
use toml_edit::{DocumentMut, Item};

use crate::setup::files::parts::OUR_PLUGIN;
use crate::setup::files::stand_ins::hide_lone_surrogates;
use crate::setup::files::{disk, json};
use crate::setup::finding::Finding;
use crate::setup::machine::{Machine, PROGRAM, path_variable};

const CLAUDE_POLICY_FOLDER: &str =
    if cfg!(target_os = "macos") { "Library/Application Support/ClaudeCode" } else { "etc/claude-code" };
const CODEX_POLICY: &str = "etc/codex/requirements.toml";

/// `state_file` is Claude Code's `.claude.json`.
pub(super) fn of_claude(title: &str, machine: &Machine, state_file: &Path, has_plugin: bool) -> Vec<Finding> {
    let project = project();
    let turned_off = project.iter().filter_map(|project| {
        let files = ["settings.local.json", "settings.json"].map(|name| project.join(".claude").join(name));
        let choice = |path: PathBuf| Some((json::peek(&path)["disableAllHooks"].as_bool()?, path));
        let (_, path) = files.into_iter().find_map(choice).filter(|(is_off, _)| *is_off)?;
        let fix = format!("remove \"disableAllHooks\" from {}", machine.show(&path));
        Some(Finding::warning(title, "all hooks are turned off in this project", fix))
    });
    let untrusted = project.iter().filter(|_| !claude_trusts_here(state_file)).map(|project| {
        let detail = format!("{} is not trusted yet, so no hook runs there", machine.show(project));
        Finding::warning(title, detail, "start `claude` there, and trust the folder when it asks")
    });
    claude_policy(title, has_plugin).into_iter().chain(turned_off).chain(untrusted).collect()
}

fn claude_policy(title: &str, has_plugin: bool) -> Option<Finding> {
    let folder = policy_path(CLAUDE_POLICY_FOLDER);
    let entries = fs::read_dir(folder.join("managed-settings.d")).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    paths.sort();
    paths.insert(0, folder.join("managed-settings.json"));
    let files: Vec<_> = paths.into_iter().map(|path| (json::peek(&path), path)).collect();
    // The last file that has a key decides.
    let set_in = |key: &str, is_set: fn(&Value) -> bool| {
        let (policy, path) = files.iter().rfind(|(policy, _)| !policy[key].is_null())?;
        is_set(&policy[key]).then(|| format!("\"{key}\" in {}", path.display()))
    };
    if let Some(setting) = set_in("disableAllHooks", |value| *value == true) {
        return Some(Finding::failure(
            title,
            format!("no hook runs, by {setting}"),
            "ask your administrator to lift it",
        ));
    }
    let brings_ours = |(policy, _): &(Value, _)| {
        policy["enabledPlugins"][OUR_PLUGIN] == true || policy["hooks"].to_string().contains(PROGRAM)
    };
    if files.iter().any(brings_ours) {
        return None;
    }
    let covers_hooks =
        |value: &Value| *value == true || value.as_array().is_some_and(|all| all.contains(&"hooks".into()));
    if let Some(setting) = set_in("allowManagedHooksOnly", |value| *value == true) {
        let fix = format!("ask your administrator to enable the plugin {OUR_PLUGIN} there, or to add the hooks");
        Some(Finding::failure(title, format!("only managed hooks run, by {setting}"), fix))
    } else {
        let setting = set_in("strictPluginOnlyCustomization", covers_hooks).filter(|_| !has_plugin)?;
        let fix = format!("install the plugin {OUR_PLUGIN}, then run setup again");
        Some(Finding::failure(title, format!("only plugins' hooks run, by {setting}"), fix))
    }
}

/// Trust in a folder covers those below it. A file that cannot be read gives no reason to warn.
fn claude_trusts_here(state_file: &Path) -> bool {
    #[derive(Deserialize)]
    struct State {
        projects: BTreeMap<PathBuf, Project>,
    }

    #[derive(Deserialize)]
    struct Project {
        #[serde(default, rename = "hasTrustDialogAccepted")]
        is_trusted: bool,
    }

    let text = disk::read_body(state_file).unwrap_or_default();
    let Ok(State { projects }) = serde_json::from_str(&hide_lone_surrogates(&text)) else { return true };
    let is_trusted = |folder: &Path| projects.get(folder).is_some_and(|project| project.is_trusted);
    // A worktree shares the trust of its main checkout, which its `.git` file points into.
    let pointer = project().and_then(|project| disk::read_body(&project.join(".git")).ok()).unwrap_or_default();
    let main_checkout = pointer.strip_prefix("gitdir:").map(|path| PathBuf::from(path.trim()));
    env::current_dir().into_iter().chain(main_checkout).any(|folder| folder.ancestors().any(is_trusted))
}

pub(super) fn of_codex(title: &str) -> Option<Finding> {
    let path = policy_path(CODEX_POLICY);
    let text = disk::read_body(&path).ok()?;
    let policy: DocumentMut = text.parse().ok()?;
    let is_managed_only = policy.get("allow_managed_hooks_only").and_then(Item::as_bool) == Some(true);
    (is_managed_only && !text.contains(PROGRAM)).then(|| {
        let detail = format!("only managed hooks run, by `allow_managed_hooks_only` in {}", path.display());
        Finding::failure(title, detail, "ask your administrator to add the hooks there")
    })
}

/// `folder` holds Gemini CLI's settings.
pub(super) fn of_gemini(title: &str, machine: &Machine, folder: &Path) -> Vec<Finding> {
    let path = folder.join("settings.json");
    let settings = json::peek(&path);
    let mut findings = Vec::from_iter(sandbox(title, machine, &path, "GEMINI_SANDBOX"));
    let asks_for_trust = settings["security"]["folderTrust"]["enabled"] != false
        && env::var("GEMINI_CLI_TRUST_WORKSPACE").as_deref() != Ok("true");
    if let Some(project) = project().filter(|_| asks_for_trust && !gemini_trusts_here(folder)) {
        let detail = format!("{} is not trusted, so no hook runs there", machine.show(&project));
        findings.push(Finding::warning(title, detail, "start `gemini` there, and trust the folder with /permissions"));
    }
    findings
}

/// A sandbox around the whole agent holds its hooks too. `variable` overrides `tools.sandbox` in the settings.
pub(super) fn sandbox(title: &str, machine: &Machine, settings: &Path, variable: &str) -> Option<Finding> {
    let (is_on, fix) = match env::var(variable).ok().filter(|value| !value.is_empty()) {
        Some(value) => (!matches!(value.to_lowercase().as_str(), "0" | "false"), format!("unset {variable}")),
        None => {
            let value = &json::peek(settings)["tools"]["sandbox"];
            let is_on = *value == true || value.is_string() && *value != "false" || value["enabled"] == true;
            (is_on, format!("turn off \"tools.sandbox\" in {}", machine.show(settings)))
        }
    };
    let detail = "its sandbox holds the hooks too, and by default they cannot write the state folder from there";
    is_on.then(|| Finding::warning(title, detail, format!("{fix}, or let the sandbox write to that folder")))
}

/// The rule for the innermost folder decides.
fn gemini_trusts_here(settings_folder: &Path) -> bool {
    let file = path_variable("GEMINI_CLI_TRUSTED_FOLDERS_PATH");
    let rules = json::peek(&file.unwrap_or_else(|| settings_folder.join("trustedFolders.json")));
    let here = env::current_dir().unwrap_or_default();
    let covers = |(folder, level): &(&String, &Value)| {
        let folder = Path::new(folder);
        here.starts_with(folder.parent().filter(|_| *level == "TRUST_PARENT").unwrap_or(folder))
    };
    let rule = rules.as_object().into_iter().flatten().filter(covers).max_by_key(|(folder, _)| folder.len());
    rule.is_some_and(|(_, level)| *level != "DO_NOT_TRUST")
}

/// The checkout that `doctor` runs in. Elsewhere, the folder says nothing about where an agent works.
fn project() -> Option<PathBuf> {
    env::current_dir().ok()?.ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned)
}

fn policy_path(under_root: &str) -> PathBuf {
    path_variable("PR_TRACKER_POLICY_ROOT").unwrap_or_else(|| "/".into()).join(under_root)
}
