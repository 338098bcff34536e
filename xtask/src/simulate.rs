//! `cargo xtask simulate`: the program in `tests/simulation`, optimised.

use anyhow::Result;

use crate::cargo;
use crate::programs::{self, Run};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many worlds to play
    #[arg(long, default_value_t = 10)]
    worlds: u64,
    /// The first world's seed; each world after it has the next
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How long each world lasts
    #[arg(long, default_value_t = 180)]
    minutes: u64,
}

pub(crate) fn run(args: Args) -> Result<()> {
    const NAME: &str = "pr-tracker-simulation";
    programs::command(cargo::build_named(NAME, &["build", "--release", "--bin", NAME])?)
        .args([args.worlds, args.seed, args.minutes].map(|number| number.to_string()))
        .run()
}
