//! After a PR could not be read: noting why, telling its sessions if that lasts, and when to try again.

use pr_tracker_core::base::text::Text;
use pr_tracker_core::base::time::seconds;
use pr_tracker_core::polling::read_failure::{FailureCause, ReadFailure};
use pr_tracker_core::polling::schedule::REOPEN_WINDOW;
use pr_tracker_core::pr::snapshot::State;

use super::apply::Applier;
use crate::error::Result;
use crate::github::{Failure, FailureScope};
use crate::ledger::{Ledger, PrId};
use crate::tracker::logins::has_other_login;

impl Applier {
    /// Notes a read that gave nothing. Call it under the write lock.
    pub(crate) fn failed(&self, ledger: &Ledger, id: PrId, failure: &Failure) -> Result<()> {
        let now = self.tracker.now();
        let Some(row) = ledger.pr(id)? else { return Ok(()) };
        let line = |text: String| Text::line(&text, 400);
        let (cause, message) = match failure {
            Failure::Local(error) => return Err(error.clone()),
            Failure::Denied(denial) => (FailureCause::RateLimit, line(denial.message())),
            Failure::Missing if row.read_at.is_none() => {
                self.tracker.write_log(&format!("forgot {}, which GitHub has never heard of", row.pr));
                ledger.followers(id)?.iter().for_each(|(session, _)| self.tracker.state().signal(session));
                return ledger.delete_pr(id);
            }
            Failure::Missing => (FailureCause::Hidden, line(format!("{} no longer exists", row.pr))),
            Failure::Failed { cause: FailureCause::Hidden, scope: FailureScope::Repository, message }
                if has_other_login(&self.tracker) =>
            {
                (FailureCause::OtherLogin, line(format!("{message}, and sessions here use more than one token")))
            }
            Failure::Failed { cause, message, .. } => (*cause, message.clone()),
        };
        if row.due_at.is_none() {
            return Ok(());
        }
        if row.read_failure.as_ref().is_none_or(|earlier| earlier.cause != cause) {
            self.tracker.write_log(&format!("{} started failing: {message}", row.pr));
        }
        let mut read_failure = ReadFailure::after(row.read_failure.as_ref(), cause, message, now);
        if let Some(event) = read_failure.event(row.pr.number()).filter(|_| row.state == State::Open) {
            for (session, _) in ledger.followers(id)? {
                ledger.enqueue(id, &session, std::slice::from_ref(&event), now)?;
            }
        }
        let is_over = read_failure.ends_watch()
            || row.state != State::Open && row.terminal_at.is_some_and(|at| now.since(at) > REOPEN_WINDOW);
        let mut retry_at = now + read_failure.backoff().min(seconds(self.settings.refresh.interval_seconds));
        // A try during a rate limit makes no request. It only counts how long the PR has been unreadable.
        if let Failure::Denied(denial) = failure {
            retry_at = retry_at.min(denial.until());
        }
        ledger.set_read_failure(id, &read_failure, (!is_over).then_some(retry_at))
    }
}
