//! What a request's thread is given, what it does, and what it hands back.

use std::sync::Arc;

use pr_tracker_core::github::fingerprint::Fingerprint;
use pr_tracker_core::polling::budget::Priority;
use pr_tracker_core::polling::plan::{self, Urgency};
use pr_tracker_core::polling::queue::{Item, Stage};
use pr_tracker_core::polling::read_failure::FailureCause;
use pr_tracker_core::pr::snapshot::Snapshot;

use crate::account::repository_key;
use crate::github::{Account, Ask, Bill, Client, Failure, FetchedWithFingerprint, Probe};
use crate::ledger::PrRow;
use crate::store::apply::Applier;

/// One account's PRs that came due together.
pub(super) struct Tick {
    pub(super) account: Account,
    pub(super) applier: Applier,
}

/// One PR on its way through the engine.
#[derive(Clone)]
pub(super) struct Work {
    /// As it was when it came due.
    pub(super) row: Arc<PrRow>,
    pub(super) tick: Arc<Tick>,
    pub(super) earlier: Option<Arc<Snapshot>>,
    /// This is a timed read. Its fingerprint came and was unchanged, so a failure here does not make it unreadable.
    pub(super) is_extra: bool,
    /// The digest of its base that came with its fingerprint.
    pub(super) base_digest: Option<String>,
    pub(super) step: Step,
}

/// What is asked of a PR next.
#[derive(Clone)]
pub(super) enum Step {
    Probe(Probe),
    Read(Ask),
    Explain(Box<FetchedWithFingerprint>),
}

/// What a request gave, for each of its PRs in order.
pub(super) enum Answers {
    Fingerprints(Vec<Option<Fingerprint>>),
    Reads(Vec<Result<FetchedWithFingerprint, Failure>>),
}

/// The end of a request.
pub(super) struct Landing {
    pub(super) flight: u64,
    pub(super) answers: Result<Answers, Failure>,
    pub(super) bill: Bill,
}

impl Work {
    pub(super) fn new(row: PrRow, tick: &Arc<Tick>, earlier: Option<Arc<Snapshot>>, step: Step) -> Self {
        Self { row: Arc::new(row), tick: tick.clone(), earlier, is_extra: false, base_digest: None, step }
    }

    /// `has_answered` is set once GitHub has answered about this PR in this tick, so that it is no longer a suspect.
    pub(super) fn into_item(self, urgency: Urgency, has_answered: bool) -> Item<Self> {
        let had_outage = self.row.read_failure.as_ref().is_some_and(|failure| failure.cause == FailureCause::Outage);
        let weight = match &self.step {
            Step::Read(ask) if ask.in_pieces => usize::from(u16::MAX),
            // A PR with more pages would keep the others in its request waiting.
            Step::Read(_) => self.earlier.as_deref().map_or(1, |earlier| plan::pages(earlier).pow(2)),
            _ => 1,
        };
        let repo = repository_key(self.row.pr.repo());
        Item { repo, urgency, weight, is_suspect: had_outage && !has_answered, work: self }
    }
}

/// Makes one request, and those that its pages need. The steps are all of `stage`.
pub(super) fn perform(
    client: &Client<'_>,
    stage: Stage,
    steps: Vec<Step>,
    priority: Priority,
) -> Result<Answers, Failure> {
    let (mut probes, mut asks, mut reads) = (Vec::new(), Vec::new(), Vec::new());
    for step in steps {
        match step {
            Step::Probe(probe) => probes.push(probe),
            Step::Read(ask) => asks.push(ask),
            Step::Explain(read) => reads.push(*read),
        }
    }
    Ok(match stage {
        Stage::Fingerprint => Answers::Fingerprints(client.fingerprints(&Vec::from_iter(&probes), priority)?),
        Stage::Read => Answers::Reads(client.details(&Vec::from_iter(&asks), priority)?),
        Stage::Explain => {
            client.explain(&mut Vec::from_iter(&mut reads), priority)?;
            Answers::Reads(reads.into_iter().map(Ok).collect())
        }
    })
}
