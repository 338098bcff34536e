//! `pr-tracker events`.

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use pr_tracker_sdk::EventsOptions;

use super::tracker;
use crate::failure::Failure;

/// Print each change to an event or a next move as a line of JSON, taking nothing from any agent
#[derive(clap::Args)]
#[command(after_help = "\
It reads only the ledger, so something else must refresh.

Examples:
  pr-tracker events --kind checks_failed --kind feedback
  pr-tracker events --after now --follow
  pr-tracker events --after \"$cursor\"")]
pub(crate) struct Args {
    /// Start after the line with this cursor, or with "now" after the latest [default: with the oldest]
    #[arg(long, value_name = "CURSOR")]
    after: Option<String>,
    /// At the end, wait for more
    #[arg(long)]
    follow: bool,
    /// Only this session's events
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    session: Option<String>,
    /// Only this kind, such as checks_failed or next_move; it can be repeated
    #[arg(long = "kind", value_name = "KIND", value_delimiter = ',')]
    kinds: Vec<String>,
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let mut options = EventsOptions::default();
    (options.after, options.follow, options.session, options.kinds) =
        (args.after, args.follow, args.session, args.kinds);
    let (mut events, mut out) = (tracker()?.events(&options, &|| false)?, BufWriter::new(io::stdout().lock()));
    loop {
        let page = events.next_page()?;
        if page.is_empty() {
            return Ok(ExitCode::SUCCESS);
        }
        for event in &page {
            serde_json::to_writer(&mut out, event).map_err(io::Error::from)?;
            out.write_all(b"\n")?;
        }
        out.flush()?;
    }
}
