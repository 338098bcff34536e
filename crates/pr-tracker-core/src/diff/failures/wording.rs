//! What an event says of a failure beyond its name, and whether it wakes.

use crate::event::{Closing, Quiet};
use crate::pr::checks::{Check, Progress, Verdict};
use crate::pr::sharing::Role;
use crate::pr::snapshot::Snapshot;

/// Failures with the same framing go in one event.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Framing {
    pub(super) quiet: Option<Quiet>,
    pub(super) closing: Option<Closing>,
    note: Option<String>,
}

impl Framing {
    pub(super) fn of(run: &Check, verdict: Verdict, snapshot: &Snapshot) -> Self {
        let basis = verdict.basis(run);
        let quietly = |quiet, note| Self { quiet: Some(quiet), closing: Some(Closing::Nothing), note: Some(note) };
        let role = run.sharing.as_ref().map(|sharing| &sharing.role);
        match verdict {
            Verdict::Repeat if role == Some(&Role::Fixer) => quietly(Quiet::Repeat, Verdict::Shared.basis(run)),
            Verdict::Repeat | Verdict::Gate => quietly(Quiet::Repeat, basis),
            Verdict::Advisory => quietly(Quiet::Advisory, basis),
            Verdict::Shared if matches!(role, Some(Role::Held(_))) => quietly(Quiet::HeldForFixer, basis),
            Verdict::Shared => Self { quiet: None, closing: None, note: Some(basis) },
            Verdict::CiFault | Verdict::Flaky => {
                let basis = if verdict == Verdict::Flaky { format!("probably flaky, as {basis}") } else { basis };
                if run.progress == Progress::Running {
                    return quietly(Quiet::AwaitsRunEnd, format!("{basis}; you will be told when it can be run again"));
                }
                let note = Some(format!("{basis}; {}", snapshot.how_to_rerun(run)));
                Self { quiet: None, closing: Some(Closing::EndTurn), note }
            }
            _ => Self { quiet: None, closing: None, note: run.doubt() },
        }
    }

    /// What follows the checks' names in the event's line.
    pub(super) fn note(&self) -> String {
        self.note.as_ref().map(|note| format!("; {note}")).unwrap_or_default()
    }

    /// A cause is quoted once, so what the session has been shown is not quoted again.
    pub(super) fn quotes_logs(&self) -> bool {
        !matches!(self.quiet, Some(Quiet::Repeat | Quiet::Advisory))
    }
}

impl Snapshot {
    /// How to have a failed check run again, as a clause.
    pub(in crate::diff) fn how_to_rerun(&self, run: &Check) -> String {
        let Some(id) = run.workflow_run else { return "have it run again from its page".to_owned() };
        let repo = self.pr.repo();
        let rerun = format!("`gh run rerun {id} --failed -R {repo}`");
        match run.progress {
            Progress::Overdue => format!("its run has not ended in three hours, so cancel it and then run {rerun}"),
            Progress::Ended | Progress::Running => format!("run it again with {rerun}"),
        }
    }
}
