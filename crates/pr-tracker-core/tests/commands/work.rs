//! What counts as work on a PR, and what is only looking.

use pr_tracker_core::command::action::{Action, Target};
use pr_tracker_core::command::{classify, classify_mcp};
use pr_tracker_core::reference::Reference;

use crate::{URL, bash, place, pr};

fn worked_on(script: &str, output: &str, failed: bool) -> Vec<Target> {
    let target = |action| if let Action::WorkedOn(target) = action { Some(target) } else { None };
    classify(&bash(script), output, failed).into_iter().filter_map(target).collect()
}

fn target(reference: Reference, repo: &str) -> Target {
    Target { reference: Some(reference), place: place("", "", repo) }
}

#[test]
fn each_kind_of_work_names_its_pr() {
    for script in [
        "gh pr checkout -b 9 7",
        "gh co 7",
        "gh pr review 7 --approve",
        "gh pr comment 7 -b 'See #9' >/dev/null",
        "gh pr edit --title 9 7 >/dev/null",
        "gh pr ready 7",
        "gh pr update-branch 7 --rebase",
        "gh pr merge -t 9 --squash '#7'",
        "gh pr checks -i 9 7 --watch",
        "gh api -X PUT repos/{owner}/{repo}/pulls/7/merge",
        "gh api --method PATCH repos/{owner}/{repo}/pulls/7 -f title=New",
        "gh api repos/{owner}/{repo}/pulls/7/reviews -f event=APPROVE",
    ] {
        assert_eq!(worked_on(script, "", false), [target(Reference::Number(7), "")], "{script}");
    }
    assert_eq!(worked_on("gh pr ready", "", false), [target(Reference::Current, "")]);
    assert_eq!(
        worked_on("gh pr merge fix -R acme/web", "", false),
        [target(Reference::Branch("fix".into()), "acme/web")]
    );
    assert_eq!(worked_on("gh pr edit --add-label x", URL, false), [target(Reference::Exact(pr()), "")]);
}

#[test]
fn watching_checks_that_fail_is_work() {
    assert_eq!(worked_on("gh pr checks 7 --watch", "X test\tfail\t1m", true), [target(Reference::Number(7), "")]);
    let watched = Action::WatchedRun { place: place("", "", ""), run: Some(5) };
    assert_eq!(classify(&bash("gh run watch -i 9 5 --exit-status"), "X test", true), [watched]);
}

#[test]
fn looking_mentioning_and_failing_are_not_work() {
    for (script, output, failed) in [
        ("gh pr view 7 --comments", URL, false),
        ("gh pr diff 7; gh pr list; gh pr status", URL, false),
        ("gh pr checks 7 # then --watch", "", false),
        ("gh pr checks 7 --watch=false", "", false),
        ("gh pr merge --help", "", false),
        ("echo gh pr merge 7", "gh pr merge 7", false),
        ("git commit -m 'gh pr ready 7'", "", false),
        ("gh api repos/acme/web/pulls/7 -X GET -f note=put", "", false),
        ("gh api -X PATCH repos/acme/web/pulls/comments/12 -f body=x", "", false),
        ("gh issue comment 7 -b Done", "", false),
        ("gh api repos/acme/web/issues/7/comments -f body=Done", "", false),
        ("gh pr checkout 7", "GraphQL: Could not resolve to a PullRequest", true),
        ("gh pr checks 7 --watch", "no pull requests found for branch", true),
        ("gh pr merge \"$number\"", "", false),
    ] {
        assert_eq!(worked_on(script, output, failed), [], "{script}");
    }
}

#[test]
fn mcp_tools_that_change_a_pr_are_work() {
    let call = |tool: &str, failed| {
        let input = r#"{"owner":"acme","repo":"web","pullNumber":7}"#;
        classify_mcp(&format!("mcp__github__{tool}"), input, "{}", failed)
            .contains(&Action::WorkedOn(target(Reference::Number(7), "acme/web")))
    };
    for tool in ["merge_pull_request", "update_pull_request", "update_pull_request_branch", "pull_request_review_write"]
    {
        assert!(call(tool, false) && !call(tool, true), "{tool}");
    }
    assert!(!call("pull_request_read", false) && !call("list_pull_requests", false));
}
