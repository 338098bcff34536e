//! The command line: one module a command.

mod adopt;
mod board;
mod defer;
mod dismiss;
mod doctor;
mod drain;
mod events;
mod feedback;
mod flush;
pub(crate) mod hook;
mod init;
mod list;
pub(crate) mod log;
mod manual;
mod mcp;
mod panes;
mod pause;
mod pick;
mod record;
mod refresh;
mod resume;
mod serve;
mod setup;
mod show;
mod status;
mod statusline;
mod tell;
mod untrack;
mod wait;
mod who;
mod why;

use std::env;
use std::ffi::OsString;
use std::path::{PathBuf, absolute};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use pr_tracker_sdk::{ErrorKind, Tracker, TrackerBuilder};

use crate::failure::Failure;
use crate::output::say;

/// Tells the coding agent that opened a pull request when its checks or reviews change
#[derive(Parser)]
#[command(name = "pr-tracker", bin_name = "pr-tracker", version, max_term_width = 100)]
#[command(override_usage = "pr-tracker <COMMAND>\n       pr-tracker              Show the board")]
#[command(after_help = "\
Examples:
  pr-tracker                      What needs me?
  pr-tracker why web#7            Why is this one stuck?
  pr-tracker setup                Wire it into your agents
  pr-tracker adopt --mine         Watch the pull requests that I have open
  pr-tracker status               Is it working?")]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

// The help lists them in this order, so the everyday ones come first.
#[derive(Subcommand)]
enum Command {
    Board(board::Args),
    Why(why::Args),
    Pick(pick::Args),
    Resume(resume::Args),
    Tell(tell::Args),
    Dismiss(dismiss::Args),
    Adopt(adopt::Args),
    Untrack(untrack::Args),
    Pause(pause::Args),
    Unpause(pause::UnpauseArgs),
    Setup(setup::Args),
    Doctor(doctor::Args),
    Status(status::Args),
    Show(show::Args),
    Log(log::Args),
    Events(events::Args),
    Wait(wait::Args),
    Who(who::Args),
    Serve(serve::Args),
    Defer(defer::Args),
    Feedback(feedback::Args),
    List(list::Args),
    Panes(panes::Args),
    Refresh(refresh::Args),
    Record(record::Args),
    Drain(drain::Args),
    Flush(flush::Args),
    Hook(hook::Args),
    Mcp(mcp::Args),
    Statusline(statusline::Args),
    Init(init::Args),
    Completions(manual::CompletionsArgs),
    Man(manual::ManArgs),
}

/// The `--session` flag.
#[derive(clap::Args)]
struct Session {
    /// The session [default: from PR_TRACKER_SESSION_ID, or the variable that the agent sets]
    #[arg(long = "session", value_name = "ID", allow_hyphen_values = true)]
    id: Option<String>,
}

pub(crate) fn run(arguments: Vec<OsString>) -> Result<ExitCode, Failure> {
    let cli = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        Err(error)
            if !error.use_stderr()
                || error.kind() == clap::error::ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand =>
        {
            say(error.render().ansi().to_string().trim_end())?;
            return Ok(ExitCode::SUCCESS);
        }
        // A usage error exits 1, since an agent reads clap's status 2 as "block".
        Err(error) => {
            return Err(Failure::Message(error.to_string().trim_start_matches("error: ").trim_end().to_owned()));
        }
    };
    match cli.command.unwrap_or(Command::Board(board::Args::default())) {
        Command::Board(args) => board::run(args),
        Command::Why(args) => why::run(args),
        Command::Defer(args) => defer::run(args),
        Command::Dismiss(args) => dismiss::run(args),
        Command::Setup(args) => setup::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Status(args) => status::run(args),
        Command::List(args) => list::run(args),
        Command::Show(args) => show::run(args),
        Command::Log(args) => log::run(args),
        Command::Events(args) => events::run(args),
        Command::Wait(args) => wait::run(args),
        Command::Pick(args) => pick::run(args),
        Command::Who(args) => who::run(args),
        Command::Resume(args) => resume::run(args),
        Command::Tell(args) => tell::run(args),
        Command::Feedback(args) => feedback::run(args),
        Command::Panes(args) => panes::run(args),
        Command::Serve(args) => serve::run(args),
        Command::Adopt(args) => adopt::run(args),
        Command::Untrack(args) => untrack::run(args),
        Command::Pause(args) => pause::run(args),
        Command::Unpause(args) => pause::unpause(args),
        Command::Refresh(args) => refresh::run(args),
        Command::Record(args) => record::run(args),
        Command::Drain(args) => drain::run(args),
        Command::Flush(args) => flush::run(args),
        Command::Hook(_) => Ok(ExitCode::SUCCESS),
        Command::Mcp(args) => mcp::run(args),
        Command::Statusline(args) => statusline::run(args),
        Command::Init(args) => init::run(args),
        Command::Completions(args) => manual::completions(args),
        Command::Man(args) => manual::man(args),
    }
}

/// The tracker that every command uses.
pub(crate) fn tracker() -> Result<Tracker, pr_tracker_sdk::Error> {
    let builder = TrackerBuilder::from_env();
    match executable() {
        Some(path) => builder.executable(path),
        None => builder,
    }
    .build()
    .inspect(crate::trace::start)
}

/// This executable's path as it was typed, if it was run by a path. A package manager's link outlives the file behind
/// it.
fn executable() -> Option<PathBuf> {
    let called = env::args_os().next().map(PathBuf::from).filter(|path| path.components().count() > 1);
    called.and_then(|path| absolute(path).ok()).or_else(|| env::current_exe().ok())
}

/// Inside an agent's sandbox the ledger is read-only, and the hook that sees the command carries it out.
fn leave_to_hook(tracker: &Tracker, error: pr_tracker_sdk::Error) -> Result<ExitCode, Failure> {
    if error.kind() != ErrorKind::ReadOnly || tracker.current_session().is_none() {
        return Err(error.into());
    }
    say("The ledger is read-only here, so the pr-tracker hook will do this once the command ends.")?;
    Ok(ExitCode::SUCCESS)
}
