use std::time::Duration;

use pr_tracker_core::base::time::{Timestamp, parse_span};
use pr_tracker_core::polling::budget::{ApiUsage, Denial, Priority, Quota, Receipt};
use pr_tracker_core::polling::load::{Load, Traffic};
use pr_tracker_core::polling::plan::Urgency;
use pr_tracker_core::polling::queue::{BatchSizes, fingerprint_points};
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
            period(State::Open, poll_rate, &settings(&format!("[refresh]\n{refresh}")), jitter).as_secs(),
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

fn spend(usage: &mut ApiUsage, points: u64, now: Timestamp) {
    usage.record(&Receipt::Spent { points, quota: None }, &settings(""), now);
}

fn limited(usage: &mut ApiUsage, retry_after: Option<Duration>, quota: Option<Quota>, now: Timestamp) -> Duration {
    usage.record(&Receipt::Limited { retry_after, quota }, &settings(""), now);
    usage.limit_ends_at(now).unwrap().since(now)
}

#[test]
fn spending_puts_off_spare_reads_then_changes_then_a_backlog_and_never_a_failure() {
    let order = [Urgency::Spare, Urgency::Change, Urgency::Backlog, Urgency::New, Urgency::Failure];
    for (spent, put_off) in [(60, 0), (70, 1), (201, 2), (601, 3), (100_000, 3)] {
        let mut usage = ApiUsage::default();
        spend(&mut usage, spent, START);
        let count = |now| {
            let pace = usage.pace(&settings(""), now);
            order.iter().filter(|&&urgency| !pace.allows(urgency, 1, Duration::ZERO, 1)).count()
        };
        assert_eq!((count(START), count(START + MINUTE * 60)), (put_off, 0), "{spent}");
        assert_eq!(usage.denial(Priority::Due, START), None);
    }
}

#[test]
fn ahead_of_the_pace_a_large_pr_waits_longer_than_a_small_one() {
    let mut usage = ApiUsage::default();
    spend(&mut usage, 200, START);
    let allows = |points, rivals| usage.pace(&settings(""), START).allows(Urgency::Change, points, MINUTE, rivals);
    assert_eq!([allows(1, 3), allows(3, 3), allows(1, 10)], [true, false, false]);
}

#[test]
fn whatever_the_demand_an_hour_stays_within_the_budget_and_has_no_gap() {
    for (count, longest_gap) in [(1, 10), (30, 10), (50, 15), (300, 90)] {
        let (mut usage, mut now, mut read_at) = (ApiUsage::default(), START, vec![START; count]);
        while now < START + MINUTE * 60 {
            let pace = usage.pace(&settings(""), now);
            spend(&mut usage, fingerprint_points(count, BatchSizes::default()) as u64, now);
            // Every PR changes at every tick.
            for read_at in read_at.iter_mut().filter(|at| pace.allows(Urgency::Change, 1, now.since(**at), count)) {
                spend(&mut usage, u64::from(count <= 50), now);
                *read_at = now;
            }
            let gap = pace.shortest_period(PollRate::Hot, (count, 0), BatchSizes::default()).max(MINUTE / 6);
            assert!(gap.as_secs() <= longest_gap, "{count}: {gap:?}");
            now = now + gap;
        }
        assert!(usage.spent(now) <= 1050, "{count}: {}", usage.spent(now));
    }
}

#[test]
fn no_number_from_github_overflows_or_stops_the_refresh_for_good() {
    let (mut usage, latest) = (ApiUsage::default(), START + MINUTE * 120);
    for remaining in [u64::MAX, 1 << 63] {
        usage.quota = Some(Quota::reported(5000, remaining, u64::MAX, START));
        assert_eq!(usage.denial(Priority::Due, START), None);
    }
    usage.quota = Some(Quota::reported(u64::MAX, 1, u64::MAX, START));
    assert_eq!(usage.denial(Priority::Due, START), Some(Denial::Reserve(latest)));

    usage.quota = Some(Quota::reported(0, 0, 0, START));
    for at in [START - MINUTE, START, START] {
        spend(&mut usage, u64::MAX, at);
    }
    assert_eq!((usage.spent(START), usage.pace(&settings(""), START).is_ahead()), (u64::MAX, true));
    assert_eq!(limited(&mut usage, Some(Duration::MAX), None, START), MINUTE * 120);
}

#[test]
fn the_reserve_yields_to_a_person_and_the_rate_limit_to_nobody() {
    let (mut usage, resets_at) = (ApiUsage::default(), START + MINUTE * 20);
    usage.quota = Some(Quota { limit: 5000, remaining: 499, resets_at });
    assert_eq!(usage.denial(Priority::Due, START), Some(Denial::Reserve(resets_at)));
    assert_eq!(usage.denial(Priority::Asked, START), None);

    let spent = Some(Quota { limit: 5000, remaining: 0, resets_at });
    let waits = [0, 0, 1].map(|minutes| limited(&mut usage, None, None, START + MINUTE * minutes));
    assert_eq!(waits, [MINUTE, MINUTE, MINUTE * 2], "requests that were sent together meet one limit");
    assert_eq!(limited(&mut usage, Some(MINUTE * 7), spent, START + MINUTE * 3), MINUTE * 7);
    assert_eq!(limited(&mut usage, None, spent, START + MINUTE * 10), MINUTE * 10);
    assert_eq!(usage.denial(Priority::Asked, START + MINUTE * 10), Some(Denial::RateLimited(resets_at)));
    assert!(Denial::RateLimited(resets_at).message().ends_with(&resets_at.iso()));
}

#[test]
fn githubs_time_runs_out_for_a_backlog_first_and_is_back_after_a_minute() {
    let order = [Traffic::Background, Traffic::Fingerprints, Traffic::Reads, Traffic::Rest];
    for (graphql, rest, held) in [(29, 0, 0), (30, 0, 1), (46, 0, 2), (50, 0, 3), (25, 47, 4)] {
        let mut load = Load::default();
        load.charge(false, Duration::from_secs(graphql - 5), START);
        load.charge(true, Duration::from_secs(rest), START);
        let count = |now| order.iter().filter(|&&traffic| !load.admits(traffic, Duration::from_secs(5), now)).count();
        assert_eq!((count(START), count(START + MINUTE)), (held, 0), "{graphql} {rest}");
    }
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
