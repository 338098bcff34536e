//! The MCP server, and approval for its tools, in an agent's JSON settings.

use std::path::{Path, PathBuf};

use jsonc_parser::cst::{CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::json::{self, Comments};
use super::managed::{Entry, ManagedFile};
use super::parts::{approval_entry, approved_tools};
use crate::mcp::NAME;

/// `{TABLE: {"pr-tracker": {...}}}`. Keys that the user adds to the entry are kept.
pub(crate) struct ServerEntry {
    pub(crate) path: PathBuf,
    pub(crate) comments: Comments,
    pub(crate) table: &'static str,
    /// The keys that setup keeps up to date.
    pub(crate) fields: Vec<(&'static str, Value)>,
    /// The keys that setup writes once, and that are then the user's to change.
    pub(crate) defaults: Vec<(&'static str, Value)>,
}

impl ServerEntry {
    /// An entry in Claude Code's form, which other agents have copied.
    pub(crate) fn new(path: PathBuf, comments: Comments, executable: &str) -> Self {
        let fields = vec![("command", executable.into()), ("args", ["mcp"].into())];
        Self { path, comments, table: "mcpServers", fields, defaults: Vec::new() }
    }
}

impl ManagedFile for ServerEntry {
    fn path(&self) -> &Path {
        &self.path
    }

    fn wire(&self, text: &str) -> Result<String, String> {
        let outline = json::outline(text, self.table, self.comments)?;
        let (root, settings) = open(&outline.text, self.comments)?;
        let entry = child(&child(&settings, self.table)?, NAME)?;
        for (key, value) in &self.fields {
            match entry.get(key) {
                Some(old) if old.value().and_then(|old| old.to_serde_value()).as_ref() == Some(value) => {}
                Some(old) => old.set_value(json::input(value)),
                None => _ = entry.append(key, json::input(value)),
            }
        }
        for (key, value) in self.defaults.iter().filter(|(key, _)| entry.get(key).is_none()) {
            entry.append(key, json::input(value));
        }
        Ok(outline.fill(&root.to_string()))
    }

    fn unwire(&self, text: &str, original: &str) -> Result<String, String> {
        let outline = json::outline(text, self.table, self.comments)?;
        let root = json::parse(&outline.text, self.comments)?;
        let Some(entry) = root.object_value().and_then(|settings| settings.object_value(self.table)?.get(NAME)) else {
            return Ok(text.to_owned());
        };
        entry.remove();
        let original = json::outline(original, self.table, self.comments)?;
        Ok(outline.fill(&tidy(&root, &[self.table], &original.text, self.comments)?))
    }

    fn entries(&self, text: &str) -> Result<Vec<Entry>, String> {
        let outline = json::outline(text, self.table, self.comments)?;
        let settings = json::parse(&outline.text, self.comments)?.to_serde_value().unwrap_or_default();
        let entry = &settings[self.table][NAME];
        let words = [&entry["command"], &entry["args"]].into_iter().flat_map(|words| match words {
            Value::Array(words) => words.iter().filter_map(Value::as_str).collect(),
            word => Vec::from_iter(word.as_str()),
        });
        let line = format!("{:<18}  {}", "MCP server", words.collect::<Vec<_>>().join(" "));
        Ok((!entry.is_null()).then(|| Entry { line, details: entry.to_string() }).into_iter().collect())
    }
}

/// Claude Code's and Qwen Code's `permissions.allow`.
pub(crate) struct AllowList {
    pub(crate) path: PathBuf,
    pub(crate) comments: Comments,
    /// What goes before a tool's name.
    pub(crate) prefix: String,
}

impl AllowList {
    /// Each rule of ours, with its tool.
    fn rules(&self, root: &CstRootNode) -> Vec<(CstNode, &'static str)> {
        let list = root.object_value().and_then(|settings| settings.object_value("permissions")?.array_value("allow"));
        let ours = |rule: CstNode| {
            let text = rule.as_string_lit()?.decoded_value().ok()?;
            Some((rule, approved_tools().find(|tool| text.strip_prefix(&self.prefix) == Some(tool))?))
        };
        list.iter().flat_map(|list| list.elements()).filter_map(ours).collect()
    }
}

impl ManagedFile for AllowList {
    fn path(&self) -> &Path {
        &self.path
    }

    fn wire(&self, text: &str) -> Result<String, String> {
        let (root, settings) = open(text, self.comments)?;
        let permissions = child(&settings, "permissions")?;
        json::refuse_repeated_key(&permissions, "allow")?;
        let list = permissions.array_value_or_create("allow").ok_or("\"permissions.allow\" is not a list")?;
        let rules = self.rules(&root);
        for tool in approved_tools().filter(|tool| rules.iter().all(|(_, allowed)| allowed != tool)) {
            list.ensure_multiline();
            list.append(format!("{}{tool}", self.prefix).into());
        }
        Ok(root.to_string())
    }

    fn unwire(&self, text: &str, original: &str) -> Result<String, String> {
        let root = json::parse(text, self.comments)?;
        let rules = self.rules(&root);
        if rules.is_empty() {
            return Ok(text.to_owned());
        }
        rules.into_iter().for_each(|(rule, _)| rule.remove());
        tidy(&root, &["permissions", "allow"], original, self.comments)
    }

    fn entries(&self, text: &str) -> Result<Vec<Entry>, String> {
        let tools: Vec<_> = self.rules(&json::parse(text, self.comments)?).iter().map(|(_, tool)| *tool).collect();
        Ok(approval_entry(&tools, &self.prefix))
    }
}

fn open(text: &str, comments: Comments) -> Result<(CstRootNode, CstObject), String> {
    let root = json::parse(if text.trim().is_empty() { "{}\n" } else { text }, comments)?;
    let settings = root.object_value_or_create().ok_or("it is not a JSON object")?;
    Ok((root, settings))
}

fn child(parent: &CstObject, key: &str) -> Result<CstObject, String> {
    json::refuse_repeated_key(parent, key)?;
    parent.object_value_or_create(key).ok_or(format!("\"{key}\" is not an object"))
}

/// The text, less the containers along `keys` that held nothing else and that the user did not have empty.
fn tidy(root: &CstRootNode, keys: &[&str], original: &str, comments: Comments) -> Result<String, String> {
    let earlier = json::parse(original, comments)?.to_serde_value().unwrap_or_default();
    for (depth, key) in keys.iter().enumerate().rev() {
        let was = keys[..=depth].iter().fold(&earlier, |value, key| &value[key]);
        let was_empty = was.as_object().is_some_and(|was| was.is_empty()) || was.as_array().is_some_and(Vec::is_empty);
        let parent = keys[..depth].iter().fold(root.object_value(), |parent, key| parent?.object_value(key));
        let property = parent.and_then(|parent| parent.get(key));
        if let Some(bare) = property.filter(|found| !was_empty && found.value().is_some_and(|v| json::is_bare(&v))) {
            bare.remove();
        }
    }
    let rest = root.to_string();
    Ok(if original.is_empty() && rest.trim() == "{}" { String::new() } else { rest })
}
