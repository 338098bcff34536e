//! Parses the part of PowerShell that agents write: quoting, variables, pipelines, conditions, loops and functions.

use std::rc::Rc;

mod cmdlets;

use super::cursor::Cursor;
use super::syntax::{Assignment, Extent, Form, Link, MAX_DEPTH, Node, Parsed, Redirect, Stream, Word, WordPart, word};

const MAX_TOKENS: usize = 20_000;
/// How far past a `[` the variable is looked for, as in `[string]$name = …`.
const MAX_TYPE_BYTES: usize = 256;

pub(super) fn parse(source: &str) -> Parsed {
    let mut reader = Reader { input: Cursor { rest: source }, depth: 0, tokens: 0, extent: Extent::Whole };
    let root = reader.block(None);
    Parsed { root, extent: reader.extent }
}

/// One element of a command.
enum Token {
    /// Unquoted text, which can name a command or an option.
    Bare(String),
    /// A string, variable or parenthesised expression.
    Value(Word),
    /// `@(a, b)` or `a, b`.
    List(Vec<Word>),
    /// `{ ... }`.
    Block(Node),
}

impl Token {
    pub(super) fn into_words(self) -> Vec<Word> {
        match self {
            Self::Bare(text) => vec![word(&text)],
            Self::Value(value) => vec![value],
            Self::List(words) => words,
            Self::Block(_) => vec![vec![WordPart::unknown()]],
        }
    }
}

struct Reader<'a> {
    input: Cursor<'a>,
    depth: usize,
    tokens: usize,
    extent: Extent,
}

fn is_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

impl Reader<'_> {
    /// Whether parsing is over. It gives up on the rest of the script once a limit is passed.
    fn is_done(&mut self) -> bool {
        self.tokens += 1;
        if self.depth > MAX_DEPTH || self.tokens > MAX_TOKENS {
            self.extent = Extent::Cut;
            self.input.rest = "";
        }
        self.input.rest.is_empty()
    }

    fn skip_space(&mut self, and_lines: bool) {
        loop {
            self.input.take_until(|c| !c.is_whitespace() || (c == '\n' && !and_lines));
            if self.input.eat("<#") {
                self.input.take_before("#>");
                self.input.eat("#>");
            } else if self.input.eat("#") {
                self.input.take_before("\n");
            } else if !self.input.eat("`\n") && !self.input.eat("`\r\n") {
                return;
            }
        }
    }

    /// Skips to the next word, over line ends too, and takes it if it is this one.
    fn eat_keyword(&mut self, keyword: &str) -> bool {
        let before = self.input.rest;
        self.skip_space(true);
        let is_sign = !keyword.starts_with(is_name);
        let found = if is_sign {
            self.input.eat(keyword)
        } else {
            self.input.take_until(|c| !is_name(c) && c != '-' && c != '.').eq_ignore_ascii_case(keyword)
        };
        if !found {
            self.input.rest = before;
        }
        found
    }

    fn block(&mut self, closer: Option<&str>) -> Node {
        self.depth += 1;
        let mut statements = Vec::new();
        loop {
            self.skip_space(true);
            if closer.is_some_and(|closer| self.input.eat(closer)) {
                break;
            }
            if self.is_done() {
                self.extent.expect_valid(closer.is_none());
                break;
            }
            if self.input.rest.starts_with([';', ')', '}']) {
                self.input.take(1);
            } else {
                statements.push(self.statement());
            }
        }
        self.depth -= 1;
        if statements.len() == 1 { statements.remove(0) } else { Node::Sequence(statements) }
    }

    fn braces(&mut self) -> Node {
        if self.eat_keyword("{") { self.block(Some("}")) } else { Node::nothing() }
    }

    fn condition(&mut self) -> Node {
        if self.eat_keyword("($false)") {
            return Node::command(vec![word("false")]);
        }
        if self.eat_keyword("($true)") {
            return Node::nothing();
        }
        let script = if self.eat_keyword("(") { self.block(Some(")")) } else { Node::nothing() };
        Node::undecided(vec![output(script)])
    }

    fn statement(&mut self) -> Node {
        if self.eat_keyword("if") {
            let mut arms = vec![(self.condition(), self.braces())];
            while self.eat_keyword("elseif") && !self.is_done() {
                arms.push((self.condition(), self.braces()));
            }
            let otherwise = if self.eat_keyword("else") { self.braces() } else { Node::nothing() };
            Node::If(arms, Box::new(otherwise))
        } else if self.eat_keyword("foreach") {
            self.eat_keyword("(");
            self.eat_keyword("$");
            let variable = self.input.take_until(|c| !is_name(c)).to_lowercase();
            self.eat_keyword("in");
            let items = cmdlets::elements(self.block(Some(")")));
            Node::For { variable, items, body: Box::new(self.braces()) }
        } else if self.eat_keyword("while") || self.eat_keyword("for") {
            Node::While { condition: Box::new(self.condition()), body: Box::new(self.braces()) }
        } else if self.eat_keyword("do") {
            cmdlets::for_each(self.braces())
        } else if self.eat_keyword("try") || self.eat_keyword("finally") {
            self.braces()
        } else if self.eat_keyword("catch") {
            self.input.take_before("{");
            Node::If(vec![(Node::undecided(Vec::new()), Node::nothing())], Box::new(self.braces()))
        } else if self.eat_keyword("param") {
            self.condition();
            Node::nothing()
        } else if self.eat_keyword("function") {
            self.function()
        } else {
            self.assignment().unwrap_or_else(|| self.chain())
        }
    }

    fn function(&mut self) -> Node {
        self.skip_space(false);
        let name = self.input.take_until(|c| c.is_whitespace() || c == '{' || c == '(').to_lowercase();
        self.input.take_before("{");
        Node::Function(name, Rc::new(self.braces()))
    }

    fn assignment(&mut self) -> Option<Node> {
        let mut ahead = Cursor { rest: self.input.rest };
        if ahead.eat("[") {
            ahead.take(ahead.rest.bytes().take(MAX_TYPE_BYTES).position(|byte| byte == b'$' || byte == b'\n')?);
        }
        let name = ahead.eat("$").then(|| variable_name(&mut ahead))?;
        ahead.take_until(|c| c != ' ');
        let appends = ahead.eat("+");
        ahead.eat("=").then(|| self.input.rest = ahead.rest)?;
        self.skip_space(true);
        self.depth += 1;
        let value = if self.is_done() { Node::nothing() } else { self.statement() };
        self.depth -= 1;
        let assignment = Assignment { name, values: cmdlets::elements(value), is_array: true, appends };
        Some(Node::Command { assignments: vec![assignment], words: Vec::new() })
    }

    fn chain(&mut self) -> Node {
        let first = self.pipeline();
        let mut rest = Vec::new();
        while let Some(link) = [("&&", Link::And), ("||", Link::Or)].iter().find(|(sign, _)| self.input.eat(sign)) {
            self.skip_space(true);
            rest.push((link.1, self.pipeline()));
        }
        Node::chain(first, rest)
    }

    fn pipeline(&mut self) -> Node {
        let mut stages = vec![self.command()];
        while !self.input.rest.starts_with("||") && self.input.eat("|") {
            self.skip_space(true);
            stages.push(self.command());
        }
        Node::pipeline(stages)
    }

    fn command(&mut self) -> Node {
        let is_invoked = !self.input.rest.starts_with("&&") && (self.input.eat("&") || self.input.eat(". "));
        let (mut tokens, mut redirects) = (Vec::<Token>::new(), Vec::new());
        loop {
            self.skip_space(false);
            if self.is_done()
                || self.input.rest.starts_with(['\n', ';', '|', ')', '}'])
                || self.input.rest.starts_with("&&")
            {
                return cmdlets::command(tokens, is_invoked).redirected(redirects);
            }
            if let Some(redirect) = self.redirect() {
                redirects.push(redirect);
            } else if self.input.eat(",") {
                self.skip_space(true);
                let mut list = tokens.pop().map(Token::into_words).unwrap_or_default();
                list.extend(self.token().into_words());
                tokens.push(Token::List(list));
            } else {
                tokens.push(self.token());
            }
        }
    }

    fn redirect(&mut self) -> Option<Redirect> {
        if self.input.eat("2>&1") || self.input.eat("*>&1") {
            return Some(Redirect::ErrorsToOutput);
        }
        let signs = [(">", Stream::Output), ("1>", Stream::Output), ("2>", Stream::Errors), ("*>", Stream::Both)];
        let (_, stream) = signs.into_iter().find(|(sign, _)| self.input.eat(sign))?;
        let appends = self.input.eat(">");
        self.skip_space(false);
        let path = if self.input.eat("$null") { word("/dev/null") } else { self.token().into_words().concat() };
        Some(Redirect::Write { stream, path, appends })
    }

    fn token(&mut self) -> Token {
        if self.input.eat("{") || self.input.eat("@{") {
            return Token::Block(self.block(Some("}")));
        }
        if self.input.eat("@(") {
            return Token::List(cmdlets::elements(self.block(Some(")"))));
        }
        if self.input.eat("@'") {
            let text = self.input.take_before("\n'@");
            self.extent.expect_valid(self.input.eat("\n'@"));
            return Token::Value(word(text.split_once('\n').map_or("", |(_, text)| text.trim_end_matches('\r'))));
        }
        if self.input.eat("@\"") {
            self.input.take_before("\n");
            self.input.eat("\n");
            return Token::Value(self.expandable("\n\"@"));
        }
        if self.input.rest.strip_prefix('@').is_some_and(|rest| rest.starts_with(is_name)) {
            self.input.take(1);
            return Token::Value(vec![self.variable(Form::Elements)]);
        }
        self.joined_parts()
    }

    fn joined_parts(&mut self) -> Token {
        let is_special = |c: char| c.is_whitespace() || ";|&(){}'\"$`".contains(c);
        if !self.input.rest.starts_with(is_special) {
            let text = self.input.take_until(is_special);
            if !self.input.rest.starts_with(['\'', '"', '$']) {
                return Token::Bare(text.to_owned());
            }
            return Token::Value([word(text), self.parts()].concat());
        }
        let before = self.input.rest.len();
        let parts = self.parts();
        if self.input.rest.len() == before {
            self.input.next_char();
        }
        Token::Value(parts)
    }

    fn parts(&mut self) -> Word {
        let mut parts = Word::new();
        while !self.is_done() && !self.input.rest.starts_with("`\n") && !self.input.rest.starts_with("`\r") {
            if self.input.eat("'") {
                parts.extend(word(&self.literal()));
            } else if self.input.eat("\"") {
                parts.extend(self.expandable("\""));
            } else if self.input.eat("$(") || self.input.eat("(") {
                parts.extend(output(self.block(Some(")"))));
                self.skip_members();
            } else if self.input.eat("$") {
                let mut variable = self.variable(Form::Elements);
                if let (true, WordPart::Variable { form, .. }) = (self.skip_members(), &mut variable) {
                    *form = Form::Changed;
                }
                parts.push(variable);
            } else if self.input.eat("`") {
                parts.extend(word(&self.escaped()));
            } else {
                match self.input.take_until(|c| c.is_whitespace() || ";|&(){},>'\"$`".contains(c)) {
                    "" => break,
                    text => parts.extend(word(text)),
                }
            }
        }
        parts
    }

    /// Skips `.Trim()` or `[0]`, and says whether there was one.
    fn skip_members(&mut self) -> bool {
        let has_members = self.input.rest.starts_with(['.', '[']);
        if has_members {
            self.input.take_until(|c| !is_name(c) && !".[]-".contains(c));
            if self.input.eat("(") {
                self.block(Some(")"));
            }
        }
        has_members
    }

    fn literal(&mut self) -> String {
        let mut text = self.input.take_before("'").to_owned();
        while self.input.eat("''") {
            text.push('\'');
            text.push_str(self.input.take_until(|c| c == '\''));
        }
        self.extent.expect_valid(self.input.eat("'"));
        text
    }

    fn expandable(&mut self, closer: &str) -> Word {
        let (mut parts, mut text) = (Word::new(), String::new());
        loop {
            text.push_str(self.input.take_until(|c| matches!(c, '"' | '$' | '`' | '\n')));
            if closer == "\"" && self.input.eat("\"\"") {
                text.push('"');
                continue;
            }
            if self.input.eat(closer) {
                break;
            }
            let Some(c) = self.input.next_char() else {
                self.extent.expect_valid(false);
                break;
            };
            if c == '$' && self.input.rest.starts_with(|c| is_name(c) || c == '(' || c == '{') && !self.is_done() {
                parts.extend(word(&std::mem::take(&mut text)));
                let is_script = self.input.eat("(");
                parts.extend(if is_script { output(self.block(Some(")"))) } else { vec![self.variable(Form::Value)] });
            } else if c == '`' {
                text.push_str(&self.escaped());
            } else {
                text.push(c);
            }
        }
        parts.extend(word(text.trim_end_matches('\r')));
        parts
    }

    fn escaped(&mut self) -> String {
        let unescape = |c| match c {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            other => other,
        };
        self.input.next_char().map(unescape).into_iter().collect()
    }

    fn variable(&mut self, form: Form) -> WordPart {
        let name = variable_name(&mut self.input);
        WordPart::Variable { name: if name == "args" { "@".to_owned() } else { name }, form, splits: false }
    }
}

/// The name after a `$`, in lower case and without its scope.
fn variable_name(input: &mut Cursor<'_>) -> String {
    let braced = input.eat("{");
    let mut name = input.take_until(|c| !is_name(c) && c != '?').to_lowercase();
    if ["env", "script", "global"].contains(&name.as_str()) && input.eat(":") {
        name = input.take_until(|c| !is_name(c)).to_lowercase();
    }
    let _ = braced && input.eat("}");
    name
}

pub(super) fn output(script: Node) -> Word {
    vec![WordPart::Output { script: Rc::new(script), splits: false }]
}
