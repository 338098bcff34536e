//! Actions' runs and jobs over REST, which stand in for the check runs that a token may not read over GraphQL.

use serde::Deserialize;
use serde_json::{Value, json};

use super::parse::{self, CHECKS, SUITES};
use crate::pr::checks::{Checks, Outcome};

/// The version of the REST API whose bodies these are.
pub const REST_VERSION: &str = "2022-11-28";

/// A page of `actions/runs`.
#[derive(Debug, Deserialize)]
pub struct WorkflowRuns {
    /// The runs.
    pub workflow_runs: Vec<WorkflowRun>,
}

/// A page of `actions/runs/ID/jobs`.
#[derive(Debug, Deserialize)]
pub struct Jobs {
    /// The newest attempt's jobs.
    pub jobs: Vec<Job>,
}

/// One run of a workflow.
#[derive(Debug, Deserialize)]
pub struct WorkflowRun {
    /// Its id.
    pub id: u64,
    name: Option<String>,
    workflow_id: u64,
    event: String,
    status: Option<String>,
    conclusion: Option<String>,
    check_suite_id: u64,
    created_at: Option<String>,
}

/// One job. Its id is that of its check run.
#[derive(Debug, Deserialize)]
pub struct Job {
    id: u64,
    run_id: u64,
    node_id: String,
    name: String,
    status: Option<String>,
    conclusion: Option<String>,
    started_at: Option<String>,
    completed_at: Option<String>,
    html_url: Option<String>,
    #[serde(default)]
    steps: Vec<Step>,
}

#[derive(Debug, Deserialize)]
struct Step {
    name: String,
    conclusion: Option<String>,
}

fn upper(word: &Option<String>) -> Option<String> {
    word.as_deref().map(str::to_ascii_uppercase)
}

impl WorkflowRun {
    /// Whether its jobs are checks of the PR.
    pub fn is_pr_check(&self) -> bool {
        parse::PR_TRIGGERS.contains(&self.event.as_str())
    }

    fn as_check_suite(&self) -> Value {
        json!({
            "databaseId": self.check_suite_id, "app": {"slug": "github-actions"}, "createdAt": self.created_at,
            "status": upper(&self.status), "conclusion": upper(&self.conclusion),
            "workflowRun": {
                "databaseId": self.id, "event": self.event,
                "workflow": {"databaseId": self.workflow_id, "name": self.name},
            },
        })
    }
}

impl Job {
    fn as_check_run(&self, run: &WorkflowRun) -> Value {
        json!({
            "id": self.node_id, "databaseId": self.id, "name": self.name, "detailsUrl": self.html_url,
            "status": upper(&self.status), "conclusion": upper(&self.conclusion),
            "startedAt": self.started_at, "completedAt": self.completed_at, "checkSuite": run.as_check_suite(),
        })
    }
}

/// Whether GraphQL withheld some of a PR's check runs, and not only their workflows.
pub fn lacks_runs(pull: &Value) -> bool {
    pull.pointer(CHECKS).is_none_or(Value::is_null) || parse::nodes(pull, CHECKS).any(Value::is_null)
}

/// Fills the gaps that refusals left in a PR's checks and suites. `runs` is `None` if REST was refused too.
///
/// Returns whether every check is now accounted for. Another app's check run is not, since only Actions has jobs.
pub fn fill_gaps(pull: &mut Value, runs: Option<&[WorkflowRun]>, jobs: &[Job]) -> bool {
    let is_listed = |pointer| pull.pointer(pointer).is_some_and(Value::is_object);
    let (lists_checks, lists_suites) = (is_listed(CHECKS), is_listed(SUITES));
    let listed = |pointer| parse::nodes(pull, pointer).cloned().partition::<Vec<_>, _>(Value::is_object);
    let ((mut checks, withheld), (mut suites, withheld_suites)) = (listed(CHECKS), listed(SUITES));
    let (has_runs, runs) = (runs.is_some(), runs.unwrap_or_default());

    suites.retain(|suite| runs.iter().all(|run| suite["databaseId"] != run.check_suite_id));
    suites.iter_mut().for_each(keep_apart);
    suites.extend(runs.iter().map(WorkflowRun::as_check_suite));
    for suite in checks.iter_mut().filter_map(|check| check.get_mut("checkSuite")) {
        match runs.iter().find(|run| suite["databaseId"] == run.check_suite_id) {
            Some(run) => *suite = run.as_check_suite(),
            None => keep_apart(suite),
        }
    }
    let unlisted = jobs.iter().filter(|job| checks.iter().all(|check| check["databaseId"] != job.id));
    let found: Vec<Value> =
        unlisted.filter_map(|job| Some(job.as_check_run(runs.iter().find(|run| run.id == job.run_id)?))).collect();

    let is_whole =
        lists_checks && found.len() >= withheld.len() && (has_runs || lists_suites && withheld_suites.is_empty());
    checks.extend(found);
    if let Some(commit) = pull.pointer_mut("/checks/nodes/0/commit").filter(|commit| commit.is_object()) {
        commit["statusCheckRollup"] = json!({"contexts": {"nodes": checks}});
        let oid = commit["oid"].clone();
        pull["suites"] = json!({"nodes": [{"commit": {"oid": oid, "checkSuites": {"nodes": suites}}}]});
    }
    is_whole
}

/// Takes a suite whose workflow is unknown for a workflow of its own, so that another's pass cannot hide its failure.
fn keep_apart(suite: &mut Value) {
    if suite["app"]["slug"] == "github-actions" && suite["workflowRun"].is_null() {
        suite["workflowRun"] = json!({"workflow": {"databaseId": suite["databaseId"]}});
    }
}

/// Gives each failed job its steps, which GraphQL would refuse as it did the job.
pub fn add_steps(checks: &mut Checks, jobs: &[Job]) {
    for run in checks.runs.iter_mut().filter(|run| run.outcome == Outcome::Failed) {
        if let Some(job) = jobs.iter().find(|job| run.log_job() == Some(job.id)) {
            let step = |step: &Step| json!({"name": step.name, "conclusion": upper(&step.conclusion)});
            run.diagnosis = parse::diagnosis(&json!({"steps": {"nodes": Vec::from_iter(job.steps.iter().map(step))}}));
        }
    }
}
