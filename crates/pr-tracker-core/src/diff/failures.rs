//! Which failed checks are news to a session, and which of those wake it.

mod evidence;
mod told;
mod wording;

use std::collections::{BTreeMap, BTreeSet};

pub(super) use self::evidence::{quotes, within_one_message};
pub(super) use self::told::{Stage, Streaks, Told};
use self::wording::Framing;
use super::checks::{add_to_group, check_verdict, names, standing_runs};
use super::facts::{FactStatus, Facts, fact};
use super::{Follower, RuleInput, data};
use crate::event::{EventKind, Fact, Quiet, StoredEvent};
use crate::pr::checks::{Check, Checks, Heard, Verdict, verdict};

/// The topic of the fact that a check failed. Its version is the run.
pub(super) const FAILED: &str = "failed";
/// The topic of the fact of how a failure was told. Its version is a [`Told`].
pub(super) const TOLD: &str = "told";
/// Starts the key of the fact that every required check has passed beside a check's failure, on any commit.
const UNGATED: &str = "ungated:";

/// The failures that were queued for a session and not yet heard, by the key of their [`FAILED`] fact.
pub(super) type Unheard = BTreeMap<String, Queued>;

/// How an unheard failure was queued.
pub(super) struct Queued {
    quiet: Option<Quiet>,
    causes: BTreeSet<String>,
}

/// Reads how each failure in `event` was queued.
pub(super) fn unheard_in(event: &StoredEvent) -> impl Iterator<Item = (String, Queued)> {
    event.facts.iter().filter_map(|fact| {
        let key = format!("{FAILED}{}", fact.key.strip_prefix(TOLD)?);
        Some((key, Queued { quiet: event.quiet, causes: Told::parse(&fact.version).causes }))
    })
}

/// A failure that the session is to hear of.
struct News<'a> {
    run: &'a Check,
    verdict: Verdict,
    facts: [Fact; 2],
}

pub(super) fn failed(input: &RuleInput<'_>, facts: &mut Facts) {
    let checks = &input.snapshot.checks;
    let has_failing_job = |gate: &Check| checks.own_failures().any(|job| gate.gate_of.contains(&job.name));
    let applies = |run: &Check| run.is_own_failure() && (run.gate_of.is_empty() || has_failing_job(run));
    let runs = standing_runs(input, facts, &[FAILED, TOLD], applies);
    facts.remember_prefix(UNGATED);
    for run in runs.iter().filter(|_| checks.required_pass()) {
        facts.state(None, &fact(ungated_key(run), ""));
    }
    let told_causes = input.told_causes();
    let news: Vec<News<'_>> = runs.into_iter().filter_map(|run| judge(input, facts, run, &told_causes)).collect();

    let framing_of = |item: &News<'_>| Framing::of(item.run, item.verdict, input.snapshot);
    let mut groups: Vec<(Framing, Vec<&News<'_>>)> = Vec::new();
    for item in &news {
        // A gate goes with its jobs. If they were told before, it adds nothing.
        let job = news.iter().find(|job| item.run.gate_of.contains(&job.run.name));
        add_to_group(&mut groups, framing_of(job.unwrap_or(item)), item);
    }
    let base_failures = input.snapshot.base.iter().flatten();
    let old_causes: BTreeSet<&str> =
        base_failures.flat_map(Check::base_causes).chain(told_causes.iter().map(String::as_str)).collect();
    for (framing, items) in groups {
        let runs: Vec<&Check> = items.iter().map(|item| item.run).collect();
        for (runs, evidence) in within_one_message(quotes(&runs, checks, &old_causes, framing.quotes_logs())) {
            let items = || items.iter().filter(|item| runs.iter().any(|run| run.name == item.run.name));
            let listed = names(&items().map(|item| item.run).collect::<Vec<_>>());
            let (number, commit) = (input.number(), input.snapshot.short_sha());
            let detail = format!("checks failing on #{number}: {listed} at {commit}{}", framing.note());
            let attempt = runs.iter().map(|run| run.earlier_failures).max().unwrap_or(0);
            let data = data::judged(&input.snapshot.pull.head_sha, items().map(|item| (item.run, Some(item.verdict))));
            facts.raise(StoredEvent {
                evidence,
                facts: items().flat_map(|item| item.facts.clone()).collect(),
                verdicts: items().map(|item| check_verdict(item.run, item.verdict)).collect(),
                quiet: framing.quiet,
                closing: framing.closing,
                round: Some(format!("{commit}.{attempt}")),
                ..StoredEvent::new(EventKind::ChecksFailed, detail).with(data)
            });
        }
    }
}

/// States the facts of one failure, and returns it if it is news.
fn judge<'a>(
    input: &RuleInput<'a>,
    facts: &mut Facts,
    run: &'a Check,
    told_causes: &BTreeSet<String>,
) -> Option<News<'a>> {
    let RuleInput { snapshot, follower, unheard, .. } = input;
    let (failed, told_key) = (fact(input.key(FAILED, &run.name), run.run), input.key(TOLD, &run.name));
    let (queued, earlier) = (unheard.get(&failed.key), facts.reported(&told_key).map(Told::parse));
    let mut told = Told::of(run, verdict(run, &snapshot.checks, Heard::default())?);
    let is_retried = follower.retried.get(&failed.key).is_some_and(|retry| retry.is_answered_by(run, &snapshot.checks));
    let is_awaited = is_retried || queued.is_some_and(|queued| queued.quiet.is_none());
    let on_last_two_commits = !is_awaited && follower.is_used_to(run, &snapshot.checks);
    // It woke nobody, so it is news again if a gate makes it required, or a required check has its causes.
    if on_last_two_commits && snapshot.checks.is_optional(run) {
        told.stage = Stage::Advised;
    }
    let is_unreported = facts.reported(&failed.key).is_none();
    // Its log may show it to be what the session has heard already.
    if is_unreported && queued.is_none() && run.awaits_log && !told_causes.is_empty() {
        return None;
    }

    let status = facts.state(Some(EventKind::ChecksFailed), &failed);
    let is_repeat = run.has_only_causes(|id| told_causes.contains(Told::short(id)));
    let is_news = match (status, &earlier) {
        (FactStatus::New, _) => true,
        (FactStatus::Changed, _) if is_retried => true,
        // A format 1 ledger does not say how a failure was told, and an upgrade must repeat nothing.
        (_, None) => false,
        (FactStatus::Changed, Some(earlier)) => {
            matches!(earlier.stage, Stage::Rerun | Stage::AwaitsRunEnd) || earlier.is_outdated_by(&told, is_repeat)
        }
        (FactStatus::Reported, Some(earlier)) => earlier.is_outdated_by(&told, is_repeat),
    };
    if !is_news {
        if status == FactStatus::Changed {
            // Keep the old run id: a late hook may report that this session started the re-run.
            facts.keep_old_version(failed.key);
        }
        let known = earlier.map_or_else(|| Told { stage: Stage::Told, ..told.clone() }, |earlier| earlier.with(&told));
        facts.state(Some(EventKind::ChecksFailed), &fact(told_key, known));
        return None;
    }

    // The causes may be known, but whom to wait for, or that the wait is over, is no repeat.
    let is_about_fixer = match (earlier.map(|earlier| earlier.stage), told.stage) {
        (Some(Stage::Held), _) | (_, Stage::Held) => true,
        (Some(before), Stage::FixMerged) => before != Stage::FixMerged,
        _ => false,
    };
    let on_this_commit = match queued {
        _ if is_about_fixer => false,
        Some(queued) if queued.quiet.is_none() => false,
        Some(queued) if queued.quiet == Some(Quiet::Repeat) && queued.causes == told.causes => true,
        _ => {
            is_repeat && !(status == FactStatus::Changed && is_retried && !was_told_for_this_attempt(input, facts, run))
        }
    };
    let verdict = verdict(run, &snapshot.checks, Heard { on_this_commit, on_last_two_commits })?;
    if verdict == Verdict::Repeat && matches!(told.stage, Stage::Rerun | Stage::AwaitsRunEnd) {
        told.stage = Stage::Told;
    }
    let told = fact(told_key, told);
    facts.state(Some(EventKind::ChecksFailed), &told);
    Some(News { run, verdict, facts: [failed, told] })
}

/// Whether another job of the same re-run has been told with these causes, as when a matrix fails shard by shard.
fn was_told_for_this_attempt(input: &RuleInput<'_>, facts: &Facts, run: &Check) -> bool {
    input.snapshot.checks.own_failures().any(|job| {
        (job.suite, job.earlier_failures) == (run.suite, run.earlier_failures)
            && job.name != run.name
            && facts.reported(&input.key(FAILED, &job.name)) == Some(&job.run.to_string())
            && run.has_only_causes_of(job)
    })
}

fn ungated_key(run: &Check) -> String {
    format!("{UNGATED}{}\n", run.name)
}

impl Follower {
    /// Whether the session was told `run`'s causes on the last two commits, and no gate can still make it required.
    pub(super) fn is_used_to(&self, run: &Check, checks: &Checks) -> bool {
        self.streaks.has_two(&Told::of(run, Verdict::Own))
            && (!checks.may_be_gated(run) || self.reported.contains_key(&ungated_key(run)))
    }
}

impl RuleInput<'_> {
    /// The causes that the session has been told to fix on this commit.
    fn told_causes(&self) -> BTreeSet<String> {
        let prefix = self.key(TOLD, "");
        let told = self.follower.reported.iter().filter(|(key, _)| key.starts_with(&prefix));
        told.map(|(_, version)| Told::parse(version))
            .filter(Told::asked_for_a_fix)
            .flat_map(|told| told.causes)
            .collect()
    }
}
