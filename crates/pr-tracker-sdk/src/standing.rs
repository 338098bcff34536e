//! Where a session stands with each of its PRs, which decides whether their news wakes it.

use std::collections::BTreeMap;

use pr_tracker_core::mcp::is_stand_in;
use pr_tracker_core::time::Timestamp;
use pr_tracker_core::wake::Standing;

use crate::Tracker;
use crate::error::Result;
use crate::ledger::{Ledger, PAUSED_UNTIL, PrId, Queued};

/// Answers for many events, looking at each session's processes once.
pub(crate) struct Standings<'a> {
    ledger: &'a Ledger,
    now: Timestamp,
    all_paused: bool,
    live: BTreeMap<String, bool>,
}

impl<'a> Standings<'a> {
    /// `caller` is a session that is known to be live, because its hook is asking.
    pub(crate) fn new(ledger: &'a Ledger, caller: Option<&str>, now: Timestamp) -> Result<Self> {
        let all_paused = ledger.time(PAUSED_UNTIL)?.is_some_and(|until| until > now);
        Ok(Self {
            ledger,
            now,
            all_paused,
            live: caller.map(|session| (session.to_owned(), true)).into_iter().collect(),
        })
    }

    pub(crate) fn is_paused(&self, until: Option<Timestamp>) -> bool {
        self.all_paused || until.is_some_and(|until| until > self.now)
    }

    pub(crate) fn of(&mut self, queued: &Queued) -> Result<Standing> {
        let followers = self.ledger.followers(queued.pr_id)?;
        let is_shared = followers.len() > 1;
        let wakes = followers.iter().find(|(session, _)| *session == queued.session).map(|(_, wakes)| *wakes);
        let owner =
            self.live_follower(queued.pr_id)?.or_else(|| followers.into_iter().next().map(|(session, _)| session));
        Ok(Standing {
            superseded: owner.is_some_and(|owner| owner != queued.session)
                || is_shared && self.ledger.woke_another(queued)?,
            paused: self.is_paused(queued.paused_until),
            wakes: wakes.unwrap_or_default(),
        })
    }

    /// The latest live follower, which is the one to wake. A stand-in comes after every other.
    pub(crate) fn live_follower(&mut self, pr: PrId) -> Result<Option<String>> {
        let mut followers = self.ledger.followers(pr)?;
        followers.sort_by_key(|(session, _)| is_stand_in(session));
        for (session, _) in followers {
            if !self.live.contains_key(&session) {
                let is_live = self.ledger.session(&session)?.is_some_and(|row| row.signs().is_live(self.now));
                self.live.insert(session.clone(), is_live);
            }
            if self.live[&session] {
                return Ok(Some(session));
            }
        }
        Ok(None)
    }
}

impl Tracker {
    pub(crate) fn live_follower(&self, ledger: &Ledger, pr: PrId) -> Result<Option<String>> {
        Standings::new(ledger, None, self.now())?.live_follower(pr)
    }
}
