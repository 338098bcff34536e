//! A JSON Schema as one line for each key and each listed value.

use std::fs;

use serde_json::Value;

use crate::{Lines, in_repository, read};

/// The keys of the files in `schemas/` whose names are wanted.
pub(crate) fn described(is_wanted: fn(&str) -> bool) -> Lines {
    let mut lines = Lines::new();
    for file in fs::read_dir(in_repository("schemas")).unwrap() {
        let file = file.unwrap().file_name().into_string().unwrap();
        if let Some(name) = file.strip_suffix(".json").filter(|name| is_wanted(name)) {
            let schema: Value = serde_json::from_str(&read(&format!("schemas/{file}"))).unwrap();
            flatten(name, &schema, &schema, &mut lines);
        }
    }
    lines
}

/// A key that may be absent ends with `?`.
pub(crate) fn flatten(path: &str, schema: &Value, root: &Value, lines: &mut Lines) {
    let mut types = Lines::new();
    for choice in choices(schema, root) {
        types.extend(each(&choice["type"]).filter_map(Value::as_str).map(str::to_owned));
        let values = each(&choice["const"]).chain(each(&choice["enum"]));
        lines.extend(values.map(|value| format!("{path} may be {value}")));
        lines.extend(described_values(choice).map(|value| format!("{path} may be {value:?}")));
        lines.extend(each(&choice["default"]).map(|value| format!("{path} defaults to {value}")));
        if let Some((least, most)) = choice.get("minimum").zip(choice.get("maximum")) {
            lines.insert(format!("{path} is from {least} to {most}"));
        }
        for (key, inner) in choice["properties"].as_object().into_iter().flatten() {
            let mark = if each(&choice["required"]).any(|required| required == key) { "" } else { "?" };
            flatten(&format!("{path}.{key}{mark}"), inner, root, lines);
        }
        for (mark, inner) in [("[]", &choice["items"]), (".*", &choice["additionalProperties"])] {
            if inner.is_object() {
                flatten(&format!("{path}{mark}"), inner, root, lines);
            }
        }
    }
    lines.extend((!types.is_empty()).then(|| format!("{path}: {}", Vec::from_iter(types).join(" or "))));
}

/// The values of a plain string whose description lists them, as in "`hot`, `warm` or `cold`".
fn described_values(schema: &Value) -> impl Iterator<Item = &str> {
    let is_string = each(&schema["type"]).any(|name| name == "string");
    let list = schema["description"].as_str().filter(|text| is_string && text.contains("` or `"));
    let values = list.unwrap_or_default().split('`').skip(1).step_by(2);
    let are_words = values.clone().flat_map(str::chars).all(|c| c.is_ascii_alphabetic() || c == '_');
    values.filter(move |_| are_words)
}

fn choices<'a>(schema: &'a Value, root: &'a Value) -> Vec<&'a Value> {
    let target = schema["$ref"].as_str().map(|reference| root.pointer(&reference[1..]).unwrap());
    let inner = target.into_iter().chain(each(&schema["anyOf"])).chain(each(&schema["oneOf"]));
    inner.flat_map(|inner| choices(inner, root)).chain([schema]).collect()
}

/// The items of a list, or a value that stands alone.
pub(crate) fn each(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter(|item| !item.is_null())
}
