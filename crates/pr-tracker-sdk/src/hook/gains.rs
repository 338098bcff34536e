//! The PRs that a tool call gives its session. These are kept even when the ledger cannot be written.

use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::command::action::{Action, Place};
use pr_tracker_core::diff::{Follower, Push, Start};
use pr_tracker_core::polling::branch_lookup::{Lookup, Purpose};
use pr_tracker_core::reference::PrRef;

use crate::Tracker;
use crate::backlog::{Owed, Recording, Rerun};
use crate::error::Result;
use crate::git::Checkout;
use crate::ledger::{Ledger, Visitor};

impl Tracker {
    /// Call this under the write lock.
    pub(crate) fn attach_created(
        &self,
        ledger: &Ledger,
        pr: &PrRef,
        visitor: &Visitor,
        source: &str,
        at: Timestamp,
    ) -> Result<()> {
        let id = ledger.add_pr(pr, visitor.cwd.as_deref(), at)?;
        let mut follower = Follower::new(Start::Recorded, at);
        // One that a session follows was there before this call, and so were its comments.
        follower.is_creator = ledger.followers(id)?.is_empty();
        // A submit command that reports a PR it already had has pushed to it.
        ledger.update_follower(id, &visitor.id, |follower| follower.pushed(None, at))?;
        ledger.follow(id, &visitor.id, source, &follower, at)
    }

    pub(super) fn lookup_at(&self, place: &Place, purpose: Purpose, visitor: &Visitor) -> Lookup {
        let folder = self.folder(place, visitor.cwd.as_deref());
        let checkout = Checkout::around(&folder);
        let branch = place.branch.clone().or_else(|| checkout.as_ref()?.branch());
        let dir = checkout.map_or(folder, |checkout| checkout.root).to_string_lossy().into_owned();
        Lookup { repo: place.repo.clone(), ..Lookup::new(purpose, dir, branch) }
    }

    pub(super) fn lookup_of_push(&self, place: &Place, pushes: &[Push], visitor: &Visitor) -> Lookup {
        let push = pushes.iter().rfind(|push| Some(&push.branch) == place.branch.as_ref()).cloned();
        Lookup { push, ..self.lookup_at(place, Purpose::Pushed, visitor) }
    }

    /// Each branch is read now, since the checkout may have moved on by the time that the ledger takes it.
    pub(super) fn put_off_prs(&self, actions: &[Action], pushes: &[Push], visitor: &Visitor, source: &str) {
        let (mut created, mut lookups, mut reruns) = (Vec::new(), Vec::new(), Vec::new());
        for action in actions {
            match action {
                Action::Created(pr) => created.push(pr.clone()),
                Action::CreatedUnseen(place) => lookups.push(self.lookup_at(place, Purpose::Created, visitor)),
                Action::Pushed(place) => lookups.push(self.lookup_of_push(place, pushes, visitor)),
                Action::Reran { place, run } => reruns.push(Rerun { repo: place.repo.clone(), run: *run }),
                Action::SubmittedStack(place) => lookups.push(self.lookup_at(place, Purpose::Stack, visitor)),
                _ => {}
            }
        }
        lookups.retain(|lookup| lookup.branch.is_some() || lookup.purpose == Purpose::Stack);
        if created.len() + lookups.len() + reruns.len() > 0 {
            let Visitor { id: session, agent, cwd, host } = visitor.clone();
            let (source, at) = (source.to_owned(), self.now());
            let recording = Recording { session, agent, cwd, host, source, at, created, lookups, reruns };
            // The hook reports the ledger's own error either way.
            let _ = self.put_off(&Owed::Recording(recording));
        }
    }
}
