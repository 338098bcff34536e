//! Commands that people give to bots.

use super::{REQUEST_WORDS, VERBS, is_in};
use crate::pr::bots;

/// Slash commands that take arguments. Any other counts only on its own, since `/health times out` is about a path.
const WITH_ARGUMENTS: &str = "assign unassign cc uncc kind area sig priority triage label remove-label milestone \
    lifecycle remove-lifecycle test retest override cherry-pick cherrypick backport azp run rerun deploy benchmark \
    gemini q review improve describe lgtm approve hold";

/// The words that may follow any command that takes arguments.
const ARGUMENTS: &str = "all cancel run review summary help bug feature cleanup documentation accepted stale full";

/// What may follow a bot's name in a request for a review or a build, as opposed to a request to change the code.
const ROUTINE_WORDS: &str = "review re-review rereview full run please pls again this the pr pull request can could \
    you code latest changes summary help r+ r- try retry rollup ping";

/// Whole lines that CI and contributor agreements take as commands.
const BARE_COMMANDS: &str = "recheck,retest this please,test this please,ok to test";

/// Whether a line is a command such as `/retest` or `/assign @ann`.
pub(super) fn is_slash_command(line: &str) -> bool {
    const MAX_PLAIN_ARGUMENTS: usize = 1;
    let mut words = line.split_whitespace();
    let Some(name) = words.next().and_then(|word| word.strip_prefix('/')) else { return false };
    let arguments: Vec<&str> = words.collect();
    let is_name = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let is_plain_word = |word: &&&str| !is_in(word, ARGUMENTS) && !word.contains(['@', '-', '/', '_', '=']);
    let is_prose =
        |word: &&str| !word.is_ascii() || word.contains(['?', '`']) || is_in(word, REQUEST_WORDS) || is_in(word, VERBS);
    let are_arguments = is_in(name, WITH_ARGUMENTS)
        && arguments.iter().filter(is_plain_word).count() <= MAX_PLAIN_ARGUMENTS
        && !arguments.iter().any(is_prose);
    is_name && (arguments.is_empty() || are_arguments)
}

/// Whether a line asks a bot for routine work, as `@codex review` and `bors r+` do.
pub(super) fn is_review_command(line: &str, extra_bots: &[String]) -> bool {
    if BARE_COMMANDS.split(',').any(|command| command.eq_ignore_ascii_case(line)) {
        return true;
    }
    let mut words = line.split_whitespace().map(|word| word.trim_end_matches([',', '.', '!', '?', ':'])).peekable();
    let Some(first) = words.next() else { return false };
    let is_bot = match first.strip_prefix('@') {
        Some(name) => bots::called(name).is_some() || extra_bots.iter().any(|bot| bot.eq_ignore_ascii_case(name)),
        None if first == "bors" && words.peek() == Some(&"merge") => words.next().is_some(),
        None => is_in(first, "bors bugbot cursor"),
    };
    is_bot && line.contains(' ') && words.all(|word| is_in(word, ROUTINE_WORDS) || word.starts_with("r="))
}
