//! opencode, which loads a plugin from the npm package.

use std::path::PathBuf;

use super::Agent;
use super::loader::Loader;
use super::npm_package::{INSTALL, MISSING, NpmPackage};
use crate::setup::files::hooks_file::HooksFile;
use crate::setup::files::json::Comments;
use crate::setup::files::managed::ManagedFile;
use crate::setup::files::mcp_json::ServerEntry;
use crate::setup::files::own_files::skills;
use crate::setup::files::parts::{Purpose, SetupItem};
use crate::setup::finding::Finding;
use crate::setup::machine::Machine;

const SETUP: &str = "pr-tracker setup --agent opencode";

pub(super) struct Opencode;

impl Opencode {
    fn loader(&self, machine: &Machine, file: &str, module: &str) -> Loader {
        Loader::new(self.folder(machine).join("plugins").join(file), NpmPackage::find(machine).as_ref(), module)
    }

    fn plugin(&self, machine: &Machine) -> Loader {
        self.loader(machine, "pr-tracker.js", "opencode.mjs")
    }
}

impl Agent for Opencode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn title(&self) -> &'static str {
        "opencode"
    }

    fn folder(&self, machine: &Machine) -> PathBuf {
        machine.folder("XDG_CONFIG_HOME", ".config").join("opencode")
    }

    fn obstacle(&self, machine: &Machine) -> Option<String> {
        NpmPackage::find(machine).is_none().then(|| format!("{MISSING}; {INSTALL}"))
    }

    fn hooks_file(&self, _machine: &Machine) -> Option<HooksFile> {
        None
    }

    fn files(&self, machine: &Machine, add_guard: bool) -> Vec<Box<dyn ManagedFile>> {
        let guard = self.loader(machine, "pr-tracker-guard.js", "opencode-guard.mjs").optional(add_guard);
        [Box::new(self.plugin(machine)) as _].into_iter().chain(guard).collect()
    }

    /// opencode needs no approvals: it asks before an MCP tool only if the user has told it to.
    fn parts(&self, machine: &Machine) -> Vec<SetupItem> {
        let server = ServerEntry {
            path: self.folder(machine).join("opencode.json"),
            comments: Comments::Allowed,
            table: "mcp",
            fields: vec![("type", "local".into()), ("command", [machine.executable.as_str(), "mcp"].into())],
            defaults: Vec::new(),
        };
        let mut parts = vec![SetupItem::new(Purpose::Server, server, true)];
        parts.extend(skills(self.folder(machine).join("skills"), true));
        parts
    }

    fn next_step(&self) -> Option<&'static str> {
        Some("Restart any opencode that is running, so that it loads the plugin.")
    }

    fn checks(&self, machine: &Machine) -> Vec<Finding> {
        let plugin = self.plugin(machine);
        vec![match plugin.loaded_package() {
            Some(package) => package.check(self.title(), plugin.path(), SETUP, machine),
            None => Finding::failure(self.title(), format!("{} loads no plugin", machine.show(plugin.path())), SETUP),
        }]
    }
}
