//! The stable public functions. They have types of their own, so that the modules behind them stay free to change.

mod classification;
mod details;
mod differ;
mod events;
mod ledger;
mod logs;
mod stacks;

pub use self::classification::{ClassifyOptions, Effect, EffectKind, classify};
pub use self::details::{CheckDetail, FeedbackItem};
pub use self::differ::{DiffState, Diffed, DifferentPr, diff_next};
pub use self::events::{Event, PrReading, diff_events};
pub use self::ledger::ledger_schema;
pub use self::logs::{LogCause, LogExcerpt, LogReader, excerpt_log};
pub use self::stacks::{StackMember, StackPlace, group_stacks};
