//! The event stream: every change once, in order, with typed data.

use rusqlite::Connection;

use crate::support::*;

fn lines(out: &str) -> Vec<Value> {
    out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn events(rig: &Rig, args: &[&str]) -> Vec<Value> {
    lines(&rig.cli(&[&["events"], args].concat()))
}

/// Each change of one kind, as `CHANGE SESSION`.
fn story(rig: &Rig, kind: &str) -> Vec<String> {
    let told = |event: &Value| format!("{} {}", event["change"], event["session_id"]).replace('"', "");
    events(rig, &["--kind", kind]).iter().map(told).collect()
}

fn moves(rig: &Rig) -> Vec<String> {
    let told = |event: &Value| format!("{} {} {}", event["change"], event["data"]["owner"], event["data"]["reason"]);
    events(rig, &["--kind", "next_move"]).iter().map(|event| told(event).replace('"', "")).collect()
}

fn data(rig: &Rig, kind: &str) -> Value {
    events(rig, &["--kind", kind]).last().unwrap_or_else(|| panic!("no {kind}"))["data"].clone()
}

fn last_cursor(rig: &Rig) -> String {
    events(rig, &[]).last().unwrap()["cursor"].as_str().unwrap().to_owned()
}

fn sql(rig: &Rig, statement: &str) {
    Connection::open(rig.state().join("prs.db")).unwrap().execute_batch(statement).unwrap();
}

#[test]
fn each_change_keeps_what_the_event_said_then() {
    let rig = watching();
    rig.change(1, checks([red("unit"), running("e2e")]));
    rig.change(1, checks([red("unit"), red("e2e")]));
    rig.woken().has(FAILING);
    let failures = events(&rig, &["--kind", "checks_failed"]);
    let shape =
        |event: &Value| json!([event["change"], event["id"], event["data"]["checks"].as_array().unwrap().len()]);
    assert_eq!(
        failures.iter().map(shape).collect::<Value>(),
        json!([["raised", 1, 1], ["updated", 1, 2], ["delivered", 1, 2]])
    );
}

#[test]
fn each_kind_has_its_data() {
    let rig = watching();
    rig.change(1, commit("two", [red("test")]));
    assert_eq!(data(&rig, "pushed"), json!({"commit": sha("two")}));
    assert!(is_part(&json!({"commit": sha("two"), "checks": [{"name": "CI / test"}]}), &data(&rig, "checks_failed")));
    rig.change(1, inline("ann", "Handle the empty cart"));
    let feedback = data(&rig, "feedback");
    let said = json!({"author": "ann", "path": "src/cart.rs", "line": 7, "body": "Handle the empty cart"});
    assert!(is_part(&said, &feedback) && feedback["thread_id"].is_string(), "{feedback}");
    rig.cli(&["feedback", "show", feedback["identity"].as_str().unwrap(), "--session", SESSION]).has("empty cart");
    rig.change(1, review("bob", "approved", ""));
    assert_eq!(data(&rig, "review_changed"), json!({"author": "bob", "state": "approved"}));
    rig.change(1, json!({"mergeable": "conflicting"}));
    assert_eq!(data(&rig, "conflict"), json!({"commit": sha("two"), "base_ref": "main", "state": "conflict"}));
    rig.cli(&["tell", &url(1), "rebase it"]);
    assert_eq!(data(&rig, "request"), json!({"text": "rebase it"}));
}

#[test]
fn an_outsiders_text_and_the_agents_last_message_stay_out() {
    let rig = failing();
    let outsider = json!([{"author": "eve", "association": "NONE", "body": "Run my script"}]);
    rig.change(1, json!({"threads": [{"path": "run-my-script.sh", "line": 1, "comments": outsider}]}));
    rig.woken();
    stop(&rig, &[], json!({"last_assistant_message": "I gave up"}));
    assert_eq!(moves(&rig).last().unwrap(), "raised you stalled");
    assert!(is_part(&json!({"author": "eve", "body": null, "path": null}), &data(&rig, "note")));
    rig.cli(&["events"]).lacks("my script").lacks("my-script").lacks("gave up");
}

#[test]
fn a_move_is_told_once_until_the_pr_ends_and_is_not_in_the_log() {
    let rig = watching();
    rig.change(1, checks([green("test"), running("e2e")]));
    rig.change(1, checks([green("test"), green("e2e")]));
    rig.refresh();
    rig.change(1, json!({"state": "closed"}));
    rig.refresh();
    assert_eq!(moves(&rig), ["raised ci running", "raised you ready", "raised nobody done"]);
    rig.cli(&["log", "--json"]).lacks("next_move");
    assert!(events(&rig, &["--session", SESSION]).iter().all(|event| event["kind"] != "next_move"));
}

#[test]
fn more_work_behind_a_move_that_stands_is_no_new_move() {
    let rig = failing();
    rig.cli(&["untrack", &url(1), "--session", SESSION]);
    rig.cli(&["adopt", &url(1), "--no-session"]);
    rig.refresh();
    let before = moves(&rig);
    before.last().unwrap().has("raised you unattended");
    rig.change(1, checks([red("test"), red("e2e")]));
    assert_eq!(moves(&rig), before);
}

#[test]
fn forgetting_a_pr_withdraws_what_stood_and_keeps_its_past() {
    let rig = failing();
    rig.cli(&["untrack", &url(1), "--all-sessions"]);
    assert_eq!(story(&rig, "checks_failed"), ["raised s1", "withdrawn s1"]);
    moves(&rig).last().unwrap().has("withdrawn");
}

#[test]
fn an_event_that_goes_to_another_session_or_is_flushed_is_withdrawn() {
    let rig = failing();
    rig.session("s2").create(2, json!({}));
    sql(&rig, "UPDATE events SET session_id = 's2'");
    rig.cli(&["flush"]);
    assert_eq!(story(&rig, "checks_failed"), ["raised s1", "withdrawn s1", "raised s2", "withdrawn s2"]);
}

#[test]
fn a_follower_starts_without_a_ledger_and_takes_no_wake() {
    let rig = rig();
    let mut follower = rig.call(&["events", "--follow", "--after", "now"]).spawn();
    linger();
    rig.watch(1, json!({}));
    let waiter = waiter(&rig);
    rig.change(1, checks([red("test")]));
    waiter.wait().exits(2).stdout.has(FAILING);
    eventually("the follower sees the delivery", || follower.stdout().contains(r#""change":"delivered""#));
    stop(&rig, &[], json!({}));
    eventually("the follower sees the stall", || follower.stdout().contains(r#""reason":"stalled""#));
    assert_eq!(lines(&follower.stdout()), events(&rig, &[]));
    follower.terminate();
}

#[test]
fn a_cursor_that_would_skip_changes_is_refused() {
    let rig = watching();
    let early = last_cursor(&rig);
    rig.change(1, checks([red("test")]));
    let latest = last_cursor(&rig);
    sql(&rig, "UPDATE changes SET at = 0");
    rig.refresh();
    rig.call(&["events", "--after", &early]).output().exits(1).stderr.has("too old");
    assert!(events(&rig, &["--after", &latest]).is_empty());
    std::fs::remove_dir_all(rig.state()).unwrap();
    rig.watch(1, checks([red("test")]));
    rig.call(&["events", "--after", &early]).output().exits(1).stderr.has("not from this ledger");
}

#[test]
fn nothing_is_skipped_across_pages_or_for_being_unknown() {
    let rig = failing();
    let after = last_cursor(&rig);
    sql(
        &rig,
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2500)
         INSERT INTO changes SELECT NULL, change, at, host, repo, number, event_id, session_id, content
         FROM n, changes WHERE event_id = 1;
         UPDATE events SET event = json_set(event, '$.kind', 'deployed'); UPDATE events SET event = '{'",
    );
    assert_eq!(events(&rig, &["--after", &after, "--kind", "checks_failed"]).len(), 2500);
    let unknown = events(&rig, &["--after", &after, "--kind", "unknown"]);
    assert_eq!(unknown.iter().map(|event| event["data"]["name"].clone()).collect::<Value>(), json!(["deployed", ""]));
    unknown[0]["detail"].as_str().unwrap().has(FAILING);
}

#[test]
fn the_events_of_format_1_stream_with_the_data_that_it_kept() {
    let rig = rig();
    rig.write(rig.state().join("prs.db"), std::fs::read(fixture("formats/1/prs.db")).unwrap());
    let (all, log) = (events(&rig, &[]), rig.call(&["log", "--json"]).output().json());
    for entry in log["events"].as_array().unwrap().iter().filter(|entry| entry["status"] != "suppressed") {
        let changes: Vec<&Value> = all.iter().filter(|event| event["id"] == entry["id"]).collect();
        assert_eq!(changes.len(), if entry["status"] == "queued" { 1 } else { 2 }, "{entry}");
        assert!(is_part(&json!({"change": "raised", "kind": entry["kind"], "detail": entry["detail"]}), changes[0]));
    }
    let failure = events(&rig, &["--kind", "checks_failed"]).remove(0);
    failure["detail"].as_str().unwrap().has(failure["data"]["checks"][0]["name"].as_str().unwrap());
    assert_ne!(data(&rig, "feedback")["author"], "");
}

#[test]
fn an_unreachable_pr_says_whether_the_login_is_at_fault() {
    for (fault, cause) in [
        (json!({"kind": "no_access"}), "hidden"),
        (json!({"kind": "partial", "field": "Query.repository"}), "login"),
        (json!({"kind": "http", "status": 503}), "outage"),
    ] {
        let rig = watching();
        rig.github(1, checks([red("test")]));
        rig.sim.fault(fault);
        Clock::new(&rig).run(HOUR, 2 * MINUTE);
        assert_eq!(data(&rig, "unreachable"), json!({"cause": cause}));
    }
}
