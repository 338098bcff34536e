//! News about what people and bots wrote.

use std::time::Duration;

use super::facts::{FactStatus, Facts, fact};
use super::{RuleInput, Start};
use crate::base::text::Text;
use crate::base::time::Timestamp;
use crate::event::{EventKind, Quote, StoredEvent};
use crate::pr::comment::{AuthorTrust, Comment, Recipient, Relevance, ReviewState, Source};
use crate::pr::snapshot::Part;

const REVIEW: &str = "verdict:";
const DECISION: &str = "decision";
const EXCERPT_CHARS: usize = 1500;
const NOTE_CHARS: usize = 160;

/// A PR that is no older than this when the hook sees it was made by that very call.
const LONGEST_CREATING_CALL: Duration = Duration::from_mins(15);

pub(super) fn latest_reviews(input: &RuleInput<'_>, facts: &mut Facts) {
    let snapshot = input.snapshot;
    if !snapshot.knows(Part::Reviews) {
        facts.mark_unknown(REVIEW);
        return facts.mark_unknown(DECISION);
    }
    facts.remember_prefix(REVIEW);
    let latest = snapshot.latest_reviews();
    for review in latest.iter().filter(|review| !review.author.is_in(&input.context.settings.notify.muted)) {
        let Some(review_state) = review.review_state else { continue };
        let login = &review.author.login;
        let others_object = latest.iter().any(|other| other.review_state == Some(ReviewState::ChangesRequested));
        let detail = review_detail(input.number(), review_state, &format!(" by {login}"), others_object);
        let event = StoredEvent { author: Some(login.clone()), ..StoredEvent::new(EventKind::ReviewChanged, detail) };
        let is_own = review.posted_by.as_deref() == Some(input.context.session);
        // The Python tool knew the decision but not the reviews, so a decision that has moved on is still news.
        let moved_since_upgrade = input.follower.has_history()
            && input.follower.is_new()
            && snapshot.review_state() == state_name(review_state)
            && facts.reported(DECISION) != Some(state_name(review_state));
        let should_raise = !is_own && (moved_since_upgrade || !is_old(input, review, review.published_at));
        facts.tell(fact(format!("{REVIEW}{login}"), &review.id), event, should_raise);
    }
    decision(input, facts);
}

/// A decision is told by itself only where no review accounts for it.
fn decision(input: &RuleInput<'_>, facts: &mut Facts) {
    let RuleInput { snapshot, follower, .. } = input;
    if !snapshot.knows(Part::Decision) {
        return facts.mark_unknown(DECISION);
    }
    let review_state = match snapshot.decision.as_deref() {
        Some("APPROVED") => ReviewState::Approved,
        Some("CHANGES_REQUESTED") => ReviewState::ChangesRequested,
        _ => return,
    };
    let has_review = snapshot.comments.iter().any(|comment| comment.review_state == Some(review_state));
    let should_raise = !has_review && (!follower.is_new() || follower.has_history());
    let event = StoredEvent::new(EventKind::ReviewChanged, review_detail(input.number(), review_state, "", false));
    facts.tell(fact(DECISION, state_name(review_state)), event, should_raise);
}

fn state_name(review_state: ReviewState) -> &'static str {
    match review_state {
        ReviewState::Approved => "approved",
        ReviewState::ChangesRequested => "changes_requested",
    }
}

fn review_detail(number: u32, review_state: ReviewState, by: &str, others_object: bool) -> String {
    match review_state {
        ReviewState::ChangesRequested => format!("#{number} review: changes requested{by}"),
        ReviewState::Approved => {
            let caveat = if others_object { ", while another reviewer still wants changes" } else { "" };
            format!("#{number} review: approved{by}{caveat}; this is not an instruction to merge")
        }
    }
}

pub(super) fn feedback(input: &RuleInput<'_>, facts: &mut Facts) {
    let RuleInput { snapshot, context, .. } = input;
    // The ledger stores these, so they never change.
    let prefix = |source| match source {
        Source::Conversation => "remark:comment:",
        Source::ReviewSummary => "remark:review:",
        Source::InlineReview => "remark:inline:",
    };
    for source in [Source::Conversation, Source::ReviewSummary, Source::InlineReview] {
        match snapshot.knows(Part::of(source)) {
            true => facts.remember_prefix(prefix(source)),
            false => facts.mark_unknown(prefix(source)),
        }
    }
    let recipient = Recipient {
        session: Some(context.session),
        followers: context.followers,
        comments: &snapshot.comments,
        settings: context.settings,
    };
    for comment in snapshot.comments.iter().filter(|comment| snapshot.knows(Part::of(comment.source))) {
        let relevance = comment.relevance(&recipient);
        // Bots rewrite their reports on every push, and a stranger's text is not shown at all.
        let opens_thread = comment.thread.as_ref().is_some_and(|thread| thread.opener == comment.number);
        let edits_count = match comment.trust {
            AuthorTrust::Bot => relevance == Relevance::Feedback || opens_thread,
            trust => trust != AuthorTrust::Outsider,
        };
        let version = if edits_count { comment.body_digest.get(..12).unwrap_or("-") } else { "-" };
        let fact = fact(format!("{}{}", prefix(comment.source), comment.id), version);
        let is_old = is_old(input, comment, if edits_count { comment.changed_at() } else { comment.published_at });
        let kind = match relevance {
            Relevance::Feedback => Some(EventKind::Feedback),
            Relevance::Note => Some(EventKind::Note),
            // Left unstated, it is news if it comes to stand: a thread that was reopened, say.
            Relevance::Nothing if !is_old => continue,
            Relevance::Nothing | Relevance::Suppressed(_) => None,
        };
        let status = facts.state(kind, &fact);
        if is_old || status == FactStatus::Reported || status == FactStatus::Changed && !edits_count {
            continue;
        }
        match (relevance, kind) {
            (Relevance::Suppressed(why), _) => facts.suppress(heading(input, comment, EventKind::Note, ""), why),
            (_, Some(kind)) => facts.raise(StoredEvent { facts: vec![fact], ..describe(input, comment, kind, status) }),
            _ => {}
        }
    }
}

/// Whether a remark written at `written_at` was there before the session had any business with it.
fn is_old(input: &RuleInput<'_>, comment: &Comment, written_at: Timestamp) -> bool {
    let follower = input.follower;
    match &follower.baselined {
        Some(baselined) if baselined.contains(&Part::of(comment.source)) => false,
        _ if follower.start == Start::Unseen => written_at <= follower.since,
        None if follower.start != Start::Recorded => true,
        _ => {
            let opened_at = input.snapshot.pull.opened_at;
            let made_by_that_call = follower.is_creator && follower.since.since(opened_at) <= LONGEST_CREATING_CALL;
            let since = if made_by_that_call { opened_at.min(follower.since) } else { follower.since };
            // GitHub's times have whole seconds.
            written_at.seconds() < since.seconds()
        }
    }
}

fn heading(input: &RuleInput<'_>, comment: &Comment, kind: EventKind, more: &str) -> StoredEvent {
    let noun = if kind == EventKind::Feedback { "feedback" } else { "comment" };
    let bot = if comment.author.is_bot { "[bot]" } else { "" };
    let detail = format!("{noun} on #{} from {}{bot}{more}", input.number(), comment.author.login);
    StoredEvent { author: Some(comment.author.login.clone()), ..StoredEvent::new(kind, detail) }
}

fn describe(input: &RuleInput<'_>, comment: &Comment, kind: EventKind, status: FactStatus) -> StoredEvent {
    let Some(body) = &comment.body else {
        let link = comment.url(&input.snapshot.pr);
        return heading(input, comment, kind, &format!(", who is not a collaborator, so the text is withheld: {link}"));
    };
    let edited = if status == FactStatus::Changed { " (edited)" } else { "" };
    let place = comment.thread.as_ref().map_or_else(String::new, |thread| match thread.line {
        Some(line) => format!(" at {}:{line}", thread.path),
        None => format!(" at {}", thread.path),
    });
    let (answer, lines) = match (kind, comment.source) {
        (EventKind::Note, _) => (String::new(), vec![Text::line(body, NOTE_CHARS)]),
        (_, source) => {
            let what = match source {
                Source::InlineReview => "reply to review comment",
                Source::ReviewSummary if comment.review_state == Some(ReviewState::ChangesRequested) => {
                    "changes requested in review"
                }
                Source::ReviewSummary => "review",
                Source::Conversation => "comment",
            };
            let excerpt = Text::block(body, EXCERPT_CHARS);
            let lines =
                excerpt.lines().filter(|line| !line.trim().is_empty()).map(|line| Text::block(line, EXCERPT_CHARS));
            (format!(", {what} {}", comment.reply_id()), lines.collect())
        }
    };
    let evidence = if body.is_empty() { Vec::new() } else { vec![Quote { lines, ..Quote::default() }] };
    StoredEvent { evidence, ..heading(input, comment, kind, &format!("{edited}{place}{answer}")) }
}
