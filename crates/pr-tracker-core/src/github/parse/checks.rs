//! Check runs, commit statuses and check suites in GitHub's JSON.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{NAME_CHARS, items, link, maybe_name, name, nodes, time, word};
use crate::base::text::Text;
use crate::pr::checks::{BlockedBy, Check, Checks, Diagnosis, Outcome, Suite, waits_for_person};
use crate::pr::log_excerpt::Output;
use crate::pr::markdown::plain_text;

const MAX_ANNOTATIONS: usize = 5;
/// A report no longer than this is quoted whole. A longer one is read as a log is.
const SHORT_REPORT_CHARS: usize = 500;

/// The triggers whose workflows make a PR's checks. GitHub shows no other on the PR, and none satisfies a rule.
pub(in crate::github) const PR_TRIGGERS: &[&str] =
    &["push", "pull_request", "pull_request_review", "pull_request_target", "deployment", "deployment_status"];
/// The triggers that a merge sets off. A scheduled workflow also runs on the merge commit, but not because of it.
pub(super) const MERGE_TRIGGERS: &[&str] = &["push", "merge_group", "workflow_run", "deployment", "deployment_status"];

/// A commit's checks, from the connections at the pointers `contexts` and `suites`, less other triggers' workflows.
pub(super) fn checks(json: &Value, contexts: &str, suites: &str, required: &[Text], triggers: &[&str]) -> Checks {
    let counts = |suite: &Value| suite["workflowRun"]["event"].as_str().is_none_or(|event| triggers.contains(&event));
    let runs =
        nodes(json, contexts).filter(|node| node.is_object() && counts(&node["checkSuite"])).map(check).collect();
    let suites: Vec<Suite> = nodes(json, suites).filter(|node| counts(node)).filter_map(suite).collect();
    Checks::latest_runs(runs, &suites, required)
}

/// The names of the checks that a branch's protection and rulesets require.
pub fn required(json: &Value) -> Vec<Text> {
    let protected = items(&json["protection"]["refUpdateRule"]["requiredStatusCheckContexts"]);
    let ruled = nodes(json, "/rulesets/rules").flat_map(|rule| items(&rule["parameters"]["requiredStatusChecks"]));
    let names: BTreeSet<Text> = protected.chain(ruled.map(|check| &check["context"])).filter_map(maybe_name).collect();
    names.into_iter().collect()
}

/// The check runs and commit statuses in the connection at `pointer`.
pub fn runs(json: &Value, pointer: &str) -> Vec<Check> {
    nodes(json, pointer).filter(|node| node.is_object()).map(check).collect()
}

fn check(node: &Value) -> Check {
    let check = if node["__typename"] == "StatusContext" { commit_status(node) } else { check_run(node) };
    Check { required: node["isRequired"] == true, ..check }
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
        blocked_by: match (node["status"].as_str(), node["conclusion"].as_str()) {
            // A deployment waits for its environment's reviewers.
            (Some("WAITING"), _) => Some(BlockedBy::Approval),
            (_, Some("ACTION_REQUIRED")) => Some(BlockedBy::Person),
            _ => None,
        },
        url: link(&node["detailsUrl"]),
        changed_at: time(&node["completedAt"]).or_else(|| time(&node["startedAt"])),
        ..Check::default()
    }
}

fn commit_status(node: &Value) -> Check {
    let (changed_at, outcome) =
        (time(&node["createdAt"]), Outcome::from_github(node["state"].as_str().unwrap_or_default()));
    let description = maybe_name(&node["description"]);
    let is_waiting = !outcome.is_ok() && description.as_deref().is_some_and(waits_for_person);
    Check {
        name: name(&node["context"]),
        job: name(&node["context"]),
        run: changed_at.map_or(0, |time| time.seconds().unsigned_abs()),
        outcome,
        url: link(&node["targetUrl"]),
        changed_at,
        blocked_by: is_waiting.then_some(BlockedBy::Person),
        diagnosis: (outcome == Outcome::Failed || is_waiting).then(|| Diagnosis {
            output: of_headline(description.as_deref().unwrap_or_default()),
            summary: description,
            ..Diagnosis::default()
        }),
        ..Check::default()
    }
}

/// Different failures share a description or a title, such as `3 tests failed`, so it is a cause only if it blames CI.
fn of_headline(headline: &str) -> Output {
    let causes = Output::of_text(headline).causes.into_iter().filter(|cause| cause.is_ci_fault).collect();
    Output { causes, ..Output::default() }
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
fn suite(node: &Value) -> Option<Suite> {
    (node["app"]["slug"] == "github-actions").then(|| Suite {
        id: node["databaseId"].as_u64().unwrap_or(0),
        name: maybe_name(&node["workflowRun"]["workflow"]["name"])
            .unwrap_or_else(|| Text::line("GitHub Actions", NAME_CHARS)),
        origin: origin(node),
        conclusion: word(&node["conclusion"]).filter(|_| node["status"] == "COMPLETED"),
        queued_at: time(&node["createdAt"]).filter(|_| node["status"] == "QUEUED"),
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
        Some(Text::block(&format!("{place}{message}"), 4000))
    };
    let at_level =
        |level: &'static str| nodes(node, "/annotations").filter(move |note| note["annotationLevel"] == level);
    let mut annotations: Vec<Text> = at_level("FAILURE").filter_map(annotation).collect();
    let mut causes = Output::of_annotations(&annotations).causes;
    if annotations.is_empty() {
        annotations = at_level("WARNING").filter_map(annotation).take(2).collect();
    }

    let text = |key: &str| node[key].as_str().unwrap_or_default();
    let (title, report) = (text("title"), plain_text(&format!("{}\n\n{}", text("summary"), text("text"))));
    let (report, is_short) = (report.trim(), report.chars().count() <= SHORT_REPORT_CHARS);
    let Output { excerpt, causes: reported, .. } =
        if report.is_empty() { of_headline(title) } else { Output::of_text(report) };
    causes.extend(reported.into_iter().filter(|cause| !causes.contains(cause)).collect::<Vec<_>>());
    let said: Vec<&str> =
        [title, if is_short { report } else { "" }].into_iter().filter(|text| !text.is_empty()).collect();
    Some(Diagnosis {
        // Steps that could not be read may well exist.
        has_steps: node["steps"].is_null() || nodes(node, "/steps").next().is_some(),
        step: nodes(node, "/steps").find(is_failed).map(|step| name(&step["name"])),
        annotations: annotations.iter().take(MAX_ANNOTATIONS).map(|text| Text::line(text, 300)).collect(),
        summary: (!said.is_empty()).then(|| Text::line(&said.join(": "), 600)),
        output: Output { excerpt: if is_short { Vec::new() } else { excerpt }, causes, gate_names: None },
        waits_for_person: waits_for_person(title) || is_short && !report.contains('\n') && waits_for_person(report),
    })
}
