//! What is known of a pull request, whichever API it came from.

pub mod authorship;
pub mod auto_merge;
pub mod bots;
pub mod cause;
pub mod chatter;
pub mod checks;
pub mod comment;
pub mod feedback;
pub mod log_excerpt;
pub mod markdown;
pub mod merge;
pub mod sharing;
pub mod snapshot;
pub mod stack;

use std::time::Duration;

/// How long GitHub may take to show a push.
pub const PUSH_LAG: Duration = Duration::from_mins(2);
