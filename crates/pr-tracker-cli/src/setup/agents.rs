//! The agents that setup can wire. To add one, write a module that implements `Agent` and list it in `ALL`.

mod claude;
mod codex;
mod codex_config;
mod codex_trust;
mod copilot;
mod cursor;
mod gemini;
mod hook_blockers;
mod loader;
mod npm_package;
mod opencode;
mod pi;
mod qwen;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use pr_tracker_sdk::internal::agent_program;
use serde_json::Value;

use super::files::hooks_file::{Hook, HooksFile, Role};
use super::files::json;
use super::files::managed::ManagedFile;
use super::files::parts::SetupItem;
use super::finding::Finding;
use super::machine::Machine;

pub(crate) const ALL: &[&dyn Agent] = &[
    &claude::ClaudeCode,
    &codex::Codex,
    &gemini::GeminiCli,
    &copilot::CopilotCli,
    &qwen::QwenCode,
    &cursor::Cursor,
    &pi::Pi,
    &opencode::Opencode,
];

const HOOK_SECONDS: u32 = 10;
/// How long a waiter may run: a week, so that a session still listens on Monday after a Friday's turn.
const WAITER_SECONDS: u32 = 7 * 24 * 60 * 60;
/// The waiter ends itself this long before the agent would kill it without a word.
const WAITER_MARGIN_SECONDS: u32 = 300;

pub(crate) trait Agent {
    /// The value of `--agent`.
    fn name(&self) -> &'static str;

    fn title(&self) -> &'static str;

    /// Where it keeps its settings.
    fn folder(&self, machine: &Machine) -> PathBuf;

    fn is_installed(&self, machine: &Machine) -> bool {
        self.folder(machine).is_dir() || machine.find_program(agent_program(self.name())).is_some()
    }

    /// Why it cannot be wired yet, and what to do about that.
    fn obstacle(&self, _machine: &Machine) -> Option<String> {
        None
    }

    /// The hooks file of an agent that runs commands as hooks. `doctor` checks it, and sends a test event through it.
    fn hooks_file(&self, machine: &Machine) -> Option<HooksFile>;

    /// The files that give it hooks.
    fn files(&self, machine: &Machine, add_guard: bool) -> Vec<Box<dyn ManagedFile>> {
        let file = self.hooks_file(machine).map(|file| file.with_guard(add_guard));
        file.into_iter().map(|file| Box::new(file.beside_plugin(self.has_plugin(machine))) as _).collect()
    }

    /// The MCP server, approval for its tools, and the skills.
    fn parts(&self, _machine: &Machine) -> Vec<SetupItem> {
        Vec::new()
    }

    /// Whether our plugin is enabled. It brings the hooks, the server and the skills, so setup then adds none.
    fn has_plugin(&self, _machine: &Machine) -> bool {
        false
    }

    /// The command that wires it.
    fn setup_command(&self) -> String {
        format!("pr-tracker setup --agent {}", self.name())
    }

    /// What the user must do before a change takes effect.
    fn next_step(&self) -> Option<&'static str> {
        None
    }

    /// What `doctor` should know of this agent beyond its hooks file.
    fn checks(&self, machine: &Machine) -> Vec<Finding>;

    /// The variables that its waiter needs, as it would set them for a session that has that socket as its `inbox`.
    fn hook_variables(&self, _session: &str, _inbox: &Path) -> Vec<(&'static str, OsString)> {
        Vec::new()
    }

    /// The command that removes the Python tool's plugin, if the agent has it enabled.
    fn retire_python_plugin(&self, _machine: &Machine) -> Option<String> {
        None
    }
}

/// Whether Claude Code, beside the plugin's MCP server, starts ours from the user's own settings, as setup has it do.
pub(crate) fn plugins_server_is_spare(machine: &Machine) -> bool {
    claude::ClaudeCode.server(machine).entries_on_disk().is_ok_and(|entries| !entries.is_empty())
}

pub(crate) fn titles() -> String {
    ALL.iter().map(|agent| agent.title()).collect::<Vec<_>>().join(", ")
}

/// One hook for an agent. `timeout` is in that agent's own unit.
fn hook(agent: &dyn Agent, event: &'static str, timeout: u32) -> Hook {
    let arguments = format!("hook --agent {}", agent.name());
    Hook { event, role: Role::Hook, arguments, matcher: None, options: vec![("timeout", timeout.into())] }
}

fn guard(agent: &dyn Agent, event: &'static str, shell_tool: &'static str, timeout: u32) -> Hook {
    let arguments = format!("hook guard --agent {}", agent.name());
    Hook { role: Role::Guard, arguments, matcher: Some(shell_tool), ..hook(agent, event, timeout) }
}

/// A waiter for an agent. `background` is the handler's keys that keep it from holding up the turn, and its time limit
/// if that is not in seconds.
fn waiter(agent: &dyn Agent, event: &'static str, role: Role, background: &[(&'static str, Value)]) -> Hook {
    let mode = match role {
        Role::QueueWaiter => "wait --queue",
        Role::Waiter => "wait --strict",
        _ => "wait",
    };
    let mut waiter = Hook { role, arguments: waiter_arguments(agent, mode), ..hook(agent, event, WAITER_SECONDS) };
    waiter.options.retain(|(key, _)| background.iter().all(|(other, _)| other != key));
    waiter.options.extend_from_slice(background);
    waiter
}

fn waiter_arguments(agent: &dyn Agent, mode: &str) -> String {
    format!("hook {mode} --agent {} --for {}", agent.name(), WAITER_SECONDS - WAITER_MARGIN_SECONDS)
}

/// The finding for a settings file that has `disableAllHooks`.
fn turned_off(title: &'static str, path: &Path, machine: &Machine) -> Option<Finding> {
    let fix = format!("remove \"disableAllHooks\" from {}", machine.show(path));
    (json::peek(path)["disableAllHooks"] == true).then(|| Finding::failure(title, "all hooks are turned off", fix))
}
