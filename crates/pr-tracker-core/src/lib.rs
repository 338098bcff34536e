//! Every decision that pr-tracker makes, as plain functions on plain types.
//!
//! Nothing here touches a file, socket, process, clock, random source or the environment.

pub mod action;

pub mod attention;

pub mod budget;

pub mod checks;

pub mod command;

pub mod concern;

pub mod diff;

pub mod digest;

pub mod event;

pub mod excerpt;

pub mod feedback;

pub mod hook;

pub mod hosts;

pub mod lookup;

pub mod message;

pub mod posts;

pub mod reference;

pub mod remark;

pub mod request;

pub mod schedule;

pub mod schema;

pub mod search;

pub mod session;

pub mod settings;

mod shell;

pub mod snapshot;

pub mod stack;

pub mod text;

pub mod time;

pub mod trouble;

pub mod wake;

pub mod whereabouts;
