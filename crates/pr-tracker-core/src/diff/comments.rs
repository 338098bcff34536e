//! News about what people and bots wrote.

use std::time::Duration;

use super::facts::{Novelty, Report, fact};
use super::{Situation, Start};
use crate::base::text::Text;
use crate::base::time::Timestamp;
use crate::event::{Event, Kind, Quote};
use crate::pr::comment::{Reader, Remark, Source, Verdict, Voice, Weight};
use crate::pr::snapshot::Part;

const VERDICT: &str = "verdict:";
const DECISION: &str = "decision";
const EXCERPT_CHARS: usize = 1500;
const NOTE_CHARS: usize = 160;

/// A PR that is no older than this when the hook sees it was made by that very call.
const LONGEST_CREATING_CALL: Duration = Duration::from_mins(15);

pub(super) fn verdicts(situation: &Situation<'_>, report: &mut Report) {
    let snapshot = situation.snapshot;
    if !snapshot.knows(Part::Reviews) {
        report.unknown_from(VERDICT);
        return report.unknown_from(DECISION);
    }
    report.dormant_from(VERDICT);
    let standing = snapshot.verdicts();
    for review in standing.iter().filter(|review| !review.author.is_in(&situation.context.settings.notify.muted)) {
        let Some(verdict) = review.verdict else { continue };
        let login = &review.author.login;
        let others_object = standing.iter().any(|other| other.verdict == Some(Verdict::ChangesRequested));
        let detail = verdict_detail(situation.number(), verdict, &format!(" by {login}"), others_object);
        let event = Event { author: Some(login.clone()), ..Event::new(Kind::ReviewChanged, detail) };
        let is_own = review.posted_by.as_deref() == Some(situation.context.session);
        // The Python tool knew the decision but not the reviews, so a decision that has moved on is still news.
        let moved_since_upgrade = situation.follower.has_history()
            && situation.follower.is_new()
            && snapshot.review_state() == state_name(verdict)
            && report.told(DECISION) != Some(state_name(verdict));
        let is_news = !is_own && (moved_since_upgrade || !is_old(situation, review, review.published_at));
        report.tell(fact(format!("{VERDICT}{login}"), &review.id), event, is_news);
    }
    decision(situation, report);
}

/// A decision is told by itself only where no review accounts for it.
fn decision(situation: &Situation<'_>, report: &mut Report) {
    let Situation { snapshot, follower, .. } = situation;
    if !snapshot.knows(Part::Decision) {
        return report.unknown_from(DECISION);
    }
    let verdict = match snapshot.decision.as_deref() {
        Some("APPROVED") => Verdict::Approved,
        Some("CHANGES_REQUESTED") => Verdict::ChangesRequested,
        _ => return,
    };
    let has_review = snapshot.remarks.iter().any(|remark| remark.verdict == Some(verdict));
    let is_news = !has_review && (!follower.is_new() || follower.has_history());
    let event = Event::new(Kind::ReviewChanged, verdict_detail(situation.number(), verdict, "", false));
    report.tell(fact(DECISION, state_name(verdict)), event, is_news);
}

fn state_name(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Approved => "approved",
        Verdict::ChangesRequested => "changes_requested",
    }
}

fn verdict_detail(number: u32, verdict: Verdict, by: &str, others_object: bool) -> String {
    match verdict {
        Verdict::ChangesRequested => format!("#{number} review: changes requested{by}"),
        Verdict::Approved => {
            let caveat = if others_object { ", while another reviewer still wants changes" } else { "" };
            format!("#{number} review: approved{by}{caveat}; this is not an instruction to merge")
        }
    }
}

pub(super) fn feedback(situation: &Situation<'_>, report: &mut Report) {
    let Situation { snapshot, context, .. } = situation;
    // The ledger stores these, so they never change.
    let prefix = |source| match source {
        Source::Conversation => "remark:comment:",
        Source::ReviewSummary => "remark:review:",
        Source::InlineReview => "remark:inline:",
    };
    for source in [Source::Conversation, Source::ReviewSummary, Source::InlineReview] {
        match snapshot.knows(Part::of(source)) {
            true => report.dormant_from(prefix(source)),
            false => report.unknown_from(prefix(source)),
        }
    }
    let reader = Reader {
        session: Some(context.session),
        followers: context.followers,
        remarks: &snapshot.remarks,
        settings: context.settings,
    };
    for remark in snapshot.remarks.iter().filter(|remark| snapshot.knows(Part::of(remark.source))) {
        let weight = remark.weigh(&reader);
        // Bots rewrite their reports on every push, and a stranger's text is not shown at all.
        let opens_thread = remark.thread.as_ref().is_some_and(|thread| thread.opener == remark.number);
        let edits_count = match remark.voice {
            Voice::Bot => weight == Weight::Feedback || opens_thread,
            voice => voice != Voice::Stranger,
        };
        let version = if edits_count { remark.body_digest.get(..12).unwrap_or("-") } else { "-" };
        let fact = fact(format!("{}{}", prefix(remark.source), remark.id), version);
        let is_old = is_old(situation, remark, if edits_count { remark.changed_at() } else { remark.published_at });
        let kind = match weight {
            Weight::Feedback => Some(Kind::Feedback),
            Weight::Note => Some(Kind::Note),
            // Left unstated, it is news if it comes to stand: a thread that was reopened, say.
            Weight::Nothing if !is_old => continue,
            Weight::Nothing | Weight::Suppressed(_) => None,
        };
        let novelty = report.state(kind, &fact);
        if is_old || novelty == Novelty::Told || novelty == Novelty::Changed && !edits_count {
            continue;
        }
        match (weight, kind) {
            (Weight::Suppressed(why), _) => report.suppress(heading(situation, remark, Kind::Note, ""), why),
            (_, Some(kind)) => report.raise(Event { facts: vec![fact], ..describe(situation, remark, kind, novelty) }),
            _ => {}
        }
    }
}

/// Whether a remark written at `written_at` was there before the session had any business with it.
fn is_old(situation: &Situation<'_>, remark: &Remark, written_at: Timestamp) -> bool {
    let follower = situation.follower;
    match &follower.primed {
        Some(primed) if primed.contains(&Part::of(remark.source)) => false,
        _ if follower.start == Start::Unseen => written_at <= follower.since,
        None if follower.start != Start::Recorded => true,
        _ => {
            let opened_at = situation.snapshot.pull.opened_at;
            let made_by_that_call = follower.is_creator && follower.since.since(opened_at) <= LONGEST_CREATING_CALL;
            let since = if made_by_that_call { opened_at.min(follower.since) } else { follower.since };
            // GitHub's times have whole seconds.
            written_at.seconds() < since.seconds()
        }
    }
}

fn heading(situation: &Situation<'_>, remark: &Remark, kind: Kind, more: &str) -> Event {
    let noun = if kind == Kind::Feedback { "feedback" } else { "comment" };
    let bot = if remark.author.is_bot { "[bot]" } else { "" };
    let detail = format!("{noun} on #{} from {}{bot}{more}", situation.number(), remark.author.login);
    Event { author: Some(remark.author.login.clone()), ..Event::new(kind, detail) }
}

fn describe(situation: &Situation<'_>, remark: &Remark, kind: Kind, novelty: Novelty) -> Event {
    let Some(body) = &remark.body else {
        let link = remark.url(&situation.snapshot.pr);
        return heading(
            situation,
            remark,
            kind,
            &format!(", who is not a collaborator, so the text is withheld: {link}"),
        );
    };
    let edited = if novelty == Novelty::Changed { " (edited)" } else { "" };
    let place = remark.thread.as_ref().map_or_else(String::new, |thread| match thread.line {
        Some(line) => format!(" at {}:{line}", thread.path),
        None => format!(" at {}", thread.path),
    });
    let (answer, lines) = match (kind, remark.source) {
        (Kind::Note, _) => (String::new(), vec![Text::line(body, NOTE_CHARS)]),
        (_, source) => {
            let what = match source {
                Source::InlineReview => "reply to review comment",
                Source::ReviewSummary if remark.verdict == Some(Verdict::ChangesRequested) => {
                    "changes requested in review"
                }
                Source::ReviewSummary => "review",
                Source::Conversation => "comment",
            };
            let excerpt = Text::block(body, EXCERPT_CHARS);
            let lines =
                excerpt.lines().filter(|line| !line.trim().is_empty()).map(|line| Text::block(line, EXCERPT_CHARS));
            (format!(", {what} {}", remark.reply_id()), lines.collect())
        }
    };
    let evidence = if body.is_empty() { Vec::new() } else { vec![Quote { lines, ..Quote::default() }] };
    Event { evidence, ..heading(situation, remark, kind, &format!("{edited}{place}{answer}")) }
}
