//! Each PR's next move, from the ledger alone.

use std::collections::BTreeMap;

use pr_tracker_core::base::time::{Timestamp, brief};
use pr_tracker_core::delivery::concern::is_stale;
use pr_tracker_core::delivery::needs_you::{Need, Tracked, needs_you};
use pr_tracker_core::moves::{Decided, Inputs, NextMove, Session, Situation, next_move};
use pr_tracker_core::pr::snapshot::State;
use pr_tracker_core::reference::PrRef;
use pr_tracker_core::settings::Settings;

use super::cut_off::cut_off_needs;
use super::recipient::Recipients;
use crate::error::Result;
use crate::ledger::{Deferred, Ledger, PrId, PrRow, Queued};
use crate::store::situation::{queued_state, session_state, situation_of};

/// A PR's move, with the facts that it came from.
pub(crate) struct Move {
    pub(crate) decided: Decided,
    pub(crate) situation: Situation,
    /// The session that its news would wake.
    pub(crate) session_id: Option<String>,
    /// That session's state. It is only looked up for a PR that is open or has work.
    pub(crate) session: Option<Session>,
}

/// Answers for many PRs, looking at each session once.
pub(crate) struct Moves<'a> {
    ledger: &'a Ledger,
    settings: &'a Settings,
    now: Timestamp,
    recipients: Recipients<'a>,
    deferrals: BTreeMap<PrId, Deferred>,
    /// Each session's state and queue.
    sessions: BTreeMap<String, Option<(Session, Vec<Queued>)>>,
}

impl<'a> Moves<'a> {
    pub(crate) fn new(ledger: &'a Ledger, settings: &'a Settings, now: Timestamp) -> Result<Self> {
        let (recipients, deferrals) = (Recipients::new(ledger, None, now)?, ledger.deferrals()?);
        Ok(Self { ledger, settings, now, recipients, deferrals, sessions: BTreeMap::new() })
    }

    /// The move of each of `rows`, in order.
    pub(crate) fn of_all(mut self, rows: &[PrRow]) -> Result<Vec<Move>> {
        self.recipients.expect(rows)?;
        rows.iter().map(|row| self.of(row)).collect()
    }

    pub(crate) fn of(&mut self, row: &PrRow) -> Result<Move> {
        let situation = situation_of(self.ledger, row, self.settings)?;
        let session_id = self.recipients.owner(row.id)?;
        let session = match &session_id {
            Some(id) if row.state == State::Open || !situation.work.is_empty() => self.session(id, row, &situation)?,
            _ => None,
        };
        let deferred = self.deferrals.get(&row.id);
        let until = deferred.and_then(|deferred| deferred.until.as_ref()).map(|(_, pr)| pr.to_string());
        let unreadable = self.unreadable(row);
        let inputs = Inputs {
            situation: &situation,
            is_paused: self.recipients.is_paused(row.paused_until),
            unreadable: unreadable.as_ref().map(|(why, since)| (why.as_str(), *since)),
            deferral: deferred.map(|deferred| (&deferred.deferral, until.as_deref())),
            dismissal: row.dismissal.as_ref(),
            session: session.as_ref(),
        };
        Ok(Move { decided: next_move(&inputs, self.now), situation, session_id, session })
    }

    fn unreadable(&self, row: &PrRow) -> Option<(String, Timestamp)> {
        let read_at = row.read_at.unwrap_or(row.created_at);
        let is_stale = row.state == State::Open && is_stale(read_at, self.settings, self.now);
        match &row.read_failure {
            Some(failure) if row.due_at.is_none() => {
                Some((format!("{}, so it is no longer watched", failure.message), failure.since))
            }
            Some(failure) if failure.needs_person() || is_stale => {
                Some((format!("{}; {}", failure.message, failure.cause.fix(row.pr.repo().host())), failure.since))
            }
            _ => is_stale.then(|| {
                (
                    format!("nothing has read it for {}; run `pr-tracker doctor`", brief(self.now.since(read_at))),
                    read_at,
                )
            }),
        }
    }

    fn session(&mut self, id: &str, row: &PrRow, situation: &Situation) -> Result<Option<Session>> {
        if !self.sessions.contains_key(id) {
            let (state, queue) = (self.ledger.session(id)?, self.ledger.queue(id)?);
            self.sessions.insert(id.to_owned(), state.map(|row| (session_state(self.ledger, &row, self.now), queue)));
        }
        let Some((session, queue)) = &self.sessions[id] else { return Ok(None) };
        let mut session = session.clone();
        for queued in queue.iter().filter(|queued| queued.pr_id == row.id) {
            // A hook is handing a claimed event over at this moment.
            if queued.leased_until.is_some_and(|until| until > self.now) {
                (session.began_turn, session.called_at) = (true, self.now);
            }
            session.queued.extend(queued_state(queued, self.recipients.no_wake_reason(queued, self.settings)?));
        }
        if !situation.work.is_empty() {
            session.is_new = self.ledger.is_new_follower(row.id, id)?;
            if row.state == State::Merged {
                session.opened_pr_at = self.ledger.latest_follow(id, row.pr.repo(), row.id)?;
            }
        }
        Ok(Some(session))
    }
}

/// One PR's move, if it is in the ledger.
pub(crate) fn move_of(ledger: &Ledger, pr: &PrRef, settings: &Settings, now: Timestamp) -> Result<Option<NextMove>> {
    ledger.find_pr(pr)?.map(|row| Ok(Moves::new(ledger, settings, now)?.of(&row)?.decided.next_move)).transpose()
}

/// The tracked PRs that may have a move: the open ones, and those that merged lately.
pub(crate) fn active_prs(ledger: &Ledger) -> Result<Vec<PrRow>> {
    let mut rows = ledger.open_prs()?;
    rows.extend(ledger.watched_merged_prs()?);
    ledger.tracked_among(rows)
}

/// Whether a tracked PR is one of the [`active_prs`].
pub(crate) fn is_active(row: &PrRow) -> bool {
    row.state == State::Open || row.state == State::Merged && row.due_at.is_some()
}

/// Everything that needs the person, given the moves of all the [`active_prs`].
pub(crate) fn needs_among<'a>(
    ledger: &Ledger,
    moves: impl Iterator<Item = (&'a PrRow, &'a Move)>,
    now: Timestamp,
) -> Result<Vec<Need>> {
    let tracked = |(row, found): (&'a PrRow, &'a Move)| Tracked {
        pr: &row.pr,
        title: row.title.as_deref(),
        base: row.base_ref.as_deref().unwrap_or_default(),
        node_and_head: (row.node_id.as_deref().unwrap_or_default(), row.head_sha.as_deref().unwrap_or_default()),
        has_login_failure: row.read_failure.as_ref().is_some_and(|failure| failure.cause.is_about_login()),
        has_fresh_failure: row.due_at.is_some()
            && row.read_failure.as_ref().is_some_and(|failure| !failure.needs_person()),
        situation: &found.situation,
        decided: &found.decided,
    };
    let mut needs = cut_off_needs(ledger, now)?;
    needs.extend(needs_you(&moves.map(tracked).collect::<Vec<_>>()));
    Ok(needs)
}

/// Everything that needs the person.
pub(crate) fn all_needs(ledger: &Ledger, settings: &Settings, now: Timestamp) -> Result<Vec<Need>> {
    let rows = active_prs(ledger)?;
    let moves = Moves::new(ledger, settings, now)?.of_all(&rows)?;
    needs_among(ledger, rows.iter().zip(&moves), now)
}
