//! Errors as they cross into another language.

use std::panic::{self, AssertUnwindSafe};

use pr_tracker_sdk::Error;
use serde::Serialize;
use serde_json::json;

/// An error with a code for the wrapper to pick an exception by.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Fault {
    /// The name of an [`ErrorKind`](pr_tracker_sdk::ErrorKind), `invalid_type` or `internal`.
    pub code: &'static str,
    /// The cause, and what to do.
    pub message: String,
}

impl Fault {
    /// An argument has the wrong type, or is unknown.
    pub(crate) fn invalid_type(message: impl Into<String>) -> Self {
        Self { code: "invalid_type", message: message.into() }
    }

    /// An argument has the right type, and makes no sense.
    pub(crate) fn invalid_input(message: impl Into<String>) -> Self {
        Self { code: pr_tracker_sdk::ErrorKind::InvalidInput.name(), message: message.into() }
    }

    pub(crate) fn internal(cause: impl std::fmt::Display) -> Self {
        Self { code: "internal", message: format!("this is a bug in pr-tracker: {cause}") }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self { code: error.kind().name(), message: error.to_string() }
    }
}

/// A result as `{"ok": ...}` or `{"error": {"code", "message"}}`. The wrapper raises the error, on its caller's stack.
pub fn envelope(result: Result<String, Fault>) -> String {
    match result {
        Ok(json) => format!(r#"{{"ok":{json}}}"#),
        Err(fault) => json!({"error": fault}).to_string(),
    }
}

/// A panic leaves nothing half done: unwinding rolls the ledger's transaction back.
pub(crate) fn contain<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Fault::internal(text.unwrap_or("a panic")))
    })
}
