//! Comparing outcomes.

use std::env;

use pr_tracker_rig::Rig;
use serde_json::Value;

/// Whether `actual` is as a case describes it. An object may have more keys, and `...` in a string is any text.
pub(crate) fn fits(pattern: &Value, actual: &Value) -> bool {
    covers(pattern, actual, |pattern, text| {
        let Some((start, rest)) = pattern.split_once("...") else { return pattern == text };
        let (middle, end) = rest.rsplit_once("...").unwrap_or(("", rest));
        let inner = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
        middle.split("...").fold(inner, |rest, piece| Some(rest?.split_once(piece)?.1)).is_some()
    })
}

/// Whether `whole` is `part`, but for keys that `part` lacks.
pub(crate) fn is_part(part: &Value, whole: &Value) -> bool {
    covers(part, whole, str::eq)
}

fn covers(part: &Value, whole: &Value, same_text: fn(&str, &str) -> bool) -> bool {
    match (part, whole) {
        (Value::Object(part), Value::Object(whole)) => {
            part.iter().all(|(key, part)| whole.get(key).is_some_and(|whole| covers(part, whole, same_text)))
        }
        (Value::Array(part), Value::Array(whole)) => {
            part.len() == whole.len() && part.iter().zip(whole).all(|(part, whole)| covers(part, whole, same_text))
        }
        (Value::String(part), Value::String(whole)) => same_text(part, whole),
        _ => part == whole,
    }
}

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
                    "lease" => *field = "$LEASE".into(),
                    key if key == "since" || key.ends_with("_at") || key.ends_with("_until") => *field = "$TIME".into(),
                    _ => replace(field, names),
                }
            }
        }
        _ => {}
    }
}

#[test]
fn a_pattern_leaves_out_only_keys_and_marked_text() {
    use serde_json::json;
    let actual = json!({"text": "checks failing on #1", "urls": ["a", "b"], "reply": null});
    assert!(fits(&json!({"text": "checks...on...1", "reply": null}), &actual));
    for wrong in [json!({"text": "checks"}), json!({"text": "...on...failing..."}), json!({"urls": ["a"]})] {
        assert!(!fits(&wrong, &actual), "{wrong}");
    }
    assert!(!fits(&json!({"absent": null}), &actual));
    assert!(!fits(&Value::Null, &actual));
}
