//! News about checks.

use super::Situation;
use super::facts::{Novelty, Report, fact};
use super::merging::awaits_push;
use crate::base::text::Text;
use crate::event::{Event, Fact, Kind, Quote, Urgency};
use crate::pr::checks::{Block, Check};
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

pub(super) fn failed(situation: &Situation<'_>, report: &mut Report) {
    let is_retried = |key: &str, run: &Check| {
        situation.follower.retried.get(key).is_some_and(|retry| retry.is_answered_by(run, &situation.snapshot.checks))
    };
    let (runs, facts) = news(situation, report, (FAILED, Kind::ChecksFailed), Check::is_own_failure, is_retried);
    if !runs.is_empty() {
        let detail = format!(
            "checks failing on #{}: {} at {}",
            situation.number(),
            names(&runs),
            situation.snapshot.short_sha()
        );
        let evidence = runs.iter().map(|run| evidence(run)).collect();
        report.raise(Event { evidence, facts, ..Event::new(Kind::ChecksFailed, detail) });
    }
}

pub(super) fn blocked(situation: &Situation<'_>, report: &mut Report) {
    let (runs, facts) = news(situation, report, (BLOCKED, Kind::ChecksBlocked), Check::is_blocked, |_, _| false);
    for block in [Block::Base, Block::Billing, Block::Approval] {
        let (runs, facts): (Vec<&Check>, Vec<Fact>) =
            runs.iter().copied().zip(facts.iter().cloned()).filter(|(run, _)| run.block == Some(block)).unzip();
        if !runs.is_empty() {
            let (number, commit) = (situation.number(), situation.snapshot.short_sha());
            let detail = format!(
                "checks blocked on #{number}: {} at {commit}, {}; no change here will fix it",
                names(&runs),
                block.reason()
            );
            report.raise(Event { facts, ..Event::new(Kind::ChecksBlocked, detail) });
        }
    }
}

pub(super) fn base_recovered(situation: &Situation<'_>, report: &mut Report) {
    let base_is_red = situation.snapshot.checks.runs.iter().any(|run| run.block == Some(Block::Base));
    let is_mended = |run: &Check| run.block == Some(Block::BaseMended) && !base_is_red;
    let (runs, facts) = news(situation, report, (MENDED, Kind::BaseRecovered), is_mended, |_, _| false);
    if !runs.is_empty() {
        let detail = format!(
            "base is green again for #{}: bring the branch up to date to clear {} at {}",
            situation.number(),
            names(&runs),
            situation.snapshot.short_sha()
        );
        report.raise(Event { facts, ..Event::new(Kind::BaseRecovered, detail) });
    }
}

pub(super) fn passed(situation: &Situation<'_>, report: &mut Report) {
    let Situation { snapshot, follower, .. } = situation;
    let key = situation.key(GREEN, "");
    if awaits_push(snapshot, follower) {
        return report.dormant_from(key);
    }
    if !snapshot.has_fresh_checks() || snapshot.checks.all_passing() && !snapshot.knows(Part::Rules) {
        return report.unknown_from(key);
    }
    let is_silent = follower.is_new() && !follower.has_history();
    if !snapshot.is_green() && !(snapshot.all_passing() && (is_silent || report.told(&key).is_some())) {
        return;
    }
    let newest_run = snapshot.checks.runs.iter().filter(|run| run.node_id.is_some()).map(|run| run.run).max();
    let novelty = report.state(Some(Kind::ChecksPassed), &fact(&key, newest_run.unwrap_or(0)));
    if !is_silent && (novelty == Novelty::New || novelty == Novelty::Changed && follower.awaits_rerun) {
        let detail = format!("all checks passing on #{} at {}", situation.number(), snapshot.short_sha());
        let urgency = match (follower.wake_on_green, follower.awaits_rerun) {
            (true, _) => Urgency::Requested,
            (_, true) => Urgency::Awaited,
            _ => Urgency::Normal,
        };
        report.raise(Event { urgency, facts: vec![fact(key, "")], ..Event::new(Kind::ChecksPassed, detail) });
    }
}

/// The checks that fit `applies` and are news, one for each name. A check stays told until it passes.
fn news<'a>(
    situation: &Situation<'a>,
    report: &mut Report,
    (topic, kind): (&str, Kind),
    applies: impl Fn(&Check) -> bool,
    new_run_is_news: impl Fn(&str, &Check) -> bool,
) -> (Vec<&'a Check>, Vec<Fact>) {
    let (mut runs, mut facts) = (Vec::new(), Vec::new());
    if awaits_push(situation.snapshot, situation.follower) {
        report.dormant_from(situation.key(topic, ""));
        return (runs, facts);
    }
    if !situation.snapshot.has_fresh_checks() {
        report.unknown_from(situation.key(topic, ""));
        return (runs, facts);
    }
    let all = &situation.snapshot.checks.runs;
    // GitHub takes a job out of the list while it is queued again.
    if situation.snapshot.checks.awaits_suite {
        for gone in situation.follower.told.keys().filter(|key| key.starts_with(&situation.key(topic, ""))) {
            if !all.iter().any(|run| situation.key(topic, &run.name) == *gone) {
                report.dormant_from(gone);
            }
        }
    }
    for run in all.iter().filter(|run| !run.outcome.is_ok()) {
        let key = situation.key(topic, &run.name);
        report.dormant_from(&key);
        // One job can run for both the push and the pull request.
        let newest = all.iter().filter(|twin| twin.name == run.name && applies(twin)).max_by_key(|twin| twin.run);
        if newest.is_some_and(|newest| std::ptr::eq(newest, run)) {
            let fact = fact(key, run.run);
            let novelty = report.state(Some(kind), &fact);
            if novelty == Novelty::New || novelty == Novelty::Changed && new_run_is_news(&fact.key, run) {
                runs.push(run);
                facts.push(fact);
            } else if novelty == Novelty::Changed {
                // A hook may yet show that this session started it.
                report.pass_over(fact.key);
            }
        }
    }
    (runs, facts)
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
