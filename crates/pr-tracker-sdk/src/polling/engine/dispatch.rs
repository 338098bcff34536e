//! Sending the requests that may go out, each on a thread of its own, and giving up on one that hangs.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use pr_tracker_core::polling::budget::{ApiUsage, Priority};
use pr_tracker_core::polling::load::Traffic;
use pr_tracker_core::polling::plan::Urgency;
use pr_tracker_core::polling::queue::Request;

use super::Engine;
use super::work::{Landing, Step, Tick, Work, perform};
use crate::error::Result;
use crate::github::{Account, Client, Failure, Stopwatch};
use crate::ledger::Ledger;

/// How long a backlog is left when the budget has no room for it.
const BACKLOG_PAUSE: Duration = Duration::from_mins(1);

/// A request on its way.
pub(super) struct Flight {
    pub(super) tick: Arc<Tick>,
    /// It has no items once they have been sent again in pieces.
    pub(super) request: Request<Work>,
    pub(super) stopwatch: Stopwatch,
}

impl Engine {
    pub(super) fn dispatch(&mut self, ledger: &Ledger) -> Result<()> {
        for account in Vec::from_iter(self.queues.keys().cloned()) {
            self.split_hanging(&account);
            while let Some(request) = self.next_request(&account) {
                self.send(ledger, request)?;
            }
            let is_waited_for = |flight: &Flight| flight.tick.account == account && !flight.request.items.is_empty();
            let queue = self.queues.get_mut(&account).filter(|queue| queue.is_empty());
            if !self.flights.values().any(is_waited_for)
                && let Some(sizes) = queue.and_then(|queue| queue.rest())
            {
                ledger.write(|| {
                    let mut usage = ledger.usage(&account)?;
                    usage.remember_batch_sizes(sizes, self.tracker.now());
                    ledger.save_usage(&account, &usage, None)
                })?;
            }
        }
        Ok(())
    }

    fn split_hanging(&mut self, account: &Account) {
        let Some(queue) = self.queues.get_mut(account) else { return };
        for flight in self.flights.values_mut().filter(|flight| flight.tick.account == *account) {
            if flight.request.spans_repositories() && flight.stopwatch.waiting_for() > queue.patience() {
                log::debug!("a request to {} hangs, and is sent again by repository", account.host);
                queue.split_by_repository(flight.request.take());
            }
        }
    }

    fn next_request(&mut self, account: &Account) -> Option<Request<Work>> {
        let queue = self.queues.get_mut(account).filter(|queue| !queue.is_empty())?;
        let (mut waited, mut in_flight) = (Duration::ZERO, Vec::<Traffic>::new());
        for flight in self.flights.values().filter(|flight| flight.tick.account == *account) {
            let waiting_for = flight.stopwatch.waiting_for();
            waited += waiting_for;
            if waiting_for <= queue.patience() && !flight.request.items.is_empty() {
                in_flight.push(flight.request.traffic());
            }
        }
        let (now, memory) = (self.tracker.now(), self.tracker.connections().memory());
        let load = memory.loads.get(account);
        queue.next(&in_flight, |traffic| load.is_none_or(|load| load.admits(traffic, waited, now)))
    }

    fn send(&mut self, ledger: &Ledger, request: Request<Work>) -> Result<()> {
        let (tick, now) = (request.items[0].work.tick.clone(), self.tracker.now());
        let usage = ledger.usage(&tick.account)?;
        let is_unread = |step: &Step| matches!(step, Step::Read(_));
        if request.items.iter().all(|item| item.urgency == Urgency::Backlog && is_unread(&item.work.step))
            && !usage.pace(&tick.applier.settings, now).allows(Urgency::Backlog, 1, Duration::ZERO, 1)
        {
            let ids = Vec::from_iter(request.items.iter().map(|item| item.work.row.id));
            self.fetching.retain(|id, _| !ids.contains(id));
            self.counts.failed += ids.len() as u32;
            return ledger.write(|| ids.iter().try_for_each(|&id| ledger.postpone(id, now + BACKLOG_PAUSE)));
        }
        self.flights_sent += 1;
        let flight = Flight { tick, request, stopwatch: Stopwatch::default() };
        self.spawn(&flight, usage);
        self.flights.insert(self.flights_sent, flight);
        Ok(())
    }

    fn spawn(&self, Flight { tick, request, stopwatch }: &Flight, usage: ApiUsage) {
        let (tick, stopwatch, sender, bell) = (tick.clone(), stopwatch.clone(), self.sender.clone(), self.bell.clone());
        let steps = request.items.iter().map(|item| item.work.step.clone()).collect();
        let (flight, stage, follows_hang) = (self.flights_sent, request.stage, request.follows_hang);
        let priority = if self.is_forced { Priority::Asked } else { Priority::Due };
        thread::spawn(move || {
            let client = Client::new(&tick.applier.tracker, &tick.applier.settings, None, tick.account.clone());
            let client = client.detached(usage, stopwatch, follows_hang);
            // Without an answer, the engine would wait for these PRs for ever.
            let answers = panic::catch_unwind(AssertUnwindSafe(|| perform(&client, stage, steps, priority)));
            let answers = answers.unwrap_or_else(|_| Err(Failure::outage("pr-tracker failed on GitHub's reply")));
            let _ = sender.send(Landing { flight, answers, bill: client.into_bill() });
            bell.ring();
        });
    }
}
