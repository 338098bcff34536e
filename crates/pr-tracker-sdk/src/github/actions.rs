//! Reading a commit's checks from Actions' REST API, where GraphQL refuses them to the token.

use pr_tracker_core::base::limits;
use pr_tracker_core::github::actions::{self, Job, Jobs, WorkflowRun, WorkflowRuns};
use pr_tracker_core::reference::Repo;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::rest::{Miss, Rest};
use super::{Client, Failure};

const PAGE: usize = 100;
const MAX_PAGES: usize = 10;

/// What came of filling a PR's gaps.
#[derive(Default)]
pub(super) struct Filled {
    /// The jobs that stand in for check runs.
    pub(super) jobs: Vec<Job>,
    /// Every check is accounted for.
    pub(super) is_whole: bool,
}

impl Client<'_> {
    /// Fills in the checks and suites that refusals left out of `pull`. `None` if that failed, and may work next time.
    pub(super) fn fill_checks(&self, repo: &Repo, pull: &mut Value) -> Result<Option<Filled>, Failure> {
        let rest = self.rest(repo)?;
        Ok(match read(&rest, pull) {
            Ok((runs, jobs)) => Some(Filled { is_whole: actions::fill_gaps(pull, Some(&runs), &jobs), jobs }),
            Err(Miss::Refused | Miss::NotFound) => {
                Some(Filled { is_whole: actions::fill_gaps(pull, None, &[]), jobs: Vec::new() })
            }
            Err(_) => None,
        })
    }
}

fn read(rest: &Rest, pull: &Value) -> Result<(Vec<WorkflowRun>, Vec<Job>), Miss> {
    let is_commit = |sha: &&str| sha.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let sha = pull["headRefOid"].as_str().filter(is_commit).ok_or(Miss::Other)?;
    let runs = list(rest, &format!("actions/runs?head_sha={sha}&"), |page: WorkflowRuns| page.workflow_runs)?;
    let mut jobs = Vec::new();
    for run in runs.iter().filter(|run| run.is_pr_check() && actions::lacks_runs(pull)) {
        jobs.extend(list(rest, &format!("actions/runs/{}/jobs?", run.id), |page: Jobs| page.jobs)?);
    }
    Ok((runs, jobs))
}

fn list<Page: DeserializeOwned, T>(rest: &Rest, path: &str, items: impl Fn(Page) -> Vec<T>) -> Result<Vec<T>, Miss> {
    let mut all = Vec::new();
    for number in 1..=MAX_PAGES {
        let body = rest.get(&rest.url(&format!("{path}per_page={PAGE}&page={number}")))?;
        all.extend(items(
            body.into_with_config().limit(limits::REPLY.bytes as u64).read_json().map_err(|_| Miss::Other)?,
        ));
        if all.len() < number * PAGE {
            return Ok(all);
        }
    }
    Err(Miss::Other)
}
