//! Text with holes: placeholders for the parts that cannot be known before a script runs.
//!
//! A hole is one character from Unicode's last private plane. A hole that stands for a call's output carries that
//! call's index, so it survives being joined, split and parsed again as a script.

/// The hole for text that comes from outside the script.
pub(crate) const UNKNOWN: char = '\u{100000}';

/// The first byte of every hole in UTF-8, and of nothing else.
const HOLE_LEAD: u8 = 0xF4;

/// The hole for whatever that call prints.
pub(super) fn output_of(call: usize) -> char {
    u32::try_from(call).ok().and_then(|call| char::from_u32(u32::from(UNKNOWN) + 1 + call)).unwrap_or(UNKNOWN)
}

pub(crate) fn is_hole(c: char) -> bool {
    c >= UNKNOWN
}

pub(crate) fn is_known(text: &str) -> bool {
    memchr::memchr(HOLE_LEAD, text.as_bytes()).is_none()
}

/// The text, if it has no holes.
pub(crate) fn known(text: &str) -> Option<&str> {
    is_known(text).then_some(text)
}

/// The calls whose output is in the text, once each, in order.
pub(crate) fn origins(text: &str) -> Vec<usize> {
    const MAX_ORIGINS: usize = 64;
    let mut calls = Vec::new();
    for hole in memchr::memchr_iter(HOLE_LEAD, text.as_bytes()).filter_map(|at| text[at..].chars().next()) {
        let call = (u32::from(hole) - u32::from(UNKNOWN)).checked_sub(1).map(|call| call as usize);
        if let Some(call) = call.filter(|call| calls.len() < MAX_ORIGINS && !calls.contains(call)) {
            calls.push(call);
        }
    }
    calls
}

/// The result of a change to `text` that is not modelled: it keeps only which calls the text came from.
pub(super) fn derived(text: &str) -> String {
    let holes: String = origins(text).into_iter().map(output_of).collect();
    if holes.is_empty() { UNKNOWN.to_string() } else { holes }
}
