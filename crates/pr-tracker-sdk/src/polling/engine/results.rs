//! What follows from a request that has ended: another request, a write to the ledger, or a failure.

use std::sync::Arc;

use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::github::fingerprint::Fingerprint;
use pr_tracker_core::polling::plan::{self, Known, Parts, Urgency, Wanted};
use pr_tracker_core::polling::queue::{Item, Request, Setback, Stage};
use pr_tracker_core::polling::read_failure::FailureCause;
use pr_tracker_core::pr::snapshot::{Part, Snapshot};

use super::Engine;
use super::dispatch::Flight;
use super::work::{Answers, Landing, Step, Tick, Work};
use crate::error::Result;
use crate::github::{Ask, Failure, FailureScope, FetchedWithFingerprint};
use crate::ledger::{Ledger, PrRow};
use crate::store::apply::Read;

/// A PR whose fingerprint has come.
struct Compared {
    work: Work,
    fresh: Option<Fingerprint>,
    wanted: Option<Wanted>,
}

impl Engine {
    pub(super) fn land(&mut self, ledger: &Ledger, Landing { flight, answers, bill }: Landing) -> Result<()> {
        let Some(Flight { tick, request, stopwatch }) = self.flights.remove(&flight) else { return Ok(()) };
        let store_bill = || bill.store(ledger, &tick.account, &tick.applier.settings, tick.applier.tracker.now());
        let answers = match answers {
            Ok(answers) => answers,
            Err(failure) => {
                return ledger.write(store_bill).and_then(|()| self.set_back(ledger, &tick, request, &failure));
            }
        };
        self.refused_accounts.remove(&tick.account);
        self.queues.entry(tick.account.clone()).or_default().succeeded(stopwatch.longest());
        request.items.iter().for_each(|item| drop(self.fetching.remove(&item.work.row.id)));
        ledger.write(|| {
            store_bill()?;
            match answers {
                Answers::Fingerprints(fingerprints) => self.compare(ledger, &tick, request.items, fingerprints),
                Answers::Reads(reads) => self.take_reads(ledger, &tick, request.items.into_iter().zip(reads).collect()),
            }
        })?;
        let hidden = std::mem::take(&mut self.hidden);
        self.take_on(ledger, &tick.applier.settings, hidden)
    }

    /// Queues a read of what has changed, and schedules the rest. Call it under the write lock.
    fn compare(
        &mut self,
        ledger: &Ledger,
        tick: &Arc<Tick>,
        items: Vec<Item<Work>>,
        fingerprints: Vec<Option<Fingerprint>>,
    ) -> Result<()> {
        let now = self.tracker.now();
        let all = items.into_iter().zip(fingerprints).map(|(item, fresh)| self.compare_one(ledger, item.work, fresh));
        let all: Vec<Compared> = all.collect::<Result<_>>()?;
        let rivals = all.iter().filter(|pr| pr.wanted.is_some_and(|wanted| wanted.urgency == Urgency::Change)).count();
        let (mut reads, mut bases) = (Vec::new(), Vec::new());
        for Compared { mut work, fresh, wanted } in all {
            let row = work.row.clone();
            let (pages, since_read) = (work.earlier.as_deref().map_or(1, plan::pages), age(row.detail_at, now));
            let is_allowed = |wanted: &Wanted| tick.applier.pace().allows(wanted.urgency, pages, since_read, rivals);
            let wanted = wanted.filter(|wanted| self.is_forced || is_allowed(wanted));
            work.is_extra = wanted.is_none_or(|wanted| !wanted.has_changed);
            if let Some(fresh) = fresh.as_ref().filter(|_| work.is_extra) {
                tick.applier.leave_unread(ledger, &row, fresh)?;
                self.counts.read += 1;
            }
            let Some(Wanted { parts, urgency, .. }) = wanted else {
                self.judge_if_due(ledger, &work)?;
                continue;
            };
            let ask = Ask {
                pr: row.pr.clone(),
                earlier: work.earlier.clone(),
                parts,
                expects_failure: fresh.as_ref().and_then(|fresh| fresh.runs).is_some_and(|runs| runs.failed > 0),
                in_pieces: row.baseline().is_some_and(|baseline| baseline.is_read_in_pieces(now)),
            };
            let urgency = if self.is_forced { urgency.min(Urgency::Change) } else { urgency };
            work.base_digest = fresh.and_then(|fresh| fresh.base);
            match work.earlier.clone().filter(|_| !parts.pull) {
                Some(earlier) => {
                    work.step = Step::Explain(Box::new(FetchedWithFingerprint::of_base(&ask, &earlier, now)));
                    bases.push(work.into_item(urgency, true));
                }
                None => reads.push(Work { step: Step::Read(ask), ..work }.into_item(urgency, true)),
            }
        }
        self.enqueue(Stage::Read, tick, reads);
        self.enqueue(Stage::Explain, tick, bases);
        Ok(())
    }

    fn compare_one(&self, ledger: &Ledger, mut work: Work, fresh: Option<Fingerprint>) -> Result<Compared> {
        let (row, now) = (&work.row, self.tracker.now());
        let wanted = match row.baseline().zip(fresh.as_ref()) {
            // Without a fingerprint, only a full read can tell what has changed or gone wrong.
            None => Some(Wanted { parts: Parts::ALL, urgency: Urgency::New, has_changed: true }),
            Some((baseline, fresh)) => {
                let has_moved = fresh.runs != baseline.fingerprint.runs;
                work.earlier = if has_moved { ledger.snapshot(row.id)?.map(Arc::new) } else { None };
                let known = Known {
                    state: row.state,
                    poll_rate: work.tick.applier.poll_rate(ledger, row, row.hot_until)?,
                    changes_unseen: row.refetch,
                    awaits_a_pass: work
                        .earlier
                        .as_deref()
                        .map_or(Ok(false), |known| awaits_a_pass(ledger, row, known))?,
                    unchanged_for: age(row.changed_at, now),
                    since_read: age(row.detail_at, now),
                    is_forced: self.is_forced,
                };
                baseline.wanted(fresh, &known)
            }
        };
        if wanted.is_some() && work.earlier.is_none() {
            work.earlier = ledger.snapshot(row.id)?.map(Arc::new);
        }
        Ok(Compared { work, fresh, wanted })
    }

    /// Judges what is stored, if a deadline has passed. A forced refresh also applies settings that have changed.
    fn judge_if_due(&mut self, ledger: &Ledger, work: &Work) -> Result<()> {
        let row = &work.row;
        let is_due = row.judge_at.is_some_and(|at| at <= self.tracker.now() || self.is_forced)
            || self.is_forced && row.checks_fail + row.checks_skip > 0;
        if is_due && let Some(snapshot) = ledger.snapshot(row.id)? {
            self.batch_for(ledger, &work.tick, &snapshot)?.add(Read { id: row.id, detail: None });
        }
        Ok(())
    }

    /// Applies the reads that stand alone, and sends the others on. Call it under the write lock.
    fn take_reads(
        &mut self,
        ledger: &Ledger,
        tick: &Arc<Tick>,
        reads: Vec<(Item<Work>, Result<FetchedWithFingerprint, Failure>)>,
    ) -> Result<()> {
        let (mut plain, mut unexplained) = (Vec::new(), Vec::new());
        for (item, read) in reads {
            let mut read = match read {
                Ok(read) => read,
                Err(failure) => {
                    let is_whole_repository =
                        matches!(failure, Failure::Failed { scope: FailureScope::Repository, .. });
                    let queue = self.queues.get_mut(&tick.account).filter(|_| is_whole_repository);
                    let mut items = queue.map(|queue| queue.withdraw(&item.repo)).unwrap_or_default();
                    let account = self.account_for(&item.work.row, &tick.applier.settings);
                    items.push(item);
                    if is_whole_repository && account.is_stand_in() && !tick.account.is_stand_in() {
                        items.iter().for_each(|item| drop(self.fetching.remove(&item.work.row.id)));
                        self.hidden.extend(items.iter().map(|item| PrRow::clone(&item.work.row)));
                    } else {
                        self.give_up(ledger, items, &failure)?;
                    }
                    continue;
                }
            };
            let Item { work, urgency, .. } = item;
            let earlier = work.earlier.as_deref();
            let snapshot = read.parts.update(earlier, read.fetched.clone(), &tick.applier.settings, read.began_at);
            let concerns_others = snapshot.failures().next().is_some() || snapshot.concerns_children(earlier);
            // This starts the downloads of its logs, which so overlap with the request for its explanation.
            let batch = concerns_others.then(|| self.batch_for(ledger, tick, &snapshot)).transpose()?;
            if matches!(work.step, Step::Read(_)) && !read.is_explained() {
                let urgency = if urgency == Urgency::Backlog { Urgency::Change } else { urgency };
                unexplained.push(Work { step: Step::Explain(Box::new(read)), ..work }.into_item(urgency, true));
                continue;
            }
            read.fingerprint.base = work.base_digest.filter(|_| read.fetched.base_runs.is_some());
            let read = Read { id: work.row.id, detail: Some(read) };
            match batch {
                Some(batch) => batch.add(read),
                None => plain.push(read),
            }
            self.counts.read += u32::from(!work.is_extra);
        }
        self.enqueue(Stage::Explain, tick, unexplained);
        self.counts.events += tick.applier.apply(ledger, plain, &[])?;
        Ok(())
    }

    /// Has a failed request tried again in pieces, or notes the failure of its PRs and of those that it rules out.
    fn set_back(&mut self, ledger: &Ledger, tick: &Tick, request: Request<Work>, failure: &Failure) -> Result<()> {
        let setback = match failure {
            Failure::Local(error) => return Err(error.clone()),
            Failure::Denied(_) | Failure::Failed { scope: FailureScope::Account, .. } => Setback::Account,
            Failure::Failed { scope: FailureScope::TimedOut, .. } => Setback::TimedOut,
            Failure::Failed { scope: FailureScope::Hung, .. } => Setback::Hung,
            _ => Setback::Error,
        };
        if matches!(failure, Failure::Failed { cause: FailureCause::Login, .. }) {
            self.refused_accounts.insert(tick.account.clone());
        }
        let queue = self.queues.entry(tick.account.clone()).or_default();
        let items = queue.failed(request, setback, tick.applier.batch_sizes());
        ledger.write(|| self.give_up(ledger, items, failure))
    }

    /// Call this under the write lock.
    fn give_up(&mut self, ledger: &Ledger, items: Vec<Item<Work>>, failure: &Failure) -> Result<()> {
        let is_outage = matches!(failure, Failure::Failed { cause: FailureCause::Outage, .. });
        for item in items {
            let (row, tick) = (item.work.row.clone(), item.work.tick.clone());
            self.fetching.remove(&row.id);
            match &item.work.step {
                // Its last read failed too, so its failure goes without an explanation rather than untold.
                Step::Explain(read) if is_outage && row.read_failure.is_some() && read.parts.pull => {
                    let mut read = (**read).clone();
                    read.fetched.fresh.unavailable.insert(Part::Other);
                    self.take_reads(ledger, &tick, vec![(item, Ok(read))])?;
                }
                _ if item.work.is_extra => self.judge_if_due(ledger, &item.work)?,
                _ => {
                    tick.applier.failed(ledger, row.id, failure)?;
                    self.counts.failed += 1;
                }
            }
        }
        Ok(())
    }
}

fn age(time: Option<Timestamp>, now: Timestamp) -> std::time::Duration {
    now.since(time.unwrap_or_default())
}

/// As [`plan::awaits_a_pass`], and for a session or another PR that waits for one of its checks.
fn awaits_a_pass(ledger: &Ledger, row: &PrRow, snapshot: &Snapshot) -> Result<bool> {
    Ok(plan::awaits_a_pass(snapshot)
        || ledger.links(row.id)?.iter().any(|link| link.follower.awaits_end_of_run() || link.follower.awaits_rerun())
        || ledger.outlines(row.pr.repo())?.iter().any(|(_, outline)| outline.waits_for(row.pr.number())))
}
