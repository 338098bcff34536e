//! Keeps from the Markdown parser the texts that would cost it seconds or hundreds of megabytes. Anyone can post one.

use super::Document;
use super::builder::Builder;
use super::html::without_comments;

/// Twice what GitHub stores of a comment.
const MAX_BYTES: usize = 512 << 10;

/// The parser pads each row of a table to the width of its head, so 64 KB can hold five million cells.
const MAX_CELLS: usize = 100_000;

/// Each line of a paragraph costs the parser a step for every quote and list around it.
const MAX_NESTING_STEPS: usize = 10_000_000;

/// Whether `raw` may pass a limit. Both counts start afresh at a blank line, which ends any table or paragraph.
pub(super) fn are_passed(raw: &str) -> bool {
    let (mut width, mut depth, mut cells, mut steps) = (0, 0, 0, 0);
    raw.len() > MAX_BYTES
        || raw.split('\n').any(|line| {
            if line.bytes().all(|byte| b" \t".contains(&byte)) {
                (width, depth) = (0, 0);
            } else if line.bytes().all(|byte| byte <= b' ' || b"|-:>".contains(&byte)) {
                width = width.max(line.matches('|').count());
            }
            depth = depth.max(line.bytes().take_while(|byte| b" \t>-+*.)0123456789".contains(byte)).count());
            (cells, steps) = (cells + width, steps + depth);
            cells > MAX_CELLS || steps > MAX_NESTING_STEPS
        })
}

/// The text as one paragraph, less its hidden comments.
pub(super) fn unparsed(raw: &str) -> Document {
    let mut text = without_comments(raw);
    if text.len() > MAX_BYTES {
        // Half a secret no longer has a secret's shape.
        let start = &text[..text.floor_char_boundary(MAX_BYTES)];
        text = format!("{}…", start.trim_end_matches(|c: char| c.is_ascii_graphic()));
    }
    let mut out = Builder::default();
    out.words(&text);
    out.finish()
}
