//! Every decision that pr-tracker makes, as plain functions on plain types.
//!
//! Nothing here touches a file, socket, process, clock, random source or the environment. To track pull requests, use
//! `pr-tracker-sdk`. This crate alone gives:
//!
//! | Function | Answers |
//! | --- | --- |
//! | [`classify`] | What did this command do to pull requests? |
//! | [`extract_urls`] | Which pull requests does this text link to? |
//! | [`diff_events`] | What is the news between two readings of a pull request? |
//! | [`group_stacks`] | Which pull request is stacked on which? |
//!
//! ```
//! let prs = pr_tracker_core::extract_urls("Fixed in <https://github.com/acme/web/pull/7/files>.");
//! assert_eq!(prs[0].to_string(), "acme/web#7");
//! ```
//!
//! # Stability
//!
//! Only what these pages show is promised. The hidden modules are public for the SDK's sake, and can change in any
//! release; so can the `unstable-schemas` feature.

#![deny(missing_docs)]

mod api;
pub mod settings;
mod shell;

pub use self::api::{
    CheckDetail, ClassifyOptions, Effect, EffectKind, Event, FeedbackItem, PrReading, StackMember, StackPlace,
    classify, diff_events, group_stacks,
};
pub use self::command::CommandLine;
pub use self::event::Kind as EventKind;
pub use self::feedback::Origin as FeedbackSource;
pub use self::reference::{BadReference, PrRef, Repo, extract_urls};
pub use self::snapshot::State;

#[doc(hidden)]
pub mod action;

#[doc(hidden)]
pub mod agent;

#[doc(hidden)]
pub mod attention;

#[doc(hidden)]
pub mod budget;

#[doc(hidden)]
pub mod checks;

#[doc(hidden)]
pub mod command;

#[doc(hidden)]
pub mod concern;

#[doc(hidden)]
pub mod diff;

#[doc(hidden)]
pub mod digest;

#[doc(hidden)]
pub mod event;

#[doc(hidden)]
pub mod excerpt;

#[doc(hidden)]
pub mod feedback;

#[doc(hidden)]
pub mod github;

#[doc(hidden)]
pub mod hook;

#[doc(hidden)]
pub mod hosts;

#[doc(hidden)]
pub mod limits;

#[doc(hidden)]
pub mod lookup;

#[doc(hidden)]
pub mod mcp;

#[doc(hidden)]
pub mod message;

#[doc(hidden)]
pub mod panes;

#[doc(hidden)]
pub mod path;

#[doc(hidden)]
pub mod posts;

#[doc(hidden)]
pub mod reference;

#[doc(hidden)]
pub mod remark;

#[doc(hidden)]
pub mod request;

#[doc(hidden)]
pub mod schedule;

#[doc(hidden)]
pub mod schema;

#[doc(hidden)]
pub mod search;

#[doc(hidden)]
pub mod session;

#[doc(hidden)]
pub mod snapshot;

#[doc(hidden)]
pub mod stack;

#[doc(hidden)]
pub mod text;

#[doc(hidden)]
pub mod time;

#[doc(hidden)]
pub mod trouble;

#[doc(hidden)]
pub mod wake;

#[doc(hidden)]
pub mod whereabouts;
