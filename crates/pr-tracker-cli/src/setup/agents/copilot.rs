//! GitHub Copilot CLI. It has no background hooks, so an extension runs the waiter.

use std::path::PathBuf;

use serde_json::json;

use super::{Agent, HOOK_SECONDS, guard, hook, turned_off, waiter_arguments};
use crate::setup::files::hooks_file::HooksFile;
use crate::setup::files::json::{self, Comments};
use crate::setup::files::mcp_json::ServerEntry;
use crate::setup::files::own_files::{OwnFile, skills};
use crate::setup::files::parts::{OUR_PLUGIN, Purpose, SetupItem};
use crate::setup::finding::Finding;
use crate::setup::machine::Machine;

/// With these names, and not its own in camel case, it sends Claude Code's keys.
const EVENTS: [&str; 6] =
    ["SessionStart", "SessionEnd", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "Stop"];

pub(super) struct CopilotCli;

impl CopilotCli {
    fn settings_path(&self, machine: &Machine) -> PathBuf {
        self.folder(machine).join("settings.json")
    }

    fn extension(&self, machine: &Machine) -> OwnFile {
        let arguments = waiter_arguments(self, "wait");
        let command: Vec<_> = [machine.executable.as_str()].into_iter().chain(arguments.split(' ')).collect();
        let script = format!("const COMMAND = {};\n{}", json!(command), include_str!("copilot_extension.mjs"));
        let entry = format!("{:<18}  {}", "Extension", command.join(" "));
        OwnFile::script(self.folder(machine).join("extensions/pr-tracker/extension.mjs"), &script, entry)
    }
}

impl Agent for CopilotCli {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn title(&self) -> &'static str {
        "Copilot CLI"
    }

    fn folder(&self, machine: &Machine) -> PathBuf {
        machine.folder("COPILOT_HOME", ".copilot")
    }

    fn hooks_file(&self, machine: &Machine) -> Option<HooksFile> {
        let mut hooks: Vec<_> = EVENTS.map(|event| hook(self, event, HOOK_SECONDS)).into();
        hooks.push(guard(self, "PreToolUse", "Bash", HOOK_SECONDS));
        Some(HooksFile::new(self.folder(machine).join("hooks/pr-tracker.json"), Comments::Refused, machine, hooks))
    }

    fn parts(&self, machine: &Machine) -> Vec<SetupItem> {
        let (has_plugin, path) = (self.has_plugin(machine), self.folder(machine).join("mcp-config.json"));
        let mut server = ServerEntry::new(path, Comments::Allowed, &machine.executable);
        server.defaults.extend([("type", "local".into()), ("tools", ["*"].into())]);
        let mut parts = Vec::from_iter(self.extension(machine).part(Purpose::Extension, true));
        parts.push(SetupItem::new(Purpose::Server, server, !has_plugin));
        parts.extend(skills(self.folder(machine).join("skills"), !has_plugin));
        parts
    }

    fn has_plugin(&self, machine: &Machine) -> bool {
        json::peek(&self.settings_path(machine))["enabledPlugins"][OUR_PLUGIN] == true
    }

    fn next_step(&self) -> Option<&'static str> {
        Some("Restart Copilot CLI. An idle session is woken through an extension, which needs `/experimental on`.")
    }

    fn checks(&self, machine: &Machine) -> Vec<Finding> {
        let path = self.settings_path(machine);
        let loads_extensions = json::peek(&path)["experimental"] == true || self.has_plugin(machine);
        let detail = "it may not load extensions, and then gets news only with a tool call or prompt";
        let asleep =
            Finding::warning(self.title(), detail, format!("set \"experimental\" to true in {}", machine.show(&path)));
        turned_off(self.title(), &path, machine).into_iter().chain((!loads_extensions).then_some(asleep)).collect()
    }
}
