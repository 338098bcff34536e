//! The types that a setting can have, and how a value is checked against each.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use toml::Value;

use super::document::shown;
use crate::base::text::Text;
use crate::event::EventKind;

/// Gives a string's normal form, or says what was expected.
pub(super) type Check = fn(&str) -> Result<String, String>;

/// A field of the settings, with what it accepts.
pub(super) enum Slot<'a> {
    Flag(&'a mut bool),
    Number(&'a mut u32, RangeInclusive<u32>),
    /// As `Number`, but a fraction is rounded up.
    RoundedUp(&'a mut u32, RangeInclusive<u32>),
    Choice(&'a mut String, &'static [&'static str]),
    /// One line, cut to this many characters.
    Line(&'a mut Option<String>, usize),
    Kinds(&'a mut Option<Vec<EventKind>>),
    Argv(&'a mut Vec<String>),
    /// As `Argv`, or one string for `sh -c`.
    Command(&'a mut Vec<String>),
    /// Entries that stand alone, so that a bad one is dropped and the others count.
    List(&'a mut Vec<String>, Check),
    /// A table, with checks for its keys and its values.
    Map(&'a mut BTreeMap<String, String>, Check, Check),
}

impl Slot<'_> {
    pub(super) fn expected(&self) -> String {
        match self {
            Self::Flag(_) => "true or false".to_owned(),
            Self::Number(_, range) => format!("a whole number from {} to {}", range.start(), range.end()),
            Self::RoundedUp(_, range) => format!("a number from {} to {}", range.start(), range.end()),
            Self::Choice(_, choices) => format!("one of \"{}\"", choices.join("\", \"")),
            Self::Line(..) => "a quoted string".to_owned(),
            Self::Kinds(_) => "a list of event kinds, such as [\"checks_failed\", \"feedback\"]".to_owned(),
            Self::Argv(_) => "a program and its arguments, such as [\"notify-send\", \"PRs\"]".to_owned(),
            Self::Command(_) => "a shell command in quotes, or a list of a program and its arguments".to_owned(),
            Self::List(..) => "a list of quoted strings, such as [\"one\", \"two\"]".to_owned(),
            Self::Map(..) => "a table of \"KEY\" = \"VALUE\"".to_owned(),
        }
    }

    pub(super) fn is_in_range(&self) -> bool {
        match self {
            Self::Number(field, range) => range.contains(&**field),
            Self::Choice(field, choices) => choices.contains(&field.as_str()),
            _ => true,
        }
    }

    /// Stores what is good in `value`, and says what is not. `name` is the key within a map, or else empty.
    pub(super) fn fill(&mut self, name: &str, value: &Value) -> Vec<String> {
        self.try_fill(name, value).unwrap_or_else(|| vec![format!("expected {}; it is ignored", self.expected())])
    }

    fn try_fill(&mut self, name: &str, value: &Value) -> Option<Vec<String>> {
        let mut faults = Vec::new();
        match self {
            Self::Flag(field) => **field = value.as_bool()?,
            Self::RoundedUp(field, range) if let Some(number) = value.as_float() => {
                let is_in_range = (f64::from(*range.start())..=f64::from(*range.end())).contains(&number);
                **field = is_in_range.then_some(number.ceil() as u32)?;
            }
            Self::Number(field, range) | Self::RoundedUp(field, range) => {
                **field = u32::try_from(value.as_integer()?).ok().filter(|number| range.contains(number))?;
            }
            Self::Choice(field, choices) => {
                let typed = value.as_str()?.trim();
                **field = (*choices.iter().find(|choice| choice.eq_ignore_ascii_case(typed))?).to_owned();
            }
            Self::Line(field, max_chars) => {
                let typed = value.as_str()?.trim();
                if typed.chars().count() > *max_chars {
                    faults.push(format!("expected at most {max_chars} characters; the rest is cut"));
                }
                **field = Some(Text::line(typed, *max_chars).to_string());
            }
            Self::Kinds(field) => match strings(value)?.into_iter().map(kind).collect() {
                Ok(kinds) => **field = Some(kinds),
                Err(fault) => faults.push(fault),
            },
            Self::Command(field) if let Some(line) = value.as_str().filter(|line| !line.contains('\0')) => {
                **field =
                    if line.trim().is_empty() { Vec::new() } else { ["/bin/sh", "-c", line].map(str::to_owned).into() };
            }
            Self::Argv(field) | Self::Command(field) => {
                let argv = strings(value)?;
                if argv.first().is_some_and(|program| program.trim().is_empty()) || argv.concat().contains('\0') {
                    return None;
                }
                **field = argv.into_iter().map(str::to_owned).collect();
            }
            Self::List(field, check) => {
                let (mut good, mut seen) = (Vec::new(), BTreeSet::new());
                for item in value.as_array()? {
                    match checked(item, *check) {
                        Ok(entry) if !seen.insert(entry.clone()) => {}
                        Ok(entry) => good.push(entry),
                        Err(why) => faults.push(format!("{} is left out; {why}", shown(&written(item)))),
                    }
                }
                if !good.is_empty() || faults.is_empty() {
                    **field = good;
                }
            }
            Self::Map(..) if name.is_empty() => value.as_table().map(drop)?,
            Self::Map(field, check_key, check_value) => match (check_key(name), checked(value, *check_value)) {
                (Ok(key), Ok(entry)) => drop(field.insert(key, entry)),
                (Err(why), _) | (_, Err(why)) => faults.push(format!("{why}; it is ignored")),
            },
        }
        Some(faults)
    }
}

fn strings(value: &Value) -> Option<Vec<&str>> {
    value.as_array()?.iter().map(Value::as_str).collect()
}

fn checked(value: &Value, check: Check) -> Result<String, String> {
    check(value.as_str().ok_or("expected a quoted string")?)
}

fn kind(name: &str) -> Result<EventKind, String> {
    EventKind::from_name(name).ok_or_else(|| {
        let names: Vec<_> = EventKind::ALL.iter().map(|kind| kind.name()).collect();
        let hint = match nearest(name, &names) {
            Some(near) => format!("did you mean \"{near}\"?"),
            None => format!("expected any of {}", names.join(", ")),
        };
        format!("\"{}\" is not a kind of event, so the list is ignored; {hint}", shown(name))
    })
}

/// `value` much as it stands in the file.
pub(super) fn written(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text:?}"),
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => format!("{number:?}"),
        Value::Boolean(flag) => flag.to_string(),
        Value::Datetime(time) => time.to_string(),
        Value::Array(items) => format!("[{}]", items.iter().map(written).collect::<Vec<_>>().join(", ")),
        Value::Table(_) => "{…}".to_owned(),
    }
}

/// The name that `typed` is a slip for, or the start of.
pub(super) fn nearest<'a>(typed: &str, names: &[&'a str]) -> Option<&'a str> {
    let typed = Some(typed.to_ascii_lowercase()).filter(|typed| (3..100).contains(&typed.len()))?;
    let (edits, closest) = names.iter().map(|name| (edit_distance(&typed, name), *name)).min()?;
    if edits <= typed.len().div_ceil(4).min(3) {
        return Some(closest);
    }
    names.iter().copied().find(|name| name.starts_with(&typed))
}

fn edit_distance(from: &str, to: &str) -> usize {
    let mut row: Vec<usize> = (0..=to.len()).collect();
    for a in from.bytes() {
        let mut diagonal = row[0];
        row[0] += 1;
        for (column, b) in to.bytes().enumerate() {
            let replaced = diagonal + usize::from(a != b);
            diagonal = row[column + 1];
            row[column + 1] = replaced.min(diagonal + 1).min(row[column] + 1);
        }
    }
    row[to.len()]
}
