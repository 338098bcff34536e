//! `refresh.autostart` in pr-tracker's own settings, which lets the hooks start the watcher.

use std::path::{Path, PathBuf};

use toml_edit::{DocumentMut, Item, TableLike, Value};

use super::managed::{Entry, ManagedFile};

const TABLE: &str = "refresh";
const KEY: &str = "autostart";

pub(crate) struct Autostart {
    pub(crate) path: PathBuf,
}

impl ManagedFile for Autostart {
    fn path(&self) -> &Path {
        &self.path
    }

    fn wire(&self, text: &str) -> Result<String, String> {
        let mut document = parse(text)?;
        if is_on(&document) {
            return Ok(text.to_owned());
        }
        let Some(table) = document.get_mut(TABLE) else {
            // Append the table as text: the TOML editor would put it above the comments that end the file.
            let gap = match text.chars().last() {
                None => "",
                Some('\n') => "\n",
                Some(_) => "\n\n",
            };
            return Ok(with_line_endings_of(text, format!("{text}{gap}[{TABLE}]\n{KEY} = true\n")));
        };
        set_keeping_comments(table.as_table_like_mut().ok_or(format!("`{TABLE}` is not a table"))?, KEY, true.into());
        Ok(with_line_endings_of(text, document.to_string()))
    }

    fn unwire(&self, text: &str, original: &str) -> Result<String, String> {
        if text == original {
            return Ok(text.to_owned());
        }
        let (mut document, earlier) = (parse(text)?, parse(original)?);
        // If autostart is no longer on, the user has changed it, and it is left alone.
        let is_still_ours = is_on(&document);
        let Some(table) = document.get_mut(TABLE).and_then(Item::as_table_like_mut).filter(|_| is_still_ours) else {
            return Ok(text.to_owned());
        };
        match setting(&earlier) {
            Some(value) => set_keeping_comments(table, KEY, value.clone()),
            None => _ = table.remove(KEY),
        }
        if table.is_empty() && !earlier.contains_key(TABLE) && !has_comment(&document[TABLE]) {
            document.remove(TABLE);
        }
        Ok(with_line_endings_of(text, document.to_string()))
    }

    fn entries(&self, text: &str) -> Result<Vec<Entry>, String> {
        let line = setting(&parse(text)?).map(|value| format!("{TABLE}.{KEY} = {}", value.clone().decorated("", "")));
        Ok(line.iter().map(|line| line.as_str().into()).collect())
    }
}

pub(crate) fn parse(text: &str) -> Result<DocumentMut, String> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let start = error.span().map_or(0, |span| span.start);
        let line = text.bytes().take(start).filter(|byte| *byte == b'\n').count() + 1;
        format!("it is not valid TOML ({} on line {line})", error.message().trim())
    })
}

fn setting(document: &DocumentMut) -> Option<&Value> {
    document.get(TABLE)?.get(KEY)?.as_value()
}

fn is_on(document: &DocumentMut) -> bool {
    setting(document).and_then(Value::as_bool) == Some(true)
}

pub(crate) fn set_keeping_comments(table: &mut dyn TableLike, key: &str, mut value: Value) {
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => _ = table.insert(key, Item::Value(value)),
    }
}

fn has_comment(table: &Item) -> bool {
    let around = table.as_table().into_iter().flat_map(|table| [table.decor().prefix(), table.decor().suffix()]);
    around.flatten().any(|text| text.as_str().is_some_and(|text| text.contains('#')))
}

pub(crate) fn with_line_endings_of(model: &str, text: String) -> String {
    if model.contains("\r\n") { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file() -> Autostart {
        Autostart { path: PathBuf::new() }
    }

    #[test]
    fn turns_it_on_in_every_spelling_of_the_table() {
        for (before, after) in [
            ("", "[refresh]\nautostart = true\n"),
            ("# mine", "# mine\n\n[refresh]\nautostart = true\n"),
            ("[refresh]\r\nenabled = true\r\n", "[refresh]\r\nenabled = true\r\nautostart = true\r\n"),
            ("[refresh]\n# why\nautostart = false # no\n", "[refresh]\n# why\nautostart = true # no\n"),
            ("refresh.enabled = true\n", "refresh.enabled = true\nrefresh.autostart = true\n"),
            ("refresh = { autostart = false }\n", "refresh = { autostart = true }\n"),
        ] {
            assert_eq!(file().wire(before).unwrap(), after);
            assert_eq!(file().wire(after).unwrap(), after);
        }
    }

    #[test]
    fn undoes_only_its_own_edit() {
        for (original, edited, after) in [
            ("", "[refresh]\nautostart = true\nenabled = false\n", "[refresh]\nenabled = false\n"),
            ("", "[notify]\nwake = false\n\n[refresh]\nautostart = true\n", "[notify]\nwake = false\n"),
            ("", "# mine\n[refresh]\nautostart = true\n", "# mine\n[refresh]\n"),
            ("", "[refresh]\nautostart = false\n", "[refresh]\nautostart = false\n"),
            ("refresh.autostart = false", "refresh.autostart = true # a\n", "refresh.autostart = false # a\n"),
        ] {
            assert_eq!(file().unwire(edited, original).unwrap(), after);
        }
    }
}
