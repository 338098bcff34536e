//! End-to-end tests, through the real executable.

mod adapters;
mod doctor;
mod feedback;
mod herdr;
mod mcp;
mod picker;
mod plugin;
mod setup;
mod who;
