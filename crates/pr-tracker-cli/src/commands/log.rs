//! `pr-tracker log`.

use std::process::ExitCode;
use std::time::Duration;

use pr_tracker_sdk::internal::{brief_span, parse_span, printable};
use pr_tracker_sdk::{LogEntry, LogOptions};

use super::show::verdict;
use super::tracker;
use crate::failure::Failure;
use crate::output::{DIM, GOOD, WARN, paint, relative, say, say_json};

/// Show each event, whether it woke its agent, and why not
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pr-tracker log --since 2h
  pr-tracker log acme/web#7 --session abc123")]
pub(crate) struct Args {
    /// A URL, [OWNER/]REPO#7, a number or a branch [default: all pull requests]
    #[arg(value_name = "REF")]
    reference: Option<String>,
    /// Only this session's events
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    session: Option<String>,
    /// Only the last so many [default: 200]
    #[arg(long, value_name = "COUNT")]
    limit: Option<u32>,
    /// Only those of the last 30m, 2h, 1d or the like
    #[arg(long, value_name = "DURATION", value_parser = parse_span)]
    since: Option<Duration>,
    /// Print JSON, with each event's evidence
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let mut options = LogOptions::default();
    (options.reference, options.session, options.limit) = (args.reference, args.session, args.limit);
    options.since = args.since;
    let log = tracker()?.log(&options)?;
    if args.json {
        say_json(&log)?;
    } else if let Some(span) = args.since.filter(|_| log.events.is_empty()) {
        say(format_args!("No events in the last {}.", brief_span(span)))?;
    } else if log.events.is_empty() {
        say("No events yet. `pr-tracker status` shows whether pull requests are being read.")?;
    } else {
        log.events.iter().try_for_each(|entry| say(render(entry)))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn render(entry: &LogEntry) -> String {
    let (fate, why) = entry.fate();
    let fate = match fate {
        _ if entry.woke => paint(GOOD, fate),
        "queued" => paint(WARN, fate),
        _ => fate.to_owned(),
    };
    let when = paint(DIM, format_args!("{:>8}", relative(entry.created_at)));
    let verdicts = entry
        .verdicts
        .iter()
        .map(|judged| format!("\n          {}, {}", printable(&judged.check), verdict(&judged.verdict, &judged.basis)));
    format!(
        "{when}  {} {}\n          {} for session {}: {fate}{why}{}",
        entry.detail,
        paint(DIM, format_args!("({})", entry.pr.url())),
        entry.kind.name(),
        printable(&entry.session_id),
        verdicts.collect::<String>()
    )
}
