//! Holds the product to what a user wants. It knows the world's truth, and none of the product's rules.

use std::collections::{BTreeMap, BTreeSet};

use crate::tally::{Fault, Finding, Tally};
use crate::world::{MINUTE, Need, State, Time, Why, World};

/// How long a failed check may have no owner.
const FAILURE_LIMIT: Time = 5 * MINUTE;
/// The same for any other need. It is also how long "ready" may outlast the truth.
const LIMIT: Time = 10 * MINUTE;
/// The same for a need that may be waiting its turn behind another PR.
const TURN_LIMIT: Time = 20 * MINUTE;
/// The same where nothing shows the truth: an agent was interrupted, or a check and its base both fail with no output.
const BLIND_LIMIT: Time = 35 * MINUTE;
/// News may be this much out of date when it is first given.
const FRESH: Time = 2 * MINUTE;
/// The limits do not run while GitHub is down, nor for this long after.
const RECOVERY: Time = 2 * MINUTE;
/// One wake may find that it is too early to act, so a need may have a second.
const MAX_WAKES: u32 = 2;
const FOR_ANOTHER: &str = "wakes for what another had to do, or was doing";

/// How a need stands at one moment.
pub(crate) struct Standing {
    pub(crate) need: Need,
    /// Someone who can see to it has been told, and has not dropped it.
    pub(crate) has_owner: bool,
    /// Its agent left it undone, and then pushed something else.
    pub(crate) was_pushed_past: bool,
    pub(crate) is_agent_interrupted: bool,
}

/// What a wake was for.
pub(crate) struct Wake {
    /// The standing needs that it named.
    pub(crate) asked: Vec<Need>,
    /// The agent can do nothing about them, or another is at it.
    pub(crate) is_in_hand: bool,
    /// It named a need that has only just ended.
    pub(crate) was_asked_lately: bool,
    /// It named a failure of the merge commit, whoever caused that.
    pub(crate) names_failed_merge: bool,
    pub(crate) has_good_news: bool,
}

#[derive(Default)]
struct Record {
    seen_at: Time,
    /// How long it has been without an owner, and how long it may be.
    unowned: Time,
    limit: Time,
    had_owner: bool,
    is_reported: bool,
    wakes: u32,
}

#[derive(Default)]
struct Watch {
    observed_at: Time,
    needs: BTreeMap<Need, Record>,
    /// How long it has not been ready, while GitHub answered. `None` if it never was.
    unready: Option<Time>,
    was_called_ready: bool,
}

pub(crate) struct Judge {
    seed: u64,
    prs: BTreeMap<usize, Watch>,
    /// The causes that several PRs can have, so that each is counted once.
    common_causes: BTreeSet<usize>,
    pub(crate) tally: Tally,
}

impl Judge {
    pub(crate) fn new(seed: u64) -> Self {
        Self { seed, prs: BTreeMap::new(), common_causes: BTreeSet::new(), tally: Tally::default() }
    }

    pub(crate) fn observe(&mut self, world: &World, pr: usize, standing: Vec<Standing>, is_called_ready: bool) {
        let mut watch = self.prs.remove(&pr).unwrap_or_else(|| Watch { observed_at: world.now, ..Watch::default() });
        let passed = world.now - watch.observed_at;
        let is_readable = world.outage_ends_at.is_none_or(|end| world.now >= end + RECOVERY);
        let has_forgotten_need = standing.iter().any(|standing| standing.was_pushed_past);
        for Standing { need, has_owner, was_pushed_past, is_agent_interrupted } in standing {
            let record = self.record(world, &mut watch, need);
            // It ended and has come back.
            if record.seen_at + passed < world.now {
                *record = Record::default();
            }
            record.seen_at = world.now;
            if has_owner {
                if record.unowned > 0 || !record.had_owner {
                    self.tally.kind(world.kind(need)).waits.push(record.unowned);
                }
                (record.unowned, record.limit, record.had_owner) = (0, 0, true);
            } else if (is_readable || need == Need::Outage) && !world.awaits_ci(pr, need) {
                record.unowned += passed;
                record.limit = record.limit.max(limit(world, pr, need, is_agent_interrupted));
                if record.unowned > record.limit && !std::mem::replace(&mut record.is_reported, true) {
                    self.tally.kind(world.kind(need)).late += 1;
                    let what = format!(
                        "{} has had no owner for {} minutes: {need:?}",
                        world.kind(need),
                        record.limit / MINUTE
                    );
                    self.find(world, pr, if was_pushed_past { Fault::Forgotten } else { Fault::Stuck }, what);
                }
            }
        }

        let counted = if is_readable { passed } else { 0 };
        watch.unready = if world.is_ready(pr) { Some(0) } else { watch.unready.map(|unready| unready + counted) };
        let is_new_call = is_called_ready && !watch.was_called_ready;
        self.tally.count("calls of ready", is_new_call.into());
        let allowed = if is_new_call { FRESH } else { LIMIT };
        if is_called_ready && watch.unready.is_none_or(|unready| unready > allowed) {
            let fault = if has_forgotten_need { Fault::Forgotten } else { Fault::FalseReady };
            self.find(world, pr, fault, format!("it is called ready, and needs {:?}", world.needs(pr)));
        }
        (watch.observed_at, watch.was_called_ready) = (world.now, is_called_ready);
        self.prs.insert(pr, watch);
    }

    /// A need's record. A new one is counted as a cause.
    fn record<'a>(&mut self, world: &World, watch: &'a mut Watch, need: Need) -> &'a mut Record {
        watch.needs.entry(need).or_insert_with(|| {
            let common = need.cause().filter(|_| matches!(world.why(need), Some(Why::Base | Why::Shared)));
            self.tally.kind(world.kind(need)).causes +=
                u64::from(common.is_none_or(|cause| self.common_causes.insert(cause)));
            Record { seen_at: world.now, ..Record::default() }
        })
    }

    /// The needs that stood a moment ago.
    pub(crate) fn ended_lately(&self, pr: usize, now: Time) -> Vec<Need> {
        let needs = self.prs.get(&pr).into_iter().flat_map(|watch| &watch.needs);
        needs.filter(|(_, record)| record.seen_at + FRESH >= now).map(|(need, _)| *need).collect()
    }

    pub(crate) fn woken(&mut self, world: &World, pr: usize, wake: &Wake) {
        let mut watch = self.prs.remove(&pr).unwrap_or_else(|| Watch { observed_at: world.now, ..Watch::default() });
        // A wake is put down to the need that has had the fewest, since the others may only have come along.
        let need = wake.asked.iter().copied().min_by_key(|&need| self.record(world, &mut watch, need).wakes);
        let label = match need {
            Some(need) => {
                let record = self.record(world, &mut watch, need);
                record.wakes += 1;
                self.tally.kind(world.kind(need)).wakes += 1;
                if record.wakes > MAX_WAKES {
                    self.find(world, pr, Fault::Nagging, format!("wake {} for {need:?}", record.wakes));
                }
                if wake.is_in_hand { FOR_ANOTHER } else { "wakes for work" }
            }
            None if wake.names_failed_merge => FOR_ANOTHER,
            None if wake.has_good_news => "wakes for an approval, or a re-run that passed",
            None if wake.was_asked_lately => "wakes for what had just ended",
            None => {
                self.find(world, pr, Fault::NoCause, "its agent was woken for nothing".to_owned());
                "wakes with no cause"
            }
        };
        self.tally.count(label, 1);
        self.prs.insert(pr, watch);
    }

    pub(crate) fn notified(&mut self, world: &World, pr: usize, line: &str, is_agent_at_work: bool) {
        // A call of ready is judged on the board. What follows a merge is put right in PRs that are not played.
        let is_judged =
            world.prs[pr].state == State::Open && !line.contains("ready to merge") && self.prs.contains_key(&pr);
        let has_no_trouble = self.ended_lately(pr, world.now).iter().all(|need| matches!(need, Need::Merge(_)));
        if is_judged && has_no_trouble || is_agent_at_work && line.contains("stalled") {
            self.find(world, pr, Fault::FalseAlarm, format!("the person was told: {line}"));
        }
    }

    pub(crate) fn leaked(&mut self, world: &World, pr: usize) {
        self.find(world, pr, Fault::Leak, "a stranger's text reached its agent".to_owned());
    }

    /// Keeps a PR's first fault of each kind, since later ones may follow from it.
    fn find(&mut self, world: &World, pr: usize, fault: Fault, what: String) {
        if !self.tally.findings.iter().any(|finding| (finding.number, finding.fault) == (pr + 1, fault)) {
            self.tally.findings.push(Finding {
                seed: self.seed,
                number: pr + 1,
                minute: world.now / MINUTE,
                fault,
                what,
                diary: world.prs[pr].diary.clone(),
            });
        }
    }

    pub(crate) fn finish(mut self, world: &World) -> Tally {
        let merged = world.prs.iter().filter(|pr| matches!(pr.state, State::Merged(_))).count();
        self.tally.count("worlds", 1);
        self.tally.count("minutes", world.now / MINUTE);
        self.tally.count("pull requests", world.prs.len() as u64);
        self.tally.count("pull requests merged", merged as u64);
        self.tally
    }
}

fn limit(world: &World, pr: usize, need: Need, is_agent_interrupted: bool) -> Time {
    let is_ambiguous = world.is_silent(need) && !world.is_base_green(pr);
    match (need, world.why(need)) {
        _ if is_agent_interrupted || is_ambiguous => BLIND_LIMIT,
        (Need::Behind(_), _) | (_, Some(Why::Shared)) => TURN_LIMIT,
        (_, None | Some(Why::Base)) => LIMIT,
        _ => FAILURE_LIMIT,
    }
}
