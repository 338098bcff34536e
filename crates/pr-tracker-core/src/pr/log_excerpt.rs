//! Picks the lines of a GitHub Actions job log that show why it failed.
//!
//! While the log streams, each line gets a cheap `signal`, and a `step` keeps a bounded number of lines around
//! the signals. Only those are cleaned and weighed, by `select`.

mod select;
mod signal;
mod step;

use memchr::{memchr, memchr_iter};

use self::signal::{Signal, contains};
use self::step::{Line, Step};
use crate::base::text::Text;
use crate::base::text::secrets::{MASK, has_base64_run};

const MAX_LINE_BYTES: usize = 4096;

/// Steps that `continue-on-error` or run `always()` can fail too. The first ones and the last are kept.
const MAX_FAILED_STEPS: usize = 3;

/// How many other lines may come within a private key: its headers, or another process's output.
const KEY_PATIENCE: u8 = 8;

const CLEAN_UP: [&[u8]; 4] = [
    b"Post job cleanup.",
    b"Cleaning up orphan processes",
    b"Print service container logs:",
    b"Stop and remove container:",
];

/// Reads a log of any size, in chunks of any size, in a few megabytes at most.
///
/// ```
/// use pr_tracker_core::pr::log_excerpt::Excerpt;
///
/// let mut excerpt = Excerpt::default();
/// excerpt.push(b"2026-07-08T08:48:20.9216603Z cart.c:5:20: error: 'totl' undec");
/// excerpt.push(b"lared\n2026-07-08T08:48:21.0000000Z Post job cleanup.\n");
/// let lines = excerpt.finish(1600);
/// assert_eq!(lines.len(), 1);
/// assert_eq!(lines[0].as_str(), "cart.c:5:20: error: 'totl' undeclared");
/// ```
#[derive(Debug, Default)]
pub struct Excerpt {
    /// The start of a line whose end is in a later chunk.
    partial: Vec<u8>,
    /// The current line without colours, kept for its allocation.
    plain: Vec<u8>,
    place: Place,
    key: KeyBlock,
    step: Step,
    failed_steps: Vec<Vec<Line>>,
}

/// Which part of the log the next line belongs to.
#[derive(Debug, Default)]
enum Place {
    #[default]
    Output,
    /// Just after `##[group]Run COMMAND`, which a script can print too.
    Heading(Vec<u8>),
    /// The runner's echo of a step's script, inputs and environment.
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

    /// The lines that best show the cause, in order, with a `…` line for each gap between them.
    ///
    /// They take at most `max_bytes`, counting a line break after each.
    pub fn finish(mut self, max_bytes: usize) -> Vec<Text> {
        let last = std::mem::take(&mut self.partial);
        self.read_line(&last, true);
        if self.failed_steps.is_empty() && !self.step.has_failed() {
            return select::choose(&[self.step.into_lines()], max_bytes);
        }
        self.end_step();
        select::choose(&self.failed_steps, max_bytes)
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
            (_, Some(command)) => self.place = Place::Heading(command.to_vec()),
            (Place::Heading(_) | Place::Preamble, _) if marker == b"endgroup]" => self.place = Place::Starting,
            _ if marker.starts_with(b"warning]") => self.output(line),
            _ => {}
        }
    }

    fn output(&mut self, line: &[u8]) {
        match &self.place {
            Place::Output => {}
            Place::Preamble | Place::Exited | Place::CleanUp => return,
            Place::Heading(command) => {
                let is_echo = line.trim_ascii_start().starts_with(command.trim_ascii())
                    || matches!(line, b"with:" | b"env:")
                    || line.starts_with(b"shell: ");
                self.place = if is_echo { Place::Preamble } else { Place::Output };
                return self.output(line);
            }
            Place::Starting => {
                self.end_step();
                self.place = Place::Output;
            }
        }
        if self.key.hides(line) {
            return self.key.leave_mark(&mut self.step);
        }
        let scan = signal::scan(line);
        if scan.names_private_key {
            self.key.open(line);
        }
        self.step.add(line, scan.signal);
    }

    fn error(&mut self, message: &[u8], line: &[u8]) {
        match self.place {
            Place::CleanUp if self.step.has_failed() || !self.failed_steps.is_empty() => return,
            Place::Output => {}
            _ => self.end_step(),
        }
        let is_exit = message.starts_with(b"Process completed with exit code");
        if !matches!(self.place, Place::CleanUp) {
            self.place = if is_exit { Place::Exited } else { Place::Output };
        }
        self.key.open(line);
        self.step.add(line, if is_exit { Signal::Exit } else { Signal::Reported });
    }

    /// Forgets a step that passed, whatever it printed.
    fn end_step(&mut self) {
        let step = std::mem::take(&mut self.step);
        if step.has_failed() {
            self.failed_steps.truncate(MAX_FAILED_STEPS - 1);
            self.failed_steps.push(step.into_lines());
        }
    }
}

/// Follows a private key across lines, since an excerpt could show its body without the header that gives it away.
#[derive(Debug, Default)]
struct KeyBlock {
    patience: u8,
    is_in_body: bool,
    is_marked: bool,
}

impl KeyBlock {
    fn open(&mut self, line: &[u8]) {
        let header = memchr::memmem::rfind(line, b"-----BEGIN ").map_or(&[][..], |start| &line[start..]);
        if contains(header, b"PRIVATE KEY") && !contains(header, b"-----END ") {
            *self = Self { patience: KEY_PATIENCE, ..Self::default() };
        }
    }

    fn hides(&mut self, line: &[u8]) -> bool {
        if self.patience == 0 {
            return false;
        }
        if contains(line, b"-----END ") {
            self.patience = 0;
            self.open(line);
            return true;
        }
        // The body's last line can be too short to recognise.
        let follows_body = std::mem::replace(&mut self.is_in_body, has_base64_run(line));
        self.patience = if self.is_in_body { KEY_PATIENCE } else { self.patience - 1 };
        self.is_in_body || follows_body
    }

    fn leave_mark(&mut self, step: &mut Step) {
        if !std::mem::replace(&mut self.is_marked, true) {
            step.add(MASK.as_bytes(), Signal::None);
        }
    }
}

/// A byte-order mark can start any line, because a long log is several files joined.
fn without_timestamp(line: &[u8]) -> &[u8] {
    let line = if let [0xEF, 0xBB, 0xBF, rest @ ..] = line { rest } else { line };
    let [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _, b'T', _, _, b':', _, _, b':', _, _, fraction @ ..] = line else {
        return line;
    };
    let mut rest = fraction;
    while let [b'.' | b'0'..=b'9', tail @ ..] = rest {
        rest = tail;
    }
    match rest {
        [b'Z', b' ', text @ ..] => text,
        [b'Z'] | [b'Z', b'\r'] => &[],
        _ => line,
    }
}

/// Removes the escapes that split words. `Text` removes the rarer kinds from the lines that are shown.
fn remove_colours(mut line: &[u8], plain: &mut Vec<u8>) {
    plain.clear();
    while let Some(escape) = memchr(0x1b, line) {
        let is_colour = line.get(escape + 1) == Some(&b'[');
        plain.extend_from_slice(&line[..escape + usize::from(!is_colour)]);
        line = &line[escape + 1..];
        if is_colour {
            let last = line.iter().skip(1).position(|b| !matches!(b, b' '..=b'?'));
            line = last.map_or(&[], |last| &line[last + 2..]);
        }
    }
    plain.extend_from_slice(line);
}

/// Half a secret no longer has a secret's shape. A log that merely lacks its last line break keeps a plain word.
fn drop_partial_word(line: &mut Vec<u8>, is_cut: bool) {
    let length = line.iter().rev().take(MAX_LINE_BYTES / 4).take_while(|b| b.is_ascii_graphic()).count();
    let word = &line[line.len() - length..];
    let may_hold_password = word.split(|&b| b == b'/').nth(2).is_some_and(|authority| {
        contains(word, b"://") && authority.contains(&b':') && word.ends_with(authority) && !authority.contains(&b'@')
    });
    if is_cut || may_hold_password {
        line.truncate(line.len() - length);
        line.extend_from_slice("…".as_bytes());
    }
}
