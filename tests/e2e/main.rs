//! End-to-end tests, through the real executable.

mod doctor;
mod setup;
