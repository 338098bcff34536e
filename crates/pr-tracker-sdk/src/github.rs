//! Reading from GitHub. Nothing here writes to it.

mod actions;
mod auth;
mod branches;
mod client;
mod detail;
mod explain;
mod feedback;
mod fingerprint;
mod logs;
mod meter;
mod mine;
mod pages;
mod protection;
mod query;
mod rest;
mod stand_in;
mod transport;

use pr_tracker_core::base::text::Text;
use pr_tracker_core::polling::budget::Denial;
use pr_tracker_core::polling::read_failure::FailureCause;

pub(crate) use self::client::{Client, Stopwatch};
pub(crate) use self::detail::{Ask, FetchedWithFingerprint};
pub(crate) use self::fingerprint::Probe;
pub(crate) use self::logs::{Downloads, Logs, WantedLogs};
pub(crate) use self::meter::Bill;
pub(crate) use self::mine::my_open_prs;
pub(crate) use crate::account::Account;
use crate::error::{Error, ErrorKind};

/// Which other requests a failed one rules out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FailureScope {
    /// This request, for all we know.
    Request,
    /// This request, which GitHub gave up on. A smaller one may succeed.
    TimedOut,
    /// This request, to which nothing came back.
    Hung,
    /// Everything about its repository.
    Repository,
    /// Everything with its account.
    Account,
}

/// Why a request gave nothing.
#[derive(Debug, Clone)]
pub(crate) enum Failure {
    /// The budget refused the request, or GitHub said to wait.
    Denied(Denial),
    /// The repository is visible and the PR is not in it.
    Missing,
    Failed {
        cause: FailureCause,
        scope: FailureScope,
        message: Text,
    },
    /// Something failed on this machine.
    Local(Error),
}

impl Failure {
    fn new(cause: FailureCause, scope: FailureScope, message: &str) -> Self {
        Self::Failed { cause, scope, message: Text::line(message, 400) }
    }

    pub(crate) fn outage(message: &str) -> Self {
        Self::new(FailureCause::Outage, FailureScope::Request, message)
    }

    fn has_timed_out(&self) -> bool {
        matches!(self, Self::Failed { scope: FailureScope::TimedOut | FailureScope::Hung, .. })
    }

    /// The error for someone who asked about `what` on `host`.
    pub(crate) fn into_error(self, what: &str, host: &str) -> Error {
        match self {
            Self::Denied(denial) => Error::rate_limited(denial.until()),
            Self::Missing => Error::new(ErrorKind::NotFound, format!("{what} does not exist; check the number")),
            Self::Failed { cause, message, .. } => {
                let kind = match cause {
                    FailureCause::Hidden => ErrorKind::NotFound,
                    _ if cause.is_about_login() => ErrorKind::LoggedOut,
                    _ => ErrorKind::Network,
                };
                Error::new(kind, format!("cannot read {what}: {message}; {}", cause.fix(host)))
            }
            Self::Local(error) => error,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Local(error)
    }
}
