//! Record the pull requests that coding agents open, watch them on GitHub, and hand the news back.
//!
//! [`Tracker`] is the whole API. The `pr-tracker` command is a thin layer over it, and any number of
//! either can share one ledger. Calls block, and every error has an [`ErrorKind`] to act on.
//!
//! ```
//! use pr_tracker_sdk::{HookOptions, ListOptions, Tracker};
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
//! assert_eq!(tracker.list(&ListOptions::default())?.prs[0].number, 42);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Stability
//!
//! Only what these pages show is promised. Hidden items and the `unstable-schemas` feature can change in any release.

#![deny(missing_docs, clippy::print_stdout, clippy::print_stderr, clippy::exit)]

#[cfg(doctest)]
#[doc = include_str!("../../../docs/libraries/rust.md")]
struct ManualPage;

mod account;
mod agent;
mod delivery;
mod error;
mod feedback_queue;
mod github;
mod handing;
mod ledger;
mod os;
mod panes;
mod polling;
mod report;
mod resolve;
mod store;
mod stream;
mod tracker;
mod tracking;
mod until;

pub use pr_tracker_core::agent::hook::{HookFailure, Mode as HookMode};
pub use pr_tracker_core::agent::location::Multiplexer;
pub use pr_tracker_core::delivery::concern::{Concern, ConcernKind};
pub use pr_tracker_core::delivery::needs_you::Attention;
pub use pr_tracker_core::settings::{self, Settings};
pub use pr_tracker_core::until::{Until, WaitUntilOutcome, Waited};
pub use pr_tracker_core::{
    BadReference, BaseData, Change, CheckData, CheckDetail, CheckVerdict, ChecksData, CommentData, CommitData,
    EventData, EventKind, FeedbackItem, FeedbackSource, NextMove, OtherPrData, Owner, PrRef, Reason, Repo, RequestData,
    ReviewData, State, StreamEvent, UnknownData, UnreachableData,
};

pub use self::agent::hook::HookOptions;
pub use self::agent::wait_session::{SessionWait, WaitSessionOptions, WaitSessionOutcome};
pub use self::agent::waiter::WaitOptions;
pub use self::delivery::claim::{Claim, FlushOptions};
pub use self::delivery::pause::{PauseOptions, UnpauseOptions};
pub use self::error::{Error, ErrorKind, Result};
pub use self::feedback_queue::{
    FEEDBACK_OUTCOMES, FailureStreak, FeedbackAckOptions, FeedbackAcked, FeedbackError, FeedbackList,
    FeedbackListOptions, FeedbackRecord, FeedbackReset, FeedbackShowOptions, FeedbackShown, FeedbackStatus,
    FeedbackTick, FeedbackTickOptions, FeedbackTransition, NextTick, QueuedFeedback, TickedPr,
};
pub use self::handing::{DeferOptions, DismissOptions};
pub use self::panes::{PaneScan, ScanPanesOptions};
pub use self::polling::refresh::{RefreshOptions, Refreshed};
pub use self::polling::watcher::WatchEnd;
pub use self::polling::watcher::health::WatcherProblem;
pub use self::report::check_log::{CheckLog, CheckLogOptions};
pub use self::report::who::{Match, TellOptions, Told, Who, WhoOptions};
pub use self::report::why::{Why, WhyOptions};
pub use self::report::{
    AccountStatus, Board, BoardEntry, Holder, ListOptions, Listing, ListingConfig, Log, LogEntry, LogOptions, Overview,
    PaneInfo, PanePr, PrDetail, PrOverview, Preview, PullRequest, RefreshFailure, Revision, Role, Scope, SessionInfo,
    SessionStatus, ShowOptions, SkippedRows, Status, Summary,
};
pub use self::stream::{Events, EventsOptions};
pub use self::tracker::{Tracker, TrackerBuilder};
pub use self::tracking::{AdoptOptions, Adopted, AdoptedMine, RecordOptions, UntrackOptions, Untracked};
pub use self::until::WaitUntilOptions;

/// What only our own command needs. Like every hidden item, it can change in any release.
#[doc(hidden)]
pub mod internal {
    pub use pr_tracker_core::agent::location::session_named_by;
    pub use pr_tracker_core::agent::table::{program as agent_program, resumable_programs};
    pub use pr_tracker_core::base::digest::digest;
    pub use pr_tracker_core::base::limits;
    pub use pr_tracker_core::base::path::{expand_home, xdg_folder};
    pub use pr_tracker_core::base::text::{Text, printable, short_commit};
    pub use pr_tracker_core::base::time::{brief as brief_span, brief_age, parse_span};
    pub use pr_tracker_core::delivery::message::QUOTE_NOTICE;
    pub use pr_tracker_core::reference::search::Query;

    pub use crate::agent::mcp::{
        McpCall, McpClient, Notification, PendingEvent, PendingEvents, Subscription, Subscriptions,
    };
    pub use crate::agent::wait_session::SessionWaiting;
    pub use crate::agent::waiter::Waiting;
    pub use crate::os::child::{Finished, Runner};
    pub use crate::report::Merging;
    pub use crate::report::diagnose::LoginCheck;
    pub use crate::report::resume::{Route, choose_session, presence};
    pub use crate::until::PrWaiting;
}
