//! The settings file's JSON Schema, made from the table that reads the file.

use serde_json::{Value, json};

use super::Settings;
use super::repos::{SECTIONS, SESSION_KEYS};
use super::slot::Slot;
use super::table::TABLE;
use crate::event::EventKind;

/// The schema of `settings.toml`. It describes the usual spellings; the parser forgives a few more.
pub fn json_schema() -> Value {
    let mut sections = json!({});
    for (key, field) in TABLE {
        let (section, name) = key.split_once('.').unwrap_or_default();
        let section = &mut sections[section];
        (section["type"], section["additionalProperties"]) = (json!("object"), json!(false));
        section["properties"][name] = describe(field(&mut Settings::default()));
    }
    let mut repo = json!({"type": "object", "additionalProperties": false});
    for name in SECTIONS {
        let mut section = sections[name].clone();
        if let Some(keys) = section["properties"].as_object_mut() {
            keys.retain(|key, _| !SESSION_KEYS.contains(&key.as_str()));
            // A key that a repository leaves out has the general value, not the default.
            keys.values_mut().filter_map(Value::as_object_mut).for_each(|setting| _ = setting.remove("default"));
        }
        repo["properties"][name] = section;
    }
    sections["repos"] = json!({"type": "object", "additionalProperties": repo});
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "settings.toml",
        "type": "object",
        "additionalProperties": false,
        "properties": sections,
    })
}

fn describe(slot: Slot<'_>) -> Value {
    match slot {
        Slot::Flag(default) => json!({"type": "boolean", "default": default}),
        Slot::Number(default, range) | Slot::RoundedUp(default, range) => {
            json!({"type": "integer", "minimum": range.start(), "maximum": range.end(), "default": default})
        }
        Slot::Choice(default, choices) => json!({"enum": choices, "default": default}),
        Slot::Line(_, max_chars) => json!({"type": "string", "maxLength": max_chars}),
        Slot::Kinds(_) => json!({"type": "array", "items": {"enum": EventKind::ALL}}),
        Slot::Argv(default) | Slot::List(default, _) => {
            json!({"type": "array", "items": {"type": "string"}, "default": default})
        }
        Slot::Command(_) => json!({"type": ["string", "array"], "items": {"type": "string"}}),
        Slot::Map(default, ..) => {
            json!({"type": "object", "additionalProperties": {"type": "string"}, "default": default})
        }
    }
}
