//! When the classifier may be run. Each call costs the user money or battery.

use std::time::Duration;

use crate::base::time::{Timestamp, seconds};
use crate::settings::Panes;

/// The span that `panes.calls_per_minute` is counted over.
pub const RATE_WINDOW: Duration = Duration::from_mins(1);
/// How many times the interval doubles while the classifier keeps failing.
const MAX_DOUBLINGS: u32 = 4;

/// The last call of the classifier about a pane.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Asked {
    /// When the call was made.
    pub at: Timestamp,
    /// How many calls in a row have failed.
    pub failures: u32,
}

/// When a screen that last changed at `changed_at` has been still for long enough to classify.
pub fn rests_at(changed_at: Timestamp, settings: &Panes) -> Timestamp {
    changed_at + seconds(settings.rest_seconds)
}

/// Whether a pane may be asked about now, after `recent_calls` about any pane within the [`RATE_WINDOW`].
pub fn has_turn(last: Option<Asked>, recent_calls: u32, settings: &Panes, now: Timestamp) -> bool {
    let has_waited = |Asked { at, failures }| {
        let wait = seconds(settings.interval_seconds) * (1 << failures.saturating_sub(1).min(MAX_DOUBLINGS));
        // A last call in the future means that the clock was set back, so take the distance either way.
        now.since(at).max(at.since(now)) >= wait
    };
    recent_calls < settings.calls_per_minute && last.is_none_or(has_waited)
}
