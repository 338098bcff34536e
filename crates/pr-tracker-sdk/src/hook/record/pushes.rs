//! Pushes and re-runs, which change what a PR's checks mean to the session.

use std::collections::BTreeMap;
use std::path::Path;

use pr_tracker_core::action::{Action, Place};
use pr_tracker_core::diff::{Follower, Push, Start};
use pr_tracker_core::event::Kind;
use pr_tracker_core::lookup::{Lookup, Purpose};
use pr_tracker_core::reference::Repo;
use pr_tracker_core::schedule::SETTLE;
use pr_tracker_core::snapshot::State;

use super::Recorder;
use crate::error::Result;
use crate::ledger::PrRow;
use crate::refresh::Applier;

impl Recorder<'_> {
    pub(super) fn pushed(&self, place: &Place) -> Result<()> {
        let push = self.pushes.iter().rfind(|push| Some(&push.branch) == place.branch.as_ref()).cloned();
        let lookup = Lookup { push, ..self.lookup(Purpose::Pushed, place) };
        // Left to the lookup, the new head's failures could wake whoever followed the PR until now.
        if let Some(row) = self.tracked_pr_from(&lookup)? {
            let now = self.tracker.now();
            self.ledger.follow(row.id, &self.visitor.id, "push", &Follower::new(Start::Recorded, now), now)?;
            return self.pushed_to(&[row], lookup.push.as_ref());
        }
        let mut rows = self.open_prs(place)?;
        rows.retain(|row| lookup.branch.is_none() || row.head_ref.is_none() || row.head_ref == lookup.branch);
        self.pushed_to(&rows, lookup.push.as_ref())?;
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

    pub(super) fn reran(&self, place: &Place, run: Option<u64>) -> Result<()> {
        let now = self.tracker.now();
        let mut rows = self.open_prs(place)?;
        let mut with_that_run = BTreeMap::new();
        for row in rows.iter().filter(|_| run.is_some()) {
            let checks = self.ledger.snapshot(row.id)?.map(|snapshot| snapshot.checks.runs).unwrap_or_default();
            let (ours, others): (Vec<_>, Vec<_>) = checks.into_iter().partition(|check| check.workflow_run == run);
            let others = others.into_iter().filter(|other| ours.iter().all(|check| check.name != other.name));
            with_that_run.extend((!ours.is_empty()).then(|| (row.id, others.collect::<Vec<_>>())));
        }
        rows.retain(|row| {
            if with_that_run.is_empty() {
                row.checks_fail + row.checks_pending > 0
            } else {
                with_that_run.contains_key(&row.id)
            }
        });
        for row in rows {
            let others = with_that_run.remove(&row.id).unwrap_or_default();
            self.ledger.update_follower(row.id, &self.visitor.id, |follower| follower.reran(&others, now))?;
            self.ledger.stir(row.id, now + SETTLE, now)?;
        }
        Ok(())
    }
}
