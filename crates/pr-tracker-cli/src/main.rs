//! The `pr-tracker` command: a thin layer over [`pr_tracker_sdk::Tracker`].

mod commands;
mod dashboard;
mod doctor;
mod failure;
mod fit;
mod input;
mod mcp;
mod os;
mod output;
mod picker;
mod route;
mod setup;
mod trace;

use std::env;
use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args_os().collect();
    // The hook runs on every tool call, and must not fail as clap would, so it leaves before clap starts.
    if arguments.get(1).is_some_and(|command| command == "hook")
        && !arguments.iter().any(|word| word == "--help" || word == "-h")
    {
        return commands::hook::run(&arguments[2..]);
    }
    commands::run(arguments).unwrap_or_else(failure::Failure::report)
}
