//! What the tracker says about itself and its PRs. These types are the JSON that it prints; times are Unix seconds.

mod board;
pub(crate) mod check_log;
pub(crate) mod diagnose;
mod history;
mod list;
mod overview;
pub(crate) mod panes;
mod pr_sessions;
pub(crate) mod resume;
mod session_names;
pub(crate) mod show;
mod status;
mod summary;
pub(crate) mod who;
pub(crate) mod why;

pub use self::board::{Board, BoardEntry};
pub use self::history::{Log, LogEntry, LogOptions};
pub use self::list::{ListOptions, Listing, ListingConfig, PullRequest, Scope};
pub use self::overview::{Overview, PrOverview, Preview, Revision};
pub use self::panes::{PaneInfo, PanePr};
pub use self::pr_sessions::{Holder, Role, SessionInfo};
pub use self::show::{Merging, PrDetail, ShowOptions};
pub use self::status::{AccountStatus, RefreshFailure, SessionStatus, SkippedRows, Status};
pub use self::summary::Summary;
