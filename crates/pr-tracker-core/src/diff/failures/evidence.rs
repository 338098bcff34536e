//! Quotes failed checks, grouped by cause, so that each cause is quoted once.

use std::collections::BTreeSet;

use super::Told;
use crate::base::text::Text;
use crate::delivery::message::{EVIDENCE_BYTES, quote_size};
use crate::event::Quote;
use crate::pr::checks::{Check, Checks};

/// The causes that are listed beside an excerpt which does not show them.
const MAX_LISTED_CAUSES: usize = 5;

/// The checks that one quote stands for, and the quote.
pub(in crate::diff) type Quoted<'a> = (Vec<&'a Check>, Quote);

/// One quote for each distinct set of causes in `runs`, which are among `all` the checks of a commit.
///
/// `old_causes` are the ids that the base has or the session knows.
pub(in crate::diff) fn quotes<'a>(
    runs: &[&'a Check],
    all: &Checks,
    old_causes: &BTreeSet<&str>,
    with_logs: bool,
) -> Vec<Quoted<'a>> {
    let covers = |first: &Check, run: &Check| run.gate_of.contains(&first.name) || run.has_only_causes_of(first);
    // A check joins one that has all its causes, so those with the most come first, and gates last.
    let mut order: Vec<usize> = (0..runs.len()).collect();
    order.sort_by_key(|&i| (!runs[i].gate_of.is_empty(), std::cmp::Reverse(runs[i].causes().len())));
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for index in order {
        match groups.iter_mut().find(|group| group.iter().any(|&member| covers(runs[member], runs[index]))) {
            Some(group) => group.push(index),
            None => groups.push(vec![index]),
        }
    }
    groups.sort_by_key(|group| group[0]);
    let quoted = |group: Vec<usize>| {
        let group: Vec<&Check> = group.into_iter().map(|index| runs[index]).collect();
        let lines = headings(&group, all);
        let quote = if with_logs { quote(group[0], lines, old_causes) } else { Quote { lines, log: Vec::new() } };
        (group, quote)
    };
    groups.into_iter().map(quoted).collect()
}

/// Packs quotes into as few events as fit a message each.
pub(in crate::diff) fn within_one_message(quotes: Vec<Quoted<'_>>) -> Vec<(Vec<&Check>, Vec<Quote>)> {
    let mut events: Vec<(Vec<&Check>, Vec<Quote>)> = Vec::new();
    for (runs, quote) in quotes {
        let fits = |quotes: &[Quote]| quotes.iter().chain([&quote]).map(quote_size).sum::<usize>() <= EVIDENCE_BYTES;
        match events.last_mut().filter(|(_, quotes)| fits(quotes)) {
            Some((all_runs, quotes)) => {
                all_runs.extend(runs);
                quotes.push(quote);
            }
            None => events.push((runs, vec![quote])),
        }
    }
    events
}

fn headings(group: &[&Check], all: &Checks) -> Vec<Text> {
    let run = group[0];
    let what = match run.diagnosis.as_ref().and_then(|diagnosis| diagnosis.step.as_ref()) {
        _ if run.abandoned => "was cancelled, and nothing took its place".to_owned(),
        Some(step) => format!("failed at step \"{step}\""),
        None => "failed".to_owned(),
    };
    let need = if group.iter().any(|run| run.required) {
        " (required)"
    } else if group.iter().all(|run| all.is_optional(run) && !all.may_be_gated(run)) {
        " (optional)"
    } else {
        ""
    };
    let link = run.url.as_ref().map(|url| format!(": {url}")).unwrap_or_default();
    let mut lines = vec![Text::line(&format!("{}{need} {what}{link}", run.name), 600)];
    if group.len() > 1 {
        let names = Check::list(group[1..].iter().map(|run| &run.name));
        lines.push(Text::line(&format!("{} more failed for the same reason: {names}", group.len() - 1), 300));
    }
    lines
}

fn quote(run: &Check, mut lines: Vec<Text>, old_causes: &BTreeSet<&str>) -> Quote {
    let diagnosis = run.diagnosis.clone().unwrap_or_default();
    let log = run.log.as_ref().map(|log| log.excerpt.clone()).filter(|lines| !lines.is_empty());
    let log = log.unwrap_or(diagnosis.output.excerpt);

    let is_old = |id: &str| old_causes.contains(id) || old_causes.contains(Told::short(id));
    let (old, new): (Vec<_>, Vec<_>) = run.causes().iter().partition(|cause| is_old(&cause.id));
    let is_mixed = !old.is_empty() && !new.is_empty();
    if is_mixed {
        lines.push(Text::line(
            &format!("{} of its causes fail on the base too or were told before. New:", old.len()),
            200,
        ));
        lines.extend(new.iter().take(MAX_LISTED_CAUSES).map(|cause| cause.line.clone()));
    }
    // Actions copies a step's error lines into annotations.
    let is_in_log = |text: &Text| log.iter().any(|line| line.contains(text.as_str()));
    lines.extend(diagnosis.annotations.into_iter().filter(|annotation| !is_in_log(annotation)));
    lines.extend(diagnosis.summary);
    if run.causes().len() > MAX_LISTED_CAUSES && !is_mixed {
        lines.push(Text::line(&format!("{} distinct errors or failing tests in all", run.causes().len()), 200));
    }
    Quote { lines, log }
}
