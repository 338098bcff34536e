//! The functions that are promised, on types of their own, so that the modules behind them stay free to change.

mod details;
mod effects;
mod news;
mod stacks;

pub use self::details::{CheckDetail, FeedbackItem};
pub use self::effects::{ClassifyOptions, Effect, EffectKind, classify};
pub use self::news::{Event, PrReading, diff_events};
pub use self::stacks::{StackMember, StackPlace, group_stacks};
