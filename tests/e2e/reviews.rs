//! Rounds of review: what answers feedback, and that the events, `show`, the queue and the count agree.

use crate::support::*;

const ASK: &str = "Please handle the empty cart";
const FINDING: &str = "### Must fix\nThe query in `search.rs` is open to SQL injection.";

/// The session has opened #1 from the branch `topic`.
fn reviewed() -> Rig {
    let mut rig = rig();
    rig.set_env("PR_TRACKER_SESSION_ID", SESSION);
    rig.watch(1, json!({"head": "topic", "sha": sha("a")}));
    rig
}

fn push(rig: &Rig, from: &str, to: &str) -> String {
    let report = format!("To github.com:{REPO}.git\n   {}..{}  topic -> topic\n", &sha(from)[..7], &sha(to)[..7]);
    let told = rig.agent().shell("git push", &report);
    rig.change(1, commit(to, [running("test")]));
    told
}

fn json_of(rig: &Rig, args: &[&str]) -> Value {
    rig.call(&[args, &["--json"]].concat()).output().exits(0).json()
}

fn actionable(items: &Value) -> usize {
    items.as_array().unwrap().iter().filter(|item| item["actionable"] == true).count()
}

fn counted(rig: &Rig) -> usize {
    let overview = rig.serve(&["--port", "0"]).get("/api/state");
    let reasons = overview["prs"][0]["attention"].as_array().unwrap();
    let feedback = reasons.iter().find(|reason| reason["kind"] == "feedback");
    feedback.map_or(0, |reason| reason["text"].as_str().unwrap().split(' ').next().unwrap().parse().unwrap())
}

/// How much is unanswered by the count, `show` and `feedback list`, which must agree.
#[track_caller]
fn unanswered(rig: &Rig) -> usize {
    let count = counted(rig);
    let shown = actionable(&json_of(rig, &["show", &url(1), "--comments"])["feedback"]);
    assert_eq!([shown, actionable(&json_of(rig, &["feedback", "list"])["records"])], [count; 2]);
    count
}

#[test]
fn a_push_answers_what_was_heard_and_the_second_round_is_open_again() {
    let rig = reviewed();
    rig.change(1, inline("ann", ASK));
    rig.woken().has(ASK);
    assert_eq!(unanswered(&rig), 1);
    push(&rig, "a", "b");
    rig.change(1, json!({"append": true, "threads": [{"id": "t1", "outdated": true}]}));
    assert_eq!(unanswered(&rig), 0);
    rig.change(1, inline("ann", "That fix panics on one item"));
    rig.woken().has("panics").has("src/cart.rs:7 of an earlier commit").lacks(ASK);
    assert_eq!(unanswered(&rig), 1);
}

#[test]
fn neither_a_push_that_came_before_the_news_nor_an_empty_one_answers() {
    let rig = reviewed();
    rig.change(1, inline("ann", ASK));
    push(&rig, "a", "b").has(ASK);
    rig.agent().shell("git push origin topic", "Everything up-to-date\n");
    assert_eq!(unanswered(&rig), 1);
}

#[test]
fn a_comment_answers_what_its_session_has_heard_outside_the_threads() {
    let rig = reviewed();
    rig.change(1, comment("ann", ASK));
    rig.woken().has(ASK);
    rig.github(1, comment("bob", "Please add a test"));
    rig.github(1, comment(VIEWER, "It cannot be empty here"));
    rig.agent().shell("gh pr comment 1 -R acme/web --body 'It cannot be empty here'", "");
    rig.refresh();
    rig.woken().has("add a test");
    assert_eq!(unanswered(&rig), 1);
}

#[test]
fn an_ack_answers_and_a_tick_does_not() {
    let rig = reviewed();
    rig.change(1, comment("claude[bot]", FINDING));
    let tick = json_of(&rig, &["feedback", "tick"]);
    assert_eq!((&tick["queue"][0]["kind"], counted(&rig)), (&json!("blocking"), 1));
    rig.cli(&["feedback", "ack", tick["queue"][0]["identity"].as_str().unwrap()]);
    assert_eq!((counted(&rig), actionable(&json_of(&rig, &["show", &url(1), "--comments"])["feedback"])), (0, 0));
    rig.woken().has("SQL injection");
}

#[test]
fn a_push_leaves_pending_records_in_the_queue() {
    let rig = reviewed();
    let queued = |flag| json_of(&rig, &["feedback", "tick", flag])["queue"].as_array().unwrap().len();
    rig.change(1, inline("ann", ASK));
    assert_eq!(queued("--attended"), 1);
    rig.told().has(ASK);
    push(&rig, "a", "b");
    assert_eq!([queued("--attended"), queued("--attended")], [1, 1]);
    rig.cli(&["feedback", "ack"]);
    assert_eq!([queued("--attended"), queued("--recheck")], [0, 1]);
}

#[test]
fn the_command_after_a_cut_quote_shows_the_rest() {
    let rig = reviewed();
    for (author, sentences) in [("ann", 150), ("claude[bot]", 600)] {
        let body = format!("{FINDING}\n\n{}Last of all, {}.", "This also needs a test. ".repeat(sentences), secret());
        rig.change(1, comment(author, &body));
        let wake = rig.woken();
        let command =
            wake.lacks("Last of all").split("the rest: `pr-tracker ").nth(1).unwrap().split('`').next().unwrap();
        rig.cli(&command.split(' ').collect::<Vec<_>>()).has("Last of all").lacks(&secret()).lacks("###");
    }
}

#[test]
fn a_repositorys_settings_name_bots_and_quieten_approvals() {
    let rig = reviewed();
    rig.settings("[repos.'acme/web'.notify]\nwake_on_approval = false\nbots = ['ci-account']\n");
    rig.change(1, comment("ci-account", "Build 41 has started"));
    rig.change(1, review("ann", "approved", "LGTM"));
    told_quietly(&rig, "approved by ann");
    rig.change(1, review("bob", "approved", "Fine, but please add a test"));
    rig.woken().has("add a test");
    rig.change(1, review("ann", "changes_requested", ""));
    rig.woken().has("changes requested by ann");
}

#[test]
fn a_mention_may_be_of_the_user_until_their_login_is_known() {
    let rig = rig();
    rig.github(1, json!({"author": "bob"}));
    rig.cli(&["adopt", &url(1), "--session", SESSION]);
    rig.change(1, comment("ann", &format!("@{VIEWER} can you rename this?")));
    rig.woken().has("rename this");
}

#[test]
fn a_bot_that_keeps_insisting_stops_waking() {
    let rig = reviewed();
    for body in ["Unused import", "The finding still applies"] {
        rig.change(1, inline("lint[bot]", body));
        rig.woken().has(body);
    }
    rig.change(1, inline("lint[bot]", "It is still not fixed"));
    assert_eq!(rig.woken(), "");
    assert_eq!(json_of(&rig, &["status"])["attention"][0]["kind"], "capped");
    rig.told().has("still not fixed");
}

#[test]
fn a_request_that_comes_with_the_merge_or_after_it_wakes() {
    let rig = reviewed();
    rig.github(1, inline("ann", ASK));
    rig.change(1, json!({"state": "merged"}));
    rig.woken().has(ASK).has("the PR is merged").lacks("fix and push");
    rig.change(1, comment("ann", "Thanks!"));
    told_quietly(&rig, "Thanks!");
    rig.change(1, comment("ann", "This broke the export"));
    rig.woken().has("broke the export");
}
