//! The desktop's notifications.

use std::process::Command;

/// The command that shows `text`, which is an argument of its own and never part of a script.
pub(crate) fn notifier(text: &str) -> Command {
    let mut command;
    if cfg!(target_os = "macos") {
        let script = ["on run argv", "display notification (item 1 of argv) with title \"pr-tracker\"", "end run"];
        command = Command::new("osascript");
        command.args(script.into_iter().flat_map(|line| ["-e", line])).arg(text);
    } else {
        // Notification servers read markup in the body.
        let escaped = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        command = Command::new("notify-send");
        command.args(["--app-name=pr-tracker", "--", "pr-tracker", &escaped]);
    }
    command
}
