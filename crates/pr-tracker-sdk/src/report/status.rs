//! The state of the tracker itself.

use std::collections::BTreeMap;
use std::path::PathBuf;

use pr_tracker_core::agent::hook::HookFailure;
use pr_tracker_core::base::text::Text;
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::delivery::needs_you::Attention;
use pr_tracker_core::polling::budget::{Denial, Priority};
use pr_tracker_core::reference::PrRef;
use pr_tracker_core::settings::Settings;
use serde::Serialize;

use super::pr_sessions::sessions_named;
use crate::Tracker;
use crate::delivery::moves::all_needs;
use crate::error::Result;
use crate::ledger::{LAST_TICK, Ledger, PAUSED_UNTIL, PrRow};
use crate::polling::watcher::fallback::polling_server;
use crate::polling::watcher::health::{WatcherProblem, watcher_problem};
use crate::store::backlog::unknown_lines;
use crate::store::hook_failures::recent_hook_failures;
use crate::store::open_ledger;

/// The result of [`Tracker::status`].
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Status {
    /// The ledger.
    pub ledger_path: PathBuf,
    /// The settings file, which need not exist.
    pub settings_path: Option<PathBuf>,
    /// Each setting that is bad or unknown.
    pub settings_problems: Vec<String>,
    /// PRs in the ledger.
    pub prs: u32,
    /// Those that are open.
    pub open_prs: u32,
    /// PRs whose URL was not seen, and which are being looked for.
    pub awaited_prs: u32,
    /// Events that no session has had yet.
    pub pending_events: u32,
    /// When a refresh last read something.
    pub last_tick_at: Option<i64>,
    /// When the next PR is due.
    pub next_due_at: Option<i64>,
    /// The running watcher's process id.
    pub watcher_pid: Option<u32>,
    /// What keeps the running watcher from doing its work.
    pub watcher_problem: Option<WatcherProblem>,
    /// The process id of an MCP server that refreshes, since no watcher runs.
    pub refreshing_server_pid: Option<u32>,
    /// All news is held back.
    pub paused: bool,
    /// The PRs whose own news is held back.
    pub paused_prs: Vec<PrRef>,
    /// Each login that has been used.
    pub accounts: Vec<AccountStatus>,
    /// The live sessions that follow an open PR, and any that listen or have pending events.
    pub sessions: Vec<SessionStatus>,
    /// What cannot be read.
    pub failures: Vec<RefreshFailure>,
    /// What hooks refused or could not do in the last day, latest first.
    pub hook_failures: Vec<HookFailure>,
    /// What needs a person.
    pub attention: Vec<Attention>,
    /// What is stored and cannot be decoded, because it is damaged or a later version wrote it.
    pub skipped_rows: Vec<SkippedRows>,
}

/// The rows of one table that are skipped, wholly or in part. Every other row is still used.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SkippedRows {
    /// Where they are, for people. The names of the ledger's tables may change.
    pub table: String,
    /// How many.
    pub count: u32,
    /// Why the first cannot be decoded.
    pub message: String,
    /// What to do.
    pub fix: String,
}

/// One login's use of the API.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct AccountStatus {
    /// The host.
    pub host: String,
    /// The login, once GitHub has named it.
    pub login: Option<String>,
    /// Points that the tracker spent in the last hour.
    pub spent: u64,
    /// Points that the account has left, if GitHub said so in this hour.
    pub remaining: Option<u64>,
    /// Points that the account gets in an hour.
    pub limit: Option<u64>,
    /// Why refreshing is stopped or slowed, and what to do.
    pub held_because: Option<String>,
    /// Until when.
    pub held_until: Option<i64>,
}

/// One session.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SessionStatus {
    /// What a person knows it by, as in [`SessionInfo`](super::SessionInfo).
    pub name: String,
    /// Its id.
    pub session_id: String,
    /// Its agent.
    pub agent: String,
    /// Its folder.
    pub cwd: Option<String>,
    /// It has not ended.
    pub live: bool,
    /// It can be woken now.
    pub listening: bool,
    /// The open PRs that it follows.
    pub open_prs: u32,
    /// Its queue's length.
    pub pending_events: u32,
}

/// PRs in one repository that cannot be read, wholly or in part, for one reason.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct RefreshFailure {
    /// The repository.
    pub repo: String,
    /// The PRs' numbers.
    pub numbers: Vec<u32>,
    /// What goes wrong.
    pub message: String,
    /// What to do.
    pub fix: String,
    /// Since when.
    pub since: Option<i64>,
}

impl Tracker {
    /// The ledger, the watcher, the quota, the sessions, and whatever is wrong. It never asks GitHub.
    pub fn status(&self) -> Result<Status> {
        // The ledger is opened first, because that replays the backlog, which the rest reports on.
        let ledger = open_ledger(self)?;
        let (settings, settings_problems) = self.load_settings();
        let (ledger_path, settings_path, watcher_pid) =
            (self.ledger_path(), self.settings_path(), self.state().running_watcher());
        let bare = Status {
            ledger_path,
            settings_path,
            settings_problems,
            watcher_pid,
            watcher_problem: watcher_pid.and_then(|_| watcher_problem(self)),
            hook_failures: recent_hook_failures(self),
            ..Status::default()
        };
        let Some(ledger) = ledger else { return Ok(bare) };
        let now = self.now();
        ledger.read(|| {
            let open = ledger.tracked_among(ledger.open_prs()?)?;
            let queues: BTreeMap<String, u32> = ledger.queue_lengths()?.into_iter().collect();
            let needs = all_needs(&ledger, &settings, now)?.into_iter();
            Ok(Status {
                prs: ledger.pr_count()?,
                open_prs: open.len() as u32,
                awaited_prs: ledger.lookups(now)?.len() as u32,
                pending_events: queues.values().sum(),
                last_tick_at: ledger.time(LAST_TICK)?.map(Timestamp::seconds),
                next_due_at: ledger.due_times()?.first().map(|due| due.seconds()),
                paused: ledger.time(PAUSED_UNTIL)?.is_some_and(|until| until > now),
                paused_prs: open.iter().filter(|row| row.paused_until > Some(now)).map(|row| row.pr.clone()).collect(),
                accounts: accounts(&ledger, &settings, now)?,
                sessions: sessions(&ledger, &queues, now)?,
                failures: failures(&open),
                refreshing_server_pid: polling_server(self, &ledger)?
                    .filter(|_| watcher_pid.is_none() && settings.refresh.enabled),
                attention: needs.map(|need| need.attention).collect(),
                skipped_rows: skipped_rows(self, &ledger)?,
                ..bare
            })
        })
    }
}

fn skipped_rows(tracker: &Tracker, ledger: &Ledger) -> Result<Vec<SkippedRows>> {
    let describe = |table: &str, count, cause: &str| {
        let fix = match table {
            "snapshots" | "links" => {
                "the next refresh of the PR writes them anew; `pr-tracker refresh --force` does it now"
            }
            "events" => "upgrade pr-tracker; or read the other events, and clear these with `pr-tracker flush`",
            _ => "upgrade pr-tracker, since a later version may have written them",
        };
        SkippedRows { table: table.to_owned(), count, message: Text::line(cause, 200).to_string(), fix: fix.to_owned() }
    };
    let tables = ledger.unreadable_rows(tracker.now())?.into_iter();
    let mut rows: Vec<_> = tables.map(|(table, tally)| describe(table, tally.count, &tally.cause)).collect();
    rows.push(describe("backlog", unknown_lines(tracker), "an unknown kind of write"));
    rows.retain(|rows| rows.count > 0);
    Ok(rows)
}

fn accounts(ledger: &Ledger, settings: &Settings, now: Timestamp) -> Result<Vec<AccountStatus>> {
    let describe = |(account, login, usage): (
        crate::github::Account,
        Option<String>,
        pr_tracker_core::polling::budget::ApiUsage,
    )| {
        let quota = usage.quota.filter(|quota| quota.resets_at > now);
        let denial = usage.denial(Priority::Due, now);
        let slowed = "the hourly budget is running out, so PRs are read less often; raise github.points_per_hour, or untrack old PRs";
        let held_because = denial.map(|denial| match denial {
            Denial::RateLimited(_) => "GitHub's rate limit is reached; refreshing resumes by itself",
            Denial::Reserve(_) => "under 10% of the account's quota is left, and is kept for your agents",
        });
        let held_because = held_because.or(usage.pace(settings, now).is_ahead().then_some(slowed));
        AccountStatus {
            host: account.host,
            login: login.or(Some(account.name)).filter(|login| !login.is_empty()),
            spent: usage.spent(now),
            remaining: quota.map(|quota| quota.remaining),
            limit: quota.map(|quota| quota.limit),
            held_because: held_because.map(str::to_owned),
            held_until: denial.map(|denial| denial.until().seconds()),
        }
    };
    Ok(ledger.accounts()?.into_iter().map(describe).collect())
}

fn sessions(ledger: &Ledger, queues: &BTreeMap<String, u32>, now: Timestamp) -> Result<Vec<SessionStatus>> {
    let (open, mut found) = (ledger.open_counts()?, Vec::new());
    for row in ledger.sessions()? {
        let (liveness, open_prs, pending_events) =
            (row.liveness(), open.get(&row.id).copied().unwrap_or(0), queues.get(&row.id).copied().unwrap_or(0));
        let (live, listening) = (liveness.is_live(now), liveness.is_listening(now));
        if liveness.is_open(now) || live && open_prs > 0 || pending_events > 0 {
            found.push(SessionStatus {
                name: String::new(),
                session_id: row.id,
                agent: row.agent,
                cwd: row.cwd,
                live,
                listening,
                open_prs,
                pending_events,
            });
        }
    }
    let mut named = sessions_named(ledger, found.iter().map(|session| &session.session_id), now)?;
    for session in &mut found {
        session.name = named.remove(&session.session_id).unwrap_or_default().name;
    }
    Ok(found)
}

fn failures(open: &[PrRow]) -> Vec<RefreshFailure> {
    let mut failures: BTreeMap<(String, String), RefreshFailure> = BTreeMap::new();
    for row in open {
        let (message, fix, since) = match (&row.read_failure, &row.unavailable) {
            (Some(read_failure), _) if row.due_at.is_none() => {
                let fix = "once it can be read, run `pr-tracker refresh --force`; or untrack it".to_owned();
                (format!("{}, so the watch has ended", read_failure.message), fix, Some(read_failure.since))
            }
            (Some(read_failure), _) => (
                read_failure.message.to_string(),
                read_failure.cause.fix(row.pr.repo().host()),
                Some(read_failure.since),
            ),
            (None, Some(parts)) => {
                let fix =
                    "if it lasts, use a token that may read them, such as the one from `gh auth login`".to_owned();
                (format!("{parts} unavailable"), fix, None)
            }
            (None, None) => continue,
        };
        let (repo, since) = (row.pr.repo().to_string(), since.map(Timestamp::seconds));
        let failure = RefreshFailure { repo: repo.clone(), numbers: Vec::new(), message: message.clone(), fix, since };
        failures.entry((repo, message)).or_insert(failure).numbers.push(row.pr.number());
    }
    failures.into_values().collect()
}
