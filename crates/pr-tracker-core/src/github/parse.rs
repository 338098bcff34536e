//! From GitHub's JSON to our types. Every piece of text is cleaned and masked here, on its way in.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::base::text::Text;
use crate::base::time::Timestamp;
use crate::pr::checks::{BlockedBy, Check, Checks, Diagnosis, Outcome, Suite};
use crate::pr::comment::{Author, Comment, Lifecycle, ReviewState, Source, Thread};
use crate::pr::snapshot::{Part, Pull, Snapshot, State, TimelineEvent};
use crate::reference::{PrRef, Repo};
use crate::settings::Settings;

/// Where the head commit's checks are in a PR, as a JSON pointer.
pub const CHECKS: &str = "/checks/nodes/0/commit/statusCheckRollup/contexts";
/// Where its check suites are.
pub const SUITES: &str = "/suites/nodes/0/commit/checkSuites";

const NAME_CHARS: usize = 300;
const MAX_ANNOTATIONS: usize = 5;

/// `None` if the reply lacks what every PR has, or is about another than `asked`.
pub fn snapshot(
    repository: &Value,
    asked: &PrRef,
    unavailable: BTreeSet<Part>,
    settings: &Settings,
) -> Option<Snapshot> {
    let json = &repository["pullRequest"];
    // The name follows a rename, but the host and number are never GitHub's to change.
    let named = PrRef::from_url(json["url"].as_str()?)?;
    let pr = Repo::new(asked.repo().host(), named.repo().full_name())?.pull(asked.number())?;
    let head_sha =
        json["headRefOid"].as_str().filter(|sha| sha.len() <= 64 && sha.bytes().all(|b| b.is_ascii_alphanumeric()))?;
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
        base_ref: name(&json["baseRefName"]),
        default_branch: maybe_name(&repository["defaultBranchRef"]["name"]),
        private: repository["isPrivate"] == true,
    };
    let mut snapshot = Snapshot { unavailable, ..Snapshot::new(pr, pull) };

    let is_of_head = |key: &str| json[key]["nodes"][0]["commit"]["oid"] == head_sha;
    snapshot.head_lags = snapshot.knows(Part::Checks) && !(is_of_head("checks") && is_of_head("suites"));
    if snapshot.knows(Part::Checks) && !snapshot.head_lags {
        let suites: Vec<Suite> = nodes(json, SUITES).filter_map(suite).collect();
        snapshot.checks = Checks::latest_runs(runs(json, CHECKS), &suites, &required(json));
    }
    snapshot.comments = comments(json, settings);
    snapshot.comments.retain(|comment| !snapshot.unavailable.contains(&Part::of(comment.source)));
    let requests = nodes(json, "/requests").chain(nodes(json, "/reviewRequestEvents"));
    snapshot.requested = requests.filter_map(|request| word(&request["requestedReviewer"]["login"])).collect();
    snapshot.decision = word(&json["decision"]);
    snapshot.conflicts = match json["mergeable"].as_str() {
        Some("MERGEABLE") => Some(false),
        Some("CONFLICTING") => Some(true),
        _ => None,
    };
    snapshot.merge_state = word(&json["mergeState"]).filter(|word| word != "UNKNOWN");
    snapshot.in_queue = json["queue"].is_object();
    snapshot.dequeued = nodes(json, "/removed").last().and_then(|removal| {
        Some(TimelineEvent {
            id: word(&removal["id"])?,
            about: name(&removal["reason"]),
            head_sha: head_sha.to_owned(),
        })
    });
    Some(snapshot)
}

fn required(json: &Value) -> Vec<Text> {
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
fn suite(node: &Value) -> Option<Suite> {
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

fn comments(json: &Value, settings: &Settings) -> Vec<Comment> {
    let is_sent = |node: &&Value| node["state"] != "PENDING";
    let mut found: Vec<Comment> =
        nodes(json, "/comments").filter_map(|node| comment(node, Source::Conversation, settings)).collect();

    let hidden = nodes(json, "/hiddenReviews").filter(|node| node["isMinimized"] == true);
    let hidden: BTreeSet<Option<&str>> = hidden.map(|node| node["id"].as_str()).collect();
    found.extend(nodes(json, "/reviews").filter(is_sent).filter_map(|node| {
        let (review_state, lifecycle) = match node["state"].as_str()? {
            "DISMISSED" => (None, Lifecycle::Dismissed),
            _ if hidden.contains(&node["id"].as_str()) => (None, Lifecycle::Hidden),
            "APPROVED" => (Some(ReviewState::Approved), Lifecycle::Active),
            "CHANGES_REQUESTED" => (Some(ReviewState::ChangesRequested), Lifecycle::Active),
            _ => (None, Lifecycle::Active),
        };
        Some(Comment { review_state, lifecycle, ..comment(node, Source::ReviewSummary, settings)? })
    }));

    for node in nodes(json, "/threads") {
        let comments = nodes(node, "/comments").filter(is_sent);
        let comments: Vec<Comment> =
            comments.filter_map(|node| comment(node, Source::InlineReview, settings)).collect();
        let thread = Thread {
            id: word(&node["id"]).unwrap_or_default(),
            path: name(&node["path"]),
            line: node["line"].as_u64().or(node["originalLine"].as_u64()),
            opener: comments.first().map_or(0, |first| first.number),
        };
        found.extend(comments.into_iter().map(|comment| {
            let lifecycle = match (node["isResolved"] == true, node["isOutdated"] == true) {
                (true, _) => Lifecycle::Resolved,
                (_, true) => Lifecycle::Outdated,
                _ => comment.lifecycle,
            };
            Comment { lifecycle, thread: Some(thread.clone()), ..comment }
        }));
    }

    // An organisation's private members look like outsiders, except on their reviews.
    let can_push = nodes(json, "/reviews").filter(|node| node["authorCanPushToRepository"] == true);
    let can_push: BTreeSet<_> = can_push.map(author).map(|author| (author.login, author.is_bot)).collect();
    for author in found.iter_mut().map(|comment| &mut comment.author) {
        author.is_insider |= can_push.contains(&(author.login.clone(), author.is_bot));
    }
    found
}

fn comment(node: &Value, source: Source, settings: &Settings) -> Option<Comment> {
    // The link is the one place that has the id in every schema, and in full.
    let number = node["url"].as_str()?.rsplit(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
    let comment = Comment {
        id: word(&node["id"])?,
        number,
        source,
        author: author(node),
        published_at: ["submittedAt", "publishedAt", "createdAt"].iter().find_map(|key| time(&node[key]))?,
        edited_at: time(&node["lastEditedAt"]),
        lifecycle: if node["isMinimized"] == true { Lifecycle::Hidden } else { Lifecycle::Active },
        review: word(&node["pullRequestReview"]["id"]),
        ..Comment::default()
    };
    Some(comment.with_body(node["body"].as_str()?, settings))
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

fn link(value: &Value) -> Option<Text> {
    maybe_name(value).filter(|url| url.starts_with("http") && !url.contains(' '))
}

fn time(value: &Value) -> Option<Timestamp> {
    Timestamp::parse(value.as_str()?)
}
