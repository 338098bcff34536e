//! Why the page may be behind GitHub, from the facts that `status` shows.

use std::collections::BTreeMap;

use pr_tracker_sdk::{RefreshFailure, Settings, Status, WatcherProblem};
use serde::Serialize;

/// More PRs than this with one failure are counted instead of named.
const MAX_NAMED: usize = 3;

#[derive(Serialize)]
pub(super) struct Problem {
    /// A word or two for the page's corner.
    label: &'static str,
    /// One or two sentences, with commands between backticks.
    text: String,
    /// Reads are failing, rather than not being made.
    urgent: bool,
}

/// The most pressing first.
pub(super) fn problems(status: &Status, settings: &Settings) -> Vec<Problem> {
    let warning = |label, text| Problem { label, text, urgent: false };
    let mut problems = failed_reads(&status.failures);
    problems.extend(status.watcher_problem.iter().map(|WatcherProblem { message, fix, .. }| Problem {
        label: "Watcher failing",
        text: format!("The watcher is failing: {message}. Fix: {fix}."),
        urgent: true,
    }));
    problems.extend(no_watcher(status, settings).map(|text| warning("No watcher", text.to_owned())));
    problems.extend(status.accounts.iter().filter_map(|account| {
        Some(warning("Held back", format!("On {}, {}.", account.host, account.held_because.as_ref()?)))
    }));
    problems.sort_by_key(|problem| !problem.urgent);
    problems
}

/// One problem for each cause, however many repositories it touches.
fn failed_reads(failures: &[RefreshFailure]) -> Vec<Problem> {
    let mut causes: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for RefreshFailure { repo, numbers, message, fix, since, .. } in failures {
        let names = numbers.iter().map(|number| format!("{repo}#{number}"));
        causes.entry((message, fix, since.is_some())).or_default().extend(names);
    }
    let describe = |((message, fix, urgent), names): ((&String, &String, bool), Vec<String>)| {
        let prs = if names.len() > MAX_NAMED { format!("{} pull requests", names.len()) } else { names.join(", ") };
        let (label, how) = if urgent { ("Reads failing", "") } else { ("Partly read", " in full") };
        Problem { label, text: format!("{prs} cannot be read{how}: {message}. Fix: {fix}."), urgent }
    };
    causes.into_iter().map(describe).collect()
}

fn no_watcher(status: &Status, settings: &Settings) -> Option<&'static str> {
    let has_work = status.next_due_at.is_some() || status.awaited_prs > 0;
    match status.watcher_pid.or(status.refreshing_server_pid) {
        _ if !settings.refresh.enabled => Some("`refresh.enabled` is false, so GitHub is never asked."),
        None if has_work && settings.refresh.autostart => {
            Some("No watcher is running. The hooks start one, or you can run `pr-tracker refresh --watch`.")
        }
        None if has_work => Some("No watcher is running. Run `pr-tracker setup`, or `pr-tracker refresh --watch`."),
        _ => None,
    }
}
