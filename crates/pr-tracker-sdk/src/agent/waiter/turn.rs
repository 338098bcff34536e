//! Noticing a turn that ends with no hook, as after Escape.

use std::cell::Cell;
use std::fs;
use std::path::PathBuf;

use pr_tracker_core::agent::auto_resume::START_TIME;
use pr_tracker_core::agent::hook::{Moment, Payload};
use pr_tracker_core::agent::table::transcript;
use pr_tracker_core::agent::transcript::{TAIL_BYTES, Transcript, TurnEnd};
use pr_tracker_core::agent::waking::Turn;

use super::Waiter;
use crate::error::Result;
use crate::ledger::SessionRow;
use crate::os::files::read_tail;
use crate::store::open_ledger;

pub(super) struct TranscriptFile {
    path: PathBuf,
    form: Transcript,
    /// Its length when it was last dealt with.
    seen: Cell<Option<u64>>,
}

impl TranscriptFile {
    pub(super) fn of(payload: &Payload<'_>, agent: &str) -> Option<Self> {
        Some(Self { form: transcript(agent)?, path: payload.transcript_path()?.into(), seen: Cell::default() })
    }

    pub(super) fn turn_end(&self) -> Option<TurnEnd> {
        self.form.turn_end(&read_tail(&self.path, TAIL_BYTES)?)
    }

    fn length(&self) -> Option<u64> {
        fs::metadata(&self.path).ok().filter(fs::Metadata::is_file).map(|file| file.len())
    }
}

impl Waiter {
    pub(super) fn began_in_turn(&self) -> bool {
        matches!(self.moment, Moment::Prompt | Moment::AfterTool)
    }

    pub(super) fn turn(&self, row: &SessionRow) -> Turn {
        // A session that `sessions.auto_resume` starts has a prompt already, and that turn's hooks deliver.
        let was_resumed = row.resumed_at.is_some_and(|at| self.began_at.since(at) < START_TIME);
        Turn {
            began_at: self.began_at,
            began_in_turn: self.began_in_turn() || self.moment == Moment::Start && was_resumed,
            is_marked: row.mid_turn,
            ended_at: row.turn_ended_at,
            is_watched: self.transcript.as_ref().is_some_and(|file| file.length().is_some()),
        }
    }

    /// Ends the turn in the ledger if the transcript has grown and shows that it is over. Otherwise this is one `stat`.
    pub(super) fn notice_end_of_turn(&self) {
        let Some(file) = &self.transcript else { return };
        let length = file.length();
        if length != file.seen.get() && file.turn_end().is_none_or(|end| self.end_turn(end).is_ok()) {
            file.seen.set(length);
        }
    }

    fn end_turn(&self, end: TurnEnd) -> Result<()> {
        let Some(ledger) = open_ledger(&self.tracker)?.filter(|_| end.at >= self.began_at) else { return Ok(()) };
        ledger.write(|| {
            let is_news = |row: SessionRow| {
                let is_later = end.at > row.turn_ended_at && row.woke_at.is_none_or(|at| end.at > at);
                is_later && self.turn(&row).is_running()
            };
            if ledger.session(&self.session)?.is_some_and(is_news) {
                ledger.end_turn(&self.session, end.at)?;
            }
            Ok(())
        })
    }
}
