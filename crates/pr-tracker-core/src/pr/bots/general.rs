//! Signs that hold for any bot.

use super::BotSays;
use super::outline::{Line, Outline};
use super::sign::{Phrases, Words};
use crate::pr::markdown::{Kind, Style};

/// The first words of the line that a bot adds to a finding that no longer stands.
const ADDRESSED: Phrases = Phrases(
    "addressed in #, addressed in commit #, addressed in commits #, resolved in #, resolved in commit #, \
     no longer relevant as of, confirmed as addressed, resolved this issue, this issue has been resolved",
);

const WORKING: Phrases = Phrases(
    "working on it, review in progress, analysis in progress, is in progress, currently reviewing, \
     is reviewing, im reviewing, now reviewing, is analyzing, currently processing, preparing review, \
     preparing suggestions, starting review, starting my review, review started, check back in, please wait, \
     get back to you, work in progress",
);

/// Limits, failures and other reasons for there being no review.
const NOTICES: Phrases = Phrases(
    "you have reached, youve reached, you have exceeded, has exceeded the limit, rate limit exceeded, usage limit, \
     usage limits, limit reached, quota limit, out of credits, free trial, trial has, trial ended, upgrade your, \
     review skipped, skipping review, skipped review, reviews paused, review failed, encountered an error, \
     unable to review, too large to review, too many files, review triggered, not be responding, already provided",
);

const NOTHING_FOUND: Phrases = Phrases(
    "lgtm, looks good, look good, looks great, look great, all good, ready to merge, safe to merge, good to merge, \
     nothing to flag, nothing to report, nothing to add, nothing found, no feedback, no comments, no new comments, \
     nothing further, no actionable, no changes needed, no changes required, no further changes",
);

/// What a reviewer finds. Denied, each is a report that nothing was found.
const FAULTS: Phrases = Phrases(
    "issue, issues, bug, bugs, problem, problems, concern, concerns, finding, findings, suggestions, blockers, \
     vulnerabilities, violations, errors, regressions",
);

const FINDING_TITLES: Phrases = Phrases(
    "issue, issues, bug, bugs, problem, problems, concern, concerns, finding, findings, must fix, should fix, \
     blocking, blocker, blockers, critical, required changes, changes requested, action required, action items, \
     needs attention, failing, vulnerability, vulnerabilities, suggestions, recommendations, outside diff, \
     outside the diff, areas for improvement",
);

/// Phrases that ask for a change or name a defect.
const DEMANDS: Phrases = Phrases(
    "should, shouldnt, must, needs to, need to, needs a, consider, recommend, suggest, please fix, please add, \
     please update, please remove, please use, please change, please address, please move, is missing, are missing, \
     real bug, a bug in, one bug, one issue, one concern, one problem, will fail, will crash, will panic, will throw, \
     will break, can panic, can crash, vulnerable, is wrong, is incorrect, is broken, worth fixing, worth adding, nit",
);

/// What faulty code does. A text that holds one is neither a notice nor an all-clear, however it opens.
const DEFECTS: Phrases = Phrases(
    "leaks, crashes, panics, hangs, deadlocks, overflows, never, silently, is unhandled, is open to, is unchecked, \
     off by one",
);

/// Demands that no description of a change makes, so they count even where a bot usually only sums up.
const URGES: Phrases = Phrases(
    "must fix, must be fixed, must be addressed, must be resolved, needs to be fixed, need to be fixed, \
     should be fixed, please fix, not safe to merge, unsafe to merge, do not merge, should not be merged",
);

/// The titles of findings that are in no thread.
const UNTHREADED_TITLES: Phrases = Phrases(
    "must fix, should fix, required changes, outside diff, outside the diff, not directly in the diff, \
     additional findings",
);

/// What a reply still asks for after its thanks.
const FURTHER_REQUESTS: Phrases = Phrases(
    "please add, please update, please remove, please use, please change, please address, please move, please also, \
     race remains, issue remains, problem remains, bug remains, concern remains, risk remains, gap remains",
);

const INSISTS: Phrases = Phrases(
    "however, retaining, still stands, still applies, still present, still valid, still open, still needs, \
     still missing, still fails, still not, still doesnt, still does not, still has, is still unresolved, \
     remains valid, remains open, remains unresolved, not yet, not fixed, not addressed, not resolved, not fully, \
     isnt fixed, hasnt been, has not been, does not cover, doesnt cover, does not address, does not fix, \
     doesnt fix, only partially, partially addressed, i disagree, one remaining, keeping this",
);

const WITHDRAWS: Phrases = Phrases(
    "i withdraw, ill withdraw, withdrawn, withdrawing, i retract, retracting, a false positive, my mistake, i was wrong, \
     finding was incorrect, disregard, ill defer, marking as resolved, marking this as resolved, resolving this",
);

const CONCEDES: Phrases = Phrases(
    "youre right, you are right, youre absolutely right, youre correct, you are correct, understood, acknowledged, \
     confirmed, verified, makes sense, fair point, fair enough, good point, agreed, thanks for, thank you for, \
     fixed in, addressed, addresses, resolves, resolved, got it, sounds good, looks good, noted, looks correct, \
     no problem, leaving it",
);

/// Words after which good news turns into a finding.
const RESERVATIONS: Phrases = Phrases("but, however, except, although, though, once, after, aside, apart, besides");

pub(super) fn marks_as_addressed(line: &Line<'_>) -> bool {
    const MAX_WORDS: usize = 12;
    line.block.depth == 0
        && line.words.count() <= MAX_WORDS
        && (line.words.starts_any(ADDRESSED) || line.words.is("no longer relevant"))
}

/// Whether the text is short, and opens with one of `phrases`. A sentence about code is not about the bot itself.
fn briefly_says(text: &Outline<'_>, phrases: Phrases, max_words: usize) -> bool {
    text.lines.iter().map(|line| line.words.count()).sum::<usize>() <= max_words
        && text.opening().any(|line| !line.has_inline_code() && line.words.has_any(phrases))
}

pub(super) fn is_placeholder(text: &Outline<'_>) -> bool {
    const MAX_WORDS: usize = 40;
    const ACTIVITIES: Phrases = Phrases("reviewing, analyzing, analysing, working, thinking");
    let trails_off = |line: &Line<'_>| {
        let prose = line.block.prose();
        line.words.has_any(ACTIVITIES) && (prose.contains('…') || prose.contains("..."))
    };
    (briefly_says(text, WORKING, MAX_WORDS)
        || briefly_says(text, ACTIVITIES, MAX_WORDS) && text.opening().any(trails_off))
        && !asks_for_change(text)
        && !text.opening().any(|line| line.words.has_any(RESERVATIONS))
}

pub(super) fn is_notice(text: &Outline<'_>) -> bool {
    const MAX_WORDS: usize = 120;
    briefly_says(text, NOTICES, MAX_WORDS) && !text.lines.iter().any(|line| affirms_in_clause(line, DEFECTS))
}

/// Whether the text opens with the bot's own list of tasks, some still to do.
pub(super) fn is_unfinished_task_list(text: &Outline<'_>) -> bool {
    let done = |line: &Line<'_>| match line.block.kind {
        Kind::Item { done, .. } => done,
        _ => None,
    };
    let is_over = |line: &Line<'_>| {
        done(line).is_none() && (line.words.has_any(Phrases("finished, encountered an error")) || heads_findings(line))
    };
    text.opening().any(|line| done(line).is_some())
        && text.lines.iter().any(|line| done(line) == Some(false))
        && !text.opening().any(is_over)
}

/// Whether the text says that nothing was found, or is a report on something else than the code.
pub(super) fn is_all_clear(text: &Outline<'_>) -> bool {
    const REPORTS: Phrases = Phrases(
        "summary of changes, pr summary, walkthrough, pull request overview, coverage report, test results, \
         deployment, deploy preview, deployed, preview is ready, checks passed, tests passed, build succeeded, \
         quality gate passed, ive pushed, i pushed, ive updated, ive fixed, ive implemented, changes made",
    );
    let is_bad_news = |line: &Line<'_>| line.words.affirms_any(Phrases("failed, failing, failure, failures"));
    let is_report = text.opening().any(|line| line.words.has_any(REPORTS)) && !text.lines.iter().any(is_bad_news);
    let verdict = text.lines.iter().rev().take(2);
    is_report || text.opening().chain(verdict).any(|line| finds_nothing(&line.words))
}

/// Whether the text is headed as a summary of the change, or as a report on its coverage.
pub(super) fn is_summary(text: &Outline<'_>) -> bool {
    const TITLES: Phrases = Phrases(
        "summary by, summary of changes, pr summary, pull request summary, pull request overview, walkthrough, \
         reviewers guide, release notes, review skipped",
    );
    text.opening().take(1).any(|line| line.rank.is_some() && line.words.starts_any(TITLES))
}

/// Whether the text only counts findings, which are then threads of their own.
pub(super) fn only_counts_findings(text: &Outline<'_>) -> bool {
    const MAX_WORDS: usize = 16;
    const LAST_WORDS: Phrases = Phrases("issue, issues, finding, findings, comment, comments, found, file, files");
    let is_count = |line: &Line<'_>| {
        line.words.count() <= MAX_WORDS
            && line.words.has("#")
            && line.words.has_any(Phrases("found, posted, generated, left"))
            && line.words.iter().last().is_some_and(|last| LAST_WORDS.iter().any(|word| word == last))
            && !line.block.prose().contains([':', '`'])
    };
    let mut lines = text.lines.iter().filter(|line| line.has_text());
    lines.next().is_some_and(is_count) && lines.next().is_none()
}

fn finds_nothing(words: &Words) -> bool {
    const SEARCHES: Phrases = Phrases("found, find, identified, detected, see, spot, spotted, have no");
    let is_verdict = words.starts("no") || words.has_any(SEARCHES);
    let denies_faults = is_verdict && words.has_any(FAULTS) && !words.affirms_any(FAULTS);
    (denies_faults || words.affirms_any(NOTHING_FOUND)) && !words.has_any(RESERVATIONS)
}

/// Whether a line says that nothing was found, and no more.
pub(super) fn only_finds_nothing(line: &Line<'_>) -> bool {
    const MAX_WORDS: usize = 16;
    let is_none = line.words.starts_any(Phrases("none, n a")) && line.words.count() <= 3;
    is_none
        || line.words.count() <= MAX_WORDS && !line.has_inline_code() && finds_nothing(&line.words) && !demands(line)
}

pub(super) fn heads_findings(title: &Line<'_>) -> bool {
    const MAX_WORDS: usize = 10;
    const SETTLED: Phrases =
        Phrases("fixed, resolved, addressed, related, linked, closes, fixes the, pr fixes, addresses, none");
    title.rank.is_some()
        && (title.words.count() <= MAX_WORDS || title.words.starts("bug"))
        && title.words.affirms_any(FINDING_TITLES)
        && !title.words.has_any(SETTLED)
}

pub(super) fn heads_unthreaded_findings(title: &Line<'_>) -> bool {
    heads_findings(title) && title.words.has_any(UNTHREADED_TITLES)
}

pub(super) fn urges_fix(line: &Line<'_>) -> bool {
    line.rank.is_none() && affirms_in_clause(line, URGES)
}

/// Whether a line has a badge from P0 to P3.
pub(super) fn has_priority_badge(line: &Line<'_>) -> bool {
    line.block.severity().is_some_and(|severity| severity.len() == 2 && severity.starts_with(['P', 'p']))
}

pub(super) fn asks_for_change(text: &Outline<'_>) -> bool {
    text.lines.iter().any(demands)
}

/// Whether a line turns from good news to a complaint.
pub(super) fn objects(line: &Line<'_>) -> bool {
    line.words.starts("however")
        || line.words.has_any(Phrases("but, however, although, one more, also"))
            && (line.words.has_any(Phrases("still, remains")) || demands(line))
}

fn demands(line: &Line<'_>) -> bool {
    const LABELS: Phrases = Phrases("bug, issue, problem, critical, warning, minor, major, suggestion, p0, p1, p2");
    if let Kind::Code { info, .. } = &line.block.kind {
        return info == "suggestion";
    }
    let text = line.block.text(Style::Plain);
    let is_labelled = text.split_once(':').is_some_and(|(label, rest)| {
        let label = Words::of(label);
        label.count() <= 2 && label.starts_any(LABELS) && Words::of(rest).count() > 2
    });
    is_labelled || affirms_in_clause(line, DEMANDS) || affirms_in_clause(line, DEFECTS)
}

/// A denial reaches no further than its own clause.
fn affirms_in_clause(line: &Line<'_>, phrases: Phrases) -> bool {
    line.words.has_any(phrases)
        && line.block.text(Style::Plain).split(['.', ',', ';', '\n']).any(|c| Words::of(c).affirms_any(phrases))
}

/// Whether a reply in a thread insists, gives way, or does neither.
pub(super) fn reply(text: &Outline<'_>) -> BotSays {
    let own = || text.lines.iter().filter(|line| line.block.depth == 0);
    // Thanks often come before a further request.
    let asks_more = |line| objects(line) || urges_fix(line) || affirms_in_clause(line, FURTHER_REQUESTS);
    if own().any(|line| line.words.affirms_any(WITHDRAWS)) {
        BotSays::Addressed
    } else if own().any(|line| line.words.has_any(INSISTS) || asks_more(line)) {
        BotSays::Finding
    } else if own().take(2).any(|line| line.words.affirms_any(CONCEDES)) {
        BotSays::Addressed
    } else if !asks_for_change(text) && (is_all_clear(text) || is_courtesy(text)) {
        BotSays::Other
    } else {
        BotSays::Finding
    }
}

fn is_courtesy(text: &Outline<'_>) -> bool {
    const COURTESIES: Phrases = Phrases(
        "thanks, thank you, youre welcome, great, perfect, excellent, glad, ive created, i have created, ive opened, \
         created an issue, ill remember, ill keep, done",
    );
    !text.has_text() || text.opening().take(1).any(|line| line.words.has_any(COURTESIES))
}
