//! Gathers what the Markdown and HTML parsers find into blocks.

use std::mem::take;

use super::{Block, Document, Kind, Piece};

#[derive(Default)]
pub(super) struct Builder {
    document: Document,
    block: Block,
    depth: usize,
    /// The fold depth of the open table row. A fold in a cell has blocks of its own.
    row: Option<usize>,
    /// Each open list, with its next number if it has numbers.
    lists: Vec<Option<u64>>,
    /// The text so far of an open `<code>`.
    code: Option<String>,
    /// The last block is the empty summary of a fold that has only just opened.
    awaits_summary: bool,
    /// How many block quotes are open.
    pub(super) quotes: usize,
    /// How many `<sub>`, `<sup>` and `<small>` are open.
    pub(super) small_print: usize,
    /// How many links are open.
    pub(super) links: usize,
}

impl Builder {
    pub(super) fn finish(mut self) -> Document {
        self.end();
        self.document
    }

    pub(super) fn hide(&mut self, comment: &str) {
        self.document.hidden.push(comment.trim().to_owned());
    }

    pub(super) fn is_in_code_block(&self) -> bool {
        self.block.is_code()
    }

    fn is_in_row(&self) -> bool {
        self.row == Some(self.depth)
    }

    pub(super) fn words(&mut self, words: &str) {
        if let Some(code) = &mut self.code {
            return code.push_str(words);
        }
        if words.contains(char::is_alphanumeric) {
            self.note_print();
        }
        let is_code = self.block.is_code();
        match self.block.pieces.last_mut() {
            Some(Piece::Words(last)) => last.push_str(words),
            None if words.trim().is_empty() && !is_code => {}
            _ => self.block.pieces.push(Piece::Words(words.to_owned())),
        }
    }

    pub(super) fn piece(&mut self, piece: Piece) {
        match (&mut self.code, &piece) {
            (Some(code), Piece::Code { written, .. } | Piece::Markup(written)) => return code.push_str(written),
            (_, Piece::Code { .. }) => self.note_print(),
            _ => {}
        }
        self.block.pieces.push(piece);
    }

    fn note_print(&mut self) {
        self.block.has_small_print |= self.small_print > 0;
        self.block.has_body_text |= self.small_print == 0 && self.links == 0;
    }

    /// One space, however many are asked for in a row.
    pub(super) fn space(&mut self) {
        let is_spaced = matches!(self.block.pieces.last(), Some(Piece::Words(last)) if last.ends_with([' ', '\n']));
        if !is_spaced || self.code.is_some() {
            self.words(" ");
        }
    }

    pub(super) fn line_break(&mut self) {
        if self.is_in_row() && !self.is_in_code_block() {
            return self.space();
        }
        if let (false, Some(Piece::Words(last))) = (self.block.is_code(), self.block.pieces.last_mut()) {
            last.truncate(last.trim_end().len());
        }
        self.words("\n");
    }

    /// The edge of a paragraph. A row or a summary goes on past it, and so does an item that has no text yet.
    pub(super) fn paragraph(&mut self) {
        match self.block.kind {
            Kind::Row | Kind::Summary | Kind::Code { .. } => self.line_break(),
            Kind::Item { .. } if self.block.pieces.is_empty() => {}
            _ => self.end(),
        }
    }

    /// Starts a heading or an item, unless that would split a row or a summary.
    pub(super) fn start(&mut self, kind: Kind) {
        if matches!(self.block.kind, Kind::Row | Kind::Summary) {
            return self.line_break();
        }
        self.end();
        self.block.kind = kind;
    }

    pub(super) fn start_code_block(&mut self, fence: &str, info: &str) {
        self.end();
        self.block.kind = Kind::Code { fence: fence.to_owned(), info: info.to_owned() };
    }

    /// Ends the open block, whatever it is.
    pub(super) fn end(&mut self) {
        self.end_code();
        let block = take(&mut self.block);
        let has_content = |piece: &Piece| !matches!(piece, Piece::Words(words) if words.trim().is_empty());
        if block.pieces.iter().any(has_content) || matches!(block.kind, Kind::Summary | Kind::Code { .. }) {
            let (depth, indent, is_quoted) = (self.depth, self.lists.len(), self.quotes > 0);
            self.document.blocks.push(Block { depth, indent, is_quoted, ..block });
            self.awaits_summary = false;
        }
        if self.is_in_row() {
            self.block.kind = Kind::Row;
        }
    }

    pub(super) fn start_code(&mut self) {
        if !self.is_in_code_block() {
            self.code.get_or_insert_default();
        }
    }

    pub(super) fn end_code(&mut self) {
        if let Some(content) = self.code.take().filter(|content| !content.is_empty()) {
            self.piece(Piece::Code { written: format!("`{content}`"), content });
        }
    }

    pub(super) fn start_list(&mut self, first: Option<u64>) {
        self.paragraph();
        self.lists.push(first);
    }

    pub(super) fn end_list(&mut self) {
        self.start(Kind::Paragraph);
        self.lists.pop();
    }

    pub(super) fn start_item(&mut self) {
        let marker = match self.lists.last_mut() {
            Some(Some(next)) => format!("{}.", std::mem::replace(next, next.saturating_add(1))),
            _ => "-".to_owned(),
        };
        self.start(Kind::Item { marker, done: None });
    }

    pub(super) fn checkbox(&mut self, is_checked: bool) {
        if let Kind::Item { done, .. } = &mut self.block.kind {
            *done = Some(is_checked);
        }
    }

    pub(super) fn start_row(&mut self) {
        self.row = Some(self.depth);
        self.end();
    }

    pub(super) fn start_cell(&mut self) {
        if !self.block.pieces.is_empty() {
            self.space();
            self.words("| ");
        }
    }

    pub(super) fn end_row(&mut self) {
        self.row = None;
        self.end();
    }

    pub(super) fn start_fold(&mut self) {
        self.end();
        self.depth += 1;
        self.block.kind = Kind::Summary;
        self.end();
        self.awaits_summary = true;
    }

    pub(super) fn start_summary(&mut self) {
        self.end();
        if take(&mut self.awaits_summary) {
            self.document.blocks.pop();
            self.block.kind = Kind::Summary;
        }
    }

    pub(super) fn end_fold(&mut self) {
        self.end();
        self.awaits_summary = false;
        self.depth = self.depth.saturating_sub(1);
        self.end();
    }
}
