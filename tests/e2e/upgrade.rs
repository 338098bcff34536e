//! What an upgrade of the ledger's format does to the processes of the earlier version.
//!
//! The ledger is format 1's fixture. Scripts stand in for that version's processes, and do what they do once the ledger
//! is too new for them: the waiter runs until its signal file is gone, and the others until they get a signal.

#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::process::Child;

use pr_tracker_core::base::digest::digest;
use rusqlite::Connection;

use crate::support::*;

const PROMPT: &str = "any prompt";
const RESTART: &str = "Restart these sessions";
const FOREVER: &str = "while :; do sleep 0.05 </dev/null; done";

struct Earlier(Child);

impl Earlier {
    fn start(rig: &Rig, name: &str, script: &str, args: &[&str], stdin: File) -> Self {
        let script = rig.write(name, script);
        Self(rig.command("sh", &[script.to_str().unwrap()]).args(args).stdin(stdin).spawn().unwrap())
    }

    fn waiter(rig: &Rig, args: &[&str], then: &str) -> Self {
        let signal_file = rig.write(rig.state().join("waiters").join(digest(SESSION)), "");
        let script = format!("while [ -e '{}' ]; do sleep 0.05; done; {then}", signal_file.display());
        let waiter = Self::start(rig, "waiter", &script, args, File::open("/dev/null").unwrap());
        sql(rig, &format!("UPDATE sessions SET waiter = '{}', waiter_token = 1 WHERE id = 's1'", waiter.stored()));
        waiter
    }

    fn server(rig: &Rig) -> Self {
        let server = Self::start(rig, "server", FOREVER, &["mcp"], File::open("/dev/null").unwrap());
        sql(rig, &format!("INSERT INTO servers VALUES ('s1', 1, '{}', NULL)", server.stored()));
        server
    }

    /// The stand-in holds the watcher's lock through its stdin.
    fn watcher(rig: &Rig, args: &[&str]) -> Self {
        let path = rig.state().join("watcher.pid");
        let lock = File::create(&path).unwrap();
        lock.lock().unwrap();
        let watcher = Self::start(rig, "watcher", FOREVER, args, lock);
        fs::write(path, watcher.0.id().to_string()).unwrap();
        watcher
    }

    /// The process as the ledger stores it.
    fn stored(&self) -> String {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.0.id())).unwrap();
        let started = stat.rsplit_once(')').unwrap().1.split_whitespace().nth(19).unwrap();
        format!(r#"{{"pid":{},"started":"{started}"}}"#, self.0.id())
    }

    fn is_running(&mut self) -> bool {
        self.0.try_wait().unwrap().is_none()
    }
}

impl Drop for Earlier {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn sql(rig: &Rig, statements: &str) {
    Connection::open(rig.state().join("prs.db")).unwrap().execute_batch(statements).unwrap();
}

/// A format 1 ledger whose session is idle with nothing queued, and follows one PR. Notifications go to `notified`.
fn before_the_upgrade(settings: &str) -> Rig {
    let rig = rig();
    rig.write(rig.state().join("prs.db"), fs::read(fixture("formats/1/prs.db")).unwrap());
    sql(
        &rig,
        "PRAGMA foreign_keys = ON; DELETE FROM prs WHERE number != 1; DELETE FROM sessions WHERE id != 's1';
         DELETE FROM events; DELETE FROM lookups; UPDATE sessions SET host = NULL, mid_turn = 0, ended_at = NULL",
    );
    rig.github(1, json!({}));
    let notify = rig.program("notify", r#"echo "$1 $PR_TRACKER_REASON" >> "$HOME/notified""#);
    rig.settings(format!("notify.command = [{notify:?}]\n{settings}"));
    rig
}

#[test]
fn an_idle_sessions_waiter_ends_and_the_person_is_told_once() {
    for autostart in [true, false] {
        let rig = before_the_upgrade(&format!("refresh.autostart = {autostart}"));
        let mut earlier = Earlier::waiter(&rig, &["hook", "wait"], "");
        status(&rig).has(PROMPT).lacks(RESTART);
        assert!(!is_listening(&rig, SESSION));
        eventually("the waiter ends", || !earlier.is_running());
        eventually("the person is told", || rig.read("notified").contains(PROMPT));
        assert_eq!(rig.watcher().is_some(), autostart);
        rig.refresh();
        rig.read("notified").has_once(PROMPT);

        rig.agent().prompt("go on");
        status(&rig).lacks(PROMPT);
    }
}

#[test]
fn a_session_in_the_middle_of_a_turn_needs_nothing() {
    let rig = before_the_upgrade("");
    let _earlier = Earlier::waiter(&rig, &["hook", "wait"], "");
    sql(&rig, "UPDATE sessions SET mid_turn = 1");
    status(&rig).lacks("was upgraded");
}

#[test]
fn a_new_waiter_that_upgrades_the_ledger_takes_over() {
    let rig = before_the_upgrade("");
    let mut earlier = Earlier::waiter(&rig, &["hook", "wait"], "");
    let waiter = rig.agent().waiter();
    eventually("the earlier waiter ends", || !earlier.is_running());
    eventually("the new one listens", || is_listening(&rig, SESSION));
    status(&rig).lacks("was upgraded");
    rig.change(1, commit("later", [red("lint")]));
    waiter.wait().exits(2);
}

#[test]
fn a_server_or_an_embedded_waiter_is_left_running_and_needs_a_restart() {
    let embedded = |rig: &Rig| Earlier::waiter(rig, &[], FOREVER);
    for start in [Earlier::server, embedded] {
        let rig = before_the_upgrade("");
        let mut earlier = start(&rig);
        status(&rig).has(RESTART).lacks(PROMPT);
        eventually("the person is told", || rig.read("notified").contains(RESTART));
        assert!(earlier.is_running() && !is_listening(&rig, SESSION));
        drop(earlier);
        status(&rig).lacks(RESTART);
    }
}

#[test]
fn the_watcher_is_replaced_even_without_autostart() {
    let rig = before_the_upgrade("refresh.autostart = false");
    let mut earlier = Earlier::watcher(&rig, &["refresh", "--watch"]);
    rig.cli(&["init"]);
    eventually("the earlier watcher ends", || !earlier.is_running());
    eventually("a new one runs", || rig.watcher().is_some());
}

#[test]
fn a_new_watcher_that_upgrades_the_ledger_takes_over() {
    let rig = before_the_upgrade("");
    let _earlier = Earlier::watcher(&rig, &["refresh", "--watch"]);
    let watcher = rig.call(&["refresh", "--watch"]).spawn();
    eventually("it is the watcher", || rig.watcher() == watcher.id().try_into().ok());
}

#[test]
fn a_program_that_embeds_the_watcher_gets_no_signal() {
    let rig = before_the_upgrade("");
    let mut earlier = Earlier::watcher(&rig, &[]);
    rig.cli(&["init"]);
    linger();
    assert!(earlier.is_running());
}

#[test]
fn a_new_watcher_outlasts_an_upgrade_that_is_held_up() {
    let rig = before_the_upgrade("");
    let upgrading = File::create(rig.state().join("upgrade.lock")).unwrap();
    upgrading.lock().unwrap();
    let watcher = rig.call(&["refresh", "--watch"]).spawn();
    eventually("it says why it waits", || rig.read(rig.state().join("pr-tracker.log")).contains("being upgraded"));
    drop(upgrading);
    eventually("it is the watcher", || rig.watcher() == watcher.id().try_into().ok());
}
