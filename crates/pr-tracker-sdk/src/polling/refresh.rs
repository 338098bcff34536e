//! Reading the PRs that are due.

pub(super) mod lookups;

use std::fs::File;

use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::polling::schedule::REOPEN_WINDOW;
use pr_tracker_core::pr::snapshot::State;
use serde::Serialize;

use self::lookups::resolve_lookups;
use super::engine::Engine;
use crate::Tracker;
use crate::delivery::alerts::send_alerts;
use crate::delivery::auto_resume::resume_closed_sessions;
use crate::error::Result;
use crate::ledger::{Ledger, PrRow};
use crate::os::files::open_private;
pub(crate) use crate::store::apply::Applier;
use crate::store::open_ledger;

/// How to refresh.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RefreshOptions {
    /// Read all open PRs now, which only GitHub's own rate limit stops. By default those that are due are read, within
    /// the budget, and none if another refresh or a watcher is at work.
    pub force: bool,
}

/// What a refresh did. GitHub failing is no error: [`Tracker::status`] says why.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Refreshed {
    /// PRs that were read.
    pub read: u32,
    /// PRs that could not be read, or were put off by a limit.
    pub failed: u32,
    /// Events that were queued.
    pub events: u32,
}

impl Tracker {
    /// Reads PRs from GitHub and queues their news. With none to read it makes no request.
    pub fn refresh(&self, options: &RefreshOptions) -> Result<Refreshed> {
        let Some(ledger) = open_ledger(self)? else { return Ok(Refreshed::default()) };
        let settings = self.settings();
        let lock = try_refresh_lock(self)?;
        if lock.is_none() && !options.force {
            return Ok(Refreshed::default());
        }
        ledger.write(|| ledger.prune(&settings, self.now()))?;
        let mut engine = Engine::new(self, options.force);
        if settings.refresh.enabled {
            let rows = if options.force { forced(&ledger, self.now())? } else { ledger.prs_due_by(self.now())? };
            engine.run(&ledger, &settings, rows)?;
            // Last, because it runs other programs.
            let found = resolve_lookups(self, &ledger, &settings, options.force)?;
            let rows = found.into_iter().filter_map(|id| ledger.pr(id).transpose()).collect::<Result<_>>()?;
            engine.run(&ledger, &settings, rows)?;
        }
        resume_closed_sessions(self, &ledger, &settings)?;
        send_alerts(self, &ledger, &settings)?;
        Ok(engine.take_counts())
    }
}

/// The lock is freed when its holder ends, however that happens.
pub(crate) fn try_refresh_lock(tracker: &Tracker) -> Result<Option<File>> {
    let lock = open_private(&tracker.state().refresh_lock())?;
    Ok(lock.try_lock().is_ok().then_some(lock))
}

/// Every open PR, the merged ones that are still watched, and the closed ones that could yet be reopened.
fn forced(ledger: &Ledger, now: Timestamp) -> Result<Vec<PrRow>> {
    let mut rows = ledger.prs_due_by(now + REOPEN_WINDOW * 30)?;
    rows.retain(|row| row.state != State::Open);
    rows.extend(ledger.open_prs()?);
    Ok(rows)
}
