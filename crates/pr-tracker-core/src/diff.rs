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
mod follower;
mod legacy;
mod merged;
mod merging;
mod parents;
mod push;
mod queue;
mod reruns;
mod retry;

use self::facts::Facts;
use self::failures::Unheard;
pub use self::follower::{Follower, Start};
pub use self::legacy::{legacy_facts, legacy_is_moot};
pub use self::push::Push;
use crate::base::time::Timestamp;
use crate::event::{EventKind, StoredEvent, Urgency};
use crate::pr::checks::Check;
use crate::pr::snapshot::{Part, Snapshot, State};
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
    queue::dequeued,
    parents::merged,
    parents::changed,
    merging::merge_state,
];

/// The rules for a merged PR.
const MERGED_RULES: &[fn(&RuleInput<'_>, &mut Facts)] =
    &[merged::stranded, merged::broke_base, merged::doubts, comments::feedback];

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
        // An event with an author is about a comment or review, whose rule has already left out the old ones.
        let is_later = |event: &StoredEvent| {
            event.author.is_some()
                || event.kind == EventKind::ChecksFailed && snapshot.checks.runs.iter().any(failed_since)
        };
        let baseline = raised.extract_if(.., |event| start == Start::Baseline || !is_later(event));
        let notable = baseline.filter(|event| event.kind.wakes_by_default());
        suppressed.extend(notable.map(|event| (event, "it was already so when this session began to follow")));
    }

    // Telling a failure settles its re-run, unless that failure ended before the re-run was asked for.
    for event in raised.iter().filter(|event| event.kind == EventKind::ChecksFailed) {
        follower.retried.retain(|key, retry| {
            !event.facts.iter().any(|fact| fact.key == *key)
                || snapshot.checks.runs.iter().any(|run| checks::is_about(key, run) && retry.may_replace(run))
        });
    }
    raised.iter_mut().for_each(|event| follower.address(event, snapshot, context));
    let mut updated = Vec::new();
    // A failure that was judged afresh keeps its place in the queue.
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
    // A closed PR's comments are not looked at, so they get their baseline when it is reopened.
    follower.baselined.get_or_insert_default().extend(read.filter(|_| snapshot.pull.state != State::Closed));
    Changes { raised, suppressed, withdrawn, updated }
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
