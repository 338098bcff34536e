//! A longer view of a log than its excerpt: each failure, and as much around them as fits.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::select::{Candidate, LONE_HINT, cut, without_padding, without_workspace};
use super::step::{Line, Step};
use super::{Excerpt, MAX_LINE_BYTES};
use crate::base::text::Text;

pub(super) const WINDOW_LINES: usize = 200;
/// As JSON, so that a window fits in one tool result.
const WINDOW_BYTES: usize = 13_000;
const LINE_CHARS: usize = 500;
/// Room for the line that marks a gap.
const GAP_BYTES: usize = 32;

/// Reads a log of any size in bounded memory, and gives up to 200 masked lines around its failures.
#[derive(Debug)]
pub struct Window(Excerpt);

impl Default for Window {
    fn default() -> Self {
        Self(Excerpt { step: Step::wide(Vec::new()), wide_steps: Some(Vec::new()), ..Excerpt::default() })
    }
}

impl Window {
    /// Reads the next bytes of the log.
    pub fn push(&mut self, chunk: &[u8]) {
        self.0.push(chunk);
    }

    /// The lines in order, with a `…` line for each gap.
    pub fn finish(mut self) -> Vec<String> {
        self.0.end();
        let steps = self.0.wide_steps.unwrap_or_default();
        let mut ranked = Vec::new();
        for (step, (lines, weighed)) in steps.iter().zip(&self.0.failed_steps).enumerate() {
            ranked.extend(ranks(lines, weighed).zip(lines).map(|(rank, line)| (rank, step, line)));
        }
        ranked.sort_by_key(|&(rank, ..)| rank);

        let (mut chosen, mut room) = (BTreeMap::new(), WINDOW_BYTES);
        for (_, step, line) in ranked.into_iter().take(WINDOW_LINES) {
            let masked = Text::line(&String::from_utf8_lossy(&line.bytes), MAX_LINE_BYTES);
            let text = cut(&without_padding(&without_workspace(&masked)), LINE_CHARS).to_string();
            let neighbours = [line.number - 1, line.number + 1].map(|number| chosen.contains_key(&(step, number)));
            let gap = if neighbours.contains(&true) { 0 } else { GAP_BYTES };
            let Some(left) = room.checked_sub(serde_json::json!(text).to_string().len() + 1 + gap) else { break };
            room = left;
            chosen.insert((step, line.number), text);
        }

        let (mut window, mut previous) = (Vec::new(), (0, 0));
        for ((step, number), text) in chosen {
            window.extend((step != previous.0 && !window.is_empty()).then(|| "… another step".to_owned()));
            let skipped = number - 1 - if step == previous.0 { previous.1 } else { 0 };
            window.extend((skipped > 0).then(|| format!("… {skipped} line{}", if skipped == 1 { "" } else { "s" })));
            window.push(text);
            previous = (step, number);
        }
        window
    }
}

/// Lowest first: what an excerpt would lead with, then every other failure, then the lines nearest to those.
fn ranks<'a>(lines: &'a [Line], weighed: &[Candidate]) -> impl Iterator<Item = (u64, Reverse<i32>)> + use<'a> {
    let relevance: BTreeMap<u64, i32> = weighed.iter().map(|line| (line.number, line.relevance)).collect();
    let is_anchor = |line: &&Candidate| line.relevance >= LONE_HINT || line.is_failure();
    let anchors: BTreeSet<u64> = weighed.iter().filter(is_anchor).map(|line| line.number).collect();
    lines.iter().map(move |&Line { number, .. }| {
        let nearest = anchors.range(..number).next_back().into_iter().chain(anchors.range(number..).next());
        let distance = nearest.map(|anchor| anchor.abs_diff(number)).min().unwrap_or(u64::MAX - number);
        let relevance = relevance.get(&number).copied().unwrap_or_default();
        (if relevance > 0 { distance.min(1) } else { distance }, Reverse(relevance))
    })
}
