//! Adds the briefing that a session is owed to a hook's reply.

use pr_tracker_core::agent::briefing::{Listed, Owed, briefing, can_be_woken, fits_beside};
use pr_tracker_core::moves::{NextMove, Reason};
use pr_tracker_core::settings::Settings;

use super::claim::Claim;
use super::message::place_of;
use super::moves::{Move, Moves};
use crate::Tracker;
use crate::error::Result;
use crate::ledger::{Ledger, SessionRow};

/// `news`, after the briefing if one is due.
pub(crate) fn with_briefing(
    tracker: &Tracker,
    ledger: &Ledger,
    settings: &Settings,
    session: &str,
    news: Option<Claim>,
) -> Option<Claim> {
    let give = || -> Result<Option<String>> {
        let Some(row) = ledger.session(session)?.filter(|row| row.needs_list || !row.briefed) else { return Ok(None) };
        let Some(text) = ledger.read(|| compose(tracker, ledger, settings, &row))? else { return Ok(None) };
        ledger.write(|| match news.as_ref().is_none_or(|news| fits_beside(&text, news.text())) {
            true => Ok(ledger.note_briefed(session)?.then_some(text)),
            false => Ok(None),
        })
    };
    // A briefing that fails is still owed, and must not hold up the news.
    let Some(text) = settings.notify.briefing.then(give).and_then(Result::ok).flatten() else { return news };
    Some(match news {
        Some(news) => news.after(&text),
        None => Claim::unleased(text),
    })
}

fn compose(tracker: &Tracker, ledger: &Ledger, settings: &Settings, session: &SessionRow) -> Result<Option<String>> {
    let mut rows = ledger.followed_open_prs(&session.id)?;
    let (mut moves, mut prs) = (Moves::new(ledger, settings, tracker.now())?, Vec::new());
    let mut merged = ledger.followed_merged_prs(&session.id)?;
    merged.retain(|row| row.situation.as_ref().is_some_and(|situation| !situation.work.is_empty()));
    rows.extend(merged);
    for row in &rows {
        let next_move = row.read_at.map(|_| moves.of(row).map(as_the_session_sees)).transpose()?;
        prs.push(Listed { pr: &row.pr, place: place_of(row, session.cwd.as_deref()), next_move });
    }
    let owed = Owed { introduction: !session.briefed, list: session.needs_list };
    let wakes = can_be_woken(&session.agent, session.agent_process.is_some(), &tracker.env().agent_variables, settings);
    Ok(briefing(owed, &prs, wakes, settings))
}

/// Work that is the person's only because the session was not attending to it is the session's again.
fn as_the_session_sees(Move { decided, situation, .. }: Move) -> NextMove {
    let is_neglected = matches!(decided.next_move.reason, Reason::Stalled | Reason::Unattended | Reason::Capped);
    let mut next_move = decided.next_move;
    if let Some(work) = situation.work.into_iter().next().filter(|_| is_neglected) {
        (next_move.owner, next_move.reason, next_move.detail) = (work.owner, work.reason, work.detail);
    }
    next_move
}
