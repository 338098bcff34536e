//! One line of a call's output, and the PRs that it names.

use std::ops::Range;

use crate::command::tools::errors::ErrorLine;
use crate::reference::PrRef;

pub(crate) struct Line {
    /// The line without colour codes or surrounding space.
    pub(crate) text: String,
    pub(crate) shape: Shape,
    pub(crate) mentions: Vec<Mention>,
    /// The PRs behind its terminal hyperlinks.
    pub(crate) hyperlinks: Vec<PrRef>,
    /// The script has a command, such as `echo`, that prints exactly this line.
    pub(crate) is_echoed: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    /// A PR's URL alone.
    Bare,
    /// A PR's URL as the value of a JSON member.
    Json,
    /// The `url:` row of `gh pr view`.
    Row,
    /// The PR that gh says already exists.
    Existing,
    ErrorLine(ErrorLine),
    /// Part of the report of a push.
    Push,
    CommentLink,
    /// Digits alone.
    Number,
    Other,
}

pub(crate) struct Mention {
    pub(crate) pr: PrRef,
    pub(crate) span: Range<usize>,
    /// The command holds this URL too.
    pub(crate) is_cited: bool,
    /// An earlier line lists this PR or a higher number. Numbers only grow, so this PR is probably not new.
    pub(crate) is_old: bool,
    /// A later line lists a higher number.
    pub(crate) is_outranked: bool,
}

impl Line {
    pub(crate) fn whole(&self) -> Range<usize> {
        0..self.text.len()
    }

    pub(crate) fn mentions_in(&self, span: &Range<usize>) -> impl Iterator<Item = &Mention> {
        self.mentions.iter().filter(|mention| span.start <= mention.span.start && mention.span.end <= span.end)
    }
}
