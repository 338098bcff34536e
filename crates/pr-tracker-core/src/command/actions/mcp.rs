//! What a call of a GitHub MCP tool did.

use serde_json::Value;

use super::post;
use crate::base::limits;
use crate::command::action::{Action, Body, Place, Post, Target};
use crate::command::output::links;
use crate::command::tools::columns::ToolEffect;
use crate::command::tools::gh_api;
use crate::command::tools::invocation::branch_name;
use crate::command::tools::table::MCP_TOOLS;
use crate::reference::{PrRef, Reference, Repo};

/// A cheap test of a tool's name: `false` means that [`classify_mcp`] would return nothing.
pub fn mcp_may_matter(tool_name: &str) -> bool {
    effect_of(tool_name).is_some()
}

/// What a call of a GitHub MCP tool did, by any host's way of naming it.
///
/// `input_json` is the tool's input, and `output` every string of its response, one a line.
pub fn classify_mcp(tool_name: &str, input_json: &str, output: &str, failed: bool) -> Vec<Action> {
    let fits = limits::COMMAND.check(input_json.len()).is_ok();
    let Some(effect) = effect_of(tool_name).filter(|_| fits) else { return Vec::new() };
    let input: Value = serde_json::from_str(input_json).unwrap_or_default();
    let text = |names: &[&str]| names.iter().find_map(|name| input[name].as_str());
    let number = |names: &[&str]| {
        names.iter().find_map(|name| input[name].as_u64().or_else(|| input[name].as_str()?.parse().ok()))
    };
    let repo = match (text(&["owner"]), text(&["repo"])) {
        (Some(owner), Some(name)) => Repo::parse(&format!("{owner}/{name}")),
        _ => text(&["repository_full_name", "repo_full_name", "repo"]).and_then(Repo::parse),
    };
    let branch = text(&["head", "head_branch", "branch"]).and_then(branch_name);
    let place = Place { dir: None, branch, repo: repo.map(|repo| repo.to_string()) };
    let is_findable = place.repo.is_some() && place.branch.is_some();
    let method = text(&["method"]);
    // Some hosts report a tool's error as an ordinary result.
    let start = output.trim_start().chars().take(16).collect::<String>().to_ascii_lowercase();
    let failed = failed || ["failed to", "error", "mcp error"].iter().any(|sign| start.starts_with(sign));

    let pull = number(&["pullNumber", "pull_number", "pr_number"]).filter(|_| place.repo.is_some());
    let worked_on = pull.and_then(|number| Reference::parse(&number.to_string()).ok());
    let worked_on = worked_on.map(|pull| Action::WorkedOn(Target { reference: Some(pull), place: place.clone() }));

    let action = match effect {
        ToolEffect::Creates => match created_pr(input_json, output, failed) {
            Some(pr) => Some(Action::Created(pr)),
            // Reviewers are requested once the PR exists.
            None => (is_findable && (!failed || output.contains("reviewers"))).then_some(Action::CreatedUnseen(place)),
        },
        ToolEffect::Reruns if failed && output.contains(super::effects::STILL_RUNNING) => {
            Some(Action::RerunRefused { place, run: number(&["run_id", "runId"]) })
        }
        _ if failed => None,
        ToolEffect::Pushes => is_findable.then_some(Action::Pushed(place)),
        ToolEffect::Reruns if method.is_none_or(|method| method.starts_with("rerun")) => {
            Some(Action::Reran { place, run: number(&["run_id", "runId"]) })
        }
        ToolEffect::Posts if method.is_none_or(|method| method == "create" || method.starts_with("submit")) => {
            let typed = number(&["pullNumber", "pull_number", "pr_number", "issue_number", "issueNumber"]);
            let typed =
                typed.and_then(|number| Reference::parse(&number.to_string()).ok()).filter(|_| place.repo.is_some());
            let (id, pr) = output.lines().find_map(links::comment).unzip();
            let mut bodies = gh_api::bodies_under(&input);
            bodies.extend(text(&["comment", "review"]).map(str::to_owned));
            Some(Action::Posted(Post {
                target: Target { reference: pr.flatten().map(Reference::Exact).or(typed), place },
                id: id.or_else(|| output.lines().find_map(post::printed_id)),
                bodies: bodies.into_iter().map(Body::Text).collect(),
            }))
        }
        _ => None,
    };
    let is_work = matches!(action, Some(Action::Posted(_))) || effect == ToolEffect::Works && !failed;
    action.into_iter().chain(worked_on.filter(|_| is_work)).collect()
}

fn effect_of(tool_name: &str) -> Option<ToolEffect> {
    let fits = |name| tool_name.strip_suffix(name).is_some_and(|server| !server.ends_with(char::is_alphanumeric));
    MCP_TOOLS.iter().find(|(_, names)| names.split_ascii_whitespace().any(fits)).map(|(effect, _)| *effect)
}

/// The PR that the response gives as a JSON value, else alone on a line, else in a sentence. Never one that was sent.
fn created_pr(input_json: &str, output: &str, failed: bool) -> Option<PrRef> {
    let cited: Vec<_> = links::prs(&input_json.replace("\\/", "/")).into_iter().map(|(pr, _)| pr).collect();
    let candidates = output.lines().map(str::trim).filter(|line| line.contains("/pull")).take(1_000).flat_map(|line| {
        links::prs(line).into_iter().filter_map(move |(pr, span)| {
            let rank = if links::is_json_value(line, &span) { 0 } else { 1 + usize::from(span.len() < line.len()) };
            (!failed || rank < 2).then_some((rank, pr))
        })
    });
    candidates.filter(|(_, pr)| !cited.contains(pr)).min_by_key(|(rank, _)| *rank).map(|(_, pr)| pr)
}
