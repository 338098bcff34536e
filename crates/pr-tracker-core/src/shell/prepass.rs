//! Lifts quoting, variables and heredocs out of a POSIX script, leaving a skeleton for the grammar.
//!
//! tree-sitter-bash misreads several kinds of heredoc, and takes their text for commands. It never sees one here:
//! each piece of data becomes a placeholder, which reads as part of a plain word. That also keeps the parse short
//! however long a body is.

use super::cursor::Cursor;
use super::printing::unescape;
use super::syntax::{Extent, Form, MAX_DEPTH, WordPart};

/// A placeholder is an index into [`Skeleton::lifted`] between these two.
pub(super) const OPEN: char = '\u{E000}';
pub(super) const CLOSE: char = '\u{E001}';
/// Stands before a `$(` whose result is not split into words.
pub(super) const QUOTED: char = '\u{E002}';

const MAX_SKELETON: usize = 64 * 1024;
/// The most steps spent skipping what is nested too deeply. Skipping adds no code, so no other limit bounds it.
const MAX_SKIPPED: usize = 100_000;
/// How far ahead the end of `${...}` or `((...))` is looked for.
const LOOKAHEAD: usize = 256;

pub(super) struct Skeleton {
    pub(super) code: String,
    pub(super) lifted: Vec<Lifted>,
    pub(super) extent: Extent,
}

pub(super) enum Lifted {
    WordPart(WordPart),
    /// The target of a `<` that was a heredoc.
    Heredoc {
        body: String,
        expands: bool,
    },
    /// Starts the target of a `<` that was `<<<`.
    HereString,
}

#[derive(Clone, Copy, PartialEq)]
enum Frame {
    /// Inside `(` or `$(`, with the number of open `case` statements, whose patterns end in a lone `)`.
    Parens(u32),
    Backticks,
    DoubleQuotes,
    /// Inside a `${...}` that holds further expansions.
    Braces,
    HeredocBody,
}

struct PendingHeredoc {
    slot: usize,
    delimiter: String,
    strips_tabs: bool,
}

#[derive(Default)]
struct Lexer<'a> {
    input: Cursor<'a>,
    code: String,
    lifted: Vec<Lifted>,
    /// Literal text that has no placeholder yet.
    literal: Option<String>,
    frames: Vec<Frame>,
    pending: Vec<PendingHeredoc>,
    /// The length of `code` after the last complete line.
    complete: usize,
    too_deep: bool,
}

pub(super) fn script(source: &str) -> Skeleton {
    Lexer { input: Cursor { rest: source }, ..Lexer::default() }.run()
}

/// The body of a heredoc with an unquoted delimiter, as the one argument of a command.
pub(super) fn heredoc_body(body: &str) -> Skeleton {
    Lexer {
        input: Cursor { rest: body },
        code: "cat ".to_owned(),
        frames: vec![Frame::HeredocBody],
        ..Lexer::default()
    }
    .run()
}

fn ends_word(c: char) -> bool {
    c.is_ascii_whitespace() || ";&|()<>".contains(c)
}

/// Whether `code` ends in a pipeline of three or more commands. The grammar can mistake the next line for its
/// arguments.
fn ends_long_pipeline(code: &str) -> bool {
    let continues = |line: &&str| line.trim_end().ends_with('|');
    let mut lines = code.rsplit('\n').take(MAX_DEPTH);
    let last = lines.next().unwrap_or_default().trim_end();
    let pipes = last.replace("||", "").matches('|').count() + 2 * lines.take_while(continues).count();
    let ends_pattern = last.ends_with(')') && !last.contains("$(");
    let ends_keyword = last.rsplit(ends_word).next().is_some_and(|word| ["do", "then", "else", "in"].contains(&word));
    pipes >= 2 && !last.is_empty() && !last.ends_with(['|', '&', ';', '(', '{']) && !ends_pattern && !ends_keyword
}

fn is_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

impl Lexer<'_> {
    fn run(mut self) -> Skeleton {
        let mut skipped = 0;
        while let Some(c) = self.input.peek() {
            skipped += usize::from(self.frames.len() > MAX_DEPTH);
            if self.code.len() > MAX_SKELETON || skipped > MAX_SKIPPED {
                break;
            }
            match self.frames.last() {
                Some(&frame @ (Frame::DoubleQuotes | Frame::Braces | Frame::HeredocBody)) => self.in_text(c, frame),
                _ => self.in_code(c),
            }
        }
        self.flush();
        let closed = matches!(self.frames[..], [] | [Frame::HeredocBody]);
        if !closed {
            // A shell runs the lines before the one that it cannot finish reading.
            self.code.truncate(self.complete);
        }
        let mut extent = Extent::Whole;
        extent.expect_valid(closed);
        extent.expect_room(self.input.rest.is_empty() && !self.too_deep);
        Skeleton { code: self.code, lifted: self.lifted, extent }
    }

    fn in_code(&mut self, c: char) {
        let starts_word = self.literal.is_none() && self.code.chars().next_back().is_none_or(ends_word);
        match c {
            '\\' => self.backslash(None),
            '$' => self.dollar(false),
            '`' if self.frames.last() == Some(&Frame::Backticks) => self.close(),
            '`' => self.open(Frame::Backticks, "$( "),
            '\'' => self.single_quotes(),
            '"' if self.input.eat("\"\"") => self.text(""),
            '"' => self.open(Frame::DoubleQuotes, ""),
            '#' if starts_word => _ = self.input.take_before("\n"),
            '\n' => self.newline(),
            '\r' if self.input.eat("\r") => self.emit(" "),
            '<' if self.input.eat("<<<") => {
                self.input.take_until(|c| c != ' ');
                self.emit("<");
                self.lift(Lifted::HereString);
            }
            '<' if self.input.eat("<<") => self.heredoc(),
            '(' if starts_word && self.arithmetic() => {
                let in_for = self.tail().trim_end().ends_with("for");
                self.emit(if in_for { "((;;))" } else { "test -e ." });
            }
            '(' => self.open(Frame::Parens(0), if self.input.rest.starts_with("((") { "( " } else { "(" }),
            ')' if self.frames.last() == Some(&Frame::Parens(0)) => self.close(),
            '{' | '}' if starts_word && self.input.rest[1..].chars().next().is_none_or(ends_word) => self.copy(1),
            _ if ends_word(c) => self.copy(1),
            _ if matches!(c, '{' | '}' | '#') || !c.is_ascii_graphic() => {
                let odd = self.input.take(c.len_utf8());
                self.text(odd);
            }
            _ => self.plain_word(starts_word),
        }
    }

    fn in_text(&mut self, c: char, frame: Frame) {
        match (c, frame) {
            ('\\', Frame::HeredocBody) => self.backslash(Some("$`\\")),
            ('\\', _) => self.backslash(Some("$`\\\"")),
            ('$', _) => self.dollar(true),
            ('`', _) => self.open(Frame::Backticks, &format!("{QUOTED}$( ")),
            ('"', Frame::DoubleQuotes) | ('}', Frame::Braces) => {
                self.input.take(1);
                self.frames.pop();
            }
            ('"', Frame::Braces) => self.open(Frame::DoubleQuotes, ""),
            _ => {
                let first = self.input.take(c.len_utf8());
                let more = self.input.take_until(|c| matches!(c, '\\' | '$' | '`' | '"' | '}'));
                if frame != Frame::Braces {
                    self.text(first);
                    self.text(more);
                }
            }
        }
    }

    fn plain_word(&mut self, starts_word: bool) {
        let word = self.input.take_until(|c| !c.is_ascii_graphic() || ends_word(c) || "\\$`'\"{}#".contains(c));
        if starts_word && matches!(word, "case" | "esac") {
            let before = self.tail().trim_end_matches([' ', '\t']);
            let starts_command = before.ends_with(['\n', ';', '&', '|', '(', '{'])
                || [" do", " then", " else"].iter().any(|keyword| before.ends_with(keyword));
            if let (true, Some(Frame::Parens(cases))) = (starts_command, self.frames.last_mut()) {
                *cases = if word == "case" { *cases + 1 } else { cases.saturating_sub(1) };
            }
        }
        if word.len() > LOOKAHEAD { self.text(word) } else { self.emit(word) }
    }

    /// Handles a backslash. `escapable` has the characters that it can escape here; `None` means all.
    fn backslash(&mut self, escapable: Option<&str>) {
        self.input.take(1);
        if self.input.eat("\n") || self.input.eat("\r\n") {
            return;
        }
        let escaped = self.input.peek().filter(|&c| escapable.is_none_or(|set| set.contains(c)));
        let text = escaped.map_or("\\", |c| self.input.take(c.len_utf8()));
        self.text(text);
    }

    fn single_quotes(&mut self) {
        self.input.take(1);
        let text = self.input.take_before("'");
        self.end_quotes(text);
    }

    fn ansi_quotes(&mut self) {
        let mut escaped = false;
        let text = self.input.take_until(|c| {
            let ends = c == '\'' && !escaped;
            escaped = c == '\\' && !escaped;
            ends
        });
        self.end_quotes(&unescape(text));
    }

    fn end_quotes(&mut self, text: &str) {
        if self.input.eat("'") { self.text(text) } else { self.frames.push(Frame::DoubleQuotes) }
    }

    fn dollar(&mut self, quoted: bool) {
        self.input.take(1);
        match self.input.peek() {
            Some('(') if self.arithmetic() => self.lift(Lifted::WordPart(WordPart::unknown())),
            Some('(') if quoted => self.open(Frame::Parens(0), &format!("{QUOTED}$( ")),
            Some('(') => self.open(Frame::Parens(0), "$( "),
            Some('{') => self.braces(quoted),
            Some('\'') if !quoted && self.input.eat("'") => self.ansi_quotes(),
            Some('"') if !quoted => {}
            Some(c) if c.is_ascii_digit() || "@*#?$!-".contains(c) => {
                let name = self.input.take(1);
                self.variable(name, "", quoted);
            }
            Some(c) if is_name(c) => {
                let name = self.input.take_until(|c| !is_name(c));
                self.variable(name, "", quoted);
            }
            _ => self.text("$"),
        }
    }

    fn braces(&mut self, quoted: bool) {
        let stop = self.input.rest.bytes().take(LOOKAHEAD).position(|b| b"}$`\\".contains(&b));
        match stop.filter(|&end| self.input.rest[end..].starts_with('}')) {
            Some(end) => {
                let inside = &self.input.take(end + 1)[1..end];
                let special = usize::from(inside.starts_with(['@', '*']));
                let (name, operation) = inside.split_at(inside.find(|c| !is_name(c)).unwrap_or(inside.len()) + special);
                self.variable(name, operation, quoted);
            }
            None => {
                self.lift(Lifted::WordPart(WordPart::unknown()));
                self.open(Frame::Braces, "");
            }
        }
    }

    fn variable(&mut self, name: &str, operation: &str, quoted: bool) {
        let form = match (name, operation) {
            ("@", "") | (_, "[@]") => Form::Elements,
            (_, "" | "[*]") => Form::Value,
            _ if operation.starts_with(":?") => Form::Value,
            _ => match [":-", ":=", "-"].iter().find_map(|operator| operation.strip_prefix(operator)) {
                Some(fallback) => Form::Or(fallback.trim_matches(['"', '\'']).to_owned()),
                None => Form::Changed,
            },
        };
        let name = if name == "*" { "@" } else { name }.to_owned();
        self.lift(Lifted::WordPart(WordPart::Variable { name, form, splits: !quoted }));
    }

    /// Skips `((...))`, in which `<<` is a shift.
    fn arithmetic(&mut self) -> bool {
        let Some(inside) = self.input.rest.strip_prefix("((") else { return false };
        let mut depth = 1;
        let end = inside.bytes().take(LOOKAHEAD).position(|b| {
            depth += i32::from(b == b'(') - i32::from(b == b')');
            depth == 0
        });
        end.filter(|&end| inside[end..].starts_with("))")).map(|end| self.input.take(end + 4)).is_some()
    }

    fn heredoc(&mut self) {
        let strips_tabs = self.input.eat("-");
        self.input.take_until(|c| c != ' ' && c != '\t');
        let mut quote = None;
        let typed = self.input.take_until(|c| {
            match quote {
                None if c == '\'' || c == '"' => quote = Some(c),
                Some(open) if open == c => quote = None,
                _ => {}
            }
            c == '\n' || (quote.is_none() && (ends_word(c) || c == '`'))
        });
        let delimiter = typed.replace(['\'', '"', '\\'], "");
        let expands = delimiter.len() == typed.len();
        self.emit("<");
        self.pending.push(PendingHeredoc { slot: self.lifted.len(), delimiter, strips_tabs });
        self.lift(Lifted::Heredoc { body: String::new(), expands });
    }

    fn newline(&mut self) {
        self.flush();
        if !self.is_skipping() && ends_long_pipeline(&self.code) {
            self.emit(";");
        }
        self.copy(1);
        for heredoc in std::mem::take(&mut self.pending) {
            let text = self.heredoc_lines(&heredoc);
            if let Some(Lifted::Heredoc { body, .. }) = self.lifted.get_mut(heredoc.slot) {
                *body = text;
            }
        }
        if self.frames.is_empty() {
            self.complete = self.code.len();
        }
    }

    fn heredoc_lines(&mut self, heredoc: &PendingHeredoc) -> String {
        let mut body = String::new();
        while !self.input.rest.is_empty() {
            if heredoc.strips_tabs {
                self.input.take_until(|c| c != '\t');
            }
            if let Some(after) = self.input.rest.strip_prefix(&heredoc.delimiter) {
                let ends_line = after.is_empty() || after.starts_with('\n') || after.starts_with("\r\n");
                let ends_substitution = matches!(self.frames.last(), Some(Frame::Parens(_))) && after.starts_with(')');
                if ends_line || ends_substitution {
                    self.input.rest = after;
                    let _ = self.input.eat("\n") || self.input.eat("\r\n");
                    break;
                }
            }
            body.push_str(self.input.take_before("\n"));
            body.extend(self.input.eat("\n").then_some('\n'));
        }
        body
    }

    fn open(&mut self, frame: Frame, code: &str) {
        self.input.take(1);
        if !code.is_empty() {
            self.flush();
        }
        self.frames.push(frame);
        if !code.is_empty() {
            self.emit(code);
        }
    }

    fn close(&mut self) {
        self.input.take(1);
        self.emit(")");
        self.frames.pop();
        if self.frames.len() == MAX_DEPTH {
            self.lift(Lifted::WordPart(WordPart::unknown()));
        }
    }

    fn tail(&self) -> &str {
        &self.code[self.code.floor_char_boundary(self.code.len().saturating_sub(LOOKAHEAD))..]
    }

    /// Whether the present position is nested too deeply to keep.
    fn is_skipping(&mut self) -> bool {
        let skipping = self.frames.len() > MAX_DEPTH;
        self.too_deep |= skipping;
        skipping
    }

    fn text(&mut self, text: &str) {
        if !self.is_skipping() {
            self.literal.get_or_insert_default().push_str(text);
        }
    }

    fn flush(&mut self) {
        if let Some(text) = self.literal.take() {
            self.placeholder(Lifted::WordPart(WordPart::Text(text.into())));
        }
    }

    fn lift(&mut self, lifted: Lifted) {
        if !self.is_skipping() {
            self.flush();
            self.placeholder(lifted);
        }
    }

    fn placeholder(&mut self, lifted: Lifted) {
        self.code.push_str(&format!("{OPEN}{}{CLOSE}", self.lifted.len()));
        self.lifted.push(lifted);
    }

    fn emit(&mut self, code: &str) {
        if !self.is_skipping() {
            self.flush();
            self.code.push_str(code);
        }
    }

    fn copy(&mut self, length: usize) {
        let code = self.input.take(length);
        self.emit(code);
    }
}
