//! The hooks table that most agents share: `{"hooks": {EVENT: [{"matcher": ..., "hooks": [HANDLER, ...]}, ...]}}`.
//! Cursor's is flat: `{"version": 1, "hooks": {EVENT: [HANDLER, ...]}}`.

use std::path::{Path, PathBuf};

use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::disk;
use super::hook_command::HookCommand;
use super::json::{self, Comments};
use super::managed::{Entry, ManagedFile};
use crate::setup::machine::{Machine, PROGRAM};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// Records PRs and delivers events.
    Hook,
    /// Waits in the background, and wakes the session by exiting 2.
    Waiter,
    /// Waits in the background, and wakes the session through `codex queue`.
    QueueWaiter,
    /// Waits in the background, and wakes the session through its socket.
    InboxWaiter,
    /// Optional. Once wired it stays, until setup is removed.
    Guard,
}

/// A hook that an agent should have.
pub(crate) struct Hook {
    pub(crate) event: &'static str,
    pub(crate) role: Role,
    pub(crate) arguments: String,
    /// The tool to run for, if not all.
    pub(crate) matcher: Option<&'static str>,
    /// The handler's keys after `type` and `command`.
    pub(crate) options: Vec<(&'static str, Value)>,
}

/// A hook of ours or of the Python tool's that a file has.
pub(crate) struct WiredHook {
    pub(crate) event: String,
    pub(crate) command: HookCommand,
    /// The command as the agent's shell gets it.
    pub(crate) command_line: String,
    pub(crate) matcher: Option<String>,
    pub(crate) handler: Value,
}

pub(crate) struct HooksFile {
    pub(crate) path: PathBuf,
    pub(crate) hooks: Vec<Hook>,
    comments: Comments,
    executable: String,
    add_guard: bool,
    is_flat: bool,
}

impl HooksFile {
    pub(crate) fn new(path: PathBuf, comments: Comments, machine: &Machine, hooks: Vec<Hook>) -> Self {
        Self { path, hooks, comments, executable: machine.executable.clone(), add_guard: false, is_flat: false }
    }

    /// Makes it a file that lists handlers without groups, and has a version.
    pub(crate) fn flat(self) -> Self {
        Self { is_flat: true, ..self }
    }

    pub(crate) fn with_guard(self, add_guard: bool) -> Self {
        Self { add_guard, ..self }
    }

    /// The plugin has every hook but the guard.
    pub(crate) fn beside_plugin(mut self, has_plugin: bool) -> Self {
        self.hooks.retain(|hook| !has_plugin || hook.role == Role::Guard);
        self
    }

    /// The hooks that the file has on disk.
    pub(crate) fn wired(&self) -> Result<Vec<WiredHook>, String> {
        Ok(self.ours(&json::parse(&disk::read_body(&self.path)?, self.comments)?))
    }

    /// The events at which a command of the user's own also runs the hook, as part of something larger.
    pub(crate) fn events_with_wrapped_hooks(&self) -> Vec<String> {
        let Ok(root) = disk::read_body(&self.path).and_then(|text| json::parse(&text, self.comments)) else {
            return Vec::new();
        };
        let is_wrapped = |slot: &Slot| {
            let line = slot.command_line().unwrap_or_default();
            let words: Vec<_> = line.split([' ', '/', '"', '\'', ';']).filter(|word| !word.is_empty()).collect();
            words.windows(2).any(|pair| pair == [PROGRAM, "hook"]) && self.recognise(slot).is_none()
        };
        let mut events: Vec<_> = self.slots(&root).into_iter().filter(is_wrapped).map(|slot| slot.event).collect();
        events.dedup();
        events
    }

    fn ours(&self, root: &CstRootNode) -> Vec<WiredHook> {
        self.slots(root).iter().filter_map(|slot| self.recognise(slot)).collect()
    }

    fn recognise(&self, slot: &Slot) -> Option<WiredHook> {
        let command_line = slot.command_line()?;
        Some(WiredHook {
            event: slot.event.clone(),
            command: HookCommand::recognise(&command_line, &self.executable)?,
            command_line,
            matcher: string_at(slot.group.as_ref().unwrap_or(&slot.handler), "matcher"),
            handler: slot.handler.to_serde_value()?,
        })
    }

    fn handler_fields(&self, hook: &Hook) -> Vec<(&'static str, Value)> {
        let command = HookCommand { program: self.executable.clone(), arguments: hook.arguments.clone() };
        let mut fields = Vec::from_iter((!self.is_flat).then(|| ("type", "command".into())));
        fields.push(("command", command.to_shell().into()));
        fields.extend(hook.matcher.filter(|_| self.is_flat).map(|tool| ("matcher", tool.into())));
        fields.extend(hook.options.iter().cloned());
        fields
    }

    fn is_exactly(&self, wired: &WiredHook, hook: &Hook) -> bool {
        wired.matcher.as_deref() == hook.matcher && wired.handler == Value::from_iter(self.handler_fields(hook))
    }

    /// One event's hooks, which share a matcher, as elements of its list.
    fn elements(&self, hooks: &[&Hook]) -> Vec<CstInputValue> {
        let handler = |hook: &&Hook| {
            json::object(self.handler_fields(hook).iter().map(|(key, value)| (*key, json::input(value))))
        };
        if self.is_flat {
            return hooks.iter().map(handler).collect();
        }
        let matcher = hooks.iter().find_map(|hook| hook.matcher).map(|tool| ("matcher", tool.into()));
        let handlers = CstInputValue::Array(hooks.iter().map(handler).collect());
        vec![json::object(matcher.into_iter().chain([("hooks", handlers)]))]
    }

    /// Takes our handlers out of one event, with the groups that held nothing else. Returns where the first such
    /// group was.
    fn clear_event(&self, root: &CstRootNode, event: &str) -> Option<usize> {
        let mut freed = None;
        for slot in self.slots(root).into_iter().filter(|slot| slot.event == event && self.recognise(slot).is_some()) {
            slot.handler.remove();
            if let Some(group) = slot.group.filter(|_| json::is_bare(&slot.handlers.into())) {
                freed = freed.or(CstNode::from(group.clone()).element_index());
                group.remove();
            }
        }
        freed
    }

    /// Every handler in the file. Anything of another shape is the agent's business, and is passed over.
    fn slots(&self, root: &CstRootNode) -> Vec<Slot> {
        let objects = |list: &CstArray| list.elements().into_iter().filter_map(|element| element.as_object());
        let mut slots = Vec::new();
        for property in table(root).iter().flat_map(CstObject::properties) {
            let (Some(event), Some(list)) = (property.decoded_name(), property.array_value()) else { continue };
            let of_group = |group: CstObject| Some((group.array_value("hooks")?, Some(group)));
            let lists = if self.is_flat { vec![(list, None)] } else { objects(&list).filter_map(of_group).collect() };
            for (handlers, group) in lists {
                for handler in objects(&handlers) {
                    slots.push(Slot {
                        event: event.clone(),
                        group: group.clone(),
                        handlers: handlers.clone(),
                        handler,
                    });
                }
            }
        }
        slots
    }
}

impl ManagedFile for HooksFile {
    fn path(&self) -> &Path {
        &self.path
    }

    fn wire(&self, text: &str) -> Result<String, String> {
        let root = json::parse(if text.trim().is_empty() { "{}\n" } else { text }, self.comments)?;
        let settings = root.object_value_or_create().ok_or("it is not a JSON object")?;
        json::refuse_repeated_key(&settings, "hooks")?;
        if self.is_flat && settings.get("version").is_none() {
            settings.insert(0, "version", json::input(&1.into()));
        }
        let table = settings.object_value_or_create("hooks").ok_or("\"hooks\" is not an object")?;

        let wired = self.ours(&root);
        let guard = self.add_guard || wired.iter().any(|hook| hook.command.arguments.starts_with("hook guard"));
        let wanted: Vec<_> = self.hooks.iter().filter(|hook| guard || hook.role != Role::Guard).collect();
        if wanted.is_empty() {
            return self.unwire(text, text);
        }

        let events = wanted.iter().map(|hook| hook.event).chain(wired.iter().map(|hook| hook.event.as_str()));
        for event in distinct(events) {
            json::refuse_repeated_key(&table, event)?;
            let has: Vec<_> = wired.iter().filter(|hook| hook.event == event).collect();
            let needs: Vec<_> = wanted.iter().copied().filter(|hook| hook.event == event).collect();
            if has.len() == needs.len() && has.iter().zip(&needs).all(|(has, needs)| self.is_exactly(has, needs)) {
                continue;
            }
            let freed = self.clear_event(&root, event);
            if needs.is_empty() {
                remove_if_bare(&table, event);
                continue;
            }
            let groups = table.array_value_or_create(event).ok_or(format!("\"hooks.{event}\" is not a list"))?;
            // Codex trusts a hook by its position, so the user's own must keep theirs.
            for (at, element) in (freed.unwrap_or(groups.elements().len())..).zip(self.elements(&needs)) {
                groups.insert(at, element);
            }
        }
        Ok(root.to_string())
    }

    fn unwire(&self, text: &str, original: &str) -> Result<String, String> {
        let root = json::parse(text, self.comments)?;
        let wired = self.ours(&root);
        let (Some(settings), Some(table), false) = (root.object_value(), table(&root), wired.is_empty()) else {
            return Ok(text.to_owned());
        };
        let earlier = json::parse(original, self.comments)?.to_serde_value().unwrap_or_default();
        for event in distinct(wired.iter().map(|hook| hook.event.as_str())) {
            self.clear_event(&root, event);
            if !earlier["hooks"][event].as_array().is_some_and(Vec::is_empty) {
                remove_if_bare(&table, event);
            }
        }
        if !earlier["hooks"].as_object().is_some_and(|events| events.is_empty()) {
            remove_if_bare(&settings, "hooks");
        }
        let is_only_version = self.is_flat && earlier["version"].is_null() && settings.get("hooks").is_none();
        if let Some(version) = settings.get("version").filter(|_| is_only_version) {
            version.remove();
        }
        let rest = root.to_string();
        Ok(if original.is_empty() && rest.trim() == "{}" { String::new() } else { rest })
    }

    fn entries(&self, text: &str) -> Result<Vec<Entry>, String> {
        let entry = |hook: WiredHook| Entry {
            line: format!("{:<18}  {}", hook.event, hook.command_line),
            details: format!("{:?} {}", hook.matcher, hook.handler),
        };
        Ok(self.ours(&json::parse(text, self.comments)?).into_iter().map(entry).collect())
    }
}

/// A handler and what holds it.
struct Slot {
    event: String,
    group: Option<CstObject>,
    handlers: CstArray,
    handler: CstObject,
}

impl Slot {
    fn command_line(&self) -> Option<String> {
        string_at(&self.handler, "command")
    }
}

fn table(root: &CstRootNode) -> Option<CstObject> {
    root.object_value()?.object_value("hooks")
}

fn string_at(object: &CstObject, key: &str) -> Option<String> {
    object.get(key)?.value()?.as_string_lit()?.decoded_value().ok()
}

fn remove_if_bare(object: &CstObject, key: &str) {
    if let Some(property) = object.get(key).filter(|found| found.value().is_some_and(|value| json::is_bare(&value))) {
        property.remove();
    }
}

fn distinct<'a>(events: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = Vec::new();
    for event in events {
        if !seen.contains(&event) {
            seen.push(event);
        }
    }
    seen
}
