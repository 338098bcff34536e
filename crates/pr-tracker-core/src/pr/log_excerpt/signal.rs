//! Says what one line is, by the table of forms.
//!
//! Patterns are slow, so a single pass over the line first finds the rows whose cues it holds. Most lines hold none.

use std::sync::OnceLock;

use regex_lite::Regex;

use super::forms::{FORMS, PASSING_ENDS, PASSING_STARTS};

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub(super) enum Signal {
    #[default]
    None,
    /// A test passed, or only began.
    Passing,
    Warning,
    /// A compiler's or linter's warning, which fails a strict build.
    LocatedWarning,
    /// Advice that is the same whatever failed.
    Stock,
    /// A count of failures, or a wrapper's word that something inside it failed.
    Summary,
    /// A word of failure, which a healthy program may log too.
    Hint,
    /// Part of the report that another line began.
    Detail,
    /// An exception, which may have been caught and logged.
    Exception,
    /// A tool's own error.
    Error,
    /// A compiler's or linter's finding, or a crash.
    Diagnostic,
    /// A diagnostic whose file is named on an earlier line.
    Finding,
    /// A failed test's name, without its error. The first group of the row's pattern is the name.
    Listed,
    /// A failed test with its error.
    Test,
    /// A failed test, with its error on other lines.
    Report(Layout),
    /// An `##[error]` whose message is no test, diagnostic or summary.
    Reported,
    /// The `##[error]` that only gives the exit code.
    Exit,
}

/// Where a test runner puts a failed test's error.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    /// Below the name, and indented further.
    Indented,
    /// Below the name, at any indent.
    Flat,
    /// On lines that start with `E`, among the test's source.
    Marked,
    /// Indented below the name, or else printed while the test ran.
    Above,
}

impl Signal {
    pub(super) fn is_test(self) -> bool {
        matches!(self, Self::Listed | Self::Test | Self::Report(_))
    }

    pub(super) fn is_diagnostic(self) -> bool {
        matches!(self, Self::Diagnostic | Self::Finding | Self::Reported)
    }

    pub(super) fn is_error(self) -> bool {
        matches!(self, Self::Error | Self::Exception)
    }
}

/// Remembers recent answers, since a long log repeats a few lines with other numbers.
#[derive(Debug, Default)]
pub(super) struct Classifier {
    answers: Vec<(u64, Signal)>,
}

const ANSWERS: usize = 1 << 12;

impl Classifier {
    /// `body` is a line less its prefixes and indent.
    pub(super) fn classify(&mut self, body: &[u8]) -> Signal {
        if is_passing(body) {
            return Signal::Passing;
        }
        let rows = cued_rows(body);
        if rows == 0 {
            return Signal::None;
        }
        self.answers.resize(ANSWERS, (0, Signal::None));
        let shape = shape(body);
        let answer = &mut self.answers[(shape >> 40) as usize % ANSWERS];
        if answer.0 != shape {
            *answer = (shape, first_fit(body, rows).map_or(Signal::None, |row| FORMS[row].signal));
        }
        answer.1
    }
}

/// The test's name on a line that is `Listed`.
pub(super) fn listed_name(body: &str) -> Option<&str> {
    let row = first_fit(body.as_bytes(), cued_rows(body.as_bytes()))?;
    Some(pattern(row).captures(body)?.get(1)?.as_str())
}

fn is_passing(body: &[u8]) -> bool {
    let (Some(first), Some(last)) = (body.first(), body.last()) else { return false };
    PASSING_ENDS.iter().any(|end| end.as_bytes().last() == Some(last) && body.ends_with(end.as_bytes()))
        || PASSING_STARTS.iter().any(|start| start.as_bytes()[0] == *first && body.starts_with(start.as_bytes()))
}

fn first_fit(body: &[u8], rows: Rows) -> Option<usize> {
    // The forms are told by a line's ends, and a pattern's cost grows with the line.
    const HEAD: usize = 300;
    const TAIL: usize = 60;
    let ends;
    let text = String::from_utf8_lossy(if body.len() > HEAD + TAIL {
        ends = [&body[..HEAD], b" > ", &body[body.len() - TAIL..]].concat();
        &ends
    } else {
        body
    });
    (0..FORMS.len())
        .find(|&row| rows >> row & 1 == 1 && (FORMS[row].pattern.is_empty() || pattern(row).is_match(&text)))
}

fn pattern(row: usize) -> &'static Regex {
    static COMPILED: [OnceLock<Regex>; FORMS.len()] = [const { OnceLock::new() }; FORMS.len()];
    COMPILED[row].get_or_init(|| Regex::new(FORMS[row].pattern).expect("a test compiles every pattern"))
}

/// A hash that is the same for lines that differ only in their numbers.
fn shape(body: &[u8]) -> u64 {
    let (mut hash, mut previous, mut at) = (1u64, 0, 0);
    while at < body.len() {
        let byte = if body[at].is_ascii_digit() { b'0' } else { body[at] };
        if byte != b'0' || previous != b'0' {
            hash = (hash ^ u64::from(byte)).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(23);
        }
        previous = byte;
        at += 1;
    }
    hash
}

/// One bit for each row of the table.
type Rows = u128;
const _: () = assert!(FORMS.len() <= Rows::BITS as usize);

/// A cue's place in its row's `cues`, and the next cue whose first three bytes hash alike.
#[derive(Clone, Copy)]
struct Cue {
    row: u8,
    start: u8,
    end: u8,
    next: u16,
}

const SLOTS: usize = 1 << 13;
const MAX_CUES: usize = 400;

/// Built by the compiler, so that it costs nothing at start-up. Cue 0 ends a chain.
static INDEX: ([u16; SLOTS], [Cue; MAX_CUES]) = {
    let (mut slots, mut cues) = ([0; SLOTS], [Cue { row: 0, start: 0, end: 0, next: 0 }; MAX_CUES]);
    let (mut row, mut count) = (0, 1);
    while row < FORMS.len() {
        let text = FORMS[row].cues.as_bytes();
        assert!(text.len() < 256);
        let (mut start, mut end) = (0, 0);
        while end <= text.len() {
            if end == text.len() || text[end] == b'|' {
                assert!(end - start >= 3);
                let slot = slot(slide(slide(slide(0, text[start]), text[start + 1]), text[start + 2]));
                cues[count] = Cue { row: row as u8, start: start as u8, end: end as u8, next: slots[slot] };
                slots[slot] = count as u16;
                count += 1;
                start = end + 1;
            }
            end += 1;
        }
        row += 1;
    }
    (slots, cues)
};

/// Each byte in lower case, with `0` for every digit.
static FOLDED: [u8; 256] = {
    let (mut folded, mut byte) = ([b'0'; 256], 0);
    while byte < 256 {
        if !(byte as u8).is_ascii_digit() {
            folded[byte] = (byte as u8).to_ascii_lowercase();
        }
        byte += 1;
    }
    folded
};

#[inline(always)]
const fn slide(window: u32, byte: u8) -> u32 {
    window << 8 | FOLDED[byte as usize] as u32
}

/// Hashes the last three bytes of the window.
#[inline(always)]
const fn slot(window: u32) -> usize {
    ((window << 8).wrapping_mul(0x9E37_79B1) >> (32 - SLOTS.ilog2())) as usize
}

fn cued_rows(body: &[u8]) -> Rows {
    // An iterator would make this loop several times slower in a debug build.
    let (mut rows, mut window, mut end) = (0, 0, 0);
    while end < body.len() {
        window = slide(window, body[end]);
        end += 1;
        let mut next = INDEX.0[slot(window)];
        while next != 0 && end >= 3 {
            let cue = INDEX.1[next as usize];
            next = cue.next;
            if cue.stands_at(body, end - 3) {
                rows |= 1 << cue.row;
            }
        }
    }
    rows
}

impl Cue {
    fn stands_at(self, body: &[u8], start: usize) -> bool {
        let form = &FORMS[self.row as usize];
        let (text, mut at, mut end) = (form.cues.as_bytes(), self.start as usize, start);
        while at < self.end as usize {
            if end == body.len() || FOLDED[body[end] as usize] != FOLDED[text[at] as usize] {
                return false;
            }
            (at, end) = (at + 1, end + 1);
        }
        !form.pattern.is_empty() || is_own_word(&body[..start], &body[end..])
    }
}

/// Whether what lies between `before` and `after` is no part of a name or a path.
fn is_own_word(before: &[u8], after: &[u8]) -> bool {
    let is_joined = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'/');
    let runs_on = match after {
        [b'.', next, ..] | [b':', b':', next, ..] => next.is_ascii_alphabetic(),
        _ => after.first().is_some_and(is_joined),
    };
    !runs_on && !before.last().is_some_and(is_joined)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_example_is_decided_by_its_own_row_whatever_its_numbers() {
        for (row, form) in FORMS.iter().enumerate() {
            for example in [form.example.to_owned(), form.example.replace(|c: char| c.is_ascii_digit(), "907")] {
                let body = example.as_bytes();
                assert_eq!(first_fit(body, cued_rows(body)), Some(row), "{example}");
                assert_eq!(Classifier::default().classify(body), form.signal, "{example}");
                assert!(form.signal != Signal::Listed || listed_name(&example).is_some(), "{example}");
            }
        }
    }
}
