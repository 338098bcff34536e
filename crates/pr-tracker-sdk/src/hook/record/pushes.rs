//! Pushes and re-runs, which change what a PR's checks mean to the session.

use std::path::Path;

use pr_tracker_core::command::action::{Action, Place};
use pr_tracker_core::diff::{Follower, Push, Start};
use pr_tracker_core::event::Kind;
use pr_tracker_core::polling::branch_lookup::{Lookup, Purpose};
use pr_tracker_core::polling::schedule::SETTLE;
use pr_tracker_core::pr::snapshot::State;
use pr_tracker_core::reference::Repo;

use super::Recorder;
use crate::Tracker;
use crate::backlog::Rerun;
use crate::error::Result;
use crate::ledger::{Ledger, PrRow, Visitor};
use crate::refresh::Applier;

impl Tracker {
    /// Notes the pushes and re-runs that waited in the backlog. Call this under the write lock.
    pub(crate) fn record_late_pushes(
        &self,
        ledger: &Ledger,
        visitor: &Visitor,
        lookups: &[Lookup],
        reruns: &[Rerun],
    ) -> Result<()> {
        let settings = &self.settings();
        let recorder = Recorder { tracker: self, ledger, settings, visitor, source: "push", all: &[], pushes: &[] };
        for lookup in lookups.iter().filter(|lookup| lookup.purpose == Purpose::Pushed) {
            recorder.pushed_to_followed(lookup)?;
        }
        reruns.iter().try_for_each(|rerun| recorder.reran(rerun.repo.as_deref(), rerun.run))
    }
}

impl Recorder<'_> {
    pub(super) fn pushed(&self, place: &Place) -> Result<()> {
        let lookup = self.tracker.lookup_of_push(place, self.pushes, self.visitor);
        // Left to the lookup, the new head's failures could wake whoever followed the PR until now.
        if let Some(row) = self.tracked_pr_from(&lookup)? {
            let now = self.tracker.now();
            self.ledger.follow(row.id, &self.visitor.id, "push", &Follower::new(Start::Recorded, now), now)?;
            return self.pushed_to(&[row], lookup.push.as_ref());
        }
        let rows = self.pushed_to_followed(&lookup)?;
        let is_this_checkout =
            |row: &PrRow| row.local_path.as_ref().is_some_and(|path| Path::new(path).starts_with(&lookup.dir));
        let known =
            rows.iter().find(|row| row.head_ref.is_some() && row.head_ref == lookup.branch && is_this_checkout(row));
        let creates_too = self.all.iter().any(|action| matches!(action, Action::Created(_) | Action::CreatedUnseen(_)));
        match known {
            Some(row) => {
                let now = self.tracker.now();
                self.ledger.follow(row.id, &self.visitor.id, "push", &Follower::new(Start::Recorded, now), now)
            }
            None if creates_too
                && self.all.iter().filter(|action| matches!(action, Action::Pushed(_))).count() == 1 =>
            {
                Ok(())
            }
            None => self.look_for(&self.visitor.id, lookup),
        }
    }

    /// Returns the session's PRs that the push could have moved.
    fn pushed_to_followed(&self, lookup: &Lookup) -> Result<Vec<PrRow>> {
        let mut rows = self.open_prs(lookup.repo.as_deref())?;
        rows.retain(|row| lookup.branch.is_none() || row.head_ref.is_none() || row.head_ref == lookup.branch);
        self.pushed_to(&rows, lookup.push.as_ref()).map(|()| rows)
    }

    /// The user's one open PR from the very repository and branch that were pushed to, if it is being read already.
    fn tracked_pr_from(&self, lookup: &Lookup) -> Result<Option<PrRow>> {
        let Some((repo, branch)) = lookup.repo.as_deref().and_then(Repo::parse).zip(lookup.branch.as_ref()) else {
            return Ok(None);
        };
        let mut rows = self.ledger.prs_from_branch(&repo, branch)?;
        rows.retain(|row| row.state == State::Open && row.due_at.is_some());
        let Ok([row]) = <[PrRow; 1]>::try_from(rows) else { return Ok(None) };
        let pull = self.ledger.snapshot(row.id)?.map(|snapshot| snapshot.pull);
        Ok(pull.is_some_and(|pull| pull.author.is_viewer).then_some(row))
    }

    pub(super) fn pushed_to(&self, rows: &[PrRow], push: Option<&Push>) -> Result<()> {
        let (session, now) = (&self.visitor.id, self.tracker.now());
        for row in rows {
            self.ledger.stir(row.id, now + SETTLE, now)?;
            self.ledger.update_follower(row.id, session, |follower| follower.pushed(push.cloned(), now))?;
            let queued = self.ledger.queued_about(row.id, session)?;
            if push.is_some() && !queued.is_empty() {
                // What is queued may be about the commit that was replaced, or this very push.
                Applier::offline(self.tracker, self.settings).reconsider(self.ledger, row)?;
                continue;
            }
            // A call that went on after its push gave the watcher time to see it first.
            for seen in queued.iter().filter(|queued| queued.event.kind == Kind::Pushed) {
                self.ledger.withdraw(seen.id, "this session pushed it", now)?;
            }
        }
        Ok(())
    }

    pub(super) fn reran(&self, repo: Option<&str>, run: Option<u64>) -> Result<()> {
        let now = self.tracker.now();
        let mut prs = Vec::new();
        for row in self.open_prs(repo)? {
            let checks = self.ledger.snapshot(row.id)?.map(|snapshot| snapshot.checks.runs).unwrap_or_default();
            let has_that_run = run.is_some() && checks.iter().any(|check| check.workflow_run == run);
            prs.push((row, checks, has_that_run));
        }
        let is_run_known = prs.iter().any(|(.., has_that_run)| *has_that_run);
        for (row, checks, has_that_run) in prs {
            if has_that_run || !is_run_known && row.checks_fail + row.checks_pending > 0 {
                self.ledger.update_follower(row.id, &self.visitor.id, |follower| follower.reran(&checks, run, now))?;
                self.ledger.stir(row.id, now + SETTLE, now)?;
            }
        }
        Ok(())
    }
}
