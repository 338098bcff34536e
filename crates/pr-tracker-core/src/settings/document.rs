//! Turns a file's bytes into keys and values, losing only the statements that are not TOML.

use toml::{Table, Value};

use super::repos::split_repo;
use crate::base::limits;
use crate::base::text::Text;

pub(super) const MAX_ENTRIES: usize = 2_000;
/// Longer than any setting's whole key. A section's name is copied for each key in it.
const MAX_SECTION_BYTES: usize = 1024;
/// The bytes that may be parsed in search of the ends of values, in a file that has a syntax error.
const MAX_REPARSED_BYTES: usize = 4 << 20;

/// How many lines one value may span in a file that has a syntax error.
const MAX_STATEMENT_LINES: usize = 200;

/// One `key = value` of the file.
pub(super) struct Entry {
    /// The whole key, with dots.
    pub(super) key: String,
    pub(super) value: Result<Value, Unreadable>,
}

/// A value that is not TOML.
pub(super) struct Unreadable {
    pub(super) line: usize,
    pub(super) typed: String,
}

/// The file's entries, and the problems that belong to none of them.
pub(super) fn read(bytes: &[u8]) -> (Vec<Entry>, Vec<String>) {
    if let Err(too_large) = limits::SETTINGS.check(bytes.len()) {
        return (Vec::new(), vec![format!("{too_large}, so it is ignored")]);
    }
    let text = decode(bytes);
    match text.parse::<Table>() {
        Ok(table) => (flatten("", table), Vec::new()),
        Err(error) => {
            let (entries, mut problems) = read_statements(&text);
            if problems.is_empty() && entries.iter().all(|entry| entry.value.is_ok()) {
                let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default();
                let line = before.matches('\n').count() + 1;
                problems.push(format!("line {line} is not valid TOML: {}", shown(error.message())));
            }
            (entries, problems)
        }
    }
}

/// Part of the file, fit to be quoted in a problem.
pub(super) fn shown(raw: &str) -> Text {
    Text::line(raw, 80)
}

/// UTF-8 or UTF-16, with or without a byte-order mark, as text with `\n` line ends.
fn decode(bytes: &[u8]) -> String {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    let text = match bytes {
        [0xFF, 0xFE, ..] | [1..=127, 0, ..] => utf16(u16::from_le_bytes),
        [0xFE, 0xFF, ..] | [0, 1..=127, ..] => utf16(u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n")
}

/// Joining keys with dots also makes an unquoted host name one key again.
pub(super) fn flatten(prefix: &str, table: Table) -> Vec<Entry> {
    let mut entries = Vec::new();
    for (name, value) in table {
        let key = join(prefix, &name);
        match value {
            Value::Table(inner) if !inner.is_empty() => entries.extend(flatten(&key, inner)),
            value => entries.push(Entry { key, value: Ok(value) }),
        }
    }
    entries
}

fn join(section: &str, name: &str) -> String {
    let section = &section[..section.floor_char_boundary(MAX_SECTION_BYTES)];
    if section.is_empty() { name.to_owned() } else { format!("{section}.{name}") }
}

/// Parses each statement by itself, so that a broken one cannot take its neighbours with it.
fn read_statements(text: &str) -> (Vec<Entry>, Vec<String>) {
    let lines: Vec<&str> = text.lines().collect();
    let (mut entries, mut problems) = (Vec::<Entry>::new(), Vec::new());
    let mut section = String::new();
    let mut is_in_broken_value = false;
    let (mut number, mut reparsed) = (0, 0);
    while let Some(line) = lines.get(number).map(|line| line.trim()).filter(|_| entries.len() <= MAX_ENTRIES) {
        let rest = &lines[number..];
        number += 1;
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        if let Some(header) = line.strip_prefix('[') {
            is_in_broken_value = false;
            section = bare_key(header.trim_start_matches('[').split([']', '#']).next().unwrap_or_default());
            if line.parse::<Table>().is_err() {
                problems.push(format!("line {number}: expected [{}], found {}", shown(&quoted(&section)), shown(line)));
            }
        } else if let Some((table, length)) = statement(rest, &mut reparsed) {
            is_in_broken_value = false;
            for entry in flatten(&section, table).into_iter().take(MAX_ENTRIES + 1) {
                if let Some(earlier) = entries.iter().position(|old| old.key == entry.key && old.value.is_ok()) {
                    problems.push(format!("line {number}: {} is set again; the later value counts", shown(&entry.key)));
                    entries.remove(earlier);
                }
                entries.push(entry);
            }
            number += length - 1;
        } else if let Some((name, typed)) = line.split_once('=') {
            is_in_broken_value = opens_lines(typed);
            let value = Err(Unreadable { line: number, typed: typed.trim().to_owned() });
            entries.push(Entry { key: join(&section, &bare_key(name)), value });
        } else if !is_in_broken_value {
            problems.push(format!("line {number}: expected KEY = VALUE or [SECTION], found {}", shown(line)));
        }
    }
    (entries, problems)
}

/// The shortest statement that `lines` start with, and how many of them it takes.
fn statement(lines: &[&str], reparsed: &mut usize) -> Option<(Table, usize)> {
    let longest = if opens_lines(lines.first()?) { lines.len().min(MAX_STATEMENT_LINES) } else { 1 };
    for length in 1..=longest {
        if length > 1 && *reparsed > MAX_REPARSED_BYTES {
            break;
        }
        let text = lines[..length].join("\n");
        *reparsed += text.len();
        let text = text.trim_start();
        match text.parse() {
            Ok(table) => return Some((table, length)),
            // More lines cannot mend an error that the next statement has already passed.
            Err::<_, toml::de::Error>(error) if length > 1 && is_before_another_key(&error, text) => return None,
            Err(_) => {}
        }
    }
    None
}

fn is_before_another_key(error: &toml::de::Error, text: &str) -> bool {
    let mut after = error.span().and_then(|span| text.get(span.end..)).unwrap_or_default().lines().skip(1);
    after.any(|line| line.contains('=') && !line.trim_start().starts_with('#'))
}

fn opens_lines(text: &str) -> bool {
    ["[", "{", "\"\"\"", "'''"].iter().any(|opener| text.contains(opener))
}

/// A section's name as TOML wants it: a repository needs quotes for its slash.
fn quoted(section: &str) -> String {
    match section.strip_prefix("repos.").map(split_repo) {
        Some((repo, "")) => format!("repos.\"{repo}\""),
        Some((repo, rest)) => format!("repos.\"{repo}\".{rest}"),
        None => section.to_owned(),
    }
}

fn bare_key(typed: &str) -> String {
    typed.split('.').map(|part| part.trim().trim_matches(['"', '\''])).collect::<Vec<_>>().join(".")
}
