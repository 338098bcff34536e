//! Finds the way through a script that explains its output best, and so which calls ran and who printed what.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Output;
use super::cost::{CONTRADICTION, Cost, LIKELY, UNLIKELY, stray_cost};
use super::line::Shape;
use super::model::{Heard, Phase, Voice};
use crate::shell::Next;

const PHASES: [Phase; 3] = [Phase::Silent, Phase::Reported, Phase::Complained];
/// The script was killed, or never ends.
const STOPPED_MIDWAY: Cost = 200;

/// One execution of a call.
pub(crate) struct Run<'a> {
    pub(crate) call: usize,
    pub(crate) succeeded: bool,
    /// What it printed, also where that came out through a pipe, a variable or a file.
    pub(crate) heard: Vec<Heard<'a>>,
}

/// Inside a call, with this many lines explained.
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
pub(crate) fn runs<'a>(voices: &[Voice<'_>], output: &'a Output, failed: bool) -> Vec<Run<'a>> {
    let mut runs: Vec<Run<'a>> = Vec::new();
    let mut heard = Vec::new();
    for (state, step) in cheapest_path(voices, output, failed) {
        match step {
            Move::Skip => {}
            Move::Print => {
                let line = &output.lines[state.line];
                let voice = &voices[state.call];
                if let Some(template) = voice.template() {
                    for (origins, span) in template.passed_on(&line.text) {
                        pass_back(&mut runs, voices, &origins, Heard { line, span, is_relayed: true });
                    }
                } else {
                    let own = Heard { line, span: line.whole(), is_relayed: false };
                    if heard.is_empty() {
                        pass_back(
                            &mut runs,
                            voices,
                            &voice.subject_origins(),
                            Heard { is_relayed: true, ..own.clone() },
                        );
                    }
                    heard.push(own);
                }
            }
            Move::End { succeeded } => {
                runs.push(Run { call: state.call, succeeded, heard: std::mem::take(&mut heard) })
            }
        }
    }
    runs
}

/// Gives relayed words to the latest run of whichever origin most likely said them.
fn pass_back<'a>(runs: &mut [Run<'a>], voices: &[Voice<'_>], origins: &[usize], heard: Heard<'a>) {
    let is_error = matches!(heard.line.shape, Shape::Complaint(_) | Shape::Existing);
    let latest = origins.iter().filter_map(|&origin| runs.iter().rposition(|run| run.call == origin));
    let candidates = latest.filter_map(|at| {
        let run = &runs[at];
        let cost = if heard.line.shape == Shape::Row { 0 } else { voices[run.call].says(Phase::Silent, &heard)?.0 };
        let has_reported = run.heard.iter().any(|earlier| earlier.line.mentions_in(&earlier.span).next().is_some());
        Some((run.succeeded == is_error, cost > UNLIKELY, has_reported, cost, at))
    });
    if let Some((.., at)) = candidates.min() {
        let earlier_origins =
            if runs[at].heard.is_empty() { voices[runs[at].call].subject_origins() } else { Vec::new() };
        runs[at].heard.push(heard.clone());
        // Each step back leaves fewer runs, and a run that has heard something passes nothing on.
        if !earlier_origins.is_empty() {
            pass_back(&mut runs[..at], voices, &earlier_origins, heard);
        }
    }
}

/// Dijkstra's search over calls, phases and lines.
fn cheapest_path(voices: &[Voice<'_>], output: &Output, failed: bool) -> Vec<(State, Move)> {
    let width = output.lines.len() + 1;
    let index = |state: State| (state.call * PHASES.len() + state.phase as usize) * width + state.line;
    let state_at = |at: usize| State {
        call: at / width / PHASES.len(),
        phase: PHASES[at / width % PHASES.len()],
        line: at % width,
    };
    let goal = voices.len() * PHASES.len() * width;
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
        let voice = &voices[state.call];
        if let Some(line) = output.lines.get(state.line) {
            if let Some((extra, phase)) = voice.prints(state.phase, line, voices) {
                reach(index(State { phase, line: state.line + 1, ..state }), extra, Move::Print);
            }
            reach(at + 1, stray_cost(line), Move::Skip);
        } else {
            reach(goal, STOPPED_MIDWAY, Move::End { succeeded: true });
        }
        for (succeeded, next) in [(true, voice.call.on_success), (false, voice.call.on_failure)] {
            let (extra, step) =
                (voice.ends(state.phase, succeeded, output.is_partial, voices), Move::End { succeeded });
            match next {
                Next::Call(call) if call < voices.len() => {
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
