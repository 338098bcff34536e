//! `pr-tracker statusline`.

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use serde_json::Value;

use super::{Session, tracker};
use crate::failure::Failure;
use crate::output::say;

/// Print the most pressing move and a few counts in one line, for a status bar
#[derive(clap::Args)]
#[command(after_help = "\
The session can also come as {\"session_id\": ...} on stdin, as Claude Code sends it. With none, all
open pull requests are counted. It prints nothing when there are none, and never asks GitHub.

Examples:
  pr-tracker statusline --session abc123
  set -g status-right '#(pr-tracker statusline </dev/null)'      In tmux.conf")]
pub(crate) struct Args {
    #[command(flatten)]
    session: Session,
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let tracker = tracker()?;
    let session = args.session.id.or_else(session_on_stdin);
    let summary = tracker.summary(session.as_deref())?;
    if !summary.text.is_empty() {
        say(summary.text)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn session_on_stdin() -> Option<String> {
    let stdin = Some(io::stdin()).filter(|stdin| !stdin.is_terminal())?;
    let payload: Value = serde_json::Deserializer::from_reader(stdin.lock()).into_iter().next()?.ok()?;
    payload["session_id"].as_str().map(str::to_owned)
}
