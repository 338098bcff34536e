//! The functions that are promised, on types of their own, so that the modules behind them stay free to change.

mod effects;
mod news;
mod stacks;

pub use self::effects::{Effect, EffectKind, classify};
pub use self::news::{CheckState, CommentState, News, PrState, diff_events};
pub use self::stacks::{StackMember, StackPlace, group_stacks};
