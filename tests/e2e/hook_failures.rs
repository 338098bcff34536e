//! The hook is silent, and `status` says what it could not do.

use crate::support::*;

#[test]
fn a_refused_payload_is_named_and_never_quoted() {
    let rig = rig();
    for payload in ["private words", r#"{"session_id": "s9", "private words"#, r#"{"prompt": "private words"}"#] {
        assert_eq!(rig.call(&["hook"]).stdin(payload).output().to_string(), "");
    }
    rig.hook(&["--no-such-flag"], &json!({}));
    rig.hook(&["--no-such-flag"], &json!({}));
    status(&rig)
        .has("Hook failures")
        .has("ago: the payload is not a JSON object")
        .has("ago in session s9: the payload is not valid JSON")
        .has("ago: the payload has no session_id")
        .has_once("ago (2 times): the hook's arguments are wrong");
    assert!(!is_stored(&rig, "private words"));
}

#[test]
fn a_ledger_that_failed_is_remembered_once_it_is_mended() {
    let rig = rig();
    let ledger = rig.write(rig.state().join("prs.db"), "not a database".repeat(500));
    rig.create(1, json!({}));
    std::fs::remove_file(ledger).unwrap();
    hook_failures(&rig).has_once("s1: the ledger").has("is damaged");
}

#[test]
fn a_note_that_cannot_be_written_still_shows() {
    let rig = rig();
    std::fs::create_dir_all(rig.state().join("hook-failures")).unwrap();
    rig.hook(&[], &json!({}));
    hook_failures(&rig).has("could not write down why");
}

#[test]
fn good_calls_and_hooks_that_are_off_leave_nothing() {
    let mut rig = rig();
    rig.told();
    rig.agent().shell("gh pr create --title 'never closed", "");
    rig.agent().event("SubagentStop", json!({}));
    rig.set_env("PR_TRACKER_DISABLE", "1");
    rig.hook(&[], &json!({}));
    rig.hook(&["--no-such-flag"], &json!({}));
    assert!(!rig.state().exists());
}

#[test]
fn notes_are_bounded_and_lapse() {
    let rig = rig();
    let tracker = pr_tracker_sdk::Tracker::builder().state_dir(rig.state());
    let now = tracker.clone().build().unwrap();
    for session in 0..1000 {
        now.hook(&format!(r#"{{"session_id": "{session}{}", "#, "x".repeat(3000)), &Default::default()).unwrap();
    }
    let failures = now.status().unwrap().hook_failures;
    assert_eq!(failures.len(), 20);
    assert!(failures[0].session_id.as_ref().unwrap().starts_with("999x"));
    assert!(walk(&rig.state()).iter().map(|file| file.metadata().unwrap().len()).sum::<u64>() < 70_000);

    let tomorrow = tracker.clock(|| std::time::SystemTime::now() + std::time::Duration::from_hours(25));
    assert_eq!(tomorrow.build().unwrap().status().unwrap().hook_failures, []);
}
