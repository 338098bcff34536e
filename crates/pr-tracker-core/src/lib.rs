//! Every decision that pr-tracker makes, as plain functions on plain types.
//!
//! Nothing here touches a file, socket, process, clock, random source or the environment.

pub mod action;

pub mod command;

pub mod event;

pub mod excerpt;

pub mod reference;

pub mod settings;

mod shell;

pub mod text;
