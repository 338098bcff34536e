//! `pr-tracker show`.

use std::process::ExitCode;

use pr_tracker_sdk::internal::{Merging, QUOTE_NOTICE, printable, short_commit};
use pr_tracker_sdk::{CheckDetail, CheckLog, CheckLogOptions, FeedbackItem, PrDetail, ShowOptions};

use super::tracker;
use crate::failure::Failure;
use crate::output::{BAD, BOLD, DIM, GOOD, WARN, paint, quoted, say, say_json, sentence};

/// Read one pull request now: its checks, review and mergeability
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pr-tracker show
  pr-tracker show acme/web#7 --comments
  pr-tracker show 7 --check 'CI / test'
  pr-tracker show 7 --json")]
pub(crate) struct Args {
    /// A URL, [OWNER/]REPO#7, a number or a branch [default: the current branch's pull request]
    #[arg(value_name = "REF")]
    reference: Option<String>,
    /// Show its open feedback too
    #[arg(long)]
    comments: bool,
    /// Show some 200 lines around this check's failure instead
    #[arg(long, value_name = "NAME", conflicts_with = "comments")]
    check: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let reference = args.reference.as_deref().unwrap_or_default();
    if let Some(name) = &args.check {
        let log = tracker()?.check_log(reference, name, &CheckLogOptions::default())?;
        if args.json { say_json(&log) } else { say(render_log(&log)) }?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut options = ShowOptions::default();
    options.comments = args.comments;
    let detail = tracker()?.show(reference, &options)?;
    if args.json { say_json(&detail) } else { say(render(&detail)) }?;
    Ok(ExitCode::SUCCESS)
}

pub(super) fn render(detail: &PrDetail) -> String {
    let draft = if detail.draft { " draft" } else { "" };
    let commit = short_commit(&detail.head_sha);
    let mut lines = vec![
        format!("{} {}", paint(BOLD, &detail.pr), detail.title),
        paint(DIM, detail.pr.url()),
        format!(
            "{}{draft}, by {}: {} into {} at {commit}",
            detail.state.name(),
            detail.author,
            detail.head_ref,
            detail.base_ref
        ),
        format!("review: {}", review(&detail.review_state)),
        format!("merge:  {}", mergeability(detail)),
        format!("checks: {}", rollup(detail)),
    ];
    // The checks are listed under their own line, which is the last.
    if let Some(next_move) = &detail.next_move {
        lines.insert(3, format!("move:   {}", sentence(next_move)));
    }
    lines.extend(detail.checks.iter().flat_map(check));
    if !detail.unavailable.is_empty() {
        lines.push(paint(WARN, format_args!("{} unavailable to this login", detail.unavailable.join(", "))));
    }
    let feedback = detail.feedback.as_deref().unwrap_or_default();
    if detail.feedback.is_some() {
        lines.push(format!("feedback: {} to act on", feedback.iter().filter(|item| item.actionable).count()));
        lines.extend(feedback.iter().flat_map(feedback_item));
    }
    if detail.checks.iter().any(|check| !check.evidence.is_empty()) || feedback.iter().any(|item| item.body.is_some()) {
        lines.push(paint(DIM, QUOTE_NOTICE));
    }
    lines.join("\n")
}

fn render_log(log: &CheckLog) -> String {
    let mut lines = vec![paint(BOLD, &log.pr)];
    lines.extend(check(&log.check));
    lines.extend(log.warning.iter().map(|warning| paint(WARN, warning)));
    lines.extend(log.lines.iter().flat_map(|line| quoted(line)));
    lines.extend((!log.lines.is_empty()).then(|| paint(DIM, QUOTE_NOTICE)));
    lines.join("\n")
}

fn review(state: &str) -> String {
    match state {
        "approved" => paint(GOOD, "approved"),
        "changes_requested" => paint(BAD, "changes requested"),
        other => other.replace('_', " "),
    }
}

fn mergeability(detail: &PrDetail) -> String {
    match Merging::of(detail) {
        Merging::Over => detail.state.name().to_owned(),
        Merging::Conflicts => paint(BAD, format_args!("conflicts with {}", detail.base_ref)),
        Merging::Queued => "in the merge queue".to_owned(),
        Merging::Behind => paint(WARN, format_args!("mergeable, but behind {}", detail.base_ref)),
        Merging::Held => paint(WARN, "mergeable, but held by the branch's rules"),
        Merging::Clear => "mergeable".to_owned(),
        Merging::Unknown => "not known yet".to_owned(),
    }
}

/// How a failure was judged, and on what evidence.
pub(super) fn verdict(verdict: &str, basis: &str) -> String {
    let basis = if basis.is_empty() { String::new() } else { format!(" ({})", printable(basis)) };
    format!("verdict: {}{basis}", verdict.replace('_', " "))
}

fn rollup(detail: &PrDetail) -> String {
    match detail.checks_rollup.as_deref() {
        Some("SUCCESS") => paint(GOOD, "passing"),
        Some("FAILURE") => paint(BAD, "failing"),
        Some(_) => paint(WARN, "pending"),
        None => "none".to_owned(),
    }
}

fn check(check: &CheckDetail) -> Vec<String> {
    let style = match check.state.as_str() {
        "failed" | "cancelled" => BAD,
        "passed" => GOOD,
        "skipped" => DIM,
        _ => WARN,
    };
    let mut line = format!("  {} {}", paint(style, format_args!("{:<9}", check.state)), check.name);
    line.extend(check.required.then_some(" (required)"));
    line.extend(check.reason.as_ref().map(|reason| format!(", {reason}")));
    line.extend(check.step.as_ref().map(|step| format!(", at step \"{step}\"")));
    line.extend(check.url.as_ref().filter(|_| style == BAD).map(|url| format!(" {}", paint(DIM, url))));
    let basis = check.basis.as_deref().unwrap_or_default();
    let judged = check.verdict.as_ref().map(|name| format!("    {}", verdict(name, basis)));
    [line].into_iter().chain(judged).chain(check.evidence.iter().flat_map(|text| quoted(text))).collect()
}

fn feedback_item(item: &FeedbackItem) -> Vec<String> {
    let mut line = format!(
        "  {} from {}",
        if item.actionable { paint(WARN, "feedback") } else { paint(DIM, "comment") },
        item.author
    );
    line.extend(item.path.as_ref().map(|path| format!(" at {path}")));
    line.extend(item.line.map(|number| format!(":{number}")));
    line.extend(item.body.is_none().then_some(", text withheld"));
    line.push_str(&format!(", id {} {}", item.reply_to, paint(DIM, &item.url)));
    [line].into_iter().chain(quoted(item.body.as_deref().unwrap_or_default())).collect()
}
