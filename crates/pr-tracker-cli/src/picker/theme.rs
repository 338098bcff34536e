//! Colours and symbols.

use std::path::PathBuf;
use std::{env, fs};

use pr_tracker_sdk::Settings;
use ratatui::style::{Color, Style};
use terminal_colorsaurus::{QueryOptions, ThemeMode};

use crate::os::desktop::macos_interface_style;

/// The symbols. Each says its meaning without colour.
pub(super) struct Icons {
    pub(super) open: &'static str,
    pub(super) draft: &'static str,
    pub(super) merged: &'static str,
    pub(super) closed: &'static str,
    pub(super) pass: &'static str,
    pub(super) fail: &'static str,
    pub(super) pending: &'static str,
    pub(super) skip: &'static str,
    pub(super) changes: &'static str,
    pub(super) review: &'static str,
    pub(super) listening: &'static str,
}

const PLAIN: Icons = Icons {
    open: "●",
    draft: "◌",
    merged: "◆",
    closed: "×",
    pass: "✓",
    fail: "✗",
    pending: "◐",
    skip: "»",
    changes: "±",
    review: "?",
    listening: "◉",
};

/// Octicons, as Nerd Fonts 3 has them.
const NERD: Icons = Icons {
    open: "\u{f407}",
    draft: "\u{f4dd}",
    merged: "\u{f419}",
    closed: "\u{f4dc}",
    pass: "\u{f42e}",
    fail: "\u{f467}",
    pending: "\u{f43a}",
    skip: "\u{f517}",
    changes: "\u{f440}",
    review: "\u{f441}",
    listening: "\u{f43c}",
};

pub(super) struct Theme {
    pub(super) icons: &'static Icons,
    pub(super) good: Style,
    pub(super) bad: Style,
    pub(super) warn: Style,
    pub(super) accent: Style,
    pub(super) merged: Style,
    pub(super) faint: Style,
    /// The row under the cursor.
    pub(super) selected: Style,
}

impl Theme {
    /// Chooses the theme. This may query the terminal, so call it before anything reads keys.
    pub(super) fn detect(settings: &Settings) -> Self {
        let plain = Self::for_printing(settings);
        if variable("NO_COLOR").is_some() {
            let (none, bold) = (Style::new(), Style::new().bold());
            return Self { good: none, bad: bold, warn: none, accent: none, merged: none, ..plain };
        }
        let mode = (variable("PR_TRACKER_THEME").as_deref().and_then(named))
            .or_else(|| named(&settings.picker.theme))
            .or_else(from_theme_monitor)
            .or_else(from_macos)
            .or_else(|| terminal_colorsaurus::theme_mode(QueryOptions::default()).ok());
        // These are from the 256-colour palette, which every terminal has and no colour scheme changes.
        let [good, bad, warn, accent, merged, faint, text, highlight] = match mode {
            Some(ThemeMode::Light) => [28, 160, 130, 25, 91, 242, 234, 254],
            Some(ThemeMode::Dark) => [114, 210, 179, 111, 183, 246, 255, 237],
            // The terminal's own colours suit its background, whatever that is.
            None => return plain,
        };
        Self {
            good: ink(good),
            bad: ink(bad),
            warn: ink(warn),
            accent: ink(accent),
            merged: ink(merged),
            faint: ink(faint),
            selected: ink(text).bg(Color::Indexed(highlight)),
            ..plain
        }
    }

    /// The theme for printed output, in the terminal's own colours.
    pub(super) fn for_printing(settings: &Settings) -> Self {
        Self {
            icons: if settings.picker.icons == "nerd" { &NERD } else { &PLAIN },
            good: ink(2),
            bad: ink(1),
            warn: ink(3),
            accent: ink(6),
            merged: ink(5),
            faint: Style::new().dim(),
            selected: Style::new().bold(),
        }
    }
}

fn ink(index: u8) -> Style {
    Style::new().fg(Color::Indexed(index))
}

pub(super) fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn named(name: &str) -> Option<ThemeMode> {
    match name.trim().to_ascii_lowercase().as_str() {
        "light" => Some(ThemeMode::Light),
        "dark" => Some(ThemeMode::Dark),
        _ => None,
    }
}

/// Whether this is an SSH session, where this machine's appearance says nothing about the screen.
pub(super) fn is_remote() -> bool {
    variable("SSH_CONNECTION").or_else(|| variable("SSH_TTY")).is_some()
}

fn from_theme_monitor() -> Option<ThemeMode> {
    // A service does not see the shell's XDG_DATA_HOME, so the file may be in either place.
    let folders = [variable("XDG_DATA_HOME").map(PathBuf::from), env::home_dir().map(|home| home.join(".local/share"))];
    let read = |folder: PathBuf| named(&fs::read_to_string(folder.join("theme-monitor/theme-change.trigger")).ok()?);
    folders.into_iter().flatten().filter(|_| !is_remote()).find_map(read)
}

fn from_macos() -> Option<ThemeMode> {
    let style = (!is_remote()).then(macos_interface_style)??;
    named(&style).or(Some(ThemeMode::Light))
}
