//! Every read of a PR ends here, whoever made it. Snapshot, fingerprint and events are committed together.

use std::collections::BTreeMap;

use pr_tracker_core::polling::schedule;
use pr_tracker_core::pr::log_excerpt::Output;
use pr_tracker_core::pr::snapshot::{Snapshot, State};
use pr_tracker_core::settings::Settings;

use super::judge::judge;
use super::relatives::{end_deferrals, share, take_turns, tell_children};
use super::schedule::{Cadence, Fetch};
use super::tell::tell_followers;
use crate::Tracker;
use crate::error::Result;
use crate::github::{Account, FetchedWithFingerprint};
use crate::ledger::{Ledger, PrId, PrRow};

/// A PR to judge.
pub(crate) struct Read {
    pub(crate) id: PrId,
    /// What was read of it, or `None` to judge what is stored, because a log has come or a deadline has passed.
    pub(crate) detail: Option<FetchedWithFingerprint>,
}

/// A read whose snapshot is stored, and whose events are still to be raised.
struct Stored {
    /// As it was before the read.
    row: PrRow,
    /// It was fetched just now, so a new follower may take it as its first read.
    is_fresh: bool,
    /// It has merged, closed or been force-pushed.
    concerns_children: bool,
    /// It had no snapshot before.
    is_first: bool,
    /// `None` if the stored snapshot is not this read's.
    fetch: Option<Fetch>,
}

/// Writes reads to the ledger. The PRs that one of these handles come due together.
#[derive(Clone)]
pub(crate) struct Applier {
    pub(crate) tracker: Tracker,
    pub(crate) settings: Settings,
    pub(super) cadence: Cadence,
}

impl Applier {
    pub(crate) fn new(tracker: &Tracker, ledger: &Ledger, settings: &Settings, account: &Account) -> Result<Self> {
        let cadence = Cadence::read(ledger, settings, account, tracker.now())?;
        Ok(Self { tracker: tracker.clone(), settings: settings.clone(), cadence })
    }

    /// One that knows nothing of the budget, or of when other PRs are due.
    pub(crate) fn offline(tracker: &Tracker, settings: &Settings) -> Self {
        Self { tracker: tracker.clone(), settings: settings.clone(), cadence: Cadence::alone(settings, tracker.now()) }
    }

    /// Judges `reads` together, with `logs`. Call it under the write lock. Returns the events queued.
    pub(crate) fn apply(&self, ledger: &Ledger, reads: Vec<Read>, logs: &[(u64, Output)]) -> Result<u32> {
        let now = self.tracker.now();
        let stored = reads.into_iter().filter_map(|read| self.store(ledger, read, logs).transpose());
        let stored: Vec<Stored> = stored.collect::<Result<_>>()?;

        let (mut others, mut repos) = (Vec::new(), Vec::new());
        for read in &stored {
            others.extend(self.tell_stack(ledger, read)?);
            if read.concerns_children {
                end_deferrals(ledger, read.row.id, now)?;
            }
            repos.extend(Some(read.row.pr.repo()).filter(|repo| !repos.contains(repo)));
        }
        for repo in repos {
            others.extend(share(ledger, repo, &self.settings, now)?);
            others.extend(take_turns(ledger, repo, now)?);
        }

        let mut to_tell: BTreeMap<PrId, Option<&Stored>> = others.into_iter().map(|id| (id, None)).collect();
        for read in &stored {
            // One PR can be both fetched and judged again in one batch.
            let known = to_tell.entry(read.row.id).or_default();
            *known = known.filter(|known| known.is_fresh).or(Some(read));
        }
        let mut events = 0;
        for (id, read) in to_tell {
            let row = read.map_or_else(|| ledger.pr(id), |read| Ok(Some(read.row.clone())))?;
            let Some((row, snapshot)) = row.zip(ledger.snapshot(id)?) else { continue };
            events += tell_followers(
                ledger,
                &row,
                snapshot.clone(),
                read.is_some_and(|read| read.is_fresh),
                &self.settings,
                now,
            )?;
            if let Some(fetch) = read.and_then(|read| read.fetch.as_ref()) {
                self.schedule_after(ledger, &row, &snapshot, fetch)?;
            }
        }
        Ok(events)
    }

    /// Judges one read and stores its snapshot, unless a newer read got there first.
    fn store(&self, ledger: &Ledger, read: Read, logs: &[(u64, Output)]) -> Result<Option<Stored>> {
        let now = self.tracker.now();
        let row = match &read.detail {
            Some(detail) => self.row_under_current_name(ledger, read.id, detail)?,
            None => ledger.pr(read.id)?,
        };
        let Some(row) = row else { return Ok(None) };
        let (earlier, is_fresh) = (ledger.snapshot(row.id)?, read.detail.as_ref().is_some_and(|read| read.parts.pull));
        // A time in the future means that the clock was set back, not that the stored read is newer.
        let is_newest = |detail: &FetchedWithFingerprint| {
            earlier.is_none() || !row.detail_at.is_some_and(|at| at > detail.began_at && at <= now)
        };
        let fits = |detail: &FetchedWithFingerprint| detail.parts.fit(&detail.fetched.fresh, earlier.as_ref());
        let (mut snapshot, fetched) = match (read.detail.filter(is_newest).filter(fits), &earlier) {
            (Some(FetchedWithFingerprint { fetched, fingerprint, parts, began_at, was_split, .. }), _) => {
                let fetch = Fetch { fingerprint, parts, was_split, began_at, changed_at: now };
                (parts.update(earlier.as_ref(), fetched, &self.settings, now), Some(fetch))
            }
            (None, Some(stored)) => (stored.clone(), None),
            (None, None) => return Ok(None),
        };
        for link in ledger.links(row.id)? {
            let seen_by_hook = link.follower.forced_push(&snapshot);
            snapshot.force_push = snapshot.force_push.take().into_iter().chain(seen_by_hook).max_by_key(|push| push.at);
        }
        judge(ledger, &mut snapshot, logs, &self.settings, now)?;
        if is_fresh || Some(&snapshot) != earlier.as_ref() {
            ledger.store_snapshot(row.id, &snapshot)?;
        }

        let outline = |s: &Snapshot| {
            (
                s.pull.updated_at,
                s.pull.head_sha.clone(),
                s.checks.tally(),
                s.merge.as_ref().map(|merge| merge.checks.tally()),
            )
        };
        let changed_at = match earlier.as_ref().zip(row.changed_at) {
            Some((earlier, changed_at)) if outline(earlier) == outline(&snapshot) => changed_at,
            Some(_) => now,
            None => schedule::last_activity(&snapshot, now),
        };
        // GitHub retargets a child as its parent merges, and the child may be read first.
        if let Some((former, _)) = snapshot.former_base.as_ref().filter(|(_, changed_at)| *changed_at == now) {
            let parents = ledger.prs_from_branch(snapshot.pr.repo(), former)?;
            parents.iter().try_for_each(|parent| ledger.bring_forward(parent.id, now))?;
        }
        Ok(Some(Stored {
            is_fresh,
            concerns_children: snapshot.concerns_children(earlier.as_ref())
                && (earlier.is_some() || row.state == State::Open),
            is_first: earlier.is_none(),
            fetch: fetched.map(|fetch| Fetch { changed_at, ..fetch }),
            row,
        }))
    }

    /// Passes a parent's change on to its children. Returns those that it concerns.
    fn tell_stack(&self, ledger: &Ledger, read: &Stored) -> Result<Vec<PrId>> {
        let mut parents = Vec::from_iter(read.concerns_children.then_some(read.row.id));
        // A parent may have merged between this PR's recording and its first read.
        if read.is_first
            && let Some(base) = ledger.pr(read.row.id)?.and_then(|row| row.base_ref)
        {
            let merged_meanwhile =
                |parent: &PrRow| parent.state == State::Merged && parent.terminal_at >= Some(read.row.created_at);
            parents.extend(
                ledger
                    .prs_from_branch(read.row.pr.repo(), &base)?
                    .into_iter()
                    .filter(merged_meanwhile)
                    .map(|row| row.id),
            );
        }
        let mut children = Vec::new();
        for parent in parents.into_iter().filter_map(|id| ledger.snapshot(id).transpose()) {
            children.extend(tell_children(ledger, &parent?, self.tracker.now())?);
        }
        Ok(children)
    }

    /// Runs the rules again on what is stored, because something on this machine has changed their result.
    pub(crate) fn reconsider(&self, ledger: &Ledger, row: &PrRow) -> Result<u32> {
        let tell = |snapshot| tell_followers(ledger, row, snapshot, false, &self.settings, self.tracker.now());
        ledger.snapshot(row.id)?.map_or(Ok(0), tell)
    }

    /// The PR's row, merged with the one that its new name already has.
    fn row_under_current_name(
        &self,
        ledger: &Ledger,
        id: PrId,
        detail: &FetchedWithFingerprint,
    ) -> Result<Option<PrRow>> {
        let Some(row) = ledger.pr(id)? else { return Ok(None) };
        let Some(twin) = ledger.find_pr(&detail.fetched.fresh.pr)?.filter(|twin| twin.id != id) else {
            return Ok(Some(row));
        };
        let (kept, merged) = if twin.id < row.id { (twin, row) } else { (row, twin) };
        ledger.merge_prs(merged.id, kept.id)?;
        Ok(Some(kept))
    }
}
