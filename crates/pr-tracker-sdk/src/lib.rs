//! Record the pull requests that coding agents open, watch them on GitHub, and hand the news back.
//!
//! [`Tracker`] is the whole API. The `pr-tracker` command is a thin layer over it, and any number of
//! either can share one ledger. Calls block, and every error has an [`ErrorKind`] to act on.
//!
//! ```
//! use pr_tracker_sdk::{HookOptions, Scope, Tracker};
//!
//! # let folder = tempfile::tempdir()?;
//! let tracker = Tracker::builder().state_dir(folder.path()).build()?;
//! let payload = r#"{
//!     "session_id": "abc123",
//!     "tool_name": "Bash",
//!     "tool_input": {"command": "gh pr create --fill"},
//!     "tool_response": "https://github.com/acme/web/pull/42"
//! }"#;
//! assert_eq!(tracker.hook(payload, &HookOptions::default())?, None);
//! assert_eq!(tracker.list(Scope::Session(Some("abc123")))?.prs[0].number, 42);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![deny(missing_docs, clippy::print_stdout, clippy::print_stderr, clippy::exit)]

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct ManualPage;

mod account;
mod alerts;
mod backlog;
mod deliver;
mod diagnose;
mod environment;
mod error;
mod feedback;
mod follow;
mod git;
mod github;
mod hook;
mod ledger;
mod logfile;
mod mcp;
mod panes;
mod pause;
mod process;
mod refresh;
mod report;
mod resolve;
mod standing;
mod state;
mod trace;
mod tracker;
mod wait;
mod watch;
mod who;

#[doc(hidden)]
pub use pr_tracker_core::agent::session_variables;
pub use pr_tracker_core::attention::Need;
pub use pr_tracker_core::concern::{Concern, ConcernKind};
pub use pr_tracker_core::event::Kind;
pub use pr_tracker_core::hook::{HookFailure, Mode as HookMode};
pub use pr_tracker_core::reference::{PrRef, Repo};
pub use pr_tracker_core::remark::Source;
pub use pr_tracker_core::search::Query;
pub use pr_tracker_core::settings::{self, Settings};
pub use pr_tracker_core::snapshot::State;
pub use pr_tracker_core::whereabouts::{Multiplexer, session_named_by};

// For the command's own display. They can change in any release.
#[doc(hidden)]
pub use pr_tracker_core::{
    limits,
    message::QUOTE_NOTICE,
    path::expand_home,
    text::printable,
    time::{brief as brief_span, parse_span},
};

pub use self::deliver::Claim;
pub use self::diagnose::LoginCheck;
pub use self::error::{Error, ErrorKind, Result};
pub use self::feedback::*;
pub use self::follow::{AdoptOptions, Adopted, RecordOptions, UntrackOptions, Untracked};
pub use self::hook::HookOptions;
pub use self::mcp::{McpCall, McpClient, PendingEvent, PendingEvents, Pointer, Subscriptions};
pub use self::panes::{PaneScan, ScanOptions};
pub use self::refresh::{Refresh, Refreshed};
pub use self::report::*;
pub use self::tracker::{Tracker, TrackerBuilder};
pub use self::wait::WaitOptions;
pub use self::watch::WatchEnd;
pub use self::who::{Match, Told, Who, WhoOptions};
