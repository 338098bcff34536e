//! Gathers each failure that a step reports, with the lines that say what went wrong, as the step streams past.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::line::{Body, contains, has_words, is_frame, quotes_source};
use super::signal::{Layout, Signal};

/// How many distinct reports of one kind are kept as text.
const MAX_REPORTS: usize = 500;

/// How many lines below a test's name belong to its error even if they have no known form.
const PLAIN_DETAILS: usize = 5;

/// A report takes no more details once it is this long.
const MAX_BYTES: usize = 2048;

#[derive(Debug)]
pub(super) struct Report {
    pub(super) signal: Signal,
    /// The number of its first line in the step, the last time that it came.
    pub(super) number: u64,
    /// Its first line and then its details, each ended by a line break.
    pub(super) text: Vec<u8>,
}

/// The distinct reports of one kind.
#[derive(Debug, Default)]
pub(super) struct Pile {
    pub(super) kept: Vec<Report>,
    /// Each one's place in `kept`, by its hash.
    places: BTreeMap<u64, usize>,
    /// The sum of the hashes of those that did not fit, so that they still tell two logs apart.
    pub(super) overflow: u64,
    pub(super) last_number: u64,
}

impl Pile {
    fn add(&mut self, signal: Signal, number: u64, text: &[u8]) {
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        let hash = hasher.finish();
        self.last_number = number;
        if let Some(&place) = self.places.get(&hash) {
            self.kept[place].number = number;
        } else if self.kept.len() < MAX_REPORTS {
            self.places.insert(hash, self.kept.len());
            self.kept.push(Report { signal, number, text: text.to_vec() });
        } else {
            self.overflow = self.overflow.wrapping_add(hash);
        }
    }
}

/// Each kind has its own pile, so that a flood of logged errors cannot push out a failed test.
#[derive(Debug, Default)]
pub(super) struct Reports {
    pub(super) tests: Pile,
    pub(super) diagnostics: Pile,
    pub(super) errors: Pile,
    pub(super) hints: Pile,
    pub(super) warnings: Pile,
    /// Whether some test is more than a line that could be an item of any list, such as `1) text`.
    pub(super) has_sure_test: bool,
    pub(super) last_pass: u64,
    open: Option<Open>,
    /// The text of the open report.
    text: Vec<u8>,
    /// Details that belong to no report yet, printed since the running test began.
    loose: Vec<u8>,
    /// The number of the last line that may continue the latest of them.
    loose_until: u64,
    /// The latest line that was only a path, as a linter prints above its findings.
    path: Vec<u8>,
    path_number: u64,
}

/// The report whose details may still follow.
#[derive(Debug)]
struct Open {
    signal: Signal,
    number: u64,
    indent: usize,
    /// Whether its latest line leaves the message to the lines below.
    is_heading: bool,
    /// Whether its details are the rows of a table or a box, as PHPStan and Terraform draw them.
    is_table: bool,
    lines_below: usize,
    details: usize,
    has_frames: bool,
}

enum Fit {
    Detail,
    /// Within the report, and no part of its cause.
    Skipped,
    Outside,
}

impl Reports {
    /// Reads line `number` of the step. Returns whether it is a detail of a failed test.
    pub(super) fn add(&mut self, number: u64, signal: Signal, body: Body<'_>) -> bool {
        self.note_loose(number, signal, body);
        if let Some(open) = &mut self.open {
            let is_its_error = signal.is_error() && body.indent > open.indent;
            self.has_sure_test |=
                open.signal.is_test() && (is_frame(body.text) || signal == Signal::Detail || is_its_error);
            match open.fit(signal, body) {
                Fit::Detail if self.text.len() < MAX_BYTES => {
                    open.details += 1;
                    append(&mut self.text, body.text);
                    return open.signal.is_test();
                }
                Fit::Detail | Fit::Skipped => return false,
                // Gradle gives "There were failing tests" as what went wrong.
                Fit::Outside
                    if signal == Signal::Summary && open.signal.is_error() && body.text.starts_with(b"> Th") =>
                {
                    self.open = None;
                }
                Fit::Outside => self.close(),
            }
        }
        match signal {
            Signal::Passing => {
                self.loose.clear();
                self.last_pass = number;
            }
            Signal::LocatedWarning => self.warnings.add(signal, number, body.text),
            Signal::Hint => self.hints.add(signal, number, body.text),
            Signal::None if memchr::memchr(b' ', body.text).is_none() && body.text.contains(&b'.') => {
                body.text.clone_into(&mut self.path);
                self.path_number = number;
            }
            _ if signal.is_test() || signal.is_diagnostic() || signal.is_error() => self.begin(number, signal, body),
            _ => {}
        }
        false
    }

    fn note_loose(&mut self, number: u64, signal: Signal, body: Body<'_>) {
        const REACH: u64 = 10;
        if signal == Signal::Detail {
            self.loose_until = number + REACH;
        } else if self.loose.is_empty() || number > self.loose_until || signal.is_test() {
            self.loose_until = 0;
            return;
        }
        // A test's error is the last thing that it prints, so the oldest lines make room.
        while self.loose.len() > MAX_BYTES {
            self.loose.drain(..=memchr::memchr(b'\n', &self.loose).unwrap_or_default());
        }
        append(&mut self.loose, body.text);
    }

    fn begin(&mut self, number: u64, signal: Signal, body: Body<'_>) {
        let could_be_item =
            signal == Signal::Report(Layout::Indented) && !body.text.first().is_some_and(u8::is_ascii_alphabetic);
        self.has_sure_test |= signal.is_test() && (!could_be_item || contains(body.text, b"FAIL"));
        self.text.clear();
        let follows_place = self.path_number + 1 == number && ends_in_line_number(&self.path);
        if signal == Signal::Finding || (signal == Signal::Error && follows_place) {
            self.text.extend(self.path.iter().chain(b":"));
        }
        append(&mut self.text, body.text);
        let is_heading = body.text.ends_with(b":") || body.text.ends_with(b"!") || body.text.ends_with(b".Failed");
        let (indent, lines_below, details, has_frames) = (body.indent, 0, 0, false);
        let is_table = body.text.starts_with(b"Line ") || body.text.starts_with("│".as_bytes());
        self.open = Some(Open { signal, number, indent, is_heading, is_table, lines_below, details, has_frames });
    }

    /// Counts the line above a wrapper's "it failed" as a hint, since a tool's last words often say why.
    pub(super) fn note_last_words(&mut self, number: u64, body: Body<'_>) {
        self.hints.add(Signal::None, number, body.text);
    }

    /// Ends the open report.
    pub(super) fn close(&mut self) {
        let Some(Open { signal, number, details, .. }) = self.open.take() else { return };
        if signal == Signal::Report(Layout::Above) && details == 0 {
            self.text.extend_from_slice(&self.loose);
        }
        let pile = if signal.is_test() {
            self.loose.clear();
            &mut self.tests
        } else if signal.is_diagnostic() {
            &mut self.diagnostics
        } else {
            &mut self.errors
        };
        pile.add(signal, number, &self.text);
    }

    /// Makes the open error, or else the line `above`, a diagnostic: the next line gave its place in the source.
    pub(super) fn locate(&mut self, number: u64, above: Body<'_>) {
        match &mut self.open {
            Some(open) if open.number == number => open.signal = Signal::Diagnostic,
            _ => {
                self.close();
                self.begin(number, Signal::Diagnostic, above);
            }
        }
    }
}

impl Open {
    fn fit(&mut self, signal: Signal, body: Body<'_>) -> Fit {
        const LONGEST_REPORT: usize = 400;
        self.lines_below += 1;
        // Gradle's two streams interleave.
        if self.is_heading && self.details == 0 && body.text.starts_with(b"> Task ") {
            return Fit::Skipped;
        }
        let is_end = matches!(signal, Signal::Passing | Signal::Summary | Signal::Reported | Signal::Exit);
        if is_end || signal.is_test() || self.lines_below > LONGEST_REPORT {
            return Fit::Outside;
        }
        match self.signal {
            Signal::Report(Layout::Marked) => Self::fit_marked(body),
            Signal::Report(Layout::Flat) => self.fit_flat(signal, body),
            Signal::Report(_) => self.fit_indented(signal, body),
            Signal::Listed | Signal::Test | Signal::Finding => Fit::Outside,
            _ => self.fit_error(signal, body),
        }
    }

    fn fit_marked(body: Body<'_>) -> Fit {
        match body.text {
            [b'E', b' ', b' ', ..] => Fit::Detail,
            [b'=', b'=', b'=', ..] if body.indent == 0 => Fit::Outside,
            _ => Fit::Skipped,
        }
    }

    fn fit_indented(&mut self, signal: Signal, body: Body<'_>) -> Fit {
        // Mocha prints the error less indented than the test's name, and Karma indents with a tab.
        if body.indent <= self.indent && !(signal.is_error() && self.lines_below == 1 && body.indent > 0) {
            return Fit::Outside;
        }
        self.has_frames |= is_frame(body.text);
        let is_plain = self.details < PLAIN_DETAILS && !self.has_frames;
        if is_frame(body.text) || quotes_source(body.text) || !has_words(body.text) {
            Fit::Skipped
        } else if is_plain || explains(signal, body) {
            Fit::Detail
        } else {
            Fit::Skipped
        }
    }

    fn fit_flat(&mut self, signal: Signal, body: Body<'_>) -> Fit {
        const REACH: usize = 12;
        if is_frame(body.text) || (self.has_frames && body.indent > self.indent + 2 && !explains(signal, body)) {
            self.has_frames = true;
            self.lines_below = self.lines_below.min(1);
            return Fit::Skipped;
        }
        // What follows a stack trace is another's output, unless the error is still to come or has a cause.
        let is_over = self.has_frames && self.details > 0 && !body.text.starts_with(b"Caused by");
        let is_message = self.details == 0 || self.is_heading;
        if is_over || self.lines_below > REACH || matches!(signal, Signal::Stock | Signal::Diagnostic) {
            Fit::Outside
        } else if has_words(body.text) && !quotes_source(body.text) && (is_message || explains(signal, body)) {
            self.is_heading = body.text.ends_with(b":");
            self.lines_below = 1;
            Fit::Detail
        } else {
            Fit::Skipped
        }
    }

    fn fit_error(&mut self, signal: Signal, body: Body<'_>) -> Fit {
        const REACH: usize = 10;
        if body.text.starts_with(b"Traceback (") && !self.is_heading {
            return Fit::Outside;
        }
        if is_frame(body.text) {
            self.lines_below -= 1;
            return Fit::Skipped;
        }
        let is_new =
            signal.is_diagnostic() || matches!(signal, Signal::Warning | Signal::LocatedWarning | Signal::Stock);
        let is_message = self.is_heading && self.details == 0;
        let is_inside = body.indent > self.indent || quotes_source(body.text) || body.text.starts_with(b"> ");
        if is_new || self.lines_below > REACH || (signal.is_error() && (self.is_table || !is_inside)) {
            Fit::Outside
        } else if !has_words(body.text) {
            Fit::Skipped
        } else if self.is_table && (is_inside || body.text.first().is_some_and(u8::is_ascii_digit)) {
            self.lines_below = 1;
            Fit::Detail
        } else if is_message || signal == Signal::Detail || (self.is_heading && is_inside) {
            self.is_heading |= body.text.ends_with(b":");
            Fit::Detail
        } else if quotes_source(body.text) {
            // rustc says what it found beside the carets.
            if body.text.starts_with(b"|") && body.text.contains(&b'^') { Fit::Detail } else { Fit::Skipped }
        } else if is_inside {
            if self.details < PLAIN_DETAILS && !body.text.starts_with(b"= ") { Fit::Detail } else { Fit::Skipped }
        } else {
            Fit::Outside
        }
    }
}

/// Whether it is a message or a side of a diff.
fn explains(signal: Signal, body: Body<'_>) -> bool {
    signal == Signal::Detail || signal.is_error() || (matches!(body.text, [b'-' | b'+', ..]) && has_words(body.text))
}

fn ends_in_line_number(path: &[u8]) -> bool {
    path.contains(&b':') && path.last().is_some_and(u8::is_ascii_digit) && !contains(path, b"://")
}

fn append(text: &mut Vec<u8>, line: &[u8]) {
    text.extend_from_slice(line);
    text.push(b'\n');
}
