//! Check runs, commit statuses and check suites in GitHub's JSON.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{NAME_CHARS, items, link, maybe_name, name, nodes, time, word};
use crate::base::text::Text;
use crate::pr::checks::{BlockedBy, Check, Diagnosis, Outcome, Suite};

const MAX_ANNOTATIONS: usize = 5;

pub(super) fn required(json: &Value) -> Vec<Text> {
    let protected = items(&json["protection"]["refUpdateRule"]["requiredStatusCheckContexts"]);
    let ruled = nodes(json, "/rulesets/rules").flat_map(|rule| items(&rule["parameters"]["requiredStatusChecks"]));
    let names: BTreeSet<Text> = protected.chain(ruled.map(|check| &check["context"])).filter_map(maybe_name).collect();
    names.into_iter().collect()
}

/// The check runs and commit statuses in the connection at `pointer`.
pub fn runs(json: &Value, pointer: &str) -> Vec<Check> {
    let check = |node: &Value| {
        let check = if node["__typename"] == "StatusContext" { commit_status(node) } else { check_run(node) };
        Check { required: node["isRequired"] == true, ..check }
    };
    nodes(json, pointer).map(check).collect()
}

fn check_run(node: &Value) -> Check {
    let (suite, job) = (&node["checkSuite"], name(&node["name"]));
    let workflow = maybe_name(&suite["workflowRun"]["workflow"]["name"]);
    Check {
        name: workflow.map_or_else(|| job.clone(), |workflow| Text::line(&format!("{workflow} / {job}"), NAME_CHARS)),
        job,
        origin: origin(suite),
        run: node["databaseId"].as_u64().unwrap_or(0),
        suite: suite["databaseId"].as_u64().unwrap_or(0),
        workflow_run: suite["workflowRun"]["databaseId"].as_u64(),
        node_id: word(&node["id"]),
        outcome: node["conclusion"]
            .as_str()
            .filter(|_| node["status"] == "COMPLETED")
            .map_or(Outcome::Pending, Outcome::from_github),
        // A deployment waits for its environment's reviewers.
        blocked_by: (node["status"] == "WAITING").then_some(BlockedBy::Approval),
        url: link(&node["detailsUrl"]),
        changed_at: time(&node["completedAt"]).or_else(|| time(&node["startedAt"])),
        ..Check::default()
    }
}

fn commit_status(node: &Value) -> Check {
    let (changed_at, outcome) =
        (time(&node["createdAt"]), Outcome::from_github(node["state"].as_str().unwrap_or_default()));
    Check {
        name: name(&node["context"]),
        job: name(&node["context"]),
        run: changed_at.map_or(0, |time| time.seconds().unsigned_abs()),
        outcome,
        url: link(&node["targetUrl"]),
        changed_at,
        diagnosis: (outcome == Outcome::Failed)
            .then(|| Diagnosis { summary: maybe_name(&node["description"]), ..Diagnosis::default() }),
        ..Check::default()
    }
}

fn origin(suite: &Value) -> String {
    let run = &suite["workflowRun"];
    format!(
        "{} {} {}",
        name(&suite["app"]["slug"]),
        run["workflow"]["databaseId"].as_u64().unwrap_or(0),
        name(&run["event"])
    )
}

/// Other apps' suites are left out: an empty one can stay queued for good.
pub(super) fn suite(node: &Value) -> Option<Suite> {
    (node["app"]["slug"] == "github-actions").then(|| Suite {
        id: node["databaseId"].as_u64().unwrap_or(0),
        name: maybe_name(&node["workflowRun"]["workflow"]["name"])
            .unwrap_or_else(|| Text::line("GitHub Actions", NAME_CHARS)),
        origin: origin(node),
        conclusion: word(&node["conclusion"]).filter(|_| node["status"] == "COMPLETED"),
    })
}

/// What explains a failed check run.
pub fn diagnosis(node: &Value) -> Option<Diagnosis> {
    node.as_object()?;
    let is_failed = |step: &&Value| step["conclusion"].as_str().map(Outcome::from_github) == Some(Outcome::Failed);
    let annotation = |note: &Value| {
        let message = note["message"].as_str()?;
        // The runner files its own remarks under `.github`, and the exit code is in the log already.
        let place = match (note["path"].as_str()?, note["location"]["start"]["line"].as_u64()) {
            (".github", _) if message.starts_with("Process completed with exit code") => return None,
            (".github" | "", _) => String::new(),
            (path, Some(line)) => format!("{path}:{line}: "),
            (path, None) => format!("{path}: "),
        };
        Some(Text::line(&format!("{place}{message}"), 300))
    };
    let at_level =
        |level: &'static str| nodes(node, "/annotations").filter(move |note| note["annotationLevel"] == level);
    let mut annotations: Vec<Text> = at_level("FAILURE").filter_map(annotation).take(MAX_ANNOTATIONS).collect();
    if annotations.is_empty() {
        annotations = at_level("WARNING").filter_map(annotation).take(2).collect();
    }
    let said: Vec<&str> =
        ["title", "summary"].iter().filter_map(|key| node[key].as_str()).filter(|text| !text.is_empty()).collect();
    Some(Diagnosis {
        // Steps that could not be read may well exist.
        has_steps: node["steps"].is_null() || nodes(node, "/steps").next().is_some(),
        step: nodes(node, "/steps").find(is_failed).map(|step| name(&step["name"])),
        annotations,
        summary: (!said.is_empty()).then(|| Text::line(&said.join(": "), 600)),
    })
}
