//! Gathers from the ledger what decides a PR's next move.

use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::delivery::concern::open_feedback;
use pr_tracker_core::delivery::wake::NoWakeReason;
use pr_tracker_core::moves::{self, Efforts, Session, Situation};
use pr_tracker_core::pr::snapshot::{Snapshot, State};
use pr_tracker_core::settings::Settings;

use crate::error::Result;
use crate::ledger::{Ledger, Link, PrId, PrRow, Queued, SessionRow};

/// Whether `link`'s session only pushed to another author's PR.
pub(super) fn is_guest(link: &Link, snapshot: &Snapshot) -> bool {
    link.only_pushed && !snapshot.pull.author.is_viewer
}

/// Works out a PR's situation anew and stores it. Call this under the write lock, after any change to the PR or its followers.
pub(crate) fn update(
    ledger: &Ledger,
    id: PrId,
    snapshot: &Snapshot,
    settings: &Settings,
    now: Timestamp,
) -> Result<()> {
    update_with(ledger, id, snapshot, &ledger.links(id)?, &settings.for_repo(snapshot.pr.repo()), now)
}

/// As [`update`], for a caller that has the PR's `links` and its repository's `settings`.
pub(super) fn update_with(
    ledger: &Ledger,
    id: PrId,
    snapshot: &Snapshot,
    links: &[Link],
    settings: &Settings,
    now: Timestamp,
) -> Result<()> {
    let earlier = ledger.pr(id)?.and_then(|row| row.situation);
    let situation = work_out(links, snapshot, earlier.as_ref(), settings, now);
    if Some(&situation) != earlier.as_ref() {
        ledger.set_situation(id, &situation)?;
    }
    let followers: Vec<String> = links.iter().map(|link| link.session.clone()).collect();
    ledger.set_open_feedback(id, open_feedback(snapshot, &followers, settings))?;
    ledger.set_deadline(id, snapshot.next_deadline(now).into_iter().chain(situation.next_deadline(snapshot, now)).min())
}

/// A PR's stored situation. One that an earlier format has not given any gets it from its snapshot.
pub(crate) fn situation_of(ledger: &Ledger, row: &PrRow, settings: &Settings) -> Result<Situation> {
    if let Some(situation) = &row.situation {
        return Ok(situation.clone());
    }
    if row.state != State::Open {
        return Ok(Situation::ended(row.state, row.terminal_at.unwrap_or(row.created_at)));
    }
    let (at, settings) = (row.changed_at.unwrap_or(row.created_at), settings.for_repo(row.pr.repo()));
    Ok(match ledger.snapshot(row.id)? {
        Some(snapshot) => work_out(&ledger.links(row.id)?, &snapshot, None, &settings, at),
        None => Situation::unread(row.created_at),
    })
}

fn work_out(
    links: &[Link],
    snapshot: &Snapshot,
    earlier: Option<&Situation>,
    settings: &Settings,
    now: Timestamp,
) -> Situation {
    let is_guest = !links.is_empty() && links.iter().all(|link| is_guest(link, snapshot));
    let mut efforts = Efforts { is_guest, ..Efforts::default() };
    links.iter().for_each(|link| link.follower.add_efforts(snapshot, &mut efforts));
    let followers: Vec<String> = links.iter().map(|link| link.session.clone()).collect();
    Situation::of(snapshot, (&followers, &efforts), earlier, settings, now)
}

/// A session's state, whichever PR it is for.
pub(crate) fn session_state(ledger: &Ledger, row: &SessionRow, now: Timestamp) -> Session {
    let liveness = row.liveness();
    Session {
        is_live: liveness.is_live(now) || row.is_resuming(now),
        is_listening: liveness.is_listening(now),
        // A wake is on its way to a session whose waiter has just queued a line.
        began_turn: row.mid_turn || row.line_sent_at.is_some() || row.is_resuming(now),
        called_at: [row.woke_at, row.line_sent_at, row.resumed_at]
            .into_iter()
            .flatten()
            .fold(ledger.called_at(&row.id), Timestamp::max),
        turn_ended_at: row.turn_ended_at,
        ..Session::default()
    }
}

/// A queued event as the next move sees it, or `None` if it asks for nothing.
pub(crate) fn queued_state(queued: &Queued, no_wake_reason: Option<NoWakeReason>) -> Option<moves::Queued> {
    moves::Queued::counts(&queued.event).then(|| moves::Queued {
        kind: queued.event.kind,
        at: queued.created_at,
        wakes: no_wake_reason.is_none(),
        is_capped: no_wake_reason == Some(NoWakeReason::Capped),
    })
}
