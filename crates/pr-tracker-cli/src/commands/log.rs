//! `pr-tracker log`.

use std::process::ExitCode;

use pr_tracker_sdk::internal::printable;
use pr_tracker_sdk::{LogEntry, LogOptions};

use super::tracker;
use crate::failure::Failure;
use crate::output::{DIM, GOOD, WARN, paint, relative, say, say_json};

/// Show each event, whether it woke its agent, and why not
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pr-tracker log
  pr-tracker log acme/web#7 --session abc123")]
pub(crate) struct Args {
    /// A URL, OWNER/REPO#7, a number or a branch [default: all pull requests]
    #[arg(value_name = "REF")]
    reference: Option<String>,
    /// Only this session's events
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    session: Option<String>,
    /// Only the last so many [default: 200]
    #[arg(long, value_name = "COUNT")]
    limit: Option<u32>,
    /// Print JSON, with each event's evidence
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let mut options = LogOptions::default();
    (options.reference, options.session, options.limit) = (args.reference, args.session, args.limit);
    let log = tracker()?.log(&options)?;
    if args.json {
        say_json(&log)?;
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
    format!(
        "{when}  {} {}\n          {} for session {}: {fate}{why}",
        entry.detail,
        paint(DIM, format_args!("({})", entry.pr.url())),
        entry.kind.name(),
        printable(&entry.session_id)
    )
}
