//! Weighs the kept lines, and fills the budget with the heaviest.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::line::{body, is_false_alarm, is_frame, quotes_source};
use super::signal::Signal;
use super::step::{LINES_ABOVE, LINES_BELOW, Line, TAIL_LINES};
use crate::base::text::Text;
use crate::pr::cause::MAX_LINE_CHARS;

const GAP: &str = "…";

/// Weights. A line's details are weighed down from its own, and a line at or below zero is never shown.
const TEST: i32 = 110;
const DIAGNOSTIC: i32 = 104;
const ERROR: i32 = 100;
const LAST_LINES: i32 = 98;
const LONE_TAIL: i32 = 90;
pub(super) const LONE_HINT: i32 = 80;
const SUMMARY: i32 = 70;
/// Beside failed tests, an error is more often something that a passing test logged.
const ERROR_BESIDE_TESTS: i32 = 58;
const HINT: i32 = 55;
const TAIL: i32 = 50;

/// Parts of stack frames that are not in the project's own code.
const LIBRARIES: &[&str] = &[
    "node:",
    "node_modules/",
    "site-packages/",
    "/lib/python",
    "/rustc/",
    "/.cargo/registry/",
    "java.base/",
    "/usr/include/",
    "org.junit.",
    "at junit.",
    "at org.testng.",
    "at org.assertj.",
    "at org.hamcrest.",
    "at org.mockito.",
    "at org.scalatest.",
    "at org.gradle.",
    "at org.apache.maven.",
    "at org.springframework.",
    "at java.",
    "at jdk.",
    "at sun.",
    "at scala.",
    "at System.",
    "/gems/",
    "/src/runtime/",
    "/src/testing/",
];

/// Words of the lines that say how a value differed.
const COMPARISONS: &[&str] = &["expected", "actual", "received", "left:", "right:", "want", "got", "!=", "assert"];

#[derive(Debug)]
pub(super) struct Candidate {
    pub(super) number: u64,
    text: Text,
    signal: Signal,
    explains_test: bool,
    /// Whether lines were lost between the previous candidate and this one.
    follows_gap: bool,
    /// A passing test or part of a warning, which has nothing to do with a failure next to it.
    is_unrelated: bool,
    pub(super) relevance: i32,
}

impl Candidate {
    fn raise(&mut self, relevance: i32) {
        self.relevance = self.relevance.max(relevance);
    }

    fn is_library_frame(&self) -> bool {
        !self.is_failure() && LIBRARIES.iter().any(|part| self.text.contains(part))
    }

    pub(super) fn is_failure(&self) -> bool {
        self.signal.is_test() || self.signal.is_diagnostic() || self.signal.is_error()
    }

    /// Whether it begins something else than the report above it.
    fn begins_another(&self) -> bool {
        self.is_unrelated || (self.is_failure() && !self.explains_test) || self.signal == Signal::Exit
    }

    fn body(&self) -> &[u8] {
        body(self.text.as_bytes()).text
    }

    /// Whether it holds `name.ext:LINE`, or Python's form of that, for the project's own code.
    fn has_position(&self) -> bool {
        let text = self.text.as_str();
        let is_position = |(colon, _): (usize, &str)| {
            let stem = text[..colon].trim_end_matches(|c: char| c.is_ascii_alphabetic());
            stem.len() < colon && stem.ends_with('.') && text[colon + 1..].starts_with(|c: char| c.is_ascii_digit())
        };
        (text.match_indices(':').any(is_position) || text.contains("\", line ")) && !self.is_library_frame()
    }

    /// Whether it is a message, a side of a diff or a marked line of source.
    fn explains(&self) -> bool {
        let lower = self.text.trim_start().to_ascii_lowercase();
        self.explains_test
            || matches!(self.signal, Signal::Hint | Signal::Detail)
            || ["- ", "+ ", "> "].iter().any(|start| lower.starts_with(start))
            || COMPARISONS.iter().any(|word| lower.contains(word))
    }
}

pub(super) fn choose(steps: &[Vec<Candidate>]) -> Vec<Text> {
    let lines: Vec<&Candidate> = steps.iter().flatten().collect();
    let mut by_relevance: Vec<usize> = (0..lines.len()).filter(|&index| lines[index].relevance > 0).collect();
    by_relevance.sort_by_key(|&index| Reverse(lines[index].relevance));

    let mut chosen = BTreeSet::new();
    let joins_previous =
        |chosen: &BTreeSet<usize>, index: usize| !lines[index].follows_gap && chosen.contains(&(index - 1));
    let mut room = super::EXCERPT_BYTES;
    let mut shown = BTreeSet::new();
    for index in by_relevance {
        // Two tests can fail with one error, and each needs it. Any other line is worth showing once.
        let line = &lines[index];
        if !shown.insert(line.text.trim()) && !line.explains_test {
            continue;
        }
        let joins_next = chosen.contains(&(index + 1)) && !lines[index + 1].follows_gap;
        let adds_gap = !chosen.is_empty() && !joins_next && !joins_previous(&chosen, index);
        let cost = lines[index].text.len() + 1 + if adds_gap { GAP.len() + 1 } else { 0 };
        if let Some(left) = room.checked_sub(cost) {
            room = left;
            chosen.insert(index);
        }
    }

    let mut excerpt = Vec::new();
    for &index in &chosen {
        if !excerpt.is_empty() && !joins_previous(&chosen, index) {
            excerpt.push(Text::line(GAP, 1));
        }
        excerpt.push(lines[index].text.clone());
    }
    excerpt
}

/// The relevance of a step's most telling line.
pub(super) fn strength(step: &[Candidate]) -> i32 {
    step.iter().map(|line| line.relevance).max().unwrap_or_default()
}

/// The lines of one step, each with its relevance.
pub(super) fn weigh(step: &[Line]) -> Vec<Candidate> {
    let mut lines = candidates(step);
    let with_numbers = |line: &Candidate| line.body().to_vec();
    let without_numbers = |line: &Candidate| line.body().iter().copied().filter(|b| !b.is_ascii_digit()).collect();
    let reports = distinct(&lines, |line| line.signal.is_test() && line.signal != Signal::Listed, with_numbers);
    let listed = distinct(&lines, |line| line.signal == Signal::Listed, with_numbers);
    let diagnostics = distinct(&lines, |line| line.signal.is_diagnostic(), with_numbers);
    let errors = distinct(&lines, |line| line.signal.is_error() && !line.explains_test, without_numbers);
    let has_tests = !reports.is_empty() || !listed.is_empty();
    let has_cause = has_tests || !diagnostics.is_empty() || !errors.is_empty();

    for (found, relevance) in [
        (&reports, TEST),
        (&diagnostics, DIAGNOSTIC),
        (&errors, if reports.is_empty() { ERROR } else { ERROR_BESIDE_TESTS }),
    ] {
        // The first often explains the others. The last may be the only true one, after tests that log errors.
        for (order, &(index, _)) in found.iter().enumerate() {
            let rank = order.min(2 * (found.len() - order) - 1).min(12) as i32;
            weigh_around(&mut lines, index, relevance - 3 * rank);
        }
    }
    for (rank, (index, _)) in (0..12).zip(listed) {
        lines[index].raise(if reports.is_empty() { TEST } else { LONE_HINT } - 4 * rank);
    }
    let summaries = distinct(&lines, |line| line.signal == Signal::Summary, without_numbers);
    for (rank, &(index, _)) in (0..3).zip(summaries.iter().rev()) {
        lines[index].raise(SUMMARY - 8 * rank);
    }
    if !has_tests {
        // What a tool said last, before its wrapper said that it failed.
        for (rank, &(index, _)) in (0..3).zip(&summaries) {
            weigh_above(&mut lines[..=index], if has_cause { SUMMARY } else { LONE_TAIL } - 8 * rank);
        }
    }

    let is_hint = |line: &Candidate| {
        matches!(line.signal, Signal::Hint | Signal::Detail) && !line.explains_test && !line.is_unrelated
    };
    let mut hints = distinct(&lines, is_hint, without_numbers);
    hints.retain(|&(index, _)| !is_false_alarm(&lines[index].text));
    hints.sort_by_key(|&(index, _)| lines[index].text.contains("FAIL"));
    // A hint that comes again and again is a program's chatter.
    let (rare, chatter): (Vec<_>, Vec<_>) = hints.into_iter().rev().partition(|&(_, count)| count < 4);
    if has_cause {
        let (count, relevance) = if has_tests { (4, HINT) } else { (8, SUMMARY) };
        (0..count).zip(rare).for_each(|(rank, (index, _))| lines[index].raise(relevance - 2 * rank));
    } else {
        for (rank, &(index, _)) in (0..8).zip(rare.iter().chain(&chatter)) {
            weigh_around(&mut lines, index, LONE_HINT - 3 * rank);
        }
    }
    if !has_cause {
        let warnings = distinct(&lines, |line| line.signal == Signal::LocatedWarning, with_numbers);
        // A build that fails on warnings has few.
        let relevance = if warnings.len() <= 8 { LONE_HINT + 2 } else { HINT };
        for (rank, (index, _)) in (0..3).zip(warnings.into_iter().rev()) {
            weigh_around(&mut lines, index, relevance - 6 * rank);
        }
    }
    weigh_tail(
        &mut lines,
        if has_tests || !diagnostics.is_empty() { TAIL_LINES / 4 } else { TAIL_LINES },
        if has_cause { TAIL } else { LONE_TAIL },
    );
    lines
}

/// The lines cleaned, less stock advice and those that are only rules and carets.
fn candidates(step: &[Line]) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    let (mut previous, mut follows_gap, mut is_in_warning) = (0, true, false);
    for line in step {
        follows_gap |= line.number != previous + 1;
        previous = line.number;
        let masked = Text::line(&String::from_utf8_lossy(&line.bytes), super::MAX_LINE_BYTES);
        let text = cut(&without_padding(&without_workspace(&masked)), MAX_LINE_CHARS);
        if text.contains(char::is_alphanumeric) && line.signal != Signal::Stock {
            let body = body(text.as_bytes()).text;
            let continues = quotes_source(body) || body.starts_with(b"-->") || body.starts_with(b"= ");
            is_in_warning = matches!(line.signal, Signal::Warning | Signal::LocatedWarning)
                || (is_in_warning && continues && !follows_gap);
            let is_unrelated = is_in_warning || line.signal == Signal::Passing;
            let Line { number, signal, explains_test, .. } = *line;
            candidates.push(Candidate { number, text, signal, explains_test, follows_gap, is_unrelated, relevance: 0 });
            follows_gap = false;
        }
    }
    candidates
}

/// For each `key` among the `wanted` lines, where it first comes and how often.
fn distinct(
    lines: &[Candidate],
    wanted: fn(&Candidate) -> bool,
    key: fn(&Candidate) -> Vec<u8>,
) -> Vec<(usize, usize)> {
    let mut seen = BTreeMap::new();
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| wanted(line)) {
        seen.entry(key(line)).or_insert((index, 0)).1 += 1;
    }
    let mut firsts: Vec<_> = seen.into_values().collect();
    firsts.sort_unstable();
    firsts
}

/// Gives `relevance` to a signal, and less to the lines that belong with it: most to its position and its message.
fn weigh_around(lines: &mut [Candidate], index: usize, relevance: i32) {
    let (above, rest) = lines.split_at_mut(index);
    let Some((signal, below)) = rest.split_first_mut() else { return };
    signal.raise(relevance);

    let mut needs_position = !signal.has_position();
    let (mut is_joined, mut details) = (true, 0);
    for (distance, line) in (1..).zip(below.iter_mut().take(2 * LINES_BELOW)) {
        is_joined &= !line.follows_gap;
        if line.begins_another() && (line.signal.is_test() || !signal.signal.is_test()) {
            break;
        }
        if line.explains_test {
            line.raise(relevance - 1 - 4 * details);
            details += 1;
        }
        is_joined &= !line.begins_another();
        if !is_joined || line.is_library_frame() {
            continue;
        }
        needs_position |= line.body().starts_with(b"Caused by");
        let is_position = line.has_position() && std::mem::take(&mut needs_position);
        line.raise(match distance {
            _ if is_position => relevance - 2,
            _ if line.body().starts_with(b"Caused by") => relevance - 3,
            _ if is_frame(line.body()) => relevance - 30 - 6 * distance,
            1 => relevance - 6,
            _ if line.explains() => relevance - 8 - distance,
            _ => relevance - 20 - 6 * distance,
        });
    }

    let mut is_joined = !signal.follows_gap;
    for (distance, line) in (1..).zip(above.iter_mut().rev().take(LINES_ABOVE)) {
        // A linter's other findings lie between this one and the file's name.
        if signal.signal == Signal::Finding && matches!(line.signal, Signal::Warning | Signal::Finding) {
            continue;
        }
        let ends_another_message = line.text.trim_start().starts_with("= ");
        if !is_joined || line.begins_another() || line.explains_test || ends_another_message {
            break;
        }
        is_joined = !line.follows_gap;
        if line.is_library_frame() {
            continue;
        }
        // A linter names the file once, above its findings.
        let is_path = !line.text.contains(' ') && line.text.contains('.');
        let is_position = (line.has_position() || is_path) && !signal.has_position();
        line.raise(if is_position { relevance - 4 - 2 * distance } else { relevance - 10 - 25 * distance });
    }
}

/// Weighs the few lines above the last of `lines`.
fn weigh_above(lines: &mut [Candidate], relevance: i32) {
    let mut is_joined = true;
    for (distance, line) in (0..).zip(lines.iter_mut().rev().take(LINES_ABOVE)) {
        if !is_joined || line.signal == Signal::Passing {
            break;
        }
        is_joined = !line.follows_gap;
        if !line.is_library_frame() {
            line.raise(relevance - 4 * distance);
        }
    }
}

/// What a step said last is kept even if it looks innocent.
fn weigh_tail(lines: &mut [Candidate], length: usize, relevance: i32) {
    let last_error = lines.iter().rposition(|line| line.text.starts_with("##[error]"));
    let end = last_error.map_or(lines.len(), |index| index + 1);
    for (distance, line) in (0..).zip(lines[..end].iter_mut().rev().take(length + 1)) {
        if line.is_unrelated && distance >= 3 && length < TAIL_LINES {
            break;
        } else if distance < 3 {
            line.raise(LAST_LINES - distance);
        } else if line.signal == Signal::Passing {
            break;
        } else if !line.is_library_frame() {
            line.raise(relevance - 2 * distance);
        }
        if line.follows_gap {
            break;
        }
    }
}

/// Cuts a long line that is already masked in its middle, since the message often comes after a long path or name.
pub(super) fn cut(masked: &str, max_chars: usize) -> Text {
    let (length, tail) = (masked.chars().count(), max_chars * 3 / 8);
    if length <= max_chars {
        return Text::line(masked, max_chars);
    }
    let head = masked.chars().take(max_chars - tail - 1);
    Text::line(&head.chain(['…']).chain(masked.chars().skip(length - tail)).collect::<String>(), max_chars)
}

/// Makes paths on a hosted runner relative to the checkout, so that an agent can open them.
pub(super) fn without_workspace(text: &str) -> String {
    let mut relative = text.to_owned();
    for root in ["/home/runner/work/", "/Users/runner/work/", "/__w/"] {
        let name = text.split_once(root).and_then(|(_, path)| path.split('/').next());
        if let Some(workspace) = name.map(|name| format!("{root}{name}/{name}/")) {
            relative = relative.replace(&format!("file://{workspace}"), "").replace(&workspace, "");
        }
    }
    relative
}

/// Shortens the rules and alignment that would use up the budget.
pub(super) fn without_padding(text: &str) -> String {
    const LONGEST_RUN: usize = 8;
    let (mut previous, mut run) = ('\n', 0);
    let is_kept = |&c: &char| {
        run = if c == previous { run + 1 } else { 1 };
        previous = c;
        run <= LONGEST_RUN || !" =-_*.~^─━⎯".contains(c)
    };
    text.chars().filter(is_kept).collect()
}
