//! One PR, read now.

use std::path::PathBuf;

use pr_tracker_core::budget::Priority;
use pr_tracker_core::checks::{Check, Outcome};
use pr_tracker_core::reference::{PrRef, Reference};
use pr_tracker_core::remark::{Reader, Remark, Source, Weight};
use pr_tracker_core::settings::Settings;
use pr_tracker_core::snapshot::{Part, Snapshot};
use pr_tracker_core::text::Text;
use schemars::JsonSchema;
use serde::Serialize;

use crate::Tracker;
use crate::error::{ErrorKind, Result};
use crate::github::{Account, Client, Failure};
use crate::ledger::{Ledger, PrId};
use crate::refresh::{Applier, Logs};
use crate::resolve::folder;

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
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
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
    /// `open`, `merged` or `closed`.
    pub state: String,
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
}

/// One check.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CheckDetail {
    /// `WORKFLOW / JOB`, or the bare name outside Actions.
    pub name: String,
    /// `failed`, `blocked`, `cancelled`, `missing`, `pending`, `passed` or `skipped`.
    pub state: String,
    /// Merging needs it.
    pub required: bool,
    /// Its page.
    pub url: Option<String>,
    /// Why it is blocked.
    pub reason: Option<String>,
    /// The step that failed.
    pub step: Option<String>,
    /// Annotations, summary and log lines, all from GitHub.
    pub evidence: Vec<String>,
}

/// A comment, review or inline comment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FeedbackItem {
    /// The id that a reply goes to.
    pub reply_to: u64,
    /// Where it was written.
    pub source: Source,
    /// Who wrote it.
    pub author: String,
    /// It is something to act on, rather than a note.
    pub actionable: bool,
    /// The file that it is about.
    pub path: Option<String>,
    /// The line that it is about.
    pub line: Option<u64>,
    /// Its link.
    pub url: String,
    /// Its text, unless a stranger wrote it.
    pub body: Option<String>,
}

/// A read, once it has been applied.
pub(crate) struct Applied {
    pub(crate) snapshot: Snapshot,
    logs: Logs,
    /// `None` if the PR is not tracked.
    pub(crate) followers: Option<Vec<String>>,
}

const CHECK_ORDER: [&str; 7] = ["failed", "blocked", "cancelled", "missing", "pending", "passed", "skipped"];

impl Tracker {
    /// Reads a PR now. For a tracked one that is an ordinary refresh; for any other, nothing about it is stored.
    /// An empty reference is the current branch's.
    pub fn show(&self, reference: &str, options: &ShowOptions) -> Result<PrDetail> {
        let (reference, ledger, settings) = (Reference::parse(reference)?, self.open_ledger()?, self.settings());
        let pr = self.resolve(ledger.as_ref(), &settings, &reference, folder(&options.cwd))?;
        let tracked =
            |pr: &PrRef| Ok(ledger.as_ref().map(|ledger| ledger.find_pr(pr)).transpose()?.flatten().map(|row| row.id));
        let detail = self.read_now(ledger.as_ref(), &settings, &pr, options.comments, tracked);
        detail.map_err(|failure| failure.into_error(&pr.to_string(), pr.repo().host()))
    }

    /// Reads a PR for someone who is waiting, and applies the read to the row that `row_for` gives under the write lock.
    pub(crate) fn read_now(
        &self,
        ledger: Option<&Ledger>,
        settings: &Settings,
        pr: &PrRef,
        with_feedback: bool,
        row_for: impl FnOnce(&PrRef) -> Result<Option<PrId>>,
    ) -> Result<PrDetail, Failure> {
        let client = Client::new(self, settings, ledger, Account::for_repo(pr.repo(), settings));
        let Applied { snapshot, logs, followers } =
            self.read_and_apply(&client, ledger, settings, pr, true, row_for)?;
        let sessions = followers.as_deref().unwrap_or_default();
        let reader =
            Reader { session: self.current_session(), followers: sessions, remarks: &snapshot.remarks, settings };
        let feedback = with_feedback.then(|| {
            snapshot.remarks.iter().filter_map(|remark| feedback_item(remark, &snapshot.pr, &reader)).collect()
        });
        Ok(describe(&snapshot, &logs, feedback, followers.is_some()))
    }

    /// The read behind [`Tracker::read_now`].
    pub(crate) fn read_and_apply(
        &self,
        client: &Client<'_>,
        ledger: Option<&Ledger>,
        settings: &Settings,
        pr: &PrRef,
        with_logs: bool,
        row_for: impl FnOnce(&PrRef) -> Result<Option<PrId>>,
    ) -> Result<Applied, Failure> {
        let account = Account::for_repo(pr.repo(), settings);
        let applier = ledger.map_or_else(
            || Ok(Applier::offline(self, settings)),
            |ledger| Applier::new(self, ledger, settings, &account),
        )?;
        let known = ledger.zip(ledger.map(|ledger| ledger.find_pr(pr)).transpose()?.flatten().map(|row| row.id));
        let earlier = known.map(|(ledger, id)| ledger.snapshot(id)).transpose()?.flatten();
        let detail = client.detail(pr, earlier.as_ref(), Priority::Asked, false)?;
        let jobs = if with_logs { applier.missing_logs(known, earlier.as_ref(), &detail)? } else { Vec::new() };
        let mut snapshot = applier.preview(earlier.as_ref(), &detail);
        let mut logs = client.download_logs(snapshot.pr.repo(), &jobs).in_time();

        let mut followers = None;
        if let Some(ledger) = ledger {
            let stored = ledger.write(|| {
                let Some(id) = row_for(pr)? else { return Ok(()) };
                applier.apply(ledger, id, detail, &logs)?;
                let id = ledger.find_pr(&snapshot.pr)?.map_or(id, |row| row.id);
                snapshot = ledger.snapshot(id)?.unwrap_or_else(|| snapshot.clone());
                for job in snapshot.checks.runs.iter().filter_map(Check::log_job) {
                    logs.extend(ledger.job_log(id, job)?.map(|lines| (job, lines)));
                }
                followers = Some(ledger.followers(id)?.into_iter().map(|(session, _)| session).collect::<Vec<_>>());
                Ok(())
            });
            // Reading still works in a sandbox that lets GitHub be asked.
            stored.or_else(|error| if error.kind() == ErrorKind::ReadOnly { Ok(()) } else { Err(error) })?;
        }
        Ok(Applied { snapshot, logs, followers })
    }
}

pub(super) fn describe(
    snapshot: &Snapshot,
    logs: &Logs,
    feedback: Option<Vec<FeedbackItem>>,
    tracked: bool,
) -> PrDetail {
    let pull = &snapshot.pull;
    let mut checks: Vec<CheckDetail> = snapshot.checks.runs.iter().map(|run| check_detail(run, logs)).collect();
    checks.extend(snapshot.checks.missing.iter().map(|name| CheckDetail {
        state: "missing".to_owned(),
        ..check_detail(&Check { name: name.clone(), required: true, ..Check::default() }, logs)
    }));
    checks.sort_by_key(|check| CHECK_ORDER.iter().position(|state| *state == check.state));
    PrDetail {
        pr: snapshot.pr.clone(),
        repo: snapshot.pr.repo().full_name().to_owned(),
        number: snapshot.pr.number(),
        title: pull.title.to_string(),
        author: pull.author.login.to_string(),
        state: pull.state.name().to_owned(),
        draft: pull.draft,
        head_ref: pull.head_ref.to_string(),
        head_sha: pull.head_sha.clone(),
        base_ref: pull.base_ref.to_string(),
        checks_rollup: snapshot.rollup().map(str::to_owned),
        checks,
        review_state: snapshot.review_state().to_owned(),
        mergeable: snapshot.mergeable().to_owned(),
        merge_state: snapshot.merge_state.clone(),
        in_merge_queue: snapshot.in_queue,
        feedback,
        unavailable: snapshot.unread.iter().map(|&part| Part::label(part).to_owned()).collect(),
        tracked,
    }
}

fn check_detail(run: &Check, logs: &Logs) -> CheckDetail {
    let state = match run.outcome {
        _ if run.block.is_some() => "blocked",
        Outcome::Failed => "failed",
        Outcome::Cancelled => "cancelled",
        Outcome::Pending => "pending",
        Outcome::Passed => "passed",
        Outcome::Skipped => "skipped",
    };
    let diagnosis = run.diagnosis.clone().unwrap_or_default();
    let log = logs.iter().find(|(job, _)| Some(*job) == run.log_job()).into_iter().flat_map(|(_, lines)| lines);
    CheckDetail {
        name: run.name.to_string(),
        state: state.to_owned(),
        required: run.required,
        url: run.url.as_ref().map(Text::to_string),
        reason: run.block.map(|block| block.reason().to_owned()),
        step: diagnosis.step.as_ref().map(Text::to_string),
        evidence: diagnosis.annotations.iter().chain(&diagnosis.summary).chain(log).map(Text::to_string).collect(),
    }
}

pub(super) fn feedback_item(remark: &Remark, pr: &PrRef, reader: &Reader<'_>) -> Option<FeedbackItem> {
    let weight = remark.weigh(reader);
    matches!(weight, Weight::Feedback | Weight::Note).then(|| FeedbackItem {
        reply_to: remark.reply_id(),
        source: remark.source,
        author: remark.author.login.to_string(),
        actionable: weight == Weight::Feedback,
        path: remark.thread.as_ref().map(|thread| thread.path.to_string()),
        line: remark.thread.as_ref().and_then(|thread| thread.line),
        url: remark.url(pr),
        body: remark.body.as_ref().map(Text::to_string),
    })
}
