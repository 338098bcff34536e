//! The merge queue, the merge commit, forced pushes and GitHub's own stacks in GitHub's JSON.

use std::collections::BTreeMap;

use serde_json::Value;

use super::checks::{MERGE_TRIGGERS, checks};
use super::{MERGE_CHECKS, QUEUE_CHECKS, commit, link, maybe_name, name, nodes, runs, time, word};
use crate::pr::checks::{Checks, Outcome};
use crate::pr::merge::{Deployment, Merge, Removal};
use crate::pr::snapshot::Pull;
use crate::pr::stack::{ForcePush, StackBase};

pub(super) fn removal(json: &Value, head_sha: &str) -> Option<Removal> {
    let removal = nodes(json, "/removed").last()?;
    Some(Removal {
        id: word(&removal["id"])?,
        reason: name(&removal["reason"]),
        head_sha: head_sha.to_owned(),
        checks: Checks::latest_runs(runs(json, QUEUE_CHECKS), &[], &super::required(json)),
    })
}

pub(super) fn merge(json: &Value, pull: &Pull) -> Merge {
    // GitHub lists them oldest first, so a later deployment to an environment replaces an earlier one.
    let deployments: BTreeMap<_, _> =
        nodes(json, "/deployed/deployments").map(deployment).map(|found| (found.environment.clone(), found)).collect();
    let branch = &json["branch"];
    let is_topic = pull.default_branch.as_ref() != Some(&pull.head_ref) && branch["refUpdateRule"].is_null();
    let has_open_pr = branch["associatedPullRequests"]["totalCount"].as_u64().is_some_and(|count| count > 0);
    let tip = commit(&branch["target"]["oid"]).filter(|tip| is_topic && !has_open_pr && *tip != pull.head_sha);
    let merge_commit = commit(&json["merge"]["oid"]).unwrap_or_default();
    Merge {
        commit: merge_commit.to_owned(),
        at: time(&json["mergedAt"]).unwrap_or(pull.updated_at),
        checks: checks(json, MERGE_CHECKS, "/merge/checkSuites", &[], MERGE_TRIGGERS),
        deployments: deployments.into_values().collect(),
        is_base_green: json["baseTip"]["target"]["statusCheckRollup"]["state"] == "SUCCESS"
            && json["baseTip"]["target"]["oid"] != merge_commit
            && json["baseTip"]["target"]["oid"] != json["mergeParent"]["parents"]["nodes"][0]["oid"],
        is_branch_long_lived: !is_topic,
        stranded: tip.filter(|tip| *tip != merge_commit).map(str::to_owned),
    }
}

fn deployment(node: &Value) -> Deployment {
    let status = &node["latestStatus"];
    Deployment {
        environment: name(&node["environment"]),
        outcome: match status["state"].as_str() {
            Some("INACTIVE") => Outcome::Skipped,
            state => Outcome::from_github(state.unwrap_or_default()),
        },
        description: maybe_name(&status["description"]),
        url: link(&status["logUrl"]),
    }
}

pub(super) fn force_push(json: &Value) -> Option<ForcePush> {
    let push = nodes(json, "/forcePushes").last()?;
    Some(ForcePush {
        from: commit(&push["beforeCommit"]["oid"]).unwrap_or_default().to_owned(),
        to: commit(&push["afterCommit"]["oid"])?.to_owned(),
        at: time(&push["createdAt"])?,
    })
}

pub(super) fn native_stack(json: &Value) -> Option<StackBase> {
    maybe_name(&json["stack"]["baseRefName"]).map(|branch| StackBase { branch, required: Vec::new(), is_native: true })
}

/// A long-lived branch can have an open PR of its own, such as a release, without being the bottom of a stack.
pub(super) fn parent(json: &Value, pull: &Pull) -> Option<u32> {
    let is_long_lived = pull.default_branch.as_ref() == Some(&pull.base_ref)
        || json["protection"]["refUpdateRule"].is_object()
        || !super::required(json).is_empty();
    let parent = nodes(json, "/baseTip/associatedPullRequests").next().filter(|_| !is_long_lived)?;
    parent["number"].as_u64()?.try_into().ok()
}
