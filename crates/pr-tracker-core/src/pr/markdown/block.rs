//! The parts of a comment, and how they are written out.

/// What stands for inline code in a block's prose.
const CODE_MARK: &str = "`";

/// What a block is.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    #[default]
    Paragraph,
    /// With its level, from 1 to 6.
    Heading(u8),
    /// The start of a list item. `done` is the state of its checkbox.
    Item { marker: String, done: Option<bool> },
    /// A table row, with ` | ` between its cells.
    Row,
    /// The start of a fold. Every fold has one, even if it is empty.
    Summary,
    /// `fence` is empty for indented code.
    Code { fence: String, info: String },
}

/// A run of one sort of text within a block.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Piece {
    Words(String),
    /// Inline code, with and without its backticks.
    Code {
        written: String,
        content: String,
    },
    /// An emphasis mark or an HTML tag. A person may have meant it literally, as in `*.rs` or `<b>`.
    Markup(String),
    /// The mark at either end of struck text.
    Strike,
    /// An image's alt text.
    Image(String),
}

/// How much of the markup is written out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    /// None.
    Plain,
    /// Code as written, and the severity that a badge gives.
    Bot,
    /// Code, emphasis and inline tags as written.
    Person,
}

/// A paragraph, or something that takes the place of one.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Block {
    pub(crate) kind: Kind,
    pub(crate) pieces: Vec<Piece>,
    /// How many folds it is in. A summary is inside its own fold.
    pub(crate) depth: usize,
    /// How many lists it is in.
    pub(crate) indent: usize,
    /// It is in a block quote.
    pub(crate) is_quoted: bool,
    /// Some of its words are neither small print nor a link.
    pub(crate) has_body_text: bool,
    /// Some of its words are small print.
    pub(crate) has_small_print: bool,
}

impl Piece {
    pub(super) fn prose(&self) -> &str {
        match self {
            Self::Words(words) => words,
            Self::Code { .. } => CODE_MARK,
            Self::Strike => "~~",
            Self::Markup(_) | Self::Image(_) => "",
        }
    }
}

impl Block {
    pub(crate) fn is_code(&self) -> bool {
        matches!(self.kind, Kind::Code { .. })
    }

    /// Whether it is the author's own text, outside quotations, folds and code.
    pub(crate) fn is_own_prose(&self) -> bool {
        !self.is_quoted && self.depth == 0 && !self.is_code()
    }

    /// Its words, with one backtick in place of each piece of inline code.
    pub(crate) fn prose(&self) -> String {
        self.pieces.iter().map(Piece::prose).collect()
    }

    /// The severity that its first badge of one gives.
    pub(crate) fn severity(&self) -> Option<&str> {
        self.pieces.iter().find_map(|piece| match piece {
            Piece::Image(alt) => severity(alt),
            _ => None,
        })
    }

    /// Its text, without a list marker or a fence.
    pub(crate) fn text(&self, style: Style) -> String {
        let mut text = String::new();
        for piece in &self.pieces {
            match (piece, style) {
                (Piece::Words(words), _) if text.ends_with(' ') => text.push_str(words.trim_start_matches(' ')),
                (Piece::Words(words), _) | (Piece::Markup(words), Style::Person) => text.push_str(words),
                (Piece::Code { content, .. }, Style::Plain) => text.push_str(content),
                (Piece::Code { written, .. }, _) => text.push_str(written),
                (Piece::Strike, Style::Bot | Style::Person) => text.push_str("~~"),
                (Piece::Image(alt), Style::Bot) => text.extend(severity(alt).into_iter().flat_map(|s| ["[", s, "] "])),
                _ => {}
            }
        }
        match self.kind {
            Kind::Code { .. } => text.strip_suffix('\n').unwrap_or(&text).to_owned(),
            Kind::Row => text.trim_matches(|c: char| c.is_whitespace() || c == '|').to_owned(),
            _ => text.trim().to_owned(),
        }
    }

    /// Its lines as they are quoted. Empty if it has nothing to show.
    fn written(&self, style: Style) -> String {
        // Deeper lists share an indent, which keeps the output linear in the input.
        const MAX_INDENT: usize = 4;
        let text = self.text(style);
        let written = match &self.kind {
            Kind::Code { .. } if style == Style::Plain => text,
            Kind::Code { fence, .. } if fence.is_empty() => prefixed(&text, "    "),
            // An empty suggestion asks for the lines to be deleted.
            Kind::Code { fence, info } if self.pieces.is_empty() => format!("{fence}{info}\n{fence}"),
            Kind::Code { fence, info } => format!("{fence}{info}\n{text}\n{fence}"),
            _ if text.is_empty() || style == Style::Plain => text,
            Kind::Item { marker, done } => {
                let checkbox = done.map_or("", |done| if done { "[x] " } else { "[ ] " });
                format!("{}{marker} {checkbox}{text}", "  ".repeat(self.indent.clamp(1, MAX_INDENT) - 1))
            }
            _ => text,
        };
        // Bots use block quotes for layout, and people use them to quote.
        if self.is_quoted && style == Style::Person { prefixed(&written, "> ") } else { written }
    }
}

/// The blocks as text. Plain text has no blank lines of its own, since it is read as a log.
pub(crate) fn render<'a>(blocks: impl IntoIterator<Item = &'a Block>, style: Style) -> String {
    let mut text = String::new();
    let mut follows_entry = false;
    for block in blocks {
        let written = block.written(style);
        if written.is_empty() {
            continue;
        }
        let is_entry = matches!(block.kind, Kind::Item { .. } | Kind::Row);
        if !text.is_empty() {
            text.push_str(if style == Style::Plain || is_entry && follows_entry { "\n" } else { "\n\n" });
        }
        text.push_str(&written);
        follows_entry = is_entry;
    }
    text
}

fn prefixed(text: &str, prefix: &str) -> String {
    text.split_inclusive('\n').flat_map(|line| [prefix, line]).collect()
}

/// The alt text of a badge, if it names a severity.
fn severity(alt: &str) -> Option<&str> {
    const MAX_CHARS: usize = 24;
    const LEVELS: &str = "p0 p1 p2 p3 p4 blocker critical high major medium minor low nit warning required recommended";
    let alt = alt.trim().trim_end_matches(" Badge").trim_end_matches(" badge");
    let is_level = |word: &str| LEVELS.split(' ').any(|level| level.eq_ignore_ascii_case(word));
    (alt.len() <= MAX_CHARS && alt.split(|c: char| !c.is_alphanumeric()).any(is_level)).then_some(alt)
}
