use std::time::Duration;

use pr_tracker_core::agent::session::Signs;
use pr_tracker_core::delivery::wake::{Quiet, Standing, WakeCount, hold, is_taken, quiet, should_rearm};
use pr_tracker_core::event::{Event, Fact, Kind, Urgency};

use crate::world::{START, settings, text};

#[test]
fn the_default_kinds_that_wake() {
    let waking: Vec<&str> = Kind::ALL.iter().filter(|kind| kind.wakes_by_default()).map(|kind| kind.name()).collect();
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
            "request"
        ]
    );
}

#[test]
fn settings_decide_what_wakes() {
    for (notify, kind, urgency, expected) in [
        ("", Kind::ChecksPassed, Urgency::Normal, Some(Quiet::Kind)),
        ("", Kind::ChecksPassed, Urgency::Awaited, None),
        ("wake_on = ['merged']", Kind::Merged, Urgency::Normal, None),
        ("wake_on = ['merged']", Kind::ChecksFailed, Urgency::Normal, Some(Quiet::Kind)),
        ("wake_on = []", Kind::ChecksPassed, Urgency::Awaited, Some(Quiet::Kind)),
        ("wake_on = []", Kind::ChecksPassed, Urgency::Requested, None),
        ("reviewers = ['ANN']", Kind::Feedback, Urgency::Normal, None),
        ("reviewers = ['bob']", Kind::ReviewChanged, Urgency::Normal, Some(Quiet::Reviewer)),
        ("reviewers = ['bob']", Kind::Conflict, Urgency::Normal, None),
        ("wake = false", Kind::ChecksFailed, Urgency::Normal, Some(Quiet::SwitchedOff)),
        ("post_tool_use = false", Kind::ChecksFailed, Urgency::Normal, Some(Quiet::SwitchedOff)),
    ] {
        let event = Event { urgency, author: Some(text("Ann")), ..Event::new(kind, String::new()) };
        assert_eq!(
            quiet(&event, Standing::default(), &settings(&format!("[notify]\n{notify}"))),
            expected,
            "{notify} {kind:?}"
        );
    }
}

#[test]
fn feedback_and_the_rest_are_capped_apart() {
    let standing = Standing { wakes: WakeCount { feedback: 10, other: 9 }, ..Standing::default() };
    let verdict = |kind| quiet(&Event::new(kind, String::new()), standing, &settings(""));
    assert_eq!((verdict(Kind::Feedback), verdict(Kind::ChecksFailed)), (Some(Quiet::Capped), None));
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
    let signs = Signs { active_at: START, ..Signs::default() };
    let monday = START + Duration::from_hours(60);
    assert!(signs.is_live(START + Duration::from_hours(23)) && !signs.is_live(monday));
    assert!(Signs { has_waiter: true, ..signs }.is_listening(monday));
    assert!(!Signs { has_waiter: true, host_is_gone: true, ..signs }.is_live(START));
    assert!(!Signs { ended_at: Some(START), ..signs }.is_live(START));
}

#[test]
fn a_request_wakes_its_session_even_once_another_follows() {
    let standing = Standing { superseded: true, ..Standing::default() };
    let verdict = |kind| quiet(&Event::new(kind, String::new()), standing, &settings(""));
    assert_eq!((verdict(Kind::Request), verdict(Kind::Conflict)), (None, Some(Quiet::Superseded)));
}

#[test]
fn only_what_woke_another_session_is_taken() {
    let event = |kind, keys: &[&str]| Event {
        facts: keys.iter().map(|key| Fact { key: key.to_string(), version: "1".into() }).collect(),
        ..Event::new(kind, String::new())
    };
    let later = START + Duration::from_secs(60);
    let others = [(event(Kind::ChecksFailed, &["test"]), START), (event(Kind::Conflict, &["conflict"]), START)];
    assert!(is_taken(&event(Kind::ChecksFailed, &["test"]), later, &others));
    assert!(!is_taken(&event(Kind::ChecksFailed, &["test", "lint"]), START, &others));
    assert!(!is_taken(&event(Kind::Feedback, &["remark"]), START, &others));
    assert!(is_taken(&event(Kind::Conflict, &["conflict"]), START, &others));
    assert!(!is_taken(&event(Kind::Conflict, &["conflict"]), later, &others), "it may be a new conflict");
}
