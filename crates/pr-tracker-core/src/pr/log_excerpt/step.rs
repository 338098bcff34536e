//! Keeps a bounded number of one step's lines: those around its signals, and its last.

use std::collections::BTreeSet;

use super::line::{Body, body};
use super::reports::Reports;
use super::signal::Signal;
use super::window::WINDOW_LINES;
use super::{causes, gate};
use crate::base::text::Text;
use crate::pr::cause::Causes;

/// How far above the error that ends a step its cause is looked for, whatever the lines say.
pub(super) const TAIL_LINES: usize = 24;

/// How far a cause's details reach below and above it.
pub(super) const LINES_BELOW: usize = 30;
pub(super) const LINES_ABOVE: usize = 6;

#[derive(Debug, Default, Clone)]
pub(super) struct Line {
    /// Its place among the step's lines that are not blank, from 1.
    pub(super) number: u64,
    pub(super) signal: Signal,
    /// Whether it is part of a failed test's error.
    pub(super) explains_test: bool,
    pub(super) bytes: Vec<u8>,
}

/// Each strength of signal has its own store, so that a flood of one cannot push out another.
#[derive(Debug)]
pub(super) struct Step {
    script: Vec<String>,
    /// The latest line, kept for its allocation.
    line: Line,
    /// The output so far, while it is short and plain enough to be a gate's.
    short_output: Option<Vec<String>>,
    recent: Ring,
    hints: Store,
    warnings: Store,
    errors: Store,
    diagnostics: Store,
    tests: Store,
    /// The lines that the runner marked as errors.
    marked: Store,
    reports: Reports,
}

impl Default for Step {
    fn default() -> Self {
        Self::new(Vec::new())
    }
}

impl Step {
    pub(super) fn new(script: Vec<String>) -> Self {
        Self {
            script,
            line: Line::default(),
            short_output: Some(Vec::new()),
            recent: Ring::new(TAIL_LINES),
            hints: Store::new(2, 4, 150),
            warnings: Store::new(0, 3, 20),
            errors: Store::new(LINES_ABOVE, LINES_BELOW, 200),
            diagnostics: Store::new(LINES_ABOVE, LINES_BELOW, 150),
            tests: Store::new(LINES_ABOVE, LINES_BELOW, 200),
            marked: Store::new(TAIL_LINES, 8, 80),
            reports: Reports::default(),
        }
    }

    /// One that keeps enough to fill a window around any of its failures.
    pub(super) fn wide(script: Vec<String>) -> Self {
        let store = || Store::new(WINDOW_LINES / 2, WINDOW_LINES / 2, 2 * WINDOW_LINES);
        let (recent, marked) = (Ring::new(WINDOW_LINES), Store::new(WINDOW_LINES, WINDOW_LINES / 2, 2 * WINDOW_LINES));
        Self { recent, marked, errors: store(), diagnostics: store(), tests: store(), ..Self::new(script) }
    }

    /// Adds a line that the runner marked as an error.
    pub(super) fn add_error(&mut self, bytes: &[u8], body: Body<'_>, signal: Signal) {
        self.marked.open(self.line.number + 1, &self.recent);
        self.add(bytes, body, signal);
    }

    pub(super) fn add(&mut self, bytes: &[u8], body: Body<'_>, mut signal: Signal) {
        if signal == Signal::Detail && body.text.starts_with(b"--> ") && self.is_finding_above() {
            self.reports.locate(self.line.number, self::body(&self.line.bytes));
            signal = Signal::Finding;
        }
        let number = self.line.number + 1;
        let is_place = signal == Signal::Finding && body.text.starts_with(b"--> ");
        let explains_test = self.reports.add(number, if is_place { Signal::Detail } else { signal }, body);
        match signal {
            Signal::None | Signal::Passing if !explains_test => {}
            _ if signal.is_test() => self.tests.open(number, &self.recent),
            _ if explains_test => self.tests.extend(number, &self.recent),
            _ if signal.is_diagnostic() => self.diagnostics.open(number, &self.recent),
            _ if signal.is_error() => self.errors.open(number, &self.recent),
            Signal::LocatedWarning => self.warnings.open(number, &self.recent),
            Signal::Hint | Signal::Detail => self.hints.open(number, &self.recent),
            Signal::Summary => {
                self.errors.want(number, LINES_ABOVE as u64, 2, &self.recent);
                if number > 1 && self.line.signal == Signal::None {
                    self.reports.note_last_words(self.line.number, self::body(&self.line.bytes));
                }
            }
            _ => {}
        }
        self.line.fill(number, signal, explains_test, bytes);
        let Self { hints, warnings, errors, diagnostics, tests, marked, .. } = self;
        for store in [hints, warnings, errors, diagnostics, tests, marked] {
            store.offer(&self.line);
        }
        self.recent.push(&self.line);

        match &mut self.short_output {
            Some(lines) if lines.len() == gate::MAX_LINES => self.short_output = None,
            Some(_) if matches!(signal, Signal::Diagnostic | Signal::Finding) => self.short_output = None,
            Some(lines) if signal != Signal::Exit && !bytes.starts_with(b"##[warning]") => {
                lines.push(String::from_utf8_lossy(body.text).into_owned())
            }
            _ => {}
        }
    }

    /// Whether the latest line is an error, or starts with a rule's code as `F401 unused` does.
    fn is_finding_above(&self) -> bool {
        let first_word = body(&self.line.bytes).text.split(|&byte| byte == b' ').next();
        self.line.signal == Signal::Error || matches!(first_word, Some([b'A'..=b'Z', .., b'0'..=b'9']))
    }

    pub(super) fn has_failed(&self) -> bool {
        !self.marked.first.is_empty()
    }

    pub(super) fn gate_names(&self) -> Option<BTreeSet<String>> {
        let masked = |line: &String| Text::line(line, super::MAX_LINE_BYTES).to_string();
        gate::names(&self.script, &Vec::from_iter(self.short_output.as_ref()?.iter().map(masked)))
    }

    pub(super) fn add_causes(&mut self, causes: &mut Causes) {
        self.reports.close();
        let mut tail = Vec::from_iter(&self.recent.slots);
        tail.sort_by_key(|line| line.number);
        causes::gather(&self.reports, &tail, causes);
    }

    /// Every kept line, once, in order. The script stands in for the output of a step that printed nothing.
    pub(super) fn into_lines(self) -> Vec<Line> {
        let mut lines = self.recent.slots;
        if self.short_output.is_some_and(|output| output.is_empty()) {
            let mut script = self.script;
            // As the log heads it, which tells it from output.
            script.iter_mut().take(1).for_each(|first| first.insert_str(0, "##[group]Run "));
            let script = script.into_iter().map(|line| Line { bytes: line.into(), ..Line::default() });
            let lines = (1..).zip(script.chain(lines));
            return lines.map(|(number, line)| Line { number, ..line }).collect();
        }
        for store in [self.hints, self.warnings, self.errors, self.diagnostics, self.tests, self.marked] {
            lines.extend(store.first.into_iter().chain(store.latest.slots));
        }
        lines.sort_by_key(|line| line.number);
        lines.dedup_by_key(|line| line.number);
        lines
    }
}

impl Line {
    fn fill(&mut self, number: u64, signal: Signal, explains_test: bool, bytes: &[u8]) {
        (self.number, self.signal, self.explains_test) = (number, signal, explains_test);
        self.bytes.clear();
        self.bytes.extend_from_slice(bytes);
    }
}

/// The first and the latest lines near one strength of signal.
#[derive(Debug)]
struct Store {
    above: u64,
    below: u64,
    first: Vec<Line>,
    latest: Ring,
    last_kept: u64,
    last_wanted: u64,
}

impl Store {
    fn new(above: usize, below: usize, capacity: usize) -> Self {
        let (above, below) = (above as u64, below as u64);
        Self { above, below, first: Vec::new(), latest: Ring::new(capacity), last_kept: 0, last_wanted: 0 }
    }

    /// Takes the lines above the signal on line `number`, and asks for it and those below.
    fn open(&mut self, number: u64, recent: &Ring) {
        self.want(number, self.above, self.below, recent);
    }

    /// Asks for line `number` and its neighbours, which may lie far below their signal.
    fn extend(&mut self, number: u64, recent: &Ring) {
        self.want(number, 1, 3, recent);
    }

    fn want(&mut self, number: u64, above: u64, below: u64, recent: &Ring) {
        self.last_wanted = self.last_wanted.max(number + below);
        for earlier in number.saturating_sub(above).max(self.last_kept + 1)..number {
            self.offer(recent.back((number - earlier) as usize));
        }
    }

    fn offer(&mut self, line: &Line) {
        if line.number > self.last_wanted {
            return;
        }
        self.last_kept = line.number;
        if self.first.len() < self.latest.capacity {
            self.first.push(line.clone());
        } else {
            self.latest.push(line);
        }
    }
}

/// The latest lines, in slots whose allocations are reused.
#[derive(Debug)]
struct Ring {
    slots: Vec<Line>,
    capacity: usize,
    next: usize,
}

impl Ring {
    fn new(capacity: usize) -> Self {
        Self { slots: Vec::new(), capacity, next: 0 }
    }

    fn push(&mut self, line: &Line) {
        if self.next == self.slots.len() {
            self.slots.push(Line::default());
        }
        self.slots[self.next].fill(line.number, line.signal, line.explains_test, &line.bytes);
        self.next = if self.next + 1 == self.capacity { 0 } else { self.next + 1 };
    }

    /// The line pushed `distance` pushes ago, where 1 is the latest.
    fn back(&self, distance: usize) -> &Line {
        &self.slots[(self.next + self.capacity - distance) % self.capacity]
    }
}
