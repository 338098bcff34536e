//! What an agent gets besides its hooks: the MCP server, approval for its tools, and the skills.

use super::managed::{Entry, ManagedFile};
use crate::mcp::tools;

/// The plugin, as both agents that take it name it.
pub(crate) const OUR_PLUGIN: &str = "pr-tracker@pr-tracker";
/// The Python tool's plugin.
pub(crate) const PYTHON_PLUGIN: &str = "pr-tracker@ai-toolkit";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Hooks,
    /// What runs the waiter, for an agent whose hooks cannot.
    Extension,
    Server,
    Approval,
    Skill,
}

/// One thing in one file. A file may hold several.
pub(crate) struct SetupItem {
    pub(crate) purpose: Purpose,
    pub(crate) file: Box<dyn ManagedFile>,
    /// An item that is not wanted is taken out, as when the plugin brings the same.
    pub(crate) is_wanted: bool,
}

impl SetupItem {
    pub(crate) fn new(purpose: Purpose, file: impl ManagedFile + 'static, is_wanted: bool) -> Self {
        Self { purpose, file: Box::new(file), is_wanted }
    }

    pub(crate) fn is_there(&self) -> bool {
        self.file.entries_on_disk().is_ok_and(|entries| !entries.is_empty())
    }

    pub(crate) fn is_current(&self) -> bool {
        super::disk::read_body(self.file.path()).is_ok_and(|text| self.file.wire(&text).is_ok_and(|new| new == text))
    }
}

/// What setup offers to pre-approve. `subscribe` starts polling GitHub, so that stays the user's to allow.
pub(crate) fn approved_tools() -> impl Iterator<Item = &'static str> {
    tools::all().map(|tool| tool.name).filter(|name| *name != "subscribe")
}

/// The entry that shows approval for these tools. `place` tells the server's approvals from the plugin's.
pub(crate) fn approval_entry(tools: &[&str], place: &str) -> Vec<Entry> {
    (!tools.is_empty()).then(|| Entry { line: approval_line(tools), details: place.to_owned() }).into_iter().collect()
}

pub(crate) fn approval_line(tools: &[&str]) -> String {
    let is_all = approved_tools().all(|tool| tools.contains(&tool));
    format!(
        "{:<18}  {}",
        "Run without asking",
        if is_all { "every MCP tool but subscribe".to_owned() } else { tools.join(", ") }
    )
}
