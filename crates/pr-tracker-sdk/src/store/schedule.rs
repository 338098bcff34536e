//! After a PR has been read: when it is due next, and what its next fingerprint is compared with.

use std::time::Duration;

use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::github::fingerprint::Fingerprint;
use pr_tracker_core::polling::budget::{ApiUsage, Pace};
use pr_tracker_core::polling::plan::{Baseline, Parts};
use pr_tracker_core::polling::queue::BatchSizes;
use pr_tracker_core::polling::schedule::{self, PollRate, REOPEN_WINDOW};
use pr_tracker_core::pr::merge::READ_AFTER_MERGE;
use pr_tracker_core::pr::snapshot::{Snapshot, State};
use pr_tracker_core::settings::Settings;

use super::apply::Applier;
use crate::account::Account;
use crate::error::Result;
use crate::ledger::{Ledger, PrRow, Schedule};

/// What the due times of one tick's PRs depend on.
#[derive(Clone)]
pub(super) struct Cadence {
    began_at: Timestamp,
    jitter: f64,
    pace: Pace,
    sizes: BatchSizes,
    /// How many PRs are hot, and how many not. They are counted only while the account is ahead of its pace.
    polled: (usize, usize),
    due_times: Vec<Timestamp>,
}

/// What scheduling needs to know of a read.
pub(super) struct Fetch {
    pub(super) fingerprint: Fingerprint,
    pub(super) parts: Parts,
    pub(super) was_split: bool,
    pub(super) began_at: Timestamp,
    pub(super) changed_at: Timestamp,
}

impl Cadence {
    pub(super) fn read(ledger: &Ledger, settings: &Settings, account: &Account, now: Timestamp) -> Result<Self> {
        let usage = ledger.usage(account)?;
        let (pace, sizes) = (usage.pace(settings, now), usage.batch_sizes(now));
        let polled = if pace.is_ahead() { ledger.polled_counts(now)? } else { (0, 0) };
        Ok(Self { pace, sizes, polled, due_times: ledger.due_times()?, ..Self::alone(settings, now) })
    }

    pub(super) fn alone(settings: &Settings, now: Timestamp) -> Self {
        Self {
            began_at: now,
            jitter: fastrand::f64() * 2.0 - 1.0,
            pace: ApiUsage::default().pace(settings, now),
            sizes: BatchSizes::default(),
            polled: (0, 0),
            due_times: Vec::new(),
        }
    }

    /// A period counts from the start of the tick, so that slow replies neither stretch it nor part the tick's PRs.
    fn next_due(&self, period: Duration, now: Timestamp) -> Timestamp {
        let due_at = schedule::next_due(self.began_at, period, &self.due_times);
        if due_at > now { due_at } else { schedule::next_due(now, period, &self.due_times) }
    }
}

impl Applier {
    pub(crate) fn pace(&self) -> Pace {
        self.cadence.pace
    }

    pub(crate) fn batch_sizes(&self) -> BatchSizes {
        self.cadence.sizes
    }

    pub(super) fn schedule_after(
        &self,
        ledger: &Ledger,
        row: &PrRow,
        snapshot: &Snapshot,
        fetch: &Fetch,
    ) -> Result<()> {
        let now = self.tracker.now();
        let hot_until = schedule::hot_until(snapshot, fetch.changed_at);
        let hot_until =
            if row.hot_until <= now + schedule::JUST_AFTER { hot_until.max(row.hot_until) } else { hot_until };
        // If a hook has asked for a full read in the meantime, a read of some parts does not stand in for it.
        let mut baseline = row.baseline().or_else(|| (fetch.parts == Parts::ALL).then(Baseline::default));
        if let Some(baseline) = &mut baseline {
            baseline.update(fetch.parts, &fetch.fingerprint, snapshot, now);
            if fetch.was_split {
                baseline.note_timeout(now);
            }
        }
        let refetch = snapshot.wants_refetch(now) || self.followers_want_refetch(ledger, row, snapshot, hot_until)?;
        let encoded = baseline.as_ref().map(Baseline::encode);
        ledger.set_detail(row.id, encoded.as_deref(), refetch, fetch.began_at, fetch.changed_at)?;
        let merged_at = snapshot.merge.as_ref().map(|merge| merge.at);
        self.reschedule(ledger, row, snapshot.pull.state, hot_until, merged_at)?;
        baseline.map_or(Ok(()), |baseline| self.await_mergeability(ledger, row, &baseline))?;
        let judge_at = ledger.pr(row.id)?.and_then(|row| row.judge_at);
        judge_at.map_or(Ok(()), |judge_at| ledger.bring_forward(row.id, judge_at))
    }

    /// Schedules a PR whose fingerprint is all that need be read now. Call it under the write lock.
    pub(crate) fn leave_unread(&self, ledger: &Ledger, row: &PrRow, fresh: &Fingerprint) -> Result<()> {
        let now = self.tracker.now();
        // A hook may have asked for a full read in the meantime.
        let Some(row) = ledger.pr(row.id)? else { return Ok(()) };
        let Some(mut baseline) = row.baseline() else { return Ok(()) };
        if row.read_failure.is_some() {
            self.reconsider(ledger, &row)?;
        }
        let mut hot_until = row.hot_until;
        if fresh.runs != baseline.fingerprint.runs
            && let Some(snapshot) = ledger.snapshot(row.id)?
            && let tally = baseline.tally(&snapshot, fresh)
            && tally.pending != row.checks_pending as usize
        {
            ledger.set_progress(row.id, tally, now)?;
            hot_until = hot_until.max(schedule::hot_until(&snapshot, now));
        }
        if fresh.is_computing != baseline.computing_since.is_some() {
            baseline.computing_since = fresh.is_computing.then_some(now);
            ledger.set_fingerprint(row.id, &baseline.encode())?;
        }
        self.reschedule(ledger, &row, row.state, hot_until, None)?;
        self.await_mergeability(ledger, &row, &baseline)?;
        row.judge_at.filter(|&at| at > now).map_or(Ok(()), |judge_at| ledger.bring_forward(row.id, judge_at))
    }

    /// Asking is what makes GitHub work out whether a PR conflicts, so the answer is there a moment later.
    fn await_mergeability(&self, ledger: &Ledger, row: &PrRow, baseline: &Baseline) -> Result<()> {
        let (now, Cadence { pace, began_at, .. }) = (self.tracker.now(), &self.cadence);
        // A hot PR's next tick comes soon enough to do without a request of its own, if points are short.
        let is_affordable = pace.has_spare() || !pace.is_ahead() && row.hot_until <= now;
        let wait = baseline.computing_since.and_then(|since| schedule::mergeability_retry(began_at.since(since)));
        wait.filter(|_| is_affordable)
            .map_or(Ok(()), |wait| ledger.bring_forward(row.id, self.cadence.next_due(wait, now)))
    }

    pub(crate) fn poll_rate(&self, ledger: &Ledger, row: &PrRow, hot_until: Timestamp) -> Result<PollRate> {
        let now = self.tracker.now();
        let (followers, mut listening) = (ledger.followers(row.id)?, ledger.has_wait(row.id, now)?);
        if followers.is_empty() && !listening {
            return Ok(PollRate::Cold);
        }
        for (session, _) in if now < hot_until { Vec::new() } else { followers } {
            listening |= ledger.session(&session)?.is_some_and(|session| session.liveness().is_open(now));
        }
        Ok(PollRate::of(hot_until, listening, now))
    }

    fn reschedule(
        &self,
        ledger: &Ledger,
        row: &PrRow,
        state: State,
        hot_until: Timestamp,
        merged_at: Option<Timestamp>,
    ) -> Result<()> {
        let (now, cadence) = (self.tracker.now(), &self.cadence);
        if row.read_failure.is_some() {
            self.tracker.write_log(&format!("{} is readable again", row.pr));
        }
        let poll_rate = self.poll_rate(ledger, row, hot_until)?;
        let period = schedule::period(state, poll_rate, &self.settings, cadence.jitter);
        let period = period.max(cadence.pace.shortest_period(poll_rate, cadence.polled, cadence.sizes));
        let terminal_at = (state != State::Open).then(|| row.terminal_at.filter(|_| row.state == state).unwrap_or(now));
        let ended_for = now.since(merged_at.or(terminal_at).unwrap_or(now));
        let is_read = match state {
            State::Open => true,
            State::Closed => ended_for < REOPEN_WINDOW,
            State::Merged => ended_for < READ_AFTER_MERGE && !ledger.followers(row.id)?.is_empty(),
        };
        let due_at = is_read.then(|| cadence.next_due(period, now));
        log::debug!("{} is {poll_rate:?}, and due {}", row.pr, due_at.map_or("never".to_owned(), Timestamp::iso));
        ledger.set_schedule(row.id, &Schedule { read_at: now, hot_until, due_at, terminal_at })
    }

    /// The fingerprint misses a re-run that ends as before, and a push that never shows.
    fn followers_want_refetch(
        &self,
        ledger: &Ledger,
        row: &PrRow,
        snapshot: &Snapshot,
        hot_until: Timestamp,
    ) -> Result<bool> {
        let now = self.tracker.now();
        Ok(ledger.links(row.id)?.iter().any(|link| {
            link.follower.awaits_rerun() && !snapshot.checks.is_running() && now < hot_until
                || link.follower.holds_events_back(snapshot)
        }))
    }
}
