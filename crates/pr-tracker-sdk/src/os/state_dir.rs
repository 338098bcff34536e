//! The state folder, which is all that the processes share.

use std::fs::{self, File, OpenOptions};
use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use pr_tracker_core::base::digest::digest;
use pr_tracker_core::base::time::Timestamp;

use super::files::open_private;
use crate::error::Result;

/// The paths in the state folder. A session id is any string, so its files are named by its digest.
#[derive(Debug, Clone)]
pub(crate) struct StateDir(pub(crate) PathBuf);

impl StateDir {
    pub(crate) fn ledger(&self) -> PathBuf {
        self.0.join("prs.db")
    }

    pub(crate) fn refresh_lock(&self) -> PathBuf {
        self.0.join("refresh.lock")
    }

    /// Holds the watcher's pid, and is locked for as long as that runs.
    pub(crate) fn watcher_pid(&self) -> PathBuf {
        self.0.join("watcher.pid")
    }

    /// The running watcher's process id, or 0 if it has not written that yet.
    pub(crate) fn running_watcher(&self) -> Option<u32> {
        let path = self.watcher_pid();
        let is_held = matches!(File::open(&path).ok()?.try_lock_shared(), Err(fs::TryLockError::WouldBlock));
        is_held.then(|| fs::read_to_string(&path).ok().and_then(|pid| pid.trim().parse().ok()).unwrap_or(0))
    }

    fn marker(&self, session: &str) -> PathBuf {
        self.0.join("pending").join(digest(session))
    }

    /// Exists once every session with queued events has its marker.
    fn markers_ready(&self) -> PathBuf {
        self.0.join("pending/ready")
    }

    /// Changes its length when the session's waiter should look at the ledger.
    pub(crate) fn signal_file(&self, session: &str) -> PathBuf {
        self.0.join("waiters").join(digest(session))
    }

    /// Whether the ledger must be opened to see if the session has events. This is the idle hook's whole work.
    pub(crate) fn may_have_events(&self, session: &str) -> bool {
        self.is_marked(session) || !self.has_markers() && self.ledger().exists()
    }

    pub(crate) fn is_marked(&self, session: &str) -> bool {
        self.marker(session).exists()
    }

    pub(crate) fn has_markers(&self) -> bool {
        self.markers_ready().exists()
    }

    pub(crate) fn declare_markers_ready(&self) -> Result<()> {
        open_private(&self.markers_ready()).map(drop)
    }

    /// Creates the session's marker, and signals its waiter. Call this inside the transaction that queues the event.
    pub(crate) fn mark(&self, session: &str) -> Result<()> {
        open_private(&self.marker(session))?;
        self.signal(session);
        Ok(())
    }

    /// Removes the session's marker. Call this only under the write lock, with the queue empty.
    pub(crate) fn unmark(&self, session: &str) {
        let _ = fs::remove_file(self.marker(session));
    }

    /// Tells the session's waiter to look at the ledger. A waiter that misses this still looks now and then, so failing
    /// is no error.
    pub(crate) fn signal(&self, session: &str) {
        if let Ok(signal_file) = OpenOptions::new().write(true).open(self.signal_file(session)) {
            // Changing the length needs no free block, as a write would.
            let _ = signal_file.metadata().and_then(|file| signal_file.set_len((file.len() + 1) % 4096));
        }
    }

    /// Its time of modification is that of the session's last call, so that a hook notes one without the ledger.
    fn calls_file(&self, session: &str) -> PathBuf {
        self.0.join("calls").join(digest(session))
    }

    /// Has the session's calls noted from now on. Without that it only looks idle sooner, so failing is no error.
    pub(crate) fn expect_calls(&self, session: &str) {
        let path = self.calls_file(session);
        if !path.exists() {
            let _ = open_private(&path).map(|file| file.set_modified(UNIX_EPOCH));
        }
    }

    /// Costs one `stat`, and a write once a minute for a session that the ledger knows.
    pub(crate) fn note_call(&self, session: &str, now: Timestamp) {
        const PRECISION: Duration = Duration::from_mins(1);
        if self.called_at(session).is_some_and(|at| now.since(at) >= PRECISION || at > now + PRECISION) {
            self.set_called_at(session, now);
        }
    }

    /// Makes sure that the session's next call is noted, however soon it comes.
    pub(crate) fn forget_calls(&self, session: &str) {
        self.set_called_at(session, Timestamp::default());
    }

    pub(crate) fn called_at(&self, session: &str) -> Option<Timestamp> {
        let modified = fs::metadata(self.calls_file(session)).and_then(|file| file.modified()).ok()?;
        Some(Timestamp::default() + modified.duration_since(UNIX_EPOCH).unwrap_or_default())
    }

    fn set_called_at(&self, session: &str, at: Timestamp) {
        let time = UNIX_EPOCH + at.since(Timestamp::default());
        let _ = File::open(self.calls_file(session)).and_then(|file| file.set_modified(time));
    }

    pub(crate) fn remove_signal_file(&self, session: &str) {
        let _ = fs::remove_file(self.signal_file(session));
    }

    pub(crate) fn remove_session_files(&self, session: &str) {
        self.remove_signal_file(session);
        let _ = fs::remove_file(self.calls_file(session));
    }
}
