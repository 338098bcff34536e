//! What can go wrong.

use std::io;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use pr_tracker_core::base::limits::TooLarge;
use pr_tracker_core::base::text::printable;
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::reference::BadReference;
use rusqlite::ErrorCode;

/// The result of anything that the tracker does.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument makes no sense.
    InvalidInput,
    /// The call needs a session, and none was given or found.
    NoSession,
    /// The PR does not exist, is hidden from this login, or is not tracked; or the stream no longer reaches a cursor.
    NotFound,
    /// There is no token, or GitHub refused it.
    LoggedOut,
    /// GitHub said to wait.
    RateLimited,
    /// GitHub could not be reached, or failed.
    Network,
    /// A setting turns it off: `refresh.enabled`, or the lack of `panes.classifier`.
    Disabled,
    /// The state folder cannot be written to, as in a sandbox.
    ReadOnly,
    /// The ledger is locked, damaged, full or from a newer version.
    Ledger,
    /// Some other file or program failed.
    Io,
}

impl ErrorKind {
    /// Its name in snake case, which is an error's `code` in Python and Node.
    pub fn name(self) -> &'static str {
        match self {
            Self::InvalidInput => "invalid_input",
            Self::NoSession => "no_session",
            Self::NotFound => "not_found",
            Self::LoggedOut => "logged_out",
            Self::RateLimited => "rate_limited",
            Self::Network => "network",
            Self::Disabled => "disabled",
            Self::ReadOnly => "read_only",
            Self::Ledger => "ledger",
            Self::Io => "io",
        }
    }
}

/// An error with a kind to act on, and a message that says what to do next.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    may_pass: bool,
    is_lock: bool,
    is_only_delay: bool,
    retry_at: Option<Timestamp>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), may_pass: false, is_lock: false, is_only_delay: false, retry_at: None }
    }

    /// Another process holds the ledger. `problem` says how.
    pub(crate) fn locked(problem: &str) -> Self {
        let message = format!("the ledger prs.db {problem} by another process; try again");
        Self { may_pass: true, is_lock: true, ..Self::new(ErrorKind::Ledger, message) }
    }

    /// Says that the work which failed will be done later without anyone's asking.
    pub(crate) fn made_up_later(self) -> Self {
        Self { is_only_delay: self.is_lock, ..self }
    }

    /// Whether a lock has only put work off, so that there is nothing to report. A full disk is always reported.
    pub(crate) fn is_only_delay(&self) -> bool {
        self.is_only_delay
    }

    pub(crate) fn rate_limited(until: Timestamp) -> Self {
        let message = format!("GitHub's rate limit is reached; try again after {}", until.iso());
        Self { retry_at: Some(until), ..Self::new(ErrorKind::RateLimited, message) }
    }

    pub(crate) fn passing_if(self, may_pass: bool) -> Self {
        Self { may_pass, ..self }
    }

    /// Whether the cause is a lock or a full disk, so that the same call may work later.
    pub(crate) fn may_pass(&self) -> bool {
        self.may_pass
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// For [`ErrorKind::RateLimited`], when GitHub may be asked again.
    pub fn retry_at(&self) -> Option<SystemTime> {
        self.retry_at.map(|at| UNIX_EPOCH + at.since(Timestamp::default()))
    }

    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| {
            let is_refusal =
                matches!(error.kind(), io::ErrorKind::ReadOnlyFilesystem | io::ErrorKind::PermissionDenied);
            let kind = if is_refusal { ErrorKind::ReadOnly } else { ErrorKind::Io };
            Self::new(kind, format!("cannot use {}: {error}", printable(&path.to_string_lossy())))
                .passing_if(matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded))
        }
    }

    /// Names the ledger in full, where an error from SQLite could only give its file name.
    pub(crate) fn in_ledger(self, path: &Path) -> Self {
        Self { message: self.message.replacen("ledger prs.db", &format!("ledger {}", path.display()), 1), ..self }
    }
}

// Hidden, or rusqlite's version would be part of our API.
#[doc(hidden)]
impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        const SET_ASIDE: &str = "It was left as it is; restore a backup, or move it aside to start afresh";
        let (kind, problem) = match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => return Self::locked("is locked"),
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => (
                ErrorKind::ReadOnly,
                format!("cannot be written here ({error}); check its permissions, or leave the sandbox"),
            ),
            Some(ErrorCode::DiskFull) => {
                (ErrorKind::Ledger, "cannot grow because the disk is full; free some space".to_owned())
            }
            Some(ErrorCode::SystemIoFailure) => {
                (ErrorKind::Ledger, format!("failed ({error}); check the disk and its free space"))
            }
            _ if matches!(error, rusqlite::Error::FromSqlConversionFailure(..)) => {
                (ErrorKind::Ledger, format!("is damaged or from a newer version ({error}). Upgrade first. {SET_ASIDE}"))
            }
            _ => (ErrorKind::Ledger, format!("is damaged ({error}). {SET_ASIDE}")),
        };
        let passing = [ErrorCode::DiskFull, ErrorCode::SystemIoFailure];
        Self::new(kind, format!("the ledger prs.db {problem}"))
            .passing_if(error.sqlite_error_code().is_some_and(|code| passing.contains(&code)))
    }
}

impl From<TooLarge> for Error {
    fn from(error: TooLarge) -> Self {
        Self::new(ErrorKind::InvalidInput, error.to_string())
    }
}

impl From<BadReference> for Error {
    fn from(error: BadReference) -> Self {
        Self::new(ErrorKind::InvalidInput, error.to_string())
    }
}
