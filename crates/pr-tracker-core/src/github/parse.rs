//! From GitHub's JSON to our types. Every piece of text is cleaned and masked here, on its way in.

mod checks;
mod comments;
mod merging;

use std::collections::BTreeSet;

use serde_json::Value;

pub(super) use self::checks::PR_TRIGGERS;
use self::checks::checks;
pub use self::checks::{diagnosis, required, runs};
use self::comments::comments;
use crate::base::text::Text;
use crate::base::time::Timestamp;
use crate::pr::comment::Author;
use crate::pr::snapshot::{Part, Pull, Snapshot, State};
use crate::reference::{PrRef, Repo};
use crate::settings::Settings;

/// Where the head commit's checks are in a PR, as a JSON pointer.
pub const CHECKS: &str = "/checks/nodes/0/commit/statusCheckRollup/contexts";
/// Where its check suites are.
pub const SUITES: &str = "/suites/nodes/0/commit/checkSuites";
/// Where the checks of the merge group that a removal from the queue names are.
pub const QUEUE_CHECKS: &str = "/removed/nodes/0/beforeCommit/statusCheckRollup/contexts";
/// Where the merge commit's checks are.
pub const MERGE_CHECKS: &str = "/merge/statusCheckRollup/contexts";
/// Where the checks of the merge commit's parent are.
pub const MERGE_PARENT_CHECKS: &str = "/mergeParent/parents/nodes/0/statusCheckRollup/contexts";

const NAME_CHARS: usize = 300;

/// `None` if the reply lacks what every PR has, or is about another than `asked`.
pub fn snapshot(
    repository: &Value,
    asked: &PrRef,
    unavailable: BTreeSet<Part>,
    settings: &Settings,
) -> Option<Snapshot> {
    let json = &repository["pullRequest"];
    // The name follows a rename, but the number is never GitHub's to change.
    let pr = pr_on_host(json, asked.repo().host())?.repo().pull(asked.number())?;
    let head_sha = commit(&json["headRefOid"])?;
    let pull = Pull {
        node_id: word(&json["id"])?,
        state: State::from_name(json["state"].as_str()?)?,
        draft: json["isDraft"] == true,
        title: name(&json["title"]),
        body: json["body"].as_str().map(|body| Text::block(body, 65_536)),
        author: author(json),
        opened_at: time(&json["createdAt"])?,
        updated_at: time(&json["updatedAt"])?,
        head_ref: name(&json["headRefName"]),
        head_sha: head_sha.to_owned(),
        from_fork: json["isCrossRepository"] == true,
        is_head_protected: super::protection::is_ref_protected(
            ["branch", "branchForAdmin", "branchRules"].map(|key| &json[key]),
        ),
        base_ref: name(&json["baseRefName"]),
        default_branch: maybe_name(&repository["defaultBranchRef"]["name"]),
        private: repository["isPrivate"] == true,
    };
    let mut snapshot = Snapshot { unavailable, ..Snapshot::new(pr, pull) };

    let is_of_head = |key: &str| json[key]["nodes"][0]["commit"]["oid"] == head_sha;
    snapshot.head_lags = snapshot.knows(Part::Checks) && !(is_of_head("checks") && is_of_head("suites"));
    if snapshot.knows(Part::Checks) && !snapshot.head_lags {
        snapshot.checks = checks(json, CHECKS, SUITES, &required(json), PR_TRIGGERS);
    }
    snapshot.comments = comments(json, &settings.for_repo(asked.repo()));
    snapshot.comments.retain(|comment| !snapshot.unavailable.contains(&Part::of(comment.source)));
    let requests = nodes(json, "/requests").chain(nodes(json, "/reviewRequestEvents"));
    snapshot.requested = requests.filter_map(|request| word(&request["requestedReviewer"]["login"])).collect();
    snapshot.decision = word(&json["decision"]);
    snapshot.conflicts = conflicts(json);
    snapshot.merge_state = word(&json["mergeState"]).filter(|word| word != "UNKNOWN");
    snapshot.in_queue = json["queue"].is_object();
    snapshot.dequeued = merging::removal(json, head_sha);
    snapshot.merge = (snapshot.pull.state == State::Merged).then(|| merging::merge(json, &snapshot.pull));
    snapshot.auto_merge.is_on = json["autoMerge"].is_object();
    snapshot.has_merge_queue = json["hasQueue"] == true || snapshot.in_queue;
    snapshot.parent = merging::parent(json, &snapshot.pull);
    snapshot.force_push = merging::force_push(json);
    snapshot.stack_base = merging::native_stack(json);
    Some(snapshot)
}

/// The PR that a node's `url` names. Its host is the one that was asked, whatever the URL says.
pub fn pr_on_host(node: &Value, host: &str) -> Option<PrRef> {
    let named = PrRef::from_url(node["url"].as_str()?)?;
    Repo::new(host, named.repo().full_name())?.pull(named.number())
}

/// Whether a PR conflicts; `None` while GitHub works that out.
pub(super) fn conflicts(pull: &Value) -> Option<bool> {
    match pull["mergeable"].as_str()? {
        "MERGEABLE" => Some(false),
        "CONFLICTING" => Some(true),
        _ => None,
    }
}

fn author(node: &Value) -> Author {
    Author {
        login: Text::line(node["author"]["login"].as_str().unwrap_or("ghost"), 60),
        is_bot: node["author"]["__typename"] == "Bot",
        is_viewer: node["viewerDidAuthor"] == true,
        is_insider: matches!(node["authorAssociation"].as_str(), Some("OWNER" | "MEMBER" | "COLLABORATOR")),
    }
}

/// The nodes of the connection at `pointer`.
pub fn nodes<'a>(json: &'a Value, pointer: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    json.pointer(pointer).into_iter().flat_map(|connection| items(&connection["nodes"]))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn maybe_name(value: &Value) -> Option<Text> {
    value.as_str().map(|text| Text::line(text, NAME_CHARS)).filter(|text| !text.is_empty())
}

/// An id, a login or a constant. GitHub makes these itself, but a proxy need not be as careful.
fn word(value: &Value) -> Option<String> {
    maybe_name(value).map(|text| text.to_string())
}

fn name(value: &Value) -> Text {
    maybe_name(value).unwrap_or_default()
}

/// A commit's id, which goes into commands that we suggest.
fn commit(value: &Value) -> Option<&str> {
    value.as_str().filter(|sha| sha.len() <= 64 && sha.bytes().all(|b| b.is_ascii_alphanumeric()))
}

fn link(value: &Value) -> Option<Text> {
    maybe_name(value).filter(|url| url.starts_with("http") && !url.contains(' '))
}

fn time(value: &Value) -> Option<Timestamp> {
    Timestamp::parse(value.as_str()?)
}
