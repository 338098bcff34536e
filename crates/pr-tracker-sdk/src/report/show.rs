//! One PR, read now.

use std::path::PathBuf;

use pr_tracker_core::pr::comment::Recipient;
use pr_tracker_core::pr::snapshot::{Part, Snapshot, State};
use pr_tracker_core::reference::PrRef;
use pr_tracker_core::settings::Settings;
use pr_tracker_core::{CheckDetail, FeedbackItem, NextMove, PrReading};
use serde::Serialize;

use crate::Tracker;
use crate::delivery::moves::move_of;
use crate::error::{ErrorKind, Result};
use crate::github::{Account, Client, Failure};
use crate::ledger::{Ledger, PrId};
use crate::resolve::{folder, parse_reference, resolve_pr};
use crate::store::apply::{Applier, Read};
use crate::store::judge::wanted_logs;
use crate::store::open_ledger;

/// How to show a PR.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ShowOptions {
    /// The checkout that a number or branch is looked up in; by default the process's folder.
    pub cwd: Option<PathBuf>,
    /// Include its open feedback.
    pub comments: bool,
}

/// How a PR stands.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PrDetail {
    /// Which PR it is.
    #[serde(rename = "url")]
    pub pr: PrRef,
    /// `OWNER/NAME`.
    pub repo: String,
    /// Its number.
    pub number: u32,
    /// Its title.
    pub title: String,
    /// Who opened it.
    pub author: String,
    /// Open, merged or closed.
    pub state: State,
    /// It is a draft.
    pub draft: bool,
    /// Its branch.
    pub head_ref: String,
    /// Its head commit.
    pub head_sha: String,
    /// The branch that it would merge into.
    pub base_ref: String,
    /// `SUCCESS`, `FAILURE` or `PENDING`; `None` without checks.
    pub checks_rollup: Option<String>,
    /// The newest run of each check, failures first.
    pub checks: Vec<CheckDetail>,
    /// `approved`, `changes_requested`, `review_required` or `none`.
    pub review_state: String,
    /// `MERGEABLE`, `CONFLICTING` or `UNKNOWN`.
    pub mergeable: String,
    /// GitHub's `mergeStateStatus`.
    pub merge_state: Option<String>,
    /// It is in the merge queue.
    pub in_merge_queue: bool,
    /// The comments and reviews that still stand, if they were asked for.
    pub feedback: Option<Vec<FeedbackItem>>,
    /// The parts that this login could not read.
    pub unavailable: Vec<String>,
    /// It is in the ledger.
    pub tracked: bool,
    /// What has to happen next, and who must do it, if it is in the ledger.
    pub next_move: Option<NextMove>,
}

/// A read, once it has been applied.
pub(crate) struct Applied {
    pub(crate) snapshot: Snapshot,
    /// `None` if the PR is not tracked.
    pub(crate) followers: Option<Vec<String>>,
}

impl Tracker {
    /// Reads a PR now. For a tracked one that is an ordinary refresh; for any other, nothing about it is stored.
    /// An empty reference is the current branch's.
    pub fn show(&self, reference: &str, options: &ShowOptions) -> Result<PrDetail> {
        let (ledger, settings) = (open_ledger(self)?, self.settings());
        let reference = parse_reference(ledger.as_ref(), reference)?;
        let pr = resolve_pr(self, ledger.as_ref(), &settings, &reference, folder(&options.cwd))?;
        let tracked =
            |pr: &PrRef| Ok(ledger.as_ref().map(|ledger| ledger.find_pr(pr)).transpose()?.flatten().map(|row| row.id));
        let detail = fetch_now(self, ledger.as_ref(), &settings, &pr, options.comments, tracked);
        detail.map_err(|failure| failure.into_error(&pr.to_string(), pr.repo().host()))
    }
}

/// Reads a PR for someone who is waiting, and applies the read to the row that `row_for` gives under the write lock.
pub(crate) fn fetch_now(
    tracker: &Tracker,
    ledger: Option<&Ledger>,
    settings: &Settings,
    pr: &PrRef,
    with_feedback: bool,
    row_for: impl FnOnce(&PrRef) -> Result<Option<PrId>>,
) -> Result<PrDetail, Failure> {
    let client = Client::new(tracker, settings, ledger, Account::for_repo(pr.repo(), settings));
    let Applied { snapshot, followers } = fetch_and_apply(tracker, &client, ledger, settings, pr, true, row_for)?;
    let of_repo = &settings.for_repo(snapshot.pr.repo());
    let sessions = followers.as_deref().unwrap_or_default();
    let recipient = Recipient {
        session: tracker.current_session(),
        followers: sessions,
        comments: &snapshot.comments,
        settings: of_repo,
    };
    let feedback = with_feedback.then(|| FeedbackItem::all_for(&snapshot.pr, &recipient));
    let stored = ledger.filter(|_| followers.is_some());
    let next_move = stored.map(|ledger| move_of(ledger, &snapshot.pr, settings, tracker.now())).transpose()?.flatten();
    Ok(describe(&snapshot, feedback, next_move))
}

/// The read behind [`fetch_now`].
pub(crate) fn fetch_and_apply(
    tracker: &Tracker,
    client: &Client<'_>,
    ledger: Option<&Ledger>,
    settings: &Settings,
    pr: &PrRef,
    with_logs: bool,
    row_for: impl FnOnce(&PrRef) -> Result<Option<PrId>>,
) -> Result<Applied, Failure> {
    let account = Account::for_repo(pr.repo(), settings);
    let applier = ledger.map_or_else(
        || Ok(Applier::offline(tracker, settings)),
        |ledger| Applier::new(tracker, ledger, settings, &account),
    )?;
    let known = ledger.zip(ledger.map(|ledger| ledger.find_pr(pr)).transpose()?.flatten().map(|row| row.id));
    let earlier = known.map(|(ledger, id)| ledger.snapshot(id)).transpose()?.flatten();
    let detail = client.detail(pr, earlier.as_ref())?;
    let mut snapshot = Snapshot::updated(earlier.as_ref(), detail.fetched.clone(), settings, tracker.now());
    let (mut logs, wanted) = if with_logs { wanted_logs(ledger, &snapshot)? } else { Default::default() };
    let downloads = client.downloads(snapshot.pr.repo());
    downloads.add(&wanted);
    logs.extend(downloads.in_time());
    snapshot.add_logs(&logs);
    snapshot.judge(settings, tracker.now());

    let mut followers = None;
    if let Some(ledger) = ledger {
        let stored = ledger.write(|| {
            let Some(id) = row_for(pr)? else { return Ok(()) };
            applier.apply(ledger, vec![Read { id, detail: Some(detail) }], &logs)?;
            let id = ledger.find_pr(&snapshot.pr)?.map_or(id, |row| row.id);
            snapshot = ledger.snapshot(id)?.unwrap_or_else(|| snapshot.clone());
            followers = Some(ledger.followers(id)?.into_iter().map(|(session, _)| session).collect::<Vec<_>>());
            Ok(())
        });
        // Reading still works in a sandbox that lets GitHub be asked.
        stored.or_else(|error| if error.kind() == ErrorKind::ReadOnly { Ok(()) } else { Err(error) })?;
    }
    Ok(Applied { snapshot, followers })
}

pub(super) fn describe(
    snapshot: &Snapshot,
    feedback: Option<Vec<FeedbackItem>>,
    next_move: Option<NextMove>,
) -> PrDetail {
    let pull = &snapshot.pull;
    PrDetail {
        pr: snapshot.pr.clone(),
        repo: snapshot.pr.repo().full_name().to_owned(),
        number: snapshot.pr.number(),
        title: pull.title.to_string(),
        author: pull.author.login.to_string(),
        state: pull.state,
        draft: pull.draft,
        head_ref: pull.head_ref.to_string(),
        head_sha: pull.head_sha.clone(),
        base_ref: pull.base_ref.to_string(),
        checks_rollup: snapshot.rollup().map(str::to_owned),
        checks: CheckDetail::all_of(snapshot),
        review_state: snapshot.review_state().to_owned(),
        mergeable: snapshot.mergeable().to_owned(),
        merge_state: snapshot.merge_state.clone(),
        in_merge_queue: snapshot.in_queue,
        feedback,
        unavailable: snapshot.unavailable.iter().map(|&part| Part::label(part).to_owned()).collect(),
        tracked: next_move.is_some(),
        next_move,
    }
}

/// Whether a PR can merge, by the first reason that it cannot.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Merging {
    /// It is merged or closed.
    Over,
    /// It conflicts with its base.
    Conflicts,
    /// It is in the merge queue.
    Queued,
    /// It is behind its base.
    Behind,
    /// The branch's rules hold it.
    Held,
    /// Nothing is known to stand in its way.
    Clear,
    /// GitHub has not worked it out yet.
    Unknown,
}

impl Merging {
    /// The verdict on a PR.
    pub fn of(detail: &PrDetail) -> Self {
        match (detail.mergeable.as_str(), detail.merge_state.as_deref()) {
            _ if detail.state != State::Open => Self::Over,
            ("CONFLICTING", _) => Self::Conflicts,
            _ if detail.in_merge_queue => Self::Queued,
            (_, Some("BEHIND")) => Self::Behind,
            (_, Some("BLOCKED")) => Self::Held,
            ("MERGEABLE", _) => Self::Clear,
            _ => Self::Unknown,
        }
    }
}

impl From<&PrDetail> for PrReading {
    fn from(detail: &PrDetail) -> Self {
        let (mut fetched, detail) = (Self::new(detail.pr.clone()), detail.clone());
        (fetched.state, fetched.draft) = (detail.state, detail.draft);
        (fetched.head_sha, fetched.base_ref) = (detail.head_sha, detail.base_ref);
        (fetched.checks, fetched.checks_rollup) = (detail.checks, detail.checks_rollup);
        (fetched.review_state, fetched.feedback) = (Some(detail.review_state), detail.feedback);
        (fetched.mergeable, fetched.merge_state) = (Some(detail.mergeable), detail.merge_state);
        (fetched.in_merge_queue, fetched.unavailable) = (detail.in_merge_queue, detail.unavailable);
        fetched
    }
}
