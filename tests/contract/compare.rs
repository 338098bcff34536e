//! Comparing outcomes.

use std::env;

use pr_tracker_rig::Rig;
use serde_json::Value;

/// Replaces times, leases, ports and folders with their names.
pub(crate) fn steady(mut outcome: Value, rig: &Rig) -> Value {
    // Rust's driver runs in this process's folder, and the others in the rig's home.
    let (home, here) = (rig.home().display().to_string(), env::current_dir().unwrap().display().to_string());
    replace(&mut outcome, &[(&home, "$HOME"), (&here, "$HOME"), (rig.sim.url(), "$API")]);
    if let Some(Value::String(message)) = outcome.pointer_mut("/error/message") {
        // It may say how long to wait.
        message.retain(|c| !c.is_ascii_digit());
    }
    outcome
}

fn replace(value: &mut Value, names: &[(&str, &str)]) {
    match value {
        Value::String(text) => names.iter().for_each(|(found, name)| *text = text.replace(found, name)),
        Value::Array(items) => items.iter_mut().for_each(|item| replace(item, names)),
        Value::Object(fields) => {
            for (key, field) in fields.iter_mut().filter(|(_, field)| !field.is_null()) {
                match key.as_str() {
                    // A cursor starts with its ledger's random id.
                    "cursor" => *field = field.as_str().and_then(|cursor| cursor.get(8..)).into(),
                    "lease" => *field = "$LEASE".into(),
                    "name" | "session_name" => {
                        replace(field, &[("home", "$FOLDER"), (env!("CARGO_PKG_NAME"), "$FOLDER")])
                    }
                    key if key == "since" || key.ends_with("_at") || key.ends_with("_until") => *field = "$TIME".into(),
                    _ => replace(field, names),
                }
            }
        }
        _ => {}
    }
}
