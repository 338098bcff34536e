//! Printing. Colour reaches a terminal only, and `NO_COLOR` is honoured.

use std::env;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anstyle::{AnsiColor, Style};
use pr_tracker_sdk::internal::{brief_age, brief_span};
use pr_tracker_sdk::{NextMove, Owner};
use serde::Serialize;

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default();
pub(crate) const WARN: Style = AnsiColor::Yellow.on_default();

pub(crate) fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Prints a line. Unlike `println!`, a closed pipe is an error and not a panic.
pub(crate) fn say(line: impl Display) -> io::Result<()> {
    let mut stdout = anstream::stdout();
    writeln!(stdout, "{line}")?;
    stdout.flush()
}

/// Prints a value as one line of JSON.
pub(crate) fn say_json(value: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    io::stdout().write_all(&line)
}

pub(crate) fn warn(line: impl Display) {
    let _ = writeln!(anstream::stderr(), "{} {line}", paint(WARN, "warning:"));
}

/// Text from GitHub, a line at a time, so that it cannot pass for ours.
pub(crate) fn quoted(text: &str) -> impl Iterator<Item = String> {
    text.lines().map(|line| format!("    {} {line}", paint(DIM, ">")))
}

/// `1 thing` or `2 things`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The columns that output may take: `COLUMNS`, else the terminal's, else 80.
pub(crate) fn width() -> usize {
    let of_terminal = || io::stdout().is_terminal().then(crossterm::terminal::size)?.ok().map(|(width, _)| width);
    let columns = env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok()).or_else(of_terminal);
    columns.filter(|&columns| columns > 0).unwrap_or(80).into()
}

/// How long something has stood since a Unix time, in steps no finer than a minute.
pub(crate) fn age(seconds: i64) -> String {
    let time = UNIX_EPOCH + Duration::from_secs(seconds.unsigned_abs());
    brief_age(SystemTime::now().duration_since(time).unwrap_or_default())
}

/// A next move, such as `yours (stalled, 12m): test failing; its agent ended its turn`.
pub(crate) fn sentence(next_move: &NextMove) -> String {
    let whose = match next_move.owner {
        Owner::You => "yours",
        Owner::Agent => "its agent's",
        Owner::OtherPr => "another PR's",
        Owner::Ci => "CI's",
        Owner::Reviewer => "a reviewer's",
        Owner::Merge => "GitHub's",
        _ => return format!("none: it was {}", next_move.detail),
    };
    format!("{whose} ({}, {}): {}", next_move.reason.label(), age(next_move.since), next_move.detail)
}

/// A Unix time as `5m ago` or `in 5m`.
pub(crate) fn relative(seconds: i64) -> String {
    let time = UNIX_EPOCH + Duration::from_secs(seconds.unsigned_abs());
    match SystemTime::now().duration_since(time) {
        Ok(past) => format!("{} ago", brief_span(past)),
        Err(future) => format!("in {}", brief_span(future.duration())),
    }
}
