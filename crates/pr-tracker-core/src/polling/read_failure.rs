//! Failed fetches of a PR: the back-off, the event that reports them, and when they end the watch.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::text::Text;
use crate::base::time::Timestamp;
use crate::event::data::UnreachableData;
use crate::event::{EventKind, Fact, StoredEvent, Urgency};
use crate::polling::schedule::{PATIENCE, awake_part, backoff};

/// Why a fetch failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FailureCause {
    /// There is no token, or GitHub refused it.
    Login,
    /// A program's token provider gave no token, or one that GitHub refused.
    Provider,
    /// The PR is gone, or hidden from this login.
    Hidden,
    /// The organisation wants the token authorised for single sign-on.
    Sso,
    /// GitHub or the network is failing.
    Outage,
    /// GitHub's rate limit is reached, or all but.
    RateLimit,
    /// The organisation refuses this login or this address, and GitHub's message says why.
    Refused,
    /// The repository is hidden from this login, and sessions here also use another.
    OtherLogin,
}

impl FailureCause {
    /// Whether the person must mend a login, or name another.
    #[doc(hidden)]
    pub fn is_about_login(self) -> bool {
        matches!(self, Self::Login | Self::Provider | Self::Sso | Self::Refused | Self::OtherLogin)
    }

    /// What a person can do about it.
    pub fn fix(self, host: &str) -> String {
        match self {
            Self::Login => format!("run `gh auth login --hostname {host}`, or set the token variable"),
            Self::Provider => "check the token provider of the program that uses pr-tracker".into(),
            Self::Hidden => {
                "check `gh auth status`, or name the owner's login under [github.accounts]; untrack it if it is gone"
                    .into()
            }
            Self::Sso => format!("authorise the token for the organisation: `gh auth refresh --hostname {host}`"),
            Self::Outage => "check the network and GitHub's status; it is retried by itself".into(),
            Self::RateLimit => "wait, or find what else spends this login's quota".into(),
            Self::Refused => {
                "do what GitHub's message asks, or name another login for the owner under [github.accounts]".into()
            }
            Self::OtherLogin => {
                "log in to each account with gh, and name the owner's login under [github.accounts]".into()
            }
        }
    }
}

/// Consecutive failed fetches of one PR. This is the form that the ledger stores.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReadFailure {
    /// Why the last fetch failed.
    pub cause: FailureCause,
    /// What went wrong, with the login that was used.
    pub message: Text,
    /// When the first fetch failed.
    pub since: Timestamp,
    /// When the last fetch failed.
    pub last_at: Timestamp,
    /// How many fetches in a row have failed.
    pub failures: u32,
    awake_seconds: u64,
    #[serde(rename = "told")]
    reported: bool,
}

impl ReadFailure {
    /// The state after one more failed fetch.
    pub fn after(earlier: Option<&Self>, cause: FailureCause, message: Text, now: Timestamp) -> Self {
        let fresh = Self { cause, message, since: now, last_at: now, failures: 1, awake_seconds: 0, reported: false };
        let Some(earlier) = earlier else { return fresh };
        // An outage says nothing about whether the PR is there, so it never counts toward the end of a watch.
        if earlier.can_end_watch() != fresh.can_end_watch() {
            return Self { since: earlier.since, ..fresh };
        }
        let awake_seconds = earlier.awake_seconds + awake_part(now.since(earlier.last_at)).as_secs();
        Self {
            since: earlier.since,
            failures: earlier.failures.saturating_add(1),
            awake_seconds,
            reported: earlier.reported,
            ..fresh
        }
    }

    fn can_end_watch(&self) -> bool {
        self.cause == FailureCause::Hidden
    }

    /// Whether the failures have lasted long enough to report.
    pub fn is_lasting(&self) -> bool {
        self.awake_seconds >= PATIENCE.as_secs()
    }

    /// Whether the failures have lasted long enough to make the PR's next move the person's.
    pub fn needs_person(&self) -> bool {
        self.awake_seconds >= 60
    }

    /// Whether the watch is over.
    pub fn ends_watch(&self) -> bool {
        self.can_end_watch() && self.is_lasting()
    }

    /// How long to wait before the next try.
    pub fn backoff(&self) -> Duration {
        backoff(self.failures)
    }

    /// The event that reports the failures to the PR's sessions. It is given once, and the next good fetch withdraws
    /// it.
    pub fn event(&mut self, number: u32) -> Option<StoredEvent> {
        if !self.is_lasting() || std::mem::replace(&mut self.reported, true) {
            return None;
        }
        let (why, urgency) = match self.cause {
            FailureCause::Hidden => {
                ("it is gone or hidden from this login, so it is no longer watched", Urgency::Awaited)
            }
            FailureCause::Login
            | FailureCause::Provider
            | FailureCause::Sso
            | FailureCause::Refused
            | FailureCause::OtherLogin => {
                ("the GitHub login is failing; news resumes once your user mends it", Urgency::Normal)
            }
            FailureCause::Outage => ("GitHub is not answering; news resumes when it does", Urgency::Normal),
            FailureCause::RateLimit => ("GitHub's rate limit is reached; news resumes when it ends", Urgency::Normal),
        };
        let cause = match self.cause {
            FailureCause::Hidden => "hidden",
            cause if cause.is_about_login() => "login",
            _ => "outage",
        };
        let data = UnreachableData { cause: cause.to_owned() };
        let facts = vec![Fact { key: "unreachable".into(), version: String::new() }];
        Some(StoredEvent {
            urgency,
            facts,
            ..StoredEvent::new(EventKind::Unreachable, format!("#{number} is unreachable: {why}")).with(data)
        })
    }
}
