//! What the tests share, beyond the rig.

mod clock;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub(crate) use clock::*;
pub(crate) use pr_tracker_rig::*;

pub(crate) const FAILING: &str = "checks failing on #1";
pub(crate) const PASSING: &str = "all checks passing on #1";
pub(crate) const BLOCKED: &str = "checks blocked on #1";
pub(crate) const SIGNATURE: &str = "🤖 Generated with [Claude Code](https://claude.com/claude-code)";

pub(crate) fn rig() -> Rig {
    Rig::new(env!("CARGO_BIN_EXE_pr-tracker"))
}

/// The session has opened #1, which has been read once with its check running.
pub(crate) fn watching() -> Rig {
    let rig = rig();
    rig.watch(1, json!({}));
    rig
}

/// As [`watching`], and the check's failure is queued.
pub(crate) fn failing() -> Rig {
    let rig = watching();
    rig.change(1, checks([red("test")]));
    rig
}

pub(crate) fn checks(list: impl IntoIterator<Item = Value>) -> Value {
    json!({"checks": Vec::from_iter(list)})
}

/// A new head commit, with its checks.
pub(crate) fn commit(label: &str, list: impl IntoIterator<Item = Value>) -> Value {
    merge(json!({"sha": sha(label)}), checks(list))
}

/// One more comment in the conversation. People are members of the organisation unless a test says otherwise.
pub(crate) fn comment(author: &str, body: &str) -> Value {
    json!({"append": true, "comments": [{"author": author, "body": body}]})
}

pub(crate) fn review(author: &str, state: &str, body: &str) -> Value {
    json!({"append": true, "reviews": [{"author": author, "state": state, "body": body}]})
}

/// One more comment in the thread at `src/cart.rs:7`.
pub(crate) fn inline(author: &str, body: &str) -> Value {
    let comments = json!([{"author": author, "body": body}]);
    json!({"append": true, "threads": [{"id": "t1", "path": "src/cart.rs", "line": 7, "comments": comments}]})
}

/// Shaped like a GitHub token, and built here so that no scanner takes this file for a leak.
pub(crate) fn secret() -> String {
    format!("ghp_{}", "a1B2".repeat(9))
}

pub(crate) fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures").join(path)
}

/// A payload that a real host sent, with some keys replaced.
pub(crate) fn captured(name: &str, replaced: Value) -> Value {
    let text = std::fs::read_to_string(fixture(&format!("payloads/{name}.json"))).unwrap();
    merge(serde_json::from_str(&text).unwrap(), replaced)
}

pub(crate) fn stop(rig: &Rig, args: &[&str], more: Value) -> Value {
    rig.hook(&[&["stop"], args].concat(), &rig.agent().payload("Stop", more))
}

pub(crate) fn keys(reply: &Value) -> Vec<&str> {
    reply.as_object().into_iter().flat_map(|object| object.keys()).map(String::as_str).collect()
}

pub(crate) fn status(rig: &Rig) -> String {
    rig.call(&["status"]).output().stdout
}

/// What `status` says cannot be read, one problem to a line.
pub(crate) fn problems(rig: &Rig) -> String {
    let status = rig.call(&["status", "--json"]).output().json();
    status["failures"].as_array().unwrap().iter().map(|problem| format!("{problem}\n")).collect()
}

/// What `status` says the hooks could not do, as `SESSION: MESSAGE`, one to a line.
pub(crate) fn hook_failures(rig: &Rig) -> String {
    let status = rig.call(&["status", "--json"]).output().json();
    let text = |failure: &Value, key: &str| failure[key].as_str().unwrap_or_default().to_owned();
    let failures = status["hook_failures"].as_array().unwrap().iter();
    failures.map(|failure| format!("{}: {}\n", text(failure, "session_id"), text(failure, "message"))).collect()
}

pub(crate) fn is_listening(rig: &Rig, session: &str) -> bool {
    let status = rig.call(&["status", "--json"]).output().json();
    status["sessions"].as_array().unwrap().iter().any(|row| row["session_id"] == session && row["listening"] == true)
}

/// Whether an MCP server has joined the session.
pub(crate) fn is_served(rig: &Rig, session: &str) -> bool {
    let served =
        |ledger: rusqlite::Connection| ledger.prepare("SELECT 1 FROM servers WHERE session_id = ?")?.exists([session]);
    let flags = rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY;
    rusqlite::Connection::open_with_flags(rig.state().join("prs.db"), flags).and_then(served).unwrap_or(false)
}

/// Starts a waiter for a session that has none, and returns once it listens.
#[track_caller]
pub(crate) fn armed(rig: &Rig, session: &str, call: Call) -> Process {
    let mut waiter = call.spawn();
    eventually("the waiter listens", || {
        assert!(waiter.is_running(), "the waiter ended early: {}", waiter.stdout());
        is_listening(rig, session)
    });
    waiter
}

#[track_caller]
pub(crate) fn waiter(rig: &Rig) -> Process {
    armed(rig, SESSION, rig.agent().wait_call(&["--for", "600"]))
}

/// Time for a background process to do what it must not. A slow machine can only make such a test pass.
pub(crate) fn linger() {
    std::thread::sleep(Duration::from_millis(700));
}

/// Whether any file in the state folder holds this text.
pub(crate) fn is_stored(rig: &Rig, text: &str) -> bool {
    let mut files = walk(&rig.state()).into_iter().filter(|path| path.is_file());
    files.any(|path| String::from_utf8_lossy(&std::fs::read(path).unwrap()).contains(text))
}

pub(crate) trait TextChecks {
    fn has(&self, part: &str) -> &Self;
    fn lacks(&self, part: &str) -> &Self;
    fn has_once(&self, part: &str) -> &Self;
}

impl TextChecks for str {
    #[track_caller]
    fn has(&self, part: &str) -> &Self {
        assert!(self.contains(part), "expected {part:?} in:\n{self}");
        self
    }

    #[track_caller]
    fn lacks(&self, part: &str) -> &Self {
        assert!(!self.contains(part), "did not expect {part:?} in:\n{self}");
        self
    }

    #[track_caller]
    fn has_once(&self, part: &str) -> &Self {
        assert_eq!(self.matches(part).count(), 1, "expected {part:?} once in:\n{self}");
        self
    }
}

/// The news does not wake the session, but its next tool call has it. Returns that message.
#[track_caller]
pub(crate) fn told_quietly(rig: &Rig, part: &str) -> String {
    assert_eq!(rig.woken(), "");
    rig.told().has(part).to_owned()
}
