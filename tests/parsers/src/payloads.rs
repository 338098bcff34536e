//! What a host sends to the hook. The input is the payload.

use pr_tracker_core::agent::hook::{Mode, Note, Payload, recent_failures};
use pr_tracker_core::base::time::Timestamp;
use serde_json::Value;

use crate::commands::assert_sound;
use crate::support::{assert_inert, files_under, repository};

pub fn check(input: &[u8]) {
    let json = String::from_utf8_lossy(input);
    // A strict parser is the oracle for whatever it accepts.
    let strict: Value = serde_json::from_str(&json).unwrap_or_default();
    let named = |key: &str| strict[key].as_str().filter(|text| !text.is_empty());
    let payload = match Payload::parse(&json) {
        Ok(payload) => payload,
        Err(refusal) => {
            assert!(named("session_id").is_none() || refusal.why.contains("over"), "{refusal:?}");
            assert!(refusal.why.len() < 60 && refusal.why.is_ascii() && !refusal.why.contains('"'), "{refusal:?}");
            return assert_noted(refusal.session.as_deref(), &refusal.why);
        }
    };
    if strict.is_object() {
        assert_eq!(Some(payload.session_id.as_str()), named("session_id").or(named("conversation_id")));
        assert!(payload.cwd().as_deref() == named("cwd") || strict["workspace_roots"].is_array());
        assert!(payload.already_continued() == (strict["stop_hook_active"] == true) || !strict["loop_count"].is_null());
        assert!(named("agent_id").is_none() || payload.is_subagent());
    }
    assert_noted(Some(&payload.session_id), "why");
    payload.prompt("claude");
    assert!(payload.served_call().is_none_or(|call| call.session == payload.session_id));
    for mode in [Mode::Auto, Mode::PostMcp] {
        assert!(payload.subagent_drain(mode).is_none() || payload.is_subagent());
        if let Some(moment) = payload.moment(mode) {
            assert!(named("hook_event_name").is_none_or(|event| payload.event_name(moment) == event));
        }
        if let Some(call) = payload.tool_call(mode) {
            assert_sound(&call.findings(None).actions);
        }
    }
}

/// Whatever the session is called, its note is one bounded line that reads back safe to show.
fn assert_noted(session: Option<&str>, why: &str) {
    let now = Timestamp::default();
    let line = Note::new(now, session, why).to_line();
    assert!(line.len() < 2000 && line.trim_start().lines().count() == 1, "{line}");
    let failures = recent_failures(Note::read_all(&line).collect(), now);
    assert_eq!((failures.len(), failures[0].message.as_str()), (1, why));
    failures[0].session_id.iter().for_each(|id| assert_inert(id));
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    files_under(&repository().join("tests/fixtures/payloads"))
}
