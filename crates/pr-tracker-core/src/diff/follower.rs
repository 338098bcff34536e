//! What is remembered of one session on one PR: what it has been told, and what it has pushed or run again.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::efforts::Pusher;
use super::facts::any_rests_on;
use super::failures::{FAILED, Streaks, TOLD, Told};
use super::retry::Retry;
use super::{Push, checks, merged, merging};
use crate::base::text::Text;
use crate::base::time::Timestamp;
use crate::event::StoredEvent;
use crate::pr::checks::Check;
use crate::pr::snapshot::{Part, Snapshot};
use crate::pr::stack::ForcePush;

/// What the first read of a PR is to a session.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Start {
    /// The session made the PR: red checks, a conflict and later feedback are news.
    Recorded,
    /// The session came to the PR: all of it is the baseline.
    Baseline,
    /// The session came to the PR and could not be shown it: only what happens afterwards is news.
    Unseen,
    /// The Python tool tracked it: what that tool did not watch is the baseline.
    Upgraded,
}

/// A session's side of following one PR. This is the form that the ledger stores.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Follower {
    /// What the first read is to it.
    pub start: Start,
    /// When it began to follow.
    pub since: Timestamp,
    /// A hook saw it create the PR, so the call may have begun before `since`.
    #[serde(default)]
    pub is_creator: bool,
    /// It asked to be woken by green.
    #[serde(default)]
    pub wake_on_green: bool,
    /// When a hook saw it push, until that push shows.
    pub pushed_at: Option<Timestamp>,
    /// What that push moved, if git said.
    pub push: Option<Push>,
    /// The checks that it ran again, until they fail again.
    #[serde(default)]
    pub(super) retried: BTreeMap<String, Retry>,
    /// It ran checks again and waits for the result.
    #[serde(default)]
    pub(super) awaits_rerun: bool,
    /// Who pushed the head, if that was seen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) head_by: Option<Pusher>,
    /// When GitHub refused it a re-run, by workflow run.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) refused: BTreeMap<u64, Timestamp>,
    /// The causes that it was told on the commits before the head.
    #[serde(default)]
    pub(super) streaks: Streaks,
    /// The facts that it has been told or has queued, with their versions.
    #[serde(default, rename = "told")]
    pub(super) reported: BTreeMap<String, String>,
    /// The parts that have been read for it at least once; `None` before its first read.
    #[serde(rename = "primed")]
    pub(super) baselined: Option<BTreeSet<Part>>,
}

impl Follower {
    /// A session that has been told nothing.
    pub fn new(start: Start, since: Timestamp) -> Self {
        Self {
            start,
            since,
            is_creator: false,
            wake_on_green: false,
            pushed_at: None,
            push: None,
            retried: BTreeMap::new(),
            awaits_rerun: false,
            head_by: None,
            refused: BTreeMap::new(),
            streaks: Streaks::default(),
            reported: BTreeMap::new(),
            baselined: None,
        }
    }

    /// Whether the PR has yet to be read for it.
    pub fn is_new(&self) -> bool {
        self.baselined.is_none()
    }

    /// Whether it ran checks again and has not heard the result.
    pub fn awaits_rerun(&self) -> bool {
        self.awaits_rerun
    }

    /// Whether GitHub refused it a re-run, so that it waits for a workflow run to end.
    pub fn awaits_end_of_run(&self) -> bool {
        !self.refused.is_empty()
    }

    /// Notes that the session ran checks again, so that the same failure is news once more. `known` are the PR's runs
    /// as last read, and `workflow_run` is the one that the command named.
    pub fn reran(&mut self, known: &[Check], workflow_run: Option<u64>, now: Timestamp) {
        self.awaits_rerun = true;
        self.refused.retain(|run, _| workflow_run.is_some_and(|named| named != *run));
        let named = workflow_run.filter(|_| known.iter().any(|run| run.workflow_run == workflow_run));
        for key in self.reported.keys().filter(|key| key.starts_with(FAILED)) {
            let runs: Vec<&Check> = known.iter().filter(|run| checks::is_about(key, run)).collect();
            if named.is_none() || runs.is_empty() || runs.iter().any(|run| run.workflow_run == named) {
                self.retried.insert(key.clone(), Retry::new(&runs, now));
            }
        }
    }

    /// Notes that GitHub refused to run `workflow_run` again, because it has not ended.
    pub fn was_refused(&mut self, workflow_run: u64, now: Timestamp) {
        self.awaits_rerun = true;
        self.refused.insert(workflow_run, now);
    }

    /// Notes that a hook has reported a push of `commit` to the merged PR's branch, so that no read does so again.
    pub fn heard_of_stranded(&mut self, commit: &str) {
        let fact = merged::stranded_fact(commit);
        self.reported.insert(fact.key, fact.version);
    }

    /// The failing checks that it has been told to fix, less those whose events are still `queued`.
    pub fn told_to_fix(&self, snapshot: &Snapshot, queued: &[StoredEvent]) -> BTreeSet<Text> {
        let was_told = |run: &&Check| {
            let key = checks::key(TOLD, &snapshot.pull.head_sha, &run.name);
            self.reported.get(&key).is_some_and(|version| Told::parse(version).asked_for_a_fix())
                && !any_rests_on(queued, &key)
        };
        snapshot.checks.own_failures().filter(was_told).map(|run| run.name.clone()).collect()
    }

    /// Forgets what `event` told it, so that whatever is still true of that is news again.
    pub(super) fn forget(&mut self, event: &StoredEvent) {
        for fact in &event.facts {
            // Keep the head's key with an empty value, so that the next head still raises `pushed`.
            match fact.key.as_str() {
                merging::HEAD => self.reported.insert(fact.key.clone(), String::new()),
                key => self.reported.remove(key),
            };
        }
    }

    /// Forgets what belonged to the commit that was the head.
    pub(super) fn leave_head(&mut self, unheard: &[StoredEvent]) {
        let told = self.reported.iter().filter(|(key, _)| key.starts_with(TOLD) && !any_rests_on(unheard, key));
        self.streaks.add_commit(told.map(|(_, version)| Told::parse(version)));
        self.awaits_rerun = false;
        self.retried.clear();
        self.refused.clear();
    }

    /// Whether news waits for GitHub to show the session's push or re-run. Only a full read ends that wait.
    pub fn holds_events_back(&self, snapshot: &Snapshot) -> bool {
        merging::awaits_push(snapshot, self)
            || self.retried.values().any(|retry| retry.awaits_another_run(&snapshot.checks))
    }

    /// The session's own push, if that was forced and made the head.
    pub fn forced_push(&self, snapshot: &Snapshot) -> Option<ForcePush> {
        self.push.as_ref()?.forced(&snapshot.pull, self.pushed_at?)
    }

    /// Notes that the session pushed.
    pub fn pushed(&mut self, push: Option<Push>, now: Timestamp) {
        (self.pushed_at, self.push) = (Some(now), push);
    }
}
