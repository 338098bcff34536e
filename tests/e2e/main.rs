//! End-to-end tests, through the real executable.

mod adapters;
mod doctor;
mod feedback;
mod setup;
