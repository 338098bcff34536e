//! Reading the PRs that are due.

mod batch;
mod lookups;
mod pass;

use std::collections::BTreeMap;
use std::fs::File;
use std::time::{Duration, Instant};

use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::polling::read_failure::FailureCause;
use pr_tracker_core::polling::schedule::REOPEN_WINDOW;
use pr_tracker_core::pr::snapshot::State;
use pr_tracker_core::settings::Settings;
use serde::Serialize;

use self::lookups::resolve_lookups;
use self::pass::Pass;
use crate::Tracker;
use crate::delivery::alerts::send_alerts;
use crate::delivery::auto_resume::resume_closed_sessions;
use crate::error::Result;
use crate::github::Account;
use crate::ledger::{LAST_TICK, Ledger, PrRow};
use crate::os::files::open_private;
pub(crate) use crate::store::apply::Applier;
use crate::store::open_ledger;

/// How long a watcher's pass may go on with first reads before it looks again at what is due.
const WATCHER_SLICE: Duration = Duration::from_secs(4);

/// How to refresh.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RefreshOptions {
    /// Read all open PRs now, which only GitHub's own rate limit stops. By default those that are due are read, within
    /// the budget, and none if another refresh or a watcher is at work.
    pub force: bool,
}

/// Which PRs a refresh reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Refresh {
    Due,
    Force,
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

/// The watcher reads PRs whose requests fail on a thread of their own, so that a hang holds up no other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PollGroup {
    Both(Refresh),
    Healthy,
    Failing,
}

impl PollGroup {
    pub(crate) fn of(row: &PrRow) -> Self {
        if row.read_failure.as_ref().is_some_and(|read_failure| read_failure.cause == FailureCause::Outage) {
            Self::Failing
        } else {
            Self::Healthy
        }
    }

    fn is_forced(self) -> bool {
        self == Self::Both(Refresh::Force)
    }
}

impl Tracker {
    /// Reads PRs from GitHub and queues their news. With none to read it makes no request.
    pub fn refresh(&self, options: &RefreshOptions) -> Result<Refreshed> {
        let which = if options.force { Refresh::Force } else { Refresh::Due };
        let Some(ledger) = open_ledger(self)? else { return Ok(Refreshed::default()) };
        let settings = self.settings();
        let lock = try_refresh_lock(self)?;
        if lock.is_none() && which == Refresh::Due {
            return Ok(Refreshed::default());
        }
        ledger.write(|| ledger.prune(&settings, self.now()))?;
        let done = refresh_group(self, &ledger, &settings, PollGroup::Both(which))?;
        resume_closed_sessions(self, &ledger, &settings)?;
        send_alerts(self, &ledger, &settings)?;
        Ok(done)
    }
}

/// The lock is freed when its holder ends, however that happens.
pub(crate) fn try_refresh_lock(tracker: &Tracker) -> Result<Option<File>> {
    let lock = open_private(&tracker.state().refresh_lock())?;
    Ok(lock.try_lock().is_ok().then_some(lock))
}

pub(crate) fn refresh_group(
    tracker: &Tracker,
    ledger: &Ledger,
    settings: &Settings,
    group: PollGroup,
) -> Result<Refreshed> {
    let mut done = Refreshed::default();
    if !settings.refresh.enabled {
        return Ok(done);
    }
    let mut rows = if group.is_forced() { forced(ledger, tracker.now())? } else { ledger.prs_due_by(tracker.now())? };
    rows.retain(|row| matches!(group, PollGroup::Both(_)) || group == PollGroup::of(row));
    fetch_prs(tracker, ledger, settings, group, rows, &mut done)?;
    // Last, because it runs other programs; and in the watcher beside the failing PRs, for the same reason.
    if group != PollGroup::Healthy {
        let found = resolve_lookups(tracker, ledger, settings, group.is_forced())?;
        if group != PollGroup::Failing {
            let rows = found.into_iter().filter_map(|id| ledger.pr(id).transpose()).collect::<Result<_>>()?;
            fetch_prs(tracker, ledger, settings, group, rows, &mut done)?;
        }
    }
    if done.read > 0 {
        ledger.write(|| ledger.set_time(LAST_TICK, tracker.now()))?;
    }
    Ok(done)
}

fn fetch_prs(
    tracker: &Tracker,
    ledger: &Ledger,
    settings: &Settings,
    group: PollGroup,
    rows: Vec<PrRow>,
    done: &mut Refreshed,
) -> Result<()> {
    let mut by_account: BTreeMap<(bool, Account), Vec<PrRow>> = BTreeMap::new();
    for row in rows {
        by_account
            .entry((PollGroup::of(&row) == PollGroup::Failing, Account::for_repo(row.pr.repo(), settings)))
            .or_default()
            .push(row);
    }
    let yields_at = (!matches!(group, PollGroup::Both(_))).then(|| Instant::now() + WATCHER_SLICE);
    for ((_, account), rows) in by_account {
        Pass::new(tracker, ledger, settings, account, group.is_forced(), yields_at)?.run(rows, done)?;
    }
    Ok(())
}

/// Every open PR, the merged ones that are still watched, and the closed ones that could yet be reopened.
fn forced(ledger: &Ledger, now: Timestamp) -> Result<Vec<PrRow>> {
    let mut rows = ledger.prs_due_by(now + REOPEN_WINDOW * 30)?;
    rows.retain(|row| row.state != State::Open);
    rows.extend(ledger.open_prs()?);
    Ok(rows)
}
