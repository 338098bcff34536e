//! What needs a person rather than an agent.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::time::Timestamp;
use crate::pr::snapshot::{Snapshot, State};

/// How long a session that is in the middle of a turn has to pick news up by itself.
const TURN_GRACE: Duration = Duration::from_mins(2);

/// Why a person is needed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AlertKind {
    /// A check is blocked.
    Blocked,
    /// A PR has used up its wakes, and has more news.
    Capped,
    /// A login is failing.
    Login,
    /// News that should wake a session has nobody listening.
    Unheard,
    /// A head is green and ready to merge.
    Ready,
}

/// Something that needs a person. This is the form that the ledger stores.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alert {
    /// Why.
    #[serde(rename = "need")]
    pub kind: AlertKind,
    /// Tells it from every other. An alert is told once for as long as its key lasts.
    pub key: String,
    /// One line for the person.
    pub text: String,
    /// The PR, if it is about one.
    pub url: Option<String>,
}

/// What a PR's own state needs a person for.
pub fn alert_for(snapshot: &Snapshot) -> Option<Alert> {
    let pr = &snapshot.pr;
    let (kind, text) = match snapshot.checks.runs.iter().find(|run| run.is_blocked()) {
        _ if snapshot.pull.state != State::Open => {
            let what = snapshot.merge.as_ref()?.first_doubt()?;
            (AlertKind::Blocked, format!("{pr} has merged, and {what} then failed"))
        }
        Some(run) => (AlertKind::Blocked, format!("{pr} is blocked: {} is {}", run.name, run.blocked_by?.reason())),
        None if snapshot.is_green() && snapshot.is_mergeable_now() => {
            (AlertKind::Ready, format!("{pr} is green and ready to merge"))
        }
        None => return None,
    };
    let commit = snapshot.merge.as_ref().map_or(&snapshot.pull.head_sha, |merge| &merge.commit);
    let key = format!("{kind:?}:{}:{commit}", snapshot.pull.node_id);
    Some(Alert { kind, key, text, url: Some(pr.url()) })
}

/// Whether news queued at `queued_at` has nobody to hear it.
pub fn is_unheard(listening: bool, mid_turn: bool, queued_at: Timestamp, now: Timestamp) -> bool {
    !listening && (!mid_turn || now.since(queued_at) >= TURN_GRACE)
}
