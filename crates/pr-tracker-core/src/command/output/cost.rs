//! The costs that rank the possible explanations of an output. The cheapest explanation wins.
//!
//! The costs only matter beside each other. Roughly: under 15 is ordinary, around 50 is a surprise, and 100 is a PR's
//! URL that nothing explains.

use super::line::{Line, Shape};
use crate::command::tools::errors::ErrorLine;

pub(crate) type Cost = u32;

pub(crate) const TIE_BREAK: Cost = 1;
pub(crate) const LIKELY: Cost = 5;
pub(crate) const ORDINARY: Cost = 10;
/// The cost of an expected line being absent where a filter or truncation may have dropped it.
pub(crate) const MAY_BE_DROPPED: Cost = 15;
pub(crate) const UNEXPLAINED_FAILURE: Cost = 20;
pub(crate) const UNLIKELY: Cost = 30;
pub(crate) const OUT_OF_CHARACTER: Cost = 40;
pub(crate) const MISSING_LINE: Cost = 45;
pub(crate) const SURPRISE: Cost = 50;
pub(crate) const MISSING_RESULT: Cost = 60;
pub(crate) const CONTRADICTION: Cost = 75;
pub(crate) const UNEXPLAINED_URL: Cost = 100;

/// The cost of a line that no call is taken to have printed.
pub(crate) fn stray_cost(line: &Line) -> Cost {
    match line.shape {
        _ if line.is_echoed => SURPRISE,
        _ if !line.mentions.is_empty() && line.mentions.iter().all(|m| m.is_cited) && line.shape != Shape::Existing => {
            0
        }
        Shape::Bare | Shape::Existing | Shape::Row => UNEXPLAINED_URL,
        Shape::ErrorLine(ErrorLine::General) => UNLIKELY + LIKELY,
        Shape::ErrorLine(_) | Shape::CommentLink => MISSING_RESULT,
        Shape::Json | Shape::Number => UNLIKELY,
        Shape::Push | Shape::Other => ORDINARY,
    }
}
