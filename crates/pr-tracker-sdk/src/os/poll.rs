//! Waiting until a file changes or a time comes, by polling with `stat`.
//!
//! The waiter, the watcher, fallback polling and the MCP server's notifier all run on this loop.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, Thread};
use std::time::Duration;

use pr_tracker_core::base::time::Timestamp;

use super::files::{Stamp, stamp};

/// The shortest sleep, so that an overdue time cannot make the loop spin.
const MIN_SLEEP: Duration = Duration::from_millis(20);

/// Lets other threads cut short the sleep of the thread that made it.
#[derive(Clone)]
pub(crate) struct Bell {
    sleeper: Thread,
    has_rung: Arc<AtomicBool>,
}

impl Bell {
    pub(crate) fn for_this_thread() -> Self {
        Self { sleeper: thread::current(), has_rung: Arc::default() }
    }

    pub(crate) fn ring(&self) {
        self.has_rung.store(true, Ordering::SeqCst);
        self.sleeper.unpark();
    }

    /// Whether it has rung since the last call.
    pub(crate) fn has_rung(&self) -> bool {
        self.has_rung.swap(false, Ordering::SeqCst)
    }
}

/// Polls some files, and remembers how they were when the caller last handled a poll.
pub(crate) struct FilePoller {
    paths: Vec<PathBuf>,
    period: Duration,
    polls: u64,
    handled_stamps: Vec<Stamp>,
    handled_at: Timestamp,
    due_at: Timestamp,
}

/// What one poll found.
pub(crate) struct Poll {
    pub(crate) now: Timestamp,
    /// A file was written to, replaced, created or removed since the last poll that was handled.
    pub(crate) has_changed: bool,
    /// The due time has come, or the clock was set back. The first poll is always due.
    pub(crate) is_due: bool,
    number: u64,
    stamps: Vec<Stamp>,
}

impl Poll {
    /// Whether one of the files does not exist.
    pub(crate) fn is_missing(&self) -> bool {
        self.stamps.contains(&None)
    }

    /// True for the first poll and each `n`th after it, for checks that are too costly to make every time.
    pub(crate) fn is_every(&self, n: u64) -> bool {
        self.number.is_multiple_of(n)
    }
}

impl FilePoller {
    pub(crate) fn new(paths: impl IntoIterator<Item = PathBuf>, period: Duration) -> Self {
        let (paths, never) = (paths.into_iter().collect(), Timestamp::default());
        let mut poller = Self { paths, period, polls: 0, handled_stamps: Vec::new(), handled_at: never, due_at: never };
        poller.ignore_changes_so_far();
        poller
    }

    /// Sleeps for a period, until the due time or until a [`Bell`] rings, then polls.
    ///
    /// The first call does not sleep. `None` once `cancelled`.
    pub(crate) fn next(&mut self, clock: impl Fn() -> Timestamp, cancelled: &dyn Fn() -> bool) -> Option<Poll> {
        if self.polls > 0 {
            thread::park_timeout(self.due_at.since(clock()).max(MIN_SLEEP).min(self.period));
        }
        (!cancelled()).then(|| self.poll(clock()))
    }

    /// Polls without sleeping.
    pub(crate) fn poll(&mut self, now: Timestamp) -> Poll {
        let (number, stamps) = (self.polls, self.stamps());
        self.polls += 1;
        let is_due = now >= self.due_at || now < self.handled_at;
        Poll { now, has_changed: stamps != self.handled_stamps, is_due, number, stamps }
    }

    /// Notes that the caller has acted on `poll`, and when the next is due. A write made since `poll` still counts as
    /// a change.
    pub(crate) fn handled(&mut self, poll: Poll, due_at: Timestamp) {
        (self.handled_stamps, self.handled_at, self.due_at) = (poll.stamps, poll.now, due_at);
    }

    /// Takes the files as they are now for unchanged.
    pub(crate) fn ignore_changes_so_far(&mut self) {
        self.handled_stamps = self.stamps();
    }

    fn stamps(&self) -> Vec<Stamp> {
        self.paths.iter().map(|path| stamp(path)).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn at(seconds: u64) -> Timestamp {
        Timestamp::default() + Duration::from_secs(seconds)
    }

    fn poll_at(poller: &mut FilePoller, seconds: u64) -> Poll {
        poller.next(|| at(seconds), &|| false).unwrap()
    }

    #[test]
    fn a_poll_is_due_at_first_at_its_time_and_when_the_clock_goes_back() {
        let mut poller = FilePoller::new([], Duration::ZERO);
        let first = poll_at(&mut poller, 10);
        assert!(first.is_due);
        poller.handled(first, at(20));
        assert_eq!([19, 20, 9].map(|seconds| poll_at(&mut poller, seconds).is_due), [false, true, true]);
        assert!(poller.next(|| at(20), &|| true).is_none());
    }

    #[test]
    fn a_write_while_a_poll_is_being_handled_is_not_missed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let mut poller = FilePoller::new([path.clone()], Duration::ZERO);
        let first = poll_at(&mut poller, 1);
        assert!(first.is_missing() && !first.has_changed);
        fs::write(&path, "x").unwrap();
        poller.handled(first, at(20));
        assert!(poll_at(&mut poller, 2).has_changed);
        let unhandled = poll_at(&mut poller, 3);
        assert!(unhandled.has_changed && !unhandled.is_missing());
        poller.handled(unhandled, at(20));
        assert!(!poll_at(&mut poller, 4).has_changed);
    }
}
