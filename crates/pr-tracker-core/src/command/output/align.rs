//! Finds the path through a script that explains its output best, and so which calls ran and which printed each line.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Output;
use super::cost::{CONTRADICTION, Cost, LIKELY, UNLIKELY, stray_cost};
use super::line::Shape;
use super::model::{OutputModel, Phase, PrintedSpan};
use crate::shell::Next;

const PHASES: [Phase; 3] = [Phase::Silent, Phase::Reported, Phase::Complained];
/// The cost of a path that stops inside the script, because it was killed or never ends.
const STOPPED_MIDWAY: Cost = 200;

/// One execution of a call.
pub(crate) struct Run<'a> {
    pub(crate) call: usize,
    pub(crate) succeeded: bool,
    /// What the call printed, including text that reached the output through a pipe, a variable or a file.
    pub(crate) printed: Vec<PrintedSpan<'a>>,
}

/// A node of the search: a position inside one call, with some number of output lines explained.
#[derive(Clone, Copy)]
struct State {
    call: usize,
    phase: Phase,
    line: usize,
}

#[derive(Clone, Copy)]
enum Move {
    Print,
    Skip,
    End { succeeded: bool },
}

/// The calls that ran, in order.
pub(crate) fn runs<'a>(models: &[OutputModel<'_>], output: &'a Output, failed: bool) -> Vec<Run<'a>> {
    let mut runs: Vec<Run<'a>> = Vec::new();
    let mut printed = Vec::new();
    for (state, step) in cheapest_path(models, output, failed) {
        match step {
            Move::Skip => {}
            Move::Print => {
                let line = &output.lines[state.line];
                let model = &models[state.call];
                if let Some(template) = model.template() {
                    for (origins, span) in template.passed_on(&line.text) {
                        pass_back(&mut runs, models, &origins, PrintedSpan { line, span, is_relayed: true });
                    }
                } else {
                    let own = PrintedSpan { line, span: line.whole(), is_relayed: false };
                    if printed.is_empty() {
                        pass_back(
                            &mut runs,
                            models,
                            &model.subject_origins(),
                            PrintedSpan { is_relayed: true, ..own.clone() },
                        );
                    }
                    printed.push(own);
                }
            }
            Move::End { succeeded } => {
                runs.push(Run { call: state.call, succeeded, printed: std::mem::take(&mut printed) })
            }
        }
    }
    runs
}

/// Credits text that one call passed on, as `echo "$url"` does, to the latest run of the likeliest call in `origins`.
fn pass_back<'a>(runs: &mut [Run<'a>], models: &[OutputModel<'_>], origins: &[usize], printed: PrintedSpan<'a>) {
    let is_error = matches!(printed.line.shape, Shape::ErrorLine(_) | Shape::Existing);
    let latest = origins.iter().filter_map(|&origin| runs.iter().rposition(|run| run.call == origin));
    let candidates = latest.filter_map(|at| {
        let run = &runs[at];
        let cost = if printed.line.shape == Shape::Row { 0 } else { models[run.call].says(Phase::Silent, &printed)?.0 };
        let has_reported = run.printed.iter().any(|earlier| earlier.line.mentions_in(&earlier.span).next().is_some());
        Some((run.succeeded == is_error, cost > UNLIKELY, has_reported, cost, at))
    });
    if let Some((.., at)) = candidates.min() {
        let earlier_origins =
            if runs[at].printed.is_empty() { models[runs[at].call].subject_origins() } else { Vec::new() };
        runs[at].printed.push(printed.clone());
        // The recursion ends, since each step has fewer runs, and a run that already has output credits no earlier one.
        if !earlier_origins.is_empty() {
            pass_back(&mut runs[..at], models, &earlier_origins, printed);
        }
    }
}

/// Dijkstra's search over calls, phases and lines.
fn cheapest_path(models: &[OutputModel<'_>], output: &Output, failed: bool) -> Vec<(State, Move)> {
    let width = output.lines.len() + 1;
    let index = |state: State| (state.call * PHASES.len() + state.phase as usize) * width + state.line;
    let state_at = |at: usize| State {
        call: at / width / PHASES.len(),
        phase: PHASES[at / width % PHASES.len()],
        line: at % width,
    };
    let goal = models.len() * PHASES.len() * width;
    let status_cost = |succeeded: bool| match (output.exit_code, succeeded) {
        (Some(code), _) if (code == 0 && !failed) == succeeded => 0,
        (None, _) if failed != succeeded => 0,
        (None, false) => UNLIKELY,
        _ => CONTRADICTION + LIKELY,
    };

    let mut best: Vec<Option<(Cost, usize, Move)>> = vec![None; goal + 1];
    let mut queue = BinaryHeap::from([Reverse((0, 0))]);
    while let Some(Reverse((cost, at))) = queue.pop().filter(|Reverse((_, at))| *at != goal) {
        if best[at].is_some_and(|(known, ..)| known < cost) {
            continue;
        }
        let mut reach = |to: usize, extra: Cost, step: Move| {
            if to != 0 && best[to].is_none_or(|(known, ..)| cost + extra < known) {
                best[to] = Some((cost + extra, at, step));
                queue.push(Reverse((cost + extra, to)));
            }
        };
        let state = state_at(at);
        let model = &models[state.call];
        if let Some(line) = output.lines.get(state.line) {
            if let Some((extra, phase)) = model.prints(state.phase, line, models) {
                reach(index(State { phase, line: state.line + 1, ..state }), extra, Move::Print);
            }
            reach(at + 1, stray_cost(line), Move::Skip);
        } else {
            reach(goal, STOPPED_MIDWAY, Move::End { succeeded: true });
        }
        for (succeeded, next) in [(true, model.call.on_success), (false, model.call.on_failure)] {
            let (extra, step) =
                (model.ends(state.phase, succeeded, output.is_partial, models), Move::End { succeeded });
            match next {
                Next::Call(call) if call < models.len() => {
                    reach(index(State { call, phase: Phase::Silent, ..state }), extra, step)
                }
                Next::End { succeeded } if state.line + 1 == width => reach(goal, extra + status_cost(succeeded), step),
                _ => {}
            }
        }
    }

    let steps = std::iter::successors(best[goal], |&(_, from, _)| best[from]);
    let mut path: Vec<_> = steps.map(|(_, from, step)| (state_at(from), step)).collect();
    path.reverse();
    path
}
