//! Writes changes of next move to the stream. A move also changes with time and with hooks, so it is compared here,
//! by whoever refreshes or reads the stream, and never by a hook.

use pr_tracker_core::moves::Owner;
use pr_tracker_core::settings::Settings;
use pr_tracker_core::stream::move_mark;

use super::moves::{Move, Moves, active_prs};
use crate::Tracker;
use crate::error::Result;
use crate::ledger::{Ledger, PrId, PrRow};

/// The PRs whose move may differ from the stream's, given the moves of all the [`active_prs`].
pub(crate) fn changed_among(ledger: &Ledger, rows: &[PrRow], moves: &[Move]) -> Result<Vec<PrId>> {
    let (mut marks, mut changed) = (ledger.open_move_marks()?, Vec::new());
    for (row, found) in rows.iter().zip(moves) {
        let mark = move_mark(&found.decided);
        let is_same = match marks.remove(&row.id) {
            Some(streamed) => streamed == mark,
            None => found.decided.next_move.owner == Owner::Nobody && ledger.has_move_mark(row.id, &mark)?,
        };
        changed.extend((!is_same).then_some(row.id));
    }
    // These have ended, or are no longer tracked.
    changed.extend(marks.into_keys());
    Ok(changed)
}

/// Streams the moves of `changed`. Each is worked out again under the lock, since another process may be ahead.
pub(crate) fn stream_moves(tracker: &Tracker, ledger: &Ledger, settings: &Settings, changed: &[PrId]) -> Result<()> {
    if changed.is_empty() {
        return Ok(());
    }
    ledger.write(|| {
        let now = tracker.now();
        let rows: Vec<PrRow> = changed.iter().filter_map(|&id| ledger.pr(id).transpose()).collect::<Result<_>>()?;
        let (tracked, mut moves) = (ledger.tracked_ids(&rows)?, Moves::new(ledger, settings, now)?);
        for row in &rows {
            if !tracked.contains(&row.id) {
                ledger.withdraw_move(row.id, now)?;
                continue;
            }
            let decided = moves.of(row)?.decided;
            let mark = move_mark(&decided);
            if !ledger.has_move_mark(row.id, &mark)? {
                ledger.stream_move(row, &mark, &decided.next_move, now)?;
            }
        }
        Ok(())
    })
}

/// Brings the stream's moves up to date.
pub(crate) fn stream_all_moves(tracker: &Tracker, ledger: &Ledger) -> Result<()> {
    let settings = tracker.settings();
    let changed = ledger.read(|| {
        let rows = active_prs(ledger)?;
        changed_among(ledger, &rows, &Moves::new(ledger, &settings, tracker.now())?.of_all(&rows)?)
    })?;
    stream_moves(tracker, ledger, &settings, &changed)
}
