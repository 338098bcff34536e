//! Finding the PRs of agents that have no hooks: what to ask a model about a terminal, when, and what to believe.

mod answer;
mod pace;
mod question;

pub use self::answer::{BadAnswer, MAX_PRS};
pub use self::pace::{Asked, RATE_WINDOW, has_turn, rests_at};
pub use self::question::{CONTEXT_LINES, Frames, Question, Screen, is_our_own, is_shell, scrollback_lines};
