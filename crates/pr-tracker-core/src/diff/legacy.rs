//! What the Python tool had told a session or queued for it, in this version's terms.

use super::failures::{FAILED, TOLD, Unheard};
use super::{Context, Follower, RuleInput, Start, checks, observe};
use crate::base::time::Timestamp;
use crate::event::{EventKind, Fact};
use crate::pr::snapshot::{Snapshot, State};
use crate::settings::Settings;

impl Follower {
    /// A session from the Python tool's ledger, which knows whatever that tool last read.
    pub fn upgraded(known: Option<&Snapshot>, now: Timestamp) -> Self {
        let mut follower = Self::new(Start::Upgraded, now);
        if let Some(snapshot) = known {
            let settings = Settings::default();
            let (context, unheard) = (&Context::new("", &[], &settings), &Unheard::new());
            follower.reported = observe(&RuleInput { snapshot, follower: &follower, context, unheard }).remembered();
            // That tool knew no causes, so those that the first read finds are no news.
            follower.reported.retain(|key, _| !key.starts_with(TOLD));
        }
        follower
    }

    /// Whether it comes with what the Python tool had told it.
    pub(super) fn has_history(&self) -> bool {
        self.start == Start::Upgraded && !self.reported.is_empty()
    }
}

/// Whether a pending event from the Python tool's ledger calls for work on a PR that has ended. No read will withdraw it.
pub fn legacy_is_moot(kind: EventKind, state: State) -> bool {
    state != State::Open && kind.wakes_by_default()
}

/// What a pending event from the Python tool's ledger claims, so that it too can be withdrawn.
pub fn legacy_facts(kind: EventKind, signature: &str, known: &Snapshot) -> Vec<Fact> {
    let fact = |topic, head: &str, name: &str| Fact { key: checks::key(topic, head, name), version: String::new() };
    match kind {
        EventKind::ChecksPassed => vec![fact(checks::GREEN, signature, "")],
        EventKind::ChecksFailed => {
            let listed = format!(",{signature},");
            let named = known.checks.runs.iter().filter(|run| listed.contains(&format!(",{},", run.name)));
            let facts: Vec<Fact> = named.map(|run| fact(FAILED, &known.pull.head_sha, &run.name)).collect();
            if facts.is_empty() { vec![fact(FAILED, "", signature)] } else { facts }
        }
        _ => Vec::new(),
    }
}
