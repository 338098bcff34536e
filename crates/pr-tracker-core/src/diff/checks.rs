//! News about checks.

use super::RuleInput;
use super::facts::{FactStatus, Facts, fact};
use super::merging::awaits_push;
use crate::base::text::Text;
use crate::event::{EventKind, Fact, Quote, StoredEvent, Urgency};
use crate::pr::checks::{BlockedBy, Check};
use crate::pr::snapshot::Part;

pub(super) const FAILED: &str = "failed";
pub(super) const GREEN: &str = "green";
const BLOCKED: &str = "blocked";
const MENDED: &str = "mended";

/// A line names this many characters' worth of checks, and counts the rest.
const MAX_NAMES_CHARS: usize = 1500;

/// The closing newline keeps one name from being the prefix of another; an empty name gives the prefix of all.
pub(super) fn key(topic: &str, head: &str, name: &str) -> String {
    format!("{topic}:{head}:{name}{}", if name.is_empty() { "" } else { "\n" })
}

pub(super) fn is_about(key: &str, run: &Check) -> bool {
    key.splitn(3, ':').nth(2).and_then(|name| name.strip_suffix('\n')) == Some(&*run.name)
}

pub(super) fn failed(input: &RuleInput<'_>, facts: &mut Facts) {
    let is_retried = |key: &str, run: &Check| {
        input.follower.retried.get(key).is_some_and(|retry| retry.is_answered_by(run, &input.snapshot.checks))
    };
    let (runs, stated) = new_runs(input, facts, (FAILED, EventKind::ChecksFailed), Check::is_own_failure, is_retried);
    if !runs.is_empty() {
        let detail =
            format!("checks failing on #{}: {} at {}", input.number(), names(&runs), input.snapshot.short_sha());
        let evidence = runs.iter().map(|run| evidence(run)).collect();
        facts.raise(StoredEvent { evidence, facts: stated, ..StoredEvent::new(EventKind::ChecksFailed, detail) });
    }
}

pub(super) fn blocked(input: &RuleInput<'_>, facts: &mut Facts) {
    let (runs, stated) = new_runs(input, facts, (BLOCKED, EventKind::ChecksBlocked), Check::is_blocked, |_, _| false);
    for blocked_by in [BlockedBy::Base, BlockedBy::Billing, BlockedBy::Approval] {
        let (runs, stated): (Vec<&Check>, Vec<Fact>) = runs
            .iter()
            .copied()
            .zip(stated.iter().cloned())
            .filter(|(run, _)| run.blocked_by == Some(blocked_by))
            .unzip();
        if !runs.is_empty() {
            let (number, commit) = (input.number(), input.snapshot.short_sha());
            let detail = format!(
                "checks blocked on #{number}: {} at {commit}, {}; no change here will fix it",
                names(&runs),
                blocked_by.reason()
            );
            facts.raise(StoredEvent { facts: stated, ..StoredEvent::new(EventKind::ChecksBlocked, detail) });
        }
    }
}

pub(super) fn base_recovered(input: &RuleInput<'_>, facts: &mut Facts) {
    let base_is_red = input.snapshot.checks.runs.iter().any(|run| run.blocked_by == Some(BlockedBy::Base));
    let is_mended = |run: &Check| run.blocked_by == Some(BlockedBy::BaseRecovered) && !base_is_red;
    let (runs, stated) = new_runs(input, facts, (MENDED, EventKind::BaseRecovered), is_mended, |_, _| false);
    if !runs.is_empty() {
        let detail = format!(
            "base is green again for #{}: bring the branch up to date to clear {} at {}",
            input.number(),
            names(&runs),
            input.snapshot.short_sha()
        );
        facts.raise(StoredEvent { facts: stated, ..StoredEvent::new(EventKind::BaseRecovered, detail) });
    }
}

pub(super) fn passed(input: &RuleInput<'_>, facts: &mut Facts) {
    let RuleInput { snapshot, follower, .. } = input;
    let key = input.key(GREEN, "");
    if awaits_push(snapshot, follower) {
        return facts.remember_prefix(key);
    }
    if !snapshot.has_fresh_checks() || snapshot.checks.all_passing() && !snapshot.knows(Part::Rules) {
        return facts.mark_unknown(key);
    }
    let is_silent = follower.is_new() && !follower.has_history();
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
        facts.raise(StoredEvent {
            urgency,
            facts: vec![fact(key, "")],
            ..StoredEvent::new(EventKind::ChecksPassed, detail)
        });
    }
}

/// The checks that fit `applies` and are news, one for each name. A check stays told until it passes.
fn new_runs<'a>(
    input: &RuleInput<'a>,
    facts: &mut Facts,
    (topic, kind): (&str, EventKind),
    applies: impl Fn(&Check) -> bool,
    raises_new_run: impl Fn(&str, &Check) -> bool,
) -> (Vec<&'a Check>, Vec<Fact>) {
    let (mut runs, mut stated) = (Vec::new(), Vec::new());
    if awaits_push(input.snapshot, input.follower) {
        facts.remember_prefix(input.key(topic, ""));
        return (runs, stated);
    }
    if !input.snapshot.has_fresh_checks() {
        facts.mark_unknown(input.key(topic, ""));
        return (runs, stated);
    }
    let all = &input.snapshot.checks.runs;
    // GitHub takes a job out of the list while it is queued again.
    if input.snapshot.checks.awaits_suite {
        for gone in input.follower.reported.keys().filter(|key| key.starts_with(&input.key(topic, ""))) {
            if !all.iter().any(|run| input.key(topic, &run.name) == *gone) {
                facts.remember_prefix(gone);
            }
        }
    }
    for run in all.iter().filter(|run| !run.outcome.is_ok()) {
        let key = input.key(topic, &run.name);
        facts.remember_prefix(&key);
        // One job can run for both the push and the pull request.
        let newest = all.iter().filter(|twin| twin.name == run.name && applies(twin)).max_by_key(|twin| twin.run);
        if newest.is_some_and(|newest| std::ptr::eq(newest, run)) {
            let fact = fact(key, run.run);
            let status = facts.state(Some(kind), &fact);
            if status == FactStatus::New || status == FactStatus::Changed && raises_new_run(&fact.key, run) {
                runs.push(run);
                stated.push(fact);
            } else if status == FactStatus::Changed {
                // A hook may yet show that this session started it.
                facts.keep_old_version(fact.key);
            }
        }
    }
    (runs, stated)
}

fn names(runs: &[&Check]) -> String {
    let mut listed = String::new();
    for (position, run) in runs.iter().enumerate() {
        if listed.len() > MAX_NAMES_CHARS {
            return format!("{listed} and {} more", runs.len() - position);
        }
        listed.extend([if position == 0 { "" } else { "," }, &run.name]);
    }
    listed
}

fn evidence(run: &Check) -> Quote {
    let diagnosis = run.diagnosis.clone().unwrap_or_default();
    let what = match &diagnosis.step {
        _ if run.abandoned => "was cancelled, and nothing took its place".to_owned(),
        Some(step) => format!("failed at step \"{step}\""),
        None => "failed".to_owned(),
    };
    let need = if run.required { "required" } else { "optional" };
    let link = run.url.as_ref().map(|url| format!(": {url}")).unwrap_or_default();
    let mut lines = vec![Text::line(&format!("{} ({need}) {what}{link}", run.name), 600)];
    lines.extend(diagnosis.annotations);
    lines.extend(diagnosis.summary);
    Quote { lines, job: run.log_job(), log: Vec::new() }
}
