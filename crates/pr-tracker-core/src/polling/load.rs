//! GitHub's secondary limits: how much of its time one account's requests have taken in the last minute.
//!
//! GitHub allows 60 seconds a minute for GraphQL, 90 in all, and 900 REST requests. It bans those who go on beyond that.

use std::collections::VecDeque;
use std::time::Duration;

use crate::base::time::Timestamp;

const WINDOW: Duration = Duration::from_mins(1);
/// The seconds in all at which nothing more is sent. Requests on their way may add to it.
const ALL_SECONDS: u64 = 72;
const REST_REQUESTS: usize = 600;

/// What a request is for. The less that matters, the sooner it is held back.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Traffic {
    /// Reading what has changed.
    Reads,
    /// Fingerprints.
    Fingerprints,
    /// A backlog, timed reads, and retries of what hung.
    Background,
    /// Logs, and anything else over REST.
    Rest,
}

/// One account's requests that ended in the last minute.
#[derive(Debug, Clone, Default)]
pub struct Load(VecDeque<Charge>);

#[derive(Debug, Clone)]
struct Charge {
    at: Timestamp,
    took: Duration,
    is_rest: bool,
}

impl Charge {
    fn counts(&self, now: Timestamp) -> bool {
        self.at <= now && now.since(self.at) < WINDOW
    }
}

impl Load {
    /// Counts a request that has just ended.
    pub fn charge(&mut self, is_rest: bool, took: Duration, now: Timestamp) {
        self.0.retain(|charge| charge.counts(now));
        self.0.push_back(Charge { at: now, took, is_rest });
    }

    /// Whether another request may go out. `in_flight` is the time that unanswered GraphQL requests have taken.
    pub fn admits(&self, traffic: Traffic, in_flight: Duration, now: Timestamp) -> bool {
        let charges = |is_rest| self.0.iter().filter(move |charge| charge.is_rest == is_rest && charge.counts(now));
        let time = |is_rest| charges(is_rest).map(|charge| charge.took).sum::<Duration>();
        let (graphql, rest) = (time(false) + in_flight, time(true));
        let has_room = match traffic {
            Traffic::Reads => graphql.as_secs() < 50,
            Traffic::Fingerprints => graphql.as_secs() < 46,
            Traffic::Background => graphql.as_secs() < 30,
            Traffic::Rest => rest.as_secs() < 50 && charges(true).count() < REST_REQUESTS,
        };
        has_room && (graphql + rest).as_secs() < ALL_SECONDS
    }
}
