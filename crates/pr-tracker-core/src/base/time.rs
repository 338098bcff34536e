//! Time as a value: the caller reads the clock and hands the result in.

use std::ops::{Add, Sub};
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// A moment, in milliseconds since the Unix epoch.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Timestamp(i64);

impl Timestamp {
    /// The moment that many milliseconds after the epoch.
    pub const fn from_millis(millis: i64) -> Self {
        Self(millis)
    }

    /// The moment that many seconds after the epoch.
    pub const fn from_seconds(seconds: i64) -> Self {
        Self(seconds.saturating_mul(1000))
    }

    /// Reads a time as GitHub writes it.
    pub fn parse(iso: &str) -> Option<Self> {
        iso.parse::<jiff::Timestamp>().ok().map(|time| Self(time.as_millisecond()))
    }

    /// Milliseconds since the epoch.
    pub const fn millis(self) -> i64 {
        self.0
    }

    /// Whole seconds since the epoch.
    pub const fn seconds(self) -> i64 {
        self.0.div_euclid(1000)
    }

    /// How long after `earlier` this is; zero if it is not later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0).try_into().unwrap_or(0))
    }

    /// The time in ISO 8601, in UTC, to the second.
    pub fn iso(self) -> String {
        jiff::Timestamp::from_second(self.seconds()).unwrap_or(jiff::Timestamp::MAX).to_string()
    }
}

impl Add<Duration> for Timestamp {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        Self(self.0.saturating_add(span.as_millis().try_into().unwrap_or(i64::MAX)))
    }
}

impl Sub<Duration> for Timestamp {
    type Output = Self;

    fn sub(self, span: Duration) -> Self {
        Self(self.0.saturating_sub(span.as_millis().try_into().unwrap_or(i64::MAX)))
    }
}

/// A duration of `count` seconds.
pub const fn seconds(count: u32) -> Duration {
    Duration::from_secs(count as u64)
}

/// A duration of `count` days.
pub const fn days(count: u32) -> Duration {
    Duration::from_hours(count as u64 * 24)
}

/// Reads a span such as `90s`, `30m`, `1h30m` or `2d`. A bare number is seconds.
pub fn parse_span(text: &str) -> Result<Duration, String> {
    let bad = || format!("{text:?} is not a length of time; write it like 90s, 30m, 1h30m or 2d");
    let compact = text.replace(' ', "").to_ascii_lowercase();
    let (mut rest, mut total) = (compact.as_str(), Duration::ZERO);
    while !rest.is_empty() {
        let (digits, tail) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
        let (unit, tail) = tail.split_at(tail.find(|c: char| c.is_ascii_digit()).unwrap_or(tail.len()));
        let scale = match unit {
            "" if digits.len() == compact.len() => 1,
            "s" | "sec" | "secs" | "second" | "seconds" => 1,
            "m" | "min" | "mins" | "minute" | "minutes" => 60,
            "h" | "hr" | "hour" | "hours" => 3600,
            "d" | "day" | "days" => 86_400,
            _ => return Err(bad()),
        };
        total = total.saturating_add(seconds(digits.parse().map_err(|_| bad())?) * scale);
        rest = tail;
    }
    if total.is_zero() { Err(bad()) } else { Ok(total) }
}

/// A span in its largest whole unit, such as `5m`.
pub fn brief(span: Duration) -> String {
    match span.as_secs() {
        seconds @ ..120 => format!("{seconds}s"),
        seconds @ ..7200 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// As [`brief`], in steps no finer than a minute, for a screen that is seldom redrawn.
pub fn brief_age(span: Duration) -> String {
    match span.as_secs() {
        ..60 => "<1m".to_owned(),
        60..120 => "1m".to_owned(),
        _ => brief(span),
    }
}
