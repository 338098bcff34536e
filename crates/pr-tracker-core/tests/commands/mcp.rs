//! GitHub's MCP tools.

use pr_tracker_core::command::action::{Action, Body, Post, Target};
use pr_tracker_core::command::{classify_mcp, mcp_may_matter};
use pr_tracker_core::reference::Reference;

use crate::{URL, place, pr};

const CITED: &str = "https://github.com/acme/web/pull/3";

#[test]
fn every_hosts_naming_is_known() {
    for name in
        ["mcp__github__create_pull_request", "mcp_gh_create_pull_request", "github_push_files", "create_pull_request"]
    {
        assert!(mcp_may_matter(name), "{name}");
    }
    for name in ["Bash", "mcp__github__pull_request_read", "mcp__github__create_pull_request_with_copilot"] {
        assert!(!mcp_may_matter(name), "{name}");
    }
}

#[test]
fn creating_records_the_result_and_not_what_was_sent() {
    let input = format!(r#"{{"owner":"acme","repo":"web","head":"me:fix","body":"{CITED}"}}"#);
    let create = |output: &str, failed| classify_mcp("mcp__github__create_pull_request", &input, output, failed);
    assert_eq!(create(&format!(r#"{{"body":"{CITED}","url":"{URL}"}}"#), false), [Action::Created(pr())]);
    assert_eq!(create(&format!("text\n{CITED}\n{URL}"), false), [Action::Created(pr())]);
    assert_eq!(create("failed to request reviewers", true), [Action::CreatedUnseen(place("", "fix", "acme/web"))]);
    assert_eq!(create(&format!("failed to create pull request: see {URL} first"), true), []);
}

#[test]
fn pushes_reruns_and_posts() {
    let call = |name, more: &str, output| {
        classify_mcp(name, &format!(r#"{{"owner":"acme","repo":"web",{more}}}"#), output, false)
    };
    let repo = place("", "", "acme/web");
    assert_eq!(call("push_files", r#""branch":"fix""#, ""), [Action::Pushed(place("", "fix", "acme/web"))]);
    let rerun = call("actions_run_trigger", r#""method":"rerun_failed_jobs","run_id":5"#, "");
    assert_eq!(rerun, [Action::Reran { place: repo.clone(), run: Some(5) }]);
    assert_eq!(call("actions_run_trigger", r#""method":"cancel_workflow_run""#, ""), []);
    assert_eq!(call("pull_request_review_write", r#""method":"delete_pending""#, ""), []);
    let target = Target { reference: Some(Reference::Number(7)), place: repo };
    let post = Post { target, id: Some("12".into()), bodies: vec![Body::Text("Done".into())] };
    assert_eq!(
        call("add_issue_comment", r#""issue_number":7,"body":"Done""#, r#"{"id":"12"}"#),
        [Action::Posted(post)]
    );
}
