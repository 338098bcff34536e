//! Everything that is worth a look on one PR, whoever's move it is.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::base::time::{Timestamp, seconds};
use crate::moves::{Session, Situation};
use crate::pr::feedback::unanswered;
use crate::pr::snapshot::Snapshot;
use crate::settings::Settings;

/// A kind of reason, the most pressing first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ConcernKind {
    /// It can no longer be read, so its watch has ended.
    Unreachable,
    /// The login that reads it is failing.
    Login,
    /// A check is red or stuck for a reason that a code change will not fix.
    Blocked,
    /// It has used up its wakes, and has more news.
    Capped,
    /// Checks are failing.
    ChecksFailed,
    /// It conflicts with its base.
    Conflict,
    /// A reviewer has asked for changes.
    ChangesRequested,
    /// Comments await an answer.
    Feedback,
    /// It is green and ready to merge.
    Ready,
    /// News that should wake its agent has nobody listening.
    Unheard,
    /// Events have not reached its agent yet.
    Undelivered,
    /// Its agent stopped with work standing.
    Stalled,
    /// Its agent handed the move back.
    Deferred,
    /// It must be brought up to date with its base.
    Behind,
}

impl ConcernKind {
    /// A word or two for a narrow column.
    #[doc(hidden)]
    pub fn label(self) -> &'static str {
        match self {
            Self::Unreachable => "unreachable",
            Self::Login => "login",
            Self::Blocked => "blocked",
            Self::Capped => "capped",
            Self::ChecksFailed => "failing",
            Self::Conflict => "conflict",
            Self::ChangesRequested => "changes",
            Self::Feedback => "feedback",
            Self::Ready => "ready",
            Self::Unheard => "unheard",
            Self::Undelivered => "news",
            Self::Stalled => "stalled",
            Self::Deferred => "deferred",
            Self::Behind => "behind",
        }
    }
}

/// One reason that a PR needs attention.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Concern {
    /// Its kind.
    pub kind: ConcernKind,
    /// One line for a person.
    pub text: String,
    /// Something is broken. News that is on its way, or a merge, can wait behind that.
    pub urgent: bool,
}

impl Concern {
    pub(super) fn new(kind: ConcernKind, text: String) -> Self {
        let urgent =
            !matches!(kind, ConcernKind::Ready | ConcernKind::Behind | ConcernKind::Unheard | ConcernKind::Undelivered);
        Self { kind, text, urgent }
    }
}

/// Whether an open PR has gone without a good read for longer than the settings allow.
pub fn is_stale(read_at: Timestamp, settings: &Settings, now: Timestamp) -> bool {
    now.since(read_at) > seconds(settings.refresh.interval_seconds) * settings.refresh.stale_after_multiple
}

/// How an open PR stands.
#[derive(Debug, Clone, Copy)]
pub struct Condition<'a> {
    /// Its failing checks.
    pub failing: u32,
    /// It conflicts with its base.
    pub conflicts: bool,
    /// A reviewer has asked for changes.
    pub changes_requested: bool,
    /// The result of [`open_feedback`].
    pub feedback: u32,
    /// Its queued events.
    pub undelivered: u32,
    /// Why its watch ended, if it has.
    pub unreachable: Option<&'a str>,
    /// What is wrong with its login.
    pub login: Option<&'a str>,
    /// Its situation, unless it is paused or has no session.
    pub situation: Option<&'a Situation>,
    /// Its session.
    pub session: Option<&'a Session>,
}

/// Every reason that an open PR needs attention, the most pressing first.
pub fn concerns(condition: &Condition<'_>, now: Timestamp) -> Vec<Concern> {
    let situation = condition.situation;
    let queued = || condition.session.into_iter().flat_map(|session| &session.queued);
    let is_deaf = condition.session.is_some_and(|session| !session.is_listening && !session.is_in_turn(now));
    let ready = situation.filter(|situation| situation.is_ready());
    let count = |count: u32, noun: &str, rest: &str| {
        (count > 0).then(|| format!("{count} {noun}{} {rest}", if count == 1 { "" } else { "s" }))
    };
    let own = [
        (ConcernKind::Unreachable, condition.unreachable.map(|why| format!("no longer watched: {why}"))),
        (ConcernKind::Login, condition.login.map(|why| format!("GitHub cannot be read: {why}"))),
        (ConcernKind::ChecksFailed, count(condition.failing, "check", "failing")),
        (ConcernKind::Conflict, condition.conflicts.then(|| "conflicts with its base".to_owned())),
        (ConcernKind::ChangesRequested, condition.changes_requested.then(|| "changes requested".to_owned())),
        (ConcernKind::Feedback, count(condition.feedback, "comment", "awaiting an answer")),
        (ConcernKind::Undelivered, count(condition.undelivered, "event", "not yet delivered")),
        (
            ConcernKind::Blocked,
            situation.and_then(|situation| Some(format!("blocked: {}", situation.blocked.as_ref()?))),
        ),
        (ConcernKind::Ready, ready.map(|situation| situation.otherwise.detail.clone())),
        (
            ConcernKind::Capped,
            queued()
                .any(|queued| queued.is_capped)
                .then(|| "has woken its agent as often as it may, and has more news".to_owned()),
        ),
        (
            ConcernKind::Unheard,
            (is_deaf && queued().any(|queued| queued.wakes)).then(|| "has news, and no agent is listening".to_owned()),
        ),
    ];
    let mut all: Vec<_> = own.into_iter().filter_map(|(kind, text)| Some(Concern::new(kind, text?))).collect();
    all.sort_by_key(|concern| concern.kind);
    all
}

/// How many threads and comments await an answer.
pub fn open_feedback(snapshot: &Snapshot, followers: &[String], settings: &Settings) -> u32 {
    let open = unanswered(snapshot, followers, settings);
    let subjects: BTreeSet<&str> = open.iter().map(|comment| comment.thread_id().unwrap_or(&comment.id)).collect();
    subjects.len() as u32
}
