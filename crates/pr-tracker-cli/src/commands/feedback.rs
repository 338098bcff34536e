//! `pr-tracker feedback`.

mod render;

use std::process::ExitCode;

use clap::Subcommand;
use pr_tracker_sdk::{FeedbackAckOptions, FeedbackListOptions, FeedbackShowOptions, FeedbackTickOptions};
use serde::Serialize;

use super::tracker;
use crate::failure::Failure;
use crate::output::{say, say_json};

/// Work through review comments and check annotations, each once
#[derive(clap::Args)]
#[command(after_help = "\
Nothing here writes to GitHub or to a checkout.

Examples:
  pr-tracker feedback list acme/web#7
  pr-tracker feedback tick --mine --attended
  pr-tracker feedback ack acme/web/7/inline/123 --outcome \"confirmed defect\"")]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
    /// The session [default: from PR_TRACKER_SESSION_ID, or the variable that the agent sets]
    #[arg(long, value_name = "ID", allow_hyphen_values = true, global = true)]
    session: Option<String>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Action {
    /// Read every record of some pull requests, and mark none as seen
    #[command(
        after_help = "Examples:\n  pr-tracker feedback list acme/web#7\n  pr-tracker feedback list --mine --json"
    )]
    List {
        /// URLs, [OWNER/]REPO#7, numbers or branches [default: the session's open pull requests]
        #[arg(value_name = "REF")]
        references: Vec<String>,
        /// All your open pull requests
        #[arg(long)]
        mine: bool,
    },
    /// Read one record with its whole text, and its thread
    #[command(after_help = "Examples:\n  pr-tracker feedback show acme/web/7/inline/123")]
    Show {
        /// As a list or a tick gave it, a comment's link, or an id that a message showed
        identity: String,
        /// Say `stale` if the record no longer has this update key
        #[arg(long, value_name = "KEY")]
        update_key: Option<String>,
    },
    /// Queue up to 20 new or edited records, and say when to look again
    #[command(
        after_help = "Examples:\n  pr-tracker feedback tick\n  pr-tracker feedback tick --mine --attended --json"
    )]
    Tick {
        /// All your open pull requests, instead of the session's
        #[arg(long)]
        mine: bool,
        /// Keep the queue until it is acknowledged
        #[arg(long)]
        attended: bool,
        /// Queue all that is actionable, seen or not, and remember nothing
        #[arg(long)]
        recheck: bool,
    },
    /// Keep records out of the queue until they are edited
    #[command(after_help = "\
Examples:
  pr-tracker feedback ack
  pr-tracker feedback ack acme/web/7/inline/123 --outcome \"false positive\"")]
    Ack {
        /// The records [default: all that are pending]
        #[arg(value_name = "IDENTITY")]
        identities: Vec<String>,
        #[arg(long, help = format!("What you made of them: {}", pr_tracker_sdk::FEEDBACK_OUTCOMES.join(", ")))]
        outcome: Option<String>,
        /// For one record, the text that you read [default: the one that a tick last showed]
        #[arg(long, value_name = "KEY")]
        update_key: Option<String>,
    },
    /// Forget what the session has seen, so that its next tick is a baseline
    #[command(after_help = "Examples:\n  pr-tracker feedback reset")]
    Reset,
    /// Say how the session's queue stands, without asking GitHub
    #[command(after_help = "Examples:\n  pr-tracker feedback status")]
    Status,
}

pub(crate) fn run(Args { action, session, json }: Args) -> Result<ExitCode, Failure> {
    let tracker = tracker()?;
    match action {
        Action::List { references, mine } => {
            let mut options = FeedbackListOptions::default();
            (options.references, options.mine, options.session) = (references, mine, session);
            print(&tracker.feedback_list(&options)?, json, render::list)
        }
        Action::Show { identity, update_key } => {
            let mut options = FeedbackShowOptions::default();
            (options.update_key, options.session) = (update_key, session);
            print(&tracker.feedback_show(&identity, &options)?, json, render::shown)
        }
        Action::Tick { mine, attended, recheck } => {
            let mut options = FeedbackTickOptions::default();
            (options.mine, options.attended, options.recheck, options.session) = (mine, attended, recheck, session);
            let tick = tracker.feedback_tick(&options)?;
            let printed = print(&tick, json, |tick| render::tick(tick, &options));
            if printed.is_err() && !recheck {
                tracker.feedback_release(options.session.as_deref(), &tick)?;
            }
            printed
        }
        Action::Ack { identities, outcome, update_key } => {
            let mut options = FeedbackAckOptions::default();
            (options.identities, options.outcome, options.session) = (identities, outcome, session);
            options.update_key = update_key;
            print(&tracker.feedback_ack(&options)?, json, render::acked)
        }
        Action::Reset => print(&tracker.feedback_reset(session.as_deref())?, json, render::reset),
        Action::Status => print(&tracker.feedback_status(session.as_deref())?, json, render::status),
    }
}

fn print<T: Serialize>(value: &T, json: bool, lines: impl Fn(&T) -> Vec<String>) -> Result<ExitCode, Failure> {
    if json { say_json(value) } else { say(lines(value).join("\n")) }?;
    Ok(ExitCode::SUCCESS)
}
