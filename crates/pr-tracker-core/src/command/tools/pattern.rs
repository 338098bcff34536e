//! Lines with gaps in them: the formats in the table of tools, and what `echo "PR: $url"` prints.

use std::ops::Range;

use crate::shell::value::is_hole;

pub(crate) struct Pattern<'a> {
    /// The fixed text around the gaps: one more than there are gaps.
    literals: Vec<&'a str>,
    /// Each gap as it was written.
    gaps: Vec<&'a str>,
}

impl<'a> Pattern<'a> {
    /// Gaps are `*`, `{url}` and `{number}`.
    pub(crate) fn of_table(text: &'a str) -> Self {
        Self::split(text, |rest| {
            let start = rest.find(['*', '{'])?;
            Some(start..start + if rest[start..].starts_with('*') { 1 } else { rest[start..].find('}')? + 1 })
        })
    }

    /// Gaps are runs of holes.
    pub(crate) fn of_holes(text: &'a str) -> Self {
        Self::split(text, |rest| {
            let start = rest.find(is_hole)?;
            Some(start..rest[start..].find(|c| !is_hole(c)).map_or(rest.len(), |length| start + length))
        })
    }

    fn split(mut text: &'a str, next_gap: impl Fn(&str) -> Option<Range<usize>>) -> Self {
        let (mut literals, mut gaps) = (Vec::new(), Vec::new());
        while let Some(gap) = next_gap(text) {
            literals.push(&text[..gap.start]);
            gaps.push(&text[gap.clone()]);
            text = &text[gap.end..];
        }
        literals.push(text);
        Self { literals, gaps }
    }

    /// Whether the pattern has enough fixed text that a matching line is unlikely to be another command's.
    pub(crate) fn is_distinctive(&self) -> bool {
        self.literals.iter().flat_map(|literal| literal.chars()).filter(|c| c.is_alphanumeric()).nth(1).is_some()
    }

    /// Each gap with the part of the line that fills it, if the whole line matches.
    pub(crate) fn gaps_in(&self, line: &str) -> Option<Vec<(&'a str, Range<usize>)>> {
        let (first, others) = self.literals.split_first()?;
        let Some((last, middle)) = others.split_last() else { return (line == *first).then(Vec::new) };
        if line == first.trim_end() && others == [""] {
            return Some(Vec::new());
        }
        let end = first.len() + line.strip_prefix(first)?.strip_suffix(last)?.len();
        let mut at = first.len();
        let mut spans = Vec::new();
        for literal in middle {
            // In `*{url}` nothing separates the gaps, so the second starts where a URL does.
            let length = line[at..end].find(if literal.is_empty() { "http" } else { literal })?;
            spans.push(at..at + length);
            at += length + literal.len();
        }
        spans.push(at..end);
        Some(self.gaps.iter().copied().zip(spans).collect())
    }
}
