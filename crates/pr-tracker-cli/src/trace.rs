//! `PR_TRACKER_TRACE`: debug output, written to the log and to a terminal's stderr.

use std::env;
use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;

use log::{LevelFilter, Log, Metadata, Record};
use pr_tracker_sdk::Tracker;
use pr_tracker_sdk::internal::Text;

struct Trace(Tracker);

/// Turns the trace on if the variable asks for it. Otherwise this only reads the variable.
pub(crate) fn start(tracker: &Tracker) {
    static TRACE: OnceLock<Trace> = OnceLock::new();
    let is_on = |value: String| !["", "0", "false", "no", "off"].contains(&value.to_ascii_lowercase().as_str());
    if env::var("PR_TRACKER_TRACE").is_ok_and(is_on)
        && log::set_logger(TRACE.get_or_init(|| Trace(tracker.clone()))).is_ok()
    {
        log::set_max_level(LevelFilter::Debug);
    }
}

impl Log for Trace {
    /// Other crates' records are dropped: the HTTP client's hold headers and signed URLs.
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("pr_tracker")
    }

    fn log(&self, record: &Record<'_>) {
        if !self.enabled(record.metadata()) {
            return;
        }
        // `Text` masks secrets and removes control characters.
        let line = Text::line(&format!("trace: {}", record.args()), 2000);
        self.0.write_log(line.as_str());
        // An agent reads a hook's stderr as the message, so a pipe gets nothing.
        if io::stderr().is_terminal() {
            let _ = writeln!(io::stderr(), "{line}");
        }
    }

    fn flush(&self) {}
}
