//! What the tracker says about itself and its PRs. These types are the JSON that it prints; times are Unix seconds.

mod history;
mod holders;
mod list;
mod overview;
mod panes;
mod show;
mod status;

pub use self::history::{LogEntry, LogOptions};
pub use self::holders::{Holder, Role, SessionInfo};
pub use self::list::{Config, Listing, PullRequest, Scope};
pub use self::overview::{Overview, PrOverview, Preview, Revision};
pub use self::panes::{PaneInfo, PanePr};
pub use self::show::{CheckDetail, FeedbackItem, PrDetail, ShowOptions};
pub use self::status::{AccountStatus, Attention, RefreshFailure, SessionStatus, Status, Summary};
