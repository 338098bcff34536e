//! `cargo xtask simulate`: the program in `tests/simulation`.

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
    /// Build without optimising, which is quicker for a few worlds
    #[arg(long)]
    debug: bool,
}

pub(crate) fn run(args: Args) -> Result<()> {
    const NAME: &str = "pr-tracker-simulation";
    let profile = if args.debug { "dev" } else { "release" };
    programs::command(cargo::build_named(NAME, &["build", "--profile", profile, "--bin", NAME])?)
        .args([args.worlds, args.seed, args.minutes].map(|number| number.to_string()))
        .run()
}
