//! Qwen Code.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::{Agent, HOOK_SECONDS, WAITER_SECONDS, guard, hook, hook_blockers, turned_off, waiter};
use crate::mcp::NAME;
use crate::setup::files::hooks_file::{HooksFile, Role};
use crate::setup::files::json::Comments;
use crate::setup::files::mcp_json::{AllowList, ServerEntry};
use crate::setup::files::own_files::skills;
use crate::setup::files::parts::{Purpose, SetupItem};
use crate::setup::finding::Finding;
use crate::setup::machine::Machine;

const EVENTS: [&str; 7] =
    ["SessionStart", "SessionEnd", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "StopFailure", "Stop"];
/// A waiter outlives the wakes that it sends, so a prompt need not start one.
const WAITER_EVENTS: [&str; 4] = ["SessionStart", "PostToolUse", "PostToolUseFailure", "Stop"];

pub(super) struct QwenCode;

impl QwenCode {
    fn settings_path(&self, machine: &Machine) -> PathBuf {
        self.folder(machine).join("settings.json")
    }
}

impl Agent for QwenCode {
    fn name(&self) -> &'static str {
        "qwen"
    }

    fn title(&self) -> &'static str {
        "Qwen Code"
    }

    fn folder(&self, machine: &Machine) -> PathBuf {
        machine.folder("QWEN_HOME", ".qwen")
    }

    fn hooks_file(&self, machine: &Machine) -> Option<HooksFile> {
        // A time limit of 1000 or more is read as milliseconds.
        let background = [("timeout", (WAITER_SECONDS * 1000).into()), ("async", true.into())];
        let mut hooks: Vec<_> = EVENTS.map(|event| hook(self, event, HOOK_SECONDS)).into();
        hooks.extend(WAITER_EVENTS.map(|event| waiter(self, event, Role::InboxWaiter, &background)));
        hooks.push(guard(self, "PreToolUse", "run_shell_command", HOOK_SECONDS));
        Some(HooksFile::new(self.settings_path(machine), Comments::Allowed, machine, hooks))
    }

    fn parts(&self, machine: &Machine) -> Vec<SetupItem> {
        let (path, comments) = (self.settings_path(machine), Comments::Allowed);
        let mut parts = vec![
            SetupItem::new(Purpose::Server, ServerEntry::new(path.clone(), comments, &machine.executable), true),
            SetupItem::new(Purpose::Approval, AllowList { path, comments, prefix: format!("mcp__{NAME}__") }, true),
        ];
        parts.extend(skills(self.folder(machine).join("skills"), true));
        parts
    }

    fn hook_variables(&self, _session: &str, inbox: &Path) -> Vec<(&'static str, OsString)> {
        vec![("QWEN_CODE_MESSAGING_SOCKET", inbox.into()), ("QWEN_CODE_MESSAGING_TOKEN", "none".into())]
    }

    fn next_step(&self) -> Option<&'static str> {
        Some("Restart any Qwen Code session that is running, so that it loads the hooks.")
    }

    fn checks(&self, machine: &Machine) -> Vec<Finding> {
        let path = self.settings_path(machine);
        let sandbox = hook_blockers::sandbox(self.title(), machine, &path, "QWEN_SANDBOX");
        turned_off(self.title(), &path, machine).into_iter().chain(sandbox).collect()
    }
}
