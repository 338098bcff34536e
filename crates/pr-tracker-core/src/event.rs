//! The kinds of event, and an event as the ledger stores it.

pub mod data;
pub mod deferral;
pub mod tell;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::base::text::Text;

macro_rules! kinds {
    ($($(#[$doc:meta])* $variant:ident = $name:literal, wakes: $wakes:literal, work: $work:literal;)*) => {
        /// A kind of news.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
        #[non_exhaustive]
        pub enum EventKind {
            $($(#[$doc])* #[serde(rename = $name)] $variant,)*
            /// A kind that only a later version knows. No rule raises it, and no setting names it.
            #[doc(hidden)]
            #[cfg_attr(feature = "unstable-schemas", schemars(skip))]
            #[serde(rename = "unknown")]
            Unknown,
        }

        impl EventKind {
            /// Every kind.
            pub const ALL: &[EventKind] = &[$(EventKind::$variant),*];

            /// The name used in settings, the ledger and JSON.
            pub fn name(self) -> &'static str {
                match self { $(EventKind::$variant => $name,)* EventKind::Unknown => "unknown" }
            }

            /// Whether it wakes a session when `notify.wake_on` is not set.
            pub fn wakes_by_default(self) -> bool {
                match self { $(EventKind::$variant => $wakes,)* EventKind::Unknown => false }
            }

            fn asks_for_work(self) -> bool {
                match self { $(EventKind::$variant => $work,)* EventKind::Unknown => false }
            }
        }
    };
}

// Settings, the ledger, waking and messages all follow this table. A rule in `diff` raises the kind.
// A new row needs no new ledger format, because each event is stored with its `KindRule`.
kinds! {
    /// A check failed.
    ChecksFailed = "checks_failed", wakes: true, work: true;
    /// The head commit is green.
    ChecksPassed = "checks_passed", wakes: false, work: false;
    /// Red or stuck for a reason that a code change will not fix.
    ChecksBlocked = "checks_blocked", wakes: false, work: false;
    /// The base went green after an inherited failure.
    BaseRecovered = "base_recovered", wakes: true, work: false;
    /// Approved, or changes requested.
    ReviewChanged = "review_changed", wakes: true, work: false;
    /// A comment or review to act on.
    Feedback = "feedback", wakes: true, work: true;
    /// Any other comment.
    Note = "note", wakes: false, work: false;
    /// It conflicts with its base.
    Conflict = "conflict", wakes: true, work: true;
    /// The merge queue dropped it.
    Dequeued = "dequeued", wakes: true, work: true;
    /// Its stack parent merged.
    ParentMerged = "parent_merged", wakes: true, work: false;
    /// Someone else moved the head.
    Pushed = "pushed", wakes: false, work: false;
    /// It is behind its base, or ready to merge.
    MergeState = "merge_state", wakes: false, work: false;
    /// It was merged.
    Merged = "merged", wakes: false, work: false;
    /// It was closed.
    Closed = "closed", wakes: false, work: false;
    /// It was reopened.
    Reopened = "reopened", wakes: false, work: false;
    /// It cannot be read.
    Unreachable = "unreachable", wakes: false, work: false;
    /// Someone on this machine sent it with `pr-tracker tell`.
    Request = "request", wakes: true, work: false;
    /// A workflow run that GitHub refused to run again has ended.
    RerunReady = "rerun_ready", wakes: true, work: false;
    /// A check failed on its merge commit, and had passed on the commit before.
    BrokeBase = "broke_base", wakes: true, work: true;
    /// A commit was pushed to its branch too late to be merged.
    PushStranded = "push_stranded", wakes: true, work: true;
    /// Its stack parent was force-pushed or closed.
    ParentChanged = "parent_changed", wakes: true, work: false;
    /// The PR that its session deferred it until has merged or closed.
    DeferralEnded = "deferral_ended", wakes: true, work: true;
}

impl EventKind {
    /// The kind with that name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name)
    }
}

/// A kind's row of the table, stored with each event for the builds that do not know the kind.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct KindRule {
    /// The event wakes a session when `notify.wake_on` is not set.
    pub wakes: bool,
    /// A message with the event ends with what to do next.
    pub asks_for_work: bool,
}

impl KindRule {
    fn of(kind: EventKind) -> Self {
        Self { wakes: kind.wakes_by_default(), asks_for_work: kind.asks_for_work() }
    }
}

/// Why one event may wake although its kind does not.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Urgency {
    /// Its kind decides.
    #[default]
    Normal,
    /// The session is waiting for it. It wakes unless `notify.wake_on` leaves its kind out.
    Awaited,
    /// The session asked to be woken for it.
    Requested,
}

/// Why one event does not wake although its kind does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Quiet {
    /// The session knows the failure's causes.
    Repeat,
    /// The failure is optional, and keeps coming back.
    Advisory,
    /// The failure needs a re-run, which GitHub would refuse for now.
    AwaitsRunEnd,
    /// Another session fixes the failure.
    HeldForFixer,
    /// The merge queue dropped the PR for a failure that the base still has.
    AwaitsBase,
    /// A person took the PR out of the merge queue.
    ByHand,
    /// Bots have woken the session as often as they may.
    BotCap,
    /// It is an approval that asks for nothing, and `notify.wake_on_approval` is off.
    BareApproval,
    /// The PR is another author's, and this is not about the session's own commit.
    OtherAuthor,
    /// A reason that only a later version knows.
    #[serde(other)]
    Unknown,
}

impl Quiet {
    /// The reason, as a phrase.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Repeat => "the session was already told the cause for this commit",
            Self::Advisory => "the check is optional, and its cause was told on the last two commits",
            Self::AwaitsRunEnd => "it needs a re-run, and its run has not ended",
            Self::HeldForFixer => "another session is fixing the same cause",
            Self::AwaitsBase => "the base has the same failure, and has not recovered",
            Self::ByHand => "a person took the PR out of the queue",
            Self::BotCap => "bots have woken this session as often as they may for this thread or PR",
            Self::BareApproval => "an approval alone is not worth a turn (setting notify.wake_on_approval)",
            Self::OtherAuthor => "the PR is another author's, and this session did not adopt it",
            Self::Unknown => "another version of pr-tracker judged it not worth a turn",
        }
    }
}

/// What a message that holds an event tells the agent to do next.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Closing {
    /// To fix and push.
    Fix,
    /// To pull first, since the head is someone else's commit.
    PullAndFix,
    /// To open a new PR, since this one has merged.
    AfterMerge,
    /// Only to end its turn, since the event's line says the rest.
    EndTurn,
    /// Nothing.
    #[serde(other)]
    Nothing,
}

/// Which row of the table of verdicts decided a failed check, and on what evidence.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CheckVerdict {
    /// The check's name.
    pub check: String,
    /// `ignored`, `person`, `gate`, `base`, `probably_base`, `base_recovered`, `repeat`, `advisory`, `ci_fault`,
    /// `flaky`, `shared` or `own`.
    pub verdict: String,
    /// The evidence, in a few words.
    pub basis: String,
}

/// Something that an event says is so. The event is withdrawn once a read shows that it no longer is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fact {
    /// What the fact is about.
    pub key: String,
    /// Which occurrence it is; empty for any.
    pub version: String,
}

/// Evidence from GitHub about one thing, such as a failed check or a comment.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Quote {
    /// The lines, most important first.
    pub lines: Vec<Text>,
    /// Lines from a log, of which the last matter most.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub log: Vec<Text>,
}

/// One event for one session. This is the form that the ledger stores.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredEvent {
    /// Its kind.
    #[serde(deserialize_with = "kind_or_unknown")]
    pub kind: EventKind,
    /// The rule of the build that raised the event. Read it through [`StoredEvent::rule`].
    #[serde(default)]
    pub kind_rule: KindRule,
    /// One line in our words, apart from cleaned names.
    pub detail: String,
    /// Text from GitHub, which is always shown quoted.
    #[serde(default)]
    pub evidence: Vec<Quote>,
    /// Who wrote what it reports.
    #[serde(default)]
    pub author: Option<Text>,
    /// Whether it wakes although its kind does not.
    #[serde(default, deserialize_with = "urgency_or_normal")]
    pub urgency: Urgency,
    /// What must stay true for it to be delivered.
    #[serde(default)]
    pub facts: Vec<Fact>,
    /// Why it does not wake although its kind does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quiet: Option<Quiet>,
    /// What to do next, if that is not what its kind says. Read it through [`StoredEvent::closing`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub closing: Option<Closing>,
    /// The commit and attempt that failed. All the wakes of one round count as one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub round: Option<String>,
    /// How each of its checks was judged.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub verdicts: Vec<CheckVerdict>,
    /// Its kind's type from [`data`], as JSON, so that a later version's fields survive. Null in format 1.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub data: Value,
}

impl StoredEvent {
    /// An event with no evidence, which nothing withdraws.
    pub fn new(kind: EventKind, detail: String) -> Self {
        let (evidence, author, urgency, facts, quiet, closing, round, verdicts, data) = Default::default();
        let kind_rule = KindRule::of(kind);
        Self { kind, kind_rule, detail, evidence, author, urgency, facts, quiet, closing, round, verdicts, data }
    }

    /// The same event with `data`, which must be of its kind's type.
    #[must_use]
    pub fn with(self, data: impl Serialize) -> Self {
        Self { data: serde_json::to_value(data).unwrap_or_default(), ..self }
    }

    /// What a message that holds it tells the agent to do next.
    pub fn closing(&self) -> Closing {
        self.closing.unwrap_or(if self.rule().asks_for_work { Closing::Fix } else { Closing::Nothing })
    }

    /// This build's rule for the event's kind, or the stored rule if the kind is unknown.
    pub fn rule(&self) -> KindRule {
        if self.kind == EventKind::Unknown { self.kind_rule } else { KindRule::of(self.kind) }
    }
}

fn kind_or_unknown<'de, D: Deserializer<'de>>(stored: D) -> Result<EventKind, D::Error> {
    Ok(EventKind::from_name(&String::deserialize(stored)?).unwrap_or(EventKind::Unknown))
}

fn urgency_or_normal<'de, D: Deserializer<'de>>(stored: D) -> Result<Urgency, D::Error> {
    Ok(Urgency::deserialize(Value::deserialize(stored)?).unwrap_or_default())
}
