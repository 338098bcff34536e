//! A bot's text as titles and what stands under them.

use std::rc::Rc;

use super::sign::{Sign, Words};
use crate::pr::markdown::{Block, Document, Kind, Piece, Style};

/// How many paragraphs count as the opening of a text.
const OPENING_LINES: usize = 3;

/// The rank of a paragraph that serves as a heading. It is below every real heading.
const LABEL_RANK: u8 = 7;

/// A block with its words.
#[derive(Debug, Clone)]
pub(super) struct Line<'a> {
    pub(super) block: &'a Block,
    /// Empty for a block of code.
    pub(super) words: Rc<Words>,
    /// If it is a title: 0 for a fold's summary, then the levels of headings.
    pub(super) rank: Option<u8>,
}

impl<'a> Line<'a> {
    fn of(block: &'a Block) -> Self {
        let words = Words::of(&if block.is_code() { String::new() } else { block.text(Style::Plain) });
        let rank = match block.kind {
            Kind::Summary => Some(0),
            Kind::Heading(level) => Some(level),
            Kind::Paragraph if is_label(block, &words) => Some(LABEL_RANK),
            _ => None,
        };
        Self { block, words: Rc::new(words), rank }
    }

    pub(super) fn is_fold(&self) -> bool {
        self.block.kind == Kind::Summary
    }

    pub(super) fn has_inline_code(&self) -> bool {
        self.block.pieces.iter().any(|piece| matches!(piece, Piece::Code { .. }))
    }

    /// Whether it says something, as a bare title or a table's column names do not.
    pub(super) fn has_text(&self) -> bool {
        const MIN_TITLE_WORDS: usize = 7;
        const MIN_ROW_WORDS: usize = 5;
        match self.block.kind {
            Kind::Code { .. } => true,
            Kind::Row => self.words.count() >= MIN_ROW_WORDS,
            Kind::Paragraph if self.rank.is_some() => !self.block.prose().trim_end().ends_with(':'),
            _ if self.rank.is_some() => self.words.count() >= MIN_TITLE_WORDS,
            _ => self.words.count() > 0,
        }
    }
}

/// Whether a paragraph serves as a heading: it is short, and it is all bold or ends in a colon.
fn is_label(block: &Block, words: &Words) -> bool {
    const MAX_BOLD_WORDS: usize = 5;
    const MAX_WORDS: usize = 20;
    let is_bold = |piece: Option<&Piece>| matches!(piece, Some(Piece::Markup(mark)) if mark == "**");
    is_bold(block.pieces.first()) && is_bold(block.pieces.last()) && words.count() <= MAX_BOLD_WORDS
        || block.prose().trim_end().ends_with(':') && words.count() <= MAX_WORDS
}

/// A text, or what is left of one.
#[derive(Debug, Clone)]
pub(super) struct Outline<'a> {
    pub(super) lines: Vec<Line<'a>>,
    hidden: &'a [String],
}

impl<'a> Outline<'a> {
    pub(super) fn of(document: &'a Document) -> Self {
        Self { lines: document.blocks.iter().map(Line::of).collect(), hidden: &document.hidden }
    }

    pub(super) fn has_text(&self) -> bool {
        self.lines.iter().any(Line::has_text)
    }

    /// The first few lines that have words.
    pub(super) fn opening(&self) -> impl Iterator<Item = &Line<'a>> {
        self.lines.iter().filter(|line| line.words.count() > 0).take(OPENING_LINES)
    }

    pub(super) fn shows(&self, signs: &[Sign]) -> bool {
        signs.iter().any(|sign| match *sign {
            Sign::Hidden(marker) => self.hidden.iter().any(|comment| comment.contains(marker)),
            Sign::Opens(phrase) => self.opening().any(|line| line.words.starts(phrase)),
            Sign::Says(phrase) => self.opening().any(|line| line.words.has(phrase)),
        })
    }

    /// The lines outside folds, and then the folds.
    pub(super) fn prose_first(&self) -> Vec<Line<'a>> {
        let mut lines = self.lines.clone();
        lines.sort_by_key(|line| line.block.depth > 0);
        lines
    }

    /// The line at `start`, with all that stands under it if it is a title.
    pub(super) fn section(&self, start: usize) -> &[Line<'a>] {
        let title = &self.lines[start];
        let Some(rank) = title.rank else { return &self.lines[start..=start] };
        let is_outside = |line: &Line<'_>| match line.block.depth.cmp(&title.block.depth) {
            std::cmp::Ordering::Less => true,
            std::cmp::Ordering::Equal => line.rank.is_some_and(|other| other <= rank),
            std::cmp::Ordering::Greater => false,
        };
        let length = self.lines[start + 1..].iter().take_while(|line| !is_outside(line)).count();
        &self.lines[start..=start + length]
    }

    /// What is left when `dropped` has said, at each line that it reaches, how many lines to drop from there on.
    pub(super) fn without(&self, dropped: impl Fn(usize, &Line<'a>) -> usize) -> Self {
        let mut lines = Vec::new();
        let mut index = 0;
        while let Some(line) = self.lines.get(index) {
            let count = dropped(index, line);
            if count == 0 {
                lines.push(line.clone());
            }
            index += count.max(1);
        }
        Self { lines, hidden: self.hidden }
    }

    /// Takes out the sections whose titles `order` gives a place, in that order. Empty sections are dropped.
    pub(super) fn split(&self, order: impl Fn(&Line<'a>) -> Option<usize>) -> (Vec<Line<'a>>, Self) {
        let (mut sections, mut rest) = (Vec::new(), Vec::new());
        let mut index = 0;
        while let Some(line) = self.lines.get(index) {
            if let Some(place) = line.rank.and_then(|_| order(line)) {
                let section = self.section(index);
                sections.extend(section[1..].iter().any(Line::has_text).then_some((place, section)));
                index += section.len();
            } else {
                rest.push(line.clone());
                index += 1;
            }
        }
        sections.sort_by_key(|(place, _)| *place);
        let sections = sections.into_iter().flat_map(|(_, section)| section).cloned().collect();
        (sections, Self { lines: rest, hidden: self.hidden })
    }
}
