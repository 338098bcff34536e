//! Claude Code.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::{Agent, HOOK_SECONDS, guard, hook, hook_blockers, turned_off, waiter};
use crate::mcp::NAME;
use crate::setup::files::hooks_file::{HooksFile, Role};
use crate::setup::files::json::{self, Comments};
use crate::setup::files::mcp_json::{AllowList, ServerEntry};
use crate::setup::files::own_files::skills;
use crate::setup::files::parts::{OUR_PLUGIN, PYTHON_PLUGIN, Purpose, SetupItem};
use crate::setup::finding::Finding;
use crate::setup::machine::Machine;

const EVENTS: [&str; 7] =
    ["SessionStart", "SessionEnd", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "StopFailure", "Stop"];
/// A resumed session has had no Stop yet, and a turn that Escape or an API error ends has none.
const WAITER_EVENTS: [&str; 5] = ["SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "Stop"];

pub(super) struct ClaudeCode;

impl ClaudeCode {
    fn settings_path(&self, machine: &Machine) -> PathBuf {
        self.folder(machine).join("settings.json")
    }

    /// Claude Code keeps its MCP servers in a file beside its folder, or inside the folder if that was moved.
    pub(super) fn server(&self, machine: &Machine) -> ServerEntry {
        let path = machine.folder("CLAUDE_CONFIG_DIR", "").join(".claude.json");
        ServerEntry::new(path, Comments::Refused, &machine.executable)
    }
}

impl Agent for ClaudeCode {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn folder(&self, machine: &Machine) -> PathBuf {
        machine.folder("CLAUDE_CONFIG_DIR", ".claude")
    }

    fn hooks_file(&self, machine: &Machine) -> Option<HooksFile> {
        let background = [
            ("asyncRewake", true.into()),
            // Without these keys, a wake reads as a hook's error, both to the model and to the user.
            ("rewakeMessage", "News from pr-tracker:".into()),
            ("rewakeSummary", "Pull request update".into()),
        ];
        let mut hooks: Vec<_> = EVENTS.map(|event| hook(self, event, HOOK_SECONDS)).into();
        hooks.extend(WAITER_EVENTS.map(|event| waiter(self, event, Role::Waiter, &background)));
        hooks.push(guard(self, "PreToolUse", "Bash", HOOK_SECONDS));
        Some(HooksFile::new(self.settings_path(machine), Comments::Refused, machine, hooks))
    }

    fn parts(&self, machine: &Machine) -> Vec<SetupItem> {
        let has_plugin = self.has_plugin(machine);
        let allow = |server: String| AllowList {
            path: self.settings_path(machine),
            comments: Comments::Refused,
            prefix: format!("mcp__{server}__"),
        };
        let mut parts = vec![
            SetupItem::new(Purpose::Server, self.server(machine), !has_plugin),
            SetupItem::new(Purpose::Approval, allow(NAME.to_owned()), !has_plugin),
            SetupItem::new(Purpose::Approval, allow(format!("plugin_{NAME}_{NAME}")), has_plugin),
        ];
        parts.extend(skills(self.folder(machine).join("skills"), !has_plugin));
        parts
    }

    fn has_plugin(&self, machine: &Machine) -> bool {
        json::peek(&self.settings_path(machine))["enabledPlugins"][OUR_PLUGIN] == true
    }

    fn checks(&self, machine: &Machine) -> Vec<Finding> {
        let blockers =
            hook_blockers::of_claude(self.title(), machine, &self.server(machine).path, self.has_plugin(machine));
        turned_off(self.title(), &self.settings_path(machine), machine).into_iter().chain(blockers).collect()
    }

    fn hook_variables(&self, session: &str, _inbox: &Path) -> Vec<(&'static str, OsString)> {
        vec![("CLAUDE_CODE_SESSION_ID", session.into())]
    }

    fn retire_python_plugin(&self, machine: &Machine) -> Option<String> {
        let installed = json::peek(&self.folder(machine).join("plugins/installed_plugins.json"));
        let choice = json::peek(&self.settings_path(machine))["enabledPlugins"][PYTHON_PLUGIN].as_bool();
        choice
            .unwrap_or(!installed["plugins"][PYTHON_PLUGIN].is_null())
            .then(|| format!("claude plugin uninstall {PYTHON_PLUGIN}"))
    }
}
