//! Cursor's editor and CLI, wired by their documentation and never run. Nothing wakes an idle session.

use std::path::PathBuf;

use super::{Agent, HOOK_SECONDS, guard, hook};
use crate::setup::files::hooks_file::HooksFile;
use crate::setup::files::json::Comments;
use crate::setup::files::mcp_json::ServerEntry;
use crate::setup::files::own_files::skills;
use crate::setup::files::parts::{Purpose, SetupItem};
use crate::setup::finding::Finding;
use crate::setup::machine::Machine;

const EVENTS: [&str; 6] =
    ["sessionStart", "sessionEnd", "beforeSubmitPrompt", "postToolUse", "postToolUseFailure", "stop"];

pub(super) struct Cursor;

impl Agent for Cursor {
    fn name(&self) -> &'static str {
        "cursor"
    }

    fn title(&self) -> &'static str {
        "Cursor"
    }

    fn folder(&self, machine: &Machine) -> PathBuf {
        machine.home.join(".cursor")
    }

    fn hooks_file(&self, machine: &Machine) -> Option<HooksFile> {
        let mut hooks: Vec<_> = EVENTS.map(|event| hook(self, event, HOOK_SECONDS)).into();
        hooks.push(guard(self, "preToolUse", "Shell", HOOK_SECONDS));
        Some(HooksFile::new(self.folder(machine).join("hooks.json"), Comments::Allowed, machine, hooks).flat())
    }

    fn parts(&self, machine: &Machine) -> Vec<SetupItem> {
        let server = ServerEntry::new(self.folder(machine).join("mcp.json"), Comments::Allowed, &machine.executable);
        let mut parts = vec![SetupItem::new(Purpose::Server, server, true)];
        parts.extend(skills(self.folder(machine).join("skills"), true));
        parts
    }

    fn next_step(&self) -> Option<&'static str> {
        Some(
            "Cursor is untried: its hooks follow its documentation. It gets news with a tool call or prompt, never while idle.",
        )
    }

    fn checks(&self, _machine: &Machine) -> Vec<Finding> {
        vec![Finding::ok(self.title(), "untried with the real program, and never woken while idle")]
    }
}
