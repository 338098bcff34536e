//! How much of an account's API quota the tracker may use.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::time::Timestamp;
use crate::polling::schedule::PollRate;
use crate::settings::Settings;

/// The longest wait for a rate limit. GitHub's windows last an hour, so a later reset is a fault and must not stop
/// polling for good.
const LONGEST_WAIT: Duration = Duration::from_hours(2);

/// What a request is for, which decides how early the budget stops it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Priority {
    /// A person or an agent is waiting for the answer. Only GitHub's own limit stops such a request.
    Asked,
    /// A PR is due.
    Due(PollRate),
    /// A periodic full fetch of a PR whose fingerprint has not changed.
    Sweep,
}

/// Why a request is not made, and until when.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Denial {
    /// GitHub said to wait.
    RateLimited(Timestamp),
    /// The account has under a tenth of its quota left.
    Reserve(Timestamp),
    /// `github.points_per_hour` is used up, for work of this priority.
    Budget(Timestamp),
}

impl Denial {
    /// When to ask again.
    pub fn until(self) -> Timestamp {
        match self {
            Self::RateLimited(until) | Self::Reserve(until) | Self::Budget(until) => until,
        }
    }
}

/// What GitHub last said of an account's quota.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Quota {
    /// Points an hour.
    pub limit: u64,
    /// Points left.
    pub remaining: u64,
    /// When GitHub resets the points.
    pub resets_at: Timestamp,
}

impl Quota {
    /// The quota in a reply's headers, whose numbers are not trusted. `reset` is in Unix seconds.
    pub fn reported(limit: u64, remaining: u64, reset: u64, now: Timestamp) -> Self {
        let resets_at = Timestamp::from_seconds(reset.try_into().unwrap_or(i64::MAX)).min(now + LONGEST_WAIT);
        Self { limit, remaining, resets_at }
    }

    fn is_low(self) -> bool {
        self.remaining.saturating_mul(10) < self.limit
    }
}

/// One account's use of the API. This is the form that the ledger stores.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ApiUsage {
    /// `None` on a server that has no limit.
    pub quota: Option<Quota>,
    /// Points spent, by minute since the epoch.
    spent: BTreeMap<i64, u64>,
    limited_until: Option<Timestamp>,
    limited_streak: u32,
}

impl ApiUsage {
    /// Points that the tracker spent in the last hour.
    pub fn spent(&self, now: Timestamp) -> u64 {
        self.spent.range(minute(now) - 60..=minute(now)).fold(0, |sum, (_, &points)| sum.saturating_add(points))
    }

    /// Counts a request.
    pub fn spend(&mut self, points: u64, now: Timestamp) {
        self.spent.retain(|&at, _| (minute(now) - 60..=minute(now)).contains(&at));
        let spent = self.spent.entry(minute(now)).or_default();
        *spent = spent.saturating_add(points);
    }

    /// Notes a reply that was not a rate limit.
    pub fn answered(&mut self) {
        self.limited_streak = 0;
    }

    /// Notes a rate limit, and returns when it ends: when GitHub says, or else after a minute that doubles with each
    /// limit in a row.
    pub fn limited(&mut self, retry_after: Option<Duration>, quota: Option<Quota>, now: Timestamp) -> Timestamp {
        let reset = quota.filter(|quota| quota.remaining == 0 && quota.resets_at > now).map(|quota| quota.resets_at);
        let guess = now + Duration::from_mins(1 << self.limited_streak.min(5));
        let until = retry_after.map(|wait| now + wait).or(reset).unwrap_or(guess).min(now + LONGEST_WAIT);
        self.limited_streak = self.limited_streak.saturating_add(1);
        *self.limited_until.insert(until)
    }

    /// Whether hot PRs should slow down to make the rest of the budget last.
    pub fn budget_is_low(&self, settings: &Settings, now: Timestamp) -> bool {
        self.spent(now).saturating_mul(100) >= u64::from(settings.github.points_per_hour) * 80
    }

    /// Why a request that costs about `points` may not be made now.
    pub fn denial(&self, priority: Priority, points: u64, settings: &Settings, now: Timestamp) -> Option<Denial> {
        if let Some(until) = self.limited_until.filter(|&until| until > now) {
            return Some(Denial::RateLimited(until));
        }
        let percent = match priority {
            Priority::Asked => return None,
            Priority::Due(PollRate::Hot) => 100,
            Priority::Due(PollRate::Warm) => 85,
            Priority::Due(PollRate::Cold) => 70,
            Priority::Sweep => 40,
        };
        if let Some(quota) = self.quota.filter(|quota| quota.resets_at > now && quota.is_low()) {
            return Some(Denial::Reserve(quota.resets_at));
        }
        let (spent, budget) = (self.spent(now), u64::from(settings.github.points_per_hour));
        let next_minute = Timestamp::from_seconds((minute(now) + 1) * 60);
        (spent.saturating_mul(100) >= budget * percent || spent.saturating_add(points) > budget)
            .then_some(Denial::Budget(next_minute))
    }
}

fn minute(time: Timestamp) -> i64 {
    time.seconds().div_euclid(60)
}

/// The priority of a full fetch of a PR whose fingerprint has not changed, or `None` if none is due.
///
/// A PR with `asks_again` is fetched less often the longer it stays unchanged, so that a base branch which
/// stays red cannot use up the budget.
pub fn extra_fetch(
    asks_again: bool,
    poll_rate: PollRate,
    unchanged_for: Duration,
    since_detail: Duration,
) -> Option<Priority> {
    const EAGER: Duration = Duration::from_mins(3);
    if asks_again && unchanged_for < EAGER {
        Some(Priority::Due(poll_rate))
    } else if asks_again && since_detail >= (unchanged_for / 4).min(Duration::from_mins(5)) {
        Some(Priority::Due(PollRate::Cold))
    } else {
        (since_detail >= poll_rate.sweep_after()).then_some(Priority::Sweep)
    }
}
