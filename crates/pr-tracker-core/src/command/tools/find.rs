//! Finding a command's row in the table of tools.

use super::columns::{Tool, When};
use super::gh_api;
use super::invocation::Invocation;
use super::table::{ALWAYS_OFF, TOOLS};
use crate::shell::{Call, program_name};

const SHORT_TEXT_BYTES: usize = 48;

/// A call that fits a row.
pub(crate) struct ToolMatch<'a> {
    pub(crate) tool: &'static Tool,
    pub(crate) invocation: Invocation<'a>,
}

impl<'a> ToolMatch<'a> {
    /// Finds the row for `call`. If its GraphQL query is unknown, `output` decides which mutation it was.
    pub(crate) fn of(call: &'a Call, output: &str) -> Option<Self> {
        rows(&call.words).find(|Self { tool, invocation }| match tool.when {
            When::Always => true,
            When::NoOperands => invocation.operands.is_empty(),
            When::Given(options) => invocation.value(options).is_some(),
            When::Flagged(flag) => invocation.flag(flag),
            When::WriteTo(paths) => gh_api::writes_to(invocation, paths),
            When::PostTo(paths) => gh_api::posts_to(invocation, paths),
            When::Mutation(names) => gh_api::is_mutation(call, invocation, names, output),
        })
    }

    pub(crate) fn is_off(&self) -> bool {
        self.invocation.flag(ALWAYS_OFF) || self.invocation.flag(self.tool.off)
    }
}

/// Whether these words start a command in the table.
pub(crate) fn is_tool(words: &[String]) -> bool {
    rows(words).next().is_some()
}

fn rows(words: &[String]) -> impl Iterator<Item = ToolMatch<'_>> {
    let name = words.first().map(|word| program_name(word)).unwrap_or_default();
    let commands = TOOLS.iter().flat_map(|tool| tool.commands.iter().map(move |command| (tool, command)));
    commands.filter_map(move |(tool, command)| {
        let (program, path) = command.split_once(' ').unwrap_or((command, ""));
        let mut path = path.split_ascii_whitespace();
        let fits = |synonyms: &str, word: &str| synonyms.split('|').any(|synonym| synonym == word);
        match name.strip_prefix(program)? {
            "" => {}
            rest if program == "git" && fits(path.next()?, rest.strip_prefix('-')?) => {}
            _ => return None,
        }
        let arguments = &words[1..];
        if !path.clone().all(|synonyms| arguments.iter().any(|word| fits(synonyms, word))) {
            return None;
        }
        let mut invocation = Invocation::read(program, arguments, tool.valued);
        let is_next = |synonyms| !invocation.operands.is_empty() && fits(synonyms, invocation.operands.remove(0));
        path.all(is_next).then_some(ToolMatch { tool, invocation })
    })
}

/// Whether the texts hold all the words of some command that has an effect.
pub(crate) fn is_mentioned(texts: &[String]) -> bool {
    let has = |word: &str| texts.iter().any(|text| has_word(text.as_bytes(), word));
    let present: Vec<&str> = PROGRAMS.iter().copied().filter(|program| has(program)).collect();
    if present.is_empty() {
        return false;
    }
    TOOLS.iter().filter(|tool| !tool.effects.is_empty()).any(|tool| {
        let is_named = tool.commands.iter().any(|command| {
            let program = program_of(command);
            present.contains(&program)
                && command[program.len()..].split_ascii_whitespace().all(|synonyms| synonyms.split('|').any(has))
        });
        is_named
            && match tool.when {
                When::PostTo(paths) => paths.iter().filter_map(|path| path.rsplit('/').next()).any(has),
                When::WriteTo(_) => {
                    has("pulls") && ["PATCH", "PUT", "patch", "put", "requested_reviewers"].into_iter().any(has)
                }
                When::Flagged(flag) => has(flag.trim_start_matches('-')),
                When::Mutation(_) => has("graphql"),
                When::Always | When::NoOperands | When::Given(_) => true,
            }
    })
}

/// The programs of the rows that have an effect, once each. Listing them at compile time spares most hooks the table.
const PROGRAMS: &[&str] = {
    const LISTED: ([&str; 32], usize) = {
        let (mut programs, mut count, mut row) = ([""; 32], 0, 0);
        while row < TOOLS.len() {
            let mut commands = if TOOLS[row].effects.is_empty() { &[] } else { TOOLS[row].commands };
            while let [command, rest @ ..] = commands {
                programs[count] = program_of(command);
                let mut first = 0;
                while !programs[first].eq_ignore_ascii_case(programs[count]) {
                    first += 1;
                }
                count += (first == count) as usize;
                commands = rest;
            }
            row += 1;
        }
        (programs, count)
    };
    LISTED.0.split_at(LISTED.1).0
};

const fn program_of(command: &str) -> &str {
    let mut length = 0;
    while length < command.len() && command.as_bytes()[length] != b' ' {
        length += 1;
    }
    command.split_at(length).0
}

fn has_word(text: &[u8], word: &str) -> bool {
    let is_inside_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let is_word_at = |at: usize| {
        let follows_escape = matches!(text[..at], [.., b'\\' | b'`', b'n' | b't']);
        (follows_escape || !text[..at].last().is_some_and(is_inside_word))
            && !text.get(at + word.len()).is_some_and(is_inside_word)
    };
    // Preparing a fast search costs more than going through a short text.
    if text.len() <= SHORT_TEXT_BYTES {
        let word = word.as_bytes();
        (0..text.len()).any(|at| text[at] == word[0] && text[at..].starts_with(word) && is_word_at(at))
    } else {
        memchr::memmem::find_iter(text, word).any(is_word_at)
    }
}
