//! The picker's own forms of text.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use pr_tracker_sdk::internal::brief_span;
use ratatui::style::{Color, Modifier};
use ratatui::text::Line;

pub(super) use crate::fit::{cut, wrap};
use crate::output::paint;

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
