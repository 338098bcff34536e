//! Codex.

use std::path::PathBuf;

use toml_edit::{DocumentMut, Item};

use super::{HOOK_SECONDS, Host, codex_trust, guard, hook, waiter};
use crate::setup::disk;
use crate::setup::finding::Finding;
use crate::setup::hooks_file::{HooksFile, Role};
use crate::setup::json::Comments;
use crate::setup::leftovers::PLUGIN;
use crate::setup::machine::Machine;

const EVENTS: [&str; 4] = ["SessionStart", "UserPromptSubmit", "PostToolUse", "Stop"];
/// Codex allows no more, and warns about a hook that asks for it.
const SESSION_END_SECONDS: u32 = 3;

pub(super) struct Codex;

impl Host for Codex {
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
        hooks.extend([
            // Never `asyncRewake`: Codex ignores the key, and would hold the turn open for a week.
            waiter(self, "Stop", Role::QueueWaiter, &[("async", true.into())]),
            hook(self, "SessionEnd", SESSION_END_SECONDS),
            guard(self, "PreToolUse", "Bash", HOOK_SECONDS),
        ]);
        Some(HooksFile::new(self.folder(machine).join("hooks.json"), Comments::Refused, machine, hooks))
    }

    fn next_step(&self) -> Option<&'static str> {
        Some("Codex skips hooks that you have not trusted: start `codex`, and trust them when it asks for a review.")
    }

    fn checks(&self, machine: &Machine) -> Vec<Finding> {
        vec![codex_trust::check(machine)]
    }

    fn retire_python_plugin(&self, machine: &Machine) -> Option<String> {
        let config: DocumentMut = disk::read_body(&self.folder(machine).join("config.toml")).ok()?.parse().ok()?;
        let is_enabled = config.get("plugins")?.get(PLUGIN)?.get("enabled").and_then(Item::as_bool) != Some(false);
        is_enabled.then(|| format!("codex plugin remove {PLUGIN}"))
    }
}
