//! End-to-end tests, through the real executable.

mod adapters;
mod doctor;
mod feedback;
mod mcp;
mod plugin;
mod setup;
