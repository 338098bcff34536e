//! What GitHub's side says of a PR's next move, in a form small enough to read for every PR at once.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::waiting::{self, otherwise};
use super::work::standing;
use super::{NextMove, Owner, Reason};
use crate::base::digest::digest;
use crate::base::text::Text;
use crate::base::time::Timestamp;
use crate::pr::PUSH_LAG;
use crate::pr::checks::Check;
use crate::pr::snapshot::{Snapshot, State};
use crate::settings::Settings;

/// A base with more distinct failures than this is listed by the first of them.
const MAX_BASE_CAUSES: usize = 10;

/// What a PR's sessions have done about it, and may leave alone.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Efforts {
    /// The PR is another author's, and no session adopted it.
    pub is_guest: bool,
    /// A session pushed the head.
    pub pushed_head: bool,
    /// A session has pushed over the head, and GitHub does not show that yet.
    pub awaits_push: bool,
    /// When a session pushed, until that push shows.
    pub pushed_at: Option<Timestamp>,
    /// A session ran checks again, and has not heard the result.
    pub awaits_rerun: bool,
    /// The failed checks that are being run again, or will be when their run ends.
    pub rerunning: BTreeSet<Text>,
    /// The failed checks that are advisory.
    pub advisory: BTreeSet<Text>,
    /// A commit that a session pushed too late for the merge.
    pub stranded: Option<String>,
}

/// A move, as one row of the table gives it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    /// Who must act.
    pub owner: Owner,
    /// Why.
    pub reason: Reason,
    /// Since when.
    pub since: Timestamp,
    /// One line for a person.
    pub detail: String,
}

impl Step {
    pub(super) fn new(owner: Owner, reason: Reason, detail: &str, since: Timestamp) -> Self {
        Self { owner, reason, since, detail: detail.to_owned() }
    }
}

/// A cause of a failure of the base that a PR waits on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct BaseCause {
    /// The cause's id, or the check's name if it has no cause.
    pub id: String,
    /// The check, and the line that names the cause.
    pub text: Text,
}

/// A PR's work, and its move if there is none. This is the form that the ledger stores.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Situation {
    /// The work that stands, whether or not it woke anyone, the most pressing first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub work: Vec<Step>,
    /// When new work last came.
    #[serde(default)]
    pub work_at: Timestamp,
    /// The move if there is no work.
    pub otherwise: Step,
    /// Until when a push or re-run is taken to await its result.
    #[serde(default)]
    pub awaits_result_until: Timestamp,
    /// When it merged or closed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended_at: Option<Timestamp>,
    /// New work came with its end, or after it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) has_late_work: bool,
    /// Its first blocked check, and why that is blocked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocked: Option<String>,
    /// The base's failures that it has too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub base_causes: Vec<BaseCause>,
    /// A line each for a required check that has not started, being behind, and being queued.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    /// A digest of each piece of work, to tell new work from old.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pieces: BTreeSet<String>,
    /// The start of the head commit's id.
    #[serde(default)]
    head: String,
}

impl Situation {
    /// The situation of a PR that GitHub has not been asked about yet.
    pub fn unread(since: Timestamp) -> Self {
        let otherwise = Step::new(Owner::Ci, Reason::Running, "it has not been read yet", since);
        let (work, work_at, awaits_result_until, ended_at, blocked, base_causes, notes, pieces, head) =
            Default::default();
        Self {
            work,
            work_at,
            otherwise,
            awaits_result_until,
            ended_at,
            has_late_work: false,
            blocked,
            base_causes,
            notes,
            pieces,
            head,
        }
    }

    /// The situation of a PR of which it is only known that it has ended.
    pub fn ended(state: State, at: Timestamp) -> Self {
        Self {
            otherwise: Step::new(Owner::Nobody, Reason::Done, state.name(), at),
            ended_at: Some(at),
            ..Self::unread(at)
        }
    }

    /// The situation after a read. Whatever has stood since `earlier` keeps its age.
    pub fn of(
        snapshot: &Snapshot,
        (followers, efforts): (&[String], &Efforts),
        earlier: Option<&Self>,
        settings: &Settings,
        now: Timestamp,
    ) -> Self {
        let head = snapshot.short_sha().to_owned();
        let is_known = |piece: &String| earlier.is_some_and(|earlier| earlier.pieces.contains(piece));
        let (mut work, mut pieces) = (Vec::new(), BTreeSet::new());
        for (reason, detail, keys) in standing(snapshot, followers, efforts, settings) {
            let keys: Vec<String> =
                keys.iter().map(|key| digest(&format!("{reason:?} {key}"))[..8].to_owned()).collect();
            let before = earlier.into_iter().flat_map(|earlier| &earlier.work).find(|work| work.reason == reason);
            let since = before.filter(|_| keys.iter().any(is_known)).map_or(now, |before| before.since);
            work.push(Step::new(Owner::Agent, reason, &detail, since));
            pieces.extend(keys);
        }
        let has_new_work = !pieces.iter().all(is_known);
        // A check that is run again leaves the work for a while, and is no new work when it fails as before.
        if let Some(earlier) = earlier.filter(|earlier| earlier.head == head) {
            pieces.extend(earlier.pieces.iter().filter(|_| !snapshot.is_passing()).cloned());
        }

        let mut otherwise = otherwise(snapshot, followers, efforts, settings, now);
        // The row was not the move while there was work, so its age starts when the work ends.
        let stood =
            earlier.filter(|earlier| earlier.head == head && earlier.work.is_empty()).map(|earlier| &earlier.otherwise);
        if let Some(before) =
            stood.filter(|before| (before.owner, before.reason) == (otherwise.owner, otherwise.reason))
        {
            otherwise.since = before.since;
        }
        let awaits_rerun = efforts.awaits_rerun && (snapshot.checks.is_running() || !efforts.rerunning.is_empty());
        let rerun_until = awaits_rerun.then(|| waiting::stuck_at(snapshot));
        let is_open = snapshot.pull.state == State::Open;
        let blocked = snapshot.checks.runs.iter().find(|run| is_open && run.is_blocked());
        Self {
            work,
            work_at: if has_new_work { now } else { earlier.map(|earlier| earlier.work_at).unwrap_or_default() },
            awaits_result_until: rerun_until.max(efforts.pushed_at.map(|at| at + PUSH_LAG)).unwrap_or_default(),
            ended_at: (!is_open).then(|| ended_at(snapshot)),
            has_late_work: !is_open && (has_new_work || earlier.is_some_and(|earlier| earlier.has_late_work)),
            blocked: blocked.and_then(Check::why_blocked),
            base_causes: if is_open { base_causes(snapshot) } else { Vec::new() },
            notes: if is_open { waiting::notes(snapshot) } else { Vec::new() },
            otherwise,
            pieces,
            head,
        }
    }

    /// Whether nothing stands between the PR and its merge.
    pub fn is_ready(&self) -> bool {
        self.work.is_empty() && self.otherwise.reason == Reason::Ready
    }

    /// A line for each thing that stands and that `next_move` does not mention.
    pub fn besides(&self, next_move: &NextMove) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for line in self.work.iter().map(|work| &work.detail).chain(&self.notes) {
            if !lines.iter().chain([&next_move.detail]).any(|said| said.contains(line)) {
                lines.push(line.clone());
            }
        }
        lines
    }

    /// When the situation may change though the PR does not.
    pub fn next_deadline(&self, snapshot: &Snapshot, now: Timestamp) -> Option<Timestamp> {
        waiting::deadlines(snapshot, self.otherwise.reason, now).filter(|deadline| *deadline > now).min()
    }
}

pub(super) fn ended_at(snapshot: &Snapshot) -> Timestamp {
    snapshot.merge.as_ref().map_or(snapshot.pull.updated_at, |merge| merge.at)
}

fn base_causes(snapshot: &Snapshot) -> Vec<BaseCause> {
    let is_bases = |run: &&Check| run.is_inherited() && run.gate_of.is_empty();
    let mut causes: BTreeMap<String, Text> = BTreeMap::new();
    let in_queue = snapshot.standing_removal().into_iter().flat_map(|removal| &removal.checks.runs);
    for run in snapshot.checks.runs.iter().chain(in_queue).filter(is_bases) {
        if run.presumed_at.is_some() || run.causes().is_empty() {
            causes.insert(run.name.to_string(), run.name.clone());
            continue;
        }
        for cause in run.causes().iter().take(MAX_BASE_CAUSES) {
            causes.entry(cause.id.clone()).or_insert_with(|| Text::line(&format!("{}: {}", run.name, cause.line), 200));
        }
    }
    causes.into_iter().take(MAX_BASE_CAUSES).map(|(id, text)| BaseCause { id, text }).collect()
}
