//! Waiting until a PR is green, ready or merged, without following it.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::polling::schedule::PUSH_DELAY;
use pr_tracker_core::pr::PUSH_LAG;
use pr_tracker_core::pr::snapshot::Snapshot;
use pr_tracker_core::reference::PrRef;
use pr_tracker_core::until::{Standing, Until, WaitUntilOutcome, Waited};

use crate::Tracker;
use crate::error::{Error, ErrorKind, Result};
use crate::ledger::Ledger;
use crate::os::git::Checkout;
use crate::os::poll::{FilePoller, Poll};
use crate::polling::watcher::fallback::poll_as_fallback;
use crate::report::show::fetch_now;
use crate::resolve::{folder, parse_reference, resolve_pr};
use crate::store::create_ledger;
use crate::store::situation::situation_of;

/// How often the ledger file is looked at. This is one `stat`.
const POLL: Duration = Duration::from_millis(100);
/// How long the PR goes on being polled for a wait that was killed.
const LEASE: Duration = Duration::from_mins(2);
/// How long a wait that has ended lets its reader finish. A request that hangs is left to end by itself.
const READER_GRACE: Duration = Duration::from_millis(400);
/// How long a wait with no time at all still waits for the second read that green takes.
const CONFIRMATION: Duration = Duration::from_secs(10);

/// What to wait for, and how long.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct WaitUntilOptions {
    /// What to wait for; by default green.
    pub until: Until,
    /// For how long; by default without end. With zero, it looks once.
    pub timeout: Option<Duration>,
    /// The checkout that a number or branch is looked up in; by default the process's folder.
    pub cwd: Option<PathBuf>,
}

impl Tracker {
    /// Blocks until a PR is green, ready or merged, or fails, conflicts or closes. An empty reference is the current
    /// branch's. It reads the PR now, then leaves the polling to the watcher, or does that itself while none runs.
    ///
    /// # Errors
    ///
    /// If the PR does not exist or the login fails. It waits through an outage or a rate limit.
    pub fn wait_until(
        &self,
        reference: &str,
        options: &WaitUntilOptions,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Waited> {
        self.wait_until_showing(reference, options, cancelled, &mut |_, _| {})
    }

    /// [`Tracker::wait_until`], which gives `show` the PR and how it stands several times a second.
    #[doc(hidden)]
    pub fn wait_until_showing(
        &self,
        reference: &str,
        options: &WaitUntilOptions,
        cancelled: &dyn Fn() -> bool,
        show: &mut dyn FnMut(&PrRef, &str),
    ) -> Result<Waited> {
        let mut wait = PrWaiting::begin(self, reference, options, true)?;
        while let Some(poll) = wait.poller.next(|| self.now(), cancelled) {
            if let Some(waited) = wait.handle(poll)? {
                return Ok(waited);
            }
            show(&wait.pr, &wait.standing.detail);
        }
        Ok(wait.result(WaitUntilOutcome::Cancelled))
    }

    /// The start of [`Tracker::wait_until`]. Refreshing after the first read is left to the caller.
    #[doc(hidden)]
    pub fn begin_wait_until(&self, reference: &str, options: &WaitUntilOptions) -> Result<PrWaiting> {
        PrWaiting::begin(self, reference, options, false)
    }

    /// Does the watcher's rounds while none runs, for the waits that leave refreshing to their caller.
    #[doc(hidden)]
    pub fn refresh_for_waits(&self, cancelled: &dyn Fn() -> bool) {
        poll_as_fallback(self, &|_| Ok(true), cancelled);
    }
}

/// A wait for a PR that has begun. A caller with an event loop drives it. Dropping it ends it, which may block.
#[must_use]
pub struct PrWaiting {
    tracker: Tracker,
    options: WaitUntilOptions,
    pr: PrRef,
    began_at: Timestamp,
    reader: Reader,
    poller: FilePoller,
    standing: Standing,
    /// Since when every check has passed on a head that only one read has seen.
    unconfirmed_since: Option<Timestamp>,
    /// Asked once, when the PR's branch is known.
    checkout: Option<Checkout>,
    pushed_over: Vec<(String, Timestamp)>,
}

impl PrWaiting {
    fn begin(tracker: &Tracker, reference: &str, options: &WaitUntilOptions, refreshes: bool) -> Result<Self> {
        let (began_at, ledger, cwd) = (tracker.now(), create_ledger(tracker)?, folder(&options.cwd));
        let reference = parse_reference(Some(&ledger), reference)?;
        let pr = resolve_pr(tracker, Some(&ledger), &tracker.settings(), &reference, cwd)?;
        Ok(Self {
            tracker: tracker.clone(),
            options: options.clone(),
            reader: Reader::start(tracker, &pr, refreshes),
            pr,
            began_at,
            poller: FilePoller::new([tracker.ledger_path()], POLL),
            standing: Standing::unread(),
            unconfirmed_since: None,
            checkout: std::path::absolute(cwd).ok().and_then(|dir| Checkout::around(&dir)),
            pushed_over: Vec::new(),
        })
    }

    /// Whether [`PrWaiting::step`] has anything to do. This is one `stat`, and never blocks.
    pub fn is_due(&mut self) -> bool {
        let poll = self.poller.poll(self.tracker.now());
        !self.reader.has_read || poll.has_changed || poll.is_due || self.is_time_up(poll.now)
    }

    /// Looks at the PR in the ledger, which may block, and gives the result once the wait has ended.
    pub fn step(&mut self) -> Result<Option<Waited>> {
        let poll = self.poller.poll(self.tracker.now());
        self.handle(poll)
    }

    fn handle(&mut self, poll: Poll) -> Result<Option<Waited>> {
        let now = poll.now;
        if self.reader.has_just_read()? || self.reader.has_read && (poll.has_changed || poll.is_due) {
            match create_ledger(&self.tracker).and_then(|ledger| self.look(&ledger)) {
                Ok(found) => self.standing = found,
                Err(error) if error.may_pass() => {}
                Err(error) => return Err(error),
            }
            self.poller.handled(poll, now + LEASE / 8);
        }
        let outcome = self.standing.outcome.or(self.is_time_up(now).then_some(WaitUntilOutcome::TimedOut));
        Ok(outcome.map(|outcome| self.result(outcome)))
    }

    fn is_time_up(&self, now: Timestamp) -> bool {
        match self.options.timeout {
            Some(Duration::ZERO) => {
                self.reader.has_read && self.unconfirmed_since.is_none_or(|since| now.since(since) >= CONFIRMATION)
            }
            timeout => timeout.is_some_and(|timeout| now.since(self.began_at) >= timeout),
        }
    }

    fn result(&self, outcome: WaitUntilOutcome) -> Waited {
        self.standing.clone().into_result(self.pr.clone(), outcome)
    }

    /// When a push from the checkout replaced the head that GitHub still shows, as it can in `git push && … wait`.
    fn unshown_push(&mut self, snapshot: &Snapshot, now: Timestamp) -> Option<Timestamp> {
        if let Some(checkout) = self.checkout.take() {
            self.pushed_over = checkout.pushed_over(snapshot.pull.head_ref.as_str(), now - PUSH_LAG);
        }
        let (_, at) = self.pushed_over.iter().find(|(old, _)| *old == snapshot.pull.head_sha)?;
        Some(*at).filter(|&at| now.since(at) < PUSH_LAG)
    }

    fn look(&mut self, ledger: &Ledger) -> Result<Standing> {
        let (tracker, token, now) = (&self.tracker.clone(), self.reader.token, self.tracker.now());
        let found = ledger.read(|| {
            let Some((id, lapses_at)) = ledger.wait(token)? else { return Ok(None) };
            let (snapshot, links) = (ledger.snapshot(id)?, ledger.links(id)?);
            Ok(ledger.pr(id)?.map(|row| (row, lapses_at, snapshot, links)))
        })?;
        let Some((row, lapses_at, snapshot, links)) = found else {
            // The PR was untracked, or the machine slept through the lease.
            self.reader = Reader::start(tracker, &self.pr, self.reader.refreshes);
            return Ok(Standing::unread());
        };
        self.pr = row.pr.clone();
        if lapses_at.since(now) < LEASE / 2 {
            ledger.write(|| ledger.extend_wait(token, now + LEASE))?;
        }

        let mut standing = Standing::unread();
        if let Some(snapshot) = snapshot.filter(|_| row.read_at.is_some_and(|at| Some(at) != self.reader.stale_read)) {
            let pushed_at = self.unshown_push(&snapshot, now);
            let is_outdated =
                pushed_at.is_some() || links.iter().any(|link| link.follower.holds_events_back(&snapshot));
            standing = Standing::of(
                self.options.until,
                &snapshot,
                &situation_of(ledger, &row, &tracker.settings())?,
                is_outdated,
            );
            // Green takes a second read of the head, which need not wait for a whole period. Nor need a push.
            let read_at = row.read_at.unwrap_or(now);
            let again_at = read_at + pushed_at.map_or(PUSH_DELAY, |at| read_at.since(at).max(PUSH_DELAY));
            let is_unconfirmed = snapshot.all_passing() && !snapshot.head_confirmed;
            self.unconfirmed_since = is_unconfirmed.then(|| self.unconfirmed_since.unwrap_or(now));
            if (pushed_at.is_some() || is_unconfirmed) && again_at > now && row.due_at > Some(again_at) {
                ledger.write(|| ledger.bring_forward(row.id, again_at))?;
            }
        }
        match row.read_failure.filter(|_| standing.outcome.is_none()) {
            Some(failure) if row.due_at.is_none() => Err(Error::new(ErrorKind::NotFound, failure.message.as_str())),
            Some(failure) if failure.needs_person() && failure.cause.is_about_login() => {
                let fix = failure.cause.fix(row.pr.repo().host());
                Err(Error::new(ErrorKind::LoggedOut, format!("{}; {fix}", failure.message)))
            }
            Some(failure) => {
                standing.detail = format!("{}; still trying", failure.message);
                Ok(standing)
            }
            None => Ok(standing),
        }
    }
}

/// A thread that makes the requests, so that one which hangs delays neither the time-out nor a cancellation.
/// It reads the PR once, and then, if it `refreshes`, polls while no watcher does. Dropping it ends the wait in the
/// ledger.
struct Reader {
    tracker: Tracker,
    refreshes: bool,
    token: i64,
    should_stop: Arc<AtomicBool>,
    /// Gives the result of the first read, and closes when the thread ends.
    first_read: Receiver<Result<Option<Timestamp>>>,
    has_read: bool,
    /// If the first read failed, the time of the stored one. That may be from before a push, so it decides nothing.
    stale_read: Option<Timestamp>,
}

impl Reader {
    fn start(tracker: &Tracker, pr: &PrRef, refreshes: bool) -> Self {
        let (token, should_stop, (sender, first_read)) =
            (fastrand::i64(..), Arc::<AtomicBool>::default(), mpsc::channel());
        let (on_thread, pr, flag) = (tracker.clone(), pr.clone(), Arc::clone(&should_stop));
        thread::spawn(move || {
            let is_stopped = || flag.load(Ordering::SeqCst);
            let read = read_first(&on_thread, &pr, token, &is_stopped);
            if read.is_ok() & sender.send(read).is_ok() && refreshes {
                on_thread.refresh_for_waits(&is_stopped);
            }
        });
        Self { tracker: tracker.clone(), refreshes, token, should_stop, first_read, has_read: false, stale_read: None }
    }

    fn has_just_read(&mut self) -> Result<bool> {
        let Ok(read) = self.first_read.try_recv() else { return Ok(false) };
        (self.stale_read, self.has_read) = (read?, true);
        Ok(true)
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.should_stop.store(true, Ordering::SeqCst);
        while !matches!(
            self.first_read.recv_timeout(READER_GRACE),
            Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected)
        ) {}
        // If this fails, the lease lapses by itself.
        let _ = create_ledger(&self.tracker).and_then(|ledger| {
            let now = self.tracker.now();
            ledger.write(|| ledger.extend_wait(self.token, now).and_then(|()| ledger.end_lapsed_waits(now)))
        });
    }
}

/// Registers the wait and reads its PR. If GitHub cannot be asked for now, it returns the time of the stored read.
fn read_first(tracker: &Tracker, pr: &PrRef, token: i64, is_stopped: &dyn Fn() -> bool) -> Result<Option<Timestamp>> {
    let ledger = create_ledger(tracker)?;
    let begin = |pr: &PrRef| {
        (!is_stopped()).then(|| ledger.begin_wait(token, pr, tracker.now() + LEASE, tracker.now())).transpose()
    };
    let Err(failure) = fetch_now(tracker, Some(&ledger), &tracker.settings(), pr, false, begin) else {
        return Ok(None);
    };
    let error = failure.into_error(&pr.to_string(), pr.repo().host());
    if !matches!(error.kind(), ErrorKind::Network | ErrorKind::RateLimited) {
        return Err(error);
    }
    ledger.write(|| Ok(begin(pr)?.map(|id| ledger.pr(id)).transpose()?.flatten().and_then(|row| row.read_at)))
}
