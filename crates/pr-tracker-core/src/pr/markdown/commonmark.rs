//! Reads the Markdown of a comment, and hands on the HTML in it.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::builder::Builder;
use super::html::{Html, without_comments};
use super::{Document, Kind, Piece};

/// Footnotes are left off: a regular expression's `[^a]` is commoner in a review, and must stay as written.
const OPTIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_GFM);

pub(super) fn parse(raw: &str) -> Document {
    let html = Html::of(raw);
    let mut out = Builder::default();
    let mut events = Parser::new_ext(raw, OPTIONS).into_offset_iter();
    let mut html_block = String::new();
    while let Some((event, range)) = events.next() {
        let source = raw.get(range).unwrap_or_default();
        match event {
            Event::Start(Tag::Image { .. }) => out.piece(Piece::Image(alt_text(events.by_ref().map(|(e, _)| e)))),
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis) => emphasis(&mut out, source, 1),
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) => emphasis(&mut out, source, 2),
            // One tilde is more often a home folder or "about" than a strike.
            Event::Start(Tag::Strikethrough) | Event::End(TagEnd::Strikethrough) if !source.starts_with("~~") => {
                out.words("~");
            }
            Event::End(TagEnd::HtmlBlock) => {
                html.read_block(&std::mem::take(&mut html_block), &mut out);
                out.paragraph();
            }
            Event::Start(tag) => start(&mut out, tag, source),
            Event::End(tag) => end(&mut out, tag),
            Event::Html(line) => html_block.push_str(&line),
            Event::InlineHtml(tag) => html.read_inline(&tag, &mut out),
            Event::Text(text) => out.words(&text),
            Event::Code(content) => out.piece(inline_code(source, &content)),
            Event::SoftBreak | Event::HardBreak => out.line_break(),
            Event::Rule => out.paragraph(),
            Event::TaskListMarker(is_checked) => out.checkbox(is_checked),
            Event::InlineMath(_) | Event::DisplayMath(_) | Event::FootnoteReference(_) => out.words(source),
        }
    }
    out.finish()
}

fn start(out: &mut Builder, tag: Tag<'_>, source: &str) {
    match tag {
        Tag::Paragraph | Tag::HtmlBlock => out.paragraph(),
        Tag::Heading { level, .. } => out.start(Kind::Heading(level as u8)),
        // An alert is the author's own text.
        Tag::BlockQuote(Some(_)) => out.paragraph(),
        Tag::BlockQuote(None) => {
            out.paragraph();
            out.quotes += 1;
        }
        Tag::CodeBlock(CodeBlockKind::Fenced(info)) => out.start_code_block(fence(source), &without_comments(&info)),
        Tag::CodeBlock(CodeBlockKind::Indented) => out.start_code_block("", ""),
        Tag::List(first) => out.start_list(first),
        Tag::Item => out.start_item(),
        Tag::TableHead | Tag::TableRow => out.start_row(),
        Tag::TableCell => out.start_cell(),
        Tag::Strikethrough => out.piece(Piece::Strike),
        Tag::Link { .. } => out.links += 1,
        _ => {}
    }
}

fn end(out: &mut Builder, tag: TagEnd) {
    match tag {
        TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item | TagEnd::BlockQuote(Some(_)) => out.paragraph(),
        TagEnd::BlockQuote(None) => {
            out.paragraph();
            out.quotes = out.quotes.saturating_sub(1);
        }
        TagEnd::CodeBlock => out.end(),
        TagEnd::List(_) => out.end_list(),
        TagEnd::TableHead | TagEnd::TableRow => out.end_row(),
        TagEnd::Strikethrough => out.piece(Piece::Strike),
        TagEnd::Link => out.links = out.links.saturating_sub(1),
        _ => {}
    }
}

/// Takes the events up to the end of the image that has just started.
fn alt_text<'a>(events: impl Iterator<Item = Event<'a>>) -> String {
    let mut alt = String::new();
    let mut inner_images = 0_usize;
    for event in events {
        match event {
            Event::Start(Tag::Image { .. }) => inner_images += 1,
            Event::End(TagEnd::Image) if inner_images == 0 => break,
            Event::End(TagEnd::Image) => inner_images -= 1,
            Event::Text(text) => alt.push_str(&text),
            _ => {}
        }
    }
    alt
}

/// Notes the mark at one end of the emphasised `source`. The underscores of a name such as `__init__` are words.
fn emphasis(out: &mut Builder, source: &str, width: usize) {
    const MAX_NAME_CHARS: usize = 40;
    let mark = source.get(..width).unwrap_or_default();
    let is_name = || source.len() <= MAX_NAME_CHARS && source.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if mark == "__" && is_name() { out.words(mark) } else { out.piece(Piece::Markup(mark.to_owned())) }
}

/// The backticks or tildes that `source` starts with.
fn fence(source: &str) -> &str {
    let source = source.trim_start();
    let mark = if source.starts_with('~') { '~' } else { '`' };
    &source[..source.len() - source.trim_start_matches(mark).len()]
}

fn inline_code(source: &str, content: &str) -> Piece {
    // The source of a span over several lines holds the marks of the quote or list around it.
    let written = if source.contains('\n') { format!("{0}{content}{0}", fence(source)) } else { source.to_owned() };
    Piece::Code { written, content: content.to_owned() }
}
