//! The rules, on a pretend clock.

mod after_merge;
mod agents;
mod auto_merge;
mod causes;
mod checks;
mod differ;
mod feedback;
mod hook;
mod merging;
mod message;
mod moves;
mod names;
mod needs_you;
mod pacing;
mod parents;
mod plan;
mod queue;
mod resuming;
mod reviews;
mod sharing;
mod stack;
mod stream;
mod wake;
mod world;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
