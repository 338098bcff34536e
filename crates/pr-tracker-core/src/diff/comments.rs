//! News about what people and bots wrote.

mod caps;
mod wording;

use std::time::Duration;

use self::caps::BotWakes;
use self::wording::{describe, heading};
use super::facts::{FactStatus, Facts, any_rests_on, fact};
use super::{Follower, RuleInput, Start};
use crate::base::time::Timestamp;
use crate::event::data::ReviewData;
use crate::event::{EventKind, Quiet, StoredEvent};
use crate::pr::comment::{AuthorTrust, Comment, Recipient, Relevance, ReviewState, Says, Source};
use crate::pr::snapshot::{Part, State};

const REVIEW: &str = "verdict:";
const DECISION: &str = "decision";
/// Queued feedback rests on this too, so that a merge replaces it with an event that tells of the merge.
const STILL_OPEN: &str = "feedback-while-open";

// The ledger stores these versions and `prefix`, so they never change.
const NO_TEXT: &str = "-";
const BOT_FINDING: &str = "finding:";
const BOT_REPORT: &str = "report";
const KEY_CHARS: usize = 12;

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
        let is_capped = review.author.is_bot && BotWakes::new(&snapshot.pull.head_sha, facts).is_spent();
        let quiet = quiet_approval(input, review_state)
            .or((is_capped && review_state == ReviewState::ChangesRequested).then_some(Quiet::BotCap));
        let data = ReviewData { author: Some(login.to_string()), state: state_name(review_state).to_owned() };
        let event = StoredEvent::new(EventKind::ReviewChanged, detail).with(data);
        let event = StoredEvent { author: Some(login.clone()), quiet, ..event };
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
    let event = StoredEvent::new(EventKind::ReviewChanged, review_detail(input.number(), review_state, "", false))
        .with(ReviewData { author: None, state: state_name(review_state).to_owned() });
    facts.tell(
        fact(DECISION, state_name(review_state)),
        StoredEvent { quiet: quiet_approval(input, review_state), ..event },
        should_raise,
    );
}

/// What an approval's text asks for is feedback, which is an event of its own.
fn quiet_approval(input: &RuleInput<'_>, review_state: ReviewState) -> Option<Quiet> {
    let is_quiet = review_state == ReviewState::Approved && !input.context.settings.notify.wake_on_approval;
    is_quiet.then_some(Quiet::BareApproval)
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
    let still_open = (snapshot.pull.state == State::Open).then(|| fact(STILL_OPEN, ""));
    if let Some(fact) = &still_open {
        facts.state(Some(EventKind::Feedback), fact);
    }
    let mut bot_wakes = BotWakes::new(&snapshot.pull.head_sha, facts);
    for comment in snapshot.comments.iter().filter(|comment| snapshot.knows(Part::of(comment.source))) {
        let relevance = comment.relevance(&recipient);
        // Bots rewrite their reports on every push, and a stranger's text is not shown at all.
        let edits_count =
            comment.trust != AuthorTrust::Outsider && (!is_bots(comment) || comment.says() == Says::Request);
        let is_old = is_old(input, comment, if edits_count { comment.changed_at() } else { comment.published_at });
        let kind = match relevance {
            // Left unstated, it is news if it comes to stand: a thread that was reopened, or a review that was finished.
            Relevance::Nothing if !is_old => continue,
            Relevance::Note if is_bots(comment) && comment.says() == Says::Reviewing => continue,
            Relevance::Feedback => Some(EventKind::Feedback),
            Relevance::Replied | Relevance::Note => Some(EventKind::Note),
            Relevance::Nothing | Relevance::Suppressed(_) => None,
        };
        let key = key(comment);
        let was_told = facts.reported(&key).is_some_and(|told| was_told_by_earlier_release(input, comment, told));
        let fact = fact(&key, version(comment, facts.reported(&key)));
        let status = facts.state(kind, &fact);
        if is_old || was_told || status == FactStatus::Reported || status == FactStatus::Changed && !edits_count {
            continue;
        }
        match (relevance, kind) {
            (Relevance::Suppressed(why), _) => facts.suppress(heading(snapshot, comment, EventKind::Note, ""), why),
            (_, Some(kind)) => {
                let mut event = describe(snapshot, comment, relevance, status == FactStatus::Changed);
                event.facts.push(fact);
                if kind == EventKind::Feedback {
                    event.facts.extend(still_open.clone());
                    let is_capped = is_bots(comment) && !bot_wakes.admit(comment, status == FactStatus::New, facts);
                    event.quiet = is_capped.then_some(Quiet::BotCap);
                }
                facts.raise(event);
            }
            _ => {}
        }
    }
}

impl Follower {
    /// Whether the session has been given `comment`, as it was last read. `queued` is what has yet to reach it.
    pub fn has_heard(&self, comment: &Comment, queued: &[StoredEvent]) -> bool {
        let is_bare_verdict = comment.body_digest.is_empty() && !comment.author.is_bot;
        let key = if is_bare_verdict { format!("{REVIEW}{}", comment.author.login) } else { key(comment) };
        // What was there before is shown to a session that adopts the PR, and to no other.
        let was_given =
            self.start == Start::Baseline || self.is_creator || comment.changed_at().seconds() >= self.since.seconds();
        was_given && self.reported.contains_key(&key) && !any_rests_on(queued, &key)
    }
}

fn prefix(source: Source) -> &'static str {
    match source {
        Source::Conversation => "remark:comment:",
        Source::ReviewSummary => "remark:review:",
        Source::InlineReview => "remark:inline:",
    }
}

fn key(comment: &Comment) -> String {
    format!("{}{}", prefix(comment.source), comment.id)
}

fn is_bots(comment: &Comment) -> bool {
    matches!(comment.trust, AuthorTrust::Bot | AuthorTrust::TrustedBot)
}

fn short(digest: &str) -> &str {
    digest.get(..KEY_CHARS).unwrap_or(NO_TEXT)
}

/// Changes with each edit that could be news. `told` is the version that the session has.
fn version(comment: &Comment, told: Option<&str>) -> String {
    match comment.trust {
        AuthorTrust::Outsider => NO_TEXT.to_owned(),
        AuthorTrust::Viewer | AuthorTrust::Collaborator => short(&comment.body_digest).to_owned(),
        // An earlier release stored it, and its finding is not known until the next read.
        _ if comment.reading.is_none() => told.unwrap_or(short(&comment.body_digest)).to_owned(),
        _ if comment.says() == Says::Request => format!("{BOT_FINDING}{}", short(comment.text_key())),
        _ => BOT_REPORT.to_owned(),
    }
}

/// An earlier release knew a bot's text by its digest, or else told it once whatever became of it.
fn was_told_by_earlier_release(input: &RuleInput<'_>, comment: &Comment, told: &str) -> bool {
    let is_edited_since = |at: Timestamp| comment.edited_at.is_some_and(|edited| edited.seconds() >= at.seconds());
    is_bots(comment)
        && match told {
            NO_TEXT => !input.context.last_read_at.is_some_and(is_edited_since),
            digest => digest == short(&comment.body_digest),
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
