//! Codex.

use std::path::PathBuf;

use toml_edit::{DocumentMut, Item};

use super::codex_config::{Approvals, PLUGIN_SERVER, SERVER, Server};
use super::{Agent, HOOK_SECONDS, codex_trust, guard, hook, hook_blockers, waiter};
use crate::setup::files::disk;
use crate::setup::files::hooks_file::{HooksFile, Role};
use crate::setup::files::json::Comments;
use crate::setup::files::own_files::skills;
use crate::setup::files::parts::{OUR_PLUGIN, PYTHON_PLUGIN, Purpose, SetupItem};
use crate::setup::finding::Finding;
use crate::setup::machine::Machine;

const EVENTS: [&str; 4] = ["SessionStart", "UserPromptSubmit", "PostToolUse", "Stop"];
/// A turn that Escape ends has no Stop, and Codex gives a waiter at Interrupt only seconds.
const WAITER_EVENTS: [&str; 3] = ["UserPromptSubmit", "PostToolUse", "Stop"];
/// The longest time limit that Codex allows a SessionEnd or Interrupt hook. It warns about a longer one.
const SESSION_END_SECONDS: u32 = 3;

pub(super) struct Codex;

impl Codex {
    fn config_path(&self, machine: &Machine) -> PathBuf {
        self.folder(machine).join("config.toml")
    }

    fn is_enabled(&self, plugin: &str, machine: &Machine) -> bool {
        let config = disk::read_body(&self.config_path(machine)).ok().and_then(|text| text.parse::<DocumentMut>().ok());
        let entry = config.as_ref().and_then(|config| config.get("plugins")?.get(plugin));
        // Removing the plugin may leave the approvals that setup gave it.
        let is_only_approvals = |entry: &Item| entry.get("enabled").is_none() && entry.get("mcp_servers").is_some();
        entry.is_some_and(|entry| {
            entry.get("enabled").and_then(Item::as_bool) != Some(false) && !is_only_approvals(entry)
        })
    }
}

impl Agent for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn title(&self) -> &'static str {
        "Codex"
    }

    fn folder(&self, machine: &Machine) -> PathBuf {
        machine.folder("CODEX_HOME", ".codex")
    }

    fn hooks_file(&self, machine: &Machine) -> Option<HooksFile> {
        let mut hooks: Vec<_> = EVENTS.map(|event| hook(self, event, HOOK_SECONDS)).into();
        // Never `asyncRewake`: Codex ignores the key, and would hold the turn open for a week.
        hooks.extend(WAITER_EVENTS.map(|event| waiter(self, event, Role::QueueWaiter, &[("async", true.into())])));
        hooks.extend([
            hook(self, "Interrupt", SESSION_END_SECONDS),
            hook(self, "SessionEnd", SESSION_END_SECONDS),
            guard(self, "PreToolUse", "Bash", HOOK_SECONDS),
        ]);
        Some(HooksFile::new(self.folder(machine).join("hooks.json"), Comments::Refused, machine, hooks))
    }

    fn parts(&self, machine: &Machine) -> Vec<SetupItem> {
        let (has_plugin, path) = (self.has_plugin(machine), || self.config_path(machine));
        let mut parts = vec![
            SetupItem::new(
                Purpose::Server,
                Server { path: path(), executable: machine.executable.clone() },
                !has_plugin,
            ),
            SetupItem::new(Purpose::Approval, Approvals { path: path(), server: SERVER }, !has_plugin),
            SetupItem::new(Purpose::Approval, Approvals { path: path(), server: PLUGIN_SERVER }, has_plugin),
        ];
        // Not `~/.agents/skills`, where other agents would find a second copy.
        parts.extend(skills(self.folder(machine).join("skills"), !has_plugin));
        parts
    }

    fn has_plugin(&self, machine: &Machine) -> bool {
        self.is_enabled(OUR_PLUGIN, machine)
    }

    fn next_step(&self) -> Option<&'static str> {
        Some("Codex skips hooks that you have not trusted: start `codex`, and trust them when it asks for a review.")
    }

    fn checks(&self, machine: &Machine) -> Vec<Finding> {
        vec![hook_blockers::of_codex(self.title()).unwrap_or_else(|| codex_trust::check(machine))]
    }

    fn retire_python_plugin(&self, machine: &Machine) -> Option<String> {
        self.is_enabled(PYTHON_PLUGIN, machine).then(|| format!("codex plugin remove {PYTHON_PLUGIN}"))
    }
}
