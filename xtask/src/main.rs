//! The project's chores, run as `cargo xtask TASK`. `docs/contributing/development.md` describes them.

mod bench;
mod cargo;
mod demo;
mod eval_panes;
mod fuzz;
mod hosts;
mod install;
mod lint;
mod notices;
mod package;
mod programs;
mod screenshot;
mod simulate;
mod soak;
mod sources;
mod test;
mod version;

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

/// The project's chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build and install pr-tracker, then wire it into your agents
    Install(install::Args),
    /// Watch an agent being woken by a simulated GitHub; needs no account
    Demo(demo::Args),
    /// Run every test: the simulator's, Rust's and the bindings'
    Test(test::Args),
    /// Check formatting, and lint the Rust, Python, JavaScript and shell
    Lint(lint::Args),
    /// Search for inputs that break a parser
    Fuzz(fuzz::Args),
    /// Run real agent hosts against pr-tracker, offline
    Hosts(hosts::Args),
    /// Measure speed, memory and API cost against their bars
    Bench(bench::Args),
    /// Run real processes under kills, network faults and a full disk, and check that nothing is lost
    Soak(soak::Args),
    /// Play random days of pull requests, and find what is stuck, falsely ready or woken for nothing
    Simulate(simulate::Args),
    /// Build each package, install it outside the checkout, and run the loop from it
    Package(package::Args),
    /// Print the licences of the crates that a compiled package holds
    Notices,
    /// Set the version in every manifest
    Version(version::Args),
    /// Score a classifier for `pr-tracker panes` by precision and recall
    EvalPanes(eval_panes::Args),
    /// Redraw the pictures of the picker and the dashboard in docs/images, from made-up pull requests
    Screenshot(screenshot::Args),
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Install(args) => install::run(args),
        Task::Demo(args) => demo::run(args),
        Task::Test(args) => test::run(args),
        Task::Lint(args) => lint::run(args),
        Task::Fuzz(args) => fuzz::run(args),
        Task::Hosts(args) => hosts::run(args),
        Task::Bench(args) => bench::run(args),
        Task::Soak(args) => soak::run(args),
        Task::Simulate(args) => simulate::run(args),
        Task::Package(args) => package::run(args),
        Task::Notices => notices::run(),
        Task::Version(args) => version::run(args),
        Task::EvalPanes(args) => eval_panes::run(args),
        Task::Screenshot(args) => screenshot::run(args),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("xtask: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// The repository's top folder.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the repository")
}
