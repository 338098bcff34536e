//! `pr-tracker status`.

use std::path::Path;
use std::process::ExitCode;

use pr_tracker_sdk::internal::{presence, printable};
use pr_tracker_sdk::{
    AccountStatus, Attention, HookFailure, RefreshFailure, SessionStatus, Settings, SkippedRows, Status,
};

use super::tracker;
use crate::failure::Failure;
use crate::output::{BAD, BOLD, DIM, GOOD, WARN, paint, relative, say, say_json};

/// Show the ledger, the watcher, the quota, who is listening, and anything that is wrong
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pr-tracker status
  pr-tracker status --json | jq .attention")]
pub(crate) struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let tracker = tracker()?;
    let status = tracker.status()?;
    if args.json { say_json(&status) } else { say(render(&status, &tracker.settings())) }?;
    Ok(ExitCode::SUCCESS)
}

fn render(status: &Status, settings: &Settings) -> String {
    let file = |path: &Path, absent: &str| {
        format!("{}{}", printable(&path.to_string_lossy()), if path.exists() { "" } else { absent })
    };
    let mut rows = vec![("ledger", file(&status.ledger_path, " (not created yet)"))];
    rows.extend(status.settings_path.as_ref().map(|path| ("settings", file(path, " (absent, so the defaults apply)"))));
    let awaited =
        if status.awaited_prs > 0 { format!(", {} being looked for", status.awaited_prs) } else { String::new() };
    rows.push((
        "tracking",
        format!("{} open of {}{awaited}; {} pending event(s)", status.open_prs, status.prs, status.pending_events),
    ));
    rows.push(("last refresh", status.last_tick_at.map_or("never".to_owned(), relative)));
    rows.push(("watcher", watcher(status, settings)));
    rows.extend(status.accounts.iter().map(|account| ("quota", quota(account, settings))));
    rows.extend(status.paused.then(|| ("paused", paint(WARN, "all news; end it with `pr-tracker unpause`"))));
    rows.extend(status.paused_prs.iter().map(|pr| ("paused", pr.url())));
    let mut lines: Vec<String> =
        rows.into_iter().map(|(label, value)| format!("{} {value}", paint(DIM, format_args!("{label:<13}")))).collect();

    let attention = status.attention.iter().map(|Attention { concern, pr, .. }| {
        pr.as_ref().map_or(concern.text.clone(), |pr| format!("{} ({})", concern.text, pr.url()))
    });
    let sections: [(&str, Vec<String>); _] = [
        ("Sessions", status.sessions.iter().map(session).collect()),
        ("Needs you", attention.collect()),
        ("Refresh failures", status.failures.iter().map(failure).collect()),
        ("Hook failures", status.hook_failures.iter().map(hook_failure).collect()),
        ("Skipped rows", status.skipped_rows.iter().map(skipped_rows).collect()),
        ("Settings problems", status.settings_problems.clone()),
    ];
    for (title, items) in sections.into_iter().filter(|(_, items)| !items.is_empty()) {
        lines.push(format!("\n{}", paint(BOLD, title)));
        lines.extend(items.into_iter().map(|item| format!("  {item}")));
    }
    lines.join("\n")
}

fn watcher(status: &Status, settings: &Settings) -> String {
    match status.watcher_pid {
        _ if !settings.refresh.enabled => paint(WARN, "off: refresh.enabled is false, so GitHub is never asked"),
        Some(pid) if let Some(problem) = &status.watcher_problem => {
            let (message, since) = (paint(BAD, &problem.message), relative(problem.since));
            format!("pid {pid}, since {since}: {message}\n{:14}fix: {}", "", problem.fix)
        }
        Some(pid) => format!("{}, pid {pid}", paint(GOOD, "running")),
        None if let Some(pid) = status.refreshing_server_pid => {
            format!("{}, pid {pid}", paint(GOOD, "the MCP server refreshes"))
        }
        None if settings.refresh.autostart => "not running; the hooks start it when there is work".to_owned(),
        None => "not running; run `pr-tracker setup`, or `pr-tracker refresh` every minute".to_owned(),
    }
}

fn quota(account: &AccountStatus, settings: &Settings) -> String {
    let who = account
        .login
        .as_ref()
        .map_or(account.host.clone(), |login| format!("{} on {}", printable(login), account.host));
    let mut line = format!("{who}: spent {} of {} points this hour", account.spent, settings.github.points_per_hour);
    line.extend(
        account.remaining.zip(account.limit).map(|(left, limit)| format!("; the account has {left} of {limit} left")),
    );
    line.extend(account.held_because.as_ref().map(|why| format!("\n{:14}{}", "", paint(WARN, why))));
    line.extend(account.held_until.map(|until| format!(" ({})", relative(until))));
    line
}

fn session(session: &SessionStatus) -> String {
    let state = format!("{:13}", presence(session.live, session.listening));
    let state = match (session.listening, session.live) {
        (true, _) => paint(GOOD, state),
        (_, true) => state,
        _ => paint(DIM, state),
    };
    let place = session.cwd.as_ref().map(|cwd| format!(" in {}", printable(cwd))).unwrap_or_default();
    let (agent, id) = (printable(&session.agent), printable(&session.session_id));
    format!(
        "{state}  {} ({agent} {id}){place}: {} open, {} pending",
        session.name, session.open_prs, session.pending_events
    )
}

fn hook_failure(failure: &HookFailure) -> String {
    let session = failure.session_id.as_ref().map(|id| format!(" in session {id}")).unwrap_or_default();
    let times = if failure.count > 1 { format!(" ({} times)", failure.count) } else { String::new() };
    format!("{}{session}{times}: {}", paint(BAD, relative(failure.last_at)), failure.message)
}

fn skipped_rows(rows: &SkippedRows) -> String {
    format!("{}: {} cannot be decoded: {}\n    fix: {}", paint(BAD, &rows.table), rows.count, rows.message, rows.fix)
}

fn failure(failure: &RefreshFailure) -> String {
    let numbers: Vec<String> = failure.numbers.iter().take(10).map(|number| format!("#{number}")).collect();
    let more = if failure.numbers.len() > numbers.len() { " and more" } else { "" };
    let since = failure.since.map(|since| format!(", since {}", relative(since))).unwrap_or_default();
    format!(
        "{} {}{more}{since}: {}\n    fix: {}",
        paint(BAD, &failure.repo),
        numbers.join(" "),
        failure.message,
        failure.fix
    )
}
