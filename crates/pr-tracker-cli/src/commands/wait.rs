//! `pr-tracker wait`.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use pr_tracker_sdk::internal::{parse_span, short_commit};
use pr_tracker_sdk::{PrRef, Until, WaitUntilOptions, WaitUntilOutcome, Waited};

use super::tracker;
use crate::failure::Failure;
use crate::fit::cut;
use crate::os::signals;
use crate::output::{BAD, DIM, GOOD, WARN, paint, quoted, say, say_json};

const SHOWN_CHECKS: usize = 10;
const SHOWN_CAUSES: usize = 3;
const CLEAR_LINE: &str = "\r\x1b[K";

/// Wait until a pull request is green, ready or merged, without following it
#[derive(clap::Args)]
#[command(after_help = "\
It exits 0 when that holds, 3 on a failure, a conflict or a close, and 124 at the time-out.

Examples:
  git push && pr-tracker wait
  pr-tracker wait acme/web#7 --until ready --timeout 1h && gh pr merge 7")]
pub(crate) struct Args {
    /// A URL, [OWNER/]REPO#7, a number or a branch [default: the current branch's]
    #[arg(value_name = "REF")]
    reference: Option<String>,
    /// What to wait for
    #[arg(long, value_enum, default_value = "green")]
    until: Goal,
    /// For how long, such as 90s, 30m or 2h; 0 looks once [default: without end]
    #[arg(long, value_name = "DURATION", value_parser = parse_timeout)]
    timeout: Option<Duration>,
    /// Print JSON, with each failed check's causes and evidence
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Goal {
    Green,
    Ready,
    Merged,
}

fn parse_timeout(typed: &str) -> Result<Duration, String> {
    if matches!(typed, "0" | "0s") { Ok(Duration::ZERO) } else { parse_span(typed) }
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let mut options = WaitUntilOptions::default();
    options.timeout = args.timeout;
    options.until = match args.until {
        Goal::Green => Until::Green,
        Goal::Ready => Until::Ready,
        Goal::Merged => Until::Merged,
    };
    let stop = signals::stop_flag().map_err(|error| Failure::Message(format!("cannot handle signals: {error}")))?;
    let mut progress = Progress::on_terminal();
    let waited = tracker()?.wait_until_showing(
        args.reference.as_deref().unwrap_or_default(),
        &options,
        &|| stop.load(Ordering::Relaxed),
        &mut |pr, detail| progress.iter_mut().for_each(|progress| progress.show(pr, detail)),
    );
    drop(progress);
    let waited = waited?;
    // The exit status is the answer, so a closed pipe must not change it.
    let _ = if args.json { say_json(&waited) } else { say(render(&waited)) };
    Ok(ExitCode::from(match waited.outcome {
        WaitUntilOutcome::Reached => 0,
        WaitUntilOutcome::TimedOut => 124,
        WaitUntilOutcome::Cancelled => 130,
        _ => 3,
    }))
}

fn render(waited: &Waited) -> String {
    let said = match waited.outcome {
        WaitUntilOutcome::Reached => paint(GOOD, &waited.detail),
        WaitUntilOutcome::TimedOut => format!("{}; {}", paint(WARN, "timed out"), waited.detail),
        WaitUntilOutcome::Cancelled => format!("{}; {}", paint(WARN, "stopped"), waited.detail),
        _ => paint(BAD, &waited.detail),
    };
    let commit = waited.commit.as_deref().map(short_commit);
    let mut lines = vec![format!("{}{}: {said}", waited.pr, commit.map(|at| format!(" at {at}")).unwrap_or_default())];
    for check in waited.checks.iter().take(SHOWN_CHECKS) {
        lines.push(format!("  {} {}", check.name, paint(DIM, check.url.as_deref().unwrap_or_default())));
        lines.extend(check.causes.iter().take(SHOWN_CAUSES).flat_map(|cause| quoted(cause)));
    }
    if waited.checks.len() > SHOWN_CHECKS {
        lines.push(format!("  and {} more; see `pr-tracker show {}`", waited.checks.len() - SHOWN_CHECKS, waited.pr));
    }
    lines.join("\n")
}

/// One line on stderr that is drawn over, and wiped at the end.
struct Progress {
    began_at: Instant,
    shown: String,
}

impl Progress {
    fn on_terminal() -> Option<Self> {
        let can_draw = io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb");
        can_draw.then(|| Self { began_at: Instant::now(), shown: String::new() })
    }

    fn show(&mut self, pr: &PrRef, detail: &str) {
        let seconds = self.began_at.elapsed().as_secs();
        let line = format!("{}:{:02} {pr}: {detail}", seconds / 60, seconds % 60);
        if line == self.shown {
            return;
        }
        // A line that wrapped could not be drawn over.
        let columns = crossterm::terminal::size().ok().map(|(columns, _)| columns).filter(|&columns| columns > 0);
        let _ = write!(io::stderr(), "{CLEAR_LINE}{}", cut(&line, usize::from(columns.unwrap_or(80)) - 1));
        self.shown = line;
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        let _ = write!(io::stderr(), "{CLEAR_LINE}");
    }
}
