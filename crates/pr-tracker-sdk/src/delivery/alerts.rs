//! Telling the person what no agent can deal with.

use std::collections::BTreeMap;
use std::process::Command;
use std::time::Duration;

use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::delivery::alert::{Alert, AlertKind, is_unheard};
use pr_tracker_core::delivery::wake::NoWakeReason;
use pr_tracker_core::polling::read_failure::FailureCause;
use pr_tracker_core::pr::snapshot::State;
use pr_tracker_core::settings::Settings;

use crate::Tracker;
use crate::delivery::recipient::Recipients;
use crate::error::Result;
use crate::ledger::{Ledger, PrRow};
use crate::os::child;

/// More alerts than this at once become one notification.
const MAX_NOTIFICATIONS: usize = 5;

/// Everything that needs a person now.
pub(crate) fn all_alerts(tracker: &Tracker, ledger: &Ledger, settings: &Settings) -> Result<Vec<Alert>> {
    alerts_among(tracker, ledger, settings, &ledger.open_prs()?)
}

/// As [`all_alerts`], for a caller that has read all the open PRs already.
pub(crate) fn alerts_among(
    tracker: &Tracker,
    ledger: &Ledger,
    settings: &Settings,
    rows: &[PrRow],
) -> Result<Vec<Alert>> {
    let now = tracker.now();
    let mut recipients = Recipients::new(ledger, None, now)?;
    let mut alerts = super::cut_off::cut_off_alerts(ledger, now)?;
    let mut logins: BTreeMap<String, (Timestamp, String)> = BTreeMap::new();
    let merged = ledger.watched_merged_prs()?;
    for row in rows.iter().filter(|row| row.state == State::Open && row.due_at.is_some()).chain(&merged) {
        if let Some(read_failure) = row
            .read_failure
            .as_ref()
            .filter(|read_failure| matches!(read_failure.cause, FailureCause::Login | FailureCause::Sso))
        {
            let text = format!(
                "GitHub cannot be read: {}; {}",
                read_failure.message,
                read_failure.cause.fix(row.pr.repo().host())
            );
            let (since, _) = logins.entry(read_failure.message.to_string()).or_insert((read_failure.since, text));
            *since = read_failure.since.min(*since);
        }
        if let Some(alert) = row.alert.clone().filter(|_| !recipients.is_paused(row.paused_until)) {
            alerts.extend((!ledger.followers(row.id)?.is_empty()).then_some(alert));
        }
    }
    for (since, text) in logins.into_values() {
        alerts.push(Alert { kind: AlertKind::Login, key: format!("login:{}:{text}", since.millis()), text, url: None });
    }

    let mut by_pr = BTreeMap::new();
    for (id, _) in ledger.queue_lengths()? {
        let Some(session) = ledger.session(&id)? else { continue };
        let liveness = session.liveness();
        // A wake is on its way to a session whose waiter has just queued a line.
        let mid_turn = (session.mid_turn || session.line_sent_at.is_some()) && liveness.is_live(now);
        for queued in
            ledger.queue(&id)?.into_iter().filter(|queued| queued.leased_until.is_none_or(|until| until <= now))
        {
            let (kind, what) = match recipients.no_wake_reason(&queued, settings)? {
                Some(NoWakeReason::Capped) => {
                    (AlertKind::Capped, "has woken its agent as often as it may, and has more news")
                }
                None if is_unheard(liveness.is_listening(now), mid_turn, queued.created_at, now) => {
                    (AlertKind::Unheard, "has news, and no agent is listening")
                }
                _ => continue,
            };
            by_pr.entry((queued.pr_id, kind)).or_insert_with(|| Alert {
                kind,
                key: format!("{kind:?}:{}", queued.id),
                text: format!("{} {what}: {}", queued.pr, queued.event.detail),
                url: Some(queued.pr.url()),
            });
        }
    }
    alerts.extend(by_pr.into_values());
    Ok(alerts)
}

/// Sends the alerts that have not been sent before.
pub(crate) fn send_alerts(tracker: &Tracker, ledger: &Ledger, settings: &Settings) -> Result<()> {
    let mut fresh = Vec::new();
    for alert in ledger.read(|| all_alerts(tracker, ledger, settings))? {
        fresh.extend((!ledger.was_alerted(&alert.key)?).then_some(alert));
    }
    if fresh.is_empty() {
        return Ok(());
    }
    let mut texts = ledger.write(|| {
        let mut texts = Vec::new();
        for Alert { key, text, url, .. } in fresh {
            texts.extend(
                ledger
                    .note_alert(&key, tracker.now())?
                    .then(|| url.map_or(text.clone(), |url| format!("{text} ({url})"))),
            );
        }
        Ok(texts)
    })?;
    if texts.len() > MAX_NOTIFICATIONS {
        let rest = texts.split_off(MAX_NOTIFICATIONS - 1).len();
        texts.push(format!("{rest} more things need you; `pr-tracker status` lists them"));
    }
    texts.iter().for_each(|text| send_notification(tracker, settings, text));
    Ok(())
}

/// The text is always an argument of its own, never part of a script.
fn send_notification(tracker: &Tracker, settings: &Settings, text: &str) {
    let mut command;
    if let Some((program, arguments)) = settings.notify.command.split_first() {
        command = Command::new(program);
        command.args(arguments).arg(text);
    } else if !settings.notify.desktop || !tracker.env().is_inherited {
        return;
    } else if cfg!(target_os = "macos") {
        command = Command::new("osascript");
        command.args([
            "-e",
            "on run argv",
            "-e",
            "display notification (item 1 of argv) with title \"pr-tracker\"",
            "-e",
            "end run",
            text,
        ]);
    } else {
        // Notification servers read markup in the body.
        command = Command::new("notify-send");
        command.args([
            "--app-name=pr-tracker",
            "--",
            "pr-tracker",
            &text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
        ]);
    }
    if let Err(error) = child::stdout_of(&mut command, Duration::from_secs(3))
        && !settings.notify.command.is_empty()
    {
        tracker.write_log(&format!("notify.command failed: {error}"));
    }
}
