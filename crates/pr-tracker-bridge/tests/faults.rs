//! What the bridge does with a panic, and with a claim that nobody is left to take.

use pr_tracker_bridge::{Call, Tracker, call};

#[test]
fn a_panic_becomes_an_error_and_the_tracker_goes_on() {
    let folder = tempfile::tempdir().unwrap();
    let tracker = Tracker::builder().state_dir(folder.path()).build().unwrap();
    let panicking = Call { tracker: &tracker, payload: "", cancelled: &|| panic!("out of cheese") };

    let fault = call(&panicking, "watch", "{}").unwrap_err();
    assert_eq!((fault.code, fault.message.as_str()), ("internal", "this is a bug in pr-tracker: out of cheese"));
    // It is not `already_running`, so the panic gave the watcher's lock back.
    assert_eq!(call(&Call { cancelled: &|| true, ..panicking }, "watch", "{}").unwrap(), r#""cancelled""#);
}

#[test]
fn a_claim_is_released_when_its_wait_was_cancelled_meanwhile() {
    let folder = tempfile::tempdir().unwrap();
    let tracker = Tracker::builder().state_dir(folder.path()).build().unwrap();
    let line = tracker.queue_test_event("s1").unwrap();
    let is_claimed = || tracker.peek(Some("s1")).unwrap().is_none();
    let waiting = Call { tracker: &tracker, payload: r#"{"session_id": "s1"}"#, cancelled: &is_claimed };

    assert_eq!(call(&waiting, "wait", "{}").unwrap(), "null");
    assert!(tracker.peek(Some("s1")).unwrap().unwrap().contains(&line));
}
