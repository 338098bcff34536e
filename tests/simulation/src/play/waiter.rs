//! The product's own waiter, on a thread that polls only when it is let, so that it keeps to the pretend clock.

use std::cell::Cell;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use pr_tracker_sdk::{Claim, Tracker, WaitOptions};

use super::Result;

pub(super) struct Waiter {
    /// Each message allows one poll, and dropping it cancels the waiter.
    go: Sender<()>,
    /// It is sent to before each poll, and closes when the waiter ends.
    paused: Receiver<()>,
    thread: JoinHandle<pr_tracker_sdk::Result<Option<Claim>>>,
}

impl Waiter {
    pub(super) fn start(tracker: Tracker, payload: String) -> Self {
        let ((go, gate), (pause, paused)) = (mpsc::channel(), mpsc::channel());
        let thread = thread::spawn(move || {
            let mut options = WaitOptions::default();
            options.timeout = Duration::from_hours(24);
            // The first question comes while it registers, with the ledger locked.
            let is_registered = Cell::new(false);
            tracker.wait(&payload, &options, &|| {
                is_registered.replace(true) && (pause.send(()).is_err() || gate.recv().is_err())
            })
        });
        Self { go, paused, thread }
    }

    pub(super) fn allow_poll(&self) {
        let _ = self.go.send(());
    }

    /// Blocks until it is about to poll or has ended. Ask once after `start`, and once after each `allow_poll`.
    pub(super) fn has_ended(&self) -> bool {
        self.paused.recv().is_err()
    }

    /// Cancels it if it still waits, and returns what it woke the agent with.
    pub(super) fn finish(self) -> Result<Option<Claim>> {
        drop(self.go);
        Ok(self.thread.join().map_err(|_| "a waiter panicked")??)
    }
}
