//! Gemini CLI. It has no background hooks, so it gets events at its next tool call or prompt.

use std::path::PathBuf;

use serde_json::json;

use super::{Agent, HOOK_SECONDS, guard, hook, hook_blockers};
use crate::mcp::NAME;
use crate::setup::files::hooks_file::HooksFile;
use crate::setup::files::json::{self, Comments};
use crate::setup::files::mcp_json::ServerEntry;
use crate::setup::files::own_files::{OwnFile, skills};
use crate::setup::files::parts::{Purpose, SetupItem, approval_line, approved_tools};
use crate::setup::finding::Finding;
use crate::setup::machine::Machine;

const EVENTS: [&str; 5] = ["SessionStart", "SessionEnd", "BeforeAgent", "AfterTool", "AfterAgent"];
const HOOK_MILLISECONDS: u32 = HOOK_SECONDS * 1000;

pub(super) struct GeminiCli;

impl GeminiCli {
    fn settings_path(&self, machine: &Machine) -> PathBuf {
        self.folder(machine).join("settings.json")
    }
}

impl Agent for GeminiCli {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn title(&self) -> &'static str {
        "Gemini CLI"
    }

    /// Gemini CLI's variable replaces the home folder, not `.gemini`.
    fn folder(&self, machine: &Machine) -> PathBuf {
        machine.folder("GEMINI_CLI_HOME", "").join(".gemini")
    }

    fn hooks_file(&self, machine: &Machine) -> Option<HooksFile> {
        let mut hooks: Vec<_> = EVENTS.map(|event| hook(self, event, HOOK_MILLISECONDS)).into();
        hooks.push(guard(self, "BeforeTool", "run_shell_command", HOOK_MILLISECONDS));
        Some(HooksFile::new(self.settings_path(machine), Comments::Allowed, machine, hooks))
    }

    fn parts(&self, machine: &Machine) -> Vec<SetupItem> {
        let mut server = ServerEntry::new(self.settings_path(machine), Comments::Allowed, &machine.executable);
        // Gemini CLI hides from a server every variable that looks like a secret, unless the entry names it.
        server.defaults.push(("env", json!({"GH_TOKEN": "${GH_TOKEN}", "GITHUB_TOKEN": "${GITHUB_TOKEN}"})));
        let tools: Vec<_> = approved_tools().collect();
        let rule = |tool| {
            format!("\n[[rule]]\nmcpName = \"{NAME}\"\ntoolName = \"{tool}\"\ndecision = \"allow\"\npriority = 1\n")
        };
        let path = self.folder(machine).join("policies/pr-tracker.toml");
        let policy = OwnFile::toml(path, &tools.iter().map(rule).collect::<String>(), approval_line(&tools));
        let mut parts = vec![SetupItem::new(Purpose::Server, server, true)];
        parts.extend(policy.part(Purpose::Approval, true));
        parts.extend(skills(self.folder(machine).join("skills"), true));
        parts
    }

    fn next_step(&self) -> Option<&'static str> {
        Some("Restart any Gemini CLI session that is running, so that it loads the hooks.")
    }

    fn checks(&self, machine: &Machine) -> Vec<Finding> {
        let path = self.settings_path(machine);
        let fix = format!("set \"hooksConfig.enabled\" to true in {}", machine.show(&path));
        let is_off = json::peek(&path)["hooksConfig"]["enabled"] == false;
        let turned_off = is_off.then(|| Finding::failure(self.title(), "all hooks are turned off", fix));
        turned_off.into_iter().chain(hook_blockers::of_gemini(self.title(), machine, &self.folder(machine))).collect()
    }
}
