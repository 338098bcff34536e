//! One thing that was looked at, and what to do about it.

use std::fmt;

use pr_tracker_sdk::internal::printable;

use crate::output::{BAD, GOOD, WARN, paint};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Ok,
    /// Worth knowing, but events still reach the agent.
    Warning,
    Failure,
}

#[derive(Debug)]
pub(crate) struct Finding {
    pub(crate) verdict: Verdict,
    subject: String,
    detail: String,
    fix: Option<String>,
}

impl Finding {
    pub(crate) fn ok(subject: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { verdict: Verdict::Ok, subject: subject.into(), detail: detail.into(), fix: None }
    }

    pub(crate) fn warning(subject: impl Into<String>, detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { verdict: Verdict::Warning, fix: Some(fix.into()), ..Self::ok(subject, detail) }
    }

    pub(crate) fn failure(subject: impl Into<String>, detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { verdict: Verdict::Failure, fix: Some(fix.into()), ..Self::ok(subject, detail) }
    }

    /// The same finding as a warning, for output that has no verdict, as after `setup`.
    pub(crate) fn into_warning(self) -> Self {
        Self { verdict: Verdict::Warning, ..self }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (label, style) = match self.verdict {
            Verdict::Ok => ("ok  ", GOOD),
            Verdict::Warning => ("warn", WARN),
            Verdict::Failure => ("FAIL", BAD),
        };
        write!(f, "{}  {}: {}", paint(style, label), self.subject, printable(&self.detail))?;
        match &self.fix {
            Some(fix) => write!(f, "\n      fix: {fix}"),
            None => Ok(()),
        }
    }
}
