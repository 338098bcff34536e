//! How fast the tracker may use an account's API quota.
//!
//! Most of the hourly budget comes in evenly, and the rest can be borrowed for a burst. An account that has borrowed it
//! all is *ahead of its pace*: it is then polled less often, and each PR gets a fair share of the reads. Nothing stops.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::time::Timestamp;
use crate::polling::plan::Urgency;
use crate::polling::queue::{BatchSizes, fingerprint_points};
use crate::polling::schedule::PollRate;
use crate::settings::Settings;

/// The longest wait for a rate limit. GitHub's windows last an hour, so a later reset is a fault and must not stop
/// polling for good.
const LONGEST_WAIT: Duration = Duration::from_hours(2);
const HOUR: Duration = Duration::from_hours(1);
/// How long a batch size that timed out is avoided.
const SMALL_BATCHES_FOR: Duration = Duration::from_mins(30);

/// The part of the budget that comes in evenly. The remaining fifth is `BURST`: fifteen minutes of that income.
const EVEN_SHARE: f64 = 0.8;
const BURST: Duration = Duration::from_mins(15);
/// How far ahead reads that can wait may go, and a backlog of first reads.
const SPARE_BURST: Duration = Duration::from_mins(5);
const BACKLOG_BURST: Duration = Duration::from_mins(45);
/// The parts of the budget for fingerprints and for changes while ahead. New failures and new PRs have the rest.
const FINGERPRINT_SHARE: f64 = 0.5;
const CHANGE_SHARE: f64 = 0.2;
/// What is left for the other PRs' fingerprints, however many are hot.
const QUIET_SHARE: f64 = 0.05;

/// Who wants a request made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Priority {
    /// A person or an agent is waiting for the answer. Only GitHub's own limit stops such a request.
    Asked,
    /// It has come due.
    Due,
}

/// Why a request is not made, and until when.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Denial {
    /// GitHub said to wait.
    RateLimited(Timestamp),
    /// The account has under a tenth of its quota left.
    Reserve(Timestamp),
}

impl Denial {
    /// When to ask again.
    pub fn until(self) -> Timestamp {
        match self {
            Self::RateLimited(until) | Self::Reserve(until) => until,
        }
    }

    /// What stops the reads, and when they return.
    pub fn message(self) -> String {
        let why = match self {
            Self::RateLimited(_) => "GitHub's rate limit is reached",
            Self::Reserve(_) => "the last tenth of GitHub's rate limit is kept for your agents",
        };
        format!("{why}; reading resumes at {}", self.until().iso())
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

/// What one request did to an account's usage.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Receipt {
    /// It cost points.
    Spent {
        /// How many.
        points: u64,
        /// The quota in the reply's headers.
        quota: Option<Quota>,
    },
    /// It met a rate limit.
    Limited {
        /// The wait that the reply names.
        retry_after: Option<Duration>,
        /// The quota in the reply's headers.
        quota: Option<Quota>,
    },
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
    /// When the even part of the budget will have paid for all that was spent.
    #[serde(skip_serializing_if = "Option::is_none")]
    paid_at: Option<Timestamp>,
    /// The sizes that worked after larger ones timed out, and when.
    #[serde(skip_serializing_if = "Option::is_none")]
    small_batches: Option<(BatchSizes, Timestamp)>,
}

impl ApiUsage {
    /// Points that the tracker spent in the last hour.
    pub fn spent(&self, now: Timestamp) -> u64 {
        self.spent.range(minute(now) - 60..=minute(now)).fold(0, |sum, (_, &points)| sum.saturating_add(points))
    }

    /// Counts a request.
    pub fn record(&mut self, receipt: &Receipt, settings: &Settings, now: Timestamp) {
        match *receipt {
            Receipt::Spent { points, quota } => {
                self.quota = quota.or(self.quota);
                // A reply that overtook a rate limit does not show that it is over.
                if self.limit_ends_at(now).is_none() {
                    self.limited_streak = 0;
                }
                self.spent.retain(|&at, _| (minute(now) - 60..=minute(now)).contains(&at));
                let spent = self.spent.entry(minute(now)).or_default();
                *spent = spent.saturating_add(points);
                let pace = self.pace(settings, now);
                self.paid_at = Some(now + (pace.lead + pace.time_for(points as f64, EVEN_SHARE)).min(HOUR));
            }
            // Requests that were sent together meet one limit, not several in a row.
            Receipt::Limited { .. } if self.limit_ends_at(now).is_some() => {}
            Receipt::Limited { retry_after, quota } => {
                let reset = quota.filter(|quota| quota.remaining == 0 && quota.resets_at > now);
                let guess = now + Duration::from_mins(1 << self.limited_streak.min(5));
                let until = retry_after.map(|wait| now + wait).or(reset.map(|quota| quota.resets_at)).unwrap_or(guess);
                self.limited_until = Some(until.clamp(now + Duration::from_secs(1), now + LONGEST_WAIT));
                self.limited_streak = self.limited_streak.saturating_add(1);
            }
        }
    }

    /// When the rate limit that stands now ends.
    pub fn limit_ends_at(&self, now: Timestamp) -> Option<Timestamp> {
        self.limited_until.filter(|&until| until > now)
    }

    /// Why a request may not be made now. The tracker's own budget is never the reason.
    pub fn denial(&self, priority: Priority, now: Timestamp) -> Option<Denial> {
        let low = self.quota.filter(|quota| priority == Priority::Due && quota.resets_at > now && quota.is_low());
        self.limit_ends_at(now).map(Denial::RateLimited).or(low.map(|quota| Denial::Reserve(quota.resets_at)))
    }

    /// How the account stands against its budget, which is less if the token's own quota is.
    pub fn pace(&self, settings: &Settings, now: Timestamp) -> Pace {
        let usable = self.quota.map_or(f64::MAX, |quota| quota.limit as f64 * 0.9);
        Pace {
            points_per_hour: f64::from(settings.github.points_per_hour).min(usable).max(1.0),
            lead: self.paid_at.map_or(Duration::ZERO, |paid_at| paid_at.since(now).min(HOUR)),
        }
    }

    /// How many PRs to put in a request.
    pub fn batch_sizes(&self, now: Timestamp) -> BatchSizes {
        let is_recent = |(_, at): &(BatchSizes, Timestamp)| *at <= now && now.since(*at) < SMALL_BATCHES_FOR;
        self.small_batches.filter(is_recent).map_or_else(BatchSizes::default, |(sizes, _)| sizes)
    }

    /// Notes that batches of these sizes worked, after larger ones had timed out.
    pub fn remember_batch_sizes(&mut self, sizes: BatchSizes, now: Timestamp) {
        self.small_batches = Some((sizes, now));
    }
}

fn minute(time: Timestamp) -> i64 {
    time.seconds().div_euclid(60)
}

/// How an account stands against its budget.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pace {
    points_per_hour: f64,
    /// How much of the future's budget has been spent.
    lead: Duration,
}

impl Pace {
    /// Whether the burst is used up.
    pub fn is_ahead(self) -> bool {
        self.lead >= BURST
    }

    /// Whether there are points for reads that can wait.
    pub fn has_spare(self) -> bool {
        self.lead < SPARE_BURST
    }

    /// Whether a PR may be read now, for about `points`. `rivals` is how many want a read, itself included.
    pub fn allows(self, urgency: Urgency, points: usize, since_read: Duration, rivals: usize) -> bool {
        // The further ahead the account gets, the longer each PR waits, so that the share holds for any number of them.
        let turn = self.time_for((points * rivals) as f64, CHANGE_SHARE).mul_f64(self.lead.div_duration_f64(BURST));
        match urgency {
            Urgency::Failure | Urgency::New => true,
            Urgency::Change => !self.is_ahead() || since_read >= turn,
            Urgency::Backlog => self.lead < BACKLOG_BURST,
            Urgency::Spare => self.has_spare(),
        }
    }

    /// The shortest time between two fingerprints of a PR, when `hot` PRs and `others` are polled in such batches.
    pub fn shortest_period(self, poll_rate: PollRate, (hot, others): (usize, usize), sizes: BatchSizes) -> Duration {
        let (count, share) = match (poll_rate, hot) {
            _ if !self.is_ahead() => return Duration::ZERO,
            (PollRate::Hot, _) => (hot, FINGERPRINT_SHARE),
            (_, 0) => (others, FINGERPRINT_SHARE),
            _ => (others, QUIET_SHARE),
        };
        self.time_for(fingerprint_points(count.max(1), sizes) as f64, share)
    }

    /// How long it takes for `points` to come in, from this share of the budget; an hour at most.
    fn time_for(self, points: f64, share: f64) -> Duration {
        HOUR.mul_f64((points / (self.points_per_hour * share)).min(1.0))
    }
}
