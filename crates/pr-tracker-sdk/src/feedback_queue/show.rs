//! Finding one record by any of its ids, and reading it whole with its thread.

use pr_tracker_core::base::text::Text;
use pr_tracker_core::feedback_queue::{Identity, Origin, Record, WHOLE_CHARS};
use pr_tracker_core::pr::comment::{Comment, body_digest};
use pr_tracker_core::pr::snapshot::Snapshot;
use pr_tracker_core::settings::Settings;

use super::fetch::{Runs, Survey};
use super::{FeedbackRecord, FeedbackShowOptions, FeedbackShown, seen_rows};
use crate::Tracker;
use crate::error::Result;
use crate::resolve::check_host;
use crate::store::open_ledger;

/// A record, with the read that found it.
pub(super) struct Found {
    pub(super) snapshot: Snapshot,
    pub(super) record: Record,
    records: Vec<Record>,
}

impl Tracker {
    /// Reads one record with its whole body, and its thread. A source that cannot be read is an error, never
    /// `not_found`.
    ///
    /// `identity` may also be a comment's link or, on a tracked PR, the bare id of a comment or a thread.
    pub fn feedback_show(&self, identity: &str, options: &FeedbackShowOptions) -> Result<FeedbackShown> {
        let (ledger, settings) = (open_ledger(self)?, self.settings());
        let session = self.session_or_current(options.session.as_deref()).ok();
        let mut survey = Survey::new(self, ledger.as_ref(), &settings, session.as_deref());
        let Some(Found { snapshot, record, records }) = find_record(self, &mut survey, &settings, identity)? else {
            let status = "not_found".to_owned();
            return Ok(FeedbackShown { status, record: None, thread_id: None, thread: Vec::new() });
        };
        let rows = seen_rows(ledger.as_ref(), session.as_deref())?;
        let seen = rows.iter().find(|row| row.is_of(&snapshot)).map(|row| &row.seen);
        let comment_of = |record: &Record| snapshot.comments.iter().find(|it| it.url(&snapshot.pr) == record.url);
        let thread_of = |record: &Record| Some(comment_of(record)?.thread.as_ref()?.id.clone());
        let mut whole = |record: &Record| -> Result<FeedbackRecord> {
            let mut shown = FeedbackRecord::whole(record, &snapshot.pr, seen);
            if let Some(comment) = comment_of(record).filter(|it| it.body.as_ref().is_some_and(Text::is_cut)) {
                let body = whole_body(&mut survey, &settings, &record.identity, comment)?;
                (shown.body_truncated, shown.body) = (body.is_none(), body.or(shown.body));
            }
            Ok(shown)
        };
        let (shown, thread_id) = (whole(&record)?, thread_of(&record));
        let in_thread = records.iter().filter(|other| thread_id.is_some() && thread_of(other) == thread_id);
        let thread = in_thread.map(|other| if *other == record { Ok(shown.clone()) } else { whole(other) });
        let thread = thread.collect::<Result<_>>()?;
        let is_stale = shown.body_truncated || options.update_key.as_ref().is_some_and(|key| *key != record.update_key);
        let status = if is_stale { "stale" } else { "matched" }.to_owned();
        Ok(FeedbackShown { status, record: Some(shown), thread_id, thread })
    }
}

/// `None` if it was edited between the two reads, which would put one text under another's key.
fn whole_body(
    survey: &mut Survey<'_>,
    settings: &Settings,
    identity: &Identity,
    comment: &Comment,
) -> Result<Option<String>> {
    let repo = identity.pr.repo();
    let account = survey.account(repo);
    let raw = survey.client(account).raw_body(&comment.id);
    let raw = raw.map_err(|failure| failure.into_error(&identity.to_string(), repo.host()))?;
    let quoted = || comment.quote(&raw, WHOLE_CHARS, &settings.for_repo(repo)).to_string();
    Ok((body_digest(&raw) == comment.body_digest).then(quoted))
}

pub(super) fn find_record(
    tracker: &Tracker,
    survey: &mut Survey<'_>,
    settings: &Settings,
    typed: &str,
) -> Result<Option<Found>> {
    let named = Identity::parse(typed).or_else(|| Identity::from_url(typed));
    let Some(identity) = named.map_or_else(|| by_bare_id(tracker, typed), |named| Ok(Some(named)))? else {
        return Ok(None);
    };
    check_host(tracker, &identity.pr, settings)?;
    let runs = if identity.origin == Origin::CheckAnnotation { Runs::Finished } else { Runs::None };
    let read = survey.read(std::slice::from_ref(&identity.pr), runs)?.pop();
    let Some(mut read) = read.filter(|read| !read.is_missing) else { return Ok(None) };
    if let Some(error) = read.unavailable.remove(&identity.origin) {
        return Err(error);
    }
    let record = read.records.iter().find(|record| record.identity.within_pr() == identity.within_pr()).cloned();
    Ok(read.snapshot.zip(record).map(|(snapshot, record)| Found { snapshot, record, records: read.records }))
}

/// A message shows a bare id only for a comment that the ledger holds.
fn by_bare_id(tracker: &Tracker, id: &str) -> Result<Option<Identity>> {
    let Some(ledger) = open_ledger(tracker)? else { return Ok(None) };
    for row in ledger.all_prs()? {
        if let Some(found) = ledger.snapshot(row.id)?.and_then(|read| Identity::among(&read.pr, &read.comments, id)) {
            return Ok(Some(found));
        }
    }
    Ok(None)
}
