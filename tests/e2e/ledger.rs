//! The state folder: where it is, who may read it, and what happens when it is unusable.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use rusqlite::Connection;

use crate::support::*;

#[test]
fn init_prints_the_path_which_follows_the_variables() {
    let rig = rig();
    let home = rig.home().display();
    let init = |variables: &[(&str, String)]| {
        let path = variables.iter().fold(rig.call(&["init"]), |call, (name, value)| call.env(name, value)).ok();
        assert!(fs::exists(path.trim_end()).unwrap());
        path
    };
    let xdg = ("XDG_STATE_HOME", format!("{home}/xdg"));
    assert_eq!(init(&[("XDG_STATE_HOME", String::new())]), format!("{home}/.local/state/pr-tracker/prs.db\n"));
    assert_eq!(init(std::slice::from_ref(&xdg)), format!("{home}/xdg/pr-tracker/prs.db\n"));
    assert_eq!(init(&[xdg, ("PR_TRACKER_STATE_DIR", format!("{home}/own dir"))]), format!("{home}/own dir/prs.db\n"));
}

#[test]
fn reading_creates_no_ledger() {
    let rig = rig();
    for args in [&["list"][..], &["status"], &["log"], &["drain", "--session", SESSION], &["refresh"]] {
        rig.cli(args);
        assert!(!rig.state().join("prs.db").exists(), "{args:?}");
    }
}

#[test]
fn everything_in_it_is_for_its_owner_alone() {
    let rig = rig();
    let lax = |args: &str| {
        let script = format!(r#"umask 0; exec "$0" {args}"#);
        Call::new(rig.command("sh", &["-c", &script, rig.executable().to_str().unwrap()]))
    };
    rig.github(1, checks([green("test")]));
    lax(&format!("record --session s1 --url {}", url(1))).ok();
    let _watcher = lax("refresh --watch").spawn();
    eventually("the first read", || rig.rows()[0]["title"].is_string());
    let _waiter = armed(&rig, SESSION, lax("hook wait").stdin(rig.agent().payload("Stop", json!({})).to_string()));
    rig.github(1, comment("ann", "Thanks"));
    lax("refresh --force").ok();

    for path in walk(&rig.state()).into_iter().chain([rig.state()]) {
        let mode = path.metadata().map_or(0, |file| file.permissions().mode());
        assert_eq!(mode & 0o077, 0, "{} has mode {mode:o}", path.display());
    }
}

#[test]
fn it_uses_a_rollback_journal() {
    let rig = failing();
    let ledger = Connection::open(rig.state().join("prs.db")).unwrap();
    assert_ne!(ledger.query_row("PRAGMA journal_mode", [], |row| row.get::<_, String>(0)).unwrap(), "wal");
}

#[test]
fn a_ledger_copied_without_its_markers_still_delivers() {
    let mut rig = failing();
    let copy = rig.write("restored/prs.db", fs::read(rig.state().join("prs.db")).unwrap());
    rig.set_env("PR_TRACKER_STATE_DIR", copy.parent().unwrap());
    rig.told().has(FAILING);
}

#[test]
fn first_writes_that_overlap_all_land() {
    let rig = rig();
    let record = |number| rig.call(&["record", "--session", SESSION, "--url", &url(number)]).spawn();
    for process in (1..=8).map(record).collect::<Vec<_>>() {
        process.wait().exits(0);
    }
    assert_eq!(rig.tracked().len(), 8);
}

/// The hook is silent, commands name the file, and not a byte changes. Returns the last error.
#[track_caller]
fn assert_left_alone(rig: &Rig) -> String {
    let path = rig.state().join("prs.db");
    let before = fs::read(&path).unwrap();
    assert_eq!(rig.agent().shell("gh pr create", &url(2)) + &rig.woken(), "");
    assert_eq!(rig.agent().waiter().wait().to_string(), "");
    let commands = [&["list"][..], &["refresh", "--force"], &["record", "--session=s1", "--url", &url(2)], &["init"]];
    let errors = commands.map(|args| rig.call(args).output().exits(1).stderr.has("prs.db").to_owned());
    assert!(fs::read(&path).unwrap() == before, "the ledger was changed");
    errors.concat()
}

#[test]
fn a_file_that_is_no_database_is_left_alone() {
    let rig = rig();
    rig.write(rig.state().join("prs.db"), "not a database".repeat(500));
    assert_left_alone(&rig);
}

#[test]
fn a_truncated_ledger_is_left_alone() {
    let rig = failing();
    let path = rig.state().join("prs.db");
    fs::write(&path, &fs::read(&path).unwrap()[..6000]).unwrap();
    assert_left_alone(&rig);
}

#[test]
fn a_ledger_from_a_newer_version_is_left_alone() {
    let rig = failing();
    let upgrade = "UPDATE meta SET value = '999' WHERE key = 'schema_version'; PRAGMA user_version = 999";
    Connection::open(rig.state().join("prs.db")).unwrap().execute_batch(upgrade).unwrap();
    assert_left_alone(&rig).has("999").has("newer");
}

#[test]
fn a_locked_ledger_silences_the_hook_and_loses_nothing() {
    let rig = failing();
    let holder = Connection::open(rig.state().join("prs.db")).unwrap();
    holder.execute_batch("BEGIN EXCLUSIVE").unwrap();
    assert_eq!(rig.told(), "");
    drop(holder);
    rig.told().has(FAILING);
}

#[test]
fn a_full_disk_silences_the_hook_and_loses_nothing() {
    let rig = failing();
    // With no file allowed to grow, writes fail as they do on a full disk.
    let full = |args: &str| {
        let script = format!(r#"trap '' XFSZ; ulimit -f 0; exec "$0" {args}"#);
        Call::new(rig.command("sh", &["-c", &script, rig.executable().to_str().unwrap()]))
    };
    let call = json!({"tool_name": "Bash", "tool_input": {"command": "gh pr create"}, "tool_response": url(2)});
    assert_eq!(full("hook").stdin(rig.agent().payload("PostToolUse", call).to_string()).output().to_string(), "");
    full(&format!("record --session s1 --url {}", url(2))).output().exits(1).stderr.has("prs.db");
    rig.told().has(FAILING);
}

#[test]
fn a_state_folder_that_cannot_be_made_is_named() {
    let mut rig = rig();
    rig.set_env("PR_TRACKER_STATE_DIR", rig.write("a-file", "").join("state"));
    assert_eq!(rig.agent().shell("gh pr create", &url(1)), "");
    rig.call(&["init"]).output().exits(1).stderr.has("a-file");
}

#[test]
fn a_state_folder_that_cannot_be_looked_into_is_not_an_empty_one() {
    let mut rig = rig();
    std::os::unix::fs::symlink("loop", rig.home().join("loop")).unwrap();
    rig.set_env("PR_TRACKER_STATE_DIR", rig.home().join("loop"));
    rig.call(&["list"]).output().exits(1).stderr.has("loop");
}

#[test]
fn two_rows_that_become_one_keep_what_was_asked_of_either() {
    let (rig, renamed) = (rig(), ("corp/site", 1));
    rig.github(1, json!({}));
    rig.session("visitor").shell(&format!("gh pr checkout {}", url(1)), "");
    rig.watch(("acme/api", 2), checks([red("test")]));
    rig.sim.post("rename", json!({"from": REPO, "to": renamed.0}));
    let ledger = Connection::open(rig.state().join("prs.db")).unwrap();
    // No command gives the later row both of these before a read has merged the rows.
    let later = "INSERT INTO prs (id, host, repo, number, created_at, due_at, kept) VALUES (9, 'github.com', 'corp/site', 1, unixepoch() * 1000, 0, 1)";
    rig.cli(&["defer", &url(("acme/api", 2)), "--session", SESSION, "Mended there"]);
    ledger.execute_batch(&format!("{later}; UPDATE deferrals SET until_id = 9")).unwrap();
    rig.refresh();
    assert_eq!(rig.tracked(), [url(("acme/api", 2)), url(renamed)]);
    rig.change(renamed, json!({"state": "merged"}));
    rig.queued().has("corp/site");
}

#[test]
fn a_lock_is_a_hook_failure_only_if_something_is_lost() {
    let rig = failing();
    let holder = Connection::open(rig.state().join("prs.db")).unwrap();
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    let hook = |payload: Value| rig.call(&["hook"]).stdin(payload.to_string()).spawn();
    let comments = format!("gh pr create && gh pr comment {} --body Done", url(1));
    let hooks = [
        hook(rig.session("records").shell_payload("gh pr create", &url(2))),
        hook(rig.agent().payload("PostToolUse", json!({"tool_name": "Read"}))),
        hook(rig.session("comments").shell_payload(&comments, &url(3))),
    ];
    hooks.into_iter().for_each(|hook| drop(hook.wait().exits(0)));
    drop(holder);
    assert_eq!(rig.tracked(), [1, 2, 3].map(url));
    hook_failures(&rig).has_once("is locked").has("comments: ");
    rig.told().has(FAILING);
}
