//! The feedback queue, and the skills that drive it.

mod queue;
mod reach;
mod records;
mod skills;

use pr_tracker_rig::{Rig, SESSION, Value, json, merge};

fn rig() -> Rig {
    let mut rig = Rig::new(env!("CARGO_BIN_EXE_pr-tracker"));
    rig.set_env("PR_TRACKER_SESSION_ID", SESSION);
    rig
}

/// `pr-tracker feedback ARGS --json`.
#[track_caller]
fn feedback(rig: &Rig, args: &[&str]) -> Value {
    rig.call(&[&["feedback"], args, &["--json"]].concat()).output().exits(0).json()
}

#[track_caller]
fn tick(rig: &Rig, flags: &[&str]) -> Value {
    feedback(rig, &[&["tick"], flags].concat())
}

fn said(author: &str, body: &str) -> Value {
    json!({"author": author, "body": body})
}

fn thread(label: &str, body: &str) -> Value {
    let comment = merge(said("ann", body), json!({"id": format!("{label}-opener")}));
    json!({"id": label, "path": "a.rs", "line": 3, "comments": [comment]})
}

fn resolved(thread: Value) -> Value {
    merge(thread, json!({"resolved": true}))
}

/// One key of each item.
fn each(items: &Value, key: &str) -> Value {
    items.as_array().expect("a list").iter().map(|item| item[key].clone()).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().expect("a string")
}
