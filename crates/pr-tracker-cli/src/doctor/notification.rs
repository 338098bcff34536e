//! A test notification, sent the way that a real one is.

use pr_tracker_sdk::Tracker;

use crate::setup::finding::Finding;

const SUBJECT: &str = "Notification";
/// What to do about a desktop notification that failed, and about one that was sent and did not show.
const DESKTOP_ADVICE: (&str, &str) = if cfg!(target_os = "macos") {
    ("check that `osascript` is on PATH", "allow Script Editor in System Settings, under Notifications")
} else {
    ("install `notify-send` and run this on your desktop", "check that the desktop is not set to do not disturb")
};

pub(crate) fn send_test(tracker: &Tracker) -> Finding {
    let notify = tracker.settings().notify;
    let (if_failed, if_unseen) = DESKTOP_ADVICE;
    match (notify.command.first(), tracker.send_test_notification()) {
        (Some(program), Ok(())) => Finding::ok(SUBJECT, format!("sent one through {program}")),
        (Some(_), Err(why)) => Finding::failure(SUBJECT, why, "correct notify.command in the settings"),
        (None, _) if !notify.desktop => Finding::warning(
            SUBJECT,
            "none is ever sent",
            "set notify.desktop = true, or notify.command, in the settings",
        ),
        (None, Ok(())) => Finding::ok(SUBJECT, format!("sent one to the desktop; if you saw none, {if_unseen}")),
        (None, Err(why)) => Finding::failure(SUBJECT, why, format!("{if_failed}, or set notify.command")),
    }
}
