//! GitHub's GraphQL replies, made from the world.

use serde_json::{Value, json};

use crate::world::{
    Author, CHECKS, Commit, Flaw, Outcome, Place, Pr, Remark, Run, STATUS, Served, State, Time, Verdict, World, sha,
};

/// The world begins on 1 January 2030, and lasts under a month.
pub(crate) const EPOCH_SECONDS: u64 = 1_893_456_000;
const SHORT_PAGE: usize = 7;

/// `None` is a 502.
pub(crate) fn answer(world: &mut World, query: &str, variables: &Value) -> Option<Value> {
    let number = variables["number"].as_u64().unwrap_or(0) as usize;
    let ids = || variables["ids"].as_array().into_iter().flatten().filter_map(Value::as_str);
    match query.split([' ', '(']).nth(1)? {
        "Fingerprint" => Some(fingerprints(world, &ids().filter_map(|id| id[3..].parse().ok()).collect::<Vec<_>>())),
        "Detail" => detail(world, number, query),
        "Page" => Some(page(world, number, query, variables["after"].as_str())),
        "Diagnosis" => Some(json!({"data": {"nodes": ids().map(diagnosis).collect::<Vec<_>>()}})),
        _ => None,
    }
}

fn iso(time: Time) -> String {
    let seconds = time / 1000;
    format!(
        "2030-01-{:02}T{:02}:{:02}:{:02}Z",
        1 + seconds / 86400,
        seconds / 3600 % 24,
        seconds / 60 % 60,
        seconds % 60
    )
}

/// Unlike `json!`, this moves its values rather than copy them.
fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::Object(fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}

fn list(nodes: impl IntoIterator<Item = Value>) -> Value {
    object([("nodes", nodes.into_iter().collect())])
}

fn on_commit(commit: u64, key: &str, value: Value) -> Value {
    list([object([("commit", object([("oid", sha(commit).into()), (key, value)]))])])
}

fn error(path: Value) -> Value {
    json!({"type": "SERVICE_UNAVAILABLE", "path": path, "message": "Something went wrong"})
}

fn reply(mut repository: Value, pull: Value, failed: Option<&str>) -> Value {
    repository["pullRequest"] = pull;
    let mut reply = object([("data", object([("viewer", json!({"login": "user"})), ("repository", repository)]))]);
    if let Some(key) = failed {
        reply["errors"] = json!([error(json!(["repository", "pullRequest", key]))]);
    }
    reply
}

fn fingerprints(world: &mut World, numbers: &[usize]) -> Value {
    let (mut nodes, mut errors) = (Vec::new(), Vec::new());
    for (index, &number) in numbers.iter().enumerate() {
        if world.prs[number].flaw == Some(Flaw::Mergeable) {
            errors.push(error(json!(["nodes", index, "mergeable"])));
            nodes.push(Value::Null);
        } else {
            world.served.push(Served::Fingerprint(number));
            nodes.push(fingerprint(world, &world.prs[number]));
        }
    }
    object([("data", list(nodes)), ("errors", errors.into())])
}

/// As on GitHub, it shows no resolved thread, no edit to an inline comment or an older review, and nothing of the base.
fn fingerprint(world: &World, pr: &Pr) -> Value {
    let comments = pr.remarks.iter().filter(|remark| remark.place == Place::Conversation);
    let review = pr.remarks.iter().rfind(|remark| matches!(remark.place, Place::Review(_)));
    let (runs, mut counts) = (listed(world, pr), [0; 6]);
    runs.iter().for_each(|run| counts[run.outcome as usize] += 1);
    let mergeable = pr.conflicts.map_or("UNKNOWN", |conflicts| if conflicts { "CONFLICTING" } else { "MERGEABLE" });
    // The product only compares the last three, so their shape is free.
    json!({
        "id": format!("PR_{}", pr.number), "url": world.url(pr.number), "isDraft": false,
        "state": match pr.state { State::Open => "OPEN", State::Closed => "CLOSED", State::Merged => "MERGED" },
        "updatedAt": iso(pr.updated_at), "headRefOid": sha(pr.head.id),
        "baseRefName": pr.parent.map_or("main".to_owned(), |parent| format!("topic-{parent}")),
        "mergeable": mergeable, "commentCount": pr.remarks.len(), "queue": pr.is_queued.then(|| json!({"state": "QUEUED"})),
        "lastComment": comments.map(|comment| comment.changed_at).max(),
        "lastReview": review.map(|review| format!("{} {} {}", review.id, review.is_settled, review.changed_at)),
        "headCommit": format!("{counts:?} {:?}", runs.last().map(|run| run.id)),
    })
}

fn detail(world: &mut World, number: usize, query: &str) -> Option<Value> {
    let (pr, repo) = (&world.prs[number], world.repo_of(number));
    let repository = json!({"isPrivate": repo.is_private, "defaultBranchRef": {"name": "main"}});
    match pr.flaw {
        Some(Flaw::Everything) => return None,
        Some(Flaw::Mergeable) if query.contains("mergeable") => {
            return Some(reply(repository, Value::Null, Some("mergeable")));
        }
        _ => {}
    }
    let merge_state = match pr.conflicts {
        None => "UNKNOWN",
        Some(true) => "DIRTY",
        Some(false) if pr.is_behind => "BEHIND",
        Some(false) if pr.is_ready(repo) => "CLEAN",
        Some(false) => "BLOCKED",
    };
    let remarks = |is_wanted: &dyn Fn(Place) -> bool| {
        list(pr.remarks.iter().filter(|remark| is_wanted(remark.place)).map(|remark| said(world, pr, remark)))
    };
    let threads = pr.remarks.iter().filter(|remark| remark.place == Place::Thread(remark.id)).map(|opener| {
        let mut thread =
            json!({"id": format!("T_{}", opener.id), "isResolved": opener.is_settled, "path": "src/a.rs", "line": 7});
        thread["comments"] = remarks(&|place| place == opener.place);
        thread
    });
    let required = if repo.is_protected { &CHECKS[STATUS..] } else { &[] };
    let suites = (!pr.head.runs.is_empty()).then(|| suite(&pr.head));
    let mut pull = fingerprint(world, pr);
    for (key, value) in [
        ("title", "A change".into()),
        ("createdAt", iso(pr.opened_at).into()),
        ("headRefName", format!("topic-{number}").into()),
        ("viewerDidAuthor", true.into()),
        ("author", json!({"__typename": "User", "login": "user"})),
        ("mergeState", merge_state.into()),
        ("protection", json!({"refUpdateRule": {"requiredStatusCheckContexts": required}})),
        ("checks", checks(world, pr, 0)),
        ("suites", on_commit(pr.head.id, "checkSuites", list(suites))),
        ("comments", remarks(&|place| place == Place::Conversation)),
        ("reviews", remarks(&|place| matches!(place, Place::Review(_)))),
        ("threads", list(threads)),
        ("requests", list([json!({"requestedReviewer": {"login": Author::Guest.login()}})])),
        ("removed", list(pr.removal.map(|(id, _)| json!({"id": format!("Q_{id}"), "reason": "failed_checks"})))),
    ] {
        pull[key] = value;
    }
    let asks_for_base = query.contains("base: ");
    if asks_for_base {
        pull["base"] = base(world, number);
    }
    let failed = match pr.flaw {
        Some(Flaw::Base) if asks_for_base => Some("base"),
        Some(Flaw::Checks) => Some("checks"),
        Some(Flaw::Suites) => Some("suites"),
        Some(Flaw::Rules) => Some("protection"),
        Some(Flaw::Comments) => Some("comments"),
        Some(Flaw::Reviews) => Some("reviews"),
        Some(Flaw::Threads) => Some("threads"),
        Some(Flaw::Queue) => Some("removed"),
        Some(Flaw::Mergeable) => Some("mergeable"),
        _ => None,
    };
    if let Some(key) = failed {
        pull[key] = Value::Null;
    }
    world.served.push(Served::Detail(number));
    Some(reply(repository, pull, failed.filter(|&key| key != "mergeable")))
}

fn page(world: &World, number: usize, query: &str, after: Option<&str>) -> Value {
    let (pr, is_base) = (&world.prs[number], query.contains("base: "));
    let key = if is_base { "base" } else { "checks" };
    if pr.flaw == Some(if is_base { Flaw::Base } else { Flaw::SecondPage }) {
        return reply(json!({}), json!({key: null}), Some(key));
    }
    let value = if is_base {
        base(world, number)
    } else {
        checks(world, pr, after.and_then(|cursor| cursor.parse().ok()).unwrap_or(0))
    };
    reply(json!({}), object([(key, value)]), None)
}

fn base(world: &World, number: usize) -> Value {
    let runs = world.base_of(number).into_iter().flat_map(|base| base.runs.iter().map(|run| context(base, run)));
    json!({"target": {"statusCheckRollup": {"contexts": list(runs)}}})
}

fn listed(world: &World, pr: &Pr) -> Vec<Run> {
    let is_listed = |run: &Run| world.repos[pr.repo].lists_attempts || pr.head.newest(run.check) == Some(*run);
    pr.head.runs.iter().copied().filter(is_listed).collect()
}

fn checks(world: &World, pr: &Pr, from: usize) -> Value {
    let (mut commit, mut runs) = (pr.head.id, listed(world, pr));
    if pr.flaw == Some(Flaw::OldChecks) {
        commit = 0;
        runs.iter_mut().for_each(|run| run.outcome = Outcome::Passed);
    }
    let is_cut = pr.flaw == Some(Flaw::SecondPage);
    let to = runs.len().min(from + if is_cut { 1 } else { SHORT_PAGE });
    let mut contexts = list(runs[from..to].iter().map(|run| context(&pr.head, run)));
    contexts["pageInfo"] = json!({"hasNextPage": is_cut || to < runs.len(), "endCursor": to.to_string()});
    on_commit(commit, "statusCheckRollup", object([("contexts", contexts)]))
}

fn workflow(commit: &Commit) -> Value {
    json!({
        "databaseId": commit.id, "app": {"slug": "github-actions"},
        "workflowRun": {"databaseId": commit.id, "event": "pull_request", "workflow": {"databaseId": 1, "name": "CI"}},
    })
}

fn suite(commit: &Commit) -> Value {
    let worst = commit.newest_runs().find(|run| run.check != STATUS && !run.outcome.is_fine());
    let mut suite = workflow(commit);
    suite["status"] = if commit.is_workflow_over() { "COMPLETED" } else { "IN_PROGRESS" }.into();
    suite["conclusion"] =
        commit.is_workflow_over().then(|| word(worst.map_or(Outcome::Passed, |run| run.outcome))).into();
    suite
}

fn word(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Running => "PENDING",
        Outcome::Passed => "SUCCESS",
        Outcome::Skipped => "SKIPPED",
        Outcome::Failed | Outcome::Unpaid => "FAILURE",
        Outcome::Cancelled => "CANCELLED",
    }
}

fn context(commit: &Commit, run: &Run) -> Value {
    let Some(job) = CHECKS[run.check].strip_prefix("CI / ") else {
        return json!({
            "__typename": "StatusContext", "context": CHECKS[run.check], "state": word(run.outcome),
            "createdAt": iso(run.changed_at),
        });
    };
    let is_over = run.outcome != Outcome::Running;
    object([
        ("id", format!("{:?}_{}", run.outcome, run.id).into()),
        ("databaseId", run.id.into()),
        ("name", job.into()),
        ("status", if is_over { "COMPLETED" } else { "IN_PROGRESS" }.into()),
        ("conclusion", is_over.then(|| word(run.outcome)).into()),
        (if is_over { "completedAt" } else { "startedAt" }, iso(run.changed_at).into()),
        ("checkSuite", workflow(commit)),
    ])
}

fn diagnosis(id: &str) -> Value {
    let unpaid = "The job was not started because recent account payments have failed or your spending limit needs to be increased.";
    match id.starts_with("Unpaid") {
        true => json!({
            "steps": list([]),
            "annotations": list([json!({"path": ".github", "message": unpaid, "annotationLevel": "FAILURE"})]),
        }),
        false => json!({"steps": list([json!({"name": "Run", "conclusion": "FAILURE"})])}),
    }
}

fn said(world: &World, pr: &Pr, remark: &Remark) -> Value {
    let state = match remark.place {
        Place::Review(_) if remark.is_settled => "DISMISSED",
        Place::Review(Some(Verdict::Approved)) => "APPROVED",
        Place::Review(Some(Verdict::ChangesRequested)) => "CHANGES_REQUESTED",
        _ => "COMMENTED",
    };
    let is_member = matches!(remark.author, Author::Ann | Author::Bob | Author::User | Author::Muted);
    let is_bot = matches!(remark.author, Author::Bot | Author::TrustedBot);
    json!({
        "id": format!("R_{}", remark.id), "url": link(world, pr.number, remark), "state": state,
        "body": remark.body(&world.repos[pr.repo]), "createdAt": iso(remark.written_at),
        "lastEditedAt": (remark.edits > 0).then(|| iso(remark.changed_at)),
        "isMinimized": remark.is_settled && remark.place == Place::Conversation,
        "authorAssociation": if is_member { "MEMBER" } else { "NONE" }, "viewerDidAuthor": remark.author == Author::User,
        "author": {"__typename": if is_bot { "Bot" } else { "User" }, "login": remark.author.login()},
    })
}

pub(crate) fn link(world: &World, number: usize, remark: &Remark) -> String {
    let anchor = match remark.place {
        Place::Conversation => "issuecomment-",
        Place::Review(_) => "pullrequestreview-",
        Place::Thread(_) => "discussion_r",
    };
    format!("{}#{anchor}{}", world.url(number), remark.id)
}
