use pr_tracker_core::agent::hook::{Mode, Moment, Payload, Prompt};
use pr_tracker_core::command::action::Action;
use pr_tracker_core::delivery::message::QUEUE_LINE;
use pr_tracker_core::github::endpoints::{api_root, graphql_url, logged_in_hosts};
use serde_json::json;

use crate::world::{pr, settings};

fn actions(response: &str) -> Vec<Action> {
    let json = format!(
        r#"{{"session_id": "s", "tool_name": "Bash", "tool_input": {{"command": "gh pr create"}}, "tool_response": {response}}}"#
    );
    Payload::parse(&json).unwrap().tool_call(Mode::Auto).unwrap().findings(None).actions
}

#[test]
fn the_url_is_found_in_any_shape_of_response() {
    let url = pr(7).url();
    for response in [
        format!(r#""{url}\n""#),
        format!(r#"{{"stdout": "half a pair \ud83d\n{url}", "stderr": ""}}"#),
        format!(r#"{{"a \" key": [1, {{"text": "a \\", "more": "{url}"}}]}}"#),
        format!(r#"{}"{url}"{}"#, "[".repeat(5000), "]".repeat(5000)),
        format!(r#"{{"stdout": "", "gitOperation": {{"pr": {{"url": "{url}", "action": "created"}}}}}}"#),
    ] {
        assert_eq!(actions(&response), [Action::Created(pr(7))], "{response:.80}");
    }
}

#[test]
fn events_that_are_not_ours_have_no_moment() {
    for (event, moment) in [
        ("PostToolUseFailure", Some(Moment::AfterTool)),
        ("AfterAgent", Some(Moment::Stop)),
        ("BeforeAgent", Some(Moment::Prompt)),
        ("PreToolUse", None),
        ("SubagentStop", None),
    ] {
        let json = json!({"session_id": "s", "hook_event_name": event}).to_string();
        assert_eq!(Payload::parse(&json).unwrap().moment(Mode::Auto), moment, "{event}");
    }
}

#[test]
fn a_wake_is_not_the_user() {
    for (prompt, origin) in [
        ("fix the <task-notification> parser", Prompt::Typed),
        ("<task-notification>\n<summary>Stop hook feedback</summary>", Prompt::Notice),
        ("<task-notification><output-file>/tmp/a</output-file>", Prompt::TaskEnded("/tmp/a".into())),
        ("<hook_context>x</hook_context>\n\nTracked pull request updates:\n- x", Prompt::Notice),
        (QUEUE_LINE, Prompt::Queued),
    ] {
        let json = json!({"session_id": "s", "prompt": prompt}).to_string();
        assert_eq!(Payload::parse(&json).unwrap().prompt("claude"), origin);
    }
}

#[test]
fn each_kind_of_host_has_its_endpoint() {
    let endpoints = ["github.com", "acme.ghe.com", "git.acme.example"]
        .map(|host| graphql_url(&api_root(host, &settings("")).unwrap()));
    assert_eq!(
        endpoints,
        ["https://api.github.com/graphql", "https://api.acme.ghe.com/graphql", "https://git.acme.example/api/graphql"]
    );
}

#[test]
fn only_top_level_keys_are_logged_in_hosts() {
    let file =
        "# old.example:\r\ngithub.com:\r\n    users:\r\n        me.example:\r\n\"Git.Acme.example\": {user: me}\r\n";
    assert_eq!(logged_in_hosts(file), ["github.com", "git.acme.example"]);
}

#[test]
fn an_api_root_that_no_file_gave_is_checked_too() {
    let mut built = settings("");
    built.github.api_urls.insert("git.acme.example".to_owned(), "http://git.acme.example".to_owned());
    assert!(api_root("git.acme.example", &built).is_err_and(|why| why.contains("would expose the token")));
}
