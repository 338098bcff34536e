//! Fitting text to columns. All text from elsewhere passes through here, and comes out unable to drive a terminal.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use pr_tracker_sdk::internal::{brief_span, printable};
use ratatui::style::{Color, Modifier};
use ratatui::text::Line;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::output::paint;

/// The longest start of `text` that takes at most `width` columns.
fn start(text: &str, width: usize) -> &str {
    let mut used = 0;
    let end = text.grapheme_indices(true).find_map(|(at, grapheme)| {
        used += grapheme.width();
        (used > width).then_some(at)
    });
    &text[..end.unwrap_or(text.len())]
}

/// One line of at most `width` columns.
pub(super) fn cut(text: &str, width: usize) -> String {
    let text = printable(text);
    match width {
        _ if start(&text, width).len() == text.len() => text,
        0 => String::new(),
        _ => format!("{}…", start(&text, width - 1)),
    }
}

/// Lines of at most `width` columns, broken at spaces where there are any.
pub(super) fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for line in text.lines().map(printable) {
        let mut rest = line.trim_end();
        loop {
            // Allow at least two columns, which hold any character, so that the loop advances.
            let fitting = start(rest, width.max(2));
            if fitting.len() == rest.len() || fitting.is_empty() {
                break lines.push(fitting.to_owned());
            }
            let space = if rest[fitting.len()..].starts_with(' ') { None } else { fitting.rfind(' ') };
            let (head, tail) = rest.split_at(space.filter(|&at| at > fitting.len() / 3).unwrap_or(fitting.len()));
            lines.push(head.to_owned());
            rest = tail.trim_start();
        }
    }
    lines
}

/// How long ago, in steps no finer than an idle screen is redrawn.
pub(super) fn ago(seconds: i64) -> String {
    match SystemTime::now().duration_since(UNIX_EPOCH + Duration::from_secs(seconds.unsigned_abs())) {
        Ok(span) if span >= Duration::from_mins(2) => format!("{} ago", brief_span(span)),
        _ => "just now".to_owned(),
    }
}

/// A line with its colours as escape codes.
pub(super) fn ansi(line: &Line<'_>) -> String {
    let spans = line.spans.iter().map(|span| {
        let color = if let Some(Color::Indexed(index)) = span.style.fg { Some(index.into()) } else { None };
        let has = |modifier| span.style.add_modifier.contains(modifier);
        let style = anstyle::Style::new().fg_color(color);
        let style = if has(Modifier::BOLD) { style.bold() } else { style };
        paint(if has(Modifier::DIM) { style.dimmed() } else { style }, &span.content)
    });
    spans.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const AWKWARD: &str = "修正 cafe\u{301} 🎉🎉 \x1b[2J\x1b]0;x\x07one\ttwo \u{202e}averyveryverylongword";

    #[test]
    fn text_fits_any_width_and_drives_nothing() {
        for width in 0..60 {
            let lines = wrap(AWKWARD, width);
            assert!(cut(AWKWARD, width).width() <= width, "{width}");
            assert!(lines.iter().all(|line| line.width() <= width.max(2)), "{width}");
            assert_eq!(lines.concat().replace(' ', ""), "修正cafe\u{301}🎉🎉onetwoaveryveryverylongword");
        }
        assert_eq!(cut("修正する", 6), "修正…");
        assert_eq!(wrap("one two three\n\nfour", 7), ["one two", "three", "", "four"]);
    }
}
