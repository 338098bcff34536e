//! Notifies the person, once for each thing that needs them.

use std::process::Command;
use std::time::Duration;

use pr_tracker_core::delivery::concern::ConcernKind;
use pr_tracker_core::delivery::needs_you::{Need, Notification, notifications};
use pr_tracker_core::settings::Settings;

use super::move_changes::{changed_among, stream_moves};
use super::moves::{Moves, active_prs, needs_among};
use crate::Tracker;
use crate::error::Result;
use crate::ledger::Ledger;
use crate::os::{child, desktop};

/// Sends the notifications that are due and have not been sent, and writes the new moves to the stream.
pub(crate) fn send_alerts(tracker: &Tracker, ledger: &Ledger, settings: &Settings) -> Result<()> {
    let now = tracker.now();
    let (needs, changed) = ledger.read(|| {
        let rows = active_prs(ledger)?;
        let moves = Moves::new(ledger, settings, now)?.of_all(&rows)?;
        Ok((needs_among(ledger, rows.iter().zip(&moves), now)?, changed_among(ledger, &rows, &moves)?))
    })?;
    stream_moves(tracker, ledger, settings, &changed)?;
    let (mut notified, mut due): (Vec<&Need>, Vec<&Need>) = Default::default();
    for need in needs.iter().filter(|need| need.due_at <= now) {
        if was_sent(ledger, need)? { &mut notified } else { &mut due }.push(need);
    }
    if due.is_empty() {
        return Ok(());
    }
    // Another process may be sending the same ones.
    let fresh = ledger.write(|| {
        let claim = |need: &&'_ Need| ledger.note_alert(&need.keys[0], now);
        due.iter()
            .filter_map(|need| claim(need).map(|is_ours| is_ours.then_some(*need)).transpose())
            .collect::<Result<Vec<_>>>()
    })?;
    for notification in notifications(&fresh, &notified) {
        // A machine with no desktop is no fault worth a line for each notification.
        if let Err(why) = notify(tracker, settings, &notification)
            && !settings.notify.command.is_empty()
        {
            tracker.write_log(&why);
        }
    }
    Ok(())
}

fn was_sent(ledger: &Ledger, need: &Need) -> Result<bool> {
    for key in &need.keys {
        if ledger.was_alerted(key)? {
            return Ok(true);
        }
    }
    let is_unheard = matches!(need.attention.concern.kind, ConcernKind::Unheard | ConcernKind::Capped);
    let row = need.attention.pr.as_ref().filter(|_| is_unheard).map(|pr| ledger.find_pr(pr)).transpose()?;
    row.flatten().map_or(Ok(false), |row| ledger.was_alerted_as_unheard(row.id))
}

/// Sends one notification, by `notify.command` or else to the desktop. No text is ever part of a script.
pub(crate) fn notify(tracker: &Tracker, settings: &Settings, notification: &Notification) -> Result<(), String> {
    let Notification { headline, reason, pr, title } = notification;
    let of_repo = pr.as_ref().map(|pr| settings.for_repo(pr.repo()));
    let notify = &of_repo.as_deref().unwrap_or(settings).notify;
    let (mut command, what) = if let Some((program, arguments)) = notify.command.split_first() {
        let mut command = Command::new(program);
        // A program such as `tmux display-message` interprets its argument, so GitHub's text stays out of that.
        command.args(arguments).arg(headline).env("PR_TRACKER_REASON", reason);
        command.env("PR_TRACKER_URL", pr.as_ref().map(|pr| pr.url()).unwrap_or_default());
        command.env("PR_TRACKER_TITLE", title.as_deref().unwrap_or_default());
        (command, "notify.command")
    } else if notify.desktop && tracker.env().is_inherited {
        let lines =
            [Some(headline), title.as_ref(), Some(reason)].into_iter().flatten().filter(|line| !line.is_empty());
        (desktop::notifier(&lines.cloned().collect::<Vec<_>>().join("\n")), "the desktop notification")
    } else {
        return Ok(());
    };
    child::stdout_of(&mut command, Duration::from_secs(3)).map(drop).map_err(|error| format!("{what} failed: {error}"))
}
