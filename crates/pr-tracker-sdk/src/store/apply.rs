//! Every read of a PR ends here, whoever made it. Snapshot, fingerprint and events are committed together.

use std::collections::BTreeMap;
use std::time::Duration;

use pr_tracker_core::base::text::Text;
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::event::EventKind;
use pr_tracker_core::polling::budget::{Priority, extra_fetch};
use pr_tracker_core::polling::read_failure::{FailureCause, ReadFailure};
use pr_tracker_core::polling::schedule::{self, PollRate, REOPEN_WINDOW};
use pr_tracker_core::pr::log_excerpt::Output;
use pr_tracker_core::pr::merge::READ_AFTER_MERGE;
use pr_tracker_core::pr::snapshot::{Snapshot, State};
use pr_tracker_core::settings::Settings;

use super::judge::judge;
use super::relatives::{end_deferrals, share, take_turns, tell_children};
use super::tell::tell_followers;
use crate::Tracker;
use crate::error::Result;
use crate::github::{Account, Failure, FetchedWithFingerprint};
use crate::ledger::{Ledger, PrId, PrRow, Schedule};

/// For this long, a thread whose feedback is still queued is watched for being resolved.
const FRESH_FEEDBACK: Duration = Duration::from_mins(10);

/// A PR to judge.
pub(crate) struct Read {
    pub(crate) id: PrId,
    /// Its full read, or `None` to judge what is stored, because a log has come or a deadline has passed.
    pub(crate) detail: Option<FetchedWithFingerprint>,
}

/// A read whose snapshot is stored, and whose events are still to be raised.
struct Stored {
    /// As it was before the read.
    row: PrRow,
    /// It was fetched just now, so a new follower may take it as its first read.
    is_fresh: bool,
    /// It has merged, closed or been force-pushed.
    concerns_children: bool,
    /// It had no snapshot before.
    is_first: bool,
    /// `None` if the stored snapshot is not this read's.
    fetch: Option<Fetch>,
}

struct Fetch {
    fingerprint: String,
    began_at: Timestamp,
    changed_at: Timestamp,
}

/// Writes reads to the ledger. The PRs that one of these handles come due together.
#[derive(Clone)]
pub(crate) struct Applier {
    pub(crate) tracker: Tracker,
    settings: Settings,
    began_at: Timestamp,
    jitter: f64,
    budget_is_low: bool,
    due_times: Vec<Timestamp>,
}

impl Applier {
    pub(crate) fn new(tracker: &Tracker, ledger: &Ledger, settings: &Settings, account: &Account) -> Result<Self> {
        let budget_is_low = ledger.usage(account)?.budget_is_low(settings, tracker.now());
        Ok(Self { budget_is_low, due_times: ledger.due_times()?, ..Self::offline(tracker, settings) })
    }

    /// One that schedules nothing.
    pub(crate) fn offline(tracker: &Tracker, settings: &Settings) -> Self {
        let jitter = fastrand::f64() * 2.0 - 1.0;
        Self {
            tracker: tracker.clone(),
            settings: settings.clone(),
            began_at: tracker.now(),
            jitter,
            budget_is_low: false,
            due_times: Vec::new(),
        }
    }

    /// Judges `reads` together, with `logs`. Call it under the write lock. Returns the events queued.
    pub(crate) fn apply(&self, ledger: &Ledger, reads: Vec<Read>, logs: &[(u64, Output)]) -> Result<u32> {
        let now = self.tracker.now();
        let stored = reads.into_iter().filter_map(|read| self.store(ledger, read, logs).transpose());
        let stored: Vec<Stored> = stored.collect::<Result<_>>()?;

        let (mut others, mut repos) = (Vec::new(), Vec::new());
        for read in &stored {
            others.extend(self.tell_stack(ledger, read)?);
            if read.concerns_children {
                end_deferrals(ledger, read.row.id, now)?;
            }
            repos.extend(Some(read.row.pr.repo()).filter(|repo| !repos.contains(repo)));
        }
        for repo in repos {
            others.extend(share(ledger, repo, &self.settings, now)?);
            others.extend(take_turns(ledger, repo, now)?);
        }

        let mut to_tell: BTreeMap<PrId, Option<&Stored>> = others.into_iter().map(|id| (id, None)).collect();
        for read in &stored {
            // One PR can be both fetched and judged again in one batch.
            let known = to_tell.entry(read.row.id).or_default();
            *known = known.filter(|known| known.is_fresh).or(Some(read));
        }
        let mut events = 0;
        for (id, read) in to_tell {
            let row = read.map_or_else(|| ledger.pr(id), |read| Ok(Some(read.row.clone())))?;
            let Some((row, snapshot)) = row.zip(ledger.snapshot(id)?) else { continue };
            events += tell_followers(
                ledger,
                &row,
                snapshot.clone(),
                read.is_some_and(|read| read.is_fresh),
                &self.settings,
                now,
            )?;
            if let Some(fetch) = read.and_then(|read| read.fetch.as_ref()) {
                self.schedule_after(ledger, &row, &snapshot, fetch)?;
            }
        }
        Ok(events)
    }

    /// Judges one read and stores its snapshot, unless a newer read got there first.
    fn store(&self, ledger: &Ledger, read: Read, logs: &[(u64, Output)]) -> Result<Option<Stored>> {
        let now = self.tracker.now();
        let row = match &read.detail {
            Some(detail) => self.row_under_current_name(ledger, read.id, detail)?,
            None => ledger.pr(read.id)?,
        };
        let Some(row) = row else { return Ok(None) };
        let (earlier, is_fresh) = (ledger.snapshot(row.id)?, read.detail.is_some());
        // A time in the future means that the clock was set back, not that the stored read is newer.
        let is_newest = |detail: &FetchedWithFingerprint| {
            earlier.is_none() || !row.detail_at.is_some_and(|at| at > detail.began_at && at <= now)
        };
        let (mut snapshot, fetched) = match (read.detail.filter(is_newest), &earlier) {
            (Some(FetchedWithFingerprint { fetched, fingerprint, began_at }), _) => {
                (Snapshot::updated(earlier.as_ref(), fetched, &self.settings, now), Some((fingerprint, began_at)))
            }
            (None, Some(stored)) => (stored.clone(), None),
            (None, None) => return Ok(None),
        };
        for link in ledger.links(row.id)? {
            let seen_by_hook = link.follower.forced_push(&snapshot);
            snapshot.force_push = snapshot.force_push.take().into_iter().chain(seen_by_hook).max_by_key(|push| push.at);
        }
        judge(ledger, &mut snapshot, logs, &self.settings, now)?;
        if is_fresh || Some(&snapshot) != earlier.as_ref() {
            ledger.store_snapshot(row.id, &snapshot)?;
        }

        let outline = |s: &Snapshot| {
            (
                s.pull.updated_at,
                s.pull.head_sha.clone(),
                s.checks.tally(),
                s.merge.as_ref().map(|merge| merge.checks.tally()),
            )
        };
        let changed_at = match earlier.as_ref().zip(row.changed_at) {
            Some((earlier, changed_at)) if outline(earlier) == outline(&snapshot) => changed_at,
            Some(_) => now,
            None => schedule::last_activity(&snapshot, now),
        };
        // GitHub retargets a child as its parent merges, and the child may be read first.
        if let Some((former, _)) = snapshot.former_base.as_ref().filter(|(_, changed_at)| *changed_at == now) {
            let parents = ledger.prs_from_branch(snapshot.pr.repo(), former)?;
            parents.iter().try_for_each(|parent| ledger.bring_forward(parent.id, now))?;
        }
        Ok(Some(Stored {
            is_fresh,
            concerns_children: snapshot.concerns_children(earlier.as_ref())
                && (earlier.is_some() || row.state == State::Open),
            is_first: earlier.is_none(),
            fetch: fetched.map(|(fingerprint, began_at)| Fetch { fingerprint, began_at, changed_at }),
            row,
        }))
    }

    /// Passes a parent's change on to its children. Returns those that it concerns.
    fn tell_stack(&self, ledger: &Ledger, read: &Stored) -> Result<Vec<PrId>> {
        let mut parents = Vec::from_iter(read.concerns_children.then_some(read.row.id));
        // A parent may have merged between this PR's recording and its first read.
        if read.is_first
            && let Some(base) = ledger.pr(read.row.id)?.and_then(|row| row.base_ref)
        {
            let merged_meanwhile =
                |parent: &PrRow| parent.state == State::Merged && parent.terminal_at >= Some(read.row.created_at);
            parents.extend(
                ledger
                    .prs_from_branch(read.row.pr.repo(), &base)?
                    .into_iter()
                    .filter(merged_meanwhile)
                    .map(|row| row.id),
            );
        }
        let mut children = Vec::new();
        for parent in parents.into_iter().filter_map(|id| ledger.snapshot(id).transpose()) {
            children.extend(tell_children(ledger, &parent?, self.tracker.now())?);
        }
        Ok(children)
    }

    fn schedule_after(&self, ledger: &Ledger, row: &PrRow, snapshot: &Snapshot, fetch: &Fetch) -> Result<()> {
        let now = self.tracker.now();
        let hot_until = schedule::hot_until(snapshot, fetch.changed_at);
        let hot_until =
            if row.hot_until <= now + schedule::JUST_AFTER { hot_until.max(row.hot_until) } else { hot_until };
        let fingerprint = snapshot.unavailable.is_empty().then_some(fetch.fingerprint.as_str());
        let refetch = snapshot.wants_refetch(now) || self.followers_want_refetch(ledger, row, snapshot, hot_until)?;
        ledger.set_detail(row.id, fingerprint, refetch, fetch.began_at, fetch.changed_at)?;
        let merged_at = snapshot.merge.as_ref().map(|merge| merge.at);
        self.reschedule(ledger, row, snapshot.pull.state, hot_until, merged_at)?;
        ledger
            .pr(row.id)?
            .and_then(|row| row.judge_at)
            .map_or(Ok(()), |judge_at| ledger.bring_forward(row.id, judge_at))
    }

    /// Runs the rules again on what is stored, because something on this machine has changed their result.
    pub(crate) fn reconsider(&self, ledger: &Ledger, row: &PrRow) -> Result<u32> {
        let tell = |snapshot| tell_followers(ledger, row, snapshot, false, &self.settings, self.tracker.now());
        ledger.snapshot(row.id)?.map_or(Ok(0), tell)
    }

    /// Notes that these PRs' fingerprints have not changed. Returns those to read in full all the same.
    pub(crate) fn unchanged(&self, ledger: &Ledger, rows: &[PrRow]) -> Result<Vec<(PrRow, Priority)>> {
        ledger.write(|| {
            let mut sweeps = Vec::new();
            for id in rows.iter().map(|row| row.id) {
                // A hook may have asked for a full read in the meantime.
                let Some(row) = ledger.pr(id)?.filter(|row| row.fingerprint.is_some()) else { continue };
                if row.read_failure.is_some() {
                    self.reconsider(ledger, &row)?;
                }
                let poll_rate = self.reschedule(ledger, &row, row.state, row.hot_until, None)?;
                if let Some(judge_at) = row.judge_at.filter(|&at| at > self.tracker.now()) {
                    ledger.bring_forward(row.id, judge_at)?;
                }
                let age = |time: Option<Timestamp>| self.tracker.now().since(time.unwrap_or_default());
                let extra = extra_fetch(row.refetch, poll_rate, age(row.changed_at), age(row.detail_at));
                sweeps
                    .extend(extra.filter(|_| row.state == State::Open || row.refetch).map(|priority| (row, priority)));
            }
            Ok(sweeps)
        })
    }

    /// Notes a read that gave nothing. Call it under the write lock.
    pub(crate) fn failed(&self, ledger: &Ledger, id: PrId, failure: &Failure) -> Result<()> {
        let now = self.tracker.now();
        let Some(row) = ledger.pr(id)? else { return Ok(()) };
        let (cause, message) = match failure {
            Failure::Local(error) => return Err(error.clone()),
            Failure::Denied(denial) => return ledger.postpone(id, denial.until()),
            Failure::Missing if row.read_at.is_none() => {
                self.tracker.write_log(&format!("forgot {}, which GitHub has never heard of", row.pr));
                ledger.followers(id)?.iter().for_each(|(session, _)| self.tracker.state().signal(session));
                return ledger.delete_pr(id);
            }
            Failure::Missing => (FailureCause::Hidden, Text::line(&format!("{} no longer exists", row.pr), 400)),
            Failure::Failed { cause, message, .. } => (*cause, message.clone()),
        };
        if row.due_at.is_none() {
            return Ok(());
        }
        if row.read_failure.as_ref().is_none_or(|earlier| earlier.cause != cause) {
            self.tracker.write_log(&format!("{} started failing: {message}", row.pr));
        }
        let mut read_failure = ReadFailure::after(row.read_failure.as_ref(), cause, message, now);
        if let Some(event) = read_failure.event(row.pr.number()).filter(|_| row.state == State::Open) {
            for (session, _) in ledger.followers(id)? {
                ledger.enqueue(id, &session, std::slice::from_ref(&event), now)?;
            }
        }
        let is_over = read_failure.ends_watch()
            || row.state != State::Open && row.terminal_at.is_some_and(|at| now.since(at) > REOPEN_WINDOW);
        let wait =
            read_failure.backoff().min(pr_tracker_core::base::time::seconds(self.settings.refresh.interval_seconds));
        ledger.set_read_failure(id, &read_failure, (!is_over).then_some(now + wait))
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
    ) -> Result<PollRate> {
        let now = self.tracker.now();
        if row.read_failure.is_some() {
            self.tracker.write_log(&format!("{} is readable again", row.pr));
        }
        let poll_rate = self.poll_rate(ledger, row, hot_until)?;
        let period = schedule::period(state, poll_rate, &self.settings, self.jitter, self.budget_is_low);
        let from = if now.since(self.began_at) < period / 2 { self.began_at } else { now };
        let terminal_at = (state != State::Open).then(|| row.terminal_at.filter(|_| row.state == state).unwrap_or(now));
        let ended_for = now.since(merged_at.or(terminal_at).unwrap_or(now));
        let is_read = match state {
            State::Open => true,
            State::Closed => ended_for < REOPEN_WINDOW,
            State::Merged => ended_for < READ_AFTER_MERGE && !ledger.followers(row.id)?.is_empty(),
        };
        let due_at = is_read.then(|| schedule::next_due(from, period, &self.due_times));
        log::debug!("{} is {poll_rate:?}, and due {}", row.pr, due_at.map_or("never".to_owned(), Timestamp::iso));
        ledger.set_schedule(row.id, &Schedule { read_at: now, hot_until, due_at, terminal_at })?;
        Ok(poll_rate)
    }

    /// The PR's row, merged with the one that its new name already has.
    fn row_under_current_name(
        &self,
        ledger: &Ledger,
        id: PrId,
        detail: &FetchedWithFingerprint,
    ) -> Result<Option<PrRow>> {
        let Some(row) = ledger.pr(id)? else { return Ok(None) };
        let Some(twin) = ledger.find_pr(&detail.fetched.fresh.pr)?.filter(|twin| twin.id != id) else {
            return Ok(Some(row));
        };
        let (kept, merged) = if twin.id < row.id { (twin, row) } else { (row, twin) };
        ledger.merge_prs(merged.id, kept.id)?;
        Ok(Some(kept))
    }

    /// The fingerprint misses a resolved thread, a re-run that ends as before, and a push that never shows.
    fn followers_want_refetch(
        &self,
        ledger: &Ledger,
        row: &PrRow,
        snapshot: &Snapshot,
        hot_until: Timestamp,
    ) -> Result<bool> {
        let now = self.tracker.now();
        let has_threads = snapshot.comments.iter().any(|comment| comment.thread.is_some());
        for link in ledger.links(row.id)? {
            let queued = if has_threads { ledger.queued_about(row.id, &link.session)? } else { Vec::new() };
            if link.follower.awaits_rerun() && !snapshot.checks.is_running() && now < hot_until
                || link.follower.holds_events_back(snapshot)
                || queued
                    .iter()
                    .any(|q| q.event.kind == EventKind::Feedback && now.since(q.created_at) < FRESH_FEEDBACK)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
