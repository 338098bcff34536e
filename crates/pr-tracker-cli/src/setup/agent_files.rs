//! An agent's hooks and other parts, gathered by the file that holds them.

use std::borrow::Cow;
use std::path::Path;

use super::agents::Agent;
use super::files::managed::{Entry, ManagedFile};
use super::files::parts::{Purpose, SetupItem};
use super::finding::Finding;
use super::machine::Machine;

/// Every file that setup edits for an agent, each once, and the one with its hooks first.
pub(crate) fn files(agent: &dyn Agent, machine: &Machine, add_guard: bool, approve: bool) -> Vec<Box<dyn ManagedFile>> {
    let hooks = agent.files(machine, add_guard).into_iter();
    let hooks = hooks.map(|file| SetupItem { purpose: Purpose::Hooks, file, is_wanted: true });
    let mut files: Vec<SharedFile> = Vec::new();
    for mut part in hooks.chain(agent.parts(machine)) {
        part.is_wanted &= approve || part.purpose != Purpose::Approval;
        match files.iter_mut().find(|file| file.path() == part.file.path()) {
            Some(file) => file.0.push(part),
            None => files.push(SharedFile(vec![part])),
        }
    }
    files.into_iter().map(|file| Box::new(file) as _).collect()
}

/// Checks an agent's MCP server, approvals and skills for `doctor`. Events reach an agent without them, so none is a
/// failure.
pub(crate) fn check(agent: &dyn Agent, machine: &Machine) -> Option<Finding> {
    let (parts, fix) = (agent.parts(machine), agent.setup_command());
    let subject = format!("{} tools", agent.title());
    let named = |part: &SetupItem| machine.show(part.file.path());
    let needed = || parts.iter().filter(|part| part.purpose != Purpose::Approval);
    if let Some(part) = needed().find(|part| !part.is_wanted && part.is_there()) {
        return Some(Finding::warning(subject, format!("{} repeats what the plugin brings", named(part)), fix));
    } else if let Some(part) = needed().find(|part| part.is_wanted && !part.is_current()) {
        let what = match part.purpose {
            Purpose::Server => "MCP server",
            Purpose::Extension => "extension, without which an idle session is not woken",
            _ => "skill",
        };
        return Some(Finding::warning(subject, format!("{} lacks the current {what}", named(part)), fix));
    }
    let asks = parts.iter().any(|part| part.purpose == Purpose::Approval && part.is_wanted && !part.is_current());
    let approval = if asks { "; a woken agent may stop to ask before it uses a tool" } else { "" };
    let source = if agent.has_plugin(machine) { "from the plugin" } else { "in place" };
    (!parts.is_empty()).then(|| Finding::ok(subject, format!("the MCP server and the skills are {source}{approval}")))
}

/// The parts that one file holds, of which there is at least one.
struct SharedFile(Vec<SetupItem>);

impl ManagedFile for SharedFile {
    fn path(&self) -> &Path {
        self.0[0].file.path()
    }

    fn wire(&self, text: &str) -> Result<String, String> {
        let wired = self.0.iter().try_fold(Cow::from(text), |text, part| match part.is_wanted {
            true => part.file.wire(&text).map(Cow::from),
            false => part.file.unwire(&text, &text).map(Cow::from),
        });
        wired.map(Cow::into_owned)
    }

    fn unwire(&self, text: &str, original: &str) -> Result<String, String> {
        let unwire = |text: Cow<'_, str>, part: &SetupItem| part.file.unwire(&text, original).map(Cow::from);
        self.0.iter().rev().try_fold(Cow::from(text), unwire).map(Cow::into_owned)
    }

    fn entries(&self, text: &str) -> Result<Vec<Entry>, String> {
        let entries: Result<Vec<_>, _> = self.0.iter().map(|part| part.file.entries(text)).collect();
        Ok(entries?.into_iter().flatten().collect())
    }
}
