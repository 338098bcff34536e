//! The note that a hook leaves when it cannot do its work. It is kept outside the ledger, which may be the cause.

use std::fmt::Display;
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use pr_tracker_core::agent::hook::{HookFailure, Note, Payload, recent_failures};
use pr_tracker_core::base::time::Timestamp;

use super::backlog::deferred_recordings;
use crate::Tracker;
use crate::error::Result;
use crate::os::files::{append_rotating, open_private, read_tail, rotated};

const MAX_BYTES: u64 = 32 << 10;
const UNWRITTEN: &str = "a hook failed and could not write down why; the disk may be full";

impl Tracker {
    /// Leaves a note for [`Tracker::status`]. For the command's own use; it can change in any release.
    #[doc(hidden)]
    pub fn note_hook_failure(&self, session: Option<&str>, why: &dyn Display) {
        if self.env().hooks_disabled {
            return;
        }
        let now = self.now();
        if append_rotating(&notes_path(self), &Note::new(now, session, &why.to_string()).to_line(), MAX_BYTES).is_err()
            && let Ok(mark) = open_private(&unwritten_path(self))
        {
            // An empty file needs no free block, and its modification time records when the hook failed.
            let _ = mark.set_modified(UNIX_EPOCH + now.since(Timestamp::default()));
        }
    }
}

/// Runs a hook's `work` on a payload, and notes a refusal of the payload or a failure of the work.
pub(crate) fn noting_failures<T>(
    tracker: &Tracker,
    payload: &str,
    work: impl FnOnce(&Payload<'_>) -> Result<Option<T>>,
) -> Result<Option<T>> {
    if tracker.env().hooks_disabled {
        return Ok(None);
    }
    match Payload::parse(payload) {
        Ok(payload) => work(&payload).inspect_err(|error| {
            if !error.is_only_delay() {
                tracker.note_hook_failure(Some(&payload.session_id), error);
            }
        }),
        Err(refusal) => {
            tracker.note_hook_failure(refusal.session.as_deref(), &refusal.why);
            Ok(None)
        }
    }
}

pub(crate) fn recent_hook_failures(tracker: &Tracker) -> Vec<HookFailure> {
    let files = [rotated(&notes_path(tracker)), notes_path(tracker)].map(|path| read_tail(&path, 2 * MAX_BYTES));
    let mut notes: Vec<Note> = files.iter().flatten().flat_map(|lines| Note::read_all(lines)).collect();
    if let Ok(time) = fs::metadata(unwritten_path(tracker)).and_then(|mark| mark.modified()) {
        let at = Timestamp::default() + time.duration_since(UNIX_EPOCH).unwrap_or(Duration::ZERO);
        notes.push(Note::new(at, None, UNWRITTEN));
    }
    for deferred in deferred_recordings(tracker) {
        let branches =
            deferred.lookups.iter().filter_map(|lookup| Some(format!("The PR from {}", lookup.branch.as_ref()?)));
        for pr in deferred.created.iter().map(ToString::to_string).chain(branches) {
            let why = format!("{pr} is not recorded yet; it will be once the ledger can be written");
            notes.push(Note::new(tracker.now(), Some(&deferred.session), &why));
        }
    }
    recent_failures(notes, tracker.now())
}

fn notes_path(tracker: &Tracker) -> PathBuf {
    tracker.state_dir().join("hook-failures")
}

fn unwritten_path(tracker: &Tracker) -> PathBuf {
    tracker.state_dir().join("hook-failures.unwritten")
}
