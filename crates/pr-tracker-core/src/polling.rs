//! When a pull request is fetched, how much of it, and at what cost.

pub mod branch_lookup;
pub mod budget;
pub mod load;
pub mod plan;
pub mod queue;
pub mod read_failure;
pub mod schedule;
