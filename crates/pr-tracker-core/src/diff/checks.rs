//! Events about checks that are blocked, recovered or green. Failures have their own module.

use super::facts::{FactStatus, Facts, fact};
use super::merging::awaits_push;
use super::{RuleInput, Start, data};
use crate::base::text::Text;
use crate::event::{CheckVerdict, EventKind, Fact, Quote, StoredEvent, Urgency};
use crate::pr::checks::{BlockedBy, Check, Heard, Verdict, verdict};

pub(super) const GREEN: &str = "green";
const BLOCKED: &str = "blocked";
const MENDED: &str = "mended";

/// The closing newline keeps one name from being the prefix of another; an empty name gives the prefix of all.
pub(super) fn key(topic: &str, head: &str, name: &str) -> String {
    format!("{topic}:{head}:{name}{}", if name.is_empty() { "" } else { "\n" })
}

pub(super) fn is_about(key: &str, run: &Check) -> bool {
    key.splitn(3, ':').nth(2).and_then(|name| name.strip_suffix('\n')) == Some(&*run.name)
}

pub(super) fn blocked(input: &RuleInput<'_>, facts: &mut Facts) {
    let checks = &input.snapshot.checks;
    let is_guess = |run: &Check| {
        let jobs = checks.runs.iter().filter(|job| run.gate_of.contains(&job.name));
        jobs.chain([run]).any(|run| run.presumed_at.is_some())
    };
    let mut groups: Vec<(String, Vec<(&Check, Fact)>)> = Vec::new();
    for (run, fact) in new_runs(input, facts, (BLOCKED, EventKind::ChecksBlocked), Check::is_blocked) {
        let why = match run.blocked_by {
            Some(BlockedBy::Base) if is_guess(run) => {
                "probably the base's fault, as the same check fails there; you will be told if it recovers".to_owned()
            }
            blocked_by => format!("{}; no change here will fix it", blocked_by.map_or("", BlockedBy::reason)),
        };
        add_to_group(&mut groups, why, (run, fact));
    }
    for (why, group) in groups {
        let (runs, stated): (Vec<&Check>, Vec<Fact>) = group.into_iter().unzip();
        let (number, commit) = (input.number(), input.snapshot.short_sha());
        let detail = format!("checks blocked on #{number}: {} at {commit}, {why}", names(&runs));
        let waiting = runs.iter().filter(|run| run.blocked_by == Some(BlockedBy::Person));
        let said = waiting.filter_map(|run| Some((&run.name, run.diagnosis.as_ref()?.summary.as_ref()?)));
        let lines: Vec<Text> = said.take(5).map(|(name, said)| Text::line(&format!("{name}: {said}"), 400)).collect();
        facts.raise(StoredEvent {
            evidence: Vec::from_iter((!lines.is_empty()).then(|| Quote { lines, ..Quote::default() })),
            facts: stated,
            verdicts: verdicts(input, &runs),
            ..StoredEvent::new(EventKind::ChecksBlocked, detail).with(data::head_checks(input.snapshot, &runs))
        });
    }
}

pub(super) fn base_recovered(input: &RuleInput<'_>, facts: &mut Facts) {
    let base_is_red = input.snapshot.checks.runs.iter().any(Check::is_inherited);
    let has_recovered =
        |run: &Check| run.blocked_by == Some(BlockedBy::BaseRecovered) && !run.is_ignored && !base_is_red;
    let (runs, stated): (Vec<&Check>, Vec<Fact>) =
        new_runs(input, facts, (MENDED, EventKind::BaseRecovered), has_recovered).into_iter().unzip();
    if !runs.is_empty() {
        let detail = format!(
            "base is green again for #{}: bring the branch up to date to clear {} at {}",
            input.number(),
            names(&runs),
            input.snapshot.short_sha()
        );
        let verdicts = verdicts(input, &runs);
        let event = StoredEvent::new(EventKind::BaseRecovered, detail).with(data::head_checks(input.snapshot, &runs));
        facts.raise(StoredEvent { facts: stated, verdicts, ..event });
    }
}

pub(super) fn passed(input: &RuleInput<'_>, facts: &mut Facts) {
    let RuleInput { snapshot, follower, .. } = input;
    let key = input.key(GREEN, "");
    if awaits_push(snapshot, follower) {
        return facts.remember_prefix(key);
    }
    if !snapshot.has_fresh_checks() || snapshot.checks.all_passing() && !snapshot.knows_every_check() {
        return facts.mark_unknown(key);
    }
    let event = |detail| StoredEvent::new(EventKind::ChecksPassed, detail).with(data::commit(&snapshot.pull.head_sha));
    // `record` shows no baseline, so a session that asked it for green would otherwise wait for ever.
    let awaits_green = follower.wake_on_green && follower.start == Start::Recorded && !follower.is_creator;
    let is_silent = follower.is_new() && !follower.has_history() && !awaits_green;
    if snapshot.has_no_ci && follower.wake_on_green {
        // It has a key of its own, so that checks which start after all are still told when they pass.
        let detail = format!(
            "no checks on #{} at {}: none is required, and none has started",
            input.number(),
            snapshot.short_sha()
        );
        let event = StoredEvent { urgency: Urgency::Requested, ..event(detail) };
        return facts.tell(fact(input.key("no_ci", ""), ""), event, true);
    }
    if !snapshot.is_green() && !(snapshot.all_passing() && (is_silent || facts.reported(&key).is_some())) {
        return;
    }
    let newest_run = snapshot.checks.runs.iter().filter(|run| run.node_id.is_some()).map(|run| run.run).max();
    let status = facts.state(Some(EventKind::ChecksPassed), &fact(&key, newest_run.unwrap_or(0)));
    if !is_silent && (status == FactStatus::New || status == FactStatus::Changed && follower.awaits_rerun) {
        let detail = format!("all checks passing on #{} at {}", input.number(), snapshot.short_sha());
        let urgency = match (follower.wake_on_green, follower.awaits_rerun) {
            (true, _) => Urgency::Requested,
            (_, true) => Urgency::Awaited,
            _ => Urgency::Normal,
        };
        facts.raise(StoredEvent { urgency, facts: vec![fact(key, "")], ..event(detail) });
    }
}

/// The checks that fit `applies` and have not been told, each with its fact.
fn new_runs<'a>(
    input: &RuleInput<'a>,
    facts: &mut Facts,
    (topic, kind): (&str, EventKind),
    applies: impl Fn(&Check) -> bool,
) -> Vec<(&'a Check, Fact)> {
    let mut found = Vec::new();
    for run in standing_runs(input, facts, &[topic], applies) {
        let fact = fact(input.key(topic, &run.name), run.run);
        if facts.state(Some(kind), &fact) == FactStatus::New {
            found.push((run, fact));
        }
    }
    found
}

/// The checks that fit `applies`, one for each name. A check's facts under `topics` stay told until it passes.
pub(super) fn standing_runs<'a>(
    input: &RuleInput<'a>,
    facts: &mut Facts,
    topics: &[&str],
    applies: impl Fn(&Check) -> bool,
) -> Vec<&'a Check> {
    let RuleInput { snapshot, follower, .. } = input;
    let all = &snapshot.checks.runs;
    let is_replaced = awaits_push(snapshot, follower);
    for topic in topics {
        let prefix = input.key(topic, "");
        if is_replaced {
            facts.remember_prefix(prefix);
        } else if !snapshot.has_fresh_checks() {
            facts.mark_unknown(prefix);
        } else {
            for key in follower.reported.keys().filter(|key| key.starts_with(&prefix)) {
                let mut runs = all.iter().filter(|run| is_about(key, run)).peekable();
                // GitHub takes a job out of the list while it is queued again.
                if runs.peek().is_none() && snapshot.checks.awaits_suite || runs.any(|run| !run.outcome.is_ok()) {
                    facts.remember_prefix(key);
                }
            }
        }
    }
    if is_replaced || !snapshot.has_fresh_checks() {
        return Vec::new();
    }
    // One job can run for both the push and the pull request.
    let fitting: Vec<&Check> = all.iter().filter(|run| !run.outcome.is_ok() && applies(run)).collect();
    let is_newest = |run: &&Check| {
        let twins = fitting.iter().filter(|twin| twin.name == run.name);
        twins.max_by_key(|twin| twin.run).is_some_and(|newest| std::ptr::eq(*newest, *run))
    };
    fitting.iter().copied().filter(is_newest).collect()
}

pub(super) fn names(runs: &[&Check]) -> String {
    Check::list(runs.iter().map(|run| &run.name))
}

/// Adds `item` to the group with this key, keeping the groups in the order of their first items.
pub(super) fn add_to_group<K: PartialEq, T>(groups: &mut Vec<(K, Vec<T>)>, key: K, item: T) {
    match groups.iter_mut().find(|(known, _)| *known == key) {
        Some((_, items)) => items.push(item),
        None => groups.push((key, vec![item])),
    }
}

pub(super) fn check_verdict(run: &Check, verdict: Verdict) -> CheckVerdict {
    CheckVerdict { check: run.name.to_string(), verdict: verdict.name().to_owned(), basis: verdict.basis(run) }
}

fn verdicts(input: &RuleInput<'_>, runs: &[&Check]) -> Vec<CheckVerdict> {
    let judged = |run: &&Check| Some(check_verdict(run, verdict(run, &input.snapshot.checks, Heard::default())?));
    runs.iter().filter_map(judged).collect()
}
