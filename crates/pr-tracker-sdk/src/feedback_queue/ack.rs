//! Acknowledging records. It is always of a text that the session can be shown to have had, so no edit is lost.

use pr_tracker_core::feedback_queue::{Entry, Identity, Outcome, Record};
use pr_tracker_core::pr::snapshot::{Snapshot, State};
use pr_tracker_core::settings::Settings;

use super::fetch::Survey;
use super::show::{Found, find_record};
use super::{FeedbackAckOptions, FeedbackAcked, pending};
use crate::Tracker;
use crate::error::{Error, ErrorKind, Result};
use crate::ledger::SeenRow;
use crate::store::answers::answer_by_ack;
use crate::store::create_ledger;

impl Tracker {
    /// Keeps records out of the session's queue until they are edited. It does so for all of them or none.
    ///
    /// It is about the text that `update_key` names, or else the one that a tick last showed, so a later edit is still
    /// queued. GitHub is asked only about a text that no tick has shown.
    ///
    /// # Errors
    ///
    /// If a record does not exist, or has been edited and nothing shows which text the caller read.
    pub fn feedback_ack(&self, options: &FeedbackAckOptions) -> Result<FeedbackAcked> {
        let (session, settings) = (self.session_or_current(options.session.as_deref())?, self.settings());
        let outcome = options.outcome.as_deref().map(Outcome::parse).transpose();
        let outcome = outcome.map_err(|why| Error::new(ErrorKind::InvalidInput, why))?;
        let key = options.update_key.as_deref();
        if key.is_some() && options.identities.len() != 1 {
            return Err(Error::new(ErrorKind::InvalidInput, "an update key is one record's; name just that record"));
        }
        let ledger = create_ledger(self)?;
        let (mut wanted, mut fetched) = (Vec::new(), Vec::new());
        let (known, mut survey) =
            (ledger.feedback_seen(&session)?, Survey::new(self, Some(&ledger), &settings, Some(&session)));
        for typed in &options.identities {
            let was_read = |id: &Identity| known.iter().filter_map(|row| entry(row, id)).any(|e| e.was_read(key));
            if let Some(identity) = Identity::parse(typed).filter(was_read) {
                wanted.push(identity);
                continue;
            }
            let (snapshot, record) = find_as_read(self, &mut survey, &settings, typed, key)?;
            wanted.push(record.identity.clone());
            fetched.push((snapshot, record));
        }
        ledger.write(|| {
            let tick_state = ledger.feedback_rhythm(&session)?.unwrap_or_default().0;
            let mut rows = ledger.feedback_seen(&session)?;
            for (snapshot, record) in &fetched {
                let mut row = SeenRow::take(&mut rows, snapshot);
                row.closed_at = (snapshot.pull.state != State::Open).then(|| self.now());
                row.seen.entry(record.identity.within_pr()).or_insert_with(|| Entry::new(record)).observe(record);
                rows.push(row);
            }
            if wanted.is_empty() {
                wanted = pending(&rows);
            }
            if wanted.is_empty() && outcome.is_some() {
                wanted.clone_from(&tick_state.last_queue);
            }
            ledger.save_feedback_rhythm(&session, &tick_state, self.now())?;
            let mut acknowledged = Vec::new();
            for row in &mut rows {
                let held = wanted.iter().filter(|id| entry(row, id).is_some());
                let keys: Vec<String> = held.map(Identity::within_pr).collect();
                for (_, entry) in row.seen.iter_mut().filter(|(key, _)| keys.contains(key)) {
                    entry.acknowledge(outcome.as_ref());
                    acknowledged.push(entry.identity.to_string());
                }
                if !keys.is_empty() {
                    ledger.save_feedback_seen(&session, row)?;
                    answer_by_ack(&ledger, &settings, &row.pr, &row.seen, &keys)?;
                }
            }
            Ok(FeedbackAcked { acknowledged, outcome: outcome.as_ref().map(|outcome| outcome.name().to_owned()) })
        })
    }
}

/// The record as it is on GitHub, provided that this is the text which the caller read.
fn find_as_read(
    tracker: &Tracker,
    survey: &mut Survey<'_>,
    settings: &Settings,
    typed: &str,
    key: Option<&str>,
) -> Result<(Snapshot, Record)> {
    let Found { snapshot, record, .. } = find_record(tracker, survey, settings, typed)?.ok_or_else(|| {
        let message = format!("there is no feedback {typed:?}; `pr-tracker feedback list` gives the identities");
        Error::new(ErrorKind::NotFound, message)
    })?;
    if key.map_or_else(|| record.has_had_one_text(&snapshot), |key| key == record.update_key) {
        return Ok((snapshot, record));
    }
    let identity = &record.identity;
    Err(Error::new(
        ErrorKind::InvalidInput,
        format!(
            "{identity} may have changed since you read it; read it with `pr-tracker feedback show {identity}`, \
             then acknowledge it alone with that update key"
        ),
    ))
}

/// The row's entry for a record, under the PR's current name or the one it was first seen by.
fn entry<'a>(row: &'a SeenRow, identity: &Identity) -> Option<&'a Entry> {
    row.seen.get(&identity.within_pr()).filter(|entry| row.pr == identity.pr || entry.identity == *identity)
}
