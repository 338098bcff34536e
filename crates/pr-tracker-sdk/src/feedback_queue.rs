//! The feedback queue: the bookkeeping of working through reviews. Nothing here writes to GitHub or to a checkout.

mod ack;
mod checkouts;
mod fetch;
mod show;
mod tick;
mod types;

use pr_tracker_core::feedback_queue::{Identity, Outcome, TickState};
use pr_tracker_core::reference::PrRef;

use self::fetch::{Runs, Survey};
pub use self::types::*;
use crate::Tracker;
use crate::error::{Error, ErrorKind, Result};
use crate::ledger::{Ledger, SeenRow};
use crate::resolve::{folder, parse_reference, resolve_pr};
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
            prs.push(resolve_pr(
                self,
                ledger.as_ref(),
                &settings,
                &parse_reference(ledger.as_ref(), typed)?,
                folder(&options.cwd),
            )?);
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
