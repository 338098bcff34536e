//! Events about a merged PR: its merge commit's checks and deployments, and commits that the merge left behind.

use std::collections::BTreeSet;

use super::checks::{check_verdict, names};
use super::facts::{FactStatus, Facts, fact};
use super::failures::{Told, quotes, within_one_message};
use super::{RuleInput, data};
use crate::base::text::{Text, short_commit};
use crate::event::data::CheckData;
use crate::event::{Closing, EventKind, Fact, Quote, StoredEvent};
use crate::pr::checks::{Check, Outcome, Verdict};
use crate::pr::merge::Merge;
use crate::pr::snapshot::Snapshot;

const BROKE: &str = "broke:";
const DOUBT: &str = "doubt:";
pub(super) const STRANDED: &str = "stranded";

pub(super) fn broke_base(input: &RuleInput<'_>, facts: &mut Facts) {
    let Some(merge) = &input.snapshot.merge else { return };
    let key = |run: &Check| format!("{BROKE}{}\n", run.name);
    let earlier = |facts: &Facts, run: &Check| facts.reported(&key(run)).map(Told::parse);
    let told: Vec<Told> = merge.broken_checks().filter_map(|run| earlier(facts, run)).collect();
    let told_causes: BTreeSet<&str> = told.iter().flat_map(|told| &told.causes).map(String::as_str).collect();
    let stated = |facts: &Facts, run: &Check| {
        let now = Told::of(run, Verdict::Own);
        fact(key(run), earlier(facts, run).map_or_else(|| now.clone(), |earlier| earlier.with(&now)))
    };
    let mut runs = Vec::new();
    for run in merge.broken_checks() {
        let is_new = earlier(facts, run).is_none();
        // Its log may show it to be what the session has heard already.
        if is_new && run.awaits_log && !told.is_empty() {
            continue;
        }
        facts.state(Some(EventKind::BrokeBase), &stated(facts, run));
        let has_new_cause = run.causes().iter().any(|cause| !told_causes.contains(Told::short(&cause.id)));
        runs.extend((has_new_cause || is_new && run.causes().is_empty()).then_some(run));
    }
    for (runs, evidence) in within_one_message(quotes(&runs, &merge.checks, &told_causes, true)) {
        let (number, base, commit) = (input.number(), &input.snapshot.pull.base_ref, merge.short_commit());
        let detail = format!(
            "the merge of #{number} broke {base}: {} failed at {commit} and passed on the commit before",
            names(&runs)
        );
        facts.raise(StoredEvent {
            evidence,
            facts: runs.iter().map(|run| stated(facts, run)).collect(),
            verdicts: runs.iter().map(|run| check_verdict(run, Verdict::Own)).collect(),
            round: Some(commit.to_owned()),
            ..StoredEvent::new(EventKind::BrokeBase, detail)
                .with(data::judged(&merge.commit, runs.iter().map(|&run| (run, Some(Verdict::Own)))))
        });
    }
}

/// Tells the session, without waking it, of the failures after its merge that go to the person.
pub(super) fn doubts(input: &RuleInput<'_>, facts: &mut Facts) {
    let Some(merge) = &input.snapshot.merge else { return };
    let is_new =
        |(name, _): &(Text, Quote)| facts.state(Some(EventKind::ChecksBlocked), &doubt_fact(name)) == FactStatus::New;
    let (names, evidence): (Vec<Text>, Vec<Quote>) = doubtful(merge).filter(is_new).unzip();
    if !names.is_empty() {
        let detail = format!(
            "checks blocked after the merge of #{}: {} failed at {}, which is for your user to look into; do not deploy again",
            input.number(),
            Check::list(names.iter()),
            merge.short_commit()
        );
        let (facts_told, evidence) = (names.iter().map(doubt_fact).collect(), evidence.into_iter().take(10).collect());
        let runs = merge.doubtful_checks().filter(|run| names.contains(&run.name));
        let mut data = data::judged(&merge.commit, runs.map(|run| (run, None)));
        let deployments = merge.deployments.iter().filter(|deployment| names.contains(&deployment.name()));
        data.checks.extend(deployments.map(|deployment| CheckData {
            name: deployment.name().to_string(),
            url: deployment.url.as_ref().map(ToString::to_string),
            evidence: deployment.description.iter().map(Text::to_string).collect(),
            ..CheckData::default()
        }));
        let event = StoredEvent::new(EventKind::ChecksBlocked, detail).with(data);
        facts.raise(StoredEvent { evidence, facts: facts_told, ..event });
    }
}

fn doubt_fact(name: &Text) -> Fact {
    fact(format!("{DOUBT}{name}\n"), "")
}

fn doubtful(merge: &Merge) -> impl Iterator<Item = (Text, Quote)> {
    let quote = |line: String| Quote { lines: vec![Text::line(&line, 600)], ..Quote::default() };
    let checks = merge.doubtful_checks().map(move |run| {
        (run.name.clone(), quote(format!("{} failed: {}", run.name, run.url.as_deref().unwrap_or_default())))
    });
    let failed = merge.deployments.iter().filter(|deployment| deployment.outcome == Outcome::Failed);
    checks.chain(failed.map(move |deployment| {
        let said = [deployment.description.as_deref(), deployment.url.as_deref()].into_iter().flatten();
        let line = format!("{} failed: {}", deployment.name(), said.collect::<Vec<_>>().join(" "));
        (deployment.name(), quote(line))
    }))
}

pub(super) fn stranded(input: &RuleInput<'_>, facts: &mut Facts) {
    let RuleInput { snapshot, follower, .. } = input;
    let Some(merge) = &snapshot.merge else { return };
    // The branch may be deleted by now, and only the hook saw the push that the merge missed.
    let missed = follower.push.as_ref().filter(|push| push.replaced(&snapshot.pull.head_ref, &snapshot.pull.head_sha));
    if let Some(commit) = merge.stranded.as_deref().or(missed.map(|push| push.to.as_str())) {
        let event = snapshot.stranded_push(Some(commit));
        facts.tell(stranded_fact(commit), event, !follower.is_new());
    }
}

pub(super) fn stranded_fact(commit: &str) -> Fact {
    fact(STRANDED, short_commit(commit))
}

impl Snapshot {
    /// Whether a push of `commit` to this merged PR's branch brings something that the merge lacks.
    pub fn is_stranded(&self, commit: Option<&str>) -> bool {
        let is_merged = |commit: &str| {
            self.pull.head_sha.starts_with(commit)
                || self.merge.as_ref().is_some_and(|merge| merge.commit.starts_with(commit))
        };
        !commit.is_some_and(is_merged) && !self.merge.as_ref().is_some_and(|merge| merge.is_branch_long_lived)
    }

    /// The event for a push to this merged PR's branch.
    pub fn stranded_push(&self, commit: Option<&str>) -> StoredEvent {
        let what = commit.map_or_else(|| "the push".to_owned(), |commit| stranded_fact(commit).version);
        let (number, pull) = (self.pr.number(), &self.pull);
        let detail = format!(
            "push stranded: #{number} merged at {}, so {what} on {} is not in it and will not reach {} without a new PR",
            self.short_sha(),
            if self.is_from_outsider { "its branch" } else { &pull.head_ref },
            pull.base_ref
        );
        let event = StoredEvent::new(EventKind::PushStranded, detail).with(data::commit(commit.unwrap_or_default()));
        StoredEvent { closing: Some(Closing::AfterMerge), ..event }
    }
}
