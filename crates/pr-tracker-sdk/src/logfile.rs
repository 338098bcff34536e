//! The watcher's log.

use std::fs;
use std::io::Write;

use pr_tracker_core::text::Text;

use crate::Tracker;
use crate::state::open_private;

/// Past this the log moves to `NAME.1`, replacing the one before.
const MAX_BYTES: u64 = 512 << 10;

impl Tracker {
    /// Adds a line to the log, with the time and this process's id. A log that cannot be written stops nothing.
    pub fn write_log(&self, line: &str) {
        let path = self.log_path();
        if fs::metadata(&path).is_ok_and(|file| file.is_file() && file.len() > MAX_BYTES) {
            let _ = fs::rename(&path, path.with_added_extension("1"));
        }
        if let Ok(mut file) = open_private(&path) {
            let entry = format!("{} [{}] {}\n", self.now().iso(), std::process::id(), Text::line(line, 2000));
            let _ = file.write_all(entry.as_bytes());
        }
    }
}
