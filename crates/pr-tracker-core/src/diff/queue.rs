//! News that the merge queue has dropped a PR.

use std::collections::BTreeSet;

use super::checks::{check_verdict, names};
use super::facts::{FactStatus, Facts, fact};
use super::failures::{Stage, Told, quotes, within_one_message};
use super::merging::has_just_pushed;
use super::{RuleInput, data};
use crate::event::{Closing, EventKind, Quiet, Quote, StoredEvent};
use crate::pr::checks::{Check, Heard, Verdict, verdict};
use crate::pr::merge::Removal;

const QUEUE_FAILURE: &str = "queue_failure:";

pub(super) fn dequeued(input: &RuleInput<'_>, facts: &mut Facts) {
    facts.remember_prefix("dequeued");
    let Some(removal) = input.snapshot.standing_removal() else { return };
    let should_raise = !input.follower.is_new() && !has_just_pushed(input.follower, input.context);
    let (removed, key) = (fact("dequeued", &removal.id), format!("{QUEUE_FAILURE}{}", removal.id));
    let is_new = facts.state(Some(EventKind::Dequeued), &removed) != FactStatus::Reported;
    let earlier = facts.reported(&key).map(Told::parse);
    if earlier.is_none() && !(is_new && should_raise) {
        return;
    }
    // A late log, or the base's recovery, is news about the same removal.
    let now = Told {
        stage: if removal.waits_on_base() { Stage::Held } else { Stage::Told },
        causes: removal.checks.own_failures().flat_map(|run| Told::of(run, Verdict::Own).causes).collect(),
    };
    let is_news = earlier.as_ref().is_none_or(|earlier| earlier.is_outdated_by(&now, false));
    let told = fact(key, earlier.filter(|_| !is_news).unwrap_or(now));
    facts.state(Some(EventKind::Dequeued), &told);
    if is_news {
        facts.raise(StoredEvent { facts: vec![removed, told], ..describe_removal(input, removal) });
    }
}

fn describe_removal(input: &RuleInput<'_>, removal: &Removal) -> StoredEvent {
    let checks = &removal.checks;
    let judged = checks.runs.iter().filter_map(|run| Some((run, verdict(run, checks, Heard::default())?)));
    let judged: Vec<(&Check, Verdict)> = judged.filter(|_| !removal.is_by_hand()).collect();
    let failed: Vec<&(&Check, Verdict)> = judged.iter().filter(|(_, verdict)| *verdict != Verdict::Ignored).collect();
    let runs: Vec<&Check> = failed.iter().map(|(run, _)| *run).collect();
    let excused = failed.iter().filter(|(_, verdict)| *verdict != Verdict::Gate);
    let needs_no_change = !failed.is_empty() && excused.clone().all(|(_, verdict)| *verdict != Verdict::Own);
    let unfinished: Vec<&Check> = checks.runs.iter().filter(|run| !run.counts_as().is_ok()).collect();
    let (note, closing) = match excused.clone().next() {
        _ if removal.is_by_hand() => ("; a person took it out".to_owned(), Some(Closing::Nothing)),
        Some((run, verdict)) if removal.waits_on_base() => {
            let note = format!(
                "; {} failed in the queue, but {}; you will be told when the base recovers",
                names(&runs),
                verdict.basis(run)
            );
            (note, Some(Closing::Nothing))
        }
        // It wakes even so, since nothing else will queue the PR again.
        Some((run, verdict)) if needs_no_change => {
            let note = format!(
                "; {} failed in the queue ({}), so it may only need to be queued again",
                names(&runs),
                verdict.basis(run)
            );
            (note, Some(Closing::EndTurn))
        }
        Some((run, _)) => {
            let doubt = run.doubt().map(|doubt| format!("; {doubt}")).unwrap_or_default();
            (format!("; {} failed in the queue, where a PR ahead of it may be at fault{doubt}", names(&runs)), None)
        }
        None if unfinished.is_empty() => (String::new(), None),
        None => (
            format!("; {} did not pass in the queue, where a PR ahead of it may be at fault", names(&unfinished)),
            None,
        ),
    };
    let base_causes: BTreeSet<&str> = input.snapshot.base.iter().flatten().flat_map(Check::base_causes).collect();
    let reason =
        (!removal.reason.is_empty()).then(|| Quote { lines: vec![removal.reason.clone()], ..Quote::default() });
    let quoted = within_one_message(quotes(&runs, checks, &base_causes, true)).into_iter().next();
    StoredEvent {
        evidence: reason.into_iter().chain(quoted.into_iter().flat_map(|(_, quotes)| quotes)).collect(),
        verdicts: judged.iter().map(|(run, verdict)| check_verdict(run, *verdict)).collect(),
        quiet: removal.is_by_hand().then_some(Quiet::ByHand).or(removal.waits_on_base().then_some(Quiet::AwaitsBase)),
        closing,
        ..StoredEvent::new(
            EventKind::Dequeued,
            format!("#{} left the merge queue without merging{note}", input.number()),
        )
        .with(data::checks(&removal.head_sha, &runs, checks))
    }
}
