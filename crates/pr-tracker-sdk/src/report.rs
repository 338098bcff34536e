//! What the tracker says about itself and its PRs. These types are the JSON that it prints; times are Unix seconds.

mod history;
mod holders;
mod list;
mod overview;
mod panes;
mod show;
mod status;

pub use self::history::{Log, LogEntry, LogOptions};
pub use self::holders::{Holder, Role, SessionInfo};
pub use self::list::{ListOptions, Listing, ListingConfig, PullRequest, Scope};
pub use self::overview::{Overview, PrOverview, Preview, Revision};
pub use self::panes::{PaneInfo, PanePr};
pub use self::show::{Merging, PrDetail, ShowOptions};
pub use self::status::{AccountStatus, Attention, RefreshFailure, SessionStatus, Status, Summary};
