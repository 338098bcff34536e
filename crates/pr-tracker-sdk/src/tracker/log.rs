//! The watcher's log.

use pr_tracker_core::base::text::Text;

use crate::Tracker;
use crate::os::files::append_rotating;

/// Past this the log moves to `NAME.1`, replacing the one before.
const MAX_BYTES: u64 = 512 << 10;

impl Tracker {
    /// Adds a line to the log, with the time and this process's id. A log that cannot be written stops nothing.
    #[doc(hidden)]
    pub fn write_log(&self, line: &str) {
        let entry = format!("{} [{}] {}\n", self.now().iso(), std::process::id(), Text::line(line, 2000));
        let _ = append_rotating(&self.log_path(), &entry, MAX_BYTES);
    }
}
