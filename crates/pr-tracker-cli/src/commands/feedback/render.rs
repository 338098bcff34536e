//! The feedback queue, for people.

use pr_tracker_sdk::internal::{QUOTE_NOTICE, printable};
use pr_tracker_sdk::{
    FailureStreak, FeedbackAcked, FeedbackError, FeedbackList, FeedbackRecord, FeedbackReset, FeedbackShown,
    FeedbackStatus, FeedbackTick, FeedbackTickOptions,
};

use crate::output::{BAD, BOLD, DIM, WARN, count, paint, quoted, relative};

pub(super) fn list(list: &FeedbackList) -> Vec<String> {
    let mut lines = Vec::new();
    for records in list.records.chunk_by(|a, b| a.pr == b.pr) {
        let actionable = records.iter().filter(|record| record.actionable).count();
        let pr = paint(BOLD, &records[0].pr);
        lines.push(format!("{pr}: {}, {actionable} to act on", count(records.len(), "record")));
        lines.extend(records.iter().flat_map(|found| record(found, "")));
    }
    lines.extend((list.records.is_empty() && !list.partial).then(|| "No feedback.".to_owned()));
    lines.extend(errors(&list.errors));
    lines.extend(notice(&list.records));
    lines
}

pub(super) fn shown(shown: &FeedbackShown) -> Vec<String> {
    let Some(found) = &shown.record else {
        return vec!["not found: `pr-tracker feedback list` gives the identities".to_owned()];
    };
    let stale = (shown.status == "stale").then(|| paint(WARN, "stale: it has been edited since, and now reads"));
    let key = paint(DIM, format_args!("    update key {}", found.update_key));
    let mut lines: Vec<String> = stale.into_iter().chain(record(found, "")).chain([key]).collect();
    if let Some(id) = &shown.thread_id {
        lines.push(paint(BOLD, format_args!("Thread {}, {}", printable(id), count(shown.thread.len(), "comment"))));
        for other in shown.thread.iter().filter(|_| shown.thread.len() > 1) {
            let above = || vec![format!("  {}, shown above", other.identity)];
            lines.extend(if other.identity == found.identity { above() } else { record(other, "") });
        }
    }
    lines.extend(notice(shown.thread.iter().chain([found])));
    lines
}

pub(super) fn tick(tick: &FeedbackTick, options: &FeedbackTickOptions) -> Vec<String> {
    let prs = count(tick.prs.len(), "PR");
    let mut lines = vec![match (tick.quiet, tick.baseline, options.recheck) {
        (true, ..) => {
            format!("Quiet tick — checked {prs}; {} unchanged.", count(tick.record_count, "tracked feedback record"))
        }
        (_, true, _) => format!("Baseline: checked {prs}."),
        (_, _, true) => format!("Recheck: checked {prs}."),
        _ => format!("Checked {prs}."),
    }];
    if !tick.quiet {
        lines.extend(findings(tick, options));
    }
    lines.extend(tick.paused_prs.iter().map(|pr| format!("{pr} is paused, and was left out.")));
    let next = &tick.next_tick;
    lines.push(format!("next-tick: {} (~{}s) — {}", next.pace, next.seconds, next.reason));
    lines
}

fn findings(tick: &FeedbackTick, options: &FeedbackTickOptions) -> Vec<String> {
    let heading = paint(BOLD, "Decision queue:");
    let mut lines =
        vec![if tick.queue.is_empty() { format!("{heading} No new actionable feedback.") } else { heading }];
    for queued in &tick.queue {
        lines.extend(record(&queued.record, &format!("{} ", queued.change)));
        let facts = [("checkout", &queued.checkout), ("followed by", &queued.follower)];
        let fact = |(label, value): (&str, &Option<String>)| Some(format!("{label} {}", printable(value.as_ref()?)));
        lines.extend(facts.into_iter().filter_map(fact).map(|fact| format!("    {}", paint(DIM, fact))));
    }
    lines.extend((tick.overflow > 0).then(|| format!("  and {} more", tick.overflow)));
    if !tick.transitions.is_empty() {
        lines.push(paint(BOLD, "Suppressed updates:"));
        lines.extend(
            tick.transitions.iter().map(|t| format!("  {}: {} → {}", t.identity, t.earlier_state_key, t.state_key)),
        );
    }
    lines.extend(errors(&tick.errors));
    lines.extend(tick.failures.iter().map(streak));
    lines.extend(notice(tick.queue.iter().map(|queued| &queued.record)));
    if options.attended && !options.recheck && !tick.queue.is_empty() {
        lines.push("These stay in the queue until `pr-tracker feedback ack`.".to_owned());
    }
    lines.extend(tick.stop.then(|| paint(BAD, "Stop watching: one source has failed three ticks in a row.")));
    lines
}

pub(super) fn acked(acked: &FeedbackAcked) -> Vec<String> {
    let outcome = acked.outcome.as_ref().map(|outcome| format!(" as {outcome}")).unwrap_or_default();
    vec![format!("acknowledged {}{outcome}", count(acked.acknowledged.len(), "record"))]
}

pub(super) fn reset(reset: &FeedbackReset) -> Vec<String> {
    vec![format!("reset: forgot {}; the next tick is a baseline", count(reset.forgotten, "record"))]
}

pub(super) fn status(status: &FeedbackStatus) -> Vec<String> {
    let used = status.used_at.map_or("never".to_owned(), relative);
    let mut lines = vec![
        format!("session:      {}, last used {used}", printable(&status.session_id)),
        format!("next tick:    {}", if status.baseline { "a baseline" } else { "only what has changed" }),
        format!("remembered:   {}", count(status.identities, "record")),
        format!("quiet streak: {}", status.quiet_streak),
        format!("pending:      {}", status.pending.len()),
    ];
    lines.extend(status.pending.iter().map(|identity| format!("  {identity}")));
    lines.extend(status.failures.iter().map(streak));
    lines
}

fn record(record: &FeedbackRecord, prefix: &str) -> Vec<String> {
    let kind = paint(if record.actionable { WARN } else { DIM }, format_args!("{prefix}{}", record.kind));
    let mut heading = format!("  {kind} from {}", record.author);
    heading.extend(record.path.as_ref().map(|path| format!(" at {path}")));
    heading.extend(record.line.map(|line| format!(":{line}")));
    let is_plain = matches!(record.state_key.as_str(), "active" | "noted");
    heading.extend((!is_plain).then(|| format!(", {}", record.state_key)));
    heading.extend(record.body.is_none().then_some(", text withheld"));
    heading.extend(record.outcome.as_ref().map(|outcome| format!(", judged {outcome}")));
    let mut lines = vec![heading, format!("    {} {}", record.identity, paint(DIM, &record.url))];
    lines.extend(quoted(record.body.as_deref().unwrap_or_default()));
    let rest = format!("    the rest: pr-tracker feedback show {}", record.identity);
    lines.extend(record.body_truncated.then(|| paint(DIM, rest)));
    lines
}

fn errors(errors: &[FeedbackError]) -> Vec<String> {
    let heading = (!errors.is_empty()).then(|| paint(BAD, "Fetch failures (the result is partial):"));
    let line = |alike: &[FeedbackError]| {
        let sources: Vec<&str> = alike.iter().map(|error| error.source.as_str()).collect();
        format!("  {} ({}): {}", alike[0].repo, sources.join(", "), alike[0].message)
    };
    let groups = errors.chunk_by(|a, b| (&a.pr, &a.message) == (&b.pr, &b.message));
    heading.into_iter().chain(groups.map(line)).collect()
}

fn streak(failure: &FailureStreak) -> String {
    let ticks = count(failure.streak as usize, "tick");
    paint(WARN, format_args!("{} {} has failed for {ticks}", failure.repo, failure.source))
}

fn notice<'a>(records: impl IntoIterator<Item = &'a FeedbackRecord>) -> Option<String> {
    let has_quote = records.into_iter().any(|record| record.body.as_ref().is_some_and(|body| !body.is_empty()));
    has_quote.then(|| paint(DIM, QUOTE_NOTICE))
}
