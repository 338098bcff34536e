//! Turns a failed check's output into an excerpt and its causes.
//!
//! While a log streams, each line gets a `signal`. A `step` keeps a bounded number of lines around the signals, and its
//! `reports` of failure. Only those are masked and read closely: by `select` for the excerpt, and by `causes`.

mod causes;
mod forms;
mod gate;
mod line;
mod private_key;
mod reports;
mod select;
mod signal;
mod step;
mod window;

use std::collections::BTreeSet;

use memchr::{memchr, memchr_iter};
use serde::{Deserialize, Serialize};

use self::line::{body, drop_partial_word, remove_colours, without_timestamp};
use self::private_key::PrivateKey;
use self::select::Candidate;
use self::signal::{Classifier, Signal};
use self::step::{Line, Step};
pub use self::window::Window;
use crate::base::text::Text;
use crate::base::text::secrets::MASK;
use crate::pr::cause::{Cause, Causes};

/// The most that an [`Output`]'s excerpt takes, counting a line break after each line.
pub const EXCERPT_BYTES: usize = 1600;

const MAX_LINE_BYTES: usize = 4096;
const MAX_SCRIPT_LINES: usize = 80;

/// Steps that `continue-on-error` or run `always()` can fail too. Past this many, the least telling is not quoted.
const MAX_FAILED_STEPS: usize = 8;

const EXIT: &[u8] = b"Process completed with exit code";

const CLEAN_UP: [&[u8]; 4] = [
    b"Post job cleanup.",
    b"Cleaning up orphan processes",
    b"Print service container logs:",
    b"Stop and remove container:",
];

/// What a failed check's output says.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Output {
    /// The lines that best show why it failed, in order, with a `…` line for each gap between them.
    pub excerpt: Vec<Text>,
    /// From the whole output. Tests come first.
    pub causes: Vec<Cause>,
    /// If the check may be a gate, the words of its output that would have to be other jobs' names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gate_names: Option<BTreeSet<String>>,
}

impl Output {
    /// Reads a check run's summary and text, less their markup, or a commit status's description.
    pub fn of_text(plain: &str) -> Self {
        let mut excerpt = Excerpt::default();
        excerpt.push(plain.as_bytes());
        excerpt.push(b"\n");
        excerpt.into_output()
    }

    /// Reads a check's error annotations, each `path:line: message` or a bare message.
    pub fn of_annotations(lines: &[Text]) -> Self {
        let mut excerpt = Excerpt::default();
        for annotation in lines {
            // GitHub gives this path to an error that names no file.
            let bare = annotation.strip_prefix(".github:").and_then(|rest| rest.split_once(": "));
            let mut lines = bare.map_or(annotation.as_str(), |(_, message)| message).lines();
            excerpt.report(lines.next().unwrap_or_default().as_bytes());
            lines.for_each(|line| excerpt.output(line.as_bytes()));
        }
        excerpt.into_output()
    }

    /// Whether the check is a gate: its output, or its script if it printed nothing, only names `jobs` or their results.
    pub fn only_names(&self, jobs: &[&str]) -> bool {
        let known: BTreeSet<String> = jobs.iter().flat_map(|job| gate::words(job)).collect();
        !jobs.is_empty() && self.gate_names.as_ref().is_some_and(|names| names.is_subset(&known))
    }
}

/// Reads a GitHub Actions log of any size, in chunks of any size, in bounded memory.
///
/// ```
/// use pr_tracker_core::pr::log_excerpt::Excerpt;
///
/// let mut excerpt = Excerpt::default();
/// excerpt.push(b"2026-07-08T08:48:20.9216603Z cart.c:5:20: error: 'totl' undec");
/// excerpt.push(b"lared\n2026-07-08T08:48:21.0000000Z Post job cleanup.\n");
/// let output = excerpt.into_output();
/// assert_eq!(output.excerpt.len(), 1);
/// assert_eq!(output.causes[0].line.as_str(), "cart.c:5:20: error: 'totl' undeclared");
/// ```
#[derive(Debug, Default)]
pub struct Excerpt {
    /// The start of a line whose end is in a later chunk.
    partial: Vec<u8>,
    /// The current line without colours, kept for its allocation.
    plain: Vec<u8>,
    place: Place,
    /// The script of the step that is about to start.
    script: Vec<String>,
    key: PrivateKey,
    classifier: Classifier,
    step: Step,
    failed_steps: Vec<Vec<Candidate>>,
    causes: Causes,
    gate_names: Option<BTreeSet<String>>,
    /// For a [`Window`], the kept lines of each of `failed_steps`.
    wide_steps: Option<Vec<Vec<Line>>>,
}

/// Which part of the log the next line belongs to.
#[derive(Debug, Default)]
enum Place {
    #[default]
    Output,
    /// Just after `##[group]Run COMMAND`, which a script can print too.
    Heading(Vec<u8>),
    /// The runner's echo of a step's script.
    Script,
    /// The runner's echo of a step's inputs and environment.
    Preamble,
    /// Between a preamble and the step's first output.
    Starting,
    /// After a step's exit code.
    Exited,
    CleanUp,
}

impl Excerpt {
    /// Reads the next bytes of the log.
    pub fn push(&mut self, chunk: &[u8]) {
        let mut start = 0;
        for end in memchr_iter(b'\n', chunk) {
            if self.partial.is_empty() {
                self.read_line(&chunk[start..end], false);
            } else {
                self.hold(&chunk[start..end]);
                let mut line = std::mem::take(&mut self.partial);
                self.read_line(&line, false);
                line.clear();
                self.partial = line;
            }
            start = end + 1;
        }
        self.hold(&chunk[start..]);
    }

    /// What the log says, now that it has ended.
    pub fn into_output(mut self) -> Output {
        self.end();
        let excerpt = select::choose(&self.failed_steps);
        Output { excerpt, causes: self.causes.into_list(), gate_names: self.gate_names }
    }

    fn end(&mut self) {
        let last = std::mem::take(&mut self.partial);
        self.read_line(&last, true);
        // With no error marked, the log was cut short or is not from Actions, and its last step is the one to read.
        if self.failed_steps.is_empty() || self.step.has_failed() {
            let step = std::mem::take(&mut self.step);
            self.keep(step);
        }
    }

    /// One byte over the limit is held, to show that the line was longer.
    fn hold(&mut self, bytes: &[u8]) {
        let room = MAX_LINE_BYTES + 1 - self.partial.len();
        self.partial.extend_from_slice(&bytes[..bytes.len().min(room)]);
    }

    fn read_line(&mut self, raw: &[u8], is_unfinished: bool) {
        let is_cut = raw.len() > MAX_LINE_BYTES;
        let line = without_timestamp(if is_cut { &raw[..MAX_LINE_BYTES] } else { raw }).trim_ascii_end();
        if !is_cut && !is_unfinished && memchr(0x1b, line).is_none() {
            return self.route(line);
        }
        let mut plain = std::mem::take(&mut self.plain);
        remove_colours(line, &mut plain);
        if is_cut || is_unfinished {
            drop_partial_word(&mut plain, is_cut);
        }
        self.route(plain.trim_ascii_end());
        self.plain = plain;
    }

    fn route(&mut self, line: &[u8]) {
        let marker = match line {
            [] => return,
            [b'#', b'#', b'[', marker @ ..] => marker,
            [b'P' | b'C' | b'S', ..] if CLEAN_UP.iter().any(|start| line.starts_with(start)) => {
                self.place = Place::CleanUp;
                return;
            }
            _ => return self.output(line),
        };
        if let Some(message) = marker.strip_prefix(b"error]") {
            return self.error(message, line);
        }
        match (&self.place, marker.strip_prefix(b"group]Run ")) {
            (Place::CleanUp, _) => {}
            (_, Some(command)) => {
                self.script.clear();
                self.place = Place::Heading(command.to_vec());
            }
            (Place::Heading(_) | Place::Script | Place::Preamble, _) if marker == b"endgroup]" => {
                self.place = Place::Starting
            }
            _ if marker.starts_with(b"warning]") => self.output(line),
            _ => {}
        }
    }

    fn output(&mut self, line: &[u8]) {
        match &self.place {
            Place::Output => {}
            Place::Preamble | Place::Exited | Place::CleanUp => return,
            Place::Script => return self.read_script(line),
            Place::Heading(command) => {
                let is_echo = line.trim_ascii_start().starts_with(command.trim_ascii()) || ends_script(line);
                self.place = if is_echo { Place::Script } else { Place::Output };
                return self.output(line);
            }
            Place::Starting => {
                self.start_step();
                self.place = Place::Output;
            }
        }
        if self.key.hides(line) {
            if self.key.needs_mark() {
                self.step.add(MASK.as_bytes(), body(MASK.as_bytes()), Signal::None);
            }
            return;
        }
        self.key.open(line);
        let body = body(line);
        if !body.text.is_empty() {
            self.step.add(line, body, self.classifier.classify(body.text));
        }
    }

    fn read_script(&mut self, line: &[u8]) {
        // A script that holds a key, or is too long to keep whole, is neither quoted nor judged.
        let is_unfit = self.script.len() == MAX_SCRIPT_LINES || line::contains(line, b"PRIVATE KEY");
        if is_unfit {
            self.script.clear();
        }
        if is_unfit || ends_script(line) {
            self.place = Place::Preamble;
        } else {
            self.script.push(String::from_utf8_lossy(line).into_owned());
        }
    }

    fn error(&mut self, message: &[u8], line: &[u8]) {
        match self.place {
            Place::CleanUp if self.step.has_failed() || !self.failed_steps.is_empty() => return,
            Place::Output => {}
            _ => self.start_step(),
        }
        if !matches!(self.place, Place::CleanUp) {
            self.place = if message.starts_with(EXIT) { Place::Exited } else { Place::Output };
        }
        self.report(line);
    }

    /// Adds a line that is known to be an error.
    fn report(&mut self, line: &[u8]) {
        self.key.open(line);
        let body = body(line);
        let signal = match self.classifier.classify(body.text) {
            _ if body.text.starts_with(EXIT) => Signal::Exit,
            signal if signal.is_test() || signal.is_diagnostic() || signal == Signal::Summary => signal,
            _ => Signal::Reported,
        };
        self.step.add_error(line, body, signal);
    }

    /// Forgets the step before if it passed, whatever it printed.
    fn start_step(&mut self) {
        let script = std::mem::take(&mut self.script);
        let next = if self.wide_steps.is_some() { Step::wide(script) } else { Step::new(script) };
        let step = std::mem::replace(&mut self.step, next);
        if step.has_failed() {
            self.keep(step);
        }
    }

    fn keep(&mut self, mut step: Step) {
        // The check is a gate only if every step that failed is one.
        let may_be_gate = self.failed_steps.is_empty() || self.gate_names.is_some();
        let names = if may_be_gate { step.gate_names() } else { None };
        // "Some jobs failed" is the same whatever failed.
        if names.as_ref().is_none_or(|names| !names.is_empty()) {
            step.add_causes(&mut self.causes);
        }
        self.gate_names = names.map(|names| &names | &self.gate_names.take().unwrap_or_default());
        self.gate_names.take_if(|names| names.len() > gate::MAX_NAMES);
        if self.failed_steps.len() == MAX_FAILED_STEPS {
            let weakest = (1..MAX_FAILED_STEPS).rev().min_by_key(|&index| select::strength(&self.failed_steps[index]));
            self.failed_steps.remove(weakest.unwrap_or_default());
            self.wide_steps.iter_mut().for_each(|steps| drop(steps.remove(weakest.unwrap_or_default())));
        }
        let lines = step.into_lines();
        self.failed_steps.push(select::weigh(&lines));
        if let Some(steps) = &mut self.wide_steps {
            steps.push(lines);
        }
    }
}

fn ends_script(line: &[u8]) -> bool {
    matches!(line, b"with:" | b"env:") || line.starts_with(b"shell: ")
}
