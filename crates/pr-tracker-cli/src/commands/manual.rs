//! `pr-tracker completions` and `man`, both made from the definitions of the commands.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use pr_tracker_sdk::internal::printable;

use super::Cli;
use crate::failure::Failure;
use crate::output::say;

/// Print a shell's completions for pr-tracker and prs
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  source <(pr-tracker completions bash)
  pr-tracker completions fish > ~/.config/fish/conf.d/pr-tracker.fish")]
pub(crate) struct CompletionsArgs {
    /// The shell
    shell: Shell,
}

/// Print the man page, or write one for each command
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pr-tracker man | man -l -
  pr-tracker man --dir ~/.local/share/man/man1")]
pub(crate) struct ManArgs {
    /// Write all the pages into this folder
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
}

fn programs() -> impl Iterator<Item = Command> {
    let prs = Cli::command().find_subcommand("pick").cloned().map(|pick| pick.name("prs"));
    [Cli::command()].into_iter().chain(prs)
}

pub(crate) fn completions(args: CompletionsArgs) -> Result<ExitCode, Failure> {
    // Generate into memory, since the generator panics on a closed pipe.
    let mut script = Vec::new();
    for mut program in programs() {
        let name = program.get_name().to_owned();
        clap_complete::generate(args.shell, &mut program, name, &mut script);
    }
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}

pub(crate) fn man(args: ManArgs) -> Result<ExitCode, Failure> {
    let Some(dir) = args.dir else {
        clap_mangen::Man::new(Cli::command()).render(&mut io::stdout())?;
        return Ok(ExitCode::SUCCESS);
    };
    let place = printable(&dir.to_string_lossy());
    fs::create_dir_all(&dir)
        .and_then(|()| programs().try_for_each(|program| clap_mangen::generate_to(program, &dir)))
        .map_err(|error| Failure::Message(format!("cannot write the pages to {place}: {error}")))?;
    say(format_args!("wrote the man pages to {place}"))?;
    Ok(ExitCode::SUCCESS)
}
