//! Fitting text to columns. All text from elsewhere passes through here, and comes out unable to drive a terminal.

use pr_tracker_sdk::internal::printable;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// The longest start of `text` that takes at most `width` columns.
fn start(text: &str, width: usize) -> &str {
    // Splitting into graphemes is slow enough to show on a long list.
    if text.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ') {
        return &text[..width.min(text.len())];
    }
    let mut used = 0;
    let end = text.grapheme_indices(true).find_map(|(at, grapheme)| {
        used += grapheme.width();
        (used > width).then_some(at)
    });
    &text[..end.unwrap_or(text.len())]
}

/// One line of at most `width` columns.
pub(crate) fn cut(text: &str, width: usize) -> String {
    let text = printable(text);
    match width {
        _ if start(&text, width).len() == text.len() => text,
        0 => String::new(),
        _ => format!("{}…", start(&text, width - 1)),
    }
}

/// As [`cut`], but it keeps the end too, which is what tells two names apart.
pub(crate) fn cut_middle(text: &str, width: usize) -> String {
    let text = printable(text);
    if start(&text, width).len() == text.len() {
        return text;
    }
    let mut used = 0;
    let fitting = text.grapheme_indices(true).rev().take_while(|(_, grapheme)| {
        used += grapheme.width();
        used <= width * 2 / 3
    });
    let end = &text[fitting.last().map_or(text.len(), |(at, _)| at)..];
    cut(&text, width.saturating_sub(end.width())) + end
}

/// `text` with spaces after it, to fill `width` columns.
pub(crate) fn pad(text: &str, width: usize) -> String {
    format!("{text}{:1$}", "", width.saturating_sub(text.width()))
}

/// Lines of at most `width` columns, broken at spaces where there are any.
pub(crate) fn wrap(text: &str, width: usize) -> Vec<String> {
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

#[cfg(test)]
mod tests {
    use super::*;

    const AWKWARD: &str = "修正 cafe\u{301} 🎉🎉 \x1b[2J\x1b]0;x\x07one\ttwo \u{202e}averyveryverylongword";

    #[test]
    fn text_fits_any_width_and_drives_nothing() {
        for width in 0..60 {
            let lines = wrap(AWKWARD, width);
            assert!(cut(AWKWARD, width).width() <= width, "{width}");
            assert!(cut_middle(AWKWARD, width).width() <= width, "{width}");
            assert!(lines.iter().all(|line| line.width() <= width.max(2)), "{width}");
            assert_eq!(lines.concat().replace(' ', ""), "修正cafe\u{301}🎉🎉onetwoaveryveryverylongword");
        }
        assert_eq!(cut("修正する", 6), "修正…");
        assert_eq!(cut_middle("storefront:fix-login", 12), "sto…ix-login");
        assert_eq!(wrap("one two three\n\nfour", 7), ["one two", "three", "", "four"]);
    }
}
