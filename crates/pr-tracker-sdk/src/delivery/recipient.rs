//! Where a session stands with each of its PRs, which decides whether their news wakes it.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use pr_tracker_core::agent::mcp::is_anonymous;
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::delivery::wake::{NoWakeReason, WakeContext, WakeCount, is_taken, no_wake_reason};
use pr_tracker_core::event::StoredEvent;
use pr_tracker_core::settings::Settings;

use crate::Tracker;
use crate::error::Result;
use crate::ledger::{Ledger, PAUSED_UNTIL, PrId, PrRow, Queued};

/// Answers for many events, looking at each PR's followers and each session's processes once.
pub(crate) struct Recipients<'a> {
    ledger: &'a Ledger,
    now: Timestamp,
    all_paused: bool,
    live: BTreeMap<String, bool>,
    followers: BTreeMap<PrId, Vec<(String, WakeCount)>>,
    woke_others: BTreeMap<(PrId, String), Vec<(StoredEvent, Timestamp)>>,
}

impl<'a> Recipients<'a> {
    /// `caller` is a session that is known to be live, because its hook is asking.
    pub(crate) fn new(ledger: &'a Ledger, caller: Option<&str>, now: Timestamp) -> Result<Self> {
        let all_paused = ledger.time(PAUSED_UNTIL)?.is_some_and(|until| until > now);
        Ok(Self {
            ledger,
            now,
            all_paused,
            live: caller.map(|session| (session.to_owned(), true)).into_iter().collect(),
            followers: BTreeMap::new(),
            woke_others: BTreeMap::new(),
        })
    }

    /// Reads the followers of all these PRs in one query.
    pub(crate) fn expect(&mut self, rows: &[PrRow]) -> Result<()> {
        self.ledger.followers_of(rows).map(|followers| self.followers.extend(followers))
    }

    pub(crate) fn is_paused(&self, until: Option<Timestamp>) -> bool {
        self.all_paused || until.is_some_and(|until| until > self.now)
    }

    pub(crate) fn of(&mut self, queued: &Queued) -> Result<WakeContext> {
        let owner = self.owner(queued.pr_id)?;
        let followers = &self.followers[&queued.pr_id];
        let is_shared = followers.len() > 1;
        let wakes = followers.iter().find(|(session, _)| *session == queued.session).map(|(_, wakes)| *wakes);
        let mut superseded = owner.is_some_and(|owner| owner != queued.session);
        if is_shared && !superseded {
            let others = match self.woke_others.entry((queued.pr_id, queued.session.clone())) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(unknown) => unknown.insert(self.ledger.woke_others(queued.pr_id, &queued.session)?),
            };
            superseded = is_taken(&queued.event, queued.created_at, others);
        }
        let counted = |round| self.ledger.is_round_counted(queued.pr_id, &queued.session, round);
        let is_round_counted = queued.event.round.as_deref().map_or(Ok(false), counted)?;
        let (paused, wakes) = (self.is_paused(queued.paused_until), wakes.unwrap_or_default());
        Ok(WakeContext { superseded, paused, wakes, is_round_counted })
    }

    /// Why an event does not wake its session, by the settings of its repository.
    pub(crate) fn no_wake_reason(&mut self, queued: &Queued, settings: &Settings) -> Result<Option<NoWakeReason>> {
        Ok(no_wake_reason(&queued.event, self.of(queued)?, &settings.for_repo(queued.pr.repo())))
    }

    /// The follower whose PR it is: the latest live one, or else the latest.
    pub(crate) fn owner(&mut self, pr: PrId) -> Result<Option<String>> {
        Ok(self.live_follower(pr)?.or_else(|| self.followers[&pr].first().map(|(session, _)| session.clone())))
    }

    /// The latest live follower, which is the one to wake. A stand-in comes after every other.
    pub(crate) fn live_follower(&mut self, pr: PrId) -> Result<Option<String>> {
        let followers = match self.followers.entry(pr) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown.insert(self.ledger.followers(pr)?),
        };
        let mut sessions: Vec<&String> = followers.iter().map(|(session, _)| session).collect();
        sessions.sort_by_key(|session| is_anonymous(session));
        for session in sessions {
            if !self.live.contains_key(session) {
                let is_live = self.ledger.session(session)?.is_some_and(|row| row.liveness().is_live(self.now));
                self.live.insert(session.clone(), is_live);
            }
            if self.live[session] {
                return Ok(Some(session.clone()));
            }
        }
        Ok(None)
    }
}

pub(crate) fn live_follower(tracker: &Tracker, ledger: &Ledger, pr: PrId) -> Result<Option<String>> {
    Recipients::new(ledger, None, tracker.now())?.live_follower(pr)
}
