//! Comparing JSON that may have gained keys.

use serde_json::Value;

/// Whether `actual` is as `pattern` describes it. An object may have more keys, and `...` in a string is any text.
pub fn fits(pattern: &Value, actual: &Value) -> bool {
    covers(pattern, actual, |pattern, text| {
        let Some((start, rest)) = pattern.split_once("...") else { return pattern == text };
        let (middle, end) = rest.rsplit_once("...").unwrap_or(("", rest));
        let inner = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
        middle.split("...").fold(inner, |rest, piece| Some(rest?.split_once(piece)?.1)).is_some()
    })
}

/// Whether `whole` is `part`, but for keys that `part` lacks.
pub fn is_part(part: &Value, whole: &Value) -> bool {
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pattern_leaves_out_only_keys_and_marked_text() {
        let actual = json!({"text": "checks failing on #1", "urls": ["a", "b"], "reply": null});
        assert!(fits(&json!({"text": "checks...on...1", "reply": null}), &actual));
        for wrong in [json!({"text": "checks"}), json!({"text": "...on...failing..."}), json!({"urls": ["a"]})] {
            assert!(!fits(&wrong, &actual), "{wrong}");
        }
        assert!(!fits(&json!({"absent": null}), &actual));
        assert!(!fits(&Value::Null, &actual));
    }
}
