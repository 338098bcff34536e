//! Rows that this build does not understand, because they are damaged or a later version wrote them.

use std::fs;

use rusqlite::Connection;

use crate::support::*;

fn sql(rig: &Rig, statements: &str) {
    Connection::open(rig.state().join("prs.db")).unwrap().execute_batch(statements).unwrap();
}

/// The tables that `status` reports, each with its count.
fn skipped(rig: &Rig) -> Vec<String> {
    let status = rig.call(&["status", "--json"]).output().exits(0).json();
    let rows = status["skipped_rows"].as_array().unwrap().iter();
    rows.map(|rows| format!("{} {}", rows["table"].as_str().unwrap(), rows["count"])).collect()
}

/// Makes every event one of a later version, with a fact that no rule here states.
fn rename_kinds(rig: &Rig) {
    let facts = r#"json('[{"key": "deploy:1", "version": ""}]')"#;
    sql(
        rig,
        &format!(
            "UPDATE events SET event = json_set(event, '$.kind', 'deployed', '$.urgency', 'dire', '$.facts', {facts})"
        ),
    );
}

#[test]
fn an_unknown_kind_is_delivered_and_wakes_by_its_stored_rule() {
    let rig = failing();
    rename_kinds(&rig);
    rig.change(1, json!({"title": "A fetch does not withdraw it"}));
    assert_eq!(rig.call(&["log", "--json"]).output().json()["events"][0]["kind"], "unknown");
    assert_eq!(skipped(&rig), [""; 0]);
    rig.woken().has_once(FAILING).has("Look into this");

    rig.change(1, checks([green("test")]));
    rename_kinds(&rig);
    told_quietly(&rig, PASSING).lacks("Look into this");
}

#[test]
fn a_bad_event_silences_nothing_else() {
    let rig = watching();
    rig.session("s2").watch(1, json!({}));
    rig.change(1, checks([red("test")]));
    sql(&rig, "UPDATE events SET event = '{' WHERE session_id = 's1'");
    rig.change(1, comment("ann", "Could this have a test?"));
    for session in [SESSION, "s2"] {
        rig.cli(&["drain", "--session", session]).has("feedback on #1");
    }
    rig.cli(&["log"]).has("feedback on #1");
    assert_eq!(skipped(&rig), ["events 1"]);
    status(&rig).has("Skipped rows").has("pr-tracker flush");
    rig.call(&["doctor"]).output().stdout.has("1 row(s) of events cannot be decoded");

    rig.cli(&["flush"]);
    assert_eq!(skipped(&rig), [""; 0]);
}

#[test]
fn a_bad_snapshot_or_follower_is_written_anew_and_repeats_nothing() {
    for (table, column) in [("snapshots", "snapshot"), ("links", "follower")] {
        let rig = failing();
        rig.told().has(FAILING);
        // The simulator's clock gains a second at each change, which would put the failure after the last fetch.
        sql(&rig, &format!("UPDATE {table} SET {column} = '[]'; UPDATE prs SET detail_at = detail_at + 60000"));
        assert_eq!(skipped(&rig), [format!("{table} 1")]);
        rig.refresh();
        assert_eq!(skipped(&rig), [""; 0], "nothing changed on GitHub, and it is fetched all the same");
        assert_eq!(rig.told(), "");
        rig.change(1, commit("next", [red("lint")]));
        rig.woken().has("CI / lint");
    }
}

#[test]
fn a_bad_pr_leaves_the_others_watched() {
    let rig = watching();
    rig.watch(2, json!({}));
    sql(
        &rig,
        "UPDATE prs SET repo = 'no name' WHERE number = 2; UPDATE prs SET situation = '7', trouble = '7' WHERE number = 1",
    );
    assert_eq!(skipped(&rig), ["prs 3"]);
    rig.change(1, checks([red("test")]));
    rig.woken().has(FAILING);
    assert_eq!(rig.tracked().len(), 1);
}

#[test]
fn an_unknown_line_of_the_backlog_is_kept_and_reported() {
    let rig = watching();
    let backlog = rig.write(rig.state().join("backlog"), "\n{\"later\":{}}\n");
    assert_eq!(skipped(&rig), ["backlog 1"]);
    rig.read(backlog).has("later");
}

/// The fixture has a row in every table.
#[test]
fn no_bad_column_fails_a_command() {
    let columns = [
        ("sessions", "host", "sessions"),
        ("sessions", "active_at", "sessions"),
        ("servers", "process", "sessions"),
        ("prs", "created_at", "prs"),
        ("snapshots", "snapshot", "snapshots"),
        ("links", "follower", "links"),
        ("events", "event", "events"),
        ("lookups", "lookup", "lookups"),
        ("posts", "sighting", "posts"),
        ("accounts", "meter", "accounts"),
        ("feedback_queues", "rhythm", "feedback_queues"),
        ("feedback_seen", "seen", "feedback_seen"),
        ("calls", "effect", "calls"),
        ("panes", "root", "panes"),
        ("session_panes", "pane", "session_panes"),
    ];
    for (table, column, reported) in columns {
        let rig = rig();
        rig.write(rig.state().join("prs.db"), fs::read(fixture("formats/1/prs.db")).unwrap());
        rig.github(1, json!({}));
        sql(
            &rig,
            &format!(
                "UPDATE OR IGNORE {table} SET {column} = x'ff'; UPDATE lookups SET created_at = unixepoch() * 1000"
            ),
        );
        skipped(&rig).join("\n").has(reported);
        let commands: [&[&str]; _] = [
            &["list", "--scope", "all"],
            &["log"],
            &["pick", "--json"],
            &["feedback", "status", "--session", SESSION],
            &["drain", "--session", SESSION],
            &["refresh", "--force"],
        ];
        for args in commands {
            let output = rig.call(args).output();
            assert_eq!(output.code, Some(0), "{args:?} with a bad {table}.{column}: {}", output.stderr);
        }
    }
}
