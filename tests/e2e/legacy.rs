//! Taking over the Python tool's ledger.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use rusqlite::Connection;

use crate::support::*;

const CLAUDE: &str = "3f6c1a52-8d4e-4b7a-9c21-5e0d7a4b6f18";
const CODEX: &str = "019b53c2-7e10-7a43-b6d8-2f91c04e7a55";
const PI: &str = "a7d20e94-51bc-4f06-8e3a-c94b17d5e260";

fn printed(name: &str) -> String {
    fs::read_to_string(fixture("legacy").join(name)).unwrap()
}

/// The Python tool's ledger, after `sql`, as it is left by a process that was killed: with its write-ahead log.
fn inherited_after(sql: &str) -> Rig {
    let rig = rig();
    let source = rig.write("source/prs.db", fs::read(fixture("legacy/prs.db")).unwrap());
    let open = Connection::open(&source).unwrap();
    open.execute_batch(sql).unwrap();
    for name in ["prs.db", "prs.db-wal"] {
        if let Ok(bytes) = fs::read(source.with_file_name(name)) {
            rig.write(rig.state().join(name), bytes);
        }
    }
    rig
}

fn inherited() -> Rig {
    inherited_after("")
}

fn backup(rig: &Rig) -> PathBuf {
    let is_backup = |path: &PathBuf| {
        !path.ends_with("prs.db") && fs::read(path).is_ok_and(|bytes| bytes.starts_with(b"SQLite format 3"))
    };
    let backups: Vec<_> = walk(&rig.state()).into_iter().filter(is_backup).collect();
    assert_eq!(backups.len(), 1, "{backups:?}");
    backups[0].clone()
}

fn ask(database: PathBuf, sql: &str) -> String {
    Connection::open(database).unwrap().query_row(sql, [], |row| row.get(0)).unwrap()
}

#[track_caller]
fn assert_has_all(actual: &Value, expected: &Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(actual.get(key), Some(value), "{key} of {expected}");
    }
}

#[test]
fn list_prints_what_the_python_tool_printed() {
    let rig = inherited();
    let output = rig.call(&["list", "--scope", "all"]).output().exits(0);
    assert_eq!(output.stdout.lines().count(), 1);
    let (actual, expected) = (output.json(), serde_json::from_str::<Value>(&printed("list-all.json")).unwrap());
    assert_eq!(actual["last_tick_at"], expected["last_tick_at"]);
    assert_has_all(&actual["config"], &expected["config"]);
    let rows = actual["prs"].as_array().unwrap();
    assert_eq!(rows.len(), 8);
    for pr in expected["prs"].as_array().unwrap() {
        assert_has_all(rows.iter().find(|row| row["url"] == pr["url"]).unwrap(), pr);
    }
}

#[test]
fn a_new_row_has_the_same_keys_and_types() {
    let rig = failing();
    let old = &serde_json::from_str::<Value>(&printed("list-all.json")).unwrap()["prs"][3];
    let new = &rig.rows()[0];
    for (key, value) in old.as_object().unwrap().iter().filter(|(key, _)| *key != "terminal_at") {
        assert_eq!(new.get(key).map(std::mem::discriminant), Some(std::mem::discriminant(value)), "{key}");
    }
}

#[test]
fn pending_events_survive_and_delivered_ones_stay_delivered() {
    let rig = inherited();
    for session in [CLAUDE, CODEX, PI] {
        assert_eq!(rig.cli(&["drain", "--session", session]), printed(&format!("drain-{session}.txt")));
        assert_eq!(rig.session(session).told(), "");
    }
    assert_eq!([CLAUDE, CODEX, PI].map(|session| rig.session(session).tracked().len()), [5, 2, 2]);
}

#[test]
fn a_pending_failure_or_review_on_a_pr_that_has_ended_wakes_nobody() {
    for state in ["merged", "closed"] {
        let rig = inherited_after(&format!("UPDATE prs SET state = '{state}' WHERE number IN (42, 101, 102)"));
        assert_eq!(rig.session(CLAUDE).woken(), "");
        rig.session(CLAUDE).told().has("PR #97 was merged").lacks("checks failing").lacks("changes requested");
    }
    inherited().session(CLAUDE).woken().has("checks failing on #102");
}

#[test]
fn the_first_use_may_be_an_idle_hook() {
    let rig = inherited();
    rig.session(PI).told().has("all checks passing on #7");
    rig.session(CLAUDE).told().has("checks failing on #102");
}

#[test]
fn a_private_backup_is_made_once() {
    let rig = inherited();
    let first_uses: Vec<_> = (0..4).map(|_| rig.call(&["init"]).spawn()).collect();
    for process in first_uses {
        process.wait().exits(0);
    }
    rig.create(1, json!({}));
    for file in [backup(&rig), rig.state().join("prs.db")] {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", file.display());
    }
    assert_eq!(ask(backup(&rig), "SELECT value FROM meta WHERE key = 'schema_version'"), "3");
    assert_eq!(ask(backup(&rig), "SELECT count(*) || ' rows' FROM prs"), "8 rows");
}

#[test]
fn while_the_python_tool_has_it_open_nothing_is_changed_or_copied() {
    let rig = inherited();
    let python = Connection::open(rig.state().join("prs.db")).unwrap();
    python.execute_batch("SELECT * FROM meta").unwrap();
    rig.call(&["init"]).output().exits(1).stderr.has("locked");
    drop(python);
    assert_eq!(rig.rows().len(), 8);
    assert_eq!(ask(backup(&rig), "SELECT count(*) || ' rows' FROM prs"), "8 rows");
}

#[test]
fn a_write_ahead_log_that_was_left_behind_is_in_the_ledger_and_the_backup() {
    let rig = inherited_after("UPDATE prs SET title = 'Only in the log' WHERE number = 101");
    rig.read(rig.state().join("prs.db")).lacks("Only in the log");
    rig.cli(&["list"]).has("Only in the log");
    assert!(!rig.state().join("prs.db-wal").exists());
    assert_ne!(ask(rig.state().join("prs.db"), "PRAGMA journal_mode"), "wal");
    assert_eq!(ask(backup(&rig), "SELECT title FROM prs WHERE number = 101"), "Only in the log");
}

#[test]
fn the_first_read_repeats_nothing_and_is_a_baseline_for_comments_and_conflicts() {
    let rig = inherited();
    rig.cli(&["flush"]);
    let as_it_was = json!({
        "head": "search/api", "base": "search/index", "sha": "d18cd4ab1bc83e169205c9b680dc15d6777e6186",
        "reviewDecision": "review_required", "checks": [green("build"), red("lint"), red("test")],
    });
    rig.github(102, merge(as_it_was, json!({"mergeable": "conflicting"})));
    rig.github(102, comment("ann", "An old remark to fix"));
    let approved = json!({
        "head": "search/index", "sha": "1e0b2d9064f840eaebf93a08b6934de06812c185", "reviewDecision": "approved",
        "checks": [green("build"), green("lint"), green("test")], "reviews": [{"author": "ann", "state": "approved"}],
    });
    rig.github(101, approved);
    rig.github(103, json!({"sha": "b946edcce40c1d5a80f77de3b231b44f7e24cd53", "checks": [red("build")]}));
    rig.refresh();
    rig.refresh();
    rig.session(CLAUDE).told().has("checks failing on #103: CI / build").has_once("\n- ");

    rig.change(102, comment("ann", "A new remark to fix"));
    rig.session(CLAUDE).woken().has("A new remark").has_once("\n- ");
}

#[test]
fn a_url_in_the_old_ledger_is_not_believed() {
    let rig = inherited_after("UPDATE prs SET url = 'https://elsewhere.invalid/x' || char(27) WHERE number = 102");
    (rig.cli(&["list"]) + &rig.session(CLAUDE).told()).has(&url(102)).lacks("elsewhere.invalid");
}
