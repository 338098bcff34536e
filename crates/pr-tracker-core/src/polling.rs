//! When a pull request is fetched, and at what cost.

pub mod branch_lookup;
pub mod budget;
pub mod read_failure;
pub mod schedule;
