//! Starting the `pr-tracker` command in the background, on this tracker's state folder, settings and login.

use std::process::Command;

use crate::Tracker;
use crate::os::child;

/// The arguments that start a watcher.
pub(crate) const WATCH: [&str; 2] = ["refresh", "--watch"];

/// Starts `pr-tracker ARGUMENTS`, if the tracker was given an executable. A failure goes to the log.
pub(crate) fn start_in_background(tracker: &Tracker, arguments: &[&str]) {
    let Some(executable) = tracker.executable() else { return };
    let mut command = Command::new(executable);
    command
        .args(arguments)
        .env("PR_TRACKER_STATE_DIR", &tracker.state().0)
        .env("PR_TRACKER_LOG_FILE", tracker.log_path())
        .envs(tracker.settings_path().map(|path| ("PR_TRACKER_CONFIG", path)))
        .envs(tracker.env().api_url.as_ref().map(|url| ("PR_TRACKER_GITHUB_API_URL", url)))
        .envs(&tracker.env().tokens);
    if let Err(error) = child::spawn_detached(&mut command) {
        tracker.write_log(&format!("could not start the watcher from {}: {error}", executable.display()));
    }
}
