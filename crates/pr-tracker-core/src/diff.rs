//! From a snapshot and what a session has been told, to what it should hear now.
//!
//! Each rule reports the facts that are true of the PR. A fact that the session has not been told is
//! news; a queued event whose fact is no longer true is withdrawn. So the result depends on the state
//! alone, never on which reads happened to see it change.

mod checks;
mod comments;
pub(crate) mod data;
mod efforts;
mod facts;
mod failures;
mod merged;
mod merging;
mod push;
mod reruns;
mod retry;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use self::efforts::Pusher;
use self::facts::Facts;
use self::failures::{FAILED, Streaks, TOLD, Told, Unheard};
pub use self::push::Push;
use self::retry::Retry;
use crate::base::text::Text;
use crate::base::time::Timestamp;
use crate::event::{EventKind, Fact, StoredEvent, Urgency};
use crate::pr::checks::Check;
use crate::pr::snapshot::{Part, Snapshot, State};
use crate::pr::stack::ForcePush;
use crate::settings::Settings;

/// The rules for an open PR, in the order that their events are told.
const RULES: &[fn(&RuleInput<'_>, &mut Facts)] = &[
    merging::pushed,
    failures::failed,
    reruns::ready,
    checks::blocked,
    checks::base_recovered,
    checks::passed,
    comments::latest_reviews,
    comments::feedback,
    merging::conflict,
    merging::dequeued,
    merging::parent_merged,
    merging::parent_changed,
    merging::merge_state,
];

/// The rules for a merged PR.
const MERGED_RULES: &[fn(&RuleInput<'_>, &mut Facts)] =
    &[merged::stranded, merged::broke_base, merged::doubts, comments::feedback];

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
    retried: BTreeMap<String, Retry>,
    /// It ran checks again and waits for the result.
    #[serde(default)]
    awaits_rerun: bool,
    /// Who pushed the head, if that was seen.
    #[serde(skip_serializing_if = "Option::is_none")]
    head_by: Option<Pusher>,
    /// When GitHub refused it a re-run, by workflow run.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    refused: BTreeMap<u64, Timestamp>,
    /// The causes that it was told on the commits before the head.
    #[serde(default)]
    streaks: Streaks,
    /// The facts that it has been told or has queued, with their versions.
    #[serde(default, rename = "told")]
    reported: BTreeMap<String, String>,
    /// The parts that have been read for it at least once; `None` before its first read.
    #[serde(rename = "primed")]
    baselined: Option<BTreeSet<Part>>,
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

    /// A session from the Python tool's ledger, which knows whatever that tool last read.
    pub fn upgraded(known: Option<&Snapshot>, now: Timestamp) -> Self {
        let mut follower = Self::new(Start::Upgraded, now);
        if let Some(snapshot) = known {
            let settings = Settings::default();
            let (context, unheard) = (&Context::new("", &[], &settings), &Unheard::new());
            follower.reported = observe(&RuleInput { snapshot, follower: &follower, context, unheard }).remembered();
            // That tool knew no causes, so those that the first read finds are no news.
            follower.reported.retain(|key, _| !key.starts_with(TOLD));
        }
        follower
    }

    /// Whether the PR has yet to be read for it.
    pub fn is_new(&self) -> bool {
        self.baselined.is_none()
    }

    /// Whether it comes with what the Python tool had told it.
    fn has_history(&self) -> bool {
        self.start == Start::Upgraded && !self.reported.is_empty()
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
                && !queued.iter().flat_map(|event| &event.facts).any(|fact| fact.key == key)
        };
        snapshot.checks.own_failures().filter(was_told).map(|run| run.name.clone()).collect()
    }

    /// Forgets what `event` told it, so that whatever is still true of that is news again.
    fn forget(&mut self, event: &StoredEvent) {
        for fact in &event.facts {
            // Keep the head's key with an empty value, so that the next head still raises `pushed`.
            match fact.key.as_str() {
                merging::HEAD => self.reported.insert(fact.key.clone(), String::new()),
                key => self.reported.remove(key),
            };
        }
    }

    /// Forgets what belonged to the commit that was the head.
    fn leave_head(&mut self, unheard: &[StoredEvent]) {
        let is_unheard = |key: &str| unheard.iter().flat_map(|event| &event.facts).any(|fact| fact.key == key);
        let told = self.reported.iter().filter(|(key, _)| key.starts_with(TOLD) && !is_unheard(key));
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

/// What a rule needs to know beyond the PR and the follower.
#[derive(Debug, Clone, Copy)]
pub struct Context<'a> {
    /// The follower's session.
    pub session: &'a str,
    /// Every session that follows the PR.
    pub followers: &'a [String],
    /// The settings.
    pub settings: &'a Settings,
    /// When the PR was read before this.
    pub last_read_at: Option<Timestamp>,
    /// The positions of the queued events that a hook has claimed, which are as good as heard.
    pub claimed: &'a [usize],
    /// The PR is another author's, and this session did not adopt it.
    pub is_guest: bool,
}

impl<'a> Context<'a> {
    /// The context of a PR's first read.
    pub fn new(session: &'a str, followers: &'a [String], settings: &'a Settings) -> Self {
        Self { session, followers, settings, last_read_at: None, claimed: &[], is_guest: false }
    }
}

/// What one read means for one session.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Changes {
    /// News to queue.
    pub raised: Vec<StoredEvent>,
    /// News that is kept from the session, and why.
    pub suppressed: Vec<(StoredEvent, &'static str)>,
    /// The positions of the queued events that are no longer true.
    pub withdrawn: Vec<usize>,
    /// The queued events that have changed, by position.
    pub updated: Vec<(usize, StoredEvent)>,
}

struct RuleInput<'a> {
    snapshot: &'a Snapshot,
    follower: &'a Follower,
    context: &'a Context<'a>,
    unheard: &'a Unheard,
}

impl RuleInput<'_> {
    fn number(&self) -> u32 {
        self.snapshot.pr.number()
    }

    /// A key for a fact about the head commit.
    fn key(&self, topic: &str, name: &str) -> String {
        checks::key(topic, &self.snapshot.pull.head_sha, name)
    }
}

/// Compares `snapshot` with what `follower` has been told and has `queued`, and brings `follower` up to date.
pub fn diff(snapshot: &Snapshot, follower: &mut Follower, queued: &[StoredEvent], context: &Context<'_>) -> Changes {
    // A closed PR's head is not looked at until it is reopened.
    let head_moved = snapshot.pull.state == State::Open
        && follower.reported.get(merging::HEAD).is_some_and(|head| !head.is_empty() && *head != snapshot.pull.head_sha);
    if head_moved {
        follower.leave_head(queued);
    }
    follower.note_pusher(snapshot, head_moved, context);
    // A failure that nobody has heard yet is judged afresh, so that it takes in later jobs, logs and verdicts.
    let is_rebuilt = |&i: &usize| {
        let has_checks = snapshot.has_fresh_checks() && snapshot.pull.state == State::Open;
        has_checks
            && queued[i].kind == EventKind::ChecksFailed
            && queued[i].round.is_some()
            && !context.claimed.contains(&i)
    };
    let (rebuilt, kept): (Vec<usize>, Vec<usize>) = (0..queued.len()).partition(is_rebuilt);
    let unheard = &rebuilt.iter().flat_map(|&i| failures::unheard_in(&queued[i])).collect();
    rebuilt.iter().for_each(|&i| follower.forget(&queued[i]));
    let mut facts = observe(&RuleInput { snapshot, follower, context, unheard });
    let mut withdrawn: Vec<usize> = kept.into_iter().filter(|&i| !facts.upholds(&queued[i])).collect();
    if !withdrawn.is_empty() {
        withdrawn.iter().for_each(|&i| follower.forget(&queued[i]));
        follower.awaits_rerun |= !head_moved && withdrawn.iter().any(|&i| queued[i].urgency == Urgency::Awaited);
        facts = observe(&RuleInput { snapshot, follower, context, unheard });
    }

    let first_read = follower.is_new().then_some(follower.start);
    follower.reported = facts.remembered();
    let (mut raised, mut suppressed) = facts.into_events();
    if let Some(start @ (Start::Baseline | Start::Unseen)) = first_read {
        let failed_since = |run: &Check| run.is_own_failure() && run.changed_at.is_some_and(|at| at > follower.since);
        // The rules for remarks go by their times already.
        let is_later = |event: &StoredEvent| {
            event.author.is_some()
                || event.kind == EventKind::ChecksFailed && snapshot.checks.runs.iter().any(failed_since)
        };
        let baseline = raised.extract_if(.., |event| start == Start::Baseline || !is_later(event));
        let notable = baseline.filter(|event| event.kind.wakes_by_default());
        suppressed.extend(notable.map(|event| (event, "it was already so when this session began to follow")));
    }

    for event in raised.iter().filter(|event| event.kind == EventKind::ChecksFailed) {
        follower.retried.retain(|key, retry| {
            !event.facts.iter().any(|fact| fact.key == *key)
                || snapshot.checks.runs.iter().any(|run| checks::is_about(key, run) && retry.may_replace(run))
        });
    }
    raised.iter_mut().for_each(|event| follower.address(event, snapshot, context));
    let mut updated = Vec::new();
    for position in rebuilt {
        let overlaps = |event: &StoredEvent| event.facts.iter().any(|fact| queued[position].facts.contains(fact));
        match raised.iter().position(overlaps).map(|index| raised.remove(index)) {
            Some(event) => updated.extend((event != queued[position]).then_some((position, event))),
            None => withdrawn.push(position),
        }
    }
    withdrawn.sort_unstable();
    let is_result = |event: &StoredEvent| {
        matches!(event.kind, EventKind::ChecksPassed | EventKind::ChecksFailed) && event.quiet.is_none()
    };
    let has_result = raised.iter().any(is_result);
    if has_result && !snapshot.checks.is_running() {
        follower.awaits_rerun = false;
    }
    if head_moved && !merging::awaits_push(snapshot, follower) || merging::shows_push(snapshot, follower) {
        (follower.pushed_at, follower.push) = (None, None);
    }
    let read = [Part::Comments, Part::Reviews, Part::Threads].into_iter().filter(|&part| snapshot.knows(part));
    // A closed PR's remarks are not looked at either.
    follower.baselined.get_or_insert_default().extend(read.filter(|_| snapshot.pull.state != State::Closed));
    Changes { raised, suppressed, withdrawn, updated }
}

/// Whether a pending event from the Python tool's ledger calls for work on a PR that has ended. No read will withdraw it.
pub fn legacy_is_moot(kind: EventKind, state: State) -> bool {
    state != State::Open && kind.wakes_by_default()
}

/// What a pending event from the Python tool's ledger claims, so that it too can be withdrawn.
pub fn legacy_facts(kind: EventKind, signature: &str, known: &Snapshot) -> Vec<Fact> {
    let fact = |topic, head: &str, name: &str| Fact { key: checks::key(topic, head, name), version: String::new() };
    match kind {
        EventKind::ChecksPassed => vec![fact(checks::GREEN, signature, "")],
        EventKind::ChecksFailed => {
            let listed = format!(",{signature},");
            let named = known.checks.runs.iter().filter(|run| listed.contains(&format!(",{},", run.name)));
            let facts: Vec<Fact> = named.map(|run| fact(FAILED, &known.pull.head_sha, &run.name)).collect();
            if facts.is_empty() { vec![fact(FAILED, "", signature)] } else { facts }
        }
        _ => Vec::new(),
    }
}

fn observe(input: &RuleInput<'_>) -> Facts {
    let mut facts = Facts::new(input.follower.reported.clone());
    merging::lifecycle(input, &mut facts);
    if input.snapshot.pull.state == State::Open {
        RULES.iter().for_each(|rule| rule(input, &mut facts));
    } else {
        // Remembered, so that a reopening does not tell everything again.
        facts.remember_prefix("");
        MERGED_RULES.iter().filter(|_| input.snapshot.merge.is_some()).for_each(|rule| rule(input, &mut facts));
    }
    facts
}
