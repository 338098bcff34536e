//! Every read of a PR ends here, whoever made it. Snapshot, fingerprint and events are committed together.

use std::time::Duration;

use pr_tracker_core::base::text::Text;
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::delivery::concern::open_feedback;
use pr_tracker_core::diff::{Context, diff};
use pr_tracker_core::event::{EventKind, StoredEvent};
use pr_tracker_core::polling::budget::{Priority, extra_fetch};
use pr_tracker_core::polling::read_failure::{FailureCause, ReadFailure};
use pr_tracker_core::polling::schedule::{self, PollRate, REOPEN_WINDOW};
use pr_tracker_core::pr::authorship::attribute;
use pr_tracker_core::pr::comment::Recipient;
use pr_tracker_core::pr::snapshot::{Snapshot, State, TimelineEvent};
use pr_tracker_core::settings::Settings;

use crate::Tracker;
use crate::error::Result;
use crate::github::{Account, Failure, FetchedWithFingerprint};
use crate::ledger::{Ledger, PrId, PrRow, Schedule};

/// Logs fetched with one read. More would not fit in a message.
const MAX_LOGS: usize = 4;
/// For this long, a thread whose feedback is still queued is watched for being resolved.
const FRESH_FEEDBACK: Duration = Duration::from_mins(10);

/// Log excerpts by job.
pub(crate) type Logs = Vec<(u64, Vec<Text>)>;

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

    /// What is known of a PR once `detail` is added, without storing it.
    pub(crate) fn preview(&self, earlier: Option<&Snapshot>, detail: &FetchedWithFingerprint) -> Snapshot {
        Snapshot::advance(earlier, detail.fetched.clone(), &self.settings, self.tracker.now())
    }

    /// The failed jobs whose logs are wanted and not yet stored.
    pub(crate) fn missing_logs(
        &self,
        stored: Option<(&Ledger, PrId)>,
        earlier: Option<&Snapshot>,
        detail: &FetchedWithFingerprint,
    ) -> Result<Vec<u64>> {
        let mut jobs = Vec::new();
        for job in detail.fetched.failed_jobs(earlier, self.tracker.now()) {
            if jobs.len() < MAX_LOGS
                && stored.map(|(ledger, id)| ledger.job_log(id, job)).transpose()?.flatten().is_none()
            {
                jobs.push(job);
            }
        }
        Ok(jobs)
    }

    /// Applies a full read, unless a newer one got there first. Call it under the write lock. Returns the events queued.
    pub(crate) fn apply(&self, ledger: &Ledger, id: PrId, detail: FetchedWithFingerprint, logs: &Logs) -> Result<u32> {
        let now = self.tracker.now();
        let Some(row) = self.row_under_current_name(ledger, id, &detail)? else { return Ok(0) };
        let earlier = ledger.snapshot(row.id)?;
        // A time in the future means that the clock was set back, not that the read is newer.
        if let Some(newer) =
            earlier.as_ref().filter(|_| row.detail_at.is_some_and(|at| at > detail.began_at && at <= now))
        {
            return self.tell_followers(ledger, &row, newer.clone(), true);
        }
        let snapshot = Snapshot::advance(earlier.as_ref(), detail.fetched, &self.settings, now);
        let outline = |s: &Snapshot| (s.pull.updated_at, s.pull.head_sha.clone(), s.checks.tally());
        let changed_at = match earlier.as_ref().zip(row.changed_at) {
            Some((earlier, changed_at)) if outline(earlier) == outline(&snapshot) => changed_at,
            Some(_) => now,
            None => schedule::last_activity(&snapshot, now),
        };

        ledger.store_snapshot(row.id, &snapshot)?;
        for (job, lines) in logs {
            ledger.store_job_log(row.id, *job, lines)?;
        }
        let mut events = self.tell_followers(ledger, &row, snapshot.clone(), true)?;
        if snapshot.pull.state == State::Merged && row.state != State::Merged {
            events += self.tell_children(ledger, &snapshot)?;
        }
        for parent in if earlier.is_none() {
            ledger.prs_from_branch(snapshot.pr.repo(), &snapshot.pull.base_ref)?
        } else {
            Vec::new()
        } {
            let merged_meanwhile = parent.state == State::Merged && parent.terminal_at >= Some(row.created_at);
            if let Some(parent) = ledger.snapshot(parent.id)?.filter(|_| merged_meanwhile) {
                events += self.tell_children(ledger, &parent)?;
            }
        }
        // GitHub retargets a child as its parent merges, and the child may be read first.
        if let Some((former, _)) = snapshot.former_base.as_ref().filter(|(_, changed_at)| *changed_at == now) {
            ledger
                .prs_from_branch(snapshot.pr.repo(), former)?
                .iter()
                .try_for_each(|parent| ledger.bring_forward(parent.id, now))?;
        }

        let hot_until = schedule::hot_until(&snapshot, changed_at);
        let hot_until =
            if row.hot_until <= now + schedule::JUST_AFTER { hot_until.max(row.hot_until) } else { hot_until };
        let fingerprint = snapshot.unavailable.is_empty().then_some(&detail.fingerprint);
        let refetch = snapshot.wants_refetch() || self.followers_want_refetch(ledger, &row, &snapshot, hot_until)?;
        ledger.set_detail(row.id, fingerprint.map(String::as_str), refetch, detail.began_at, changed_at)?;
        self.reschedule(ledger, &row, snapshot.pull.state, hot_until)?;
        Ok(events)
    }

    /// Runs the rules again on what is stored, because something on this machine has changed their result.
    pub(crate) fn reconsider(&self, ledger: &Ledger, row: &PrRow) -> Result<u32> {
        ledger.snapshot(row.id)?.map_or(Ok(0), |snapshot| self.tell_followers(ledger, row, snapshot, false))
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
                let poll_rate = self.reschedule(ledger, &row, row.state, row.hot_until)?;
                let age = |time: Option<Timestamp>| self.tracker.now().since(time.unwrap_or_default());
                let extra = extra_fetch(row.refetch, poll_rate, age(row.changed_at), age(row.detail_at));
                sweeps.extend(extra.filter(|_| row.state == State::Open).map(|priority| (row, priority)));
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
        let (followers, mut listening) = (ledger.followers(row.id)?, false);
        if followers.is_empty() {
            return Ok(PollRate::Cold);
        }
        for (session, _) in if now < hot_until { Vec::new() } else { followers } {
            listening |= ledger.session(&session)?.is_some_and(|session| session.liveness().is_listening(now));
        }
        Ok(PollRate::of(hot_until, listening, now))
    }

    fn reschedule(&self, ledger: &Ledger, row: &PrRow, state: State, hot_until: Timestamp) -> Result<PollRate> {
        let now = self.tracker.now();
        if row.read_failure.is_some() {
            self.tracker.write_log(&format!("{} is readable again", row.pr));
        }
        let poll_rate = self.poll_rate(ledger, row, hot_until)?;
        let period = schedule::period(state, poll_rate, &self.settings, self.jitter, self.budget_is_low);
        let from = if now.since(self.began_at) < period / 2 { self.began_at } else { now };
        let terminal_at = (state != State::Open).then(|| row.terminal_at.filter(|_| row.state == state).unwrap_or(now));
        let is_read = state == State::Open
            || state == State::Closed && terminal_at.is_some_and(|at| now.since(at) < REOPEN_WINDOW);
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

    /// A follower's first read must be a fresh one, so it is left out unless `is_fresh`.
    fn tell_followers(&self, ledger: &Ledger, row: &PrRow, mut snapshot: Snapshot, is_fresh: bool) -> Result<u32> {
        let now = self.tracker.now();
        let links = ledger.links(row.id)?;
        let followers: Vec<String> = links.iter().map(|link| link.session.clone()).collect();
        let (ids, mut seen_posts): (Vec<i64>, Vec<_>) = ledger.seen_posts()?.into_iter().unzip();
        attribute(&mut snapshot, &mut seen_posts, &followers);
        let matched: Vec<i64> =
            ids.into_iter().zip(&seen_posts).filter(|(_, s)| !s.matched.is_empty()).map(|(id, _)| id).collect();
        if !matched.is_empty() {
            matched.into_iter().try_for_each(|id| ledger.delete_seen_post(id))?;
            ledger.store_snapshot(row.id, &snapshot)?;
        }
        let (session, comments) = (followers.first().map(String::as_str), &snapshot.comments);
        let recipient = Recipient { session, followers: &followers, comments, settings: &self.settings };
        ledger.set_open_feedback(row.id, open_feedback(&recipient))?;

        let mut count = 0;
        for link in links.into_iter().filter(|link| is_fresh || !link.follower.is_new()) {
            let (session, mut follower) = (&link.session, link.follower.clone());
            let (ids, queued): (Vec<i64>, Vec<StoredEvent>) =
                ledger.queued_about(row.id, session)?.into_iter().map(|q| (q.id, q.event)).unzip();
            let context =
                Context { session, followers: &followers, settings: &self.settings, last_read_at: row.read_at };
            let changes = diff(&snapshot, &mut follower, &queued, &context);
            for position in changes.withdrawn {
                ledger.withdraw(ids[position], "it was no longer true", now)?;
                ledger.tidy_marker(session);
            }
            for (event, why) in &changes.suppressed {
                ledger.suppress(row.id, session, event, why, now)?;
            }
            ledger.enqueue(row.id, session, &changes.raised, now)?;
            if follower != link.follower {
                ledger.save_follower(row.id, session, &follower)?;
            }
            count += changes.raised.len() as u32;
        }
        Ok(count)
    }

    fn tell_children(&self, ledger: &Ledger, parent: &Snapshot) -> Result<u32> {
        let mut events = 0;
        for row in ledger.open_prs()?.iter().filter(|row| row.pr.repo() == parent.pr.repo()) {
            let child = ledger.snapshot(row.id)?.filter(|child| child.is_child_of(parent, self.tracker.now()));
            let id = parent.pr.number().to_string();
            if let Some(mut child) =
                child.filter(|child| child.parent_merged.as_ref().is_none_or(|known| known.id != id))
            {
                let head_sha = child.pull.head_sha.clone();
                child.parent_merged = Some(TimelineEvent { id, about: Text::default(), head_sha });
                ledger.store_snapshot(row.id, &child)?;
                events += self.tell_followers(ledger, row, child, false)?;
            }
        }
        Ok(events)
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
