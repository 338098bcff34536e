//! When a PR is read next.

use std::time::Duration;

use crate::base::time::{Timestamp, seconds};
use crate::pr::snapshot::{Snapshot, State};
use crate::settings::Settings;

/// How long a PR stays hot after a push or other activity.
pub const JUST_AFTER: Duration = Duration::from_mins(2);
/// How long GitHub needs before a push or a re-run is worth looking for.
pub const PUSH_DELAY: Duration = Duration::from_secs(3);
/// The period while a session listens.
pub const WARM: Duration = Duration::from_mins(1);
/// How long after its last change a PR that is not due joins another's tick, if that has a free place.
pub const RIDES_ALONG: Duration = Duration::from_hours(1);
/// How long a closed PR is still read, in case it is reopened.
pub const REOPEN_WINDOW: Duration = Duration::from_hours(24);
/// How long a PR may be unreadable, counted awake, before its sessions are told.
pub const PATIENCE: Duration = Duration::from_mins(15);

/// How much attention a PR gets.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum PollRate {
    /// Checks are running, or something just happened.
    Hot,
    /// A session is listening.
    Warm,
    /// Neither.
    Cold,
}

impl PollRate {
    /// The rate of a PR that is hot until `hot_until`.
    pub fn of(hot_until: Timestamp, listening: bool, now: Timestamp) -> Self {
        match (now < hot_until, listening) {
            (true, _) => Self::Hot,
            (_, true) => Self::Warm,
            _ => Self::Cold,
        }
    }

    /// How long after a full read the next is made, whatever the fingerprint says. A hot PR is read as it changes.
    pub(crate) fn sweep_after(self) -> Option<Duration> {
        match self {
            Self::Hot => None,
            Self::Warm => Some(Duration::from_mins(10)),
            Self::Cold => Some(Duration::from_hours(1)),
        }
    }
}

/// Until when a PR that last changed at `changed_at` is hot. A check that is stuck cools down.
pub fn hot_until(snapshot: &Snapshot, changed_at: Timestamp) -> Timestamp {
    let checks = &snapshot.checks;
    let span = match snapshot.pull.state {
        State::Open if checks.is_running() => Duration::from_hours(1),
        State::Open if checks.awaits_suite || checks.awaits_successor() => Duration::from_mins(5),
        State::Open => JUST_AFTER,
        State::Merged => {
            let merge = snapshot.merge.as_ref();
            return merge.map_or(changed_at, |merge| merge.watched_until(changed_at));
        }
        State::Closed => Duration::ZERO,
    };
    changed_at + span
}

/// When a PR that is read for the first time last changed.
pub fn last_activity(snapshot: &Snapshot, now: Timestamp) -> Timestamp {
    let checks = snapshot.checks.runs.iter().filter_map(|run| run.changed_at);
    checks.fold(snapshot.pull.updated_at, Timestamp::max).min(now)
}

/// The time between reads. `jitter` is between -1 and 1.
pub fn period(state: State, poll_rate: PollRate, settings: &Settings, jitter: f64) -> Duration {
    let refresh = &settings.refresh;
    let interval = seconds(refresh.interval_seconds);
    let spread = seconds(refresh.jitter_seconds).min(interval / 2);
    let cold = interval - spread + spread.mul_f64(1.0 + jitter.clamp(-1.0, 1.0));
    match (state, poll_rate) {
        (State::Open, PollRate::Hot) => seconds(refresh.active_seconds).min(interval),
        (State::Open, PollRate::Warm) => WARM.min(interval),
        (State::Merged, PollRate::Hot) => WARM.min(interval),
        (State::Open | State::Merged, _) => cold,
        (State::Closed, _) => cold * 6,
    }
}

/// The next due time. It joins one of the `due_times` that other PRs have, if that is at most 60% of a period early.
///
/// With just half, two ticks half a period apart would each miss the other for good, since reads begin a little late.
pub fn next_due(now: Timestamp, period: Duration, due_times: &[Timestamp]) -> Timestamp {
    let window = now + period * 2 / 5..=now + period;
    due_times.iter().copied().filter(|due_time| window.contains(due_time)).max().unwrap_or(now + period)
}

/// How soon to ask again whether a PR conflicts, when GitHub has been working that out for `computing_for`.
pub fn mergeability_retry(computing_for: Duration) -> Option<Duration> {
    (computing_for < Duration::from_mins(1)).then(|| computing_for.max(Duration::from_secs(3)))
}

/// How long to leave something that has failed `failures` times in a row.
pub fn backoff(failures: u32) -> Duration {
    (Duration::from_secs(10) * 2u32.pow(failures.saturating_sub(1).min(5))).min(Duration::from_mins(2))
}

/// How much of the time between two failed reads counts as failing. A long gap means that the machine slept.
pub fn awake_part(gap: Duration) -> Duration {
    if gap > Duration::from_mins(7) { Duration::ZERO } else { gap.min(Duration::from_secs(150)) }
}
