use std::time::Duration;

use pr_tracker_core::agent::session::Liveness;
use pr_tracker_core::delivery::wake::{
    NoWakeReason, WakeContext, WakeCount, hold, is_taken, no_wake_reason, should_rearm,
};
use pr_tracker_core::event::{EventKind, Fact, StoredEvent, Urgency};

use crate::world::{START, settings, text};

#[test]
fn the_default_kinds_that_wake() {
    let waking: Vec<&str> =
        EventKind::ALL.iter().filter(|kind| kind.wakes_by_default()).map(|kind| kind.name()).collect();
    assert_eq!(
        waking,
        [
            "checks_failed",
            "base_recovered",
            "review_changed",
            "feedback",
            "conflict",
            "dequeued",
            "parent_merged",
            "request",
            "rerun_ready",
            "broke_base",
            "push_stranded",
            "parent_changed",
            "deferral_ended"
        ]
    );
}

#[test]
fn settings_decide_what_wakes() {
    for (notify, kind, urgency, expected) in [
        ("", EventKind::ChecksPassed, Urgency::Normal, Some(NoWakeReason::EventKind)),
        ("", EventKind::ChecksPassed, Urgency::Awaited, None),
        ("wake_on = ['merged']", EventKind::Merged, Urgency::Normal, None),
        ("wake_on = ['merged']", EventKind::ChecksFailed, Urgency::Normal, Some(NoWakeReason::EventKind)),
        ("wake_on = []", EventKind::ChecksPassed, Urgency::Awaited, Some(NoWakeReason::EventKind)),
        ("wake_on = []", EventKind::ChecksPassed, Urgency::Requested, None),
        ("reviewers = ['ANN']", EventKind::Feedback, Urgency::Normal, None),
        ("reviewers = ['bob']", EventKind::ReviewChanged, Urgency::Normal, Some(NoWakeReason::Reviewer)),
        ("reviewers = ['bob']", EventKind::Conflict, Urgency::Normal, None),
        ("wake = false", EventKind::ChecksFailed, Urgency::Normal, Some(NoWakeReason::SwitchedOff)),
        ("post_tool_use = false", EventKind::ChecksFailed, Urgency::Normal, Some(NoWakeReason::SwitchedOff)),
    ] {
        let event = StoredEvent { urgency, author: Some(text("Ann")), ..StoredEvent::new(kind, String::new()) };
        assert_eq!(
            no_wake_reason(&event, WakeContext::default(), &settings(&format!("[notify]\n{notify}"))),
            expected,
            "{notify} {kind:?}"
        );
    }
}

#[test]
fn feedback_and_the_rest_are_capped_apart() {
    let wake_context = WakeContext { wakes: WakeCount { feedback: 10, other: 9 }, ..WakeContext::default() };
    let review_state = |kind| no_wake_reason(&StoredEvent::new(kind, String::new()), wake_context, &settings(""));
    assert_eq!(
        (review_state(EventKind::Feedback), review_state(EventKind::ChecksFailed)),
        (Some(NoWakeReason::Capped), None)
    );
}

#[test]
fn a_wake_holds_the_next_for_the_rest_of_the_batch() {
    let after = |seconds| hold(Some(START), &settings(""), START + Duration::from_secs(seconds)).as_secs();
    assert_eq!([after(0), after(12), after(31)], [30, 18, 0]);
    assert!(hold(Some(START + Duration::from_hours(9)), &settings(""), START).is_zero(), "the clock was set back");
}

#[test]
fn only_a_long_waiter_rearms_twice() {
    let rearms = |hours, again| should_rearm(Duration::from_hours(hours), again, &settings(""));
    assert_eq!([rearms(1, false), rearms(1, true), rearms(24, true)], [true, false, true]);
}

#[test]
fn a_session_is_live_until_its_end_its_hosts_or_a_silent_day() {
    let liveness = Liveness { active_at: START, ..Liveness::default() };
    let monday = START + Duration::from_hours(60);
    assert!(liveness.is_live(START + Duration::from_hours(23)) && !liveness.is_live(monday));
    assert!(Liveness { has_waiter: true, ..liveness }.is_listening(monday));
    assert!(!Liveness { has_waiter: true, agent_is_gone: true, ..liveness }.is_live(START));
    assert!(!Liveness { ended_at: Some(START), ..liveness }.is_live(START));
}

#[test]
fn a_request_wakes_its_session_even_once_another_follows() {
    let wake_context = WakeContext { superseded: true, ..WakeContext::default() };
    let review_state = |kind| no_wake_reason(&StoredEvent::new(kind, String::new()), wake_context, &settings(""));
    assert_eq!(
        (review_state(EventKind::Request), review_state(EventKind::Conflict)),
        (None, Some(NoWakeReason::Superseded))
    );
}

#[test]
fn only_what_woke_another_session_is_taken() {
    let event = |kind, keys: &[&str]| StoredEvent {
        facts: keys.iter().map(|key| Fact { key: key.to_string(), version: "1".into() }).collect(),
        ..StoredEvent::new(kind, String::new())
    };
    let later = START + Duration::from_secs(60);
    let others =
        [(event(EventKind::ChecksFailed, &["test"]), START), (event(EventKind::Conflict, &["conflict"]), START)];
    assert!(is_taken(&event(EventKind::ChecksFailed, &["test"]), later, &others));
    assert!(!is_taken(&event(EventKind::ChecksFailed, &["test", "lint"]), START, &others));
    assert!(!is_taken(&event(EventKind::Feedback, &["remark"]), START, &others));
    assert!(is_taken(&event(EventKind::Conflict, &["conflict"]), START, &others));
    assert!(!is_taken(&event(EventKind::Conflict, &["conflict"]), later, &others), "it may be a new conflict");
}
