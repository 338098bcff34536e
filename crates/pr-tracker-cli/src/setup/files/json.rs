//! JSON that keeps its layout and comments through an edit.

use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::disk;
use super::stand_ins::{Outline, hide_lone_surrogates};

/// Past this size, a text is not given whole to the editor only to learn what is wrong with it.
const LARGE_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Comments {
    Allowed,
    Refused,
}

/// Parses JSON, with comments if allowed. The parser's other extensions are refused, since the agent could not read
/// such a file.
pub(crate) fn parse(text: &str, comments: Comments) -> Result<CstRootNode, String> {
    let options = ParseOptions {
        allow_comments: true,
        allow_loose_object_property_names: false,
        allow_trailing_commas: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let root = CstRootNode::parse(&hide_lone_surrogates(text), &options)
        .map_err(|error| format!("it is not valid JSON ({error})"))?;
    // The editing parser takes comments whatever its options say.
    if comments == Comments::Refused && has_comment(&root.clone().into()) {
        return Err("it has comments, which make its host ignore the whole file".into());
    }
    Ok(root)
}

/// The text with only the member `key` in full, as far as that can be done.
pub(crate) fn outline<'a>(text: &'a str, key: &str, comments: Comments) -> Result<Outline<'a>, String> {
    Outline::of(text, key).or_else(|error| match comments {
        Comments::Refused if text.len() > LARGE_BYTES => Err(format!("it is not a valid JSON object ({error})")),
        _ => Ok(Outline::whole(text)),
    })
}

fn has_comment(node: &CstNode) -> bool {
    node.is_comment() || node.children().iter().any(has_comment)
}

/// Reads another program's settings. A file that is missing or broken is null.
pub(crate) fn peek(path: &Path) -> Value {
    let root = disk::read_body(path).and_then(|text| parse(&text, Comments::Allowed));
    root.ok().and_then(|root| root.to_serde_value()).unwrap_or_default()
}

/// Fails if a key is repeated. Parsers disagree on which one wins, so an edit might go to the one that is ignored.
pub(crate) fn refuse_repeated_key(object: &CstObject, key: &str) -> Result<(), String> {
    match object.properties().iter().filter(|property| property.decoded_name().as_deref() == Some(key)).count() {
        0 | 1 => Ok(()),
        _ => Err(format!("it has the key \"{key}\" twice")),
    }
}

/// Whether an object or array holds neither a value nor a comment.
pub(crate) fn is_bare(container: &CstNode) -> bool {
    container.children().iter().all(|child| child.is_token() || child.is_whitespace() || child.is_newline())
}

/// An object with its keys in this order.
pub(crate) fn object<'a>(fields: impl IntoIterator<Item = (&'a str, CstInputValue)>) -> CstInputValue {
    CstInputValue::Object(fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}

pub(crate) fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => object(fields.iter().map(|(key, value)| (key.as_str(), input(value)))),
    }
}
