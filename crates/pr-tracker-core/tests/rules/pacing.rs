use std::time::Duration;

use pr_tracker_core::base::time::parse_span;
use pr_tracker_core::polling::budget::extra_fetch;
use pr_tracker_core::polling::budget::{ApiUsage, Denial, Priority, Quota};
use pr_tracker_core::polling::read_failure::{FailureCause, ReadFailure};
use pr_tracker_core::polling::schedule::{PollRate, next_due, period};
use pr_tracker_core::pr::snapshot::State;

use crate::world::{START, settings, text};

const MINUTE: Duration = Duration::from_mins(1);

#[test]
fn the_cadence() {
    for (refresh, poll_rate, jitter, seconds) in [
        ("", PollRate::Hot, 1.0, 10),
        ("", PollRate::Warm, 1.0, 60),
        ("", PollRate::Cold, -1.0, 270),
        ("", PollRate::Cold, 1.0, 330),
        ("interval_seconds = 4", PollRate::Hot, 0.0, 4),
        ("interval_seconds = 4", PollRate::Warm, 0.0, 4),
        ("interval_seconds = 4", PollRate::Cold, -1.0, 2),
    ] {
        assert_eq!(
            period(State::Open, poll_rate, &settings(&format!("[refresh]\n{refresh}")), jitter, false).as_secs(),
            seconds
        );
    }
}

#[test]
fn hot_prs_end_up_on_one_tick_wherever_they_start() {
    let step = Duration::from_secs(10);
    let mut due: Vec<_> = (0..30).map(|i| START + Duration::from_millis(i * 333)).collect();
    for _ in 0..100 {
        let (now, due_times) = (*due.iter().min().unwrap(), due.clone());
        let next = next_due(now, step, &due_times);
        assert!(next > now && next <= now + step);
        due.iter_mut().filter(|at| **at == now).for_each(|at| *at = next);
    }
    due.dedup();
    assert_eq!(due.len(), 1);
}

#[test]
fn the_budget_stops_sweeps_then_cold_then_warm_then_hot() {
    let order = [
        Priority::Sweep,
        Priority::Due(PollRate::Cold),
        Priority::Due(PollRate::Warm),
        Priority::Due(PollRate::Hot),
        Priority::Asked,
    ];
    for (spent, stopped) in [(399, 0), (400, 1), (700, 2), (850, 3), (999, 3), (1000, 4)] {
        let mut usage = ApiUsage::default();
        usage.spend(spent, START);
        let denied =
            |now| order.iter().take_while(|&&priority| usage.denial(priority, 1, &settings(""), now).is_some()).count();
        assert_eq!((denied(START + MINUTE * 59), denied(START + MINUTE * 61)), (stopped, 0), "{spent}");
    }
}

#[test]
fn no_number_from_github_overflows_or_stops_the_refresh_for_good() {
    let denial = |usage: &ApiUsage| usage.denial(Priority::Due(PollRate::Hot), 1, &settings(""), START);
    let (mut usage, latest) = (ApiUsage::default(), START + MINUTE * 120);
    for remaining in [u64::MAX, 1 << 63] {
        usage.quota = Some(Quota::reported(5000, remaining, u64::MAX, START));
        assert_eq!(denial(&usage), None);
    }
    usage.quota = Some(Quota::reported(u64::MAX, 1, u64::MAX, START));
    assert_eq!(denial(&usage), Some(Denial::Reserve(latest)));

    usage.quota = None;
    for at in [START - MINUTE, START, START] {
        usage.spend(u64::MAX, at);
    }
    assert_eq!((usage.spent(START), usage.budget_is_low(&settings(""), START)), (u64::MAX, true));
    assert!(matches!(denial(&usage), Some(Denial::Budget(_))));
    assert_eq!(usage.limited(Some(std::time::Duration::MAX), None, START), latest);
}

#[test]
fn the_reserve_yields_to_a_person_and_the_rate_limit_to_nobody() {
    let (mut usage, resets_at) = (ApiUsage::default(), START + MINUTE * 20);
    usage.quota = Some(Quota { limit: 5000, remaining: 499, resets_at });
    assert_eq!(usage.denial(Priority::Due(PollRate::Hot), 1, &settings(""), START), Some(Denial::Reserve(resets_at)));
    assert_eq!(usage.denial(Priority::Asked, 1, &settings(""), START), None);

    let spent = Some(Quota { limit: 5000, remaining: 0, resets_at });
    assert_eq!(
        [usage.limited(None, None, START), usage.limited(None, None, START)],
        [START + MINUTE, START + MINUTE * 2]
    );
    assert_eq!(usage.limited(Some(MINUTE * 7), spent, START), START + MINUTE * 7);
    assert_eq!(usage.limited(None, spent, START), resets_at);
    assert_eq!(usage.denial(Priority::Asked, 1, &settings(""), START), Some(Denial::RateLimited(resets_at)));
}

fn fail(steps: impl IntoIterator<Item = (FailureCause, u32)>) -> ReadFailure {
    let (mut read_failure, mut now) = (None, START);
    for (cause, minutes) in steps {
        now = now + MINUTE * minutes;
        read_failure = Some(ReadFailure::after(read_failure.as_ref(), cause, text("why"), now));
    }
    read_failure.unwrap()
}

#[test]
fn only_awake_minutes_of_being_hidden_end_a_watch() {
    let hidden = |count| vec![(FailureCause::Hidden, 1); count];
    assert!(!fail(hidden(15)).ends_watch() && fail(hidden(16)).ends_watch());
    assert!(!fail([hidden(15), vec![(FailureCause::Hidden, 8 * 60)]].concat()).ends_watch());
    assert!(!fail([vec![(FailureCause::Outage, 1); 100], hidden(2)].concat()).ends_watch());
}

#[test]
fn an_outage_is_told_once_and_ends_nothing() {
    let mut read_failure = fail([(FailureCause::Outage, 1); 100]);
    assert_eq!(
        (read_failure.event(7).is_some(), read_failure.event(7).is_some(), read_failure.ends_watch()),
        (true, false, false)
    );
    assert_eq!(fail([(FailureCause::Outage, 1); 3]).event(7), None);
}

#[test]
fn spans() {
    for (typed, seconds) in [("90", 90), ("30m", 1800), ("1h30m", 5400), ("2 Days", 172_800)] {
        assert_eq!(parse_span(typed), Ok(Duration::from_secs(seconds)));
    }
    for typed in ["", "0", "soon", "1h30", "-5m", "1.5h", "99999999999d"] {
        assert!(parse_span(typed).is_err(), "{typed}");
    }
}

#[test]
fn a_pr_that_stays_blocked_is_read_in_full_less_and_less() {
    let extra = |asks, unchanged, since| extra_fetch(asks, PollRate::Warm, MINUTE * unchanged, MINUTE * since);
    assert_eq!(extra(true, 1, 0), Some(Priority::Due(PollRate::Warm)));
    assert_eq!([extra(true, 60, 4), extra(true, 60, 5)], [None, Some(Priority::Due(PollRate::Cold))]);
    assert_eq!([extra(false, 1, 9), extra(false, 1, 10)], [None, Some(Priority::Sweep)]);
}
