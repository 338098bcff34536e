//! Translates PowerShell commands into POSIX ones, so that one interpreter serves both dialects.

use super::{Token, output};
use crate::shell::syntax::{Node, Redirect, Stream, Word, WordPart, word};

/// Stands for an expression used as a statement, which prints its values, one a line.
const PRINT_VALUES: [&str; 2] = ["printf", "%s\\n"];

pub(super) fn command(mut tokens: Vec<Token>, is_invoked: bool) -> Node {
    let name = match tokens.first() {
        Some(Token::Bare(name)) if !name.starts_with(['-', '!', '[']) && !name.starts_with(char::is_numeric) => {
            name.to_lowercase()
        }
        Some(Token::Block(_)) if is_invoked => return block_among(tokens),
        Some(_) if is_invoked => return Node::command(words(tokens)),
        Some(_) => return expression(tokens),
        None => return Node::nothing(),
    };
    tokens.remove(0);
    let run = |program: &str, arguments: Vec<Word>| Node::command([vec![word(program)], arguments].concat());
    match name.as_str() {
        "write-host" | "write-output" | "write" | "echo" => run("echo", operands(tokens)),
        "write-error" | "write-warning" => run("echo", operands(tokens)).redirected(vec![Redirect::OutputToErrors]),
        "set-location" | "push-location" | "sl" | "cd" => run("cd", operands(tokens)),
        "pop-location" => run("popd", Vec::new()),
        "get-content" | "gc" | "type" => run("cat", operands(tokens)),
        "tee-object" | "tee" => run("tee", operands(tokens)),
        "out-string" | "out-host" => run("cat", Vec::new()),
        "out-null" | "set-clipboard" => Node::nothing(),
        "select-object" | "select" | "select-string" | "sls" | "where-object" | "where" | "?" | "sort-object"
        | "convertfrom-json" | "convertto-json" | "format-list" | "format-table" => run("sed", operands(tokens)),
        "get-command" | "gcm" | "get-help" | "write-verbose" | "write-debug" => run("which", Vec::new()),
        "set-content" | "add-content" | "out-file" => {
            let mut operands = operands(tokens).into_iter();
            let path = operands.next().unwrap_or_default();
            let source = operands.next().map_or_else(|| run("cat", Vec::new()), |value| run("echo", vec![value]));
            source.redirected(vec![Redirect::Write { stream: Stream::Output, path, appends: name == "add-content" }])
        }
        "invoke-expression" | "iex" => run("pwsh", [vec![word("-Command")], operands(tokens)].concat()),
        "foreach-object" | "foreach" | "%" => for_each(block_among(tokens)),
        "invoke-command" | "icm" | "measure-command" => block_among(tokens),
        "start-job" => Node::Background(Box::new(block_among(tokens))),
        "start-process" => Node::Background(Box::new(start_process(tokens))),
        "throw" => run("exit", vec![word("1")]),
        "return" if !tokens.is_empty() => Node::Sequence(vec![command(tokens, false), run("return", Vec::new())]),
        _ => run(&name, words(tokens)),
    }
}

/// A loop over the pipeline's input, which is in `$_`.
pub(super) fn for_each(body: Node) -> Node {
    Node::While { condition: Box::new(Node::command(vec![word("read"), word("_")])), body: Box::new(body) }
}

/// The values that a statement yields.
pub(super) fn elements(statement: Node) -> Vec<Word> {
    let is = |word: &Word, text: &str| matches!(&word[..], [WordPart::Text(typed)] if **typed == *text);
    match statement {
        Node::Command { words, .. }
            if words.len() >= 2 && words.iter().zip(PRINT_VALUES).all(|(w, text)| is(w, text)) =>
        {
            words.into_iter().skip(2).collect()
        }
        Node::Sequence(statements) => statements.into_iter().flat_map(elements).collect(),
        other => vec![output(other)],
    }
}

fn expression(tokens: Vec<Token>) -> Node {
    let is_sum = tokens.iter().skip(1).step_by(2).all(|token| matches!(token, Token::Bare(sign) if sign == "+"));
    let values = match tokens.len() {
        1 => words(tokens),
        _ if is_sum => vec![words(tokens.into_iter().step_by(2).collect()).concat()],
        _ => {
            let operands = tokens.into_iter().filter(|token| !matches!(token, Token::Bare(_))).collect();
            vec![[vec![WordPart::unknown()], words(operands).concat()].concat()]
        }
    };
    Node::command(PRINT_VALUES.into_iter().map(word).chain(values).collect())
}

/// Translates `Start-Process`. Its `-ArgumentList` is one string or a list, and is split into words again.
fn start_process(tokens: Vec<Token>) -> Node {
    Node::command([vec![word("eval")], operands(tokens)].concat())
}

fn words(tokens: Vec<Token>) -> Vec<Word> {
    tokens
        .into_iter()
        .filter(|token| !matches!(token, Token::Bare(text) if text == "--%"))
        .flat_map(Token::into_words)
        .collect()
}

/// A cmdlet's arguments without its parameter names, and without the values that only say how it prints.
fn operands(tokens: Vec<Token>) -> Vec<Word> {
    let mut operands = Vec::new();
    let mut tokens = tokens.into_iter();
    while let Some(token) = tokens.next() {
        match token {
            Token::Bare(name) if name.starts_with('-') => {
                if ["-foregroundcolor", "-backgroundcolor", "-encoding"].contains(&name.to_lowercase().as_str()) {
                    tokens.next();
                }
            }
            operand => operands.extend(operand.into_words()),
        }
    }
    operands
}

fn block_among(tokens: Vec<Token>) -> Node {
    let block = tokens.into_iter().find_map(|token| if let Token::Block(block) = token { Some(block) } else { None });
    block.unwrap_or_else(Node::nothing)
}
