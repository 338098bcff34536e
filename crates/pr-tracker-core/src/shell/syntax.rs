//! The syntax tree that POSIX and PowerShell scripts are both parsed into.

use std::rc::Rc;

use super::value::UNKNOWN;

/// How deep a tree may be. The parsers leave out what lies deeper.
pub(super) const MAX_DEPTH: usize = 32;

/// A script, as far as it could be read.
pub(super) struct Parsed {
    pub(super) root: Node,
    pub(super) extent: Extent,
}

/// How much of a script was read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Extent {
    /// Part of the script was left out at one of our limits.
    Cut,
    /// Part of the script was malformed.
    Malformed,
    Whole,
}

impl Extent {
    pub(super) fn expect_room(&mut self, has_room: bool) {
        if !has_room {
            *self = Self::Cut;
        }
    }

    pub(super) fn expect_valid(&mut self, is_valid: bool) {
        if !is_valid {
            *self = Self::Malformed.min(*self);
        }
    }
}

#[derive(Debug, Clone)]
pub(super) enum Node {
    Command {
        assignments: Vec<Assignment>,
        words: Vec<Word>,
    },
    Redirected(Box<Node>, Vec<Redirect>),
    Sequence(Vec<Node>),
    /// Commands joined by `&&` and `||`.
    Chain(Box<Node>, Vec<(Link, Node)>),
    Pipeline(Vec<Node>),
    Not(Box<Node>),
    Background(Box<Node>),
    Subshell(Box<Node>),
    /// Conditions with their bodies, then the `else`.
    If(Vec<(Node, Node)>, Box<Node>),
    /// The subject, then patterns with their bodies.
    Case(Word, Vec<(Vec<Word>, Node)>),
    For {
        variable: String,
        items: Vec<Word>,
        body: Box<Node>,
    },
    While {
        condition: Box<Node>,
        body: Box<Node>,
    },
    Function(String, Rc<Node>),
}

impl Node {
    pub(super) fn nothing() -> Self {
        Self::Sequence(Vec::new())
    }

    pub(super) fn command(words: Vec<Word>) -> Self {
        Self::Command { assignments: Vec::new(), words }
    }

    /// A condition that may go either way, after its words are expanded.
    pub(super) fn undecided(words: Vec<Word>) -> Self {
        let mut subject = vec![WordPart::unknown()];
        subject.extend(words.into_iter().flatten());
        Self::command(vec![word("test"), word("-e"), subject])
    }

    pub(super) fn redirected(self, redirects: Vec<Redirect>) -> Self {
        match self {
            _ if redirects.is_empty() => self,
            Self::Redirected(inner, mut earlier) => {
                earlier.extend(redirects);
                Self::Redirected(inner, earlier)
            }
            _ => Self::Redirected(Box::new(self), redirects),
        }
    }

    pub(super) fn pipeline(mut stages: Vec<Self>) -> Self {
        if stages.len() == 1 { stages.remove(0) } else { Self::Pipeline(stages) }
    }

    pub(super) fn chain(first: Self, rest: Vec<(Link, Self)>) -> Self {
        if rest.is_empty() { first } else { Self::Chain(Box::new(first), rest) }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Link {
    And,
    Or,
}

#[derive(Debug, Clone)]
pub(super) struct Assignment {
    pub(super) name: String,
    pub(super) values: Vec<Word>,
    pub(super) is_array: bool,
    pub(super) appends: bool,
}

#[derive(Debug, Clone)]
pub(super) enum Redirect {
    /// A heredoc or here-string.
    Text(Word),
    Read(Word),
    Write {
        stream: Stream,
        path: Word,
        appends: bool,
    },
    /// `2>&1`.
    ErrorsToOutput,
    /// `>&2`.
    OutputToErrors,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Stream {
    Output,
    Errors,
    Both,
}

pub(super) type Word = Vec<WordPart>;

pub(super) fn word(text: &str) -> Word {
    vec![WordPart::Text(text.into())]
}

#[derive(Debug, Clone)]
pub(super) enum WordPart {
    Text(Rc<str>),
    Variable {
        name: String,
        form: Form,
        splits: bool,
    },
    /// A command substitution.
    Output {
        script: Rc<Node>,
        splits: bool,
    },
}

impl WordPart {
    pub(super) fn unknown() -> Self {
        Self::Text(UNKNOWN.to_string().into())
    }
}

/// What is taken from a variable.
#[derive(Debug, Clone)]
pub(super) enum Form {
    Value,
    /// Each element as a word of its own.
    Elements,
    /// The value, or this text if there is none.
    Or(String),
    /// A slice, replacement or other change that is not followed.
    Changed,
}
