//! How sessions and events are put into words, in the commands and the picker alike.

use pr_tracker_sdk::{LogEntry, SessionInfo, printable};

/// Such as `claude abc123`.
pub(crate) fn name(session: &SessionInfo) -> String {
    let words: Vec<&str> = [&session.agent, &session.session_id].into_iter().flatten().map(String::as_str).collect();
    match session.pane_title.as_deref().filter(|title| !title.is_empty()) {
        _ if !words.is_empty() => printable(&words.join(" ")),
        Some(title) => format!("the pane \"{title}\""),
        None => "a pane".to_owned(),
    }
}

pub(crate) fn presence(session: &SessionInfo) -> &'static str {
    match (session.listening, session.live) {
        (true, _) => "listening",
        (_, true) => "not listening",
        _ => "ended",
    }
}

/// Its folder, and its pane if it has one.
pub(crate) fn whereabouts(session: &SessionInfo) -> String {
    let folder = printable(session.cwd.as_deref().unwrap_or("an unknown folder"));
    match session.pane.as_ref().zip(session.multiplexer) {
        Some((pane, multiplexer)) => format!("{folder}, {} pane {}", multiplexer.name(), printable(pane)),
        None => folder,
    }
}

/// What became of an event, and then why, as words that follow each other.
pub(crate) fn fate(entry: &LogEntry) -> (&str, String) {
    let why = match (&entry.reason, entry.status.as_str()) {
        (Some(reason), "queued" | "delivered" | "drained") => format!(", no wake: {reason}"),
        (Some(reason), _) => format!(": {reason}"),
        (None, _) => String::new(),
    };
    (if entry.woke { "woke it" } else { &entry.status }, why)
}
