//! Each way of starting a turn in an idle session.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use pr_tracker_core::agent::table::Waking;
use pr_tracker_core::agent::waking::{Inbox, queue_command, restart_queue};
use pr_tracker_core::delivery::message::QUEUE_LINE;
use pr_tracker_core::settings::Settings;

use super::{IDLE_LOOK, Look, Waiter};
use crate::delivery::claim::{Claim, DeliveryMode, claim_for};
use crate::error::Result;
use crate::ledger::{Ledger, SessionRow};
use crate::os::{child, talk};
use crate::polling::watcher::ensure_watcher;
use crate::tracker::programs::program;

const TIME_LIMIT: Duration = Duration::from_secs(30);
/// How long a line that has not come back as a prompt is taken to be on its way.
const LINE_LIFE: Duration = Duration::from_hours(1);

impl Waiter {
    /// Wakes the agent. `None` means that the waiter goes on, as when a hook has taken the news first.
    pub(super) fn wake(&self, ledger: &Ledger, settings: &Settings, row: &SessionRow) -> Result<Option<Look>> {
        if self.sends_line() {
            return self.send_line(ledger, settings, row).map(Some);
        }
        let tracker = &self.tracker;
        let Some(claim) = claim_for(tracker, ledger, settings, &self.session, DeliveryMode::Wake)? else {
            return Ok(None);
        };
        let Some(inbox) = Inbox::of(self.waking, &tracker.env().agent_variables) else {
            return Ok(Some(Look::Wake(claim)));
        };
        let message = inbox.message(&self.session, fastrand::u128(..), claim.text());
        match talk::write_to_socket(Path::new(inbox.socket), &message) {
            // The waiter stays, so the session is still reached if this turn ends with no Stop.
            Ok(()) => tracker.acknowledge(&claim).map(|()| None),
            Err(error) => {
                tracker.write_log(&format!("could not wake {} through its inbox: {error}", self.agent));
                tracker.release(&claim).map(|()| Some(Look::Done("the inbox is closed")))
            }
        }
    }

    /// Sends no second line while one is on its way, since it would start a turn for nothing.
    fn send_line(&self, ledger: &Ledger, settings: &Settings, row: &SessionRow) -> Result<Look> {
        let now = self.tracker.now();
        ensure_watcher(&self.tracker, ledger, settings);
        if row.line_sent_at.is_some_and(|sent_at| now.since(sent_at) < LINE_LIFE) {
            return Ok(Look::Again(IDLE_LOOK));
        }
        ledger.write(|| ledger.set_line_sent(&self.session, Some(now)))?;
        if self.waking == Waking::Extension {
            return Ok(Look::Wake(Claim::unleased(QUEUE_LINE.to_owned())));
        }
        let Err(error) = self.queue_line() else { return Ok(Look::Done("it has queued a line")) };
        // Once this waiter ends, the session counts as not listening, and the person is told.
        self.tracker.write_log(&format!("could not wake the session with `{} queue`: {error}", self.agent));
        ledger.write(|| ledger.set_line_sent(&self.session, None)).map(|()| Look::Done("queueing a line failed"))
    }

    fn queue_line(&self) -> std::io::Result<()> {
        child::stdout_of(&mut self.command(&queue_command(&self.agent, &self.session)), TIME_LIMIT)?;
        if self.transcript.as_ref().and_then(|file| file.turn_end()).is_some_and(|end| end.was_interrupted) {
            let (words, exchanges) = restart_queue(&self.agent, &self.session);
            talk::converse(&mut self.command(&words), &exchanges, TIME_LIMIT)?;
        }
        Ok(())
    }

    fn command(&self, words: &[String]) -> Command {
        let mut command = program(&self.tracker, &words[0]);
        command.args(&words[1..]);
        command
    }
}
