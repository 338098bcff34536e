//! How a new read adds to what is known of a PR.

use super::{Fetched, Part, Snapshot, State};
use crate::base::text::Text;
use crate::base::time::Timestamp;
use crate::pr::comment::{self, Author, AuthorTrust};
use crate::pr::merge::{Merge, Removal};
use crate::settings::Settings;

/// Stands for the title of an outsider's PR.
const WITHHELD_TITLE: &str = "(title withheld: its author is not a collaborator)";

impl Snapshot {
    /// [`Snapshot::updated`], and then [`Snapshot::judge`].
    pub fn advance(earlier: Option<&Self>, fetched: Fetched, settings: &Settings, now: Timestamp) -> Self {
        let mut next = Self::updated(earlier, fetched, settings, now);
        next.judge(settings, now);
        next
    }

    /// What is known after `fetched`, not yet judged. A part that could not be read keeps what it had.
    pub fn updated(earlier: Option<&Self>, fetched: Fetched, settings: &Settings, now: Timestamp) -> Self {
        let mut next = fetched.fresh;
        let settings = &settings.for_repo(next.pr.repo());
        if let Some(earlier) = earlier {
            next.carry_over(earlier, now);
        }
        if next.has_fresh_checks() && next.pull.state == State::Open {
            next.checks.read_at = now;
        }
        // A PR changes with each push, so at a first read that is the latest time at which one can have come.
        next.pushed_at.get_or_insert(if earlier.is_some() { now } else { next.pull.updated_at.min(now) });
        next.queued_at = next.in_queue.then(|| earlier.and_then(|earlier| earlier.queued_at).unwrap_or(now));
        next.update_base(earlier, fetched.base_runs.as_deref());
        let trust_of = |author: &Author| author.trust(next.pull.private, &next.requested, settings);
        comment::weigh(&mut next.comments, &next.pull.author, trust_of);
        next.is_from_outsider = trust_of(&next.pull.author) == AuthorTrust::Outsider;
        if next.is_from_outsider {
            next.pull.body = None;
            next.pull.title = Text::line(WITHHELD_TITLE, WITHHELD_TITLE.len());
        }
        next
    }

    fn carry_over(&mut self, earlier: &Self, now: Timestamp) {
        let same_head = earlier.pull.head_sha == self.pull.head_sha;
        self.head_confirmed = same_head;
        if same_head && self.has_fresh_checks() {
            self.checks.inherit(&earlier.checks);
        } else if same_head {
            self.checks = earlier.checks.clone();
        }
        if same_head {
            // A check or a review that was awaited may be what blocked it, and may have come since.
            let still_holds = |state: &String| {
                state != "BLOCKED" || earlier.checks.all_passing() && earlier.decision == self.decision
            };
            self.merge_state = self.merge_state.take().or_else(|| earlier.merge_state.clone().filter(still_holds));
            self.conflicts = self.conflicts.or(earlier.conflicts);
        }
        if !self.knows(Part::Decision) {
            self.decision.clone_from(&earlier.decision);
        }

        let unavailable = &self.unavailable;
        self.comments.retain(|comment| !unavailable.contains(&Part::of(comment.source)));
        self.comments
            .extend(earlier.comments.iter().filter(|known| unavailable.contains(&Part::of(known.source))).cloned());
        comment::carry_over(&mut self.comments, &earlier.comments, &self.pull.head_sha, now);
        self.requested.extend(earlier.requested.iter().cloned());
        self.requested.sort();
        self.requested.dedup();

        self.carry_over_queue(earlier, now);
        self.carry_over_merge(earlier, now);
        self.auto_merge.turn.clone_from(&earlier.auto_merge.turn);
        let (pull, before) = (&self.pull, &earlier.pull);
        let starts_nothing = (pull.draft, pull.state, &pull.base_ref) == (before.draft, before.state, &before.base_ref);
        self.pushed_at = earlier.pushed_at.filter(|_| same_head && starts_nothing);
        self.parent_merged.clone_from(&earlier.parent_merged);
        self.parent_changed.clone_from(&earlier.parent_changed);
        self.force_push =
            self.force_push.take().into_iter().chain(earlier.force_push.clone()).max_by_key(|push| push.at);
        self.former_base = match earlier.pull.base_ref == self.pull.base_ref {
            true => earlier.former_base.clone(),
            false => Some((earlier.pull.base_ref.clone(), now)),
        };
    }

    fn carry_over_queue(&mut self, earlier: &Self, now: Timestamp) {
        if !self.knows(Part::Queue) {
            self.in_queue = earlier.in_queue;
            self.dequeued = None;
        }
        match (&mut self.dequeued, &earlier.dequeued) {
            (Some(removal), Some(known)) if removal.id == known.id => {
                removal.head_sha.clone_from(&known.head_sha);
                removal.checks.inherit(&known.checks);
            }
            (Some(_), _) => {}
            (None, None) if earlier.in_queue && !self.in_queue => {
                let head_sha = self.pull.head_sha.clone();
                self.dequeued = Some(Removal { id: now.millis().to_string(), head_sha, ..Removal::default() });
            }
            (None, known) => self.dequeued.clone_from(known),
        }
    }

    fn carry_over_merge(&mut self, earlier: &Self, now: Timestamp) {
        let Some((merge, known)) = self.merge.as_mut().zip(earlier.merge.as_ref()) else { return };
        if merge.commit.is_empty() || now >= known.watch_ends_at() {
            *merge = Merge { stranded: merge.stranded.take(), is_base_green: merge.is_base_green, ..known.clone() };
        } else {
            merge.checks.inherit(&known.checks);
        }
    }
}
