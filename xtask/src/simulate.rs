//! `cargo xtask simulate`: the program in `tests/simulation`, optimised.

use anyhow::Result;

use crate::cargo;
use crate::programs::{self, Run};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many events to play, rounded up to whole worlds
    #[arg(long, default_value_t = 100_000)]
    events: u64,
    /// The first world's seed; each world after it has the next
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

pub(crate) fn run(args: Args) -> Result<()> {
    const NAME: &str = "pr-tracker-simulation";
    programs::command(cargo::build_named(NAME, &["build", "--release", "--bin", NAME])?)
        .args([args.events, args.seed].map(|number| number.to_string()))
        .run()
}
