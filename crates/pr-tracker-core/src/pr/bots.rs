//! What a bot's text says: a finding, progress, or something that needs no action.

mod general;
mod outline;
mod sign;
mod table;
mod trim;

use self::outline::{Line, Outline};
use self::sign::{Sign, Words};
use super::markdown::{Document, Kind, Style, render};
use crate::base::digest::digest;

/// What is known of one bot. Its phrases are written as `Words` has them.
#[derive(Debug)]
pub struct Bot {
    /// The logins of its apps, without `[bot]`.
    apps: &'static [&'static str],
    /// The logins of its plain user accounts.
    accounts: &'static [&'static str],
    /// What people also call it in a mention.
    aliases: &'static [&'static str],
    role: Role,
    /// It changes code when asked, so a request to it may be meant for the agent that we serve.
    codes: bool,
    /// How to read a top-level comment that has no section of findings.
    comments: Prose,
    /// How to read a review's body that has no section of findings.
    reviews: Prose,
    /// Signs that it is still working, and will edit or replace this text.
    reviewing: &'static [Sign],
    /// Signs that a finding is fixed or withdrawn.
    addressed: &'static [Sign],
    /// Signs that the whole text is a summary, a limit or a report that it found nothing.
    notices: &'static [Sign],
    /// Signs that the whole text is a finding or a request.
    requests: &'static [Sign],
    /// Phrases in the titles of its folds and sections of findings, the most serious first.
    findings: &'static [&'static str],
    /// Phrases in the titles of the folds and sections that are dropped.
    noise: &'static [&'static str],
    /// The first words of the paragraphs that are dropped.
    boilerplate: &'static [&'static str],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Role {
    /// It reviews pull requests.
    Reviewer,
    /// It reports on builds, deployments or its own work.
    Reporter,
    /// Its login says nothing about what it writes.
    Unknown,
}

/// How a bot's free prose is read outside a thread.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Prose {
    /// It is no finding, unless a review bot urges a fix in so many words.
    Summary,
    /// It is also a finding if it has a list.
    Listed,
    /// It is a finding if it has a general heading of findings, or a severity badge.
    Headed,
    /// It is also a finding if it asks for a change.
    Answer,
    /// It is a finding unless it shows that it is not.
    Review,
}

impl Bot {
    /// Whether its findings count outside a thread. True of review bots, and of bots whose requests we can recognise.
    pub fn is_reviewer(&self) -> bool {
        self.role == Role::Reviewer
    }

    /// Whether `login` is a plain user account of this bot. A user who merely shares an app's name is not.
    pub fn has_plain_account(&self, login: &str) -> bool {
        is_among(login, self.accounts)
    }

    /// Whether it changes code when asked.
    pub(super) fn is_coding_agent(&self) -> bool {
        self.codes
    }

    /// The logins of its apps and plain accounts.
    pub fn logins(&self) -> impl Iterator<Item = &'static str> {
        self.apps.iter().chain(self.accounts).copied()
    }
}

/// Every bot that we know.
pub fn all() -> &'static [Bot] {
    table::BOTS
}

/// The bot with this login, in any case and with or without `[bot]`.
pub fn known(login: &str) -> Option<&'static Bot> {
    let login = login.strip_suffix("[bot]").unwrap_or(login);
    all().iter().find(|bot| is_among(login, bot.apps) || is_among(login, bot.accounts))
}

/// The bot that a person means by `@name`.
pub(super) fn called(name: &str) -> Option<&'static Bot> {
    known(name).or_else(|| all().iter().find(|bot| is_among(name, bot.aliases)))
}

fn is_among(login: &str, logins: &[&str]) -> bool {
    logins.iter().any(|known| known.eq_ignore_ascii_case(login))
}

/// Where a bot wrote.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// The conversation tab.
    Comment,
    /// A review's own text.
    Review,
    /// The first comment of a thread.
    ThreadOpening,
    /// A later comment of a thread.
    ThreadReply,
}

/// What a bot's text amounts to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BotSays {
    /// Something for the PR's author to act on.
    Finding,
    /// It is still working.
    Reviewing,
    /// A finding is fixed or withdrawn. This may be an edit to the finding itself.
    Addressed,
    /// A summary, a limit, a report, or that it found nothing.
    Other,
}

/// A bot's text, read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BotText {
    /// What it amounts to.
    pub says: BotSays,
    /// The text to quote, with any finding first. It is neither masked nor bounded.
    pub quote: String,
    /// Stands for the finding alone. Counters, commit ids, times and boilerplate can change without changing it.
    pub finding_key: String,
}

/// Reads what `login` wrote. A login that is not in the table is judged by general signs.
pub fn read(login: &str, place: Place, raw: &str) -> BotText {
    let bot = known(login).unwrap_or(&table::UNKNOWN);
    let document = Document::parse(raw);
    let whole = Outline::of(&document);
    let trimmed = trim::without_noise(&whole, bot);
    let (says, lines) = match place {
        Place::ThreadOpening | Place::ThreadReply => (in_thread(bot, place, &whole, &trimmed), trimmed.prose_first()),
        Place::Comment => outside_thread(bot, bot.comments, &whole, &trimmed),
        Place::Review => outside_thread(bot, bot.reviews, &whole, &trimmed),
    };
    let mut quote = render(lines.iter().map(|line| line.block), Style::Bot);
    let mut finding_key = finding_key(&lines);
    if quote.is_empty() {
        // All of it looked like noise, which is still better than an empty quotation.
        let lines = trim::without_prompts(&whole).lines;
        quote = render(lines.iter().map(|line| line.block), Style::Bot);
        finding_key = self::finding_key(&lines);
    }
    BotText { says, quote, finding_key }
}

fn in_thread(bot: &Bot, place: Place, whole: &Outline<'_>, trimmed: &Outline<'_>) -> BotSays {
    if whole.shows(bot.addressed) || whole.lines.iter().any(general::marks_as_addressed) {
        return BotSays::Addressed;
    }
    if place == Place::ThreadOpening {
        return BotSays::Finding;
    }
    if whole.shows(bot.reviewing) || general::is_placeholder(trimmed) {
        BotSays::Reviewing
    } else if bot.role == Role::Reporter || whole.shows(bot.notices) || general::is_notice(trimmed) {
        BotSays::Other
    } else {
        general::reply(trimmed)
    }
}

/// What the text says, and the lines to quote.
fn outside_thread<'a>(bot: &Bot, prose: Prose, whole: &Outline<'a>, trimmed: &Outline<'a>) -> (BotSays, Vec<Line<'a>>) {
    let all_of_it = |says| (says, trimmed.prose_first());
    if whole.shows(bot.reviewing) {
        return all_of_it(BotSays::Reviewing);
    }
    if whole.shows(bot.notices) {
        return all_of_it(BotSays::Other);
    }
    if whole.shows(bot.requests) {
        return all_of_it(BotSays::Finding);
    }

    let critical = trim::without_summaries(trimmed);
    let (sections, _) = critical.split(|title| bot.findings.iter().position(|phrase| title.words.has(phrase)));
    if !sections.is_empty() {
        return (BotSays::Finding, sections);
    }
    if matches!(prose, Prose::Summary | Prose::Listed) {
        let is_item = |line: &Line<'_>| line.block.depth == 0 && matches!(line.block.kind, Kind::Item { .. });
        let has_list = prose == Prose::Listed && critical.lines.iter().any(is_item);
        return match urgent(bot, &critical) {
            Some(lines) => (BotSays::Finding, lines),
            None if has_list => (BotSays::Finding, critical.prose_first()),
            None => all_of_it(BotSays::Other),
        };
    }
    if prose == Prose::Review && (general::is_placeholder(trimmed) || general::is_unfinished_task_list(whole)) {
        return all_of_it(BotSays::Reviewing);
    }

    if critical.lines.iter().any(general::has_priority_badge) {
        return (BotSays::Finding, critical.prose_first());
    }

    let (mut sections, rest) = critical.split(|title| general::heads_findings(title).then_some(0));
    if !sections.is_empty() {
        if prose != Prose::Headed {
            sections.extend(rest.prose_first());
        }
        return (BotSays::Finding, sections);
    }
    if let Some(lines) = urgent(bot, &critical).filter(|_| prose == Prose::Headed) {
        return (BotSays::Finding, lines);
    }
    let is_summary = bot.role == Role::Unknown && general::is_summary(whole);
    let is_finding = !is_summary
        && !general::is_notice(trimmed)
        && !general::only_counts_findings(trimmed)
        && match prose {
            Prose::Summary | Prose::Listed | Prose::Headed => false,
            Prose::Answer => general::asks_for_change(&critical),
            Prose::Review => {
                general::asks_for_change(&critical) || !general::is_all_clear(trimmed) && critical.has_text()
            }
        };
    if is_finding { (BotSays::Finding, critical.prose_first()) } else { all_of_it(BotSays::Other) }
}

/// A review bot's finding in a form that its row does not expect, with the point first.
fn urgent<'a>(bot: &Bot, text: &Outline<'a>) -> Option<Vec<Line<'a>>> {
    let (mut lines, rest) = text.split(|title| general::heads_unthreaded_findings(title).then_some(0));
    let (urging, others): (Vec<_>, Vec<_>) = rest.prose_first().into_iter().partition(general::urges_fix);
    lines.extend(urging);
    (bot.is_reviewer() && !lines.is_empty()).then(|| [lines, others].concat())
}

/// Code counts exactly, and prose by its words alone.
fn finding_key(lines: &[Line<'_>]) -> String {
    let part = |line: &Line<'_>| match line.block.kind {
        Kind::Code { .. } => line.block.text(Style::Plain),
        _ => Words::of(&line.block.text(Style::Plain)).without_numbers(),
    };
    digest(&lines.iter().map(part).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n"))
}
