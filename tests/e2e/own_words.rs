//! The agent and its user write under one login, and are told apart.

use crate::support::*;

const REPLY: &str = "Fixed in the last push, please look again";

/// The comment appears on GitHub, and the session's hook sees gh print its link.
fn post(rig: &Rig, session: &str) {
    let ids = rig.github(1, comment(VIEWER, REPLY));
    let id = &ids["comments"].as_array().unwrap().last().unwrap()["databaseId"];
    rig.session(session).shell(r#"gh pr comment 1 --body "$TEXT""#, &format!("{}#issuecomment-{id}\n", url(1)));
}

fn verdict(rig: &Rig, command: &str) -> Value {
    let call = json!({"tool_name": "Bash", "tool_input": {"command": command}});
    rig.hook(&["guard"], &rig.agent().payload("PreToolUse", call))["hookSpecificOutput"].clone()
}

#[test]
fn a_post_is_matched_by_its_printed_id() {
    let rig = watching();
    rig.github(1, comment(VIEWER, "Please also update the docs"));
    post(&rig, SESSION);
    rig.refresh();
    rig.woken().has("update the docs").lacks(REPLY);
}

#[test]
fn a_post_is_matched_by_its_body() {
    let rig = watching();
    rig.github(1, comment(VIEWER, "Please also update the docs"));
    rig.github(1, review(VIEWER, "commented", REPLY));
    rig.agent().shell(&format!("gh pr review 1 -R acme/web --comment --body '{REPLY}'"), "");
    rig.refresh();
    rig.woken().has("update the docs").lacks(REPLY);
}

#[test]
fn a_post_is_matched_as_the_users_one_item_at_that_time() {
    let rig = watching();
    rig.github(1, review(VIEWER, "commented", REPLY));
    rig.agent().shell(r#"gh pr review 1 -R acme/web --comment --body "$(make-reply)""#, "");
    rig.refresh();
    assert_eq!(rig.told(), "");
    rig.change(1, comment(VIEWER, "Please also update the docs"));
    rig.woken().has("update the docs");
}

#[test]
fn posts_through_gh_api_and_mcp_are_matched() {
    let rig = watching();
    rig.github(1, inline(VIEWER, REPLY));
    rig.agent().shell(&format!("gh api repos/acme/web/pulls/1/comments/5/replies -f body='{REPLY}' --silent"), "");
    rig.github(1, comment(VIEWER, "Please merge when ready"));
    let input = json!({"owner": "acme", "repo": "web", "issue_number": 1, "body": "Please merge when ready"});
    rig.agent().event("PostToolUse", json!({"tool_name": "mcp__github__add_issue_comment", "tool_input": input}));
    rig.refresh();
    assert_eq!(rig.told(), "");
}

#[test]
fn a_match_withdraws_what_a_quick_refresh_had_queued() {
    let rig = watching();
    let ids = rig.change(1, comment(VIEWER, REPLY));
    rig.queued().has(REPLY);
    let link = format!("{}#issuecomment-{}\n", url(1), ids["comments"][0]["databaseId"]);
    assert_eq!(rig.agent().shell(&format!("gh pr comment 1 --body '{REPLY}'"), &link), "");
    assert_eq!(rig.told(), "");
}

#[test]
fn a_fellow_followers_post_is_a_note() {
    let rig = rig();
    rig.session("s2").watch(1, json!({}));
    rig.watch(1, json!({}));
    post(&rig, "s2");
    rig.refresh();
    told_quietly(&rig, "comment on #1");
    assert_eq!(rig.session("s2").told(), "");
}

#[test]
fn a_reviewing_agents_post_is_feedback_even_when_signed() {
    let rig = watching();
    let body = format!("Please handle the empty cart\n\n{SIGNATURE}");
    rig.github(1, review(VIEWER, "commented", &body));
    rig.session("reviewer").shell(&format!("gh pr review 1 -R acme/web --comment --body '{body}'"), "");
    rig.refresh();
    rig.woken().has("feedback on #1").has("empty cart");
}

#[test]
fn a_signature_silences_only_the_users_login() {
    let rig = watching();
    let body = format!("Please rename this\n\n{SIGNATURE}");
    rig.change(1, comment(VIEWER, &body));
    assert_eq!(rig.told(), "");
    rig.change(1, comment("ann", &body));
    rig.woken().has("Please rename this");
    rig.settings("[notify]\nsignatures = ['-- my agent']\n");
    rig.change(1, comment(VIEWER, "Please look again -- my agent"));
    assert_eq!(rig.told(), "");
}

#[test]
fn a_comment_that_the_session_has_answered_is_a_note() {
    let rig = watching();
    rig.github(1, inline("ann", "Please handle the empty cart"));
    rig.github(1, inline(VIEWER, REPLY));
    rig.agent().shell(&format!("gh api repos/acme/web/pulls/1/comments/5/replies -f body='{REPLY}'"), "");
    rig.refresh();
    told_quietly(&rig, "comment on #1");
    rig.change(1, inline("ann", "It still fails with no items"));
    rig.woken().has("still fails");
}

#[test]
fn the_guard_denies_an_unsigned_post_in_every_form() {
    let rig = rig();
    rig.write("reply.md", "Done");
    rig.write("reply.json", r#"{"body": "Done"}"#);
    for command in [
        "git push && gh pr comment 1 -b 'Done'",
        "gh pr review 1 --comment --body=Done",
        "gh issue comment 1 --body-file reply.md",
        "gh api repos/acme/web/issues/1/comments -f body=Done",
        "gh api repos/acme/web/pulls/1/comments/5/replies -F body=@reply.md",
        "gh api -X POST repos/acme/web/pulls/1/reviews --input reply.json",
        "gh api repos/acme/web/pulls/1/reviews/9/events -f event=COMMENT -f body=Done",
        r#"gh api graphql -f query='mutation { addComment(input: {subjectId: "x", body: "Done"}) { clientMutationId } }'"#,
    ] {
        let verdict = verdict(&rig, command);
        assert_eq!(verdict["permissionDecision"], "deny", "{command}");
        assert_eq!(verdict["hookEventName"], "PreToolUse");
        verdict["permissionDecisionReason"].as_str().unwrap().has("Generated with");
    }
}

#[test]
fn the_guard_allows_what_is_signed_or_cannot_be_read() {
    let rig = rig();
    rig.write("signed.md", format!("Done\n\n{SIGNATURE}"));
    rig.write("stale.md", "Done");
    for command in [
        &format!("gh pr comment 1 -b 'Done\n\n{SIGNATURE}'"),
        "gh pr comment 1 -F signed.md",
        r#"gh pr comment 1 -b "$BODY""#,
        r#"gh pr comment 1 -b "$(make-reply)""#,
        "make-reply | gh pr comment 1 -F -",
        "make-reply > stale.md && gh pr comment 1 -F stale.md",
        "gh pr comment 1 -F missing.md",
        "gh pr comment 1 -b 'unterminated",
        "gh pr review 1 --approve",
        "gh api repos/acme/web/issues/1/comments",
        "echo gh pr comment 1 -b Done",
    ] {
        assert_eq!(verdict(&rig, command), Value::Null, "{command}");
    }
}

#[test]
fn a_post_stays_the_sessions_own_through_clear() {
    let rig = watching();
    post(&rig, SESSION);
    rig.agent().event("SessionEnd", json!({"reason": "clear"}));
    rig.session("s2").event("SessionStart", json!({"source": "clear"}));
    rig.refresh();
    assert_eq!((rig.session("s2").tracked(), rig.session("s2").told()), (vec![url(1)], String::new()));
}
