//! Which logins the processes on this state folder have, so that a watcher need not depend on the one that started it.
//!
//! A login is known by a mark: eight digits of a digest of the token variables. No token can be had back from it.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use pr_tracker_core::base::digest::digest;

use crate::Tracker;
use crate::os::files::open_private;

/// How long a login counts as in use, and how often that is noted.
const IN_USE: Duration = Duration::from_hours(7 * 24);
const NOTED_EVERY: Duration = Duration::from_hours(24);

fn folder(tracker: &Tracker) -> PathBuf {
    tracker.state().0.join("logins")
}

fn own_file(tracker: &Tracker) -> PathBuf {
    folder(tracker).join(&digest(&format!("{:?}", tracker.env().tokens))[..8])
}

fn refusal_file(tracker: &Tracker) -> PathBuf {
    own_file(tracker).with_extension("refused")
}

fn is_newer(path: &PathBuf, age: Duration) -> bool {
    let modified = fs::metadata(path).and_then(|file| file.modified());
    modified.is_ok_and(|at| at.elapsed().unwrap_or_default() < age)
}

/// Notes that a session uses this process's login. This is one `stat`, but for once a day.
pub(crate) fn note_login(tracker: &Tracker) {
    let path = own_file(tracker);
    if !is_newer(&path, NOTED_EVERY)
        && let Ok(file) = open_private(&path)
    {
        let _ = file.set_modified(SystemTime::now());
    }
}

/// Whether sessions have lately used another login than this process has, and one that still works.
pub(crate) fn has_other_login(tracker: &Tracker) -> bool {
    let (own, files) = (own_file(tracker), fs::read_dir(folder(tracker)).into_iter().flatten().flatten());
    let is_other =
        |path: &PathBuf| *path != own && path.extension().is_none() && !path.with_extension("refused").exists();
    files.map(|file| file.path()).any(|path| is_other(&path) && is_newer(&path, IN_USE))
}

/// Notes whether this process's login fails.
pub(crate) fn set_refused(tracker: &Tracker, is_refused: bool) {
    let path = refusal_file(tracker);
    let _ = if is_refused { open_private(&path).is_ok() } else { fs::remove_file(path).is_ok() };
}

/// Whether this process's login has failed for a watcher.
pub(crate) fn was_refused(tracker: &Tracker) -> bool {
    refusal_file(tracker).exists()
}
