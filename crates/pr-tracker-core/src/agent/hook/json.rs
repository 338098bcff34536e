//! Parses JSON that a strict parser would refuse: half a surrogate pair, or very deep nesting.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

/// The most keys that an object may have. Agents send a few dozen.
pub(super) const MAX_KEYS: usize = 1_000;
/// The longest name or path, as JSON text. A longer path cannot be opened, and must not be stored or sent back.
pub(super) const MAX_NAME_BYTES: usize = 16 << 10;

/// An object whose values are left undecoded until they are wanted.
#[derive(Debug, Default)]
pub(super) struct Object<'a>(Vec<(Lossy<'a>, &'a RawValue)>);

impl<'a> Object<'a> {
    /// Parses an object. If `json` starts with `{`, an error that [`serde_json::Error::is_data`] means too many keys.
    pub(super) fn parse(json: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }

    /// The value of `key`, as JSON text. Null counts as absent, and if a key is repeated its last value wins.
    pub(super) fn raw(&self, key: &str) -> Option<&'a str> {
        self.0.iter().rfind(|(name, _)| name.0 == key).map(|(_, value)| value.get()).filter(|&json| json != "null")
    }

    pub(super) fn object(&self, key: &str) -> Self {
        // Check for `{` first: serde's error for a string would copy the whole string.
        self.raw(key).filter(|json| json.starts_with('{')).and_then(|json| Self::parse(json).ok()).unwrap_or_default()
    }

    /// A string of any length that is not empty.
    pub(super) fn text(&self, key: &str) -> Option<String> {
        self.raw(key).and_then(string).filter(|text| !text.is_empty())
    }

    /// A string that is not empty, and short enough for a name or a path.
    pub(super) fn name(&self, key: &str) -> Option<String> {
        self.raw(key).filter(|json| json.len() <= MAX_NAME_BYTES).and_then(string).filter(|text| !text.is_empty())
    }

    pub(super) fn flag(&self, key: &str) -> bool {
        self.raw(key) == Some("true")
    }
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::with_capacity(16)))
    }
}

impl<'de> Visitor<'de> for Object<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some(member) = map.next_entry()? {
            if self.0.len() == MAX_KEYS {
                return Err(de::Error::custom("too many keys"));
            }
            self.0.push(member);
        }
        Ok(self)
    }
}

/// A string in which invalid Unicode has been replaced by U+FFFD.
#[derive(Debug, Default)]
struct Lossy<'a>(Cow<'a, str>);

impl<'de> Deserialize<'de> for Lossy<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(Self::default())
    }
}

impl<'de> Visitor<'de> for Lossy<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self, E> {
        Ok(Self(lossy(bytes)))
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self, E> {
        Ok(Self(lossy(bytes).into_owned().into()))
    }
}

/// Decodes UTF-8 lossily. The strict check comes first, since it is several times quicker and nearly always passes.
fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// Decodes the JSON string that `json` starts with.
pub(super) fn string(json: &str) -> Option<String> {
    let decode = || Lossy::deserialize(&mut serde_json::Deserializer::from_str(json)).ok();
    json.starts_with('"').then(decode)?.map(|text| text.0.into_owned())
}

/// Every string value in valid JSON, in order, however deep.
pub(super) fn strings(mut json: &str) -> impl Iterator<Item = String> {
    std::iter::from_fn(move || {
        loop {
            let start = json.find('"')?;
            let mut end = start + 1;
            loop {
                end += memchr::memchr2(b'"', b'\\', json.as_bytes().get(end..)?)?;
                if json.as_bytes()[end] == b'"' {
                    break;
                }
                end += 2;
            }
            let literal = &json[start..=end];
            json = &json[end + 1..];
            if !json.trim_start().starts_with(':') {
                return string(literal);
            }
        }
    })
}
