//! The feedback queue: the bookkeeping of working through reviews. Nothing here writes to GitHub or to a checkout.

mod ack;
mod checkouts;
mod fetch;
mod tick;
mod types;

use pr_tracker_core::base::text::Text;
use pr_tracker_core::feedback_queue::{Identity, Origin, Outcome, Record, TickState, WHOLE_CHARS};
use pr_tracker_core::pr::comment::{Comment, body_digest};
use pr_tracker_core::pr::snapshot::Snapshot;
use pr_tracker_core::reference::{PrRef, Reference};
use pr_tracker_core::settings::Settings;

use self::fetch::{Runs, Survey};
pub use self::types::*;
use crate::Tracker;
use crate::error::{Error, ErrorKind, Result};
use crate::github::Account;
use crate::ledger::{Ledger, SeenRow};
use crate::resolve::folder;
use crate::resolve::{check_host, resolve_pr};
use crate::store::{create_ledger, open_ledger};

/// What an agent can make of a record.
pub const FEEDBACK_OUTCOMES: &[&str] = &Outcome::NAMES;

impl Tracker {
    /// Reads every record of some PRs, and marks none as seen. GitHub failing is no error: the result is `partial`.
    pub fn feedback_list(&self, options: &FeedbackListOptions) -> Result<FeedbackList> {
        let (ledger, settings) = (open_ledger(self)?, self.settings());
        let session = self.session_or_current(options.session.as_deref());
        let mut prs = Vec::new();
        for typed in &options.references {
            prs.push(resolve_pr(self, ledger.as_ref(), &settings, &Reference::parse(typed)?, folder(&options.cwd))?);
        }
        if prs.is_empty() && !options.mine {
            let advice = "no session: name a pull request, or pass --mine or --session ID";
            let session = session.as_ref().map_err(|_| Error::new(ErrorKind::NoSession, advice))?;
            prs = ledger.as_ref().map(|ledger| open_prs_of(ledger, session)).transpose()?.unwrap_or_default();
        }
        let session = session.ok();
        let mut survey = Survey::new(self, ledger.as_ref(), &settings, session.as_deref());
        let (mine, mut errors) = if options.mine { survey.discover()? } else { Default::default() };
        let reads = survey.read(&[prs, mine].concat(), Runs::Finished)?;

        let (rows, mut records) = (seen_rows(ledger.as_ref(), session.as_deref())?, Vec::new());
        for read in &reads {
            let row = rows.iter().find(|row| read.snapshot.as_ref().is_some_and(|snapshot| row.is_of(snapshot)));
            records.extend(read.records.iter().map(|r| FeedbackRecord::brief(r, &read.pr, row.map(|row| &row.seen))));
            errors.extend(read.errors());
        }
        Ok(FeedbackList { schema_version: 1, partial: !errors.is_empty(), errors, records })
    }

    /// Reads one record with its whole body. A source that cannot be read is an error, never `not_found`.
    pub fn feedback_show(&self, identity: &str, options: &FeedbackShowOptions) -> Result<FeedbackShown> {
        let (ledger, settings) = (open_ledger(self)?, self.settings());
        let session = self.session_or_current(options.session.as_deref()).ok();
        let mut survey = Survey::new(self, ledger.as_ref(), &settings, session.as_deref());
        let Some((snapshot, mut record)) = find_record(self, &mut survey, &settings, identity)? else {
            return Ok(FeedbackShown { status: "not_found".to_owned(), record: None });
        };
        let mut is_stale = options.update_key.as_ref().is_some_and(|key| *key != record.update_key);
        let mut is_cut = false;
        let is_it = |comment: &&Comment| comment.url(&snapshot.pr) == record.url;
        if let Some(comment) =
            snapshot.comments.iter().find(is_it).filter(|r| r.body.as_ref().is_some_and(Text::is_cut))
        {
            let repo = snapshot.pr.repo();
            let raw = survey.client(Account::for_repo(repo, &settings)).raw_body(&comment.id);
            let raw = raw.map_err(|failure| failure.into_error(&record.identity.to_string(), repo.host()))?;
            // An edit between the two reads would put one text under another's key.
            is_cut = body_digest(&raw) != comment.body_digest;
            is_stale |= is_cut;
            record.body =
                if is_cut { record.body } else { Some(comment.quote(&raw, WHOLE_CHARS, &settings.for_repo(repo))) };
        }
        let rows = seen_rows(ledger.as_ref(), session.as_deref())?;
        let seen = rows.iter().find(|row| row.is_of(&snapshot)).map(|row| &row.seen);
        let record = FeedbackRecord { body_truncated: is_cut, ..FeedbackRecord::whole(&record, &snapshot.pr, seen) };
        Ok(FeedbackShown { status: if is_stale { "stale" } else { "matched" }.to_owned(), record: Some(record) })
    }

    /// Puts a tick's queue back, for a caller that could not hand it over. The next tick shows it again.
    /// A library's caller gets the same safety from an attended tick and [`Tracker::feedback_ack`].
    #[doc(hidden)]
    pub fn feedback_release(&self, session: Option<&str>, tick: &FeedbackTick) -> Result<()> {
        let (session, ledger) = (self.session_or_current(session)?, create_ledger(self)?);
        let was_shown = |identity: String| tick.queue.iter().any(|queued| queued.record.identity == identity);
        ledger.write(|| {
            for mut row in ledger.feedback_seen(&session)? {
                for entry in row.seen.values_mut().filter(|entry| was_shown(entry.identity.to_string())) {
                    entry.release();
                }
                ledger.save_feedback_seen(&session, &row)?;
            }
            Ok(())
        })
    }

    /// Forgets the session's records, outcomes and streaks, so that its next tick is a baseline.
    pub fn feedback_reset(&self, session: Option<&str>) -> Result<FeedbackReset> {
        let session = self.session_or_current(session)?;
        let Some(ledger) = open_ledger(self)? else { return Ok(FeedbackReset { forgotten: 0 }) };
        ledger.write(|| {
            let reset = FeedbackReset::of(&ledger.feedback_seen(&session)?);
            ledger.reset_feedback(&session).map(|()| reset)
        })
    }

    /// How the session's queue stands. It does not ask GitHub.
    pub fn feedback_status(&self, session: Option<&str>) -> Result<FeedbackStatus> {
        let session = self.session_or_current(session)?;
        let stored =
            |ledger: Ledger| ledger.read(|| Ok((ledger.feedback_rhythm(&session)?, ledger.feedback_seen(&session)?)));
        let (tick_state, rows) = open_ledger(self)?.map(stored).transpose()?.unwrap_or_default();
        let (tick_state, used_at) = tick_state.unzip();
        let tick_state = tick_state.unwrap_or_default();
        Ok(FeedbackStatus {
            session_id: session,
            baseline: !tick_state.has_baseline,
            identities: rows.iter().map(|row| row.seen.len()).sum(),
            pending: pending(&rows).iter().map(Identity::to_string).collect(),
            failures: streaks(&tick_state),
            quiet_streak: tick_state.quiet_streak,
            used_at: used_at.map(|at| at.seconds()),
        })
    }
}

fn find_record(
    tracker: &Tracker,
    survey: &mut Survey<'_>,
    settings: &Settings,
    typed: &str,
) -> Result<Option<(Snapshot, Record)>> {
    let Some(identity) = Identity::parse(typed) else { return Ok(None) };
    check_host(tracker, &identity.pr, settings)?;
    let runs = if identity.origin == Origin::CheckAnnotation { Runs::Finished } else { Runs::None };
    let read = survey.read(std::slice::from_ref(&identity.pr), runs)?.pop();
    let Some(mut read) = read.filter(|read| !read.is_missing) else { return Ok(None) };
    let record = read.records.into_iter().find(|record| record.identity.within_pr() == identity.within_pr());
    read.unavailable.remove(&identity.origin).map_or(Ok(read.snapshot.zip(record)), Err)
}

impl FeedbackReset {
    pub(crate) fn of(rows: &[SeenRow]) -> Self {
        Self { forgotten: rows.iter().map(|row| row.seen.len()).sum() }
    }
}

fn pending(rows: &[SeenRow]) -> Vec<Identity> {
    let entries = rows.iter().filter(|row| row.closed_at.is_none()).flat_map(|row| row.seen.values());
    entries.filter(|entry| entry.is_pending()).map(|entry| entry.identity.clone()).collect()
}

fn seen_rows(ledger: Option<&Ledger>, session: Option<&str>) -> Result<Vec<SeenRow>> {
    ledger.zip(session).map_or(Ok(Vec::new()), |(ledger, session)| ledger.feedback_seen(session))
}

/// The open PRs that a session follows, less those whose watch has ended.
fn open_prs_of(ledger: &Ledger, session: &str) -> Result<Vec<PrRef>> {
    let rows = ledger.followed_open_prs(session)?.into_iter();
    Ok(rows.filter(|row| row.due_at.is_some()).map(|row| row.pr).collect())
}

fn streaks(tick_state: &TickState) -> Vec<FailureStreak> {
    let streak = |((repo, source), streak)| FailureStreak { repo, source, streak };
    tick_state.failures.iter().cloned().map(streak).collect()
}
