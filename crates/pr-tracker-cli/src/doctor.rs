//! The checks behind `pr-tracker doctor`, in the order in which an event travels.

mod login;
pub(crate) mod notification;
mod state;
mod test_event;
mod wiring;

use pr_tracker_sdk::Tracker;

use crate::setup::finding::Finding;
use crate::setup::machine::{Machine, PROGRAM};
use crate::setup::python_tool;

type Check = fn(&Tracker, &Machine) -> Vec<Finding>;

/// Runs the checks lazily, so that each finding can be shown while a slow check is still to come.
pub(crate) fn examine(tracker: &Tracker, machine: &Machine) -> impl Iterator<Item = Finding> {
    let checks: [Check; 4] = [
        |tracker, _| login::check(tracker),
        state::check,
        |_, machine| wiring::check(machine),
        |_, machine| installation(machine),
    ];
    checks.into_iter().flat_map(|check| check(tracker, machine))
}

fn installation(machine: &Machine) -> Vec<Finding> {
    let mut findings = python_tool::find(machine);
    if machine.find_program(PROGRAM).is_none() {
        let detail = "`pr-tracker` is not on it, so an agent cannot run `adopt` or `list`";
        findings.push(Finding::warning("PATH", detail, python_tool::put_first_on_path(machine)));
    }
    if findings.is_empty() {
        findings.push(Finding::ok("Install", format!("{}, and nothing left of the Python tool", machine.executable)));
    }
    findings
}

/// Makes a finding of an SDK error, whose message is the cause, a semicolon, and what to do.
fn failure_from(subject: &str, message: &str, usual_fix: &str) -> Finding {
    let (detail, fix) = message.split_once("; ").unwrap_or((message, usual_fix));
    Finding::failure(subject, detail, fix)
}
