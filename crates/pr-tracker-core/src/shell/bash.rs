//! Parses a POSIX script into a syntax tree, by running tree-sitter-bash on the skeleton from `prepass`.

use std::cell::Cell;
use std::ops::{ControlFlow, Range};
use std::rc::Rc;

use tree_sitter::{Node as Syntax, ParseOptions, ParseState, Parser, Tree};

use super::prepass::{self, CLOSE, Lifted, OPEN, QUOTED, Skeleton};
use super::syntax::{Assignment, Extent, Form, Link, MAX_DEPTH, Node, Parsed, Redirect, Stream, Word, WordPart, word};

/// Bounds the parse, since error recovery can take quadratic time. tree-sitter reports progress every hundred steps.
const MAX_PROGRESS_REPORTS: u32 = 3_000;
/// The most bytes of code in all the heredocs of a script. Each heredoc is parsed by itself.
const MAX_HEREDOC_CODE: usize = 128 * 1024;

pub(super) fn parse(source: &str) -> Parsed {
    read(&prepass::script(source), 0, &Cell::new(MAX_HEREDOC_CODE))
}

fn read(skeleton: &Skeleton, depth: usize, room: &Cell<usize>) -> Parsed {
    let mut reader = Reader { skeleton, depth, room, extent: skeleton.extent };
    let root = if is_one_plain_command(&skeleton.code) {
        Node::command(reader.words(&[], 0..skeleton.code.len()))
    } else if let Some(tree) = grammar_tree(&skeleton.code) {
        reader.extent.expect_valid(!tree.root_node().has_error());
        reader.sequence(&children(tree.root_node()))
    } else {
        reader.extent = Extent::Cut;
        Node::nothing()
    };
    Parsed { root, extent: reader.extent }
}

/// Whether `code` is one command with no shell syntax. Most are, and they skip the grammar, which is slow to load.
fn is_one_plain_command(code: &str) -> bool {
    let program = code.split_ascii_whitespace().next().unwrap_or_default();
    !code.trim().contains(|c| "\n;&|()<>{}".contains(c))
        && !program.contains(['=', '!'])
        && !["export", "declare", "local", "readonly", "typeset"].contains(&program)
}

fn grammar_tree(code: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    let mut reports = 0;
    let mut progress = |_: &ParseState| {
        reports += 1;
        if reports > MAX_PROGRESS_REPORTS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    parser.parse_with_options(&mut |at, _| code.as_bytes().get(at..).unwrap_or_default(), None, Some(options))
}

fn children(node: Syntax<'_>) -> Vec<Syntax<'_>> {
    node.children(&mut node.walk()).collect()
}

/// The nodes before the first one of that kind, and those after it.
fn split_at_kind<'n, 't>(nodes: &'n [Syntax<'t>], kind: &str) -> (&'n [Syntax<'t>], &'n [Syntax<'t>]) {
    nodes.iter().position(|node| node.kind() == kind).map_or((nodes, &[]), |at| (&nodes[..at], &nodes[at + 1..]))
}

/// One pipeline of an `&&` and `||` chain, while it is being gathered.
#[derive(Default)]
struct Stages {
    negated: bool,
    commands: Vec<Node>,
}

impl Stages {
    fn redirect_last(&mut self, redirects: Vec<Redirect>, more_words: Vec<Word>) {
        // `$(< file)` and `> file` have no command.
        let mut last = self.commands.pop().unwrap_or_else(|| match redirects[..] {
            [Redirect::Read(_)] => Node::command(vec![word("cat")]),
            _ => Node::nothing(),
        });
        let inner = if let Node::Redirected(inner, _) = &mut last { inner } else { &mut last };
        if let Node::Command { words, .. } = inner {
            words.extend(more_words);
        }
        self.commands.push(last.redirected(redirects));
    }

    fn finish(self) -> Node {
        let pipeline = Node::pipeline(self.commands);
        if self.negated { Node::Not(Box::new(pipeline)) } else { pipeline }
    }
}

struct Reader<'a> {
    skeleton: &'a Skeleton,
    depth: usize,
    /// What is left of [`MAX_HEREDOC_CODE`].
    room: &'a Cell<usize>,
    extent: Extent,
}

impl<'a> Reader<'a> {
    fn code(&self, range: Range<usize>) -> &'a str {
        self.skeleton.code.get(range).unwrap_or_default()
    }

    fn sequence(&mut self, nodes: &[Syntax<'_>]) -> Node {
        if self.depth >= MAX_DEPTH {
            self.extent = Extent::Cut;
            return Node::nothing();
        }
        self.depth += 1;
        let mut statements = Vec::new();
        for &node in nodes {
            if node.is_named() {
                statements.push(self.chain(node));
            } else if let Some(last) = statements.pop_if(|_| node.kind() == "&") {
                statements.push(Node::Background(Box::new(last)));
            }
        }
        self.depth -= 1;
        if statements.len() == 1 { statements.remove(0) } else { Node::Sequence(statements) }
    }

    /// The grammar hangs a redirection or pipe on a whole chain, where the shell binds it to the nearest command.
    /// So the chain is taken apart, left to right, and put together again.
    fn chain(&mut self, node: Syntax<'_>) -> Node {
        let (mut pipelines, mut links, mut stages) = (Vec::new(), Vec::new(), Stages::default());
        let mut unread = vec![node];
        while let Some(node) = unread.pop() {
            match node.kind() {
                "list" | "pipeline" | "redirected_statement" | "negated_command" => {
                    unread.extend(children(node).into_iter().rev());
                }
                kind @ ("&&" | "||") => {
                    pipelines.push(std::mem::take(&mut stages).finish());
                    links.push(if kind == "&&" { Link::And } else { Link::Or });
                }
                "!" => stages.negated = true,
                "|&" => stages.redirect_last(vec![Redirect::ErrorsToOutput], Vec::new()),
                "file_redirect" => {
                    let (redirect, more_words) = self.redirect(node);
                    stages.redirect_last(redirect.into_iter().collect(), more_words);
                }
                _ if node.is_named() => stages.commands.push(self.statement(node)),
                _ => {}
            }
        }
        pipelines.push(stages.finish());
        let first = pipelines.remove(0);
        Node::chain(first, links.into_iter().zip(pipelines).collect())
    }

    fn statement(&mut self, node: Syntax<'_>) -> Node {
        let parts = children(node);
        match node.kind() {
            "command" | "variable_assignments" => self.command(&parts),
            "variable_assignment" => self.command(&[node]),
            "declaration_command" => {
                let assignments: Vec<_> = parts.into_iter().filter(|p| p.kind() == "variable_assignment").collect();
                Node::Sequence(vec![self.command(&assignments), Node::nothing()])
            }
            "test_command" | "unset_command" => Node::command(self.words_of(&parts)),
            "subshell" => Node::Subshell(Box::new(self.sequence(&parts))),
            "compound_statement" | "do_group" | "ERROR" => self.sequence(&parts),
            "if_statement" => self.conditional(&parts),
            "case_statement" => self.case(&parts),
            "while_statement" => {
                let (condition, _) = split_at_kind(&parts, "do_group");
                let mut condition = self.sequence(condition);
                if parts.first().is_some_and(|keyword| keyword.kind() == "until") {
                    condition = Node::Not(Box::new(condition));
                }
                Node::While { condition: Box::new(condition), body: Box::new(self.body(node)) }
            }
            "for_statement" | "c_style_for_statement" => self.for_loop(node),
            "function_definition" => Node::Function(self.field(node, "name").to_owned(), Rc::new(self.body(node))),
            _ => Node::nothing(),
        }
    }

    fn field(&self, node: Syntax<'_>, name: &str) -> &'a str {
        node.child_by_field_name(name).map_or("", |field| self.code(field.byte_range()))
    }

    fn body(&mut self, node: Syntax<'_>) -> Node {
        self.sequence(node.child_by_field_name("body").as_slice())
    }

    fn command(&mut self, parts: &[Syntax<'_>]) -> Node {
        if let Some(timed) = parts.iter().find(|part| part.kind() == "subshell") {
            return self.sequence(&[*timed]);
        }
        let (prefix, rest) = parts.split_at(split_at_kind(parts, "command_name").0.len());
        let (mut assignments, mut redirects, mut words) = (Vec::new(), Vec::new(), Vec::new());
        for &part in prefix {
            if part.kind() == "variable_assignment" {
                assignments.push(self.assignment(part));
            } else if part.kind() == "file_redirect" {
                let (redirect, more_words) = self.redirect(part);
                redirects.extend(redirect);
                words.extend(more_words);
            }
        }
        words.extend(self.words_of(rest));
        Node::Command { assignments, words }.redirected(redirects)
    }

    fn assignment(&mut self, node: Syntax<'_>) -> Assignment {
        let value = node.child_by_field_name("value");
        let is_array = value.is_some_and(|value| value.kind() == "array");
        let values = match value {
            Some(array) if is_array => self.words(&[array], array.start_byte() + 1..array.end_byte() - 1),
            _ => self.words_of(value.as_slice()),
        };
        let appends = node.child(1).is_some_and(|operator| operator.kind() == "+=");
        match self.field(node, "name").split_once('[') {
            Some((name, _)) => Assignment { name: name.to_owned(), values, is_array: true, appends: true },
            None => Assignment { name: self.field(node, "name").to_owned(), values, is_array, appends },
        }
    }

    fn conditional(&mut self, parts: &[Syntax<'_>]) -> Node {
        let own = parts.iter().take_while(|part| !part.kind().ends_with("_clause")).count();
        let mut arms = vec![self.arm(&parts[..own])];
        let mut otherwise = Node::nothing();
        for &clause in &parts[own..] {
            match clause.kind() {
                "elif_clause" => arms.push(self.arm(&children(clause))),
                "else_clause" => otherwise = self.sequence(&children(clause)),
                _ => {}
            }
        }
        Node::If(arms, Box::new(otherwise))
    }

    fn arm(&mut self, parts: &[Syntax<'_>]) -> (Node, Node) {
        let (condition, body) = split_at_kind(parts, "then");
        (self.sequence(condition), self.sequence(body))
    }

    fn case(&mut self, parts: &[Syntax<'_>]) -> Node {
        let subject = self.words_of(parts.get(1..2).unwrap_or_default()).concat();
        let mut arms = Vec::new();
        for item in parts.iter().filter(|part| part.kind() == "case_item") {
            let item = children(*item);
            let (patterns, body) = split_at_kind(&item, ")");
            let patterns = patterns.iter().filter(|p| p.is_named()).map(|p| self.words_of(&[*p]).concat()).collect();
            arms.push((patterns, self.sequence(body)));
        }
        Node::Case(subject, arms)
    }

    fn for_loop(&mut self, node: Syntax<'_>) -> Node {
        let values: Vec<_> = node.children_by_field_name("value", &mut node.walk()).collect();
        let items = match node.kind() {
            "c_style_for_statement" => vec![vec![WordPart::unknown()]],
            _ if values.is_empty() => {
                vec![vec![WordPart::Variable { name: "@".into(), form: Form::Elements, splits: false }]]
            }
            _ => self.words_of(&values),
        };
        Node::For { variable: self.field(node, "variable").to_owned(), items, body: Box::new(self.body(node)) }
    }

    /// A redirection, and the words after its target, which belong to the command.
    fn redirect(&mut self, node: Syntax<'_>) -> (Option<Redirect>, Vec<Word>) {
        let parts = children(node);
        let Some(at) = parts.iter().position(|part| !part.is_named()) else { return (None, Vec::new()) };
        let typed = self.code(parts[at].end_byte()..node.end_byte()).trim_start();
        let lifted = self.placeholder(typed).map(|(lifted, _)| lifted);
        let mut words = self.words_of(&parts[at + 1..]).into_iter();
        let mut target = words.next().unwrap_or_default();
        let descriptor = self.field(node, "descriptor");
        let write = |stream, path| Some(Redirect::Write { stream, path, appends: parts[at].kind().ends_with(">>") });
        let redirect = match (descriptor, parts[at].kind(), lifted) {
            ("" | "0", "<", Some(Lifted::Heredoc { body, expands })) => {
                Some(Redirect::Text(self.heredoc(body, *expands)))
            }
            ("" | "0", "<", Some(Lifted::HereString)) => {
                target.extend(word("\n"));
                Some(Redirect::Text(target))
            }
            ("" | "0", "<", _) if matches!(target[..], [WordPart::Output { .. }]) && typed.starts_with('<') => {
                Some(Redirect::Text(target))
            }
            ("" | "0", "<", _) => Some(Redirect::Read(target)),
            ("2", ">&", _) if typed.starts_with('1') => Some(Redirect::ErrorsToOutput),
            ("" | "1", ">&", _) if typed.starts_with('2') => Some(Redirect::OutputToErrors),
            (_, ">&", _) if typed.starts_with(|c: char| c.is_ascii_digit()) => None,
            // Ignore `> >(tee log)`: such a command usually prints its input again.
            _ if typed.starts_with(">(") => None,
            ("", "&>" | "&>>" | ">&", _) => write(Stream::Both, target),
            ("" | "1", ">" | ">>" | ">|", _) => write(Stream::Output, target),
            ("2", ">" | ">>" | ">|", _) => write(Stream::Errors, target),
            _ => None,
        };
        (redirect, words.collect())
    }

    fn heredoc(&mut self, body: &str, expands: bool) -> Word {
        if !expands || !body.contains(['$', '`', '\\']) {
            return word(body);
        }
        if self.depth < MAX_DEPTH && self.room.get() > 0 {
            let skeleton = prepass::heredoc_body(body);
            self.room.set(self.room.get().saturating_sub(skeleton.code.len()));
            let parsed = read(&skeleton, self.depth + 4, self.room);
            if let Parsed { root: Node::Command { words, .. }, extent: Extent::Whole } = parsed {
                return words.into_iter().skip(1).flatten().collect();
            }
        }
        vec![WordPart::unknown()]
    }

    fn words_of(&mut self, nodes: &[Syntax<'_>]) -> Vec<Word> {
        match (nodes.first(), nodes.last()) {
            (Some(first), Some(last)) => self.words(nodes, first.start_byte()..last.end_byte()),
            _ => Vec::new(),
        }
    }

    /// Splits `range` into words at spaces, since `prepass` has removed the quoting. `nodes` supplies the
    /// substitutions.
    fn words(&mut self, nodes: &[Syntax<'_>], range: Range<usize>) -> Vec<Word> {
        let mut words = vec![Word::new()];
        let mut at = range.start;
        let mut unread: Vec<_> = nodes.iter().rev().copied().collect();
        while let Some(node) = unread.pop() {
            if !matches!(node.kind(), "command_substitution" | "process_substitution") {
                unread.extend(children(node).into_iter().rev());
                continue;
            }
            let before = self.code(at..node.start_byte());
            self.split(before.trim_end_matches(QUOTED), &mut words);
            let splits = !before.ends_with(QUOTED) && node.kind() == "command_substitution";
            let script = Rc::new(self.sequence(&children(node)));
            words
                .last_mut()
                .into_iter()
                .for_each(|word| word.push(WordPart::Output { script: script.clone(), splits }));
            at = node.end_byte();
        }
        self.split(self.code(at..range.end), &mut words);
        words.retain(|word| !word.is_empty());
        words
    }

    fn split(&self, code: &str, words: &mut Vec<Word>) {
        for (index, mut piece) in code.split([' ', '\t', '\n']).enumerate() {
            let mut word = if index == 0 { words.pop().unwrap_or_default() } else { Word::new() };
            while let Some(first) = piece.chars().next() {
                if let Some((lifted, rest)) = self.placeholder(piece) {
                    word.extend(if let Lifted::WordPart(part) = lifted { Some(part.clone()) } else { None });
                    piece = rest;
                } else {
                    let skip = first.len_utf8();
                    let (text, rest) = piece.split_at(piece[skip..].find(OPEN).map_or(piece.len(), |end| end + skip));
                    word.push(WordPart::Text(text.into()));
                    piece = rest;
                }
            }
            words.push(word);
        }
    }

    /// What the placeholder at the start of `code` stands for, and the code after it.
    fn placeholder<'c>(&self, code: &'c str) -> Option<(&'a Lifted, &'c str)> {
        let (index, rest) = code.strip_prefix(OPEN)?.split_once(CLOSE)?;
        Some((self.skeleton.lifted.get(index.parse::<usize>().ok()?)?, rest))
    }
}
