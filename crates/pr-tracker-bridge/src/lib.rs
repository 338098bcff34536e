//! What the Python and Node bindings share: one table of operations, with JSON in and out.
//!
//! A native module passes names and JSON through, and its wrapper gives them types. `tests/contract/README.md` says how
//! to add an operation. Nothing here is a public API.

#![deny(missing_docs, clippy::print_stdout, clippy::print_stderr, clippy::exit)]

mod fault;
mod open;
mod operations;
mod stepped;
mod table;

pub use pr_tracker_sdk::Tracker;

pub use self::fault::{Fault, envelope};
pub use self::open::{TokenProvider, open};
pub use self::operations::{FUNCTIONS, METHODS};
pub use self::stepped::{Refresher, SteppedWait};
pub use self::table::{Call, Operation};

/// Calls a method of the tracker. `arguments` is a JSON object, and the result is JSON.
pub fn call(call: &Call<'_>, name: &str, arguments: &str) -> Result<String, Fault> {
    fault::contain(|| (table::find(&METHODS, name)?.run)(call, arguments))
}

/// Calls a function that needs no tracker.
pub fn call_function(name: &str, arguments: &str) -> Result<String, Fault> {
    fault::contain(|| (table::find(&FUNCTIONS, name)?.run)(arguments))
}
