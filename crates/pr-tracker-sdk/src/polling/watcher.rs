//! The watcher: the one process for a state folder that polls GitHub for whatever is due.

pub(crate) mod fallback;
pub(crate) mod health;

use std::fs::File;
use std::io::Write;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::settings::Settings;
use serde::Serialize;

use self::health::Health;
use super::engine::Engine;
use super::refresh::lookups::resolve_lookups;
use super::refresh::try_refresh_lock;
use crate::Tracker;
use crate::delivery::alerts::send_alerts;
use crate::delivery::auto_resume::resume_closed_sessions;
use crate::error::{Error, ErrorKind, Result};
use crate::ledger::Ledger;
use crate::os::files::{open_private, stamp};
use crate::os::poll::FilePoller;
use crate::os::process;
use crate::store::{create_ledger, create_ledger_for_watcher};
use crate::tracker::background::{WATCH, start_in_background};
use crate::tracker::logins::note_login;

/// How often the ledger file is looked at for new work. This is one `stat`.
const POLL: Duration = Duration::from_millis(250);
/// Polls between two looks at the executable and the settings.
const FILE_CHECK_POLLS: u64 = 4;
/// How often the person's alerts are worked out when nothing has happened.
const ALERT_PERIOD: Duration = Duration::from_secs(30);
const IDLE_LIMIT: Duration = Duration::from_mins(10);
/// How long a ledger may go on failing before the watcher gives up.
const ERROR_LIMIT: Duration = Duration::from_mins(10);

/// Why a watcher ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WatchEnd {
    /// Another one is running.
    AlreadyRunning,
    /// There has been no open PR for ten minutes.
    Idle,
    /// The executable was replaced, and the new one should take over.
    Upgraded,
    /// The state folder was removed.
    StateRemoved,
    /// `refresh.autostart` was turned off while it ran, as `setup --remove` does.
    AutostartOff,
    /// The caller said to stop.
    Cancelled,
}

impl WatchEnd {
    /// The cause, as a phrase.
    pub fn reason(self) -> &'static str {
        match self {
            Self::AlreadyRunning => "another watcher is running",
            Self::Idle => "no open pull request for ten minutes",
            Self::Upgraded => "the executable was replaced",
            Self::StateRemoved => "the state folder was removed",
            Self::AutostartOff => "refresh.autostart was turned off",
            Self::Cancelled => "it was told to stop",
        }
    }
}

struct Watcher<'a> {
    tracker: &'a Tracker,
    engine: Engine,
    /// Tries the lookups, which run other programs and can be slow.
    lookups: Option<JoinHandle<bool>>,
    /// Since when the ledger has refused to store what the lookups find.
    lookups_failing_since: Option<Timestamp>,
    /// A read has been stored since the engine was last at rest.
    has_stored: bool,
    busy_at: Timestamp,
    alerted_at: Timestamp,
    pruned_at: Timestamp,
}

/// `refresh.autostart`, as a watcher has seen it.
struct Autostart {
    was_on: bool,
    is_on: bool,
}

impl Autostart {
    fn read(tracker: &Tracker) -> Self {
        let is_on = tracker.settings().refresh.autostart;
        Self { was_on: is_on, is_on }
    }

    /// A settings file with a mistake in it never counts as turning autostart off.
    fn read_again(&mut self, tracker: &Tracker) {
        let (settings, problems) = tracker.load_settings();
        self.is_on = settings.refresh.autostart || self.is_on && !problems.is_empty();
        self.was_on |= self.is_on;
    }

    fn was_turned_off(&self) -> bool {
        self.was_on && !self.is_on
    }
}

impl Tracker {
    /// Refreshes whatever comes due, until there is no more work or `cancelled` says so. One runs for a state folder.
    pub fn watch(&self, cancelled: &dyn Fn() -> bool) -> Result<WatchEnd> {
        if let Some(end) = await_ledger(self, cancelled)? {
            return Ok(end);
        }
        let Some(pid_file) = become_the_watcher(self)? else { return Ok(WatchEnd::AlreadyRunning) };
        self.write_log(concat!("watcher started, version ", env!("CARGO_PKG_VERSION")));
        let mut watcher = Watcher::new(self);
        let end = watcher.run(&pid_file, cancelled);
        // Wait for the lookups' thread, since an SDK caller may open the ledger itself once this returns.
        if let Some(lookups) = watcher.lookups.take() {
            lookups.thread().unpark();
            // A cancelled watch does not wait for a request that hangs.
            let deadline = matches!(end, Ok(WatchEnd::Cancelled)).then(|| Instant::now() + POLL);
            while !lookups.is_finished() && deadline.is_none_or(|deadline| Instant::now() < deadline) {
                thread::sleep(Duration::from_millis(5));
            }
        }
        match &end {
            // Writing the log would create the removed state folder again.
            Ok(WatchEnd::StateRemoved) if self.env().log_path.is_none() => {}
            Ok(end) => self.write_log(&format!("watcher exits: {}", end.reason())),
            Err(error) => self.write_log(&format!("watcher exits: {error}")),
        }
        let _ = pid_file.set_len(0);
        end
    }
}

/// Starts a watcher if that is wanted, there is work, and none runs whose login is as good as this process's. If it
/// fails, a later call tries again.
pub(crate) fn ensure_watcher(tracker: &Tracker, ledger: &Ledger, settings: &Settings) {
    note_login(tracker);
    if may_start(tracker, settings) && lacks_watcher(tracker) && has_polling_work(tracker, ledger).unwrap_or(false) {
        start_in_background(tracker, &WATCH);
    }
}

/// Whether [`ensure_watcher`] would start one, given work. This does not open the ledger.
pub(crate) fn is_watcher_missing(tracker: &Tracker) -> bool {
    lacks_watcher(tracker) && may_start(tracker, &tracker.settings())
}

fn may_start(tracker: &Tracker, settings: &Settings) -> bool {
    tracker.executable().is_some() && settings.refresh.autostart && settings.refresh.enabled
}

fn lacks_watcher(tracker: &Tracker) -> bool {
    tracker.state().running_watcher().is_none() || health::replaceable_watcher(tracker).is_some()
}

fn has_polling_work(tracker: &Tracker, ledger: &Ledger) -> Result<bool> {
    Ok(ledger.has_watched_pr()? || !ledger.lookups(tracker.now())?.is_empty())
}

/// Opens the ledger, outlasting a lock, another process's upgrade or a full disk as a running watcher would: nothing
/// may start this one again. Returns why to end instead, if there is a reason.
fn await_ledger(tracker: &Tracker, cancelled: &dyn Fn() -> bool) -> Result<Option<WatchEnd>> {
    let began_at = Instant::now();
    loop {
        match create_ledger_for_watcher(tracker) {
            Err(error) if error.may_pass() && tracker.ledger_path().exists() && began_at.elapsed() < ERROR_LIMIT => {
                tracker.write_log(&format!("the watcher cannot start yet: {error}"));
            }
            opened => return opened.map(|_| None),
        }
        let retry_at = Instant::now() + pause_after(began_at.elapsed());
        while Instant::now() < retry_at {
            if cancelled() {
                return Ok(Some(WatchEnd::Cancelled));
            } else if !tracker.state_dir().exists() {
                return Ok(Some(WatchEnd::StateRemoved));
            }
            thread::sleep(POLL);
        }
    }
}

fn become_the_watcher(tracker: &Tracker) -> Result<Option<File>> {
    let path = tracker.state().watcher_pid();
    let file = open_private(&path)?;
    let replaced = health::replaceable_watcher(tracker).inspect(|watcher| {
        tracker.write_log(&format!("replacing the watcher with pid {}, whose login fails", watcher.pid));
        process::terminate(watcher);
    });
    // Retry, since a process that only checks for a watcher holds the lock for a moment too.
    let tries = if replaced.is_some() { 150 } else { 10 };
    let is_ours = (0..tries).any(|_| file.try_lock().inspect_err(|_| thread::sleep(Duration::from_millis(20))).is_ok());
    if is_ours {
        file.set_len(0).map_err(Error::io(&path))?;
        write_pid(&file);
    }
    Ok(is_ours.then_some(file))
}

/// Writes this process's id, unless it is there. On a full disk the lock alone has to do for now.
fn write_pid(mut pid_file: &File) {
    if pid_file.metadata().is_ok_and(|file| file.len() == 0) {
        let _ = pid_file.write_all(std::process::id().to_string().as_bytes());
    }
}

/// How long to pause when the ledger has been failing for this long. A fetch that cannot be stored still costs points.
fn pause_after(failing_for: Duration) -> Duration {
    failing_for.clamp(Duration::from_secs(2), Duration::from_mins(1))
}

impl<'a> Watcher<'a> {
    fn new(tracker: &'a Tracker) -> Self {
        let (busy_at, never) = (tracker.now(), Timestamp::default());
        let engine = Engine::new(tracker, false);
        Self {
            tracker,
            engine,
            lookups: None,
            lookups_failing_since: None,
            has_stored: false,
            busy_at,
            alerted_at: never,
            pruned_at: never,
        }
    }

    fn run(&mut self, pid_file: &File, cancelled: &dyn Fn() -> bool) -> Result<WatchEnd> {
        let tracker = self.tracker;
        let executable = || tracker.executable().and_then(|path| stamp(path));
        let settings_file = || tracker.settings_path().and_then(|path| stamp(&path));
        let (first_executable, mut seen_settings) = (executable(), settings_file());
        let (mut refresh_lock, mut health) = (None, Health::new(tracker));
        // This watcher's login may be better than the last one's. If this fails, those PRs only wait a little longer.
        let _ = create_ledger(tracker).and_then(|ledger| ledger.write(|| ledger.retry_failed_logins(tracker.now())));
        let mut autostart = Autostart::read(tracker);
        let mut poller = FilePoller::new([tracker.ledger_path()], POLL);
        while let Some(mut poll) = poller.next(|| tracker.now(), cancelled) {
            let now = poll.now;
            if poll.is_missing() {
                return Ok(WatchEnd::StateRemoved);
            } else if poll.is_every(FILE_CHECK_POLLS) {
                write_pid(pid_file);
                if executable().is_some_and(|current| Some(current) != first_executable) {
                    return Ok(WatchEnd::Upgraded);
                } else if settings_file() != seen_settings {
                    (seen_settings, poll.is_due) = (settings_file(), true);
                    autostart.read_again(tracker);
                } else if autostart.was_turned_off() {
                    // This waits one check after the settings changed, since an editor may empty the file as it saves.
                    return Ok(WatchEnd::AutostartOff);
                }
            }
            if refresh_lock.is_none() {
                refresh_lock = try_refresh_lock(tracker)?;
            }
            if refresh_lock.is_some() && (self.engine.has_news() || poll.has_changed || poll.is_due) {
                match self.round() {
                    Ok(None) => return Ok(WatchEnd::Idle),
                    Ok(Some(next)) => {
                        log::debug!("watcher: the next round is in {} ms", next.since(tracker.now()).as_millis());
                        // On a full disk small writes still succeed, so only work that has wholly ended counts.
                        if !self.engine.is_busy() && std::mem::take(&mut self.has_stored) {
                            health.note_success(self.engine.is_login_refused());
                        }
                        poller.handled(poll, next);
                    }
                    Err(error) if error.kind() == ErrorKind::ReadOnly => return Err(error),
                    Err(error) => {
                        let since = health.note_error(&error, now);
                        if now.since(since) > ERROR_LIMIT {
                            return Err(error);
                        }
                        poller.handled(poll, now + pause_after(now.since(since)));
                        // The failed round's own writes must not cut the pause short.
                        poller.ignore_changes_so_far();
                    }
                }
            }
        }
        Ok(WatchEnd::Cancelled)
    }

    fn start_lookups(&mut self, settings: Settings) {
        let (tracker, now) = (self.tracker.clone(), self.tracker.now());
        let has_failed = self.lookups.take().is_some_and(|lookups| !lookups.join().unwrap_or(false));
        let since = has_failed.then(|| self.lookups_failing_since.unwrap_or(now));
        self.lookups_failing_since = since;
        self.lookups = Some(thread::spawn(move || {
            let found = create_ledger(&tracker).and_then(|ledger| resolve_lookups(&tracker, &ledger, &settings, false));
            if let Err(error) = &found {
                tracker.write_log(&format!("refreshing failed: {error}"));
                thread::park_timeout(pause_after(now.since(since.unwrap_or(now))));
            }
            found.is_ok()
        }));
    }

    /// Stores what has come in, sends what is due, and returns when to come back. `None` means never.
    fn round(&mut self) -> Result<Option<Timestamp>> {
        // After an error the engine has lost track of some PRs. They are still due, so a new one finds them.
        self.try_round().inspect_err(|_| (self.engine, self.has_stored) = (Engine::new(self.tracker, false), false))
    }

    fn try_round(&mut self) -> Result<Option<Timestamp>> {
        let tracker = self.tracker;
        let (ledger, settings, now) = (create_ledger(tracker)?, tracker.settings(), tracker.now());
        if now.since(self.pruned_at) >= Duration::from_hours(1) {
            ledger.write(|| ledger.prune(&settings, now))?;
            self.pruned_at = now;
        }
        if settings.refresh.enabled {
            let has_lookup = ledger.lookups(now)?.iter().any(|pending| pending.due_at <= now);
            if has_lookup && self.lookups.as_ref().is_none_or(JoinHandle::is_finished) {
                self.start_lookups(settings.clone());
            }
            self.engine.take_on(&ledger, &settings, ledger.prs_due_by(now)?)?;
            self.engine.advance(&ledger)?;
        } else if self.engine.is_busy() {
            self.engine = Engine::new(tracker, false);
        }
        let done = self.engine.take_counts();
        self.has_stored |= done.read + done.failed > 0;
        if done.events + done.failed > 0 || now.since(self.alerted_at) >= ALERT_PERIOD {
            resume_closed_sessions(tracker, &ledger, &settings)?;
            send_alerts(tracker, &ledger, &settings)?;
            self.alerted_at = now;
        }

        if settings.refresh.enabled && has_polling_work(tracker, &ledger)? {
            self.busy_at = now;
        } else if now.since(self.busy_at) >= IDLE_LIMIT && !self.engine.is_busy() {
            return Ok(None);
        }
        let lookups = ledger.lookups(now)?.into_iter().map(|pending| pending.due_at);
        let due = ledger.due_times()?.into_iter().chain(lookups).filter(|_| settings.refresh.enabled);
        // Overdue work is on its way, so come back shortly.
        let next = due.map(|at| if at <= now { now + POLL } else { at });
        Ok(next.chain([now + if self.engine.is_busy() { POLL } else { ALERT_PERIOD }]).min())
    }
}
