//! A watcher in trouble says so, outside the ledger, which may be the trouble.
//!
//! Each trouble is a file in the state folder. Its existence is enough, since an empty file needs no free block.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use pr_tracker_core::agent::session::Process;
use pr_tracker_core::base::text::Text;
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::delivery::needs_you::Notification;
use serde::Serialize;

use crate::Tracker;
use crate::delivery::alerts::notify;
use crate::error::Error;
use crate::os::files::{open_private, read_short};
use crate::os::process;
use crate::tracker::background::WATCH;
use crate::tracker::logins::{set_refused, was_refused};

const UNWRITABLE: &str = "the watcher cannot write to the ledger, so no news is recorded";

/// What keeps the watcher from doing its work.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct WatcherProblem {
    /// What goes wrong.
    pub message: String,
    /// What to do.
    pub fix: String,
    /// Since when.
    pub since: i64,
}

fn unwritable_file(tracker: &Tracker) -> PathBuf {
    tracker.state().0.join("watcher.unwritable")
}

fn refused_file(tracker: &Tracker) -> PathBuf {
    tracker.state().0.join("watcher.refused")
}

/// What the running watcher has said is wrong.
pub(crate) fn watcher_problem(tracker: &Tracker) -> Option<WatcherProblem> {
    let since = |path: &Path| {
        let modified = fs::metadata(path).ok()?.modified().ok()?;
        Some(modified.duration_since(UNIX_EPOCH).ok()?.as_secs().cast_signed())
    };
    if let Some(since) = since(&unwritable_file(tracker)) {
        let why = read_short(&unwritable_file(tracker)).filter(|why| !why.is_empty());
        return Some(WatcherProblem {
            message: format!("{UNWRITABLE} ({})", Text::line(why.as_deref().unwrap_or("the disk is full"), 300)),
            fix: format!("make room in {}; the watcher then catches up by itself", tracker.state_dir().display()),
            since,
        });
    }
    Some(WatcherProblem {
        since: since(&refused_file(tracker))?,
        message: "the watcher has no login that GitHub accepts, from its own environment or from gh".to_owned(),
        fix: "run `gh auth login`, which it picks up; or run `pr-tracker refresh --watch` with a good token, which \
              replaces it"
            .to_owned(),
    })
}

/// The running watcher, if its login fails and this process has another, which is not known to.
pub(super) fn replaceable_watcher(tracker: &Tracker) -> Option<Process> {
    let may_do_better = refused_file(tracker).exists() && !was_refused(tracker);
    // A watcher inside another program is left alone, since a signal would end that whole program.
    let pid = may_do_better.then(|| tracker.state().running_watcher())??;
    process::identify(pid).filter(|_| process::has_arguments(pid, WATCH))
}

/// What a watcher knows of its own troubles.
pub(super) struct Health<'a> {
    tracker: &'a Tracker,
    failing_since: Option<Timestamp>,
    has_told: bool,
    is_refused: Option<bool>,
}

impl<'a> Health<'a> {
    pub(super) fn new(tracker: &'a Tracker) -> Self {
        let _ = fs::remove_file(refused_file(tracker));
        Self { tracker, failing_since: None, has_told: unwritable_file(tracker).exists(), is_refused: None }
    }

    /// Notes that all which was due has been stored.
    pub(super) fn note_success(&mut self, is_refused: bool) {
        if self.failing_since.take().is_some() | std::mem::take(&mut self.has_told) {
            self.tracker.write_log("refreshing works again");
            let _ = fs::remove_file(unwritable_file(self.tracker));
        }
        if self.is_refused.replace(is_refused) != Some(is_refused) {
            set_refused(self.tracker, is_refused);
            let path = refused_file(self.tracker);
            let _ = if is_refused { open_private(&path).is_ok() } else { fs::remove_file(path).is_ok() };
        }
    }

    /// Notes a round that failed, and tells the person if it is not the first. Returns since when they have failed.
    pub(super) fn note_error(&mut self, error: &Error, now: Timestamp) -> Timestamp {
        let Some(since) = self.failing_since else {
            self.tracker.write_log(&format!("refreshing started failing: {error}"));
            return *self.failing_since.insert(now);
        };
        if !std::mem::replace(&mut self.has_told, true) {
            if let Ok(mut file) = open_private(&unwritable_file(self.tracker)) {
                let _ = file.write_all(error.to_string().as_bytes());
            }
            let headline = format!("pr-tracker: {UNWRITABLE}; is the disk full?");
            let notification = Notification { headline, reason: error.to_string(), pr: None, title: None };
            let _ = notify(self.tracker, &self.tracker.settings(), &notification);
        }
        since
    }
}
