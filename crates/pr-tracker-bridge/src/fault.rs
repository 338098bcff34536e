//! Errors as they cross into another language.

use std::panic::{self, AssertUnwindSafe};
use std::time::UNIX_EPOCH;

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
    /// When a rate limit ends, in Unix seconds, rounded up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_at: Option<u64>,
}

impl Fault {
    /// An argument has the wrong type, or is unknown.
    pub(crate) fn invalid_type(message: impl Into<String>) -> Self {
        Self { code: "invalid_type", message: message.into(), retry_at: None }
    }

    /// An argument has the right type, and makes no sense.
    pub(crate) fn invalid_input(message: impl Into<String>) -> Self {
        Self { code: pr_tracker_sdk::ErrorKind::InvalidInput.name(), message: message.into(), retry_at: None }
    }

    pub(crate) fn internal(cause: impl std::fmt::Display) -> Self {
        Self { code: "internal", message: format!("this is a bug in pr-tracker: {cause}"), retry_at: None }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        let until = error.retry_at().and_then(|at| at.duration_since(UNIX_EPOCH).ok());
        let retry_at = until.map(|until| until.as_secs() + u64::from(until.subsec_nanos() > 0));
        Self { code: error.kind().name(), message: error.to_string(), retry_at }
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
