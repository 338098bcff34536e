//! How a comment is put to the agent.

use crate::base::text::Text;
use crate::diff::data;
use crate::event::{EventKind, Quote, StoredEvent};
use crate::pr::comment::{Comment, Lifecycle, Relevance, ReviewState, Source};
use crate::pr::feedback::{Identity, is_approved_since};
use crate::pr::snapshot::{Snapshot, State};

const QUOTE_CHARS: usize = 3000;
/// A message cuts a quote at 4,000 bytes, and could not say how to get the rest.
const QUOTE_BYTES: usize = 3900;
/// What a message adds to each quoted line.
const LINE_BYTES: usize = 5;
const NOTE_CHARS: usize = 160;

pub(super) fn heading(snapshot: &Snapshot, comment: &Comment, kind: EventKind, more: &str) -> StoredEvent {
    let noun = if kind == EventKind::Feedback { "feedback" } else { "comment" };
    let bot = if comment.author.is_bot { "[bot]" } else { "" };
    let detail = format!("{noun} on #{} from {}{bot}{more}", snapshot.pr.number(), comment.author.login);
    StoredEvent { author: Some(comment.author.login.clone()), ..StoredEvent::new(kind, detail) }
}

pub(super) fn describe(snapshot: &Snapshot, comment: &Comment, relevance: Relevance, is_edit: bool) -> StoredEvent {
    let kind = if relevance == Relevance::Feedback { EventKind::Feedback } else { EventKind::Note };
    let Some(body) = &comment.body else {
        let who = if comment.prompted_by.is_some() { "in answer to someone who" } else { "who" };
        let link = comment.url(&snapshot.pr);
        let more = format!(", {who} is not a collaborator, so the text is withheld: {link}");
        return heading(snapshot, comment, kind, &more).with(data::comment(snapshot, comment));
    };
    let mut more = format!("{}{}", if is_edit { " (edited)" } else { "" }, place(comment));
    // The user's reply may be "yes, do that", which means nothing without all of what it answers.
    let is_quoted_whole = kind == EventKind::Feedback || relevance == Relevance::Replied;
    let (quote, is_cut) = if is_quoted_whole { excerpt(body) } else { (Text::line(body, NOTE_CHARS), false) };
    match relevance {
        Relevance::Feedback => more += &how_to_answer(snapshot, comment),
        Relevance::Replied => more += ", already answered",
        _ => {}
    }
    if is_cut {
        more += &format!("; the rest: `pr-tracker feedback show {}`", Identity::of(&snapshot.pr, comment));
    }
    let evidence = if quote.is_empty() { Vec::new() } else { vec![Quote { lines: vec![quote], ..Quote::default() }] };
    StoredEvent { evidence, ..heading(snapshot, comment, kind, &more).with(data::comment(snapshot, comment)) }
}

fn place(comment: &Comment) -> String {
    let Some(thread) = &comment.thread else { return String::new() };
    let line = thread.line.map(|line| format!(":{line}")).unwrap_or_default();
    let moved = if comment.lifecycle == Lifecycle::Outdated { " of an earlier commit" } else { "" };
    format!(" at {}{line}{moved}", thread.path)
}

fn how_to_answer(snapshot: &Snapshot, comment: &Comment) -> String {
    let what = match comment.source {
        Source::InlineReview => "reply to review comment",
        Source::ReviewSummary if comment.review_state == Some(ReviewState::ChangesRequested) => {
            "changes requested in review"
        }
        Source::ReviewSummary => "review",
        Source::Conversation => "comment",
    };
    let approved = if is_approved_since(comment, &snapshot.comments) { "; its author has approved since" } else { "" };
    let is_merged = snapshot.pull.state == State::Merged;
    let merged = if is_merged { "; the PR is merged, so a fix needs a new PR" } else { "" };
    format!(", {what} {}{approved}{merged}", comment.reply_id())
}

/// As much of `body` as an event quotes, and whether that is less than all.
fn excerpt(body: &Text) -> (Text, bool) {
    let whole = without_blank_lines(body);
    let mut bytes = 0;
    let fits = |c: &char| {
        bytes += if *c == '\n' { LINE_BYTES } else { c.len_utf8() };
        bytes <= QUOTE_BYTES
    };
    let fitting = whole.chars().take(QUOTE_CHARS).take_while(fits).count();
    let is_cut = fitting < whole.chars().count();
    (Text::block(&whole, if is_cut { fitting } else { QUOTE_CHARS }), is_cut)
}

/// Those in fenced code stay, since a suggestion has to arrive exactly.
fn without_blank_lines(body: &str) -> String {
    let mut open_fence: Option<&str> = None;
    let mut kept = Vec::new();
    for line in body.lines() {
        let start = line.trim_start();
        let fence = &start[..start.len() - start.trim_start_matches(['`', '~']).len()];
        open_fence = match open_fence {
            None => Some(fence).filter(|fence| fence.len() >= 3),
            Some(open) => Some(open).filter(|open| !fence.starts_with(open)),
        };
        kept.extend((open_fence.is_some() || !start.is_empty()).then_some(line));
    }
    kept.join("\n")
}
