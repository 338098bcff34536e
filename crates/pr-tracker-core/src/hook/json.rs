//! Reading JSON that a strict parser would refuse: half a surrogate pair, or nesting without end.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Deserializer, Visitor};
use serde_json::value::RawValue;

/// An object whose values are left undecoded until they are wanted.
#[derive(Debug, Default)]
pub(super) struct Object<'a>(BTreeMap<String, &'a RawValue>);

impl<'a> Object<'a> {
    pub(super) fn parse(json: &'a str) -> Option<Self> {
        serde_json::from_str(json).ok().map(Self)
    }

    /// A value as JSON text. Null counts as absent.
    pub(super) fn raw(&self, key: &str) -> Option<&'a str> {
        self.0.get(key).map(|value| value.get()).filter(|&json| json != "null")
    }

    pub(super) fn object(&self, key: &str) -> Self {
        self.raw(key).and_then(Self::parse).unwrap_or_default()
    }

    /// A string that is not empty.
    pub(super) fn text(&self, key: &str) -> Option<String> {
        self.raw(key).and_then(string).filter(|text| !text.is_empty())
    }

    pub(super) fn flag(&self, key: &str) -> bool {
        self.raw(key) == Some("true")
    }
}

/// Decodes one JSON string. What is not Unicode becomes U+FFFD.
pub(super) fn string(json: &str) -> Option<String> {
    struct Lossy;

    impl Visitor<'_> for Lossy {
        type Value = String;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a string")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
            Ok(String::from_utf8_lossy(bytes).into_owned())
        }
    }

    json.starts_with('"').then(|| serde_json::Deserializer::from_str(json).deserialize_bytes(Lossy).ok())?
}

/// Every string value in valid JSON, in order, however deep.
pub(super) fn strings(json: &str) -> Vec<String> {
    let mut found = Vec::new();
    let mut rest = json;
    while let Some(start) = rest.find('"') {
        let bytes = rest.as_bytes();
        let mut end = start + 1;
        while let Some(offset) = bytes.get(end..).and_then(|tail| memchr::memchr2(b'"', b'\\', tail)) {
            end += offset;
            if bytes[end] == b'"' {
                break;
            }
            end += 2;
        }
        let Some((literal, after)) = rest.get(start..=end).zip(rest.get(end + 1..)) else { break };
        if !after.trim_start().starts_with(':') {
            found.extend(string(literal));
        }
        rest = after;
    }
    found
}
