//! The tables. Each module has the rows for one part of the tracker.

/// Declares the arguments of operations. Each is optional, and an unknown one is an error.
macro_rules! arguments {
    ($($name:ident { $($field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Default, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        struct $name { $($field: $type),* }
    )*};
}

mod delivery;
mod feedback;
mod moves;
mod panes;
mod pure;
mod stream;
mod tracking;
mod who;

use std::sync::LazyLock;

pub(crate) use self::delivery::{begin_wait, begin_wait_session};
pub(crate) use self::stream::begin_wait_until;
use crate::table::{Function, Method};

const PARTS: &[fn() -> Vec<Method>] = &[
    delivery::methods,
    feedback::methods,
    moves::methods,
    panes::methods,
    // One part a line, so that two additions merge.
    stream::methods,
    tracking::methods,
    who::methods,
];

/// The methods of a tracker.
pub static METHODS: LazyLock<Vec<Method>> = LazyLock::new(|| PARTS.iter().flat_map(|part| part()).collect());

/// The functions that need no tracker.
pub static FUNCTIONS: LazyLock<Vec<Function>> = LazyLock::new(pure::functions);
