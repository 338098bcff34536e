//! Whether a person's comment asks anything of the PR's author, and what of it to quote.
//!
//! A needless wake costs little and a lost request costs much, so whatever is not plainly chatter is feedback.

mod assent;
mod command;

use self::assent::is_assent;
use self::command::{is_review_command, is_slash_command};
use super::bots;
use super::markdown::{Block, Document, Kind, Piece, Style, mentions_in, render};

/// Words that may stand before the logins that a sentence is addressed to.
const GREETINGS: &str = "hi hey hello ping friendly gentle";

/// All that a sentence may say besides its logins, if it only calls on them.
const CALL_WORDS: &str = "cc fyi ping ptal wdyt thoughts any please pls can could would you take have a another look \
    at this it review for visibility awareness and too also as well what do think when get chance mind taking";

/// After these a login is the subject of the sentence, as in "@ann is right".
const VERBS: &str = "is isn't was wasn't has hasn't had should shouldn't must needs says said suggested mentioned \
    asked wants thinks made raised pointed noted found seems looks doesn't goes belongs here annotation annotations tag decorator";

/// Names that follow `@` in code, which people do not always put in backticks.
const ANNOTATIONS: &str = "param return returns throws deprecated since see todo override nullable nonnull notnull \
    test inject autowired transactional property staticmethod classmethod dataclass pytest media import apply \
    ts-ignore ts-expect-error ts-nocheck type internal latest cached_property entity component bean patch \
    fixture all everyone author";

/// Words that make a sentence a request or a complaint.
const REQUEST_WORDS: &str = "please should must need needs why missing wrong broken breaks fails fix add remove \
    rename revert use also but not don't doesn't";

/// How a PR's author explains it to a reviewer, or turns a request down.
const EXPLANATIONS: &str = "on purpose,intentional,intentionally,intended,deliberate,deliberately,by design,\
    not needed,no need,not necessary,won't fix,out of scope,as is,as it is,is fine,that's fine,it's fine,done,\
    fixed in,addressed in,already handled,already covered";

/// Words with which the user may be telling the agent to act on what a reviewer wrote.
const ORDERS: &str = "yes yeah yep ok okay sure agreed agree right do go let's make change keep try move drop apply \
    update handle instead";

/// Whether a reply explains or declines, and asks for nothing.
pub(super) fn only_explains(reply: &str) -> bool {
    let explains = |sentence: &str| {
        let spaced = format!(" {} ", words(sentence).join(" "));
        let without = |rest: String, phrase| rest.replace(&format!(" {phrase} "), " ");
        let rest = EXPLANATIONS.split(',').fold(spaced.clone(), without);
        // An order can give its reason too, but does not open with it.
        (rest != spaced || spaced.starts_with(" because ")) && !sentence.contains('?') && !may_ask(&rest)
    };
    let all = || reply.lines().flat_map(sentences).filter(|sentence| !sentence.trim().is_empty());
    all().any(explains) && all().all(|sentence| explains(sentence) || is_assent(sentence))
}

/// Whether a reply has any sign of a request or an order.
pub(super) fn may_ask(reply: &str) -> bool {
    let words = words(&reply.replace('\n', " "));
    is_request(reply, &words) || words.iter().any(|word| is_in(word, ORDERS))
}

/// Whether all of a person's comment is thanks or assent, a command to a bot, or addressed only to other people.
///
/// `us` holds the logins that stand for the agent: the watching login and the PR's author. `extra_bots` holds the
/// logins that the user says are bots.
pub fn is_chatter(document: &Document, us: &[&str], extra_bots: &[String]) -> bool {
    let own: Vec<&Block> = document.blocks.iter().filter(|block| !block.is_quoted).collect();
    let proses: Vec<String> = own.iter().map(|block| block.prose()).collect();
    let is_for_us = proses.iter().any(|prose| mentions_in(prose).any(|login| is_among(login, us)));
    let audience = Audience { is_for_us, extra_bots };
    let is_paragraph = |block: &&Block| block.depth == 0 && matches!(block.kind, Kind::Paragraph | Kind::Heading(_));
    // A quotation or a picture on its own points at something.
    let has_words = proses.iter().any(|prose| !prose.trim().is_empty());
    // Markdown takes a line that directly follows a quotation for part of it, though it is often the reply.
    let may_hide_reply = |block: &Block| block.is_quoted && block.prose().trim().contains('\n');
    (has_words || document.blocks.is_empty())
        && !document.blocks.iter().any(may_hide_reply)
        && own.iter().all(is_paragraph)
        && proses.iter().all(|prose| audience.is_idle_paragraph(prose))
}

/// A person's comment as it is quoted: their prose, then their folds. It is neither masked nor bounded.
pub fn person_quote(document: &Document) -> String {
    let (prose, folds): (Vec<_>, Vec<_>) = document.blocks.iter().partition(|block| block.depth == 0);
    let quote = render(prose.into_iter().chain(folds), Style::Person);
    let mut pieces = document.blocks.iter().flat_map(|block| &block.pieces);
    if quote.is_empty() && pieces.any(|piece| matches!(piece, Piece::Image(_))) { "[image]".to_owned() } else { quote }
}

struct Audience<'a> {
    /// The comment mentions us, so none of it is only for others.
    is_for_us: bool,
    extra_bots: &'a [String],
}

impl Audience<'_> {
    fn is_idle_paragraph(&self, prose: &str) -> bool {
        prose.lines().map(str::trim).all(|line| {
            if is_slash_command(line) || is_review_command(line, self.extra_bots) {
                return true;
            }
            if line.contains(|c: char| c.is_alphabetic() && !c.is_ascii()) {
                return false;
            }
            let mut is_with_others = false;
            sentences(line).all(|sentence| {
                let words = words(sentence);
                let goes_on =
                    is_with_others && (words.iter().any(|word| word == "you") || !is_request(sentence, &words));
                let is_to_others = self.are_others(sentence) && opens_with_login(&words);
                is_with_others |= is_to_others && !is_assent(sentence);
                is_assent(sentence) || goes_on || is_to_others || self.calls_others(sentence, &words)
            })
        })
    }

    /// Whether the sentence mentions someone, and nobody whom it mentions can be the agent.
    fn are_others(&self, sentence: &str) -> bool {
        let is_other = |login: &str| {
            let is_coding_agent = bots::called(login).is_some_and(bots::Bot::is_coding_agent);
            !is_coding_agent && !is_in(login, ANNOTATIONS)
        };
        !self.is_for_us && mentions_in(sentence).next().is_some() && mentions_in(sentence).all(is_other)
    }

    /// Whether the sentence does no more than call on other people or a team.
    fn calls_others(&self, sentence: &str, words: &[String]) -> bool {
        let is_team = |word: &String| word.starts_with('@') && word.contains('/');
        let is_for_others = self.are_others(sentence) || !self.is_for_us && words.iter().any(is_team);
        is_for_others && is_call(words)
    }
}

/// Whether the words name people and call on them, and say nothing else.
fn is_call(words: &[String]) -> bool {
    let is_plain = |word: &String| is_in(word, CALL_WORDS) || is_in(word, GREETINGS);
    words.iter().any(is_plain) && words.iter().all(|word| word.starts_with('@') || is_plain(word))
}

/// Whether the sentence starts by addressing someone. One who agrees with them may be making their request again.
fn opens_with_login(words: &[String]) -> bool {
    let mut words = words.iter().skip_while(|word| is_in(word, GREETINGS)).peekable();
    words.peek().is_some_and(|word| word.starts_with('@') && !word.contains(['/', '\'']))
        && words
            .find(|word| !word.starts_with('@') && *word != "and")
            .is_none_or(|word| !is_in(word, VERBS) && !is_in(word, "i we agree agreed +1 right"))
}

fn is_request(sentence: &str, words: &[String]) -> bool {
    sentence.contains(['?', '`', '👎'])
        || sentence.contains("-1")
        || words.iter().any(|word| is_in(word, REQUEST_WORDS))
}

/// The sentences of a line. The `?` of "r? @ann" ends none.
fn sentences(line: &str) -> impl Iterator<Item = &str> {
    let mut previous = ' ';
    let is_end = move |c: char| matches!(std::mem::replace(&mut previous, c), '.' | '!' | '?') && c == ' ';
    line.strip_prefix("r? ").unwrap_or(line).split(is_end)
}

/// The words in lower case, without the punctuation around them. A login keeps its `@`.
fn words(sentence: &str) -> Vec<String> {
    let is_edge = |c: char| !c.is_alphanumeric() && !"@+".contains(c);
    let words = sentence.split([' ', ',']).map(|word| word.trim_matches(is_edge)).filter(|word| !word.is_empty());
    words.map(|word| word.to_lowercase().replace('’', "'")).collect()
}

/// Whether `word` is in a list that is written with spaces between its words.
fn is_in(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

fn is_among(login: &str, logins: &[&str]) -> bool {
    logins.iter().any(|other| other.eq_ignore_ascii_case(login))
}
