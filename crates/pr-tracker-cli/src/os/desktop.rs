//! The desktop's own programs: the one that opens URLs, and the one that knows macOS's appearance.

use std::process::Command;

/// The program that opens a URL in the browser.
pub(crate) const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

/// macOS's `AppleInterfaceStyle`, which is empty in light mode. `None` on any other system.
pub(crate) fn macos_interface_style() -> Option<String> {
    let mut defaults = cfg!(target_os = "macos").then(|| Command::new("/usr/bin/defaults"))?;
    let answer = defaults.args(["read", "-g", "AppleInterfaceStyle"]).output().ok()?;
    Some(String::from_utf8_lossy(&answer.stdout).into_owned())
}
