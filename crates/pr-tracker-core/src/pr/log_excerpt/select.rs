//! Weighs the kept lines, and fills the budget with the heaviest.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::signal::{Signal, is_passing, is_warning};
use super::step::{LINES_ABOVE, LINES_BELOW, Line, TAIL_LINES};
use crate::base::text::Text;

const GAP: &str = "…";
const MAX_LINE_CHARS: usize = 240;

/// Weights. A cause's details are weighed down from its own, and a line at or below zero is never shown.
const LAST_LINES: i32 = 98;
const CAUSE: i32 = 100;
const LONE_HINT: i32 = 80;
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
    "/src/runtime/",
    "/src/testing/",
];

/// Words of the lines that say how a value differed.
const COMPARISONS: &[&str] = &["expected", "actual", "received", "left:", "right:", "want", "got", "!=", "assert"];

struct Candidate {
    text: Text,
    signal: Signal,
    /// Whether lines were lost between the previous candidate and this one.
    follows_gap: bool,
    /// A passing test or part of a warning, which has nothing to do with a failure next to it.
    is_unrelated: bool,
    relevance: i32,
}

impl Candidate {
    fn raise(&mut self, relevance: i32) {
        self.relevance = self.relevance.max(relevance);
    }

    fn is_library_frame(&self) -> bool {
        LIBRARIES.iter().any(|part| self.text.contains(part))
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
        self.signal == Signal::Hint
            || ["- ", "+ ", "> "].iter().any(|start| lower.starts_with(start))
            || COMPARISONS.iter().any(|word| lower.contains(word))
    }
}

pub(super) fn choose(steps: &[Vec<Line>], max_bytes: usize) -> Vec<Text> {
    let max_chars = MAX_LINE_CHARS.min(max_bytes / 2);
    let lines: Vec<Candidate> = steps.iter().flat_map(|step| relevance(step, max_chars)).collect();
    let mut by_weight: Vec<usize> = (0..lines.len()).filter(|&index| lines[index].relevance > 0).collect();
    by_weight.sort_by_key(|&index| Reverse(lines[index].relevance));

    let mut chosen = BTreeSet::new();
    let joins_previous =
        |chosen: &BTreeSet<usize>, index: usize| !lines[index].follows_gap && chosen.contains(&(index - 1));
    let mut room = max_bytes;
    for index in by_weight {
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

fn relevance(step: &[Line], max_chars: usize) -> Vec<Candidate> {
    let mut lines = candidates(step, max_chars);
    let causes = distinct(
        &lines,
        |signal| matches!(signal, Signal::FailureCause | Signal::Reported),
        |text| text.trim_start_matches("##[error]").trim().to_owned(),
    );
    // The first cause often explains the others. The last may be the only true one, after tests that log errors.
    for (order, &(index, _)) in causes.iter().enumerate() {
        let rank = order.min(2 * (causes.len() - order)).min(12) as i32;
        weigh_around(&mut lines, index, CAUSE - 3 * rank);
    }

    let hints =
        distinct(&lines, |signal| signal == Signal::Hint, |text| text.replace(|c: char| c.is_ascii_digit(), ""));
    // A hint that comes again and again is a program's chatter.
    let (rare, chatter): (Vec<_>, Vec<_>) = hints.into_iter().rev().partition(|&(_, count)| count < 4);
    if causes.is_empty() {
        for (rank, &(index, _)) in (0..8).zip(rare.iter().chain(&chatter)) {
            weigh_around(&mut lines, index, LONE_HINT - 3 * rank);
        }
    } else {
        (0..4).zip(rare).for_each(|(rank, (index, _))| lines[index].raise(HINT - rank));
    }
    weigh_tail(&mut lines, if causes.is_empty() { TAIL_LINES } else { TAIL_LINES / 4 });
    lines
}

/// The lines cleaned, less those that are only rules and carets.
fn candidates(step: &[Line], max_chars: usize) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    let (mut previous, mut follows_gap, mut is_in_warning) = (0, true, false);
    for line in step {
        follows_gap |= line.number != previous + 1;
        previous = line.number;
        let masked = Text::line(&String::from_utf8_lossy(&line.bytes), 4 * MAX_LINE_CHARS);
        let text = Text::line(&without_padding(&without_workspace(&masked)), max_chars);
        if text.contains(char::is_alphanumeric) {
            let quotes_source = ["-->", "|", "= "]
                .iter()
                .any(|start| text.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit()).starts_with(start));
            is_in_warning = is_warning(text.as_bytes()) || (is_in_warning && quotes_source && !follows_gap);
            let is_unrelated = is_in_warning || is_passing(text.as_bytes());
            candidates.push(Candidate { text, signal: line.signal, follows_gap, is_unrelated, relevance: 0 });
            follows_gap = false;
        }
    }
    candidates
}

/// For each `key` among the lines with a `wanted` signal, where it first comes and how often.
fn distinct(lines: &[Candidate], wanted: fn(Signal) -> bool, key: fn(&str) -> String) -> Vec<(usize, usize)> {
    let mut seen = BTreeMap::new();
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| wanted(line.signal)) {
        seen.entry(key(&line.text)).or_insert((index, 0)).1 += 1;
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
    for (distance, line) in (1..).zip(below.iter_mut().take(LINES_BELOW)) {
        if line.follows_gap || line.signal > Signal::Hint || line.is_unrelated {
            break;
        }
        if line.is_library_frame() {
            continue;
        }
        let is_position = line.has_position() && std::mem::take(&mut needs_position);
        line.raise(match distance {
            _ if is_position => relevance - 2,
            1 => relevance - 6,
            _ if line.explains() => relevance - 8 - distance,
            _ => relevance - 20 - 6 * distance,
        });
    }

    let mut is_joined = !signal.follows_gap;
    for (distance, line) in (1..).zip(above.iter_mut().rev().take(LINES_ABOVE)) {
        let ends_another_message = line.text.trim_start().starts_with("= ");
        if !is_joined || line.signal > Signal::Hint || line.is_unrelated || ends_another_message {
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

/// What a step said last is kept even if it looks innocent.
fn weigh_tail(lines: &mut [Candidate], length: usize) {
    let last_error = lines.iter().rposition(|line| line.signal >= Signal::Reported);
    let end = last_error.map_or(lines.len(), |index| index + 1);
    for (distance, line) in (0..).zip(lines[..end].iter_mut().rev().take(length + 1)) {
        if distance < 3 {
            line.raise(LAST_LINES - distance);
        } else if is_passing(line.text.as_bytes()) {
            break;
        } else if !line.is_library_frame() {
            line.raise(TAIL - distance);
        }
        if line.follows_gap {
            break;
        }
    }
}

/// Makes paths on a hosted runner relative to the checkout, so that an agent can open them.
fn without_workspace(text: &str) -> String {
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
fn without_padding(text: &str) -> String {
    const LONGEST_RUN: usize = 8;
    let (mut previous, mut run) = ('\n', 0);
    let is_kept = |&c: &char| {
        run = if c == previous { run + 1 } else { 1 };
        previous = c;
        run <= LONGEST_RUN || !" =-_*.~^─━⎯".contains(c)
    };
    text.chars().filter(is_kept).collect()
}
