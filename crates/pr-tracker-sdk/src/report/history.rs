//! What became of each event: why an agent was woken, or was not.

use std::path::PathBuf;
use std::time::Duration;

use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::delivery::message::evidence_lines;
use pr_tracker_core::event::{CheckVerdict, EventKind};
use pr_tracker_core::reference::PrRef;
use serde::Serialize;

use crate::Tracker;
use crate::delivery::recipient::Recipients;
use crate::error::Result;
use crate::resolve::folder;
use crate::resolve::require_tracked;
use crate::store::open_ledger;

/// Which events to look at.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LogOptions {
    /// Only those about this tracked PR.
    pub reference: Option<String>,
    /// Only those for this session.
    pub session: Option<String>,
    /// Only the last so many; by default 200.
    pub limit: Option<u32>,
    /// Only those raised within this long of now.
    pub since: Option<Duration>,
    /// The checkout that a number or branch is looked up in; by default the process's folder.
    pub cwd: Option<PathBuf>,
}

/// What became of each event.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Log {
    /// Oldest first.
    pub events: Vec<LogEntry>,
}

/// One event for one session.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LogEntry {
    /// Rises with each event.
    pub id: i64,
    /// The PR.
    #[serde(rename = "url")]
    pub pr: PrRef,
    /// The session.
    pub session_id: String,
    /// Its kind.
    pub kind: EventKind,
    /// Its line in a message.
    pub detail: String,
    /// Its evidence, which is from GitHub.
    pub evidence: Vec<String>,
    /// How each of its checks was judged.
    pub verdicts: Vec<CheckVerdict>,
    /// When it was raised.
    pub created_at: i64,
    /// `queued`, `delivered`, `drained`, `flushed`, `withdrawn`, `suppressed` or `dropped`.
    pub status: String,
    /// When it left the queue.
    pub settled_at: Option<i64>,
    /// It started or continued a turn.
    pub woke: bool,
    /// Why it did not, or has not yet.
    pub reason: Option<String>,
}

#[doc(hidden)]
impl LogEntry {
    /// What became of it, and then why, as words that follow each other.
    pub fn fate(&self) -> (&str, String) {
        let why = match (&self.reason, self.status.as_str()) {
            (Some(reason), "queued" | "delivered" | "drained") => format!(", no wake: {reason}"),
            (Some(reason), _) => format!(": {reason}"),
            (None, _) => String::new(),
        };
        (if self.woke { "woke it" } else { &self.status }, why)
    }
}

impl Tracker {
    /// The latest events, oldest first, with those that were suppressed or withdrawn. It reads only the ledger.
    pub fn log(&self, options: &LogOptions) -> Result<Log> {
        let (ledger, settings, now) = (open_ledger(self)?, self.settings(), self.now());
        let pr = options
            .reference
            .as_deref()
            .map(|typed| require_tracked(self, ledger.as_ref(), typed, folder(&options.cwd)))
            .transpose()?;
        let Some(ledger) = ledger else { return Ok(Log::default()) };
        ledger.read(|| {
            let mut recipients = Recipients::new(&ledger, None, now)?;
            let mut entries = Vec::new();
            for (queued, mut fate) in
                ledger.history(pr.map(|row| row.id), options.session.as_deref(), options.limit.unwrap_or(200))?
            {
                if options.since.is_some_and(|span| now.since(queued.created_at) > span) {
                    continue;
                }
                if fate.status == "queued" {
                    let session = ledger.session(&queued.session)?;
                    let liveness = session.as_ref().map(|row| row.liveness()).unwrap_or_default();
                    let reason = match recipients.no_wake_reason(&queued, &settings)? {
                        Some(no_wake_reason) => no_wake_reason.reason(),
                        None if !liveness.is_live(now) => "its session has ended",
                        None if !liveness.has_waiter && liveness.has_server => {
                            "its agent cannot be woken, and gets it when it next asks (`pending_events`) or calls a tool"
                        }
                        None if !liveness.has_waiter => {
                            "its session is not listening, and gets it at its next tool call or prompt"
                        }
                        None => "it is about to be sent, with any news that follows it (setting notify.batch_seconds)",
                    };
                    fate.reason = Some(reason.to_owned());
                }
                entries.push(LogEntry {
                    id: queued.id,
                    pr: queued.pr,
                    kind: queued.event.kind,
                    evidence: queued.event.evidence.iter().flat_map(evidence_lines).map(str::to_owned).collect(),
                    detail: queued.event.detail,
                    verdicts: queued.event.verdicts,
                    session_id: queued.session,
                    created_at: queued.created_at.seconds(),
                    woke: fate.woke && fate.status == "delivered",
                    status: fate.status,
                    settled_at: fate.at.map(Timestamp::seconds),
                    reason: fate.reason,
                });
            }
            Ok(Log { events: entries })
        })
    }
}
