//! Reads the HTML in a comment, and tells it from text that only looks like a tag, such as `Vec<String>`.

use std::collections::BTreeSet;

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};

use super::builder::Builder;
use super::{Kind, Piece};

/// A reader for the HTML of one comment.
pub(super) struct Html {
    /// The names that have an end tag somewhere in the comment. A tag that is never closed is taken for text.
    closed: BTreeSet<String>,
}

impl Html {
    pub(super) fn of(raw: &str) -> Self {
        let names = raw.split("</").skip(1).filter_map(|rest| rest.split(['>', ' ', '\n']).next());
        Self { closed: names.map(str::to_ascii_lowercase).collect() }
    }

    /// Reads HTML that stands between paragraphs.
    pub(super) fn read_block(&self, html: &str, out: &mut Builder) {
        self.read(html, false, out);
    }

    /// Reads a tag or comment within a line of Markdown.
    pub(super) fn read_inline(&self, html: &str, out: &mut Builder) {
        self.read(html, true, out);
    }

    fn read(&self, html: &str, is_inline: bool, out: &mut Builder) {
        for token in Tokenizer::new_with_emitter(html, DefaultEmitter::<usize>::new_with_span()).flatten() {
            let source = |span: html5gum::Span<usize>| html.get(span.start..span.end).unwrap_or_default();
            let shown = |span| without_comments(source(span));
            match token {
                Token::StartTag(tag) => {
                    let name = String::from_utf8_lossy(&tag.name);
                    if !self.is_markup(&name, &tag) {
                        out.words(&shown(tag.span));
                    } else if !start(&name, &tag, out) && is_inline {
                        out.piece(Piece::Markup(shown(tag.span)));
                    }
                }
                Token::EndTag(tag) => {
                    if !end(&String::from_utf8_lossy(&tag.name), out) && is_inline {
                        out.piece(Piece::Markup(shown(tag.span)));
                    }
                }
                Token::String(string) => text(&String::from_utf8_lossy(&string.value), out),
                Token::Comment(comment) if ["-->", "--!>"].iter().any(|end| source(comment.span).ends_with(end)) => {
                    out.hide(&String::from_utf8_lossy(&comment.value));
                }
                Token::Comment(comment) => out.words(&shown(comment.span)),
                Token::Doctype(doctype) => out.words(&shown(doctype.span)),
                Token::ProcessingInstruction(instruction) => out.words(&shown(instruction.span)),
                // The tokenizer discards a tag that has no `>`, and with it the rest of the text.
                Token::Error(error) if error.value == html5gum::Error::EofInTag => {
                    let after_last_tag = html.rfind('>').map_or(html, |at| &html[at + 1..]);
                    text(after_last_tag.find('<').map_or(after_last_tag, |at| &after_last_tag[at..]), out);
                }
                Token::Error(_) => {}
            }
        }
    }

    fn is_markup(&self, name: &str, tag: &StartTag<usize>) -> bool {
        let is_closed = |name: &str| self.closed.contains(name);
        match name {
            "br" | "hr" => true,
            "img" | "source" => !tag.attributes.is_empty(),
            "details" => is_closed("details") || is_closed("summary"),
            "tr" | "td" | "th" | "thead" | "tbody" => is_closed(name) || is_closed("table"),
            "li" => is_closed("li") || is_closed("ul") || is_closed("ol"),
            _ => is_closed(name),
        }
    }
}

/// For source that is quoted as it was written, in which a comment would otherwise show.
pub(super) fn without_comments(mut source: &str) -> String {
    let mut shown = String::new();
    while let Some((before, rest)) = source.split_once("<!--")
        && let Some((_, after)) = rest.split_once("-->")
    {
        shown.push_str(before);
        source = after;
    }
    shown + source
}

/// Acts on a start tag. False for a tag that means nothing to the layout.
fn start(name: &str, tag: &StartTag<usize>, out: &mut Builder) -> bool {
    match name {
        "details" => out.start_fold(),
        "summary" => out.start_summary(),
        "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => out.start(Kind::Heading(name.as_bytes()[1] - b'0')),
        "p" | "hr" | "blockquote" | "dt" | "dd" => out.paragraph(),
        "br" => out.line_break(),
        "ul" => out.start_list(None),
        "ol" => out.start_list(Some(1)),
        "li" => out.start_item(),
        "tr" => out.start_row(),
        "td" | "th" => out.start_cell(),
        "pre" => out.start_code_block("```", ""),
        "code" => out.start_code(),
        "s" | "del" | "strike" => out.piece(Piece::Strike),
        "sub" | "sup" | "small" => out.small_print += 1,
        "a" => out.links += 1,
        "img" => {
            let alt = tag.attributes.get(b"alt".as_slice()).map(|alt| String::from_utf8_lossy(&alt.value).into_owned());
            out.piece(Piece::Image(alt.unwrap_or_default()));
        }
        "picture" | "source" | "table" | "thead" | "tbody" => {}
        _ => return false,
    }
    true
}

/// Acts on an end tag. False for a tag that means nothing to the layout.
fn end(name: &str, out: &mut Builder) -> bool {
    match name {
        "details" => out.end_fold(),
        "summary" | "pre" => out.end(),
        "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "p" | "blockquote" | "li" => out.paragraph(),
        "ul" | "ol" => out.end_list(),
        "tr" | "table" => out.end_row(),
        "code" => out.end_code(),
        "s" | "del" | "strike" => out.piece(Piece::Strike),
        "sub" | "sup" | "small" => out.small_print = out.small_print.saturating_sub(1),
        "a" => out.links = out.links.saturating_sub(1),
        "picture" | "td" | "th" | "thead" | "tbody" => {}
        _ => return false,
    }
    true
}

/// Adds text between tags. Its lines are kept, since a report often puts a log there.
fn text(text: &str, out: &mut Builder) {
    if out.is_in_code_block() {
        return out.words(text);
    }
    for (index, line) in text.split('\n').enumerate() {
        if index > 0 {
            out.line_break();
        }
        for (index, word) in line.split(char::is_whitespace).enumerate() {
            if index > 0 {
                out.space();
            }
            if !word.is_empty() {
                out.words(word);
            }
        }
    }
}
