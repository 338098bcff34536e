use std::time::Duration;

use pr_tracker_core::base::time::parse_span;
use pr_tracker_core::polling::budget::extra_read;
use pr_tracker_core::polling::budget::{Denial, Meter, Priority, Quota};
use pr_tracker_core::polling::read_failure::{Cause, Trouble};
use pr_tracker_core::polling::schedule::{Heat, next_due, period};
use pr_tracker_core::pr::snapshot::State;

use crate::world::{START, settings, text};

const MINUTE: Duration = Duration::from_mins(1);

#[test]
fn the_cadence() {
    for (refresh, heat, jitter, seconds) in [
        ("", Heat::Hot, 1.0, 10),
        ("", Heat::Warm, 1.0, 60),
        ("", Heat::Cold, -1.0, 270),
        ("", Heat::Cold, 1.0, 330),
        ("interval_seconds = 4", Heat::Hot, 0.0, 4),
        ("interval_seconds = 4", Heat::Warm, 0.0, 4),
        ("interval_seconds = 4", Heat::Cold, -1.0, 2),
    ] {
        assert_eq!(
            period(State::Open, heat, &settings(&format!("[refresh]\n{refresh}")), jitter, false).as_secs(),
            seconds
        );
    }
}

#[test]
fn hot_prs_end_up_on_one_tick_wherever_they_start() {
    let step = Duration::from_secs(10);
    let mut due: Vec<_> = (0..30).map(|i| START + Duration::from_millis(i * 333)).collect();
    for _ in 0..100 {
        let (now, ticks) = (*due.iter().min().unwrap(), due.clone());
        let next = next_due(now, step, &ticks);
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
        Priority::Due(Heat::Cold),
        Priority::Due(Heat::Warm),
        Priority::Due(Heat::Hot),
        Priority::Asked,
    ];
    for (spent, stopped) in [(399, 0), (400, 1), (700, 2), (850, 3), (999, 3), (1000, 4)] {
        let mut meter = Meter::default();
        meter.spend(spent, START);
        let denied =
            |now| order.iter().take_while(|&&priority| meter.denial(priority, 1, &settings(""), now).is_some()).count();
        assert_eq!((denied(START + MINUTE * 59), denied(START + MINUTE * 61)), (stopped, 0), "{spent}");
    }
}

#[test]
fn no_number_from_github_overflows_or_stops_the_refresh_for_good() {
    let denial = |meter: &Meter| meter.denial(Priority::Due(Heat::Hot), 1, &settings(""), START);
    let (mut meter, latest) = (Meter::default(), START + MINUTE * 120);
    for remaining in [u64::MAX, 1 << 63] {
        meter.quota = Some(Quota::reported(5000, remaining, u64::MAX, START));
        assert_eq!(denial(&meter), None);
    }
    meter.quota = Some(Quota::reported(u64::MAX, 1, u64::MAX, START));
    assert_eq!(denial(&meter), Some(Denial::Reserve(latest)));

    meter.quota = None;
    for at in [START - MINUTE, START, START] {
        meter.spend(u64::MAX, at);
    }
    assert_eq!((meter.spent(START), meter.is_thrifty(&settings(""), START)), (u64::MAX, true));
    assert!(matches!(denial(&meter), Some(Denial::Budget(_))));
    assert_eq!(meter.limited(Some(std::time::Duration::MAX), None, START), latest);
}

#[test]
fn the_reserve_yields_to_a_person_and_the_rate_limit_to_nobody() {
    let (mut meter, resets_at) = (Meter::default(), START + MINUTE * 20);
    meter.quota = Some(Quota { limit: 5000, remaining: 499, resets_at });
    assert_eq!(meter.denial(Priority::Due(Heat::Hot), 1, &settings(""), START), Some(Denial::Reserve(resets_at)));
    assert_eq!(meter.denial(Priority::Asked, 1, &settings(""), START), None);

    let spent = Some(Quota { limit: 5000, remaining: 0, resets_at });
    assert_eq!(
        [meter.limited(None, None, START), meter.limited(None, None, START)],
        [START + MINUTE, START + MINUTE * 2]
    );
    assert_eq!(meter.limited(Some(MINUTE * 7), spent, START), START + MINUTE * 7);
    assert_eq!(meter.limited(None, spent, START), resets_at);
    assert_eq!(meter.denial(Priority::Asked, 1, &settings(""), START), Some(Denial::RateLimited(resets_at)));
}

fn fail(steps: impl IntoIterator<Item = (Cause, u32)>) -> Trouble {
    let (mut trouble, mut now) = (None, START);
    for (cause, minutes) in steps {
        now = now + MINUTE * minutes;
        trouble = Some(Trouble::after(trouble.as_ref(), cause, text("why"), now));
    }
    trouble.unwrap()
}

#[test]
fn only_awake_minutes_of_being_hidden_end_a_watch() {
    let hidden = |count| vec![(Cause::Hidden, 1); count];
    assert!(!fail(hidden(15)).ends_watch() && fail(hidden(16)).ends_watch());
    assert!(!fail([hidden(15), vec![(Cause::Hidden, 8 * 60)]].concat()).ends_watch());
    assert!(!fail([vec![(Cause::Outage, 1); 100], hidden(2)].concat()).ends_watch());
}

#[test]
fn an_outage_is_told_once_and_ends_nothing() {
    let mut trouble = fail([(Cause::Outage, 1); 100]);
    assert_eq!((trouble.news(7).is_some(), trouble.news(7).is_some(), trouble.ends_watch()), (true, false, false));
    assert_eq!(fail([(Cause::Outage, 1); 3]).news(7), None);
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
    let extra = |asks, unchanged, since| extra_read(asks, Heat::Warm, MINUTE * unchanged, MINUTE * since);
    assert_eq!(extra(true, 1, 0), Some(Priority::Due(Heat::Warm)));
    assert_eq!([extra(true, 60, 4), extra(true, 60, 5)], [None, Some(Priority::Due(Heat::Cold))]);
    assert_eq!([extra(false, 1, 9), extra(false, 1, 10)], [None, Some(Priority::Sweep)]);
}
