//! What `echo`, `cat` or a filter prints, as far as the script shows.

use std::collections::BTreeSet;
use std::ops::Range;

use super::links::without_escapes;
use crate::command::tools::pattern::Pattern;
use crate::shell::value::{UNKNOWN, is_hole, is_known, origins};

const MAX_EXACT_LINES: usize = 500;
const MAX_OPEN_LINES: usize = 40;
/// The most bytes of lines with holes in a script. Each such line is matched against every line of output.
const MAX_PATTERN_BYTES: usize = 32 << 10;

#[derive(Default)]
pub(crate) struct Template {
    exact: BTreeSet<String>,
    /// The lines with holes.
    open: Vec<String>,
    /// A last line with no newline, which the next command's output continues.
    unfinished: Option<String>,
    /// The calls whose output this one passes on.
    pub(crate) origins: Vec<usize>,
    /// Whether the template has a line that is unlikely to be another command's.
    pub(crate) is_distinctive: bool,
}

impl Template {
    /// `spent` counts the bytes of the patterns in all the templates of a script.
    pub(crate) fn new(text: &str, spent: &mut usize) -> Self {
        let mut this = Self { origins: origins(text), ..Self::default() };
        for raw in text.split_inclusive('\n').take(MAX_EXACT_LINES) {
            let line = without_escapes(raw).0.trim().to_owned();
            if line.is_empty() {
                continue;
            }
            let is_pattern = !raw.ends_with('\n') || !is_known(&line);
            let fits = *spent + line.len() <= MAX_PATTERN_BYTES;
            *spent += if is_pattern && fits { line.len() } else { 0 };
            if !raw.ends_with('\n') && fits {
                this.unfinished = Some(line.clone());
            }
            this.is_distinctive |=
                raw.ends_with('\n') && (is_known(&line) || Pattern::of_holes(&line).is_distinctive());
            if is_known(&line) {
                this.exact.insert(line);
            } else if this.open.len() < if fits { MAX_OPEN_LINES } else { 1 } {
                this.open.push(if fits { line } else { UNKNOWN.to_string() });
            }
        }
        this
    }

    /// How many searches it may take to match one line of output against the template.
    pub(crate) fn searches(&self) -> usize {
        self.open.len() + self.origins.len()
    }

    pub(crate) fn has_holes(&self) -> bool {
        !self.open.is_empty()
    }

    pub(crate) fn has_many_lines(&self) -> bool {
        self.exact.len() + self.open.len() > 1
    }

    /// Whether `line` is recognisably one that the template prints.
    pub(crate) fn echoes(&self, line: &str) -> bool {
        let matches = |pattern: Pattern<'_>| pattern.gaps_in(line).is_some() && pattern.is_distinctive();
        self.exact.contains(line) || self.open.iter().map(|open| Pattern::of_holes(open)).any(matches)
    }

    pub(crate) fn leaves_line_open_with(&self, lead: &str) -> bool {
        let ends_in_text = |line: &&String| line.ends_with(|c| !is_hole(c));
        self.unfinished
            .as_ref()
            .filter(ends_in_text)
            .is_some_and(|line| Pattern::of_holes(line).gaps_in(lead.trim_end()).is_some())
    }

    /// The parts of the line that other calls printed, each with the calls that it may come from.
    pub(crate) fn passed_on(&self, line: &str) -> Vec<(Vec<usize>, Range<usize>)> {
        if self.exact.contains(line) {
            return Vec::new();
        }
        let matches: Vec<_> = self.open.iter().filter_map(|open| Pattern::of_holes(open).gaps_in(line)).collect();
        // Prefer the match with the least text in its gaps. A line that is only a hole could be from any of the
        // origins.
        let tightest = matches.into_iter().min_by_key(|gaps| gaps.iter().map(|(_, span)| span.len()).sum::<usize>());
        match tightest {
            Some(gaps) if gaps.iter().all(|(_, span)| span.len() < line.len()) => {
                gaps.into_iter().map(|(holes, span)| (origins(holes), span)).collect()
            }
            _ => vec![(self.origins.clone(), 0..line.len())],
        }
    }
}
