//! One line of a call's output, and the PRs that it names.

use std::ops::Range;

use super::complaint::Complaint;
use crate::reference::PrRef;

pub(super) struct Line {
    /// Without colour or surrounding space.
    pub(super) text: String,
    pub(super) shape: Shape,
    pub(super) mentions: Vec<Mention>,
    /// The PRs behind its terminal hyperlinks.
    pub(super) hyperlinks: Vec<PrRef>,
    /// The script prints this very line somewhere.
    pub(super) is_echoed: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    /// A PR's URL alone.
    Bare,
    /// A PR's URL as the value of a JSON member.
    Json,
    /// The `url:` row of `gh pr view`.
    Row,
    /// The PR that gh says already exists.
    Existing,
    Complaint(Complaint),
    /// Part of the report of a push.
    Push,
    CommentLink,
    /// Digits alone.
    Number,
    Other,
}

pub(super) struct Mention {
    pub(super) pr: PrRef,
    pub(super) span: Range<usize>,
    /// The command holds this URL too.
    pub(super) is_cited: bool,
    /// Numbers only grow, so a PR is probably not new if an earlier line lists it or a later one.
    pub(super) is_old: bool,
    /// A later line lists a higher number.
    pub(super) is_outranked: bool,
}

impl Line {
    pub(super) fn whole(&self) -> Range<usize> {
        0..self.text.len()
    }

    pub(super) fn mentions_in(&self, span: &Range<usize>) -> impl Iterator<Item = &Mention> {
        self.mentions.iter().filter(|mention| span.start <= mention.span.start && mention.span.end <= span.end)
    }
}
