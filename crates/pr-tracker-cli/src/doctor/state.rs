//! The tracker's own settings, ledger and watcher.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use pr_tracker_sdk::{RefreshFailure, Settings, SkippedRows, Status, Tracker};

use super::failure_from;
use crate::os::files::is_writable;
use crate::output::relative;
use crate::setup::finding::Finding;
use crate::setup::machine::Machine;
use crate::setup::service::Service;

/// How often cron or another scheduler runs `refresh`.
const SCHEDULER_TICK: Duration = Duration::from_mins(1);

pub(super) fn check(tracker: &Tracker, machine: &Machine) -> Vec<Finding> {
    let mut findings = settings(tracker, machine);
    let service = Service::installed(machine);
    match tracker.check_ledger().and_then(|()| tracker.status()) {
        Ok(status) => {
            findings.push(ledger(tracker, &status, machine));
            findings.extend(status.skipped_rows.iter().map(skipped_rows));
            findings.extend(watcher(&status, &tracker.settings(), service.is_some()));
            findings.extend(status.failures.iter().map(refresh_failure));
            findings.extend(holds(&status));
        }
        Err(error) => findings.push(failure_from("Ledger", &error.to_string(), "check the file and its folder")),
    }
    findings.extend(service.map(|service| service.check(machine)));
    findings
}

fn settings(tracker: &Tracker, machine: &Machine) -> Vec<Finding> {
    const SUBJECT: &str = "Settings";
    let file = tracker.settings_path().unwrap_or_default();
    let (path, settings) = (machine.show(&file), tracker.settings());
    let invalid = |problem| Finding::failure(SUBJECT, problem, format!("correct that; the settings are in {path}"));
    let mut findings: Vec<_> = tracker.settings_problems().into_iter().map(invalid).collect();

    let turn_on = |key: &str| format!("set {key} = true in {path}");
    if !settings.refresh.enabled {
        findings.push(Finding::failure(SUBJECT, "GitHub is never asked", turn_on("refresh.enabled")));
    }
    if !settings.notify.post_tool_use {
        findings.push(Finding::failure(SUBJECT, "no news reaches an agent", turn_on("notify.post_tool_use")));
    } else if !settings.notify.wake {
        findings.push(Finding::warning(SUBJECT, "an idle session is never woken", turn_on("notify.wake")));
    }
    if tracker.hooks_disabled() {
        let detail = "an agent started from this shell runs no hooks of ours";
        findings.push(Finding::warning(SUBJECT, detail, "unset PR_TRACKER_DISABLE"));
    }
    if findings.is_empty() {
        findings.push(Finding::ok(SUBJECT, if file.exists() { path } else { "the defaults".into() }));
    }
    findings
}

fn ledger(tracker: &Tracker, status: &Status, machine: &Machine) -> Finding {
    let (file, folder) = (&status.ledger_path, tracker.state_dir());
    // SQLite needs the folder as well, for its journal.
    let existing = [Some(file.as_path()).filter(|file| file.exists()), folder.ancestors().find(|found| found.exists())];
    for path in existing.into_iter().flatten() {
        let is_misplaced = path != file && !path.is_dir();
        if is_misplaced || !is_writable(path) {
            let fix = "check its permissions, leave the sandbox, or set PR_TRACKER_STATE_DIR to another folder";
            return Finding::failure("Ledger", format!("cannot write to {}", machine.show(path)), fix);
        }
    }
    let holds = match file.exists() {
        true => format!("is sound, with {} open of {} pull request(s)", status.open_prs, status.prs),
        false => "is made with the first pull request".into(),
    };
    Finding::ok("Ledger", format!("{} {holds}", machine.show(file)))
}

fn watcher(status: &Status, settings: &Settings, has_service: bool) -> Option<Finding> {
    const SUBJECT: &str = "Watcher";
    let refresh = &settings.refresh;
    let longest_gap = Duration::from_secs(u64::from(refresh.interval_seconds) + u64::from(refresh.jitter_seconds));
    let recent_tick = status.last_tick_at.filter(|tick| {
        UNIX_EPOCH + Duration::from_secs(tick.unsigned_abs()) + longest_gap + SCHEDULER_TICK >= SystemTime::now()
    });
    let (has_work, starts_itself) = (status.open_prs > 0, refresh.autostart || has_service);
    let turn_on = "pr-tracker setup, or have cron run `pr-tracker refresh` every minute";
    Some(match (status.watcher_pid, recent_tick) {
        _ if !refresh.enabled => return None,
        (Some(pid), _) if let Some(problem) = &status.watcher_problem => {
            Finding::failure(SUBJECT, format!("pid {pid}: {}", problem.message), &problem.fix)
        }
        (Some(pid), _) => Finding::ok(SUBJECT, format!("running, pid {pid}")),
        _ if let Some(pid) = status.refreshing_server_pid => {
            Finding::ok(SUBJECT, format!("the MCP server refreshes, pid {pid}"))
        }
        _ if starts_itself && !has_work => Finding::ok(SUBJECT, "starts when there is a pull request to watch"),
        _ if starts_itself => {
            let detail = "not running, though pull requests are open; an agent's next turn starts it";
            Finding::warning(SUBJECT, detail, "to start it now: pr-tracker refresh --watch")
        }
        (_, Some(tick)) => Finding::ok(SUBJECT, format!("not in use; something else refreshed {}", relative(tick))),
        _ if has_work => Finding::failure(SUBJECT, "pull requests are open, and nothing refreshes them", turn_on),
        _ => Finding::warning(SUBJECT, "refresh.autostart is off, so the hooks will not start it", turn_on),
    })
}

fn skipped_rows(rows: &SkippedRows) -> Finding {
    let detail = format!("{} row(s) of {} cannot be decoded and are skipped: {}", rows.count, rows.table, rows.message);
    Finding::warning("Ledger", detail, &rows.fix)
}

/// A failure with no start time is a fetch that lacked only some part, so it is a warning.
fn refresh_failure(failure: &RefreshFailure) -> Finding {
    let finding = Finding::failure("Refresh", format!("{}: {}", failure.repo, failure.message), &failure.fix);
    if failure.since.is_some() { finding } else { finding.into_warning() }
}

fn holds(status: &Status) -> Vec<Finding> {
    let quotas = status.accounts.iter().filter_map(|account| {
        let detail = format!("{}: {}", account.host, account.held_because.as_ref()?);
        Some(Finding::warning("Quota", detail, "`pr-tracker status` shows what is spent and what is left"))
    });
    let pause = status.paused.then(|| Finding::warning("Pause", "all news is held back", "pr-tracker unpause"));
    quotas.chain(pause).collect()
}
