//! Refreshes the tracked pull requests, and prints each new failure and comment.
//!
//! Usage: `cargo run -p pr-tracker-sdk --example poller`

use std::error::Error;
use std::io::{self, Write};
use std::thread;
use std::time::Duration;

use pr_tracker_sdk::{Change, EventData, EventsOptions, RefreshOptions, Tracker};

fn main() -> Result<(), Box<dyn Error>> {
    let (tracker, mut options) = (Tracker::from_env()?, EventsOptions::default());
    loop {
        poll(&tracker, &mut options, &mut io::stdout())?;
        thread::sleep(Duration::from_secs(5));
    }
}

/// Reads what is due, prints what is new, and moves the cursor on.
pub(crate) fn poll(tracker: &Tracker, options: &mut EventsOptions, out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    tracker.refresh(&RefreshOptions::default())?;
    for event in tracker.events(options, &|| false)? {
        let event = event?;
        match (event.change, &event.data) {
            (Change::Raised, EventData::ChecksFailed(failure)) => {
                for check in &failure.checks {
                    writeln!(out, "{}: {} failed: {}", event.pr, check.name, check.causes.join("; "))?;
                }
            }
            (Change::Raised, EventData::Feedback(comment)) => {
                writeln!(out, "{}: {} wrote {}", event.pr, comment.author, comment.url)?;
            }
            _ => {}
        }
        options.after = Some(event.cursor);
    }
    Ok(())
}
