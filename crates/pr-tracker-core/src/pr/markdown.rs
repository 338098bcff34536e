//! The one path from a comment's Markdown and HTML to the text that we quote.
//!
//! A comment becomes a flat list of blocks, so no depth of nesting can exhaust the stack. Nothing here masks or
//! bounds: the result still has to go through `Text`.

mod block;
mod builder;
mod commonmark;
mod html;
mod limits;

pub(crate) use self::block::{Block, Kind, Piece, Style, render};

/// The most characters that GitHub allows in a login.
const MAX_LOGIN_CHARS: usize = 39;

/// How many blocks can hold a greeting, which may come after a tip or a heading.
const GREETING_BLOCKS: usize = 2;

/// A comment as a reader of the page sees it with every fold open.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Document {
    pub(crate) blocks: Vec<Block>,
    /// The hidden comments, which bots use as markers. They are never quoted.
    pub(crate) hidden: Vec<String>,
}

impl Document {
    /// Reads any text in bounded time and memory. One that is too costly to parse keeps its markup.
    pub fn parse(raw: &str) -> Self {
        let raw = raw.replace("\r\n", "\n").replace('\r', "\n");
        if limits::are_passed(&raw) { limits::unparsed(&raw) } else { commonmark::parse(&raw) }
    }

    /// The logins that the author's own prose mentions, in order and without the `@`.
    ///
    /// Quotations, folds and code are left out. The exception is a greeting: some bots put the login that they
    /// answer in backticks, so as not to notify its owner.
    pub fn mentions(&self) -> Vec<String> {
        let mut found = Vec::new();
        for (index, block) in self.blocks.iter().filter(|block| block.is_own_prose()).enumerate() {
            let prose = if index < GREETING_BLOCKS { prose_with_greeting(block) } else { block.prose() };
            found.extend(mentions_in(&prose).map(str::to_owned));
        }
        found
    }
}

/// The text without any markup, for a check run's report: folds are open, code has no fences, and a table row is a line.
pub fn plain_text(raw: &str) -> String {
    render(&Document::parse(raw).blocks, Style::Plain)
}

/// The logins mentioned in `prose`. An email address, a team and a scoped package are none.
pub(crate) fn mentions_in(prose: &str) -> impl Iterator<Item = &str> {
    prose.match_indices('@').filter_map(|(at, _)| {
        let rest = &prose[at + 1..];
        let length = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c)).unwrap_or(rest.len());
        let is_joined = prose[..at].ends_with(|c: char| c.is_ascii_alphanumeric() || c == '/')
            || rest[length..].starts_with('/') && !rest[length..].starts_with("/@");
        let login = rest[..length].trim_end_matches(['-', '_']);
        (!is_joined && (1..=MAX_LOGIN_CHARS).contains(&login.len())).then_some(login)
    })
}

/// A block's prose, with each login in backticks that the sentence does not go on to talk about.
fn prose_with_greeting(block: &Block) -> String {
    let mut prose = String::new();
    for (index, piece) in block.pieces.iter().enumerate() {
        let is_subject = matches!(block.pieces.get(index + 1), Some(Piece::Words(next))
            if next.trim_start().starts_with(char::is_lowercase));
        match piece {
            Piece::Code { content, .. } if !is_subject && content.starts_with('@') && !content.contains(' ') => {
                prose.push_str(content);
            }
            _ => prose.push_str(piece.prose()),
        }
    }
    prose
}
