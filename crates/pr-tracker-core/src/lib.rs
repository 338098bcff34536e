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
//! | [`diff_next`] | What is the news in the next of a series of readings? |
//! | [`excerpt_log`] | Why did this job fail? |
//! | [`group_stacks`] | Which pull request is stacked on which? |
//! | [`ledger_schema`] | What are the ledger's tables? |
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

#[doc(hidden)]
pub mod agent;
#[doc(hidden)]
pub mod base;
#[doc(hidden)]
pub mod command;
#[doc(hidden)]
pub mod delivery;
#[doc(hidden)]
pub mod diff;
#[doc(hidden)]
pub mod event;
#[doc(hidden)]
pub mod feedback_queue;
#[doc(hidden)]
pub mod github;
#[doc(hidden)]
pub mod moves;
#[doc(hidden)]
pub mod panes;
#[doc(hidden)]
pub mod polling;
#[doc(hidden)]
pub mod pr;
#[doc(hidden)]
pub mod reference;
#[doc(hidden)]
pub mod schema;
#[doc(hidden)]
pub mod stream;
#[doc(hidden)]
pub mod until;

pub use self::api::{
    CheckDetail, ClassifyOptions, DiffState, Diffed, DifferentPr, Effect, EffectKind, Event, FeedbackItem, LogCause,
    LogExcerpt, LogReader, PrReading, StackMember, StackPlace, classify, diff_events, diff_next, excerpt_log,
    group_stacks, ledger_schema,
};
pub use self::command::CommandLine;
pub use self::event::data::{
    BaseData, CheckData, ChecksData, CommentData, CommitData, OtherPrData, RequestData, ReviewData, UnknownData,
    UnreachableData,
};
pub use self::event::{CheckVerdict, EventKind};
pub use self::feedback_queue::Origin as FeedbackSource;
pub use self::moves::{NextMove, Owner, Reason};
pub use self::pr::snapshot::State;
pub use self::reference::{BadReference, PrRef, Repo, extract_urls};
pub use self::stream::{Change, EventData, StreamEvent};
