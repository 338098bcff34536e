//! Stand-ins for the parts of a file that the JSON editor cannot take. They are put back after the edit.
//!
//! Each is marked by a Unicode noncharacter. A text that already holds one is edited as it is.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::value::RawValue;

const ESCAPE_MARK: char = '\u{10ffff}';
const VALUE_MARK: char = '\u{10fffe}';
/// A value no longer than this costs the editor little.
const SMALL_BYTES: usize = 256;

/// The text with a mark for the `\u` of each half of a surrogate pair that stands alone.
///
/// JavaScript writes one when it cuts a string inside an emoji, and reads it back. Rust's parsers refuse it.
pub(crate) fn hide_lone_surrogates(text: &str) -> Cow<'_, str> {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut hidden, mut copied, mut at) = (String::new(), 0, 0);
    while let Some(escape) = text.get(at..).and_then(|rest| rest.find('\\')).map(|offset| at + offset) {
        at = escape + if text[escape + 1..].starts_with('\\') { 2 } else { 1 };
        match unit(escape) {
            Some(0xd800..=0xdbff) if matches!(unit(escape + 6), Some(0xdc00..=0xdfff)) => at = escape + 12,
            Some(0xd800..=0xdfff) => {
                hidden.reserve(text.len() - copied + 2);
                hidden.push_str(&text[copied..escape]);
                hidden.push(ESCAPE_MARK);
                copied = escape + 2;
            }
            _ => {}
        }
    }
    if copied == 0 || text.contains(ESCAPE_MARK) { Cow::Borrowed(text) } else { Cow::Owned(hidden + &text[copied..]) }
}

/// Edits a text whose lone surrogates are hidden meanwhile.
pub(crate) fn keeping_lone_surrogates(
    text: &str,
    edit: impl FnOnce(&str) -> Result<String, String>,
) -> Result<String, String> {
    let Cow::Owned(hidden) = hide_lone_surrogates(text) else { return edit(text) };
    let edited = edit(&hidden)?;
    drop(hidden);
    let mut restored = String::with_capacity(edited.len());
    for (index, piece) in edited.split(ESCAPE_MARK).enumerate() {
        restored.extend([if index == 0 { "" } else { "\\u" }, piece]);
    }
    Ok(restored)
}

/// A JSON object with a short string for each large member but one.
///
/// The editor's tree takes forty times the size of its text, and Claude Code keeps its history beside its servers.
pub(crate) struct Outline<'a> {
    pub(crate) text: Cow<'a, str>,
    values: Vec<&'a str>,
}

impl<'a> Outline<'a> {
    /// Fails for a text that is not a plain JSON object.
    pub(crate) fn of(text: &'a str, kept_key: &str) -> serde_json::Result<Self> {
        let members: BTreeMap<String, &RawValue> = serde_json::from_str(text)?;
        let others = members.into_iter().filter(|(key, _)| key != kept_key).map(|(_, value)| value.get());
        let mut values: Vec<_> = others.filter(|value| value.len() > SMALL_BYTES).collect();
        if text.contains(VALUE_MARK) {
            return Ok(Self::whole(text));
        }
        values.sort_by_key(|value| value.as_ptr());
        let (mut outline, mut copied) = (String::new(), 0);
        for value in &values {
            let start = value.as_ptr().addr() - text.as_ptr().addr();
            outline.extend([&text[copied..start], &stand_in()]);
            copied = start + value.len();
        }
        Ok(Self { text: Cow::Owned(outline + &text[copied..]), values })
    }

    /// An outline that leaves nothing out.
    pub(crate) fn whole(text: &'a str) -> Self {
        Self { text: Cow::Borrowed(text), values: Vec::new() }
    }

    /// Puts the members back into an edited outline, which must have kept their order.
    pub(crate) fn fill(&self, edited: &str) -> String {
        let size = edited.len() + self.values.iter().map(|value| value.len()).sum::<usize>();
        let mut text = String::with_capacity(size);
        let stand_in = stand_in();
        for (index, piece) in edited.splitn(self.values.len() + 1, &stand_in).enumerate() {
            text.extend([piece, self.values.get(index).copied().unwrap_or_default()]);
        }
        text
    }
}

fn stand_in() -> String {
    format!("\"{VALUE_MARK}\"")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_half_a_pair_is_hidden_and_it_comes_back() {
        for (text, halves) in [
            (r#""\ud83d\ude00 \u00e9 \\ud83d \é""#, 0),
            (r#""cut \ud83d""#, 1),
            (r#""\uDE00\ud83d\ud83d\ude00\\\ud83d""#, 3),
            ("\\", 0),
        ] {
            assert_eq!(hide_lone_surrogates(text).matches(ESCAPE_MARK).count(), halves, "{text}");
            assert_eq!(keeping_lone_surrogates(text, |text| Ok(text.to_owned())).unwrap(), text);
        }
    }

    #[test]
    fn an_outline_is_short_and_fills_to_the_byte() {
        let long = format!("[{}1]", "0, ".repeat(500));
        let text = format!("{{\"z\": {long},\r\n\t\"ours\": {long}, \"a\": {{\"b\": {long}}}, \"n\": 1.50}}\n");
        let outline = Outline::of(&text, "ours").unwrap();
        assert_eq!(outline.text.matches(&long).count(), 1);
        assert_eq!(outline.fill(&outline.text), text);
    }
}
