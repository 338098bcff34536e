//! One cause, one fixer: which PR's session fixes a failure that several open PRs of a repository have.

mod outline;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use self::outline::Outline;
use crate::base::text::Text;
use crate::base::time::Timestamp;
use crate::pr::checks::{BlockedBy, Check, Outcome};
use crate::pr::snapshot::{Snapshot, State};

/// How long the others wait for the fixer's first push.
const PUSH_WAIT: Duration = Duration::from_mins(15);
/// How long they wait in all.
const LONGEST_WAIT: Duration = Duration::from_hours(1);
/// With fewer other PRs than this, a common cause may be a coincidence, and each session is woken.
const ENOUGH_OTHERS: usize = 2;

/// What a failure has in common with other PRs. This is the form that the ledger stores.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sharing {
    /// The other PRs that have its causes. For a fixer, those that wait for it.
    pub others: Vec<u32>,
    /// This PR's part.
    pub role: Role,
}

/// A PR's part in fixing a shared failure.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Nobody waits for anybody.
    Mention,
    /// The others wait for this PR's session.
    Fixer,
    /// It waits for the fixer.
    Held(Hold),
    /// It has stopped waiting.
    Released(Hold, Release),
}

/// Who is waited for, and since when.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hold {
    /// The fixer's PR.
    pub fixer: u32,
    /// The fixer's check that has the causes.
    check: Text,
    /// The fixer's head when it was chosen.
    head: String,
    since: Timestamp,
    has_pushed: bool,
    /// The base failed the waiting check too, with other causes.
    base_was_red: bool,
}

/// Why a PR has stopped waiting.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Release {
    /// The fixer's PR passes the check.
    Passed,
    /// The fixer's PR merged.
    Merged,
    /// The fixer's PR was closed, or is no longer followed.
    Gone,
    /// The base is green again.
    BaseRecovered,
    /// The fixer's session stopped with the failure standing.
    Stalled,
    /// The fixer has not pushed in time.
    NoPush,
    /// The wait has lasted too long.
    TimedOut,
}

/// How likely a PR's session is to act on a failure now, least likely first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Readiness {
    /// No session follows the PR.
    Unfollowed,
    /// Its session has ended, or its news is paused or capped.
    Unreachable,
    /// Its session is live, but cannot be woken.
    Live,
    /// Its session is in a turn, or listening.
    Reachable,
}

/// A PR that has a failure in common with another, or that another waits for.
#[derive(Debug, Clone)]
pub struct Member {
    /// The PR. [`share`] updates its checks.
    pub snapshot: Snapshot,
    /// The PRs of one stack have the same value.
    pub stack: u32,
    /// How likely its session is to act.
    pub readiness: Readiness,
    /// The failing checks that its session has been told to fix.
    pub told: BTreeSet<Text>,
    /// The failing checks that are advisory, for which its session is not woken.
    pub advisory: BTreeSet<Text>,
    /// Its session has stopped with work standing.
    pub is_stalled: bool,
}

/// Gives each failure of `members`, which are of one repository, its [`Sharing`].
pub fn share(members: &mut [Member], now: Timestamp) {
    let causes: Vec<BTreeSet<String>> = members.iter().map(Member::causes).collect();
    for index in 0..members.len() {
        for position in 0..members[index].snapshot.checks.runs.len() {
            let sharing = sharing_of(members, &causes, index, &members[index].snapshot.checks.runs[position], now);
            members[index].snapshot.checks.runs[position].sharing = sharing;
        }
    }
    name_fixers(members);
}

fn sharing_of(
    members: &[Member],
    causes: &[BTreeSet<String>],
    index: usize,
    run: &Check,
    now: Timestamp,
) -> Option<Sharing> {
    let member = &members[index];
    if !member.can_share(run) {
        return None;
    }
    let has_causes =
        |other: usize| members[other].stack != member.stack && run.has_only_causes(|id| causes[other].contains(id));
    let others: Vec<&Member> =
        (0..members.len()).filter(|&other| has_causes(other)).map(|other| &members[other]).collect();
    let alike =
        || others.iter().chain([&member]).flat_map(|other| other.alike(run)).filter_map(|run| run.sharing.as_ref());
    let role = match run.sharing.as_ref().map(|sharing| &sharing.role) {
        Some(role @ (Role::Held(_) | Role::Released(..))) => role.clone(),
        _ if others.len() < ENOUGH_OTHERS => Role::Mention,
        // A PR that fails later joins the wait as it stands, so that no deadline starts again.
        _ => (alike().find(|sharing| sharing.is_held()).or_else(|| alike().find(|sharing| sharing.hold().is_some())))
            .map_or_else(|| choose_fixer(member, &others, run, now), |sharing| sharing.role.clone()),
    };
    let role = match role {
        Role::Held(hold) | Role::Released(hold, _) if hold.fixer == member.number() => Role::Mention,
        Role::Held(hold) => hold.review(members, member, run, now),
        // The fix can be had from the base only now.
        Role::Released(hold, Release::Passed) if members.iter().any(|other| other.has_merged_as(hold.fixer)) => {
            Role::Released(hold, Release::Merged)
        }
        role => role,
    };
    let others: Vec<u32> = others.iter().map(|other| other.number()).collect();
    (!others.is_empty() || role != Role::Mention).then_some(Sharing { others, role })
}

fn choose_fixer(member: &Member, others: &[&Member], run: &Check, now: Timestamp) -> Role {
    let candidates = others.iter().copied().chain([member]).filter_map(|other| Some((other, other.alike(run).next()?)));
    let rank = |(other, check): &(&Member, &Check)| {
        // A PR with further causes of its own is woken in any case.
        let is_woken = other.told.contains(&check.name) || check.causes().len() > run.causes().len();
        (is_woken && other.readiness >= Readiness::Live, other.readiness, std::cmp::Reverse(other.number()))
    };
    let may_fix = |(other, check): &(&Member, &Check)| {
        other.readiness > Readiness::Unfollowed && !other.is_stalled && !other.advisory.contains(&check.name)
    };
    let fixer = candidates.filter(may_fix).max_by_key(rank);
    fixer.map_or(Role::Mention, |(fixer, check)| {
        let (check, head) = (check.name.clone(), fixer.snapshot.pull.head_sha.clone());
        Role::Held(Hold { fixer: fixer.number(), check, head, since: now, has_pushed: false, base_was_red: false })
    })
}

/// Tells each fixer's check who waits for it.
fn name_fixers(members: &mut [Member]) {
    let mut waiting: BTreeMap<(u32, Text), BTreeSet<u32>> = BTreeMap::new();
    for member in members.iter() {
        for sharing in member.snapshot.checks.runs.iter().filter_map(|run| run.sharing.as_ref()) {
            if let Role::Held(hold) = &sharing.role {
                waiting.entry((hold.fixer, hold.check.clone())).or_default().insert(member.number());
            }
        }
    }
    for ((fixer, name), others) in waiting {
        let Some(member) = members.iter_mut().find(|member| member.number() == fixer) else { continue };
        let Some(chosen) = member.snapshot.checks.own_failures().find(|run| run.name == name).cloned() else {
            continue;
        };
        let is_same = |run: &Check| run.has_only_causes_of(&chosen);
        for run in member.snapshot.checks.runs.iter_mut().filter(|run| run.is_own_failure() && is_same(run)) {
            run.sharing = Some(Sharing { others: others.iter().copied().collect(), role: Role::Fixer });
        }
    }
}

impl Member {
    fn number(&self) -> u32 {
        self.snapshot.pr.number()
    }

    fn has_merged_as(&self, number: u32) -> bool {
        self.number() == number && self.snapshot.pull.state == State::Merged
    }

    /// Anyone can make a stranger's PR print any failure, and a re-run needs no fixer.
    fn can_share(&self, run: &Check) -> bool {
        let needs_rerun = (run.is_ci_fault() || run.flake.is_some()) && !run.failed_alike_before;
        self.snapshot.pull.state == State::Open
            && !self.snapshot.is_from_outsider
            && run.is_own_failure()
            && run.gate_of.is_empty()
            && !needs_rerun
    }

    fn causes(&self) -> BTreeSet<String> {
        let runs = self.snapshot.checks.runs.iter().filter(|run| self.can_share(run));
        runs.flat_map(Check::causes).map(|cause| cause.id.clone()).collect()
    }

    /// This PR's failures that have a cause of `run`.
    fn alike<'a>(&'a self, run: &'a Check) -> impl Iterator<Item = &'a Check> {
        let overlaps =
            |own: &Check| own.causes().iter().any(|cause| run.causes().iter().any(|other| other.id == cause.id));
        self.snapshot.checks.runs.iter().filter(move |own| self.can_share(own) && overlaps(own))
    }
}

impl Hold {
    /// Goes on waiting, or ends the wait of `member`'s check `run`.
    fn review(mut self, members: &[Member], member: &Member, run: &Check, now: Timestamp) -> Role {
        let Some(fixer) = members.iter().find(|other| other.number() == self.fixer) else {
            return Role::Released(self, Release::Gone);
        };
        let (pull, checks) =
            (&fixer.snapshot.pull, || fixer.snapshot.checks.runs.iter().filter(|run| run.name == self.check));
        let passes = checks().next().is_some() && checks().all(|run| run.outcome == Outcome::Passed);
        let on_base = member.snapshot.base.iter().flatten().find(|twin| twin.name == run.name).map(|twin| twin.outcome);
        let base_recovered = self.base_was_red && on_base.is_some_and(Outcome::is_ok)
            || checks().any(|run| run.blocked_by == Some(BlockedBy::BaseRecovered));
        self.has_pushed |= pull.head_sha != self.head;
        self.base_was_red |= on_base == Some(Outcome::Failed);
        let waited = now.since(self.since);
        let reasons = [
            (pull.state == State::Merged, Release::Merged),
            (pull.state == State::Closed || fixer.readiness == Readiness::Unfollowed, Release::Gone),
            (passes || fixer.snapshot.is_green(), Release::Passed),
            (base_recovered, Release::BaseRecovered),
            (fixer.is_stalled, Release::Stalled),
            (!self.has_pushed && waited >= PUSH_WAIT, Release::NoPush),
            (waited >= LONGEST_WAIT, Release::TimedOut),
        ];
        match reasons.into_iter().find_map(|(applies, release)| applies.then_some(release)) {
            Some(release) => Role::Released(self, release),
            None => Role::Held(self),
        }
    }
}

impl Sharing {
    /// Whether the PR waits for a fixer.
    pub fn is_held(&self) -> bool {
        matches!(self.role, Role::Held(_))
    }

    /// The wait that the PR is in, or has left.
    pub fn hold(&self) -> Option<&Hold> {
        match &self.role {
            Role::Held(hold) | Role::Released(hold, _) => Some(hold),
            Role::Mention | Role::Fixer => None,
        }
    }

    /// The PR whose fix, or whose merge with that fix, is still to come.
    fn awaited_fixer(&self) -> Option<u32> {
        match &self.role {
            Role::Held(hold) | Role::Released(hold, Release::Passed) => Some(hold.fixer),
            _ => None,
        }
    }

    pub(crate) fn deadline(&self) -> Option<Timestamp> {
        let hold = self.hold().filter(|_| self.is_held())?;
        Some(hold.since + if hold.has_pushed { LONGEST_WAIT } else { PUSH_WAIT })
    }

    /// What the PR's session should know, in our own words.
    pub fn describe(&self) -> String {
        const NAMED: usize = 10;
        let named: Vec<String> = self.others.iter().take(NAMED).map(|number| format!("#{number}")).collect();
        let rest = self.others.len().saturating_sub(NAMED);
        let others = named.join(", ") + &if rest > 0 { format!(" and {rest} more") } else { String::new() };
        let (hold, release) = match &self.role {
            Role::Mention => return format!("the same causes fail on {others}"),
            Role::Fixer => {
                return format!(
                    "the same causes fail on {others}, whose sessions wait for this one to fix them, \
                     and they may lie outside this change"
                );
            }
            Role::Held(hold) => {
                return format!(
                    "the same causes fail on other PRs and the session of #{} is fixing them, so leave them until you are told",
                    hold.fixer
                );
            }
            Role::Released(hold, release) => (hold, release),
        };
        let outcome = match release {
            Release::Passed => "now passes that check: see what it changed, or re-run the check if it changed nothing",
            Release::Merged => "has merged: bring this branch up to date",
            Release::Gone => "was closed or untracked without a fix",
            Release::BaseRecovered => "was to fix them, and the base is green again: bring this branch up to date",
            Release::Stalled => "has stopped without fixing them",
            Release::NoPush => "has pushed no fix in 15 minutes",
            Release::TimedOut => "has not fixed them in an hour",
        };
        format!("the same causes failed on #{}, which {outcome}", hold.fixer)
    }
}
