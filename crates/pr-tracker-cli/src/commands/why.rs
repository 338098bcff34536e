//! `pr-tracker why`.

use std::process::ExitCode;

use pr_tracker_sdk::internal::{presence, printable};
use pr_tracker_sdk::{LogEntry, Owner, Reason, Why, WhyOptions};

use super::tracker;
use crate::failure::Failure;
use crate::fit::wrap;
use crate::output::{BOLD, DIM, paint, relative, say, say_json, sentence, width};

/// The columns before each paragraph.
const MARGIN: usize = 11;

/// Explain a pull request's next move, and what led to it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pr-tracker why
  pr-tracker why web#7")]
pub(crate) struct Args {
    /// A URL, [OWNER/]REPO#7, a number or a branch [default: the current branch's pull request]
    #[arg(value_name = "REF")]
    reference: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let why = tracker()?.why(args.reference.as_deref().unwrap_or_default(), &WhyOptions::default())?;
    if args.json { say_json(&why) } else { say(render(&why, width())) }?;
    Ok(ExitCode::SUCCESS)
}

fn render(why: &Why, width: usize) -> String {
    let mut lines = vec![format!("{} {}", paint(BOLD, &why.pr), printable(why.title.as_deref().unwrap_or_default()))];
    lines.extend([paint(DIM, why.pr.url()), String::new()]);
    let mut add = |mut label: &str, mark: &str, text: &str| {
        for line in wrap(text, width.saturating_sub(MARGIN + mark.len())) {
            lines.push(match line.is_empty() {
                true => line,
                false => format!("{}{mark}{line}", paint(DIM, format_args!("{label:MARGIN$}"))),
            });
            label = "";
        }
    };
    add("Next move", "", &sentence(&why.next_move));
    if why.dismissed {
        add("", "", "You dismissed this; it comes back when it changes or new work comes.");
    }
    if let Some(message) = &why.last_message {
        add("It said", "> ", message);
    }
    let other_work = why.work.iter().filter(|work| !why.next_move.detail.contains(work.as_str()));
    add("Work", "", &other_work.cloned().collect::<Vec<_>>().join("\n"));
    let session = why.session.as_ref().map(|session| {
        let presence = presence(session.live, session.listening);
        format!("{} ({}), {presence}\n{}", session.name, session.full_name(), session.location())
    });
    add("Session", "", session.as_deref().unwrap_or("none"));
    add("You can", "", &advice(why).unwrap_or_default());
    if !why.events.is_empty() {
        add("", "", " ");
    }
    for entry in &why.events {
        add(&relative(entry.created_at), "", &event(entry));
    }
    lines.join("\n")
}

/// Each command has a line of its own, so that it can be copied whole.
fn advice(why: &Why) -> Option<String> {
    let pr = &why.pr;
    Some(match why.next_move.reason {
        _ if why.next_move.owner != Owner::You => return None,
        Reason::Unattended if why.session.is_none() => {
            format!("start an agent on its branch, or have one run:\n  pr-tracker adopt {pr}")
        }
        Reason::Stalled | Reason::Deferred | Reason::Unattended | Reason::Capped => {
            format!("go to its agent, or hide this:\n  pr-tracker resume {pr}\n  pr-tracker dismiss {pr}")
        }
        Reason::Paused => "end every pause:\n  pr-tracker unpause".to_owned(),
        Reason::Unreadable => "find out what is wrong:\n  pr-tracker doctor".to_owned(),
        Reason::Blocked | Reason::Failing => format!("look at its checks:\n  pr-tracker show {pr}"),
        Reason::Behind => format!("update it:\n  gh pr update-branch {}", pr.url()),
        Reason::Draft => format!("mark it ready:\n  gh pr ready {}", pr.url()),
        Reason::Ready => format!("merge it:\n  gh pr merge {}", pr.url()),
        _ => return None,
    })
}

fn event(entry: &LogEntry) -> String {
    let fate = match entry.status.as_str() {
        _ if entry.woke => "woke its agent",
        "queued" => "not delivered yet",
        "delivered" | "drained" => "delivered without a wake",
        _ => "never delivered",
    };
    let reason = entry.reason.as_ref().filter(|_| !entry.woke).map(|reason| format!(": {reason}"));
    format!("{}\n→ {fate}{}", entry.detail, reason.unwrap_or_default())
}
