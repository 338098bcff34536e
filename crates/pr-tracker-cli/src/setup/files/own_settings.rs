//! What setup turns on in pr-tracker's own settings: `refresh.autostart` and `notify.briefing`.

use std::path::{Path, PathBuf};

use toml_edit::{DocumentMut, Item, TableLike, Value};

use super::managed::{Entry, ManagedFile};

/// A flag that setup turns on.
struct Flag {
    table: &'static str,
    key: &'static str,
    /// A value that the user has set is left as it is.
    yields: bool,
}

const FLAGS: [Flag; 2] = [
    Flag { table: "refresh", key: "autostart", yields: false },
    Flag { table: "notify", key: "briefing", yields: true },
];

pub(crate) struct OwnSettings {
    pub(crate) path: PathBuf,
}

impl ManagedFile for OwnSettings {
    fn path(&self) -> &Path {
        &self.path
    }

    fn wire(&self, text: &str) -> Result<String, String> {
        FLAGS.iter().try_fold(text.to_owned(), |text, flag| flag.turn_on(&text))
    }

    fn unwire(&self, text: &str, original: &str) -> Result<String, String> {
        FLAGS.iter().rev().try_fold(text.to_owned(), |text, flag| flag.undo(&text, original))
    }

    fn entries(&self, text: &str) -> Result<Vec<Entry>, String> {
        let document = parse(text)?;
        let line = |flag @ Flag { table, key, .. }: &Flag| {
            Some(format!("{table}.{key} = {}", flag.value(&document)?.clone().decorated("", "")).as_str().into())
        };
        Ok(FLAGS.iter().filter_map(line).collect())
    }
}

impl Flag {
    fn turn_on(&self, text: &str) -> Result<String, String> {
        let (Self { table: name, key, .. }, mut document) = (self, parse(text)?);
        if self.is_on(&document) || self.yields && self.value(&document).is_some() {
            return Ok(text.to_owned());
        }
        let Some(table) = document.get_mut(name) else {
            // Append the table as text: the TOML editor would put it above the comments that end the file.
            let gap = match text.chars().last() {
                None => "",
                Some('\n') => "\n",
                Some(_) => "\n\n",
            };
            return Ok(with_line_endings_of(text, format!("{text}{gap}[{name}]\n{key} = true\n")));
        };
        set_keeping_comments(table.as_table_like_mut().ok_or(format!("`{name}` is not a table"))?, key, true.into());
        Ok(with_line_endings_of(text, document.to_string()))
    }

    fn undo(&self, text: &str, original: &str) -> Result<String, String> {
        if text == original {
            return Ok(text.to_owned());
        }
        let (mut document, earlier) = (parse(text)?, parse(original)?);
        // A flag that is no longer on, or that setup left off, is the user's.
        let is_ours = self.is_on(&document) && !(self.yields && self.value(&earlier).is_some());
        let Some(table) = document.get_mut(self.table).and_then(Item::as_table_like_mut).filter(|_| is_ours) else {
            return Ok(text.to_owned());
        };
        match self.value(&earlier) {
            Some(value) => set_keeping_comments(table, self.key, value.clone()),
            None => _ = table.remove(self.key),
        }
        if table.is_empty() && !earlier.contains_key(self.table) && !has_comment(&document[self.table]) {
            document.remove(self.table);
        }
        Ok(with_line_endings_of(text, document.to_string()))
    }

    fn value<'a>(&self, document: &'a DocumentMut) -> Option<&'a Value> {
        document.get(self.table)?.get(self.key)?.as_value()
    }

    fn is_on(&self, document: &DocumentMut) -> bool {
        self.value(document).and_then(Value::as_bool) == Some(true)
    }
}

pub(crate) fn parse(text: &str) -> Result<DocumentMut, String> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let start = error.span().map_or(0, |span| span.start);
        let line = text.bytes().take(start).filter(|byte| *byte == b'\n').count() + 1;
        format!("it is not valid TOML ({} on line {line})", error.message().trim())
    })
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

    const AUTOSTART: &Flag = &FLAGS[0];

    #[test]
    fn a_briefing_that_the_user_turned_off_stays_off() {
        let text = "refresh.autostart = true\nnotify.briefing = false\n";
        assert_eq!(OwnSettings { path: PathBuf::new() }.wire(text).unwrap(), text);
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
            assert_eq!(AUTOSTART.turn_on(before).unwrap(), after);
            assert_eq!(AUTOSTART.turn_on(after).unwrap(), after);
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
            assert_eq!(AUTOSTART.undo(edited, original).unwrap(), after);
        }
    }
}
