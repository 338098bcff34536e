//! The rules, on a pretend clock.

mod checks;
mod feedback;
mod hook;
mod merging;
mod message;
mod pacing;
mod stack;
mod wake;
mod world;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
